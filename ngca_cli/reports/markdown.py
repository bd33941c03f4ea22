"""A result's summary as GitHub's Markdown."""

import re

from ngca_cli.reports.layout import Line, Part
from ngca_cli.reports.summary_parts import notes, parts_of
from ngca_cli.reports.wording import printable
from ngca_cli.results.base import Result

# What starts markup, HTML, maths or a mention; an underscore at a word's edge; what makes a link or an emoji; and
# what starts a list, a heading or a rule.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)](?!\S))")


def _escaped(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", printable(text).strip()))


def _paragraph(part: Part) -> str:
    if isinstance(part, Line):
        text = _escaped(part.text)
        return f"**{text}**" if text and "bold" in part.style else text
    rule = ["--:" if is_numeric else "---" for is_numeric in part.is_numeric]
    headers, *rows = ([_escaped(cell) for cell in row] for row in (part.headers, *part.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, rule, *rows))


def to_markdown(result: Result, *, check: bool) -> str:
    """It starts and ends with a blank line, so that it can follow whatever a file holds."""
    paragraphs = [f"### ngca {result.command}", *map(_paragraph, parts_of(result))]
    if check:
        paragraphs.append(f"**Check {'passed' if result.check else 'failed'}:** {_escaped(result.check.message)}")
    paragraphs += (f"> Note: {_escaped(note)}" for note in notes(result))
    return "\n" + "".join(f"{text}\n\n" for text in paragraphs if text)
