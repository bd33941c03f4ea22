import numpy as np
import pytest
from scipy import stats

from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.dominance import may_be_dominated, missing_codes
from ngca_cli.numerics.covariance.robust import RobustFit, outliers_among


def mixed(latent, rng):
    p = latent.shape[1]
    return latent @ (np.eye(p) + rng.standard_normal((p, p)) / p**0.5) * 10 ** rng.uniform(-3, 3, p) + 100


def test_on_a_clean_table_the_fit_is_the_ordinary_one():
    x = mixed(np.random.default_rng(0).standard_normal((300, 4)), np.random.default_rng(1))
    fit = RobustFit.of(x)
    np.testing.assert_allclose(fit.centre, x.mean(axis=0))
    np.testing.assert_allclose(fit.whitener @ np.cov(x.T) @ fit.whitener.T, np.eye(4), atol=1e-6)


@pytest.mark.parametrize(("shift", "spread"), [(10, 0.1), (10, 1), (0, 30), (1e12, 0)])
def test_a_quarter_of_bad_rows_is_named(shift, spread):
    rng = np.random.default_rng(2)
    latent = rng.standard_normal((800, 8))
    latent[:200] = spread * latent[:200] + shift * np.eye(8)[0]
    named = outliers_among(mixed(latent, rng)).numbers
    assert set(range(200)) <= set(named.tolist())
    assert len(named) <= 206


@pytest.mark.parametrize(("n", "p"), [(12, 3), (60, 1), (80, 30), (400, 6)])
def test_few_gaussian_tables_have_a_row_named(n, p):
    rng = np.random.default_rng(3)
    assert np.mean([len(outliers_among(rng.standard_normal((n, p))).numbers) > 0 for _ in range(500)]) <= 0.06


def test_the_rows_p_values_are_uniform_inside_the_fit_and_outside():
    rng, tails = np.random.default_rng(4), []
    for _ in range(400):
        x = rng.standard_normal((61, 20))
        fit = RobustFit.of(x[1:])
        tails.append(fit.tails(fit.squares(x[:2]), np.array([False, 0 in fit.fitted])))
    assert min(stats.kstest(column, "uniform").pvalue for column in np.transpose(tails)) > 0.01


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.lognormal(size=shape),
        lambda rng, shape: rng.standard_t(3, shape),
        lambda rng, shape: rng.poisson(0.3, shape),
        lambda rng, shape: rng.exponential(size=shape) * (rng.uniform(size=shape) < 0.2),
        lambda rng, shape: np.eye(7)[rng.choice(7, shape[0], p=[0.04] + [0.16] * 6), 1:],
    ],
    ids=["lognormal", "student", "counts", "zeros", "dummies"],
)
def test_skew_and_ties_are_no_outliers_but_a_gross_error_is(draw):
    x = draw(np.random.default_rng(5), (3000, 6)).astype(float)
    x[17, 2] = 1000
    named = outliers_among(x).numbers
    assert named[0] == 17
    assert len(named) < 0.02 * len(x)


def test_a_third_of_the_rows_is_a_group():
    x = np.random.default_rng(6).standard_normal((900, 4))
    x[:300, 0] += 20
    x[500, 1] = 50
    assert outliers_among(x).numbers.tolist() == [500]


def test_rows_that_break_an_exact_relation_are_named():
    x = np.random.default_rng(7).standard_normal((500, 3))
    x[:, 2] = x[:, 0] + x[:, 1]
    x[:20, 2] += 0.1
    assert sorted(outliers_among(x).numbers.tolist()) == list(range(20))


def test_the_screen_passes_clean_tables_and_stops_at_a_hidden_row():
    rng = np.random.default_rng(8)
    assert not any(may_be_dominated(Data.held(draw(size=(2000, 5)))) for draw in (rng.normal, rng.exponential))
    x = rng.standard_normal((2000, 1)) + 0.01 * rng.standard_normal((2000, 5))
    x[1500, 3] += 1
    assert may_be_dominated(Data.held(x))


def test_a_code_recurs_and_is_far():
    x = np.random.default_rng(9).standard_normal((200, 4))
    x[:30, 0], x[0, 1], x[:, 2], x[:, 3] = -999, -999, x[:, 2] > 2, x[:, 3].clip(-1, 1)
    assert missing_codes(x) == [(0, -999)]


def test_the_nearer_rows_of_a_clump_do_not_hide_the_others():
    x = np.random.default_rng(10).standard_normal((4000, 20))
    x[:400, 0] += 7  # so that a tenth of them lie within the cutoff
    named = outliers_among(x).numbers
    assert np.sum(named < 400) > 340
    assert np.sum(named >= 400) < 8
