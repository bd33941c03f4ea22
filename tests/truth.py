"""Tables whose right answer is known, for the tests and the benchmarks."""

import numpy as np
from scipy.linalg import subspace_angles
from scipy.signal import lfilter
from scipy.spatial import KDTree
from scipy.stats import mode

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


def misplaced(view, labels):
    """The share of rows whose five nearest neighbours in the view mostly carry another label."""
    codes = np.unique(labels, return_inverse=True)[1]
    view = view / view.std(axis=0)
    near = codes[KDTree(view).query(view, 6)[1][:, 1:]]
    return np.mean(mode(near, axis=1).mode != codes)


def angle_between(first, second):
    """The largest principal angle, in degrees, between two sets of scores on the same rows."""
    return np.degrees(subspace_angles(*(np.asarray(z - z.mean(axis=0)) for z in (first, second))).max())


def scattered(count, spread):
    def flaw(x, planted, rng):
        x[rng.choice(len(x), count, replace=False)] = spread * rng.standard_normal((count, x.shape[1])) @ planted.mixing
        return x

    return flaw


def typos(x, planted, rng):
    rows, columns = rng.choice(len(x), len(x) // 100, replace=False), rng.integers(x.shape[1], size=len(x) // 100)
    x[rows, columns] += 10 * x.std(axis=0)[columns] * rng.choice([-1, 1], len(rows))
    return x


def heavy_noise(x, planted, rng):
    latent = x @ np.linalg.inv(planted.mixing)
    latent[:, len(planted.basis) :] *= np.exp(0.45 * rng.standard_normal((len(x), 1)))
    return latent @ planted.mixing


# Each changes the rows of a planted table in a way that has no direction of its own.
FLAWS = {
    "one wild row": scattered(1, 1000),
    "60 scattered rows": scattered(60, 6),
    "typos": typos,
    "heavy noise": heavy_noise,
}
