import numpy as np
import pytest

import ngca_cli as ngca
from ngca_cli.numerics.linalg import orthonormal, projector_distance
from ngca_cli.numerics.planted import Planted, signal_dimension
from tests.truth import gaussian, rotation, rpca_covers

# About twice the median error at 1000 × 10. FastICA's is 0.005 on bimodal, and above 0.01 on all the others.
ERRORS = {
    "bimodal": 0.002,
    "radial-laplace": 0.04,
    "disc": 0.003,
    "laplace-uniform": 0.003,
    "exponential": 0.0015,
    "axes": 0.0002,
    "three-clusters": 0.005,
    "ring": 0.004,
    "one-uniform": 0.004,
    "four-sources": 0.01,
}


def planted_tables(model, n, p, count):
    return [(planted, planted.table(n)) for planted in (Planted.of(model, p, seed) for seed in range(count))]


def apart(first, second, x):
    """The squared distance between two subspaces, in whitened coordinates."""
    root = np.linalg.cholesky(np.cov(x.T))
    return projector_distance(orthonormal(first @ root), orthonormal(second @ root))


@pytest.mark.parametrize("model", ERRORS)
def test_planted_subspace_is_counted_and_found(model):
    found = [(planted, ngca.rpca(x)) for planted, x in planted_tables(model, 1000, 10, 9)]
    right = [(planted, result) for planted, result in found if result.dimension == signal_dimension(model)]
    assert len(right) >= 8
    assert np.median([planted.error(result.basis) for planted, result in right]) < ERRORS[model]


def test_bimodal_error_reaches_the_cramer_rao_bound():
    errors = [planted.error(ngca.rpca(x, dim=2).basis) for planted, x in planted_tables("bimodal", 1000, 10, 15)]
    assert np.mean(errors) == pytest.approx(0.00089, rel=0.3)


@pytest.mark.parametrize("model", ["bimodal", "one-uniform"])
def test_error_keeps_falling_beyond_the_sample(model):
    small, large = (
        np.mean([planted.error(ngca.rpca(x).basis) for planted, x in planted_tables(model, n, 8, 4)])
        for n in (4000, 200_000)
    )
    assert large < small / 20


@pytest.mark.parametrize(("n", "p", "count"), [(15, 3, 200), (90, 60, 60), (300, 6, 200)])
def test_gaussian_tables_seldom_show_a_direction(n, p, count):
    finds = np.mean([ngca.rpca(gaussian(n, p, seed)).dimension > 0 for seed in range(count)])
    assert finds <= 0.05 + 2 * np.sqrt(0.05 / count)


@pytest.mark.parametrize(("model", "n"), [("exponential", 600), ("three-clusters", 600), ("radial-laplace", 6000)])
def test_radius_covers_the_truth_and_is_not_wasteful(model, n):
    found = [(planted, ngca.rpca(x, dim=2)) for planted, x in planted_tables(model, n, 8, 40)]
    errors = [4 * planted.error(result.basis) for planted, result in found]
    assert sum(rpca_covers(result, planted) for planted, result in found) >= 36  # a true 80% gets there once in 13
    assert np.median([result.radius_squared for _, result in found]) < 1.6**2 * np.quantile(errors, 0.95)


def test_a_signal_with_many_equal_values_settles_and_is_covered_in_few_rows():
    for planted, x in planted_tables("axes", 400, 6, 12):
        result = ngca.rpca(x, dim=2)
        assert result.converged
        assert rpca_covers(result, planted)


def test_radius_shrinks_smoothly_past_the_sample():
    sizes = np.array([4000, 4600, 8000, 40_000])  # the sample holds 4320 rows
    radii = [np.mean([ngca.rpca(x).radius_squared for _, x in planted_tables("bimodal", n, 8, 3)]) for n in sizes]
    np.testing.assert_allclose(radii * sizes, radii[0] * sizes[0], rtol=0.3)


def test_a_direction_that_is_not_there_gets_no_confidence():
    result = ngca.rpca(Planted.of("one-uniform", 6).table(1000), dim=2)
    assert result.max_angle_degrees == 90
    assert result.directions[0].p_value < 1e-6 < 0.05 < result.directions[1].p_value
    assert any("could be chance" in note for note in result.notes)


def test_scores_are_white_ordered_and_signed():
    x = Planted.of("four-sources", 7).table(1500)
    result = ngca.rpca(x)
    scores = result.transform(x)
    np.testing.assert_allclose(np.cov(scores.T), np.eye(4), atol=1e-10)
    np.testing.assert_allclose(result.loadings, np.corrcoef(scores.T, x.T)[:4, 4:], atol=1e-10)
    assert (result.loadings.max(axis=1) > -result.loadings.min(axis=1)).all()
    assert [direction.shape for direction in result.directions] == ["clusters", "light tails", "skew", "heavy tails"]
    assert [row.row for row in result.extreme_rows] == list(1 + np.argsort(-np.linalg.norm(scores, axis=1))[:20])


@pytest.mark.parametrize("seed", range(4))
def test_result_follows_affine_maps_and_ignores_order(seed):
    rng = np.random.default_rng(seed)
    planted = Planted.of(["bimodal", "ring", "exponential", "disc"][seed], 6, seed)
    x, matrix = planted.table(800), rotation(6, rng) * 10 ** rng.uniform(-3, 3, 6)
    basis = ngca.rpca(x).basis
    noise = 4 * planted.error(basis)
    assert apart(basis, ngca.rpca(x @ matrix + 50).basis @ matrix.T, x) < noise / 4
    assert apart(basis, ngca.rpca(rng.permutation(x)[:, ::-1]).basis[:, ::-1], x) < noise / 4


def test_a_weak_signal_that_only_the_whole_table_shows_is_found():
    x = gaussian(300_000, 20)
    x[:, 0] = np.random.default_rng(1).gamma(300, size=len(x))
    result = ngca.rpca(x)
    assert result.dimension == 1
    assert abs(result.loadings[0, 0]) > 0.95


@pytest.mark.parametrize("wild", [12, 100, 1000, -9999999])
@pytest.mark.parametrize("model", ["gaussian", "bimodal"])
def test_one_wild_row_outside_the_sample_is_found(model, wild):
    planted = Planted.of(model, 5)
    x = planted.table(500_000)
    x[123_456] = wild * planted.mixing[-1]
    result = ngca.rpca(x)
    assert (result.dimension, result.outliers.rows) == (signal_dimension(model), [123_457])
    sought = ngca.rpca(x, seek="outliers")
    assert (sought.dimension, sought.extreme_rows[0].row) == (1, 123_457)


def test_search_stops_at_max_dim_and_says_so():
    result = ngca.rpca(np.random.default_rng(0).exponential(size=(1000, 6)), max_dim=3)
    assert result.dimension == 3
    assert result.remainder_p_value < 1e-6
    assert any("--max-dim" in note for note in result.notes)


def test_seeking_clusters_separates_the_wine_cultivars(wine):
    scores = ngca.rpca(wine, dim=2, seek="clusters").transform(wine)
    centres = scores.groupby(wine.cultivar).mean()
    nearest = np.linalg.norm(scores.to_numpy()[:, None] - centres.to_numpy(), axis=2).argmin(axis=1)
    assert np.mean(centres.index[nearest] == wine.cultivar) > 0.95


@pytest.mark.parametrize(("seek", "column"), [("clusters", 0), ("outliers", 1)])
def test_seek_steers_the_search(seek, column):
    x = gaussian(1500, 6)
    x[::2, 0] += 6
    x[::100, 1] += 10
    result = ngca.rpca(x, seek=seek)
    assert [direction.shape for direction in result.directions] == [seek]
    assert result.loadings[0, column] > 0.98


def test_expected_dimension_is_checked():
    x = Planted.of("bimodal", 5).table(500)
    assert [ngca.rpca(x, expect_dim=k).check.passed for k in range(4)] == [False, False, True, False]
    assert not ngca.rpca(x, max_dim=1, expect_dim=1).check.passed
