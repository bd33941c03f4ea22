"""Python objects as a source: arrays and their .npy files, nested lists, DataFrames and Arrow tables."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngca_cli.errors import NgcaError, require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import Arrow, Source, check_width, name_columns, origin_of
from ngca_cli.tables.typed.arrays import ArrayPart, array_source


def object_source(data: Any, options: ReadOptions) -> Source:
    pandas = sys.modules.get("pandas")  # whoever made a DataFrame has imported it
    if pandas and isinstance(data, pandas.Series):
        data = data.to_frame("" if data.name is None else data.name)
    if pandas and isinstance(data, pandas.DataFrame):
        return _frame_source("the DataFrame", data, options)
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):  # a polars LazyFrame
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") and (hasattr(data, "schema") or not hasattr(data, "__array__")):
        import pyarrow as pa

        from ngca_cli.tables.typed.fields import arrow_source

        table = data if isinstance(data, pa.Table) else pa.RecordBatchReader.from_stream(data).read_all()
        return arrow_source("the table", table, options)
    return replace(_array_source("the array", data, options), is_array=True)


def of_same_kind(data: Any, values: Floats, names: list[str]) -> Any:
    """New values for the rows of `data`, as a pandas, polars or Arrow table if it is one, and else as an array."""
    pandas, polars, arrow = map(sys.modules.get, ("pandas", "polars", "pyarrow"))
    if pandas and isinstance(data, pandas.DataFrame):
        return pandas.DataFrame(values, index=data.index, columns=names, copy=False)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        frame = polars.DataFrame(dict(zip(names, values.T, strict=True)), nan_to_null=True)
        return frame.lazy() if isinstance(data, polars.LazyFrame) else frame
    if arrow and isinstance(data, arrow.Table | arrow.RecordBatch):
        from ngca_cli.tables.typed.arrow import array_of

        return type(data).from_arrays(list(map(array_of, values.T)), names=names)
    return values


def npy_source(name: str, paths: Sequence[Path], options: ReadOptions) -> Source:
    def mapped(path: Path) -> NDArray[Any]:
        try:
            array: NDArray[Any] = np.lib.format.open_memmap(path, "r")  # never unpickles
        except (ValueError, OSError, SyntaxError, TokenError) as error:
            raise NgcaError(
                f"{origin_of(path)} is no .npy file of numbers ({error}); save them with numpy.save"
            ) from None
        return array[:, None] if array.ndim == 1 and not array.dtype.names else array

    first = mapped(paths[0])
    source = _array_source(name, first, options)
    if first.dtype.kind not in "fiu":
        require(len(paths) == 1, f"{name}: only .npy files of plain numbers can be read together")
        return replace(source, files=tuple(paths), is_array=not first.dtype.names)
    source.parts, start = [], 0
    for path, array in zip(paths, map(mapped, paths), strict=True):
        fits = array.shape[1:] == first.shape[1:] and array.dtype.kind in "fiu"
        require(fits, f"{origin_of(paths[0])} and {origin_of(path)} have different columns")
        part = partial(ArrayPart, origin=origin_of(path), rows=len(array), start=start, origin_start=start)
        source.parts.append(part(array=partial(mapped, path), columns=source.columns))
        start += len(array)
    return replace(source, files=tuple(paths), is_array=True)


def _array_source(name: str, data: Any, options: ReadOptions) -> Source:
    if isinstance(data, np.ndarray) and hasattr(data, "mask"):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    try:
        array = np.asarray(data)
    except ValueError:
        raise NgcaError("the rows differ in length; every row needs one value for each column") from None
    require(array.ndim, f"expected an array, a DataFrame, an Arrow table or a path, not {type(data).__name__}")
    require(array.ndim <= 2, f"{name} has {array.ndim} dimensions; reshape it to rows × columns")
    if array.ndim == 1 and not array.dtype.names:
        array = array[:, None]
    header = array.dtype.names or [""] * array.shape[1]
    check_width(name, len(header))
    if array.dtype.kind in "fiu":
        return array_source(name, array, name_columns(header))
    import pandas as pd

    return _frame_source(name, pd.DataFrame(array).infer_objects().set_axis(list(header), axis=1), options)


def _frame_source(name: str, frame: Any, options: ReadOptions) -> Source:
    check_width(name, frame.shape[1])
    header = [str(column) for column in frame.columns]
    if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in frame.dtypes):
        return array_source(name, frame.to_numpy(), name_columns(header))
    import pyarrow as pa

    from ngca_cli.tables.typed.fields import arrow_source

    arrays = [_arrow_column(name, series) for _, series in frame.items()]
    return arrow_source(name, pa.Table.from_arrays(arrays, names=header), options)


def _arrow_column(name: str, series: Any) -> Arrow:
    import pyarrow as pa

    require(series.dtype.kind != "c", f"{name} holds complex numbers; pass their real and imaginary parts as columns")
    try:
        return pa.array(series.sparse.to_dense() if hasattr(series, "sparse") else series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # cells of mixed types are judged by their text, as in a CSV file
        return pa.array(series.astype("string"), from_pandas=True)
