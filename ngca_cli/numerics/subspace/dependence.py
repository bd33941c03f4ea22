"""Does the rest of a whitened table depend on the directions found so far?

A direction can look Gaussian alone while its mean or variance follows z. Reweighting the rows by functions of
z brings it out, as reweighting by the norm does in Φ.
"""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import unit

_WAVES = 4
_STEPS = 32


def _coarse_ranks(t: Floats) -> Floats:
    """In steps, with no step inside a tight heap: order there follows z's own error, which is made of the rest."""
    ordered, n = np.sort(t), len(t)
    cuts = np.unique(ordered[np.arange(1, _STEPS) * n // _STEPS])
    cuts = cuts[np.searchsorted(ordered, cuts + 0.02) - np.searchsorted(ordered, cuts - 0.02) < 0.08 * n + 3]
    gaps = np.flatnonzero(np.diff(ordered) > 0.1)
    cuts = np.union1d(cuts, ordered[gaps + 1])
    below = np.r_[0, np.searchsorted(ordered, cuts), n] / n
    ranks: Floats = ((below[:-1] + below[1:]) / 2)[np.searchsorted(cuts, t, side="right")]
    return ranks


def dependences(z: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """Directions in `rest` (rows, columns) that may follow z (rows, dimensions), and how far each beats chance.

    The weights are cosines of z's ranks: bounded and symmetric whatever its law. Each reweighted mean is then
    nearly a Gaussian vector, and each covariance nearly a GOE matrix. The excesses are of their norms over
    what independence gives on average.
    """
    n, q = rest.shape
    rest = rest.astype(np.float32, copy=False)
    excesses, directions = [], []
    for t in z.T:
        ranks = _coarse_ranks(t)
        for wave in range(1, _WAVES + 1):
            weights = np.cos(np.pi * wave * ranks)
            weights -= weights.mean()
            weights /= max(np.linalg.norm(weights), np.sqrt(n) * np.abs(weights).max() / 1.5, 1e-3)
            weighted = rest.T * weights.astype(np.float32)
            mean = weighted.sum(axis=1, dtype=float)
            values, vectors = np.linalg.eigh((weighted @ rest).astype(float))
            edge = np.abs(values).argmax()
            excesses += [np.linalg.norm(mean) - np.sqrt(q), abs(values[edge]) / np.sqrt(2) - np.sqrt(2 * q)]
            directions += [unit(mean), vectors[:, edge]]
    return np.reshape(directions, (-1, q)), np.array(excesses)


def independence_p_value(excesses: Floats) -> float:
    """By Gaussian concentration, each excess passes t with a chance below exp(−t²/2); eigenvalues have two edges."""
    return float(min(1.5 * len(excesses) * np.exp(-(max(excesses.max(), 0) ** 2) / 2), 1))
