"""Lists of numbers written into one cell, as Python, NumPy, JSON and PostgreSQL print them."""

import re
from collections.abc import Iterable
from statistics import mode

import pyarrow as pa

from ngca_cli.errors import NgcaError
from ngca_cli.tables.source import Arrow, Locate
from ngca_cli.tables.typed.arrow import text_array

EVEN_SHARE = 0.8  # of the first cells; lists of all lengths, such as tags, are text

_NOT_NUMBER = r"np\.float[0-9]+\(|[][{}(),]"
_NUMBER = r"(?:np\.float[0-9]+\()?(?:[-+]?[0-9.]++(?:e[-+]?[0-9]++)?|nan)\)?"
_NUMBERS = re.compile(rf"{_NUMBER}(?:[,\s]++{_NUMBER})++", re.IGNORECASE)


def is_vector(text: str) -> bool:
    """A pair in round brackets is none, but a place or an interval."""
    text = text.strip()
    closes = text[:1] + text[-1:] in ("[]", "{}") or (text[:1] + text[-1:] == "()" and text.count(",") > 1)
    return closes and bool(_NUMBERS.fullmatch(text[1:-1].strip()))


def vector_length(cells: Iterable[str], missing: frozenset[str]) -> int:
    """The length of the lists in a column that begins with these cells; 0 if it is no column of lists."""
    filled = [cell for cell in cells if cell.strip("[]{} ") not in missing]
    lengths = [len(re.sub(_NOT_NUMBER, " ", cell).split()) for cell in filled if is_vector(cell)]
    length = mode(lengths or [0])
    return length if lengths.count(length) >= EVEN_SHARE * len(filled) else 0


def as_lists(name: str, texts: Arrow, missing: frozenset[str], locate: Locate) -> Arrow:
    """Texts as an Arrow array of lists of floats."""
    import pyarrow.compute as pc  # slow to import

    spaced = pc.replace_substring(texts, ",", " ")
    if pc.any(pc.match_substring(spaced, "(")).as_py():
        spaced = pc.replace_substring_regex(spaced, _NOT_NUMBER, " ")
    spaced = pc.ascii_trim(spaced, "[]{} \t\r\n")
    is_missing = pc.is_in(spaced, value_set=text_array(sorted(missing)).cast(spaced.type))
    words = pc.ascii_split_whitespace(pc.if_else(is_missing, pa.nulls(len(texts), spaced.type), spaced))
    try:
        return words.cast(pa.list_(pa.float64()))
    except pa.ArrowInvalid:
        row = next(row for row in range(len(words)) if not _are_numbers(words.slice(row, 1).flatten()))
    raise NgcaError(
        f"{locate(row + 1)}, column {name!r}: {texts[row].as_py()[:40]!r} is not a list of numbers like the others; "
        "correct it, or leave the column out with --exclude"
    )


def _are_numbers(words: Arrow) -> bool:
    try:
        words.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True
