"""Φ and Ψ against the identities in Tan and Vershynin's paper."""

import numpy as np
import pytest

from ngca_cli.numerics.planted import SIGNALS
from ngca_cli.numerics.reweighted import matrices
from tests.truth import gaussian

MATRICES = [(matrices.phi, 0.3, 200_000), (matrices.psi, 0.2, 4000)]


def standardized(y):
    y = y - y.mean(axis=0)
    return y @ np.linalg.inv(np.linalg.cholesky(np.cov(y.T, bias=True))).T


@pytest.mark.parametrize("alpha", [-0.1, 0.1, 0.2])
def test_gaussian_matrices_are_multiples_of_the_identity(alpha):
    """Equation 2.2."""
    phi = matrices.phi(standardized(gaussian(200_000, 3)), alpha).matrix
    psi = matrices.psi(standardized(gaussian(3000, 3)), alpha).matrix
    np.testing.assert_allclose(phi, np.eye(3) / (2 * alpha + 1), atol=0.01)
    np.testing.assert_allclose(psi, np.eye(3) * alpha / (alpha**2 - 1), atol=0.005)


@pytest.mark.parametrize(("weighted", "alpha", "n"), MATRICES)
def test_matrices_split_into_signal_and_noise_blocks(weighted, alpha, n):
    """Lemma 4.1."""
    y = standardized(np.c_[SIGNALS["three-clusters"](n, np.random.default_rng(1)), gaussian(n, 2)])
    blocks = np.zeros((4, 4))
    blocks[:2, :2], blocks[2:, 2:] = weighted(y[:, :2], alpha).matrix, weighted(y[:, 2:], alpha).matrix
    np.testing.assert_allclose(weighted(y, alpha).matrix, blocks, atol=0.005)
    assert abs(blocks[0, 0] - blocks[3, 3]) > 0.015


@pytest.mark.parametrize("weighted", [matrices.phi, matrices.psi])
def test_trace_is_the_slope_of_the_log_partition_function(weighted):
    """Lemma 4.2, which holds for the sample too."""
    y, step = standardized(np.random.default_rng(0).exponential(size=(700, 3))), 1e-5
    above, below = (sums.shift + np.log(sums.weight) for sums in (weighted(y, 0.2 + step), weighted(y, 0.2 - step)))
    slope = (above - below) / (2 * step)
    assert np.trace(weighted(y, 0.2).matrix) == pytest.approx(-slope, rel=1e-6)


def test_psi_is_equation_2_4_over_all_pairs():
    y = gaussian(7, 2)
    first, second = (y[index] for index in np.triu_indices(7, 1))
    weights = np.exp(-0.2 * np.sum(first * second, axis=1))
    products = (first.T * weights) @ second
    np.testing.assert_allclose(matrices.psi(y, 0.2).matrix, (products + products.T) / (2 * weights.sum()))


def test_weights_do_not_overflow():
    y = np.r_[gaussian(50, 2), [[1e4, 0]], [[-1e4, 0]]]
    assert np.isfinite(matrices.phi(y, -0.2).matrix).all()
    assert np.isfinite(matrices.psi(y, 0.4).matrix).all()
