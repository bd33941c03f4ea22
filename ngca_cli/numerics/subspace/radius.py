"""A confidence radius for the non-Gaussian subspace under the paper's model, in the table's whitened coordinates."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import autocovariances
from ngca_cli.numerics.distributions import chi_square_sum_quantile
from ngca_cli.numerics.linalg import complement

_STRETCH_CELLS = 1_000_000  # of a series, from its start, to learn how long its memory is
_LONGEST_LAG = 0.1  # of those rows; sample autocorrelations beyond it are noise


def model_radius(error: Floats, outside: Floats, level: float) -> float:
    """The bound on ‖P − P̂‖²_F from the Newton step's `error`, times the factor of each `outside` direction."""
    return chi_square_sum_quantile(2 * np.outer(np.linalg.eigvalsh(error), outside).ravel(), level)


def serial_factors(data: Data, basis: Floats) -> Floats:
    """By how much dependence multiplies the error towards each of some directions that span the rest.

    For independent series g and e, the long-run variance of g·e is Σ ρ_g(h) ρ_e(h) (Bartlett 1946). The score g is
    taken to remember as long as the slowest of z, cos 1.5z and sin 1.5z, so the factors err on the large side.
    """
    parts: list[Floats] = []
    for block in data.rows.blocks():
        parts.append(data.white(block.complete().values))
        if sum(part.size for part in parts) >= _STRETCH_CELLS:
            break
    y = np.vstack(parts)
    z, rest = y @ basis.T, y @ complement(basis).T
    rest = rest @ np.linalg.eigh(rest[1:].T @ rest[:-1] + rest[:-1].T @ rest[1:])[1]  # from fast to slow
    lags = max(int(_LONGEST_LAG * len(y)), 2)
    ours, theirs = (_autocorrelations(x)[1:lags] for x in (np.hstack([z, np.cos(1.5 * z), np.sin(1.5 * z)]), rest))
    factors: Floats = np.maximum(1 + 2 * ((ours.T * np.linspace(1, 0, lags - 1)) @ theirs).max(axis=0), 1)
    return factors


def _autocorrelations(x: Floats) -> Floats:
    covariances = autocovariances(x.T).T
    correlations: Floats = covariances / np.maximum(covariances[0], 1e-300)
    return correlations
