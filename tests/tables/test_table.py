"""Objects in memory as sources, and the passes that the numerics make over a table."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ngca_cli.tables import table
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.source import block_rows
from ngca_cli.tables.typed.arrays import ArrayPart
from tests.tables.reading import VALUES, assert_clean, read, refusal, with_column

UNNAMED = ("x1", "x2", "x3")


@pytest.mark.parametrize(
    "data",
    [
        VALUES,
        np.asfortranarray(VALUES),
        VALUES.tolist(),
        VALUES.astype(object),
        VALUES.astype(">f8"),
        VALUES.astype(str),
    ],
)
def test_arrays_and_lists(data):
    assert_clean(read(data), names=UNNAMED)


def test_one_column():
    assert_clean(read(VALUES[:, 0]), VALUES[:, :1], ["x1"])
    assert_clean(read(pd.Series(VALUES[:, 0], name="depth")), VALUES[:, :1], ["depth"])


def test_values_are_float64():
    for data in (VALUES.astype(np.float32), VALUES.astype(np.int16), pa.table({"a": VALUES[:, 0].astype(np.float32)})):
        assert read(data).values.dtype == np.float64


def test_every_way_to_say_missing():
    expected = [[1.5, np.nan], [2.5, 7]]
    frame = pd.DataFrame({"a": [1.5, 2.5], "b": pd.array([None, 7], "Int64")})
    mixed = pd.DataFrame({"a": [1.5, 2.5], "b": ["?", 7]})
    for data in ([[1.5, None], [2.5, 7]], np.ma.masked_equal([[1.5, 0], [2.5, 7]], 0), frame, mixed):
        np.testing.assert_array_equal(read(data).values, expected)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.zeros((2, 2, 2)), "3 dimensions"),
        ([[1, 2], [3]], "differ in length"),
        (np.zeros((0, 3)), "no rows"),
        (np.zeros((3, 0)), "no columns"),
        (VALUES * 1j, "complex"),
        (None, "not NoneType"),
    ],
)
def test_objects_that_are_no_table(data, cause):
    assert cause in refusal(data)


def test_the_callers_array_stays_as_it_was():
    data = VALUES.copy()
    with open_table(data) as opened:
        assert opened.fold(lambda block: [block.values.flags.writeable]) == [False]
    assert data.flags.writeable


@pytest.mark.parametrize("kept_bytes", [0, 10**6])
def test_every_pass_sees_the_complete_rows_in_order(small_pieces, monkeypatch, kept_bytes):
    monkeypatch.setattr(table, "KEPT_BYTES", kept_bytes)
    data = np.tile(VALUES, (5, 1))
    data[20:100, 1] = np.nan
    with open_table(data) as opened:
        for _ in range(2):
            numbers = opened.fold(lambda block: [block.numbers.tolist()])
            assert len(numbers) > 2
            assert all(numbers)
            assert np.concatenate(numbers).tolist() == [*range(1, 21), *range(101, 201)]
        assert sum(len(block.numbers) for block in opened.blocks()) == 200


def test_a_small_table_is_decoded_once(monkeypatch):
    with open_table(VALUES) as opened:
        first = opened.fold(lambda block: block.values.sum())
        monkeypatch.setattr(ArrayPart, "values", None)
        assert opened.fold(lambda block: block.values.sum()) == first
        assert next(opened.blocks()).values.sum() == first


def test_block_sizes():
    assert [block_rows(width) for width in (40, 768, 30_000)] == [13107, 1024, 279]


def test_heavy_libraries_stay_unimported(save, tmp_path):
    script = """
import sys
from ngca_cli.tables.read_options import ReadOptions
assert "numpy" not in sys.modules
from ngca_cli.tables.opening import open_table
with open_table([[1.5, 2], [3, 7], [4, 1]]) as table:
    table.fold(lambda block: 1)
assert "pyarrow" not in sys.modules
from ngca_cli.tables.write.writers import write_rows
for source, target in zip(sys.argv[1:], sys.argv[2:]):
    with open_table(source, ReadOptions(carry=True, by="kind")) as table:
        table.groups()
        write_rows(table, target, table.columns, lambda block: block.values)
        assert table.labels("kind", [2]) == ["blue"]
print(sorted({"pandas", "scipy"} & set(sys.modules)))
"""
    paths = [save(with_column("kind", ["red", "blue"] * 20)), tmp_path / "out.parquet", tmp_path / "out.csv"]
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
