import numpy as np
import pandas as pd
import pytest

import ngca_cli as ngca
from ngca_cli.options.whiten_options import METHODS
from tests.truth import gaussian, rotation

# Kessy, Lewin and Strimmer (2018), table 2: the traces of cov(z, x) and cor(z, x) for iris.
PUBLISHED = {
    "zca": (2.9829, 3.0742),
    "pca": (1.2405, 1.8874),
    "cholesky": (1.9368, 2.5331),
    "zca-cor": (2.8495, 3.1914),
    "pca-cor": (1.2754, 1.9027),
}


@pytest.mark.parametrize("method", METHODS)
def test_iris_matches_the_published_table(iris, method):
    x, z = iris.iloc[:, :4].to_numpy(), ngca.whiten(iris, method=method).transform(iris).to_numpy()
    traces = [np.trace(measure(z.T, x.T)[:4, 4:]) for measure in (np.cov, np.corrcoef)]
    np.testing.assert_allclose(traces, PUBLISHED[method], atol=6e-5)


@pytest.mark.parametrize("method", METHODS)
def test_output_is_white_whatever_the_units(method):
    mixing = np.geomspace(1, 1e-4, 6)[:, None] * rotation(6, np.random.default_rng(0))
    x = (gaussian(400, 6) @ mixing + 100) * [1e-9, 1, 1e9, 1e3, 1e-4, 1e6]
    z = ngca.whiten(x, method=method).transform(x)
    np.testing.assert_allclose(np.cov(z.T), np.eye(6), atol=1e-8)
    np.testing.assert_allclose(z.mean(axis=0), 0, atol=1e-7)


def test_each_matrix_has_its_own_form(iris):
    zca, cholesky = (ngca.whiten(iris, method=method) for method in ("zca", "cholesky"))
    np.testing.assert_allclose(zca.matrix, zca.matrix.T, atol=1e-12)
    np.testing.assert_array_equal(cholesky.matrix, np.triu(cholesky.matrix))
    np.testing.assert_allclose(zca.eigenvalues, np.linalg.eigvalsh(iris.iloc[:, :4].cov())[::-1])


def test_a_dataframe_comes_back_with_its_index_and_is_matched_by_name(iris):
    result, later = ngca.whiten(iris), iris.iloc[[5, 3], ::-1].copy()
    later.iloc[0, 1] = np.nan
    z = result.transform(later)
    assert list(z.columns) == list(iris.columns[:4])
    assert z.loc[5].isna().all()
    pd.testing.assert_series_equal(z.loc[3], result.transform(iris).loc[3])


def test_results_are_frozen(iris):
    result = ngca.whiten(iris)
    with pytest.raises(AttributeError):
        result.matrix = None
    with pytest.raises(ValueError, match="read-only"):
        result.matrix[0, 0] = 1


@pytest.mark.parametrize("cells", [np.nan, None, ""])
def test_an_empty_column_is_not_full_rank(iris, cells):
    check = ngca.whiten(iris.assign(lost=cells)).check
    assert (check.passed, check.message) == (False, "empty: 'lost'")


def scattered(n, p):
    """Correlated rows, of which the first 5% are outliers."""
    rng = np.random.default_rng(1)
    x = gaussian(n, p)
    x[: n // 20] = 8 * rng.standard_normal((n // 20, p))
    return x @ (np.geomspace(1, 0.05, p)[:, None] * rotation(p, rng)) + 10


@pytest.mark.parametrize(("n", "p", "pca"), [(400, 5, None), (2000, 20, None), (30_000, 8, None), (2000, 20, 8)])
def test_robust_whitening_makes_the_regular_rows_white(n, p, pca):
    x = scattered(n, p)
    result = ngca.whiten(x, robust=True, pca=pca)
    z = result.transform(x)
    assert np.isfinite(z).all()
    assert len(set(result.outliers.rows) ^ set(range(1, n // 20 + 1))) <= n / 400
    np.testing.assert_allclose(np.cov(z[n // 20 :].T), np.eye(pca or p), atol=np.sqrt(2 / n))
    kept = np.delete(z, np.array(result.outliers.rows) - 1, axis=0)
    np.testing.assert_allclose(kept.mean(axis=0), 0, atol=1e-9)


def test_rows_that_dominate_are_named():
    x = gaussian(500, 4)
    assert ngca.whiten(x).notes == []
    x[16] = 90
    assert [("row 17" in note, "--robust" in note) for note in ngca.whiten(x).notes] == [(True, True)]
