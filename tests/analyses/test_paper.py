"""`rpca --method paper`: Algorithm 1."""

import numpy as np
import pytest

import ngca_cli as ngca
from ngca_cli.numerics.planted import Planted
from tests.truth import gaussian, rpca_covers


def outside(band):
    return int(np.sum(np.abs(band.values - band.gaussian_value) > band.threshold))


def test_phi_finds_a_bimodal_plane():
    planted = Planted.of("bimodal", 6)
    result = ngca.rpca(planted.table(3000), method="paper")
    assert result.dimension == len(result.subspaces["phi"]) == outside(result.eigenvalues["phi"]) == 2
    assert planted.error(result.basis) < 0.02
    assert rpca_covers(result, planted)


def test_only_psi_sees_the_papers_axes_example():
    planted = Planted.of("axes", 3)
    result = ngca.rpca(planted.table(4000), method="paper")
    assert (len(result.subspaces["phi"]), len(result.subspaces["psi"])) == (0, 2)
    assert planted.error(result.subspaces["psi"]) < 0.05


def test_iteration_on_the_complement_adds_what_phi_missed():
    x = gaussian(3000, 4)
    x[:, :2] = Planted.of("axes", 2).table(3000)
    x[:, 2] += 6 * (np.arange(3000) % 2)
    result = ngca.rpca(x, method="paper")
    assert (len(result.subspaces["phi"]), result.dimension) == (1, 3)
    assert np.abs(result.loadings[:, 3]).max() < 0.3


def test_halving_rescues_a_weight_scale_that_is_too_large():
    x = Planted.of("bimodal", 10).table(1000)
    result = ngca.rpca(x, method="paper", alpha1=4, beta2=10)
    phi = result.eigenvalues["phi"]
    assert phi.alpha in (1, 2)
    assert phi.gaussian_value == pytest.approx(1 / (2 * phi.alpha + 1))
    assert outside(phi) == len(result.subspaces["phi"]) > 0


def test_alpha_and_beta_by_hand_are_used_as_given():
    x = Planted.of("bimodal", 5).table(1000)
    loose, strict = (ngca.rpca(x, method="paper", alpha1=0.25, alpha2=-0.1, beta1=b, beta2=1) for b in (0.07, 0.9))
    phi, psi = loose.eigenvalues.values()
    assert (phi.alpha, phi.threshold, phi.gaussian_value) == (0.25, 0.07, pytest.approx(1 / 1.5))
    assert psi.gaussian_value == pytest.approx(0.1 / 0.99)
    assert (loose.dimension, strict.dimension) == (2, 0)


@pytest.mark.parametrize("alphas", [{}, {"alpha1": 0.1, "alpha2": 0.3}])
def test_automatic_beta_holds_the_false_alarm_rate(alphas):
    results = [ngca.rpca(gaussian(150, 5, seed), method="paper", **alphas) for seed in range(200)]
    assert np.mean([result.dimension > 0 for result in results]) <= 0.07
    assert 0.01 <= np.mean([any(map(outside, result.eigenvalues.values())) for result in results]) <= 0.09


def test_sorted_rows_do_not_matter():
    tables = (gaussian(3000, 22, seed) for seed in range(10))
    assert sum(ngca.rpca(x[np.argsort(x[:, 0])], method="paper").dimension > 0 for x in tables) <= 2
