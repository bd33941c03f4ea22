import numpy as np
import pytest
from scipy import stats

from ngca_cli.numerics import distributions
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.distributions import chi_square_sum_quantile
from ngca_cli.numerics.normality.evidence import expected_dot_powers, shape_scores
from ngca_cli.numerics.normality.marginals import Marginal, distances_of

TAILS = np.array([1e-9, 1e-4, 0.05, 0.5, 0.9, 0.999])


def test_normal_law_matches_scipy():
    np.testing.assert_allclose(distributions.normal_score(TAILS), stats.norm.isf(TAILS), atol=1e-5)
    np.testing.assert_allclose(distributions.normal_tail(stats.norm.isf(TAILS)), TAILS, rtol=1e-4)


@pytest.mark.parametrize(("a", "b"), [(0.5, 3), (2, 247.5), (150, 1.5), (25, 5e6), (0.5, 5e6), (2000, 5e4)])
def test_beta_law_matches_scipy(a, b):
    points = stats.beta.isf(TAILS, a, b)
    np.testing.assert_allclose(distributions.beta_tail(a, b, points), TAILS, rtol=2e-3)
    np.testing.assert_allclose(distributions.beta_quantile(a, b, TAILS), points, rtol=2e-4)


def test_weighted_chi_square_quantile_matches_simulation():
    weights = np.array([5, 1, 0.5, 0.1])
    draws = np.random.default_rng(0).chisquare(1, (400_000, 4)) @ weights
    assert chi_square_sum_quantile(weights, 0.95) == pytest.approx(np.quantile(draws, 0.95), rel=0.03)


def test_column_scores_match_dagostino():
    x = np.random.default_rng(0).gamma(5, size=(80, 3))
    skew, tails = shape_scores(stats.skew(x), stats.kurtosis(x, fisher=False), 80)
    np.testing.assert_allclose(skew, stats.skewtest(x).statistic)
    np.testing.assert_allclose(tails, stats.kurtosistest(x).statistic)


def test_null_moments_of_the_dot_product_are_exact_in_small_tables():
    rng, pairs = np.random.default_rng(0), ~np.eye(12, dtype=bool)
    products = np.array([(y @ y.T)[pairs] for y in (whitened(rng.standard_normal((12, 4)))[0] for _ in range(3000))])
    np.testing.assert_allclose([np.mean(products**3), np.mean(products**4)], expected_dot_powers(12, 4), rtol=0.02)


def test_wasserstein_distance_of_a_uniform_law_matches_theory():
    marginal = Marginal.of(np.random.default_rng(0).random(400_000))
    assert marginal.distance == pytest.approx(np.sqrt(2 - 2 * np.sqrt(3 / np.pi)), abs=0.003)


@pytest.mark.parametrize("n", [50, 2000])
def test_squared_distance_of_gaussian_rows_is_unbiased(n):
    rng = np.random.default_rng(0)
    squares = [Marginal.of(rng.standard_normal(n)).squared_distance[0] for _ in range(400)]
    assert abs(np.mean(squares)) * n < 0.3


def test_standard_error_of_the_distance_matches_its_spread():
    rng = np.random.default_rng(0)
    squares, errors = np.transpose([Marginal.of(rng.gamma(4, size=2000)).squared_distance for _ in range(200)])
    assert errors.mean() == pytest.approx(squares.std(), rel=0.2)


@pytest.mark.parametrize("n", [300, 20_000])
@pytest.mark.parametrize(
    ("shape", "draw"),
    [
        ("clusters", lambda n, rng: rng.normal(rng.choice([-3, 3], n))),
        ("clusters", lambda n, rng: rng.normal(6 * (rng.random(n) < 0.2))),
        ("clusters", lambda n, rng: np.where(rng.random(n) < 0.2, rng.normal(14, 3, n), rng.normal(size=n))),
        ("clusters", lambda n, rng: rng.normal(15 * (np.arange(n) % 12 == 0))),
        ("discrete", lambda n, rng: rng.normal(rng.integers(5, size=n), 0.08)),
        ("outliers", lambda n, rng: rng.normal(9 * (np.arange(n) % 100 == 0))),
        ("outliers", lambda n, rng: np.r_[rng.normal(size=n), -9999999]),
        ("skew", lambda n, rng: rng.gamma(2, size=n)),
        ("heavy tails", lambda n, rng: rng.laplace(size=n)),
        ("light tails", lambda n, rng: rng.random(n)),
        ("discrete", lambda n, rng: rng.binomial(1, 0.3, n)),
        ("discrete", lambda n, rng: rng.normal(size=n).round()),
    ],
)
def test_shapes_get_their_names(shape, draw, n):
    names = [Marginal.of(draw(n, np.random.default_rng(seed)).astype(float)).shape() for seed in range(10)]
    assert names.count(shape) >= 8, names


def test_sorted_rows_give_the_distance_of_their_histogram():
    z = np.random.default_rng(0).gamma([[1], [4], [30]], size=(3, 3000))
    assert distances_of(z) == pytest.approx([Marginal.of(row).distance for row in z], abs=1e-4)
