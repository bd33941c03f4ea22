import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.typed import bands, dataset, fields, lists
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
    monkeypatch.setattr(dataset, "PART_BYTES", 500)
    assert_clean(read(store()))


def test_a_wide_file_is_decoded_in_bands(store, small_pieces, monkeypatch):
    monkeypatch.setattr(bands, "MOST_BUFFERED_BYTES", 0)
    kinds = [f"k{row}" for row in range(40)]
    paths = [store(f"{part}.parquet", kind=kinds, e=VALUES[:, :2].tolist()) for part in "ab"]
    expected, names = np.tile(VALUES, (2, 2))[:, :5], [*NAMES, "e_1", "e_2"]
    assert_clean(read(paths, carry=True), expected, names)
    assert_clean(read(paths, columns="e_2,a,c"), expected[:, [4, 0, 2]], ["e_2", "a", "c"])
    with open_table(paths, ReadOptions(carry=True)) as table:
        monkeypatch.setattr(fields.Layout, "values", None)  # decoded once
        assert table.fold_blocks(lambda block: block.labels["kind"].to_pylist()) == kinds * 2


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
    monkeypatch.setattr(lists, "MAX_LIST_LENGTH", 2)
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


@pytest.mark.parametrize(
    ("mark", "name"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x", "Hudi")]
)
def test_tables_whose_files_outlive_their_rows_are_refused(store, tmp_path, mark, name):
    parts = [store(f"lake/t/data/day=1/{part}.parquet") for part in "ab"]
    (tmp_path / "lake/t" / mark).parent.mkdir()
    (tmp_path / "lake/t" / mark).touch()
    for source in (parts, *(tmp_path / folder for folder in ("lake", "lake/t", "lake/t/data", "lake/t/data/day=1"))):
        assert f"{name} table, whose files may hold deleted rows; export it" in refusal(source)


def test_a_key_that_is_also_stored_in_the_parts_is_a_label(tmp_path):
    frame = pl.DataFrame(VALUES, NAMES).with_columns(day=pl.Series([3] * 20 + [17] * 20))
    frame.write_parquet(tmp_path / "data", partition_by="day")
    for source in (tmp_path / "data", sorted(tmp_path.glob("data/*/*"), reverse=True)):
        assert read(source).skipped == {"day": "folder key"}
        assert_clean(read(source))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1, -5], pa.int8()), pa.array([300, 2**40], pa.int64())),
        (pa.array([1, -5], pa.int64()), pa.array([300, 2**63 + 2048], pa.uint64())),
        (pa.array([1.5, -5], pa.float32()), pa.array([300, 2**24 + 1], pa.int32())),
        (pa.array([1, 2**60], pa.int64()), pa.array([0.1, 7])),
        (pa.nulls(2), pa.array([Decimal("0.5"), Decimal(7)])),
        (pa.array([[1], [-5]], pa.list_(pa.int8(), 1)), pa.array([[300], [0.1]], pa.large_list(pa.float64()))),
    ],
)
def test_parts_are_widened_in_either_order(store, first, second):
    kinds = [pa.array(["x", "y"]).dictionary_encode(), pa.array(["z", "x"], pa.large_string())]
    paths = [store(f"{at}.parquet", VALUES[:2], d=cells, kind=kinds[at]) for at, cells in enumerate([first, second])]
    expected = np.array(first.to_pylist() + second.to_pylist(), float).ravel()
    np.testing.assert_array_equal(read(paths).values[:, 3], expected)
    np.testing.assert_array_equal(read(paths[::-1]).values[:, 3], np.roll(expected, 2))


def test_parts_of_which_only_some_store_their_index(tmp_path):
    frame = pd.DataFrame(VALUES, columns=NAMES)
    frame[:20].to_parquet(tmp_path / "a.parquet")
    frame[20:].set_axis(np.arange(20) ** 2).to_parquet(tmp_path / "b.parquet")
    assert_clean(read(tmp_path))


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_what_pandas_stores_as_integers_or_not_at_all_is_carried(tmp_path, program, suffix):
    labels = {
        "grade": pd.Categorical([3, 1, 7, 1] * 10),
        "month": pd.period_range("2020-01", periods=40, freq="M")[::-1],
    }
    frame = pd.DataFrame(VALUES, pd.RangeIndex(100, 180, 2, name="subject"), NAMES).assign(**labels)
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"t.{suffix}")
    done = program("whiten", path, "-o", "out.csv", "--json", "-")  # a process that has not imported pandas
    skipped = {column["name"]: column["reason"] for column in done.json["input"]["skipped_columns"]}
    assert skipped == {"grade": "categories", "month": "dates", "subject": "pandas index"}
    assert pd.read_csv("out.csv").iloc[1, :3].tolist() == [1, "2023-03", 102]


def test_a_wrong_checksum_is_refused(tmp_path):
    table, path = pa.table({"a": VALUES[:, 0]}), tmp_path / "t.parquet"
    pq.write_table(table, path, write_page_checksum=True, compression="none", use_dictionary=False)
    assert_clean(read(path), VALUES[:, :1], "a")
    path.write_bytes(path.read_bytes().replace(VALUES[5:7, 0].tobytes(), bytes(16)))
    assert "checksum" in refusal(path)


def ipc_stream(table, path):
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, max_chunksize=15)


def ipc_file(table, path):
    with pa.ipc.new_file(str(path), table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
        writer.write_table(table, max_chunksize=15)


@pytest.mark.parametrize("write", [None, pq.write_table, ipc_file, ipc_stream])
def test_views_and_tensors_are_strings_and_lists(tmp_path, small_pieces, write):
    columns = {
        "kind": pa.array(["red", None] * 20, pa.string_view()),
        "d": pa.array(map(str, VALUES[:, 0]), pa.string_view()),
        "e": pa.ListViewArray.from_arrays(np.arange(117, -1, -3), [3] * 40, VALUES[::-1].ravel()),
        "t": pa.FixedShapeTensorArray.from_numpy_ndarray(VALUES.reshape(40, 3, 1)),
    }
    source = pa.table(columns)
    if write:
        try:
            write(source, source := tmp_path / "table")
        except pa.ArrowNotImplementedError:
            pytest.skip("this Arrow cannot write views")
    assert_clean(read(source), np.c_[VALUES[:, 0], VALUES, VALUES], ["d", "e_1", "e_2", "e_3", "t_1", "t_2", "t_3"])
    with open_table(source, ReadOptions(by="kind", carry=True)) as table:
        assert (table.keys, table.row_labels([1, 2])) == (["red"], [{"kind": "red"}, {"kind": ""}])


def test_what_polars_writes_as_arrow(tmp_path):
    frame = pl.DataFrame(VALUES, NAMES).with_columns(
        kind=pl.Series(["x", "y"] * 20, dtype=pl.Categorical), text=pl.lit("z")
    )
    frame.write_ipc(path := tmp_path / "t.arrow")
    for source in (frame, frame.lazy(), path):
        assert_clean(read(source))
        with open_table(source, ReadOptions(by="kind")) as table:
            assert table.keys == ["x", "y"]
    path.write_bytes(path.read_bytes()[:-40])
    assert "t.arrow is cut off" in refusal(path)


def test_npy_files(tmp_path, small_pieces):
    def saved(array, name="t.npy"):
        np.save(tmp_path / name, array)
        return tmp_path / name

    unnamed = ["x1", "x2", "x3"]
    assert_clean(read([saved(VALUES[:25]), saved(np.asfortranarray(VALUES[25:], ">f8"), "u.npy")]), names=unnamed)
    assert_clean(read(saved(VALUES[:, 0])), VALUES[:, :1], ["x1"])
    assert_clean(read(saved(pd.DataFrame(VALUES, columns=NAMES).to_records(index=False))))
    assert "have different columns" in refusal([saved(VALUES), saved(VALUES[:, :2], "u.npy")])
    assert "is no .npy file of numbers" in refusal(saved(VALUES.astype(object)))
    saved(VALUES).write_bytes(saved(VALUES).read_bytes()[:-8])
    assert "is no .npy file of numbers" in refusal(tmp_path / "t.npy")


@pytest.mark.parametrize("stem", ["10:30", "file:t", os.fsdecode(b"caf\xe9"), "[/b]", "~"])
@pytest.mark.parametrize("suffix", [".parquet", ".csv"])
def test_odd_file_names(cli, stem, suffix):
    path = Path(stem + suffix)
    path.parent.mkdir(exist_ok=True)
    assert cli("simulate", "ring", "-n", 50, "-o", path).status == 0
    result = cli("whiten", path, "--json", "-").json
    assert (result["input"]["rows_used"], result["input"]["name"]) == (50, str(path).replace("\udce9", "\\xe9"))
