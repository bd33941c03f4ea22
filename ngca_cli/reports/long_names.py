"""Names as a terminal can show them."""

import sys
from collections.abc import Callable, Iterator

from ngca_cli.reports.wording import printable
from ngca_cli.results.base import Grouped, Result

_LONGEST_NAME = 60


def _names_in(result: Result) -> Iterator[str]:
    yield from result.input.columns
    yield from (column.name for column in result.input.skipped_columns)
    yield from (name for change in getattr(result, "changes", ()) for name in change.columns)
    for key, group in result.groups.items() if isinstance(result, Grouped) else ():
        yield from (key, *_names_in(group))


def shortener(result: Result) -> Callable[[str], str]:
    """Cuts the middle out of this result's long names, as they tend to differ at an end. Files keep them whole."""
    names = sorted({printable(name) for name in _names_in(result) if len(name) > _LONGEST_NAME}, key=len, reverse=True)
    arrow = "→" if "utf" in (sys.stdout.encoding or "").lower() else "->"

    def shortened(text: str) -> str:
        text = printable(text)
        for name in names:
            text = text.replace(name, f"{name[: _LONGEST_NAME * 2 // 3]}…{name[1 - _LONGEST_NAME // 3 :]}")
        return text.replace("→", arrow)

    return shortened
