"""Which columns and rows are data. The rules are the same for every kind of source."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ngca_cli.errors import NgcaError
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from tests.tables.reading import NAMES, VALUES, assert_clean, lines, read, refusal, with_column

ROWS = len(VALUES)


@pytest.fixture(params=["csv", "parquet", "frame", "arrow"])
def source(request, tmp_path):
    """The usual table with further columns."""

    def source(values=VALUES, **columns):
        frame = pd.DataFrame(values, columns=NAMES).assign(**columns)
        if request.param in ("frame", "arrow"):
            return frame if request.param == "frame" else pa.Table.from_pandas(frame)
        path = tmp_path / f"table.{request.param}"
        getattr(frame, f"to_{request.param}")(path, index=False)
        return path

    return source


def missing_notes(source, **options):
    with open_table(source, ReadOptions(**options)) as table:
        return table.explain_missing(table.fold(lambda block: len(block.numbers)) or 0)


def test_text_dates_and_booleans_are_labels(source):
    found = read(source(kind="red", day=datetime.date(2024, 1, 2), ok=True, age=["<18", "18-25"] * 20))
    assert_clean(found)
    assert found.skipped == {"kind": "text", "day": "dates", "ok": "booleans", "age": "text"}


COUNTERS = {
    "visit": np.arange(1, ROWS + 1),
    "countdown": np.arange(ROWS, 0, -1),
    "time (s)": (np.arange(ROWS) / 256).round(4),
    "OrderNo": 1000 + 10 * np.arange(ROWS),
    "index": np.r_[1:16, 1:21, 1:6],
    "trial_id": np.arange(ROWS) % 4,
    "gap": np.r_[1:20, 21:42],
}


@pytest.mark.parametrize("name", COUNTERS)
def test_counters_are_labels_unless_chosen(source, name):
    table = source(**{name: COUNTERS[name]})
    assert read(table).skipped == {name: "counter"}
    assert_clean(read(table, columns=name), COUNTERS[name][:, None], [name])


def test_an_index_of_prices_is_data(source):
    assert read(source(index=VALUES[:, 0])).skipped == {}


def test_nothing_in_an_array_is_a_counter_or_a_total():
    values = np.column_stack([VALUES, *COUNTERS.values()])
    values[-1, :3] = values[:-1, :3].sum(axis=0)
    np.testing.assert_array_equal(read(values).values, values)
    np.testing.assert_array_equal(read(values[:, :3]).values, values[:, :3])


def test_a_cycle_is_data_also_when_each_file_holds_one_turn(save):
    days = [save(with_column("hour", range(ROWS))[:25], f"day{day}.csv") for day in range(3)]
    assert read(days).columns == (*NAMES, "hour")


@pytest.mark.parametrize("name", ["Unnamed: 0", "Unnamed: 0.1", "index", "level_0", "...1", "__index_level_0__"])
def test_an_old_index_is_a_label_wherever_it_stands(source, name):
    found = read(source(**{name: np.random.default_rng(0).permutation(ROWS)}))
    assert_clean(found)
    assert list(found.skipped) == [name]


MEASUREMENTS = {
    "hour of day": np.arange(ROWS) % 24,
    "repeated doses": np.arange(ROWS) % 5 * 2.5,
    "one run of doses": np.linspace(0, 10, ROWS),
    "alternating": np.arange(ROWS) % 2,
    "sorted 0/1": np.arange(ROWS) // 20,
    "sorted with ties": np.sort(np.random.default_rng(1).integers(0, 40, ROWS)),
    "sorted without ties": np.sort(np.random.default_rng(2).permutation(90)[:ROWS]),
    "sorted floats": np.sort(VALUES[:, 0]),
    "constant": np.full(ROWS, 7),
}


@pytest.mark.parametrize("kind", MEASUREMENTS)
def test_measurements_are_not_counters(source, kind):
    assert read(source(d=MEASUREMENTS[kind])).columns == (*NAMES, "d")


def test_a_column_that_only_begins_as_a_counter_or_as_empty_is_data(source):
    values, later = np.tile(VALUES, (10, 1)), np.tile(VALUES[:, 0], 5)
    assert read(source(values, d=np.r_[0:200, later], e=np.r_[[np.nan] * 200, later])).skipped == {}


def test_row_names_are_labels_unless_chosen(save):
    path = save([f'"{name}",{line}' for name, line in zip(["", *VALUES[:, 0]], lines(), strict=True)])
    assert read(path).skipped == {"x1": "row names"}
    assert_clean(read(path, columns="1"), VALUES[:, :1], ["x1"])


@pytest.mark.parametrize("name", [None, "subject"])
def test_a_pandas_index_in_parquet_is_a_label(tmp_path, name):
    pd.DataFrame(VALUES, pd.Index(VALUES[:, 0], name=name), NAMES).to_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").skipped == {name or "__index_level_0__": "pandas index"}


def test_codes_with_leading_zeros_are_labels_but_a_stray_zero_is_not(source):
    found = read(source(code=["007", "120", "033", "950"] * 10, d=["08", "7.5", "12", "3"] * 10))
    assert found.skipped == {"code": "codes with leading zeros"}
    assert found.values[:4, 3].tolist() == [8, 7.5, 12, 3]


def test_a_column_named_like_an_identifier_is_analysed_with_a_note(source):
    found = read(source(user_id=VALUES[:, 0].round(), acid=VALUES[:, 1]))
    assert found.skipped == {}
    assert "Analysed as data: 'user_id'." in found.notes


@pytest.mark.parametrize("text", ["", "NA", "NaN", "n/a", "null", "?", "#N/A", "  NA "])
def test_missing_cells_cost_their_row(source, text):
    table = source(d=["1.5", text, *["2.5", "4"] * 19])
    assert np.argwhere(np.isnan(read(table).values)).tolist() == [[1, 3]]
    assert missing_notes(table) == ("Left out 1 of 40 rows for missing cells in 'd' (1).",)


def test_further_missing_texts_and_codes(source):
    found = read(source(d=["1.5", "ND", *["2.5", "4"] * 19], e=[*VALUES[1:, 0], -999]), missing="ND,-999")
    assert np.argwhere(np.isnan(found.values)).tolist() == [[1, 3], [39, 4]]


@pytest.mark.parametrize("codes", ["d=-999,f=ND", ["d=-999", "f=ND"], {"d": -999, "f": ["ND"]}])
def test_a_missing_code_of_one_column(source, codes):
    coded = [*VALUES[1:, 0], -999]
    found = read(source(d=coded, e=coded, f=["ND"] * 35 + ["1.5", "2"] * 2 + ["7"]), missing=codes)
    assert np.isnan(found.values).sum(axis=0).tolist() == [0, 0, 0, 1, 0, 35]
    assert found.values[-1, 4] == -999


def test_a_code_does_not_spread_and_its_column_must_exist(source):
    texts = ["ND", *map(str, VALUES[1:, 0])]
    assert "row 1, column 'e': 'ND'" in refusal(source(d=texts, e=texts), missing="d=ND")
    assert "--missing: " in refusal(source(), missing="depth=-999")
    assert np.isnan(read(source(d=["<=LOD", *texts[1:]]), missing="<=LOD").values[0, 3])


def test_a_code_matches_its_float32():
    assert np.isnan(read(np.float32([[1, -999.9], [2, 5]]), missing="-999.9").values).sum() == 1


VECTORS = {
    "Python": lambda row: str(row.tolist()),
    "NumPy": lambda row: np.array2string(row, max_line_width=12),
    "NumPy's scalars": lambda row: str(list(row)),
    "a tuple": lambda row: str(tuple(row.tolist())),
    "JSON": lambda row: str(row.tolist()).replace(" ", ""),
    "PostgreSQL": lambda row: "{" + ",".join(map(str, row)) + "}",
}


@pytest.mark.parametrize("style", VECTORS)
def test_lists_written_as_text(source, style):
    table = source(e=[None, *map(VECTORS[style], VALUES[1:])], d=VALUES[:, 0])
    expected = np.vstack([[np.nan] * 3, VALUES[1:]])
    assert_clean(read(table), np.c_[VALUES, expected, VALUES[:, 0]], [*NAMES, "e_1", "e_2", "e_3", "d"])
    assert_clean(
        read(table, columns="e_3,a,e_1"), np.c_[expected[:, 2], VALUES[:, 0], expected[:, 0]], ["e_3", "a", "e_1"]
    )


@pytest.mark.parametrize(
    ("cell", "cause"), [("[1.5, 2]", "a list of 2 numbers"), ("[1, x, 2]", "not a list of numbers")]
)
def test_an_odd_cell_among_lists_in_text(source, cell, cause):
    message = refusal(source(e=[*map(VECTORS["Python"], VALUES[1:]), cell]))
    assert cause in message
    assert "row 40, column 'e'" in message or "line 41, column 'e'" in message


def test_tags_and_intervals_are_no_lists(source):
    found = read(source(tags=["[1, 2]", "[3, 4, 5]", "[6]", "[7, 8, 9, 1]"] * 10, bins=["(0, 5]", "(5, 9]"] * 20))
    assert found.skipped == {"tags": "text", "bins": "text"}


def test_a_mostly_empty_column_is_an_error_and_an_empty_one_is_skipped(source):
    with pytest.raises(NgcaError, match=r"no value in 'd' \(30\).*--exclude"):
        missing_notes(source(d=[*VALUES[:10, 0], *[np.nan] * 30]))
    assert read(source(d=np.nan)).skipped == {"d": "empty"}


def test_no_complete_row():
    values = VALUES.copy()
    values[np.arange(ROWS), np.arange(ROWS) % 3] = np.nan
    with pytest.raises(NgcaError, match="no row is complete"):
        missing_notes(values)


@pytest.mark.parametrize("text", ["12 kg", "(3.5)", "<0.1", "oops", "5%", "1,5"])
def test_a_number_column_with_another_text_is_never_a_label(source, text):
    table = source(d=[*map(str, VALUES[:6, 0]), text, *map(str, VALUES[7:, 0])])
    message = refusal(table)
    assert f"row 7, column 'd': {text!r}" in message
    assert "--exclude" in message
    assert_clean(read(table, exclude="d"))


def test_a_column_of_quantities_is_never_a_label(source):
    assert "row 1, column 'd': '12 kg'" in refusal(source(d=["12 kg", "900 g"] * 20))


@pytest.mark.parametrize("cells", [["$1,234.5", "-$2"], ["1234.5%", "-2 %"], ["1,234.5", "−2"]])
def test_numbers_with_one_sign_throughout_are_read(source, cells):
    assert read(source(d=cells * 20)).values[:2, 3].tolist() == [1234.5, -2]


def test_infinity_names_row_and_column(source):
    assert "row 3, column 'd': the value is infinite" in refusal(source(d=[1.5, 2, -np.inf, *VALUES[3:, 0]]))


def test_a_last_row_of_sums_is_left_out(source):
    found = read(source(np.vstack([VALUES, VALUES.sum(axis=0).round(1)]), t=[*range(ROWS), 780]))
    assert_clean(found, np.vstack([VALUES, [np.nan] * 3]))
    assert "row 41" in found.notes


def test_labelled_summary_rows_are_left_out(save):
    text = [f"{name},{line}" for name, line in zip(["t", *range(ROWS)], lines(), strict=True)]
    path = save([*text, "Mean,20.1,19.5,20.3", "SD,5,4,5"])
    found = read(path)
    assert_clean(found, np.vstack([VALUES, np.full((2, 3), np.nan)]))
    assert "row 41" in found.notes
    assert "row 42" in found.notes
    assert missing_notes(path) == ()


def test_each_file_may_end_in_totals(save):
    text = lines(np.vstack([VALUES, VALUES.sum(axis=0)]))
    found = read([save(text, "one.csv"), save(text, "two.csv")])
    assert np.flatnonzero(np.isnan(found.values[:, 0])).tolist() == [40, 81]


def test_real_last_rows_stay(save):
    assert_clean(read(save(with_column("quality", ["good", "average"] * 20))))
    assert_clean(read(save(with_column("name", [*["Ann"] * 39, "Max"]))))
    random = np.random.default_rng(3)
    for width in (1, 2, 3):
        for _ in range(100):
            assert not np.isnan(read(random.integers(-2, 3, (12, width))).values).any()


def test_odd_and_repeated_names(source, save):
    odd = ["weight [kg]", "[/b]", "$x$", "<a>", "=1+1", "a.b", "x, y"]
    table = source(**dict.fromkeys(odd, VALUES[:, 0]))
    assert read(table).columns == (*NAMES, *odd)
    assert read(table, columns="x, y,weight [kg],[/*").columns == ("x, y", "weight [kg]", "[/b]")
    assert_clean(read(save(lines(names=["a", "a", "a_2"]))), names=["a", "a_3", "a_2"])


@pytest.mark.parametrize(
    ("choice", "names"),
    [("c,a", "ca"), ("2-3", "bc"), ("a-c", "abc"), ("1", "1"), ([1, "c"], "ac"), ("?,a", "abc1"), ("3-", "c1")],
)
def test_choosing_columns(source, choice, names):
    table = source(**{"1": VALUES[:, 0]})
    assert read(table, columns=choice).columns == tuple(names)
    if len(names) < 4:
        assert read(table, exclude=choice).skipped == dict.fromkeys(names, "excluded")


def test_bad_choices(source):
    table = source(kind="red")
    assert "did you mean 'kind'?" in refusal(table, exclude="kinds")
    assert "are 1 to 4" in refusal(table, columns="5")
    assert "column 'kind' cannot be analysed (text)" in refusal(table, columns="a,kind")
    assert "no numeric columns" in refusal(table, exclude="1-3")


def test_the_names_of_a_saved_result(source):
    table = source(t=np.arange(ROWS), empty=np.nan)
    expected = np.c_[np.arange(ROWS), VALUES[:, 0], [np.nan] * ROWS]
    assert_clean(read(table, names=("t", "a", "empty")), expected, ("t", "a", "empty"))
    assert_clean(read(source(VALUES[:1]), names=NAMES), VALUES[:1])
    assert "lacks 'z'" in refusal(source(), names=("a", "z"))


def test_unnamed_columns_match_a_saved_result_by_position(save):
    for table in (VALUES, save(lines(names=None)), save([line + ",red" for line in lines(names=None)], "kind.csv")):
        np.testing.assert_array_equal(read(table, names=NAMES).values, VALUES)
    assert "has 2 unnamed numeric columns" in refusal(VALUES[:, :2], names=NAMES)


def test_groups(source, small_pieces):
    keys = np.array(["z", "y", "", "z"] * 10)
    with open_table(source(site=keys, batch=np.arange(ROWS) // 30), ReadOptions(by="site")) as table:
        assert [key for key, _ in table.groups()] == ["z", "y"]
        assert np.concatenate([block.groups for block in table.blocks()]).tolist() == [0, 1, -1, 0] * 10
        assert "Left out 10 of 40 rows" in table.notes[0]
        for key, group in table.groups():
            blocks = group.fold(lambda block: [block])
            assert group.rows_read == (keys == key).sum()
            assert np.concatenate([block.numbers for block in blocks]).tolist() == list(np.flatnonzero(keys == key) + 1)
            np.testing.assert_array_equal(
                np.concatenate([block.values[:, :3] for block in blocks]), VALUES[keys == key]
            )
    with open_table(source(batch=np.arange(ROWS) // 30), ReadOptions(by="batch")) as table:
        assert table.columns == NAMES
        assert [(key, group.rows_read) for key, group in table.groups()] == [("0", 30), ("1", 10)]


def test_a_tolerant_reader_gives_labels_with_every_row_and_group(source, small_pieces):
    table = source(site=["z", "y"] * 20, kind=[f"k{row}" for row in range(ROWS)], d=[np.nan, *VALUES[1:, 0]])
    with open_table(table, ReadOptions(tolerant=True, carry=True, by="site")) as opened:
        for rows, expected in [(opened, range(ROWS)), (opened.groups()[1][1], range(1, ROWS, 2))]:
            assert rows.fold_blocks(lambda block: block.labels["kind"].to_pylist()) == [f"k{row}" for row in expected]


def test_labels_at_row_numbers(source, small_pieces):
    table = source(kind=[f"k{row}" for row in range(1, ROWS + 1)], t=range(ROWS))
    with open_table(table, ReadOptions(carry=True)) as opened:
        assert opened.labels("kind", [40, 2, 17]) == ["k40", "k2", "k17"]
        assert opened.labels("t", [40]) == ["39"]
        assert opened.labels("b", [3]) == [str(VALUES[2, 1])]
        with pytest.raises(NgcaError, match="no column 'colour'"):
            opened.require_column("colour")


def test_rows_are_named_although_no_labels_were_asked_for(source, small_pieces):
    with open_table(source(kind=[f"k{row}" for row in range(1, ROWS + 1)], id=range(ROWS))) as opened:
        assert opened.row_labels([40, 2]) == [{"kind": "k40", "id": "39"}, {"kind": "k2", "id": "1"}]
    with open_table(source()) as opened:
        assert opened.row_labels([3]) == [{}]


def test_a_tolerant_reader_skips_mixed_columns_and_needs_no_numbers(source):
    table = source(d=[*map(str, VALUES[1:, 0]), "oops"], kind="red")
    with open_table(table, ReadOptions(tolerant=True, carry=True, exclude="a-c")) as opened:
        assert (opened.columns, dict(opened.skipped)["d"]) == ((), "mixed")
        assert "row 40, column 'd': 'oops'" in opened.problems["d"]
        assert [text for block in opened.blocks() for text in block.labels["kind"].to_pylist()] == ["red"] * ROWS


@pytest.mark.parametrize(
    "options",
    [{"delimiter": "ab"}, {"decimal": ";"}, {"decimal": ",", "thousands": ","}, {"encoding": "klingon"}],
)
def test_bad_options_name_their_flag(options):
    with pytest.raises(NgcaError, match=f"--{next(iter(options))}"):
        ReadOptions(**options)
