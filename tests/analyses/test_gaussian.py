import numpy as np
import pytest
from scipy import stats

import ngca_cli as ngca
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.normality.assessment import assess
from ngca_cli.numerics.normality.marginals import Marginal
from ngca_cli.numerics.normality.views import Views
from ngca_cli.numerics.planted import Planted
from tests.truth import correlated, gaussian

CLASSICAL = ("mardia-skewness", "mardia-kurtosis", "henze-zirkler", "energy")
UNIFORM_DISTANCE = np.sqrt(2 - 2 * np.sqrt(3 / np.pi))


@pytest.mark.parametrize(("n", "p", "count"), [(15, 1, 800), (17, 12, 800), (60, 5, 800), (130, 45, 300)])
def test_p_values_are_uniform_on_correlated_gaussian_tables(n, p, count):
    rng = np.random.default_rng(0)
    tables = [assess(Data.held(correlated(n, p, rng))).p_values for _ in range(count)]
    for name, level in [
        ("verdict", 0.05),
        ("verdict", 0.01),
        ("one-column", 0.05),
        ("columns", 0.05),
        ("norm", 0.05),
        ("phi", 0.05),
    ]:
        rate = np.mean([p_values[name] <= level for p_values in tables])
        assert abs(rate - 0.95 * level) < 3 * np.sqrt(level / count), (name, level)


@pytest.mark.parametrize("model", ["bimodal", "one-uniform", "outliers", "radial-laplace", "axes"])
def test_a_hidden_direction_gives_strong_evidence(model):
    result = ngca.gaussian_test(Planted.of(model, 12).table(1000), level=0.999)
    assert not result.gaussian
    assert result.tests["direction"].p_value < 1e-4


def test_only_the_dot_product_half_of_the_first_test_sees_the_axes_law():
    tests = ngca.gaussian_test(Planted.of("axes", 2).table(1000)).tests
    assert tests["dot-product"].p_value < 1e-4 < 0.01 < tests["norm"].p_value


def test_a_wide_exponential_table_is_rejected():
    assert ngca.gaussian_test(np.random.default_rng(0).exponential(size=(500, 300))).p_value < 1e-10


def test_units_and_offsets_do_not_move_the_p_value():
    x = gaussian(300, 5)
    moved = x * [1e8, -1, 1e-9, 3, 1] + [0, 1e6, 0, -5, 1e3]
    assert ngca.gaussian_test(moved).p_value == pytest.approx(ngca.gaussian_test(x).p_value, rel=1e-3)


def test_monte_carlo_agrees_with_the_shipped_calibration():
    x = np.random.default_rng(3).gamma(25, size=(70, 4))
    exact, quick = ngca.gaussian_test(x, draws=599), ngca.gaussian_test(x)
    assert exact.p_value * 600 == pytest.approx(round(exact.p_value * 600))
    for name, test in exact.tests.items():
        assert test.p_value == pytest.approx(quick.tests[name].p_value, abs=0.06)


@pytest.mark.parametrize(
    ("table", "published"),
    [
        ("setosa", (3.079721, 26.537656, 0.948845, 1.203397)),
        ("iris", (2.697220, 23.739658, 2.336394, 2.435937)),
        ("wine", (43.508894, 225.114020, 1.074339, 2.934865)),
    ],
)
def test_classical_statistics_match_r(table, published, iris, wine):
    """The values of R's MVN 6.3 and energy 1.7."""
    tests = ngca.gaussian_test({"setosa": iris[:50], "iris": iris, "wine": wine}[table], tests="all").tests
    np.testing.assert_allclose([tests[name].statistic for name in CLASSICAL], published, atol=2e-6)
    assert (tests["energy"].p_value < 0.001) == (table != "setosa")


def test_classical_p_values_hold_where_asymptotics_fail():
    results = [ngca.gaussian_test(gaussian(60, 25, seed), tests="all", draws=19) for seed in range(60)]
    for name in CLASSICAL:
        assert 0.35 < np.mean([result.tests[name].p_value for result in results]) < 0.7, name


def test_a_sampled_classical_test_says_so():
    result = ngca.gaussian_test(gaussian(3200, 1), tests="all", draws=3, level=0.5)
    assert (result.tests["energy"].rows, result.tests["mardia-kurtosis"].rows) == (3000, 3200)
    assert any("sample of 3,000 rows" in note for note in result.notes)


@pytest.mark.parametrize("n", [1000, 10_000, 100_000])
def test_effect_size_does_not_grow_with_the_rows(n):
    result = ngca.gaussian_test(Planted.of("one-uniform", 8).table(n))
    assert result.effect_size == pytest.approx(UNIFORM_DISTANCE, abs=0.03)
    assert result.moment_deviations["4"] == pytest.approx(1.2, abs=0.15) or n == 1000


def test_effect_size_is_free_of_the_searchs_bias():
    results = [ngca.gaussian_test(gaussian(400, 20, seed)) for seed in range(100)]
    assert np.median([result.effect_size for result in results]) < 0.04
    assert np.mean([result.effect_interval[0] == 0 for result in results]) >= 0.9


def test_moment_deviations_of_an_exponential_signal():
    result = ngca.gaussian_test(Planted.of("exponential", 5).table(100_000))
    assert result.moment_deviations == pytest.approx({"3": 2, "4": 6}, rel=0.1)
    assert result.moment_gaps["norm"]["4"] == pytest.approx(12, rel=0.1)


def test_tolerance_passes_a_slight_departure_and_fails_a_large_one():
    x = gaussian(200_000, 4)
    x[:, 2] = np.random.default_rng(1).gamma(100, size=len(x))  # its distance is 0.047
    lenient, strict = (ngca.gaussian_test(x, tolerance=tolerance) for tolerance in (0.06, 0.035))
    assert not lenient.gaussian
    assert (lenient.check.passed, strict.check.passed) == (True, False)


def test_the_faulty_column_is_blamed():
    x = correlated(600, 5, np.random.default_rng(0))
    x[:, 3] = np.exp((x[:, 3] - 7) / x[:, 3].std() / 2)
    result = ngca.gaussian_test(x)
    assert [column.name for column in result.column_shapes if column.p_value < 0.01] == ["x4"]
    assert any("own: 'x4'" in finding for finding in result.findings)


@pytest.mark.parametrize("n", [300, 150_000])
def test_a_wild_row_is_blamed(n):
    x = gaussian(n, 4)
    x[n - 7] = 6
    result = ngca.gaussian_test(x)
    assert result.p_value < 1e-6
    assert result.extreme_rows[0].row == n - 6
    assert any(f"row {n - 6}" in finding for finding in result.findings)


@pytest.mark.parametrize("seed", range(5))
def test_one_gross_outlier_has_its_full_effect(seed):
    x = gaussian(300, 3, seed)
    x[5, 0] = 40
    result = ngca.gaussian_test(x, tolerance=0.3)
    assert result.effect_size == pytest.approx(Marginal.of(x[:, 0]).distance, abs=0.05)
    assert result.moment_deviations["3"] >= 0.99 * result.column_shapes[0].skewness
    assert not result.check.passed


@pytest.mark.parametrize("n", [8, 11, 12, 500])
def test_the_column_test_is_shapiro_and_wilks(n):
    x = np.random.default_rng(n).gamma(5, size=(n, 1))
    test = ngca.gaussian_test(x, serial=False).tests["one-column"]
    assert (test.statistic, test.p_value) == pytest.approx(tuple(stats.shapiro(x)), rel=1e-5)


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda v: v.clip(max=np.quantile(v, 0.98)), "as if clipped"),
        (lambda v: np.where(np.arange(len(v)) % 30 == 0, v.mean(), v), "as if imputed"),
        (lambda v: v.argsort().argsort(), "own: 'x3'"),
    ],
)
def test_a_fault_in_one_of_many_correlated_columns_is_found(fault, told):
    x = correlated(400, 30, np.random.default_rng(0))
    x[:, 2] = fault(x[:, 2])
    result = ngca.gaussian_test(x, level=0.999)
    assert [column.name for column in result.column_shapes if column.p_value < 0.001] == ["x3"]
    assert any(told in finding for finding in result.findings)


def test_clusters_in_the_first_component_of_a_wide_table_are_found():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((400, 120)) + 0.3 * np.outer(rng.choice([-1, 1], 400), np.ones(120))
    result = ngca.gaussian_test(x)
    assert result.tests["components"].p_value < 1e-6 < result.tests["direction"].p_value
    assert result.worst_direction.shape == "clusters"


@pytest.mark.parametrize("step", [0.01, 0.1, 0.5])
def test_rounding_is_no_fault_of_a_column(step):
    tables = (Data.held(np.round(gaussian(1500, 2, seed) / step)) for seed in range(40))
    assert np.mean([Views.of(data).own_p_values()[:2] < 0.05 for data in tables]) <= 0.1


def test_verdict_interval_and_check_agree():
    laws = np.random.default_rng(0)
    results = [ngca.gaussian_test(laws.standard_t(14, (150, 4)), tolerance=0.004) for _ in range(60)]
    assert 10 < sum(result.gaussian for result in results) < 50
    for result in results:
        low, high = result.effect_interval
        assert low <= result.effect_size <= high
        assert (low > 0, low > 0.004) == (not result.gaussian, not result.check.passed)


def test_the_largest_moments_are_those_of_the_best_direction():
    x = np.random.default_rng(0).gamma(3, size=(200, 2)) @ [[1, 0.6], [0.4, 1]]
    angles = np.linspace(0, np.pi, 2000)
    scores = x @ [np.cos(angles), np.sin(angles)]
    largest = {"3": np.abs(stats.skew(scores)).max(), "4": np.abs(stats.kurtosis(scores)).max()}
    assert ngca.gaussian_test(x).moment_deviations == pytest.approx(largest, rel=0.01)


def test_mardias_tests_as_papers_quote_them(iris):
    """The values of R's MVN for the setosa irises."""
    skewness, kurtosis = map(ngca.gaussian_test(iris[:50], tests="all", draws=19).tests.get, CLASSICAL[:2])
    assert (skewness.chi_square, skewness.degrees_of_freedom) == pytest.approx((25.66434, 20), abs=1e-4)
    assert (skewness.asymptotic_p_value, kurtosis.z) == pytest.approx((0.17719, 1.29499), abs=1e-4)


def test_a_p_value_beyond_the_calibration_prints_as_a_bound(iris):
    result = ngca.gaussian_test(iris)
    assert "Not Gaussian (p < 0.0001)" in repr(result)
    assert result.check.message == "not Gaussian (p < 0.0001)"


def test_mixed_precision_is_no_pile():
    x = gaussian(3000, 1)
    x[::2] = x[::2].round(1)
    assert Views.of(Data.held(x.round(3))).piles[0].p_value > 0.05
