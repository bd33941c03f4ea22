"""Everything that the first lines of a text file settle about the rest."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import HEAD_ROWS, MAX_COLUMNS, MEGABYTE, Column, check_width, name_columns
from ngca_cli.tables.text.cells import MISSING, NUMBER, NumberFormat, choose_format, is_worded
from ngca_cli.tables.text.chunks import Chunk, count_lines
from ngca_cli.tables.text.delimiter import JUDGED_COLUMNS, choose_delimiter, filled_records
from ngca_cli.tables.text.header import find_start

SAMPLE_LINES = 300
MIN_SAMPLE_ROWS = 8
SAMPLE_CELLS = 10_000


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    padded: bool  # spaces come before quotes, which only Python's parser allows
    number_format: NumberFormat
    columns: list[Column]
    fields: int  # in most rows; more than there are columns if rows end with a separator
    head: Floats  # the first rows, NaN where they hold no number
    plain: frozenset[int]  # the columns that begin with numbers that Arrow can read
    worded: frozenset[int]  # the columns that begin with text
    notes: list[str]


def find_dialect(first: Chunk, options: ReadOptions) -> tuple[Dialect, Chunk]:
    """The dialect, and what is left of the first chunk below the header."""
    origin = first.origin
    lines_in_a_megabyte = MEGABYTE * (count_lines(first.data) + 1) // (len(first.data) + 1)
    sample = first.split(min(SAMPLE_LINES, MIN_SAMPLE_ROWS + 4 + lines_in_a_megabyte))[0]
    if len(sample.data) > MAX_COLUMNS:  # before a text is made of each cell
        line = sample.split(1)[0].data
        check_width(origin, 1 + max(line.count(mark.encode()) for mark in options.separator or ",;\t|"))
    delimiter = choose_delimiter(sample, options)
    records = filled_records(sample, delimiter)
    require(records, f"{origin} is empty")
    check_width(origin, max(len(cells) for _, cells in records))

    later = (cell for _, cells in records[len(records) > 1 :] for cell in cells[:JUDGED_COLUMNS])
    number_format = choose_format(origin, later, options, point_is_usual=delimiter != ";")
    start = find_start(origin, records, delimiter, number_format, options.header)
    require(start.data or not sample.is_last, f"{origin} has a header but no rows")
    columns = name_columns(start.names)

    width = len(columns)
    rows = [cells for _, cells in start.data if len(cells) >= width]
    rows = rows[: min(HEAD_ROWS, max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // width))]
    head, plain, worded = np.full((len(rows), width), np.nan), set(), set()
    for place, cells in zip(range(width), zip(*rows, strict=False), strict=False):
        kinds, values = zip(*map(number_format.read, cells), strict=True)
        filled = len(kinds) - kinds.count(MISSING)
        if is_worded(Counter(kinds)):
            worded.add(place)
            columns[place].label = "text"
            continue
        head[:, place] = values
        text = "".join(cells)
        is_grouped = number_format.thousands and number_format.thousands in text
        if kinds.count(NUMBER) == filled > 0 and text.isascii() and not is_grouped:
            plain.add(place)
        if place == 0 and not filled:
            columns[0].index = None  # a margin, not row names

    padded = delimiter == " " or f'{delimiter} "'.encode() in sample.data
    notes = start.notes + (
        [f"Read {origin} as one column with decimal commas."]
        * (width == 1 and number_format.decimal == "," and not options.decimal)
    )
    dialect = Dialect(
        delimiter, padded, number_format, columns, start.fields, head, frozenset(plain), frozenset(worded), notes
    )
    header_lines = (start.data[0][0] if start.data else records[-1][0] + 1) - first.line
    return dialect, first.split(header_lines)[1]
