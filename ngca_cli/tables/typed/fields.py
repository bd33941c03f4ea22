"""Columns that come with types: Arrow tables, DataFrames by way of them, and the batches of Parquet files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import mode

import numpy as np
import pyarrow as pa
from pyarrow import types

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.select.by_name import mark_missing
from ngca_cli.tables.source import Arrow, Column, Locate, Positions, SlicedPart, Source, check_width, name_columns, pick
from ngca_cli.tables.text.cells import NumberFormat, choose_format, number_formats, read_cells
from ngca_cli.tables.text.vectors import as_lists, vector_length
from ngca_cli.tables.typed.arrow import (
    array_of,
    as_floats,
    distinct_texts,
    is_number,
    is_text,
    matrix_of,
    table_of,
    whole,
)
from ngca_cli.tables.typed.kinds import converted, index_names, named_ranges, plain_type
from ngca_cli.tables.typed.lists import check_list_length, expand, is_number_list, list_lengths, list_values

SAMPLE_ROWS = 1000  # text columns are judged by this many first rows
LIST_SAMPLE_ROWS = 100  # fewer, as each may hold thousands of numbers


def _label_reason(kind: Arrow) -> str:
    if types.is_boolean(kind):
        return "booleans"
    if is_text(kind):
        return "empty"
    if types.is_dictionary(kind):
        return "categories"
    is_period = getattr(kind, "extension_name", None) == "pandas.period"
    return "dates" if is_period or types.is_temporal(kind) else "not numbers"


@dataclass
class Layout:
    """Where each column lies among the fields of a batch. A list field gives one column for each element."""

    fields: list[str]
    columns: list[Column]
    list_lengths: dict[int, int]  # by field
    number_format: NumberFormat

    def fields_of(self, positions: Positions) -> list[int]:
        return sorted({self.columns[position].field for position in positions})

    def _runs(self, positions: Positions) -> list[tuple[int, list[int]]]:
        return [(field, list(run)) for field, run in groupby(positions, lambda position: self.columns[position].field)]

    def values(self, arrays: dict[int, Arrow], numeric: Positions, locate: Locate) -> Floats:
        own = [arrays[self.columns[position].field] for position in numeric]
        if all(is_number(array.type) for array in own):
            return matrix_of(list(map(as_floats, own)))
        runs = self._runs(numeric)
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
        if is_number(array.type):
            return matrix_of([as_floats(array)])
        name, number_format = self.fields[field], self.number_format.of(self.columns[run[0]])
        if field in self.list_lengths:
            lists = as_lists(name, array, number_format.missing, locate) if is_text(array.type) else array
            values = list_values(name, lists, self.list_lengths[field], locate)
            return pick(values, [self.columns[position].element for position in run])
        values, tally = read_cells(*distinct_texts(array), number_format)
        if fault := tally.fault(name, locate):
            raise NgcaError(fault)
        return values[:, None]


def lay_out(origin: str, schema: Arrow, batches: Callable[[int, int], Iterator[Arrow]], options: ReadOptions) -> Layout:
    """Decide what each field is. `batches(field, rows)` gives its cells, of which texts and lists need the first."""
    check_width(origin, len(schema))
    described, kinds = name_columns(schema.names), schema.types
    mark_missing(origin, described, options, lenient=True)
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
    number_format = choose_format(origin, cells, options, point_is_usual=True).shared(options)
    lengths, indexes = {}, index_names(schema)
    for field, (column, kind, name) in enumerate(zip(described, kinds, schema.names, strict=True)):
        if name in indexes:
            column.index = "pandas index"
        if sample := samples.get(field):
            lengths[field] = vector_length(texts[field][0][:LIST_SAMPLE_ROWS], missing)
            if not lengths[field]:
                read_cells(*texts[field], number_format.of(column))[1].judge(column, sample[1])
        elif is_number_list(kind):
            lengths[field] = _list_length(origin, column, batches(field, LIST_SAMPLE_ROWS))
        elif not is_number(kind):
            column.label = _label_reason(kind)
    lengths = {field: length for field, length in lengths.items() if length}
    return Layout([column.name for column in described], expand(origin, described, lengths), lengths, number_format)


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
        lengths = list_lengths(sample[0])
        length = int(mode(lengths[~np.isnan(lengths)].tolist()))
        check_list_length(origin, column.name, length)
        list_values(column.name, sample[0], length, sample[1])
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
    if (kinds := list(map(plain_type, table.schema.types))) != table.schema.types:
        arrays = list(map(converted, table.columns, kinds))
        table = pa.Table.from_arrays(arrays, table.column_names, metadata=table.schema.metadata)
    for index, numbers in named_ranges(table.schema, table.num_rows).items():
        table = table.append_column(index, array_of(np.arange(numbers.start, numbers.stop, numbers.step)))

    def batches(field: int, rows: int) -> Iterator[Arrow]:
        return (whole(table.column(field).slice(low, rows)) for low in range(0, table.num_rows, rows))

    layout = lay_out(name, table.schema, batches, options)
    part = ArrowPart(origin=name, rows=table.num_rows, table=table, layout=layout)
    return Source(name=name, columns=layout.columns, parts=[part])
