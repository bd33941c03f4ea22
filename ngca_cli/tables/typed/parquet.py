"""Parquet files and folders of parts, streamed in batches so that no whole row group is ever in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import (
    HEAD_ROWS,
    MEGABYTE,
    Arrow,
    Load,
    Part,
    Positions,
    Source,
    TableBlock,
    block_rows,
    check_same_columns,
    check_width,
    unique_names,
)
from ngca_cli.tables.typed.arrow import repeated_text
from ngca_cli.tables.typed.fields import Layout, check_list_length, is_number_list, lay_out

PART_BYTES = 128 * MEGABYTE  # row groups are joined into parts of this size, the tasks of a cluster


@contextmanager
def _opened(path: Path, metadata: Arrow = None) -> Iterator[Arrow]:
    try:
        # Each column gets a buffer. With none Arrow would read a column of a row group whole.
        with pq.ParquetFile(path, metadata=metadata, pre_buffer=False, buffer_size=4096) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        cause = " ".join(str(error).split())
        raise NgcaError(f"{path} is cut off, damaged or not readable as Parquet ({cause})") from error


@dataclass
class _File:
    path: Path
    keys: dict[str, str | None]  # from folders such as day=1
    metadata: Arrow
    schema: Arrow  # of the stored fields

    @classmethod
    def at(cls, path: Path, root: Path) -> "_File":
        with _opened(path) as file:
            metadata = file.metadata
            check_width(str(path), metadata.num_columns)
            schema = file.schema_arrow
        folders = (folder.partition("=") for folder in path.relative_to(root).parts[:-1])
        keys = {
            unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, equals, value in folders
            if equals and unquote(key) not in schema.names
        }
        return cls(path.absolute(), keys, metadata, schema)

    @property
    def full_schema(self) -> Arrow:
        names = unique_names(self.schema.names)
        fields = [*zip(names, self.schema.types, strict=True), *((key, pa.string()) for key in self.keys)]
        return pa.schema(fields, metadata=self.schema.metadata)

    def check_lists(self, name: str) -> None:
        """The footer counts each column's values, so overlong lists are refused before any is read."""
        with _opened(self.path, self.metadata) as file:
            leaves = [leaf for leaf, path in enumerate(file.reader.column_paths) if path[0] == name]
        for group in map(self.metadata.row_group, range(self.metadata.num_row_groups)):
            for leaf in leaves:
                check_list_length(str(self.path), name, group.column(leaf).num_values // max(group.num_rows, 1))

    def batches(
        self, schema: Arrow, fields: Sequence[int], rows: int, groups: Sequence[int] | None = None
    ) -> Iterator[dict[int, Arrow]]:
        """These fields of the table's `schema`, in its types, for `rows` rows at a time."""
        wanted = {field: schema.field(field) for field in fields}
        stored = dict(zip(unique_names(self.schema.names), self.schema.names, strict=True))
        needed = {stored[field.name] for field in wanted.values() if field.name in stored}
        present = [name for name, original in stored.items() if original in needed]
        with _opened(self.path, self.metadata) as file:
            # Fields are asked for by position, because a name may be repeated or look like a nested path.
            leaves = [leaf for leaf, path in enumerate(file.reader.column_paths) if path[0] in needed]
            groups = range(self.metadata.num_row_groups) if groups is None else groups
            for batch in file.reader.iter_batches(rows, groups, column_indices=leaves):
                arrays = dict(zip(present, batch.columns, strict=True))
                arrays.update((key, repeated_text(value, batch.num_rows)) for key, value in self.keys.items())
                yield {position: _cast(arrays[field.name], field.type) for position, field in wanted.items()}


def _cast(array: Arrow, kind: Arrow) -> Arrow:
    return array if array.type == kind else array.cast(kind, safe=False)


@dataclass(kw_only=True)
class ParquetPart(Part):
    file: _File
    groups: list[int]
    schema: Arrow
    layout: Layout

    def read(self, numeric: Positions, carried: Positions, rows: int | None = None) -> Iterator[Load]:
        def load(low: int, high: int, arrays: dict[int, Arrow]) -> TableBlock:
            def locate(row: int) -> str:
                return self.locate(self.start + low + row)

            values = self.layout.values(arrays, numeric, locate) if numeric else np.empty((high - low, 0))
            labels = self.layout.labels(arrays, carried, locate) if carried else None
            return TableBlock(self.numbers(low, high), values, labels)

        fields = self.layout.fields_of([*numeric, *carried])
        width = sum(self.layout.list_lengths.get(field, 1) for field in fields)
        if carried:  # a label may be a whole document
            stored = sum(self.file.metadata.row_group(group).total_byte_size for group in self.groups)
            width = max(width, stored // (8 * self.rows))
        rows = rows or block_rows(width)
        low = 0
        for arrays in self.file.batches(self.schema, fields, rows, self.groups):
            high = low + len(arrays[fields[0]])
            yield partial(load, low, high, arrays)
            low = high

    def head(self, numeric: Positions) -> Floats:
        return next(self.read(numeric, (), HEAD_ROWS))().values


def _common_schema(files: Sequence[_File]) -> Arrow:
    schema = files[0].full_schema
    for file in files[1:]:
        other = file.full_schema
        check_same_columns(str(files[0].path), schema.names, str(file.path), other.names)
        try:
            schema = pa.unify_schemas([schema, other], promote_options="permissive")
        except pa.ArrowException as error:
            raise NgcaError(f"{files[0].path} and {file.path} disagree on the type of a column ({error})") from error
    return schema


def _row_group_runs(file: _File, width: int) -> Iterator[tuple[list[int], int]]:
    run, rows = [], 0
    for group in range(file.metadata.num_row_groups):
        run.append(group)
        rows += file.metadata.row_group(group).num_rows
        if 8 * width * rows >= PART_BYTES:
            yield run, rows
            run, rows = [], 0
    if rows:
        yield run, rows


def parquet_source(name: str, paths: Sequence[tuple[Path, Path]], options: ReadOptions) -> Source:
    """`paths` holds each file with the folder below which its path may hold keys."""
    files = [_File.at(path, root) for path, root in paths]
    schema = _common_schema(files)

    def batches(field: int, rows: int) -> Iterator[Arrow]:
        if is_number_list(schema.field(field).type):
            for file in files:
                file.check_lists(schema.names[field])
        yield from (arrays[field] for file in files for arrays in file.batches(schema, [field], rows))

    layout = lay_out(name, schema, batches, options)
    for column in layout.columns:
        if column.name in files[0].keys:
            column.label, column.problem = "folder key", None
    parts: list[Part] = []
    start = 0
    for file, (path, _) in zip(files, paths, strict=True):
        part = partial(ParquetPart, origin=str(path), origin_start=start, file=file, schema=schema, layout=layout)
        for groups, rows in _row_group_runs(file, len(layout.columns)):
            parts.append(part(rows=rows, start=start, groups=groups))
            start += rows
    return Source(name=name, columns=layout.columns, parts=parts, files=tuple(path for path, _ in paths))
