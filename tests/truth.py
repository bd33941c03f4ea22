"""Tables whose right answer is known, for the tests and the benchmarks."""

import numpy as np
from scipy.signal import lfilter

from ngca_cli.numerics.linalg import projector_distance
from ngca_cli.numerics.planted import LAWS

SPECTRUM = np.array([9, 5, 2, 1.6, 1.3, 1, 0.8, 0.6])


def rotation(p, rng):
    return np.linalg.qr(rng.standard_normal((p, p)))[0]


def gaussian(n, p, seed=0):
    return np.random.default_rng(seed).standard_normal((n, p))


def correlated(n, p, rng):
    """Gaussian, with strongly correlated columns in their own units."""
    common = rng.standard_normal((n, 1))
    return (common + 0.4 * rng.standard_normal((n, p))) * 10 ** rng.uniform(-2, 2, p) + 7


def autoregressive(n, p, rng, rho=0.9):
    """Stationary AR(1) columns of variance 1."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.standard_normal((n + 200, p)), axis=0)[200:]


def with_spectrum(law, n, rng, spectrum=SPECTRUM):
    """Rows from a law's name or a function like it, and their true principal axes."""
    axes = rotation(len(spectrum), np.random.default_rng(99))
    return LAWS.get(law, law)(n, len(spectrum), rng) * np.sqrt(spectrum) @ axes, axes


def correlation_axes(axes, spectrum=SPECTRUM):
    covariance = axes.T * spectrum @ axes
    scales = np.sqrt(np.diag(covariance))
    return np.linalg.eigh(covariance / np.outer(scales, scales))[1].T[::-1]


def covers(result, axes):
    first, last = result.components
    return projector_distance(result.basis, axes[first - 1 : last]) <= result.radius_squared


def rpca_covers(result, planted):
    return 2 * result.dimension * planted.error(result.basis) <= result.radius_squared
