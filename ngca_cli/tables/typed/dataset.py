"""Files of record batches as one table, with the columns that their folders' names and their metadata add."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.tables.folders import folder_keys
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.scan.scratch import Scratch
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
    unique_names,
)
from ngca_cli.tables.typed.arrow import array_of, repeated_text
from ngca_cli.tables.typed.bands import BandedPart, bands_of
from ngca_cli.tables.typed.fields import Layout, lay_out
from ngca_cli.tables.typed.formats import BatchFile, IpcFile, ParquetFile
from ngca_cli.tables.typed.kinds import converted, named_ranges, plain_type, widened
from ngca_cli.tables.typed.lists import is_number_list
from ngca_cli.tables.write.targets import room_in

PART_BYTES = 128 * MEGABYTE  # row groups are joined into parts of this size, the tasks of a cluster


@dataclass
class _Member:
    file: BatchFile
    keys: dict[str, str | None]  # from folders such as day=1

    @cached_property
    def _stored(self) -> dict[str, str]:
        """The name in the file of each stored field."""
        names = self.file.schema.names
        return dict(zip(unique_names(names), names, strict=True))

    @cached_property
    def _ranges(self) -> dict[str, range]:
        return named_ranges(self.file.schema, sum(self.file.group_rows))

    @property
    def kinds(self) -> dict[str, Arrow]:
        stored = dict(zip(self._stored, map(plain_type, self.file.schema.types), strict=True))
        keys = {key: pa.string() for key in self.keys if key not in stored}
        return stored | dict.fromkeys(self._ranges, pa.int64()) | keys

    def batches(
        self, schema: Arrow, fields: Sequence[int], rows: int, groups: Sequence[int] | None = None
    ) -> Iterator[dict[int, Arrow]]:
        """These fields of the table's `schema`, in its types, for `rows` rows at a time."""
        wanted = [(field, (one := schema.field(field)).name, one.type) for field in fields]
        needed = {self._stored[name] for _, name, _ in wanted if name in self._stored}
        present = [name for name, original in self._stored.items() if original in needed]
        groups = range(len(self.file.group_rows)) if groups is None else groups
        low = sum(self.file.group_rows[: groups[0]]) if groups else 0
        for batch in self.file.batches(needed, rows, groups):
            arrays, count = dict(zip(present, batch.columns, strict=True)), batch.num_rows
            with self.file.reading():
                found = {
                    field: converted(arrays[name] if name in arrays else self._added(name, low, count), kind)
                    for field, name, kind in wanted
                }
            yield found
            low += count

    def _added(self, name: str, low: int, count: int) -> Arrow:
        if numbers := self._ranges.get(name):
            return array_of(numbers.start + numbers.step * np.arange(low, low + count))
        return repeated_text(self.keys[name], count) if name in self.keys else pa.nulls(count)


@dataclass(kw_only=True)
class BatchPart(Part):
    member: _Member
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

        fields = self.layout.fields_of([*numeric, *carried]) or [0]
        width = sum(self.layout.list_lengths.get(field, 1) for field in fields)
        if carried:  # a label may be a whole document
            width = max(width, self.member.file.row_bytes // 8)
        low = 0
        for arrays in self.member.batches(self.schema, fields, min(rows or self.rows, block_rows(width)), self.groups):
            high = low + len(arrays[fields[0]])
            yield partial(load, low, high, arrays)
            low = high

    def head(self, numeric: Positions) -> Floats:
        return next(self.read(numeric, (), HEAD_ROWS))().values


@dataclass(kw_only=True)
class _Dataset(Source):
    group_rows: int  # of the largest Parquet row group that this process will decode
    cleanup: ExitStack

    def _bands(self, numeric: Positions) -> list[Positions]:
        return bands_of(numeric, len({self.columns[place].field for place in numeric}), self.group_rows)

    def head(self, numeric: Positions) -> Floats:
        return np.hstack(list(ordered_map(super().head, self._bands(numeric))))

    def load(self, candidates: Positions, carried: Positions) -> None:
        columns = self.columns
        bands = self._bands([place for place in candidates if not (columns[place].label or columns[place].problem)])
        size = 8 * sum(map(len, bands)) * sum(part.rows for part in self.parts)
        if len(bands) > 1 and size < room_in(tempfile.gettempdir()) / 2:  # `by` and the output need room too
            scratch = self.cleanup.enter_context(closing(Scratch()))
            self.parts = [BandedPart.of(part, bands, scratch) for part in self.parts]
            pa.default_memory_pool().release_unused()


def _common_schema(members: Sequence[_Member]) -> Arrow:
    def named(kinds: dict[str, Arrow]) -> list[str]:
        return [name for name in kinds if not name.startswith("__index_level_")]  # pandas stores no plain range

    first, kinds = members[0].file, members[0].kinds
    for member in members[1:]:
        own = member.kinds
        check_same_columns(first.origin, named(kinds), member.file.origin, named(own))
        for name, kind in own.items():
            try:
                kinds[name] = widened(kinds.get(name, kind), kind)
            except pa.ArrowException:
                raise NgcaError(
                    f"{first.origin} and {member.file.origin} disagree on the type of column {name!r} "
                    f"({kinds[name]} and {kind}); write both with one type"
                ) from None
    return pa.schema(kinds.items(), metadata=first.schema.metadata)


def _row_group_runs(file: BatchFile, width: int) -> Iterator[tuple[list[int], int]]:
    run, rows = [], 0
    for group, count in enumerate(file.group_rows):
        run.append(group)
        rows += count
        if 8 * width * rows >= PART_BYTES:
            yield run, rows
            run, rows = [], 0
    if rows:
        yield run, rows


def dataset_source(
    name: str, paths: Sequence[tuple[Path, Path]], is_parquet: bool, options: ReadOptions, cleanup: ExitStack
) -> Source:
    """`paths` holds each file with the folder below which its path may hold keys."""
    opened = ParquetFile if is_parquet else IpcFile
    members = [_Member(opened(path), folder_keys(path.relative_to(root))) for path, root in paths]
    schema = _common_schema(members)

    def batches(field: int, rows: int) -> Iterator[Arrow]:
        if is_number_list(schema.field(field).type):
            for member in members:
                member.file.check_lists(schema.names[field])
        yield from (arrays[field] for member in members for arrays in member.batches(schema, [field], rows))

    layout = lay_out(name, schema, batches, options)
    # Parts that were named one by one show their keys by lying in different folders.
    first, last = (folder_keys(paths[end][0]) for end in (0, -1))
    for column in layout.columns:
        if column.name in members[0].keys and column.name not in members[0].file.schema.names:
            column.label, column.problem = "folder key", None
        elif column.name in members[0].keys or first.get(column.name) != last.get(column.name):
            column.index = "folder key"
    parts: list[Part] = []
    start = 0
    for member in members:
        shared = {"origin": member.file.origin, "member": member, "schema": schema, "layout": layout}
        part = partial(BatchPart, origin_start=start, **shared)
        for groups, rows in _row_group_runs(member.file, len(layout.columns)):
            parts.append(part(rows=rows, start=start, groups=groups))
            start += rows
    sizes = [rows for member in members for rows in member.file.group_rows if is_parquet and not options.cluster]
    source = partial(_Dataset, name=name, columns=layout.columns, parts=parts, files=tuple(path for path, _ in paths))
    return source(group_rows=max(sizes, default=0), cleanup=cleanup)
