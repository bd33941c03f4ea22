import csv
import os
import stat
import threading

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ngca_cli.errors import NgcaError
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.typed.arrow import Coded
from ngca_cli.tables.write import writers
from ngca_cli.tables.write.targets import atomic_output, check_outputs, check_row_format
from ngca_cli.tables.write.writers import write_matrix, write_rows
from tests.tables.reading import NAMES, VALUES, assert_clean, lines, read, with_column


def rewrite(source, target, names=NAMES, transform=lambda block: block.values, **options):
    with open_table(source, ReadOptions(carry=True, **options)) as table:
        write_rows(table, target, names, transform)
    return target


def cells(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.csv.gz", "out.csv.zst", "out.parquet"])
def test_values_come_back_exactly(tmp_path, small_pieces, monkeypatch, name):
    monkeypatch.setattr(writers, "ROW_GROUP_BYTES", 2000)
    values = np.random.default_rng(0).normal(size=(300, 3)) * [1, 1e-200, 1e200]
    values[7, 1] = np.nan
    assert_clean(read(rewrite(values, tmp_path / name)), values)
    write_matrix(tmp_path / name, NAMES, np.array_split(values, 5))
    assert_clean(read(tmp_path / name), values)


def test_labels_keep_their_text(save, tmp_path, small_pieces):
    labels = [[f"{row:03}", ["NA", 'a "b", c', "", "x\ny"][row % 4], f"{row}.50", "1.10"] for row in range(200)]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        rows = ([*label, *VALUES[row % 40]] for row, label in enumerate(labels))
        csv.writer(file).writerows([["code", "=1+1", "t", "dose", *NAMES], *rows])
    header, *rows = cells(rewrite(tmp_path / "in.csv", tmp_path / "out.csv", exclude="dose"))
    assert header == ["code", "=1+1", "t", "dose", *NAMES]
    assert [row[:4] for row in rows] == labels


def test_typed_labels_keep_their_types(tmp_path):
    labels = {"day": pa.array(range(40), pa.int32()).cast(pa.date32()), "ok": [True] * 40, "e": VALUES.tolist()}
    labels["kind"] = pa.array(["x", None] * 20).dictionary_encode()
    pq.write_table(pa.table(labels | dict(zip(NAMES, VALUES.T, strict=True))), tmp_path / "in.parquet")
    written = pq.read_table(rewrite(tmp_path / "in.parquet", tmp_path / "out.parquet", exclude="e"))
    assert written.equals(pq.read_table(tmp_path / "in.parquet"))
    first = cells(rewrite(tmp_path / "in.parquet", tmp_path / "out.csv", exclude="e"))[1]
    assert first[:4] == ["1970-01-01", "true", str(VALUES[0].tolist()), "x"]


def test_incomplete_rows_stay_as_empty_ones(save, tmp_path):
    source = save([*lines()[:3], "1,NA,3", *lines()[3:]])

    def total(block):
        return block.values.sum(axis=1, keepdims=True)

    assert cells(rewrite(source, tmp_path / "out.csv", ["sum"], total))[3] == [""]
    assert pq.read_table(rewrite(source, tmp_path / "out.parquet", ["sum"], total))["sum"][2].as_py() is None


def test_columns_of_mixed_kinds(save, tmp_path):
    def verdicts(block):
        gaps = np.isnan(block.values).any(axis=1)
        blame = Coded(np.where(gaps, -1, block.numbers % 2), ["a, b", "é"])
        return {"d": block.values[:, 1], "far": np.ma.array(block.numbers > 1, mask=gaps), "column": blame}

    source, names = save(["a,b", "1,2.5", "7,NA", "4,0.5", "2,3"]), ["d", "far", "column"]
    assert pq.read_table(rewrite(source, tmp_path / "out.parquet", names, verdicts)).to_pydict() == {
        "d": [2.5, None, 0.5, 3],
        "far": [False, None, True, True],
        "column": ["é", None, "é", "a, b"],
    }
    written = cells(rewrite(source, tmp_path / "out.csv", names, verdicts))
    assert written == [names, ["2.5", "false", "é"], ["", "", ""], ["0.5", "true", "é"], ["3", "true", "a, b"]]


def test_a_clash_of_names_loses_no_column(save, tmp_path):
    target = rewrite(
        save(with_column("z", ["red"] * 40)), tmp_path / "out.csv", ["z"], lambda block: block.values[:, :1]
    )
    assert cells(target)[:2] == [["z_2", "z"], ["red", str(VALUES[0, 0])]]


def test_no_result_columns(save, tmp_path):
    def nothing(block):
        return block.values[:, :0]

    labelled = save(with_column("kind", ["red"] * 40))
    assert cells(rewrite(labelled, tmp_path / "out.csv", [], nothing)) == [["kind"]] + [["red"]] * 40
    assert cells(rewrite(VALUES, tmp_path / "out.csv", [], nothing)) == [["row"]] + [[str(n)] for n in range(1, 41)]
    assert pq.read_table(rewrite(VALUES, tmp_path / "out.parquet", [], nothing)).num_rows == 40


@pytest.mark.parametrize("target", ["-", "/dev/stdout"])
def test_standard_output(capfd, target):
    write_matrix(target, ["a", "b, c"], [np.array([[1.5, np.nan]])])
    assert capfd.readouterr().out == 'a,"b, c"\n1.5,\n'


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "full")])
def test_a_failure_keeps_the_old_file(save, tmp_path, name, error):
    def blocks():
        yield from [VALUES] * 20
        raise error

    target = save("old", name)
    with pytest.raises((KeyboardInterrupt, NgcaError), match=r"^$|No space left"):
        write_matrix(target, NAMES, blocks())
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_links_and_modes_survive(save, tmp_path):
    target = save("old")
    target.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(target)
    with atomic_output(link) as temporary:
        temporary.write_text("new")
        assert target.read_text() == "old"
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_pipe_is_written_straight(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    write_matrix(pipe, ["a"], [np.array([[1.5]])])
    reader.join(10)
    assert received == ["a\n1.5\n"]
    assert pipe.is_fifo()


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["table.csv"], "also an input"),
        (["soft.csv"], "also an input"),
        (["hard.csv"], "also an input"),
        (["parts/new.parquet"], "inside the input folder"),
        (["out.csv", "./out.csv"], "two outputs"),
        (["-", "-"], "only one output"),
        (["parts"], "is a folder"),
        (["absent/out.csv"], "does not exist"),
    ],
)
def test_outputs_are_checked_first(save, tmp_path, monkeypatch, outputs, cause):
    monkeypatch.chdir(tmp_path)
    os.symlink(save("a"), "soft.csv")
    os.link("table.csv", "hard.csv")
    os.mkdir("parts")
    check_outputs(["out.csv", None, "-", os.devnull, os.devnull], ["table.csv", "parts", "-"])
    with pytest.raises(NgcaError, match=cause):
        check_outputs(outputs, ["table.csv", "parts", "-"])


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_an_open_descriptor_is_appended_to(save, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    log = save("old\n")
    with log.open("a") as file:
        os.symlink(f"/dev/fd/{file.fileno()}", "link")
        with atomic_output(target := name.format(file.fileno())) as path:
            path.write_text("report\n")
        write_matrix(target, ["a"], [np.array([[1.5]])])
        with pytest.raises(NgcaError, match="also an input"):
            check_outputs([target], [log])
    assert log.read_text() == "old\nreport\na\n1.5\n"


def test_the_file_behind_standard_input_is_an_input(program, save):
    path = save(lines())
    with path.open() as file:
        program("whiten", "-", "-o", path, stdin=file).assert_refused("also an input")
    assert path.read_text().splitlines() == lines()


def test_an_unwritable_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # modes do not bind the superuser
    with pytest.raises(NgcaError, match="not writable"):
        check_outputs([tmp_path / "out.csv"], [])


@pytest.mark.parametrize("name", ["out.xlsx", "out", "out.parquet.gz"])
def test_unknown_formats(name):
    with pytest.raises(NgcaError, match="cannot tell the format"):
        check_row_format(name)
