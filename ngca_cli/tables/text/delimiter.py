"""Which character separates the cells of a text file."""

import re
from collections import Counter
from collections.abc import Sequence

from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.text.cells import looks_numeric
from ngca_cli.tables.text.chunks import Chunk
from ngca_cli.tables.text.splitting import Record, Splitter
from ngca_cli.tables.text.vectors import is_vector

CANDIDATES = "\t;|, "  # ties go to the earlier: a comma may be a decimal mark, and a space part of a text
SAMPLE_ROWS = 300  # so that the table outweighs a long preamble
SAMPLE_CHARACTERS = 1_000_000  # past which a wide table's sample ends early
MIN_SAMPLE_ROWS = 8  # enough to tell a fifth of numbers among words
JUDGED_ROWS = 12  # with the next, about a millisecond of cells for each candidate
JUDGED_COLUMNS = 100
FITTING_SHARE = 0.8  # of the later rows have the usual width; the rest may be notes below the table

_JOINED_NUMBERS = re.compile(r"[-+0-9.,e]*[0-9][ \t;|]+[-+]?[0-9][-+0-9.,e]*")


def holds_numbers(cell: str) -> bool:
    return looks_numeric(cell) or is_vector(cell)


def first_records(first: Chunk, splitter: Splitter) -> list[Record]:
    """The first rows that are not blank."""
    records, size = [], 0
    for line, cells in first.records(splitter):
        if any(map(str.strip, cells)):
            records.append((line, cells))
            size += sum(map(len, cells))
        if len(records) >= (SAMPLE_ROWS if size < SAMPLE_CHARACTERS else MIN_SAMPLE_ROWS + 4):
            break
    return records


def usual_width(records: Sequence[Record]) -> int:
    """The width of the rows that hold the most cells, so that many short title rows do not outvote the table."""
    counts = Counter(len(cells) for _, cells in records)
    return max(counts, key=lambda width: counts[width] * width ** min(counts[width] - 1, 1), default=1)


def choose_delimiter(first: Chunk, options: ReadOptions) -> str:
    if options.separator:
        return options.separator
    # A file with none of them has one column, for which any delimiter will do.
    present = [mark for mark in CANDIDATES if mark.encode() in first.data or (mark == " " and b"\t" in first.data)]
    splits = {mark: records for mark in present if usual_width(records := first_records(first, Splitter(mark))) > 1}
    if not splits:
        return "\t"
    best = max(splits, key=lambda mark: _merit(mark, splits[mark]))
    return "\t" if best in ", " and _is_one_column(first.split(SAMPLE_ROWS)[0], best, options) else best


def _merit(delimiter: str, records: Sequence[Record]) -> tuple[int, ...]:
    width = usual_width(records)
    later = [cells for _, cells in records[len(records) // 2 :]]
    fitting = [cells for cells in later if len(cells) == width]
    cells = [cell.strip() for row in fitting[-JUDGED_ROWS:] for cell in row[:JUDGED_COLUMNS]]
    others = [cell for cell in cells if not holds_numbers(cell)]
    return (
        len(others) < len(cells) and (delimiter != " " or len(records) > 1),
        len(fitting) >= FITTING_SHARE * len(later),
        _header_fits(records, width),
        not any(map(_JOINED_NUMBERS.fullmatch, others)),
        delimiter != " ",
        len(cells) - len(others),
    )


def _header_fits(records: Sequence[Record], width: int) -> bool:
    above = width
    for _, cells in records:
        if len(cells) == width and any(map(holds_numbers, cells[:JUDGED_COLUMNS])):
            break
        above = len(cells)
    return above > 1 and abs(above - width) <= 1


def _is_one_column(sample: Chunk, delimiter: str, options: ReadOptions) -> bool:
    """Lines such as 1,5 under a header of one name are numbers with a decimal comma, not pairs."""
    lines = [line for line in sample.text().splitlines() if line.strip()]
    marked = [line for line in lines[1:] if delimiter in line]
    if len(lines) > 1 and is_vector(lines[len(lines) // 2]):
        return True
    told = delimiter in (options.decimal, options.thousands)
    named = delimiter not in lines[0] and options.header is not False
    return (told or named) and all(map(looks_numeric, marked))
