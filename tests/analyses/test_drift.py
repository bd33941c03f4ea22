import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ngca_cli as ngca
from tests.benchmarks.drift_quality import CLEAN, autoregression, false_alarms, shop


def orders(n, seed, start=0):
    rng = np.random.default_rng(seed)
    table = shop(n, rng)
    return table.assign(
        city=rng.choice(["Oslo", "Lima", "Pune"], n, p=[0.6, 0.3, 0.1]),
        grade=np.where(table.age > 45, "senior", "junior"),
        row=start + np.arange(n),
        order_id=rng.integers(10**6, 2 * 10**6, n) + 1000 * start,
        token=[f"{k:x}" for k in rng.integers(2**60, size=n)],
        created_at=1_700_000_000 + 60 * start + rng.integers(60 * n, size=n),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(start + np.arange(n), "h"),
    )


@pytest.fixture(scope="module")
def baseline():
    return orders(3000, 0)


@pytest.fixture
def batch():
    return orders(1000, 1, start=3000)


def some(share, n=1000):
    return np.random.default_rng(2).uniform(size=n) < share


@pytest.mark.parametrize("name", CLEAN)
def test_clean_batches_pass_whatever_their_law(name):
    law, baseline, batch = CLEAN[name]
    at_5, _, at_strict = false_alarms(law, baseline, batch, 30 if baseline < 10_000 else 8)
    assert (at_5 <= 0.125, at_strict) == (True, 0)


def test_counters_identifiers_and_timestamps_are_no_drift(baseline, batch):
    result = ngca.drift(baseline, batch)
    assert (result.drifted, result.changes, result.effect_size, bool(result.check)) == (False, [], 0, True)
    assert {column.name for column in result.input.skipped_columns} == {"row", "order_id", "token", "created_at", "day"}
    assert ngca.drift(baseline, batch, columns="order_id,age").changes[0].columns == ["order_id"]


FAULTS = {
    "shift": ("price", 1, lambda t: t.assign(price=t.price * 1000)),
    "spread": ("score", 0.32, lambda t: t.assign(score=t.score * 2)),
    "value": ("price", 0.1, lambda t: t.assign(price=t.price.mask(some(0.1), 12.345))),
    "missing": ("weight", 0.4, lambda t: t.assign(weight=t.weight.mask(some(0.4)))),
    "category": ("city", 0.27, lambda t: t.assign(city=t.city.mask(some(0.3), "Pune"))),
    "new-category": ("city", 0.02, lambda t: t.assign(city=t.city.mask(some(0.02), "Graz"))),
    "gone": ("age", 1, lambda t: t.drop(columns="age")),
    "added": ("note", 0, lambda t: t.assign(note="x")),
    "type": ("price", 1, lambda t: t.assign(price="about " + t.price.astype(str) + " euros")),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_told_once_with_its_column_and_its_size(baseline, batch, kind):
    column, size, fault = FAULTS[kind]
    result = ngca.drift(baseline, fault(batch), level=0.999)
    assert [(change.kind, change.columns) for change in result.changes if change.kind != "relation"] == [
        (kind, [column])
    ]
    assert {change.columns[0] for change in result.changes} == {column}
    assert (result.changes[0].kind, result.drifted, result.check.passed) == (kind, True, False)
    assert result.changes[0].size == pytest.approx(size, rel=0.2)
    assert result.changes[0].least_size <= size


def test_missing_cells_are_counted_in_both_tables(baseline, batch):
    baseline = baseline.assign(age=baseline.age.mask(baseline.index < 150))
    told = ngca.drift(baseline, batch.assign(age=batch.age.mask(batch.index < 300))).changes[0].message
    assert told == "missing cells in age: 5% → 30% of rows"


def test_a_cut_just_above_zero_is_told_as_zero():
    rng = np.random.default_rng(0)
    told = ngca.drift(np.zeros(1000), rng.exponential(size=1000) * some(0.05)).changes[0].message
    assert re.match("x1 is (above|exactly) 0 in", told)


def test_a_change_is_told_in_the_columns_own_units(baseline, batch):
    told = ngca.drift(baseline, batch.assign(price=batch.price * 1000)).changes[0].message
    before, after = re.fullmatch(r"median of price ([\d.]+) → ([\d,]+); 100% of rows", told).groups()
    assert float(before) == pytest.approx(baseline.price.median(), abs=0.05)
    assert float(after.replace(",", "")) == pytest.approx(1000 * batch.price.median(), abs=1)


@pytest.mark.parametrize("column", ["total", "grade"])
def test_a_bad_join_shows_though_no_column_changes(baseline, batch, column):
    rows = some(0.2)
    batch.loc[rows, column] = np.random.default_rng(0).permutation(batch.loc[rows, column])
    first = ngca.drift(baseline, batch, level=0.999).changes[0]
    assert first.kind == "relation"
    assert first.columns[0] == column or set(first.columns[:2]) == {"grade", "age"}


def test_swapped_columns_are_named_together(baseline, batch):
    changes = ngca.drift(baseline, batch.rename(columns={"age": "price", "price": "age"})).changes
    assert {(change.kind, *change.columns) for change in changes[:2]} == {
        ("swap", "age", "price"),
        ("swap", "price", "age"),
    }


def test_two_faults_are_both_told(baseline, batch):
    batch = batch.assign(age=batch.age + 100, total=batch.total.sample(frac=1, random_state=0).to_numpy())
    assert [change.columns[0] for change in ngca.drift(baseline, batch).changes] == ["age", "total"]


def test_a_column_that_went_wholly_null_is_missing_cells(baseline, batch):
    changes = ngca.drift(baseline, batch.assign(age=None, token=None)).changes
    assert {(change.kind, change.columns[0], change.size) for change in changes} == {
        ("missing", "age", 1),
        ("missing", "token", 1),
    }


def test_a_batch_of_20_shows_a_gross_fault_and_one_row_is_refused(baseline, batch):
    small = batch[:20]
    assert not ngca.drift(baseline, small).drifted
    assert ngca.drift(baseline[:20], small.assign(age=small.age + 100), level=0.999).changes[0].columns == ["age"]
    with pytest.raises(ngca.NgcaError, match="too few"):
        ngca.drift(baseline[:20], batch[:1])


def test_the_tolerance_excuses_small_changes_and_new_columns_only(baseline, batch):
    def passes(new, tolerance):
        result = ngca.drift(baseline, new, tolerance=tolerance)
        assert result.drifted
        return result.check.passed

    holed = batch.assign(age=batch.age.mask(some(0.1)))
    assert [passes(holed, tolerance) for tolerance in (0, 0.03, 0.12)] == [False, False, True]
    assert [passes(new, 0.9) for new in (batch.assign(note=1.5), batch.drop(columns="age"))] == [True, False]


def test_one_table_saved_in_two_ways_has_not_drifted(cli, baseline):
    baseline.to_csv("text.csv")
    baseline.astype({"price": "float32", "weight": "float32", "city": "category"}).iloc[:, ::-1].to_parquet("t.parquet")
    done = cli("drift", "text.csv", "t.parquet", "--check", "--json", "-")
    assert (done.status, done.json["p_value"]) == (0, 1)
    Path("saved.json").write_text(done.out)
    assert ngca.load("saved.json").to_json() == done.out


def test_copies_add_no_evidence_but_a_stuck_record_is_a_change():
    rng = np.random.default_rng(0)
    baseline, batch = rng.standard_normal((2, 600, 3))
    once, often = (ngca.drift(np.tile(baseline, (k, 1)), np.repeat(batch + 0.15, k, axis=0)) for k in (1, 6))
    assert often.p_value == pytest.approx(once.p_value)
    assert "3,000 of 3,600 rows are copies" in often.notes[0]
    batch[some(0.1, 600)] = [0.11, -0.07, 0.2]
    assert ngca.drift(baseline, batch, level=0.999).changes[0].kind == "value"


@pytest.mark.parametrize("fault", [lambda x: x * 1000, lambda x: x / 1000, lambda x: x + 2000, lambda x: x * np.nan])
def test_a_slow_series_passes_and_still_shows_gross_faults(fault):
    baseline, batch = np.split(autoregression(0.998)(4000, np.random.default_rng(0)) + 50, [3000])
    clean = ngca.drift(baseline, batch)
    assert (clean.drifted, clean.input.serial, ngca.drift(baseline, batch, serial=False).drifted) == (False, True, True)
    batch[:, 1] = fault(batch[:, 1])
    assert ngca.drift(baseline, batch, level=0.999).changes[0].columns[0] == "x2"


def test_the_rounding_of_a_series_steps_is_no_drift():
    series = (np.random.default_rng(0).standard_normal((6000, 2)).cumsum(axis=0) / 10 + 16).round(1)
    assert not ngca.drift(series[:3000], series[3000:].astype(np.float32)).drifted


def test_a_fault_that_comes_and_goes_is_not_excused_as_a_series(baseline, batch):
    swell = 1 + 999 * (autoregression(0.98)(1000, np.random.default_rng(0))[:, 0] > 0)
    assert ngca.drift(baseline, batch.assign(price=batch.price * swell), level=0.999).changes[0].columns[0] == "price"


def test_a_sorted_table_keeps_its_power(baseline, batch):
    shifted = batch.assign(age=batch.age + 3)
    result = ngca.drift(baseline[["age", "score"]].sort_values("score"), shifted[["age", "score"]].sort_values("score"))
    assert (result.input.serial, result.changes[0].columns[0]) == (False, "age")


def test_a_table_grouped_by_a_label_is_no_series():
    rng = np.random.default_rng(0)
    means, stores = rng.standard_normal(60), np.sort(rng.integers(60, size=(2, 3000)))
    tables = [pd.DataFrame({"store": [f"s{k}" for k in own], "sales": rng.normal(means[own])}) for own in stores]
    result = ngca.drift(*tables)
    assert (result.input.serial, result.drifted) == (False, False)


def test_rare_rows_are_seen_outside_the_sample():
    rng = np.random.default_rng(0)
    baseline, batch = (
        pd.DataFrame(x).add_prefix("c").assign(city=rng.choice(["a", "b"], len(x)))
        for x in rng.lognormal(size=(2, 150_000, 3))
    )
    rows = rng.choice(150_000, 40, replace=False)
    batch.loc[rows[0], "c1"] = 1e6
    lone = ngca.drift(baseline, batch)
    assert (lone.drifted, [far.row for far in lone.extreme_rows]) == (False, [rows[0] + 1])
    assert f"row {rows[0] + 1} (c1 1,000,000)" in lone.notes[0]
    batch.loc[rows[:10], "c1"] = 1e6 + np.arange(10)
    batch.loc[rows[10:], "city"] = "z"
    changes = {change.kind: change for change in ngca.drift(baseline, batch).changes}
    assert (changes["outliers"].columns, changes["outliers"].size) == (["c1"], pytest.approx(10 / 150_000))
    assert "'z'" in changes["new-category"].message


def test_each_new_row_gets_its_novelty_and_a_column(cli, csv, baseline, batch):
    batch.loc[4, "weight"], batch.loc[9, "city"], batch.loc[14, "age"] = 5000, "Graz", np.nan
    written = pd.read_csv(io.StringIO(cli("drift", csv(baseline, "old.csv"), csv(batch), "-o", "-").out))
    assert list(written)[-2:] == ["novelty", "column"]
    pd.testing.assert_frame_equal(written[["order_id", "token"]], batch[["order_id", "token"]])
    assert list(written.column[[4, 9, 14]]) == ["weight", "city", "age"]
    assert written.novelty[[4, 9, 14]].min() > written.novelty.quantile(0.98)


def test_groups_are_compared_with_their_own_baselines(cli, csv, baseline, batch):
    batch.loc[batch.city == "Lima", "grade"] = "junior"
    batch.loc[batch.city == "Pune", "city"] = "Graz"
    done = cli(
        "drift",
        csv(baseline, "old.csv"),
        csv(batch),
        "--by",
        "city",
        "--check",
        "--json",
        "-",
        "-o",
        "rows.csv",
        "--plot",
        "figure.png",
    )
    kinds = {key: [change["kind"] for change in group["changes"][:1]] for key, group in done.json["groups"].items()}
    assert (done.status, kinds) == (
        1,
        {"Oslo": [], "Lima": ["category"], "Graz": ["new-group"], "Pune": ["group-gone"]},
    )
    assert list(pd.read_csv("rows.csv").novelty.isna()) == list(batch.city == "Graz")


def test_the_figure_shows_the_top_changes(cli, csv, baseline, batch):
    batch = batch.assign(price=batch.price * 1000, city="Oslo", age=batch.age.mask(some(0.5)))
    cli("drift", csv(baseline, "old.csv"), csv(batch), "--plot", "figure.svg")
    drawn = Path("figure.svg").read_text()
    assert all(text in drawn for text in ("median of price", "shares of city", "missing cells in age", "baseline"))


def test_what_cannot_be_compared_is_refused(cli, csv, baseline):
    path = csv(baseline)
    cli("drift", "-", "-").assert_refused("standard input")
    cli("drift", path, "sample_data/iris.csv").assert_refused("no column in common")
    cli("drift", path, path, "-x", "prize").assert_refused("price")
    cli("drift", path, path, "--tolerance", 5).assert_refused("--tolerance")
    cli("drift", path, "sample_data/iris.csv", "-o", path).assert_refused("also an input")
    late = csv(baseline.astype({"age": object}).assign(age=lambda t: t.age.mask(t.index == 2500, "old")), "late.csv")
    cli("drift", late, late).assert_refused("row 2501", "'old'")
    assert "numbers → text" in cli("drift", path, late).out
    labels = csv(baseline[["token", "day"]], "labels.csv")
    cli("drift", labels, labels).assert_refused("only identifiers")
    assert cli("drift", path, csv(baseline.assign(extra=1), "wider.csv"), "-x", "extra", "--check").status == 0
