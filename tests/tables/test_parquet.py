from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ngca_cli.tables.typed import fields, parquet
from tests.tables.reading import NAMES, VALUES, assert_clean, read, refusal


@pytest.fixture
def store(tmp_path):
    def store(name="table.parquet", values=VALUES, **columns):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(dict(zip(NAMES, values.T, strict=True)) | columns), path, row_group_size=15)
        return path

    return store


def test_row_groups_and_parts_keep_their_order(store, small_pieces, monkeypatch):
    monkeypatch.setattr(parquet, "PART_BYTES", 500)
    assert_clean(read(store()))


def test_decimals_integers_and_nulls(store):
    found = read(store(d=[Decimal("1.10"), None] * 20, e=pa.array([None, 200] * 20, pa.uint8()), f=pa.nulls(40)))
    np.testing.assert_array_equal(found.values[:2, 3:], [[1.1, np.nan], [np.nan, 200]])
    assert found.skipped == {"f": "empty"}


@pytest.mark.parametrize("kind", [pa.list_(pa.float64()), pa.large_list(pa.float64()), pa.list_(pa.float64(), 3)])
def test_lists_become_columns(store, small_pieces, kind):
    path = store(e=pa.array(VALUES.tolist(), kind))
    assert_clean(read(path, columns="e"), names=["e_1", "e_2", "e_3"])
    assert_clean(read(path, columns="e_3,a,e_1"), VALUES[:, [2, 0, 0]], ["e_3", "a", "e_1"])


def test_a_null_list_is_a_missing_row(store):
    assert_clean(
        read(store(e=[None, *VALUES[1:].tolist()]), columns="e"), [[np.nan] * 3, *VALUES[1:]], ["e_1", "e_2", "e_3"]
    )


@pytest.mark.parametrize("row", [3, 150])
def test_uneven_lists(store, row):
    values = np.tile(VALUES, (5, 1))
    lists = values.tolist()
    lists[row - 1].pop()
    path = store(values=values, e=lists)
    assert f"row {row}, column 'e': a list of 2 numbers among lists of 3" in refusal(path)
    assert_clean(read(path, exclude="e"), values)


def test_overlong_lists_are_refused_unless_excluded(store, monkeypatch):
    monkeypatch.setattr(fields, "MAX_LIST_LENGTH", 2)
    path = store(e=VALUES.tolist())
    assert "over the limit of 2" in refusal(path)
    assert_clean(read(path, exclude="e"))


def test_numbers_stored_as_text_after_many_blanks(store):
    found = read(store(values=np.tile(VALUES, (30, 1)), d=[""] * 1199 + ["2.5"]))
    assert found.values[-1, 3] == 2.5


def test_nested_fields_are_labels_and_repeated_names_are_kept_apart(tmp_path):
    arrays = [pa.array([{"x": 1, "y": 2}] * 40), *map(pa.array, VALUES.T)]
    pq.write_table(pa.Table.from_arrays(arrays, names=["s", "s.x", "a", "a"]), tmp_path / "t.parquet")
    assert_clean(read(tmp_path / "t.parquet"), names=["s.x", "a", "a_2"])
    assert_clean(read(tmp_path / "t.parquet", columns="a_2"), VALUES[:, 2:], ["a_2"])


def test_a_folder_with_keys_and_markers(store, tmp_path):
    store("data/day=2/part-0.parquet", VALUES[:10])
    store("data/day=10/part-0", VALUES[10:])
    store("data/day=10/part-1.parquet", VALUES[:0])
    store("data/_temporary/part-0.parquet")
    (tmp_path / "data/_SUCCESS").touch()
    (tmp_path / "data/README.md").write_text("About")
    found = read(tmp_path / "data")
    assert_clean(found)
    assert found.skipped == {"day": "folder key"}
    assert "README.md" in found.notes


def test_parts_may_differ_in_order_and_width_of_type(store, tmp_path):
    first = store("one.parquet", d=[1, 5] * 20)
    pq.write_table(pa.table({"d": [2.5], "c": [3.0], "b": [2.0], "a": [1.0]}), tmp_path / "two.parquet")
    assert read([first, tmp_path / "two.parquet"]).values[-1].tolist() == [1, 2, 3, 2.5]


@pytest.mark.parametrize("columns", [{"e": VALUES[:, 0]}, {"d": ["x"] * 40}])
def test_parts_that_disagree_are_named(store, tmp_path, columns):
    store("data/one.parquet", d=VALUES[:, 0])
    store("data/two.parquet", **columns)
    message = refusal(tmp_path / "data")
    assert "one.parquet and " in message
    assert "two.parquet" in message


def test_files_with_no_table(store, tmp_path, save):
    path = store()
    path.write_bytes(path.read_bytes()[:-40])
    assert "table.parquet is cut off" in refusal(path)
    assert "table.parquet has no rows" in refusal(store(values=VALUES[:0]))
    assert "table.parquet is empty" in refusal(save(b"", "table.parquet"))
    assert "not both" in refusal([store(), save("a\n1\n")])
    (tmp_path / "nothing").mkdir()
    assert "holds no Parquet files" in refusal(tmp_path / "nothing")
    (tmp_path / "_delta_log").mkdir()
    assert "Delta table" in refusal(tmp_path)
