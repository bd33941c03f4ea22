"""One chunk of text to values and labels: by Arrow alone if it is clean, after tidying if it is not."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.source import Arrow, Positions
from ngca_cli.tables.text.cells import Tally, read_cells
from ngca_cli.tables.text.chunks import Chunk, count_lines
from ngca_cli.tables.text.dialect import Dialect
from ngca_cli.tables.text.footer import count_summary_rows
from ngca_cli.tables.text.splitting import Record
from ngca_cli.tables.text.vectors import as_lists
from ngca_cli.tables.typed.arrow import distinct_texts, matrix_of, text_array, whole
from ngca_cli.tables.typed.lists import list_values

WATCHED_CELLS = 100  # of each text column in each chunk, in case it turns into numbers
WIDE_COLUMNS = 3000  # Arrow takes 10 kB for each column of a chunk, so past this tidying is the cheaper way


@dataclass
class Parsed:
    values: Floats
    texts: dict[int, Arrow]  # by field
    bare_rows: int = 0  # of separators alone, which are dropped
    tallies: dict[int, Tally] = field(default_factory=dict)  # for the columns that were read as text
    summary_rows: int = 0  # at its end, such as totals
    ends_file: bool = False


@dataclass(frozen=True)
class Parser:
    dialect: Dialect
    numeric: Positions  # the fields whose values are wanted
    watched: Positions  # text fields
    carried: Positions

    def parse(self, chunk: Chunk) -> list[Parsed]:
        return [self._parse(piece) for piece in self.dialect.joined_files(chunk)]

    def _parse(self, chunk: Chunk) -> Parsed:
        plain = self._plain
        parsed = self._read_if_clean(chunk) or self._read_tidied(chunk, plain)
        if parsed is None:  # a cell is no plain number
            parsed = self._read_tidied(chunk, plain := [])
        assert parsed is not None
        if chunk.is_last and self.dialect.splitter.quoting:  # "total" is also a word of a vocabulary
            parsed.summary_rows = count_summary_rows(chunk, self.dialect.splitter)
        self._convert(chunk, parsed, plain)
        return replace(parsed, texts={own: parsed.texts[own] for own in self.carried}, ends_file=chunk.is_last)

    @cached_property
    def _plain(self) -> list[int]:
        return [own for own in self.numeric if own in self.dialect.plain]

    def _as_text(self, plain: Positions) -> list[int]:
        return sorted({*self.numeric, *self.watched}.difference(plain).union(self.carried))

    def _read(self, data: bytes, names: int, types: dict[int, Arrow], **parsing: object) -> dict[int, Arrow]:
        number_format = self.dialect.number_format
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(column_names=[*map(str, range(names))], use_threads=False, block_size=len(data) + 1),
            pa.csv.ParseOptions(**parsing),
            pa.csv.ConvertOptions(
                column_types={str(own): kind for own, kind in types.items()},
                include_columns=list(map(str, types)),
                null_values=[padding + text for text in number_format.missing for padding in ("", " ")],
                decimal_point=number_format.decimal,
            ),
        )
        return dict(zip(types, map(whole, table.columns), strict=True))

    def _read_if_clean(self, chunk: Chunk) -> Parsed | None:
        dialect, data, plain = self.dialect, chunk.data, self._plain
        delimiter, has_quotes = dialect.splitter.delimiter, dialect.splitter.quoting and b'"' in data
        if len(plain) > WIDE_COLUMNS or (dialect.padded and (has_quotes or b"  " in data)):
            return None
        texts = dict.fromkeys(self._as_text(plain), pa.string())
        spare = dict.fromkeys(range(len(dialect.columns), dialect.fields), pa.null())
        read = partial(self._read, data, dialect.fields, delimiter=delimiter, quote_char=has_quotes and '"')
        try:
            columns = read(texts | dict.fromkeys(plain, pa.float64()) | spare or {0: pa.string()})
        except pa.ArrowInvalid:
            return None
        rows, numbers = len(next(iter(columns.values()))), [columns[own] for own in plain]
        # Arrow lets a stray quote swallow rows, and takes bare separators for missing cells.
        if has_quotes and self._may_have_strays(data, rows, read):
            return None
        bare = rb'\n[%b \t"]+\r?\n' % re.escape(delimiter.encode())
        if all(column.null_count for column in numbers) and re.search(bare, b"\n%b\n" % data):
            return None
        if twice := texts.keys() & plain:  # counters, whose text is carried
            columns |= read(dict.fromkeys(twice, pa.string()))
        return Parsed(matrix_of(numbers, row_major=True) if numbers else np.empty((rows, 0)), columns)

    def _may_have_strays(self, data: bytes, rows: int, read: Callable[[dict[int, Arrow]], dict[int, Arrow]]) -> bool:
        """A cell that has swallowed rows spans lines, and holds as many separators as a row."""
        if rows == count_lines(data) + (not data.endswith(b"\n")):
            return data.count(b'"', data.rfind(b"\n", 0, -1) + 1) % 2 == 1
        width, delimiter = len(self.dialect.columns), self.dialect.splitter.delimiter
        others = set(range(width)).difference(self._plain)
        try:
            columns = read(dict.fromkeys(others, pa.string())).values() if others else ()
        except pa.ArrowInvalid:
            return True
        cells = (cell for column in columns for cell in column.to_pylist())
        return any("\n" in cell and cell.count(delimiter) >= width - 1 for cell in cells)

    def _rows(self, chunk: Chunk, bare: list[int]) -> Iterator[Record]:
        """Without blank rows, of which `bare` gets those with separators. Rows of the wrong length are refused."""
        width = len(self.dialect.columns)
        for line, cells in chunk.records(self.dialect.splitter):
            if not any(map(str.strip, cells)) and (width > 1 or cells != [""]):
                bare += [line] * (len(cells) > 1)
            elif len(cells) < width or any(map(str.strip, cells[width:])):
                raise NgcaError(_wrong_length(chunk, line, cells, width))
            else:
                yield line, cells

    def _read_tidied(self, chunk: Chunk, plain: Positions) -> Parsed | None:
        """Arrow gets the plain numbers one to a line. None if one of them is not plain after all."""
        numbers, bare = [], list[int]()
        texts: dict[int, list[str]] = {own: [] for own in self._as_text(plain)}
        for _, cells in self._rows(chunk, bare):
            numbers.append("\n".join([*map(cells.__getitem__, plain), ""]).encode())
            for own, column in texts.items():
                column.append(cells[own].lstrip(" ") if self.dialect.padded else cells[own])
        values: Floats = np.empty((len(numbers), len(plain)))
        if values.size:
            parsing = {"delimiter": "\x1f", "quote_char": False, "ignore_empty_lines": False}
            try:
                stacked = self._read(b"".join(numbers), 1, {0: pa.float64()}, **parsing)[0]
                values = matrix_of([stacked]).reshape(values.shape)
            except ValueError:
                return None
        return Parsed(values, {own: text_array(column) for own, column in texts.items()}, len(bare))

    def _convert(self, chunk: Chunk, parsed: Parsed, plain: Positions) -> None:
        """Add the values of the fields that were read as text, and their tallies."""
        dialect, rows = self.dialect, len(parsed.values)
        data_rows = rows - parsed.summary_rows
        for own in self.watched:
            tally = parsed.tallies[own] = Tally()
            for row in range(0, data_rows, 1 + data_rows // WATCHED_CELLS):
                text = parsed.texts[own][row].as_py()
                tally.note(dialect.format_of(own).read(text)[0], 1, row + 1, text)
        if len(plain) == len(self.numeric):
            return

        def locate(row: int) -> str:
            return f"{chunk.origin}, line {next(islice(self._rows(chunk, []), row - 1, None))[0]}"

        ends = dict(zip(self.numeric, np.cumsum([dialect.lists.get(own, 1) for own in self.numeric]), strict=True))
        values = np.full((rows, max(ends.values())), np.nan)
        values[:, [ends[own] - 1 for own in plain]] = parsed.values
        for own in sorted(ends.keys() - plain):
            name, cells, number_format = (
                dialect.columns[own].name,
                parsed.texts[own][:data_rows],
                dialect.format_of(own),
            )
            if length := dialect.lists.get(own):
                lists = as_lists(name, cells, number_format.missing, locate)
                values[:data_rows, ends[own] - length : ends[own]] = list_values(name, lists, length, locate)
            else:
                values[:data_rows, ends[own] - 1], parsed.tallies[own] = read_cells(
                    *distinct_texts(cells), number_format
                )
        parsed.values = values


def _wrong_length(chunk: Chunk, line: int, cells: list[str], width: int) -> str:
    fault = f"{chunk.origin}, line {line} has {len(cells)} fields where {width} are expected"
    if not any(cell.lstrip().startswith('"') for cell in cells):
        return f"{fault}; correct it, or see --delimiter, --skip-rows and --no-header"
    below = chunk.split(line - chunk.line + 1)[1]
    ahead, quote, _ = below.data.partition(b'"')
    following = f" (the next is in line {below.line + count_lines(ahead)})" if quote else ""
    return f'{fault}, and a quote is not closed{following}; close it, or write a quote in a text as ""'
