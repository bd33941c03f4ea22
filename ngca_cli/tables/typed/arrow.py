"""Between NumPy and Arrow by the routes that do not import pandas, as `pa.array` and `to_numpy` would."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import types

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.tables.source import Arrow


class Coded(NamedTuple):
    """A column of few different texts."""

    codes: Ints  # positions in `texts`; −1 is a missing cell
    texts: Sequence[str]


def is_number(kind: Arrow) -> bool:
    return bool(types.is_floating(kind) or types.is_integer(kind) or types.is_decimal(kind) or types.is_null(kind))


def is_text(kind: Arrow) -> bool:
    return kind in (pa.string(), pa.large_string())


def as_floats(array: Arrow) -> Arrow:
    """Numbers in a type that `matrix_of` takes."""
    kind = array.type
    if types.is_float64(kind) or types.is_float32(kind) or types.is_integer(kind):
        return array
    # Arrow's direct cast of a decimal can be off in the last digit.
    return (as_text(array) if types.is_decimal(kind) else array).cast(pa.float64())


def array_of(values: NDArray[Any] | Coded) -> Arrow:
    """Numbers, booleans or coded texts as an Arrow array. NaN and masked cells are null."""
    if isinstance(values, Coded):
        encoded = [*(text.encode() for text in values.texts), b""]  # Arrow's `take` would import its slow compute
        return _strings([encoded[code] for code in values.codes.tolist()], values.codes < 0)
    data = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    missing = np.isnan(data) | values.mask if hasattr(values, "mask") else np.isnan(data)
    stored = np.packbits(data, bitorder="little") if data.dtype == bool else data
    return pa.Array.from_buffers(pa.from_numpy_dtype(data.dtype), len(data), [_validity(missing), pa.py_buffer(stored)])


def text_array(texts: Sequence[str]) -> Arrow:
    return _strings([text.encode() for text in texts], np.zeros(len(texts), bool))


def _strings(encoded: list[bytes], missing: NDArray[np.bool]) -> Arrow:
    buffers = map(pa.py_buffer, (np.cumsum([0, *map(len, encoded)], dtype=np.int32), b"".join(encoded)))
    return pa.Array.from_buffers(pa.string(), len(encoded), [_validity(missing), *buffers])


def _validity(missing: NDArray[np.bool]) -> Arrow:
    return pa.py_buffer(np.packbits(~missing, bitorder="little")) if missing.any() else None


def table_of(values: NDArray[Any], names: Sequence[str]) -> Arrow:
    return pa.Table.from_arrays([array_of(column) for column in np.asfortranarray(values).T], names=list(names))


def repeated_text(text: str | None, count: int) -> Arrow:
    return pa.nulls(count, pa.string()) if text is None else pa.repeat(text_array([text])[0], count)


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
    texts = texts_of(encoded.dictionary)
    return [*texts, ""], np.nan_to_num(matrix_of([encoded.indices])[:, 0], nan=len(texts)).astype(np.intp)


def texts_of(column: Arrow) -> list[str]:
    return [text or "" for text in as_text(column).to_pylist()]


def as_text(column: Arrow) -> Arrow:
    if column.type == pa.string():
        return column
    if getattr(column.type, "extension_name", "").startswith("pandas."):  # its storage would print as a count of days
        return pa.array(column.to_pandas().astype("string"), pa.string())
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
