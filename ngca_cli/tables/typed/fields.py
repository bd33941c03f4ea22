"""Columns that come with types: Arrow tables, DataFrames by way of them, and the batches of Parquet files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import mode

import numpy as np
import pyarrow as pa
from pyarrow import types

from ngca_cli.errors import NgcaError, require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import (
    Arrow,
    Column,
    Positions,
    SlicedPart,
    Source,
    check_width,
    name_columns,
    pick,
    unique_names,
)
from ngca_cli.tables.text.cells import NumberFormat, choose_format, number_formats, read_cells
from ngca_cli.tables.typed.arrow import as_text, distinct_texts, matrix_of, table_of, whole

MAX_LIST_LENGTH = 65_536
SAMPLE_ROWS = 1000  # text columns are judged by this many first rows
LIST_SAMPLE_ROWS = 100

Locate = Callable[[int], str]  # from a row of a batch, counted from 1, to its place for a message


def is_number(kind: Arrow) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind))


def is_text(kind: Arrow) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def is_number_list(kind: Arrow) -> bool:
    is_list = types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind)
    return is_list and is_number(kind.value_type)


def check_list_length(origin: str, name: str, length: int) -> None:
    require(
        length <= MAX_LIST_LENGTH,
        f"{origin}, column {name!r}: its lists hold {length:,} numbers, over the limit of {MAX_LIST_LENGTH:,}; "
        "leave it out with --exclude",
    )


def _label_reason(kind: Arrow) -> str:
    if types.is_boolean(kind):
        return "booleans"
    if is_text(kind):
        return "empty"
    if types.is_dictionary(kind):
        return "categories"
    return "dates" if types.is_temporal(kind) else "not numbers"


def _as_floats(array: Arrow) -> Arrow:
    if types.is_decimal(array.type):
        array = as_text(array)  # Arrow's direct cast can be off in the last digit
    ready = types.is_integer(array.type) or array.type in (pa.float32(), pa.float64())
    return array if ready else array.cast(pa.float64())


def _list_lengths(lists: Arrow) -> Floats:
    """NaN for a null list, and for an empty one, which also stands for a missing value."""
    lengths = matrix_of([lists.value_lengths()])[:, 0]
    return np.where(lengths == 0, np.nan, lengths)


def _check_even(name: str, lengths: Floats, length: int, locate: Locate) -> None:
    for row in np.flatnonzero((lengths != length) & ~np.isnan(lengths))[:1].tolist():
        raise NgcaError(
            f"{locate(row + 1)}, column {name!r}: a list of {lengths[row]:.0f} numbers among lists of {length}; "
            "correct it, or leave the column out with --exclude"
        )


@dataclass
class Layout:
    """Where each column lies among the fields of a batch. A list field gives one column for each element."""

    fields: list[str]
    columns: list[Column]
    homes: list[tuple[int, int]]  # for each column, its field and its element
    list_lengths: dict[int, int]  # by field
    number_format: NumberFormat

    def fields_of(self, positions: Positions) -> list[int]:
        return sorted({self.homes[position][0] for position in positions})

    def _runs(self, positions: Positions) -> list[tuple[int, list[int]]]:
        return [(field, list(run)) for field, run in groupby(positions, lambda position: self.homes[position][0])]

    def values(self, arrays: dict[int, Arrow], numeric: Positions, locate: Locate) -> Floats:
        runs = self._runs(numeric)
        if all(is_number(arrays[field].type) for field, _ in runs):
            return matrix_of([_as_floats(arrays[field]) for field, _ in runs])
        pieces = [self._field_values(field, whole(arrays[field]), run, locate) for field, run in runs]
        return pieces[0] if len(pieces) == 1 else np.hstack(pieces)

    def labels(self, arrays: dict[int, Arrow], carried: Positions, locate: Locate) -> Arrow:
        labels = {}
        for field, run in self._runs(carried):
            names = [self.columns[position].name for position in run]
            if field not in self.list_lengths:
                labels[names[0]] = arrays[field]
            elif len(run) == self.list_lengths[field]:
                labels[self.fields[field]] = arrays[field]
            else:
                elements = table_of(self._field_values(field, whole(arrays[field]), run, locate), names)
                labels.update(zip(names, elements.columns, strict=True))
        return pa.Table.from_arrays(list(labels.values()), names=list(labels))

    def _field_values(self, field: int, array: Arrow, run: Positions, locate: Locate) -> Floats:
        if field in self.list_lengths:
            length, lengths = self.list_lengths[field], _list_lengths(array)
            _check_even(self.fields[field], lengths, length, locate)
            values = present = matrix_of([_as_floats(array.flatten())]).reshape(-1, length)
            if len(present) < len(array):
                values = np.full((len(array), length), np.nan)
                values[~np.isnan(lengths)] = present
            return pick(values, [self.homes[position][1] for position in run])
        if is_number(array.type):
            return matrix_of([_as_floats(array)])
        values, tally = read_cells(*distinct_texts(array), self.number_format)
        if fault := tally.fault(self.fields[field], locate):
            raise NgcaError(fault)
        return values[:, None]


def lay_out(origin: str, schema: Arrow, batches: Callable[[int, int], Iterator[Arrow]], options: ReadOptions) -> Layout:
    """Decide what each field is. `batches(field, rows)` gives its cells, of which texts and lists need the first."""
    check_width(origin, len(schema))
    described, kinds = name_columns(schema.names), schema.types
    missing = number_formats(options)[0].missing

    def has_text(cells: Arrow) -> bool:
        texts, codes = distinct_texts(cells)
        return any(texts[code].strip() not in missing for code in np.unique(codes))

    samples = {
        field: _first_filled(origin, batches(field, SAMPLE_ROWS), has_text)
        for field, kind in enumerate(kinds)
        if is_text(kind)
    }
    texts = {field: distinct_texts(sample[0]) for field, sample in samples.items() if sample}
    cells = (cell for distinct, _ in texts.values() for cell in distinct)
    number_format = choose_format(origin, cells, options, point_is_usual=True)
    layout = Layout([column.name for column in described], [], [], {}, number_format)
    pandas_index = (schema.pandas_metadata or {}).get("index_columns", [])

    for field, (column, kind, name) in enumerate(zip(described, kinds, schema.names, strict=True)):
        members = [column]
        if name in pandas_index or name.startswith("__index_level_"):
            column.index = "pandas index"
        if sample := samples.get(field):
            read_cells(*texts[field], number_format)[1].judge(column, sample[1])
        elif is_number_list(kind):
            if length := _list_length(origin, column, batches(field, LIST_SAMPLE_ROWS)):
                layout.list_lengths[field] = length
                members = [Column(f"{column.name}_{element + 1}", family=column.name) for element in range(length)]
        elif not is_number(kind):
            column.label = _label_reason(kind)
        layout.columns += members
        layout.homes += [(field, element) for element in range(len(members))]
        check_width(origin, len(layout.columns))
    elements = [column for column in layout.columns if column.family]
    for column, name in zip(elements, unique_names((column.name for column in elements), layout.fields), strict=True):
        column.name = name
    return layout


def _first_filled(
    origin: str, batches: Iterator[Arrow], is_filled: Callable[[Arrow], bool]
) -> tuple[Arrow, Locate] | None:
    before = 0
    for batch in batches:
        if batch.null_count < len(batch) and is_filled(batch):
            break
        before += len(batch)
    else:
        return None
    return batch, lambda row: f"{origin}, row {before + row}"


def _list_length(origin: str, column: Column, batches: Iterator[Arrow]) -> int:
    """The length that the lists share; or 0, and then `column` says why they cannot be analysed."""
    try:
        sample = _first_filled(origin, batches, lambda lists: len(lists.flatten()) > 0)
        if sample is None:
            column.label = "empty"
            return 0
        lengths = _list_lengths(sample[0])
        length = int(mode(lengths[~np.isnan(lengths)].tolist()))
        check_list_length(origin, column.name, length)
        _check_even(column.name, lengths, length, sample[1])
    except NgcaError as error:
        column.problem = str(error)
        return 0
    return length


@dataclass(kw_only=True)
class ArrowPart(SlicedPart):
    table: Arrow
    layout: Layout

    def _arrays(self, low: int, high: int, positions: Positions) -> dict[int, Arrow]:
        return {field: self.table.column(field).slice(low, high - low) for field in self.layout.fields_of(positions)}

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return self.layout.values(self._arrays(low, high, numeric), numeric, lambda row: self.locate(low + row))

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        return self.layout.labels(self._arrays(low, high, carried), carried, lambda row: self.locate(low + row))


def arrow_source(name: str, table: Arrow, options: ReadOptions) -> Source:
    def batches(field: int, rows: int) -> Iterator[Arrow]:
        return (whole(table.column(field).slice(low, rows)) for low in range(0, table.num_rows, rows))

    layout = lay_out(name, table.schema, batches, options)
    part = ArrowPart(origin=name, rows=table.num_rows, table=table, layout=layout)
    return Source(name=name, columns=layout.columns, parts=[part])
