"""Heavy tails that all directions share, as a changing scale makes. They are one finding, and no direction.

Such rows are elliptical. Giving each the radius that its rank has under a Gaussian, and keeping its direction, makes
them Gaussian, and leaves whatever does have a direction.
"""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.distributions import beta_quantile, normal_tail
from ngca_cli.numerics.linalg import squared_norms

_BEYOND_DOUBT = 1e-3  # to act on; a Gaussian table then seldom has its radii touched
_ROUNDS = 2  # of whitening and rescaling, as for Tyler's scatter (1987); further ones moved no test
_KNOTS = 64  # at which the Gaussian radii are computed


def shared_tails_p_value(y: Floats, phi_vectors: Floats) -> float | None:
    """Of whitened rows: None unless those far out in one half of the directions are so in the other.

    The halves are Φ's lower and upper eigenvectors, so the long tails of a few directions fall within one of them.
    """
    n, p = y.shape
    if p < 2:
        return None
    scores = y @ phi_vectors.astype(y.dtype)
    halves = np.sqrt([squared_norms(scores[:, : (p + 1) // 2]), squared_norms(scores[:, (p + 1) // 2 :])], dtype=float)
    halves = np.minimum(halves, np.sort(halves, axis=1)[:, [-(n // 100) - 2]])  # a few far rows are no law
    halves -= halves.mean(axis=1, keepdims=True)
    correlation = halves[0] @ halves[1] / max(np.sqrt(squared_norms(halves).prod()), 1e-300)
    p_value = float(normal_tail(correlation * np.sqrt(n)))
    return p_value if p_value < _BEYOND_DOUBT else None


def with_gaussian_radii(y: Floats) -> tuple[Floats, Floats]:
    """The rescaled rows, whitened; and the matrix that takes their directions to those of y."""
    n, p = y.shape
    knots = (n + 1) / 2 - (n - 1) / 2 * np.cos(np.linspace(0, np.pi, _KNOTS))  # closest in the tails
    squares = (n - 1) * beta_quantile(p / 2, (n - p - 1) / 2, 1 - (knots - 0.5) / n)
    radii, matrix = np.sqrt(np.interp(np.arange(1, n + 1), knots, squares)), np.eye(p)
    for _ in range(_ROUNDS):
        norms = np.maximum(np.sqrt(squared_norms(y)), 1e-12)
        factors = np.empty(n, y.dtype)
        factors[np.argsort(norms, kind="stable")] = radii
        factors /= norms
        y = y - factors @ y / factors.sum()
        rescaled = y * factors[:, None]
        step = whitened(rescaled, out=rescaled)[1]
        y, matrix = y @ step.astype(y.dtype), step @ matrix
    return rescaled, matrix
