"""Everything that the first lines of a text file settle about the rest."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.select.by_name import mark_missing
from ngca_cli.tables.source import HEAD_ROWS, MAX_COLUMNS, Column, check_width, name_columns
from ngca_cli.tables.text.cells import MISSING, NUMBER, NumberFormat, choose_format, is_worded, looks_numeric
from ngca_cli.tables.text.chunks import Chunk, count_lines
from ngca_cli.tables.text.delimiter import JUDGED_COLUMNS, MIN_SAMPLE_ROWS, choose_delimiter, first_records
from ngca_cli.tables.text.header import Start, find_start
from ngca_cli.tables.text.splitting import Record, Splitter
from ngca_cli.tables.text.vectors import vector_length

WORDS = "words"  # a label whatever its cells hold
SAMPLE_CELLS = 10_000  # read one by one, in about 10 ms


@dataclass
class Dialect:
    splitter: Splitter
    padded: bool  # spaces come before quotes, which Arrow does not allow
    number_format: NumberFormat
    columns: list[Column]  # a field of lists is one
    fields: int  # in most rows; more than there are columns if rows end with a separator
    notes: list[str]
    head: Floats = field(init=False)  # the first rows, NaN where they hold no number
    plain: set[int] = field(default_factory=set)  # the fields that begin with numbers that Arrow can read
    lists: dict[int, int] = field(default_factory=dict)  # the length of each field that begins with lists
    header: bytes = b""  # its first line, if a repeat can be told from data
    repeat: bytes = b""  # a pattern for it, with the lines above and below that belong to it

    def format_of(self, place: int) -> NumberFormat:
        return self.number_format.of(self.columns[place])

    def judge_columns(self, records: Sequence[Record]) -> None:
        width, thousands = len(self.columns), self.number_format.thousands
        rows = [cells for _, cells in records if len(cells) >= width]
        rows = rows[: min(HEAD_ROWS, max(MIN_SAMPLE_ROWS, SAMPLE_CELLS // width))]
        self.head = np.full((len(rows), width), np.nan)
        for place, (column, cells) in enumerate(zip(self.columns, zip(*rows, strict=False), strict=False)):
            number_format = self.format_of(place)
            kinds, values = zip(*map(number_format.read, cells), strict=True)
            filled = len(kinds) - kinds.count(MISSING)
            if kinds.count(NUMBER) < filled and (length := vector_length(cells, number_format.missing)):
                self.lists[place] = length
            elif kinds.count(NUMBER) < filled and is_worded(Counter(kinds)):
                column.label = "text"
            else:
                self.head[:, place], text = values, "".join(cells)
                is_usual = text.isascii() and not (thousands and thousands in text) and not column.missing
                if kinds.count(NUMBER) == filled > 0 and is_usual:
                    self.plain.add(place)
                if place == 0 and not filled:
                    column.index = None  # a margin, not row names

    def expect_repeats(self, titles: Chunk, header: Chunk) -> None:
        """Files joined by `cat` repeat the header, below the same title or as many lines too short for rows."""
        if all(len(one.name) < 3 and one.name.isdigit() for one in self.columns) and np.mean(self.head % 1 > 0) < 0.5:
            return  # 0,1,2 may be a row of whole numbers

        def lines(data: bytes) -> bytes:
            return b"".join(re.escape(line) + rb"(?:\r?\n|\Z)" for line in data.splitlines())

        mark = re.escape(self.splitter.delimiter.encode())
        short = rb"(?:(?:[^\n%b]*%b){0,%d}[^\n%b]*\n)" % (mark, mark, max(self.fields - 2, 0), mark)
        above = b"%b|%b{%d}" % (lines(titles.data), short, count_lines(titles.data) * (self.fields > 1))
        self.header = header.data.splitlines()[0]
        own = b"\n".join(dict.fromkeys(header.data.rstrip(b"\r\n").splitlines()))  # the first file may have had no rows
        self.repeat = b"(?m)^(?:%b)?(?:%b)?%b" % (codecs.BOM_UTF8, above, lines(own))

    def joined_files(self, chunk: Chunk) -> Iterator[Chunk]:
        """The pieces between repeats of the header."""
        start, line = 0, chunk.line
        for found in re.finditer(self.repeat, chunk.data) if self.header and self.header in chunk.data else ():
            yield Chunk(chunk.origin, chunk.data[start : found.start()], line, True)
            start, line = found.end(), line + count_lines(chunk.data[start : found.end()])
        yield replace(chunk, data=chunk.data[start:], line=line)


def find_dialect(first: Chunk, options: ReadOptions) -> tuple[Dialect, Chunk]:
    """The dialect, and what is left of the first chunk below the header."""
    origin, line = first.origin, first.data.partition(b"\n")[0]
    if len(line) > MAX_COLUMNS:  # before a text is made of each cell
        check_width(origin, 1 + max(line.count(mark.encode()) for mark in options.separator or ",;\t|"))
    if word_vectors := _word_vectors(first, options):
        return word_vectors
    splitter = Splitter(choose_delimiter(first, options))
    records = first_records(first, splitter)
    require(records, f"{origin} is empty{' below --skip-rows' * bool(options.skip_rows)}")
    check_width(origin, max(len(cells) for _, cells in records))

    later = (cell for _, cells in records[len(records) > 1 :] for cell in cells[:JUDGED_COLUMNS])
    number_format = choose_format(origin, later, options, point_is_usual=splitter.delimiter != ";")
    start = find_start(origin, records, splitter.delimiter, number_format, options.header)
    require(start.data, f"{origin} has a header but no rows")
    if len(start.names) == 1 and number_format.decimal == "," and not options.decimal:
        start.notes.append(f"Read {origin} as one column with decimal commas.")
    sample = first.split(records[-1][0] + 1 - first.line)[0].data
    padded = splitter.delimiter == " " or f'{splitter.delimiter} "'.encode() in sample
    dialect = _dialect(origin, splitter, padded, number_format, start, options)
    above, rest = first.split(start.data[0][0] - first.line)
    if start.line:
        dialect.expect_repeats(*above.split(start.line - first.line))
    return dialect, rest


def _dialect(
    origin: str, splitter: Splitter, padded: bool, number_format: NumberFormat, start: Start, options: ReadOptions
) -> Dialect:
    columns = name_columns(start.names)
    for column in columns[: start.row_names]:
        column.index = "row names"
    mark_missing(origin, columns, options, lenient=True)
    dialect = Dialect(splitter, padded, number_format.shared(options), columns, start.fields, start.notes)
    dialect.judge_columns(start.data)
    return dialect


def _word_vectors(first: Chunk, options: ReadOptions) -> tuple[Dialect, Chunk] | None:
    """word2vec's format: the counts of rows and columns, then on each line a word, which may be a number or a quote."""
    counts = re.match(rb"[0-9]+ ([0-9]+) ?\r?\n", first.data)
    if not counts or options.header is not None or options.separator not in (None, " "):
        return None
    splitter, width, rest = Splitter(" ", quoting=False), int(counts[1]), first.split(1)[1]
    records = first_records(rest, splitter)
    if width < 2 or not records or len(records[0][1]) != 1 + width or not looks_numeric(records[0][1][-1]):
        return None
    fields = 1 + width + rest.split(1)[0].data.rstrip(b"\r\n").endswith(b" ")
    start = Start(["word", *(f"x{place + 1}" for place in range(width))], fields, records)
    dialect = _dialect(first.origin, splitter, True, NumberFormat(), start, options)
    dialect.columns[0].label = WORDS
    return dialect, rest
