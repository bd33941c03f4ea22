"""Headers of several rows: pandas' MultiIndex columns, and a spreadsheet's merged cells above their columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from ngca_cli.tables.text.cells import looks_numeric

MAX_LEVELS = 4  # below the first; pivot tables rarely have more than two

Row = Sequence[str]


class Levels(NamedTuple):
    names: list[str]
    first: int  # the header's first row
    end: int  # the row after its last
    row_names: int = 0  # how many of the first columns are an index


def find_levels(rows: Sequence[Row], header: int, names: list[str]) -> Levels:
    """The rows around `header` that belong to it. A row of units does not, as the names differ without it."""
    first, end, width = header, header + 1, len(names)
    if header and _repeats(names) and len(rows[header - 1]) == width and sum(map(bool, rows[header - 1])) > 1:
        spread: Iterator[str] = accumulate(rows[header - 1], lambda left, cell: cell or left)
        merged = _joined(list(spread), names)
        if not _repeats(merged):
            names, first = merged, header - 1
    below = list(takewhile(lambda row: len(row) == width, rows[end:-1][:MAX_LEVELS]))
    for count, row in enumerate(below):
        index = list(takewhile(bool, row))
        # pandas gives the names of the index a row of their own, below the levels.
        if count and index and not any(row[len(index) :]) and not any(map(looks_numeric, index)) and len(index) < width:
            full = [*names]
            for level in below[:count]:
                full = _joined(full, level)
            if _repeats(names) or not any(looks_numeric(cell) for level in below[:count] for cell in level):
                return Levels([*index, *full[len(index) :]], first, end + count + 1, len(index))
    for row in below:
        if _repeats(_joined(names, row)) >= _repeats(names) or not _is_level(row, names, rows[-1]):
            break
        names, end = _joined(names, row), end + 1
    return Levels(names, first, end)


def _is_level(row: Row, names: Row, data: Row) -> bool:
    """Words are; and so are whole numbers, such as years, above a blank corner or under groups of fractions."""
    if not any(map(looks_numeric, row)) or not (row[0] or names[0]):
        return True
    counts = Counter(names)
    numbers = [(name, cell, datum) for name, cell, datum in zip(names, row, data, strict=False) if looks_numeric(cell)]
    return all(counts[name] > 1 and cell.isdigit() and not datum.isdigit() for name, cell, datum in numbers)


def _joined(upper: Row, lower: Row) -> list[str]:
    return ["_".join(filter(None, map(str.strip, pair))) for pair in zip(upper, lower, strict=True)]


def _repeats(names: Row) -> int:
    filled = list(filter(None, map(str.strip, names)))
    return len(filled) - len(set(filled))
