"""Between NumPy and Arrow by the routes that do not import pandas, as `pa.array` and `to_numpy` would."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.tables.source import Arrow


def array_of(values: NDArray[Any]) -> Arrow:
    """A vector as an Arrow array in which NaN is null."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    missing = np.isnan(values)
    validity = pa.py_buffer(np.packbits(~missing, bitorder="little")) if missing.any() else None
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, pa.py_buffer(values)])


def table_of(values: NDArray[Any], names: Sequence[str]) -> Arrow:
    return pa.Table.from_arrays([array_of(column) for column in np.asfortranarray(values).T], names=list(names))


def repeated_text(text: str | None, count: int) -> Arrow:
    if text is None:
        return pa.nulls(count, pa.string())
    encoded = text.encode()
    offsets = np.arange(count + 1, dtype=np.int32) * len(encoded)
    return pa.Array.from_buffers(pa.string(), count, [None, pa.py_buffer(offsets), pa.py_buffer(encoded * count)])


def whole(column: Arrow) -> Arrow:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def matrix_of(columns: Sequence[Arrow], row_major: bool = False) -> Floats:
    """Integer and floating-point arrays side by side as float64, with NaN for null."""
    batch = pa.RecordBatch.from_arrays([whole(column) for column in columns], names=[""] * len(columns))
    if not batch.num_rows:
        return np.empty((0, len(columns)))
    return np.asarray(batch.to_tensor(null_to_nan=True, row_major=row_major)).astype(np.float64, copy=False)


def distinct_texts(column: Arrow) -> tuple[list[str], Ints]:
    """The different texts of a column of any type, and each cell's position among them. Null is ''."""
    column = whole(column)
    encoded = column if pa.types.is_dictionary(column.type) else as_text(column).dictionary_encode()
    texts = [text or "" for text in as_text(encoded.dictionary).to_pylist()]
    return [*texts, ""], np.nan_to_num(matrix_of([encoded.indices])[:, 0], nan=len(texts)).astype(np.intp)


def as_text(column: Arrow) -> Arrow:
    if column.type == pa.string():
        return column
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
