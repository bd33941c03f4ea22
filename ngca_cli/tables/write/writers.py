"""Rows out, as Parquet or CSV: computed and encoded on all cores while earlier blocks are being written."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.options.declaring import PathName
from ngca_cli.tables.scan.scanning import stopping
from ngca_cli.tables.source import MEGABYTE, Arrow, TableBlock, pick, unique_names
from ngca_cli.tables.table import Table
from ngca_cli.tables.typed.arrow import Coded, array_of, as_text, table_of
from ngca_cli.tables.typed.lists import lists_of
from ngca_cli.tables.write.targets import COMPRESSIONS, check_row_format, open_output

ROW_GROUP_BYTES = 32 * MEGABYTE

Values = Floats | Mapping[str, NDArray[Any] | Coded]  # a matrix, or a column for each name
Lists = Mapping[str, Sequence[str]]  # columns of a matrix that Parquet gets as one list column


def write_rows(
    table: Table,
    target: PathName,
    names: Sequence[str],
    transform: Callable[[TableBlock], Values],
    lists: Lists | None = None,
) -> None:
    """One row for each row of `table`: its labels, then `transform`'s values. `transform` runs on several threads."""
    writer = _writer_for(target, names, lists)

    def encode(block: TableBlock) -> Any:
        labels = block.labels
        if labels is None and not names:  # no format can hold rows without columns
            labels = table_of(block.numbers[:, None], ["row"])
        return writer.encode(transform(block), labels)

    writer.write(table.map_blocks(encode, "Writing"))


def write_matrix(target: PathName, names: Sequence[str], blocks: Iterable[Floats]) -> None:
    writer = _writer_for(target, names)
    writer.write(ordered_map(writer.encode, blocks))


def _writer_for(target: PathName, names: Sequence[str], lists: Lists | None = None) -> "_Writer":
    kind = check_row_format(target)
    return _ParquetWriter(target, names, lists or {}) if kind == "parquet" else _TextWriter(target, names, kind)


class _Writer:
    def __init__(self, target: PathName, names: Sequence[str]) -> None:
        self.target, self.names = target, unique_names(names)

    def encode(self, values: Values, labels: Arrow = None) -> Any:
        table = self._table(values)
        if labels is None:
            return table
        # On a clash the label gives way, since scripts rely on the names of the results.
        names = unique_names(labels.column_names, taken=table.column_names) + table.column_names
        return pa.Table.from_arrays(labels.columns + table.columns, names=names)

    def _table(self, values: Values) -> Arrow:
        if isinstance(values, Mapping):
            return pa.Table.from_arrays([array_of(values[name]) for name in self.names], names=self.names)
        return table_of(np.asarray(values, np.float64), self.names)

    def write(self, blocks: Iterator[Any]) -> None:
        with stopping(blocks), open_output(self.target) as file:
            first = next(blocks, None)
            self._write(file, self.encode(np.empty((0, len(self.names)))) if first is None else first, blocks)

    def _write(self, file: Any, first: Any, rest: Iterator[Any]) -> None:
        raise NotImplementedError


class _ParquetWriter(_Writer):
    def __init__(self, target: PathName, names: Sequence[str], lists: Lists) -> None:
        super().__init__(target, names)
        self._lists, homes = lists, {member: name for name, members in lists.items() for member in members}
        self._fields: dict[str, list[int]] = {}
        for place, name in enumerate(self.names):
            self._fields.setdefault(homes.get(name, name), []).append(place)

    def _table(self, values: Values) -> Arrow:
        if not self._lists or isinstance(values, Mapping):
            return super()._table(values)
        fields = self._fields.items()
        arrays = [
            lists_of(pick(values, at)) if name in self._lists else array_of(values[:, at[0]]) for name, at in fields
        ]
        return pa.Table.from_arrays(arrays, names=list(self._fields))

    def _write(self, file: Any, first: Arrow, rest: Iterator[Arrow]) -> None:
        import pyarrow.parquet as pq  # slow to import, and not needed for CSV

        # Dictionaries, compression and statistics take most of the time and gain nothing on computed floats.
        labels = first.column_names[: first.num_columns - len(self._fields)]
        compression = dict.fromkeys(self.names, "none") | dict.fromkeys(labels, "snappy")
        options = {"use_dictionary": labels, "write_statistics": labels, "compression": compression}
        with pq.ParquetWriter(file, first.schema, write_batch_size=16384, **options) as writer:
            pending, size = [first], first.nbytes
            for block in rest:
                if size >= ROW_GROUP_BYTES:
                    writer.write_table(pa.concat_tables(pending))
                    pending, size = [], 0
                pending.append(block)
                size += block.nbytes
            writer.write_table(pa.concat_tables(pending))


class _TextWriter(_Writer):
    def __init__(self, target: PathName, names: Sequence[str], kind: str) -> None:
        super().__init__(target, names)
        self.delimiter = "\t" if kind == "tsv" else ","
        self.compression = COMPRESSIONS.get(Path(target).suffix.lower())

    def encode(self, values: Values, labels: Arrow = None) -> tuple[list[str], Arrow]:
        if labels is not None:
            labels = pa.Table.from_arrays([as_text(column) for column in labels.columns], names=labels.column_names)
        table = super().encode(values, labels)

        def rendered(quoting: str) -> Arrow:
            text = pa.BufferOutputStream()
            options = pa.csv.WriteOptions(include_header=False, delimiter=self.delimiter, quoting_style=quoting)
            pa.csv.write_csv(table, text, options)
            return text.getvalue()

        try:
            text = rendered("none")
        except pa.ArrowInvalid:  # a label holds a separator, and Arrow quotes all texts or none
            text = rendered("needed")
        if table.num_columns == 1 and table.column(0).null_count:  # readers skip blank lines
            text = b"".join(line if line != b"\n" else b'""\n' for line in io.BytesIO(text))
        return table.column_names, self._packed(text)

    def _packed(self, text: Any) -> Any:
        """Compressed blocks, one after another, make a valid compressed file."""
        if not self.compression:
            return text
        packed = pa.BufferOutputStream()
        with pa.CompressedOutputStream(packed, self.compression) as stream:
            stream.write(text)
        return packed.getvalue()

    def _write(self, file: Any, first: Any, rest: Iterator[Any]) -> None:
        header = io.StringIO()
        csv.writer(header, delimiter=self.delimiter, lineterminator="\n").writerow(first[0])
        file.write(self._packed(header.getvalue().encode()))
        file.write(first[1])
        for _, text in rest:
            file.write(text)
