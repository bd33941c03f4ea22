"""The rows that `test-gaussian` names and writes."""

import numpy as np
import pandas as pd
import pytest

import ngca_cli as ngca
from tests.truth import autoregressive, gaussian


@pytest.fixture
def orders():
    """Row 8 has a slipped decimal, and row 21 a missing cell."""
    values = gaussian(300, 3) @ [[1, 1, 1], [0, 1, 1], [0, 0, 1]] + 50
    frame = pd.DataFrame(values.round(3), columns=["width", "height", "weight"])
    frame.loc[7, "height"], frame.loc[20, "width"] = 512.5, np.nan
    return frame.assign(order=[f"A{k + 1}" for k in range(300)], plant=["north", "south"] * 150)


@pytest.mark.parametrize("n", [400, 30_000])
def test_all_masked_outliers_are_named_farthest_first(n):
    x = gaussian(n, 5)
    bad = np.arange(0, n, 5)
    x[bad] = 0.3 * x[bad] + 5
    x[bad[3]] = 9
    found = ngca.gaussian_test(x, serial=False).outliers
    assert set(bad + 1) <= set(found.rows)
    assert found.rows[0] == bad[3] + 1
    assert found.count == len(found.rows) < 1.03 * len(bad)


@pytest.mark.parametrize("options", [(), ("--pca", 3), ("--serial",)])
def test_the_terminal_shows_label_column_and_value(cli, csv, orders, options):
    done = cli("test-gaussian", csv(orders), *options)
    cells = next(line for line in done.out.splitlines() if "A8" in line).split()
    assert (cells[:3], cells[4:6]) == (["8", "A8", "south"], ["height", "512.5"])
    assert float(cells[6]) == pytest.approx(orders.loc[7, ["width", "weight"]].mean(), abs=0.3)


@pytest.mark.parametrize("by", [(), ("--by", "plant")])
def test_every_row_is_written_with_its_verdict(cli, csv, orders, by):
    result = cli("test-gaussian", csv(orders), "-o", "rows.parquet", "--json", "-", *by).json
    rows = pd.read_parquet("rows.parquet")
    named = [row for part in result.get("groups", {"": result}).values() for row in part["outliers"]["rows"]]
    assert list(rows) == ["order", "plant", "distance", "p_value", "outlier", "column"]
    assert (np.flatnonzero(rows["outlier"].eq(True)) + 1).tolist() == named == [8]
    assert (rows.loc[7, "column"], rows.loc[7, "p_value"] < 1e-50) == ("height", True)
    assert rows.loc[20, "distance":].isna().all()
    assert rows["p_value"].mean() == pytest.approx(0.5, abs=0.02)


def test_written_distances_are_those_from_the_regular_rows(cli, csv, orders):
    cli("test-gaussian", csv(orders), "-o", "rows.csv")
    x = orders.iloc[:, :3]
    regular = x.drop([7, 20])
    centred = (x - regular.mean()).to_numpy()
    expected = np.sqrt(np.sum(centred @ np.linalg.inv(regular.cov()) * centred, axis=1))
    np.testing.assert_allclose(pd.read_csv("rows.csv")["distance"], expected, rtol=1e-6)


@pytest.mark.parametrize(("limit", "status"), [("3", 0), ("2", 1), ("0.3%", 0), ("0.29%", 1)])
def test_max_outliers_counts_rows_whatever_the_shape(cli, csv, limit, status):
    x = np.random.default_rng(0).uniform(size=(1000, 3))
    x[[5, 50, 500], 1] = 7, 8, 9
    assert cli("test-gaussian", csv(x), "--check", "--max-outliers", limit).status == status


def test_both_limits_must_hold():
    x = np.random.default_rng(0).uniform(size=(1000, 3))
    assert [ngca.gaussian_test(x, max_outliers=0, tolerance=sd).check.passed for sd in (0.1, 0.3)] == [False, True]


@pytest.mark.parametrize("limit", ["-1", "0.5", "101%", "many"])
def test_a_bad_limit_is_refused(cli, limit):
    cli("test-gaussian", "sample_data/iris.csv", "--max-outliers", limit).assert_refused("--max-outliers", "0.5%")


def test_every_copy_of_an_outlier_is_named():
    x = gaussian(300, 4)
    x[9] = 7
    assert ngca.gaussian_test(np.vstack([x, x])).outliers.rows == [10, 310]


def test_a_series_keeps_its_own_rows_and_columns():
    x = autoregressive(2000, 3, np.random.default_rng(0))
    x[700, 1] = 12 * x[:, 1].std()
    result = ngca.gaussian_test(x)
    assert (result.input.serial, result.outliers.rows) == (True, [701])
    assert result.column_shapes[1].skewness == pytest.approx(pd.Series(x[:, 1]).skew(), rel=1e-2)


def test_two_clear_groups_are_told_as_groups(iris):
    result = ngca.gaussian_test(iris)
    assert result.outliers.count == 0
    assert any("two groups, of about 100 and 50" in finding for finding in result.findings)
    assert not any("pile up" in finding for finding in result.findings)


def test_a_missing_value_code_is_named_with_a_remedy_that_works(cli, csv, orders):
    orders.loc[7, "height"], orders.loc[100:110, "weight"] = 50, -999
    assert "--missing 'weight=-999'" in cli("test-gaussian", csv(orders)).err
    assert (
        cli("test-gaussian", "table.csv", "--missing", "weight=-999", "--json", "-").json["input"]["rows_used"] == 288
    )


@pytest.mark.parametrize("n", [1000, 200_000])
def test_a_lone_value_in_a_constant_column_is_an_outlier(n):
    x = np.column_stack([gaussian(n, 2), np.zeros(n)])
    x[5, 2] = 1
    result = ngca.gaussian_test(x)
    assert (result.outliers.rows, result.worst_outliers[0].column) == ([6], "x3")
    assert result.column_shapes[2].p_value < 1e-6
