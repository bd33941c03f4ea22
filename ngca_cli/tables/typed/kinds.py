"""The Arrow type in which a field is read: one for all parts, and one that says what its writer meant."""

from collections.abc import Sequence

import pyarrow as pa
from pyarrow import types

from ngca_cli.tables.source import Arrow
from ngca_cli.tables.typed.arrow import is_number
from ngca_cli.tables.typed.lists import is_number_list


def plain_type(kind: Arrow) -> Arrow:
    """Without the layouts that few of Arrow's functions take."""
    if isinstance(kind, pa.FixedShapeTensorType):
        return kind.storage_type
    if types.is_run_end_encoded(kind):
        return plain_type(kind.value_type)
    if types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, plain_type(kind.value_type), kind.ordered)
    return {"string_view": pa.large_string(), "binary_view": pa.large_binary()}.get(str(kind), kind)


def widened(first: Arrow, second: Arrow) -> Arrow:
    """A type that holds the values of both. Arrow's own choice would wrap large integers round, or round them."""
    if first == second or pa.null() in (first, second):
        return second if first == pa.null() else first
    if types.is_dictionary(first) or types.is_dictionary(second):
        values = (kind.value_type if types.is_dictionary(kind) else kind for kind in (first, second))
        return pa.dictionary(pa.int32(), widened(*values))
    if is_number_list(first) and is_number_list(second):
        return pa.large_list(widened(first.value_type, second.value_type))
    if types.is_integer(first) and types.is_integer(second):
        return pa.decimal128(20) if pa.uint64() in (first, second) else pa.int64()
    if is_number(first) and is_number(second):
        return pa.float64()
    schemas = [pa.schema([("", kind)]) for kind in (first, second)]
    return pa.unify_schemas(schemas, promote_options="permissive").types[0]


def converted(array: Arrow, kind: Arrow) -> Arrow:
    if array.type == kind:
        return array
    if isinstance(array, pa.ChunkedArray):
        return pa.chunked_array([converted(chunk, kind) for chunk in array.chunks], kind)
    if isinstance(array, pa.ExtensionArray):
        return converted(array.storage, kind)
    if types.is_run_end_encoded(array.type):
        import pyarrow.compute as pc  # slow to import

        return converted(pc.run_end_decode(array), kind)
    if types.is_dictionary(kind) and not types.is_dictionary(array.type):
        array = converted(array, kind.value_type).dictionary_encode()
    if types.is_dictionary(kind):
        values = converted(array.dictionary, kind.value_type)
        return pa.DictionaryArray.from_arrays(array.indices.cast(kind.index_type), values, ordered=kind.ordered)
    try:
        return array.cast(kind, safe=False)  # an integer past 2⁵³ may round to a float
    except pa.ArrowNotImplementedError:  # views, in all but recent versions of Arrow
        return pa.array(array.to_pylist(), kind)


def with_categories(schema: Arrow, written: Arrow) -> Arrow:
    """Parquet stores categories that are not text as plain values. `written` is the schema that its writer had."""
    columns = (schema.pandas_metadata or {}).get("columns", [])
    names = {column.get("field_name") for column in columns if column.get("pandas_type") == "categorical"}
    names.update(field.name for field in written if types.is_dictionary(field.type))
    for place, field in enumerate(schema if names else ()):
        if field.name in names and is_number(field.type) and field.type != pa.null():
            schema = schema.set(place, field.with_type(pa.dictionary(pa.int32(), field.type)))
    return schema


def needs_pandas(schema: Arrow) -> bool:
    """Until pandas has told Arrow of its periods, they read as integers. If this is so, it has now."""
    if not any((field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas.") for field in schema):
        return False
    import pandas as pd

    pa.array(pd.period_range("2000", periods=1, freq="D"))
    return True


def index_names(schema: Arrow) -> Sequence[str]:
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    return [index if isinstance(index, str) else index.get("name") for index in indexes]


def named_ranges(schema: Arrow, rows: int) -> dict[str, range]:
    """pandas saves a range index as three numbers. It is left out if it has no name, or the rows have changed since."""
    indexes = (index for index in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(index, dict))
    ranges = {index["name"]: range(index["start"], index["stop"], index["step"]) for index in indexes if index["name"]}
    return {str(name): numbers for name, numbers in ranges.items() if len(numbers) == rows and name not in schema.names}
