"""A field of lists of numbers, such as embeddings, as one column for each element."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import types

from ngca_cli.errors import NgcaError, require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.source import Arrow, Column, Locate, check_width, unique_names
from ngca_cli.tables.typed.arrow import array_of, as_floats, is_number, matrix_of

MAX_LIST_LENGTH = 65_536  # a block of 128 such rows takes 64 MB

_LIST_TESTS = (
    types.is_list,
    types.is_large_list,
    types.is_fixed_size_list,
    types.is_list_view,
    types.is_large_list_view,
)


def is_number_list(kind: Arrow) -> bool:
    return any(test(kind) for test in _LIST_TESTS) and is_number(kind.value_type)


def check_list_length(origin: str, name: str, length: int) -> None:
    require(
        length <= MAX_LIST_LENGTH,
        f"{origin}, column {name!r}: its lists hold {length:,} numbers, over the limit of {MAX_LIST_LENGTH:,}; "
        "leave it out with --exclude",
    )


def list_lengths(lists: Arrow) -> Floats:
    """NaN for a null list, and for an empty one, which also stands for a missing value."""
    import pyarrow.compute as pc  # slow to import

    lengths = matrix_of([pc.list_value_length(lists)])[:, 0]
    return np.where(lengths == 0, np.nan, lengths)


def list_values(name: str, lists: Arrow, length: int, locate: Locate) -> Floats:
    lengths = list_lengths(lists)
    for row in np.flatnonzero((lengths != length) & ~np.isnan(lengths))[:1].tolist():
        raise NgcaError(
            f"{locate(row + 1)}, column {name!r}: a list of {lengths[row]:.0f} numbers among lists of {length}; "
            "correct it, or leave the column out with --exclude"
        )
    values = present = matrix_of([as_floats(lists.flatten())]).reshape(-1, length)
    if len(present) < len(lists):
        values = np.full((len(lists), length), np.nan)
        values[~np.isnan(lengths)] = present
    return values


def lists_of(values: Floats) -> Arrow:
    """Each row as a list, which is null if the row has no values. A list of fixed size could not be null in Parquet."""
    present = np.asarray(~np.isnan(values).all(axis=1))
    offsets = array_of((np.r_[0, np.cumsum(present)] * values.shape[1]).astype(np.int32))
    return pa.ListArray.from_arrays(offsets, array_of(values[present].ravel()), mask=array_of(~present))


def expand(origin: str, fields: Sequence[Column], lengths: Mapping[int, int]) -> list[Column]:
    """The columns of these fields, of which some hold lists of these lengths."""
    check_width(origin, len(fields) + sum(lengths.values()) - len(lengths))
    columns: list[Column] = []
    for place, field in enumerate(fields):
        field.field = place
        elements = (
            replace(field, name=f"{field.name}_{element + 1}", family=field.name, element=element, index=None)
            for element in range(lengths.get(place, 0))
        )
        columns += elements if place in lengths else [field]
    members = [column for column in columns if column.family]
    taken = (field.name for field in fields)
    for column, name in zip(members, unique_names((column.name for column in members), taken), strict=True):
        column.name = name
    return columns
