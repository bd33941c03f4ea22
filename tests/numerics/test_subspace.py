"""The climb, the score fit and the Newton step, each against theory."""

import numpy as np
import pytest
from scipy import integrate, stats

from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.linalg import unit
from ngca_cli.numerics.normality import pursuit
from ngca_cli.numerics.subspace import dependence, neighbours
from ngca_cli.numerics.subspace.direction_tests import chi_squares
from ngca_cli.numerics.subspace.fixed_point import WaveSums
from ngca_cli.numerics.subspace.newton import Newton, SteinSums, held_out_error, refine
from ngca_cli.numerics.subspace.score_matching import fit_score
from tests.truth import gaussian

CENTRE, SPREAD = 2 / np.sqrt(5), 1 / np.sqrt(5)  # of two Gaussian groups that together have variance 1


def bimodal(n, seed=0):
    rng = np.random.default_rng([9, seed])
    return rng.normal(CENTRE * rng.choice([-1, 1], n), SPREAD)


def true_score(z):
    """−f′/f, less the Gaussian's own."""
    return (z - CENTRE * np.tanh(CENTRE * z / SPREAD**2)) / SPREAD**2 - z


INFORMATION = integrate.quad(lambda z: true_score(z) ** 2 * stats.norm.pdf(z, CENTRE, SPREAD), -6, 6)[0]


def table(n, p, seed=0):
    """Whitened rows, and the true direction among them."""
    y, matrix = whitened(np.c_[bimodal(n, seed), gaussian(n, p - 1, seed)])
    return y, unit(np.linalg.inv(matrix)[:1])


def tilted(direction, tangent):
    aside = np.eye(direction.shape[1])[1:2]
    return unit(direction + tangent * unit(aside - aside @ direction.T @ direction))


def contrasts(y, directions, steps=0):
    return pursuit.climb(y, np.tile(directions, (len(pursuit.FREQUENCIES), 1, 1)), steps)


def test_the_contrast_of_a_fixed_gaussian_direction_is_chi_square():
    chi = chi_squares(gaussian(1500, 3000))
    np.testing.assert_allclose(chi.mean(axis=1), 2, rtol=0.08)
    np.testing.assert_allclose(np.quantile(chi, 0.95, axis=1), stats.chi2.ppf(0.95, 2), rtol=0.12)


def test_the_climb_steps_along_the_gradient_by_finite_differences():
    y, truth = table(20_000, 5)
    start = unit(truth + np.array([0, 0.3, -0.2, 0.1, 0]))
    tangents = np.linalg.svd(start)[2][1:]
    slopes = contrasts(y, start + 0.01 * tangents).contrasts - contrasts(y, start - 0.01 * tangents).contrasts
    steps = contrasts(y, start, steps=1).directions[:, 0] @ tangents.T
    np.testing.assert_allclose(unit(steps[1:]), unit(slopes[1:]), atol=0.005)


def test_the_climb_ends_where_no_small_turn_gains():
    y, truth = table(5000, 5)
    peaks = contrasts(y, tilted(truth, 0.6), steps=12)
    top, turns = peaks.directions[-1], 0.02 * gaussian(30, 5)
    assert abs(top @ truth[0]) > 0.999
    assert contrasts(y, top + turns).contrasts[-1].max() < peaks.contrasts[-1, 0]


def test_the_fitted_score_is_the_known_one():
    z, fresh = bimodal(20_000)[None], bimodal(20_000, seed=1)[None]
    g = fit_score(z)(fresh).without_trend(fresh)
    assert np.mean((g.values[0] - true_score(fresh[0])) ** 2) < 0.03 * INFORMATION
    assert (g.slopes[0, 0], g.gram()[0, 0]) == pytest.approx((INFORMATION, INFORMATION), rel=0.08)


def test_a_gaussian_has_no_score_to_fit():
    z = gaussian(1, 5000)
    assert fit_score(z)(z).without_trend(z).gram()[0, 0] < 0.004 * INFORMATION


def test_the_scores_slopes_are_its_derivatives():
    z = np.array([bimodal(3000), bimodal(3000, seed=1)]) * np.exp(0.2 * gaussian(1, 3000))
    score, step = fit_score(z), 0.002 * np.eye(2)[:, :, None]
    differences = [(score(z + shift).values - score(z - shift).values).mean(axis=1) / 0.004 for shift in step]
    np.testing.assert_allclose(score(z).slopes, np.transpose(differences), atol=0.02)


def test_one_newton_step_undoes_a_small_tilt():
    y, truth = table(200_000, 4)
    frame = tilted(truth, 0.1)
    newton, products = SteinSums.of(y, frame @ y.T, fit_score(truth @ y[:5000].T)).newton()
    assert np.linalg.norm(unit(frame + newton.step(products, frame)) - truth) < 0.01


def test_the_fixed_point_undoes_a_small_tilt():
    y, truth = table(200_000, 4)
    frame = tilted(truth, 0.15)
    assert np.linalg.norm(WaveSums.of(y, frame @ y.T).stepped(frame) - truth) < 0.01


def test_the_error_is_the_inverse_fisher_information():
    n, p = 3000, 12
    assert Newton.of(np.array([[INFORMATION]]), np.array([[INFORMATION]]), n).error[0, 0] == pytest.approx(
        1 / (n * INFORMATION)
    )
    errors, claims = [], []
    for y, truth in (table(n, p, seed) for seed in range(20)):
        refined = refine(y, tilted(truth, 0.2))
        errors.append((1 - (refined.frame[0] @ truth[0]) ** 2) / (p - 1))
        claims.append(held_out_error(refined)[0, 0])
    assert np.mean(errors) * n * INFORMATION == pytest.approx(1, abs=0.25)
    assert 1 < np.mean(claims) * n * INFORMATION < 1.8


@pytest.mark.parametrize(("n", "q"), [(60, 1), (74, 5), (500, 12)])
def test_unequal_spread_holds_its_level(n, q):
    p_values = [dependence.unequal_spread(x[:, 0], x[:, 1:])[0] for x in (gaussian(n, q + 1, k) for k in range(1500))]
    assert 0.025 < np.mean(np.less(p_values, 0.05)) < 0.065
    assert np.mean(np.less(p_values, 0.005)) < 0.01


def test_neighbours_give_fishers_discriminant_without_the_labels():
    labels = np.arange(900) % 2
    x = gaussian(900, 5) @ np.triu(np.ones((5, 5))) + np.outer(labels, [5, 0, 0, 0, 0])
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    fisher = x @ np.linalg.lstsq(x, labels - 0.5)[0]
    for weights in neighbours.group_directions(x, neighbours.STARTS):
        assert abs(np.corrcoef(x @ weights[0], fisher)[0, 1]) > 0.995
