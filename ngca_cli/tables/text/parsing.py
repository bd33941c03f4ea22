"""One chunk of text to values and labels: by Arrow alone if it is clean, after tidying if it is not."""

import csv
import io
import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.source import Arrow, Positions
from ngca_cli.tables.text.cells import Tally, read_cells
from ngca_cli.tables.text.chunks import Chunk, count_lines
from ngca_cli.tables.text.dialect import Dialect
from ngca_cli.tables.typed.arrow import distinct_texts, matrix_of

WATCHED_CELLS = 100  # of each text column in each chunk, in case it turns into numbers
MAX_SUMMARY_ROWS = 6
WIDE_COLUMNS = 4000

_TOTAL = re.compile(r"((grand |column )?totals?|sum|summe|gesamt|totale|totaal|mean|average|avg) ?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(median|min(imum)?|max(imum)?|sd|std|st\.? ?dev|se|count|n) ?:?", re.IGNORECASE)


@dataclass
class Parsed:
    values: Floats
    tallies: dict[int, Tally] = field(default_factory=dict)  # for the columns that were read as text
    labels: Arrow = None
    summary_rows: int = 0  # at its end, such as totals
    bare_rows: int = 0  # of separators alone, which are dropped


@dataclass(frozen=True)
class Parser:
    dialect: Dialect
    numeric: Positions  # the columns whose values are wanted
    watched: Positions  # text columns
    carried: Positions

    def parse(self, chunk: Chunk) -> Parsed:
        return self._parse_wide(chunk) or self._parse(chunk)

    def _parse_wide(self, chunk: Chunk) -> Parsed | None:
        """Arrow takes 10 kB for each column of a chunk, so NumPy reads a wide file's plain columns if it can."""
        is_plain = np.array([place in self.dialect.plain for place in self.numeric], bool)
        dialect, numeric = self.dialect, np.array(self.numeric)
        if (
            is_plain.sum() < WIDE_COLUMNS
            or dialect.number_format.decimal != "."
            or self._needs_python(chunk)
            or not chunk.data.strip()
        ):
            return None
        try:
            lines, plain = io.BytesIO(chunk.data), numeric[is_plain].tolist()
            values = np.loadtxt(
                lines, delimiter=dialect.delimiter, quotechar='"', comments=None, usecols=plain, ndmin=2
            )
        except ValueError:
            return None
        # The other columns, and the checks on the rows, go the usual way.
        is_left = ~is_plain
        is_left[is_plain.argmax()] = True
        parsed = replace(self, numeric=numeric[is_left].tolist())._parse(chunk)
        if len(parsed.values) != len(values):
            return None
        merged = np.empty((len(values), len(numeric)))
        merged[:, is_plain], merged[:, is_left] = values, parsed.values
        return replace(parsed, values=merged)

    def _parse(self, chunk: Chunk) -> Parsed:
        summary_rows = self._count_summary_rows(chunk) if chunk.is_last else 0
        table, bare_rows = self._read_if_clean(chunk), 0
        if table is None:
            chunk, bare_rows = self._tidied(chunk)
            if not chunk.data:
                return Parsed(np.empty((0, len(self.numeric))), bare_rows=bare_rows)
            try:
                table = self._read(chunk, self._usual_types)
            except pa.ArrowInvalid:  # a cell that is no plain number
                table = self._read(chunk, self._types(plain=frozenset()))
        parsed = self._convert(table, table.num_rows - summary_rows)
        if self.carried:
            parsed.labels = self._read(chunk, {str(place): pa.string() for place in self.carried})
        return replace(parsed, summary_rows=summary_rows, bare_rows=bare_rows)

    def _types(self, plain: frozenset[int]) -> dict[str, Arrow]:
        number, text = pa.float64(), pa.dictionary(pa.int32(), pa.string())
        types = {str(place): number if place in plain else text for place in self.numeric}
        types |= {str(place): pa.string() for place in self.watched}
        return types | {str(place): pa.null() for place in range(len(self.dialect.columns), self.dialect.fields)}

    @cached_property
    def _usual_types(self) -> dict[str, Arrow]:
        return self._types(self.dialect.plain)

    def _read(self, chunk: Chunk, types: dict[str, Arrow]) -> Arrow:
        number_format = self.dialect.number_format
        names = [str(place) for place in range(self.dialect.fields)]
        return pa.csv.read_csv(
            pa.BufferReader(chunk.data),
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(chunk.data) + 1),
            pa.csv.ParseOptions(delimiter=self.dialect.delimiter, newlines_in_values=b'"' in chunk.data),
            pa.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[padding + text for text in number_format.missing for padding in ("", " ")],
                decimal_point=number_format.decimal,
            ),
        )

    def _needs_python(self, chunk: Chunk) -> bool:
        return self.dialect.padded and (b'"' in chunk.data or b"  " in chunk.data)

    def _read_if_clean(self, chunk: Chunk) -> Arrow:
        data, has_quotes = chunk.data, b'"' in chunk.data
        if self._needs_python(chunk):
            return None
        try:
            table = self._read(chunk, self._usual_types)
        except pa.ArrowInvalid:
            return None
        # Arrow lets a quote that is never closed swallow rows, and takes bare separators for missing cells.
        if has_quotes and table.num_rows != count_lines(data) + (not data.endswith(b"\n")):
            return None
        if all(column.null_count for column in table.columns if column.type == pa.float64()):
            bare = rb'\n[%b \t"]+\r?\n' % re.escape(self.dialect.delimiter.encode())
            if re.search(bare, b"\n%b\n" % data):
                return None
        return table

    def _tidied(self, chunk: Chunk) -> tuple[Chunk, int]:
        """Without blank rows, padding and stray trailing separators. Rows of the wrong length are refused."""
        delimiter, padded, width = self.dialect.delimiter, self.dialect.padded, len(self.dialect.columns)
        text, spare, bare_rows, spans_lines = io.StringIO(), [""] * (self.dialect.fields - width), 0, False
        writer = csv.writer(text, delimiter=delimiter)
        for line, cells in chunk.records(delimiter, padded):
            if not spans_lines and "\n" in "".join(cells):
                spans_lines = all(chunk.records(delimiter, padded, strict=True))
            if not any(map(str.strip, cells)) and (width > 1 or cells != [""]):
                bare_rows += len(cells) > 1
            elif len(cells) < width or any(map(str.strip, cells[width:])):
                raise NgcaError(
                    f"{chunk.origin}, line {line} has {len(cells)} fields where {width} are expected; "
                    "correct it, or see --delimiter and --no-header"
                )
            else:
                writer.writerow(cells[:width] + spare)
        return replace(chunk, data=text.getvalue().encode()), bare_rows

    def _convert(self, table: Arrow, data_rows: int) -> Parsed:
        columns, number_format = table.columns, self.dialect.number_format
        numeric = dict(zip(self.numeric, columns, strict=False))
        texts = {place: column for place, column in numeric.items() if column.type != pa.float64()}
        blank = pa.nulls(table.num_rows, pa.float64())
        numbers = [blank if place in texts else column for place, column in numeric.items()]
        parsed = Parsed(matrix_of(numbers, row_major=True) if numbers else np.empty((table.num_rows, 0)))
        for slot, place in enumerate(self.numeric):
            if place in texts:
                distinct, codes = distinct_texts(texts[place])
                parsed.values[:data_rows, slot], parsed.tallies[place] = read_cells(
                    distinct, codes[:data_rows], number_format
                )
        for place, column in zip(self.watched, columns[len(numeric) :], strict=False):
            tally = parsed.tallies[place] = Tally()
            for row in range(0, data_rows, 1 + data_rows // WATCHED_CELLS):
                text = column[row].as_py()
                tally.note(number_format.read(text)[0], 1, row + 1, text)
        return parsed

    def _count_summary_rows(self, chunk: Chunk) -> int:
        """The last rows, from one that a label found nowhere else calls a total or a mean."""
        tail = chunk.split(max(count_lines(chunk.data) - 4 * MAX_SUMMARY_ROWS, 0))[1]
        rows = [cells for _, cells in tail.records(self.dialect.delimiter) if any(map(str.strip, cells))]
        found = 0
        for count, cells in enumerate(reversed(rows[1:][-MAX_SUMMARY_ROWS:]), 1):
            words = [cell.strip() for cell in cells if cell[:1].isalpha()]
            if any(_TOTAL.fullmatch(word) and chunk.data.count(word.encode()) == words.count(word) for word in words):
                found = count
            elif not any(map(_STATISTIC.fullmatch, words)):
                break
        return found
