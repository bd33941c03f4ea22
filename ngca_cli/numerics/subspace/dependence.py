"""Does the rest of a whitened table depend on the directions found so far?

A direction can look Gaussian alone while its mean or variance follows z. Reweighting the rows by functions of
z brings it out, as reweighting by the norm does in Φ.
"""

import numpy as np
from scipy import special

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.covariance.moments import Moments
from ngca_cli.numerics.linalg import farthest_eigenpair, unit

_WAVES = 4  # half-periods over the ranks: enough for a trend, a bowl and a few groups
_STEPS = 32  # eight for each half-period of the fastest
# In standard deviations of z. A heap holds more rows within its half-width than any smooth law would.
_HEAP_WIDTH, _HEAP_SHARE, _GAP = 0.02, 0.08, 0.1
_MOST_WEIGHT = 1.5  # times the root mean square; √2 for a pure cosine
_SMALLEST_SIDE = 0.15  # of the rows, and at least three a column, for the limit law to hold
_TRACY_WIDOM = 46.446, 0.186054, 9.84801  # as a shifted gamma law (Chiani 2014)


def _step_ends(ordered: Floats) -> Ints:
    """Of coarse ranks. None lies in a tight heap: order there follows z's own error, which is made of the rest."""
    n = len(ordered)
    cuts = np.unique(ordered[np.arange(1, _STEPS) * n // _STEPS])
    cuts = cuts[
        np.searchsorted(ordered, cuts + _HEAP_WIDTH) - np.searchsorted(ordered, cuts - _HEAP_WIDTH)
        < _HEAP_SHARE * n + 3
    ]
    gaps = np.flatnonzero(np.diff(ordered) > _GAP)
    cuts = np.union1d(cuts, ordered[gaps + 1])
    return np.unique(np.concatenate([[0], np.searchsorted(ordered, cuts), [n]]))


def _reweighted(t: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """For each wave over t's coarse ranks, the weighted sums of the rows and of their outer products."""
    (n, q), order = rest.shape, np.argsort(t)
    ends = _step_ends(t[order])
    counts, ranks = np.diff(ends), (ends[:-1] + ends[1:]) / (2 * n)
    weights = np.cos(np.pi * np.arange(1, _WAVES + 1) * ranks[:, None])
    weights -= counts @ weights / n
    weights /= np.maximum(np.sqrt(counts @ weights**2), np.sqrt(n) * np.abs(weights).max(axis=0) / _MOST_WEIGHT).clip(
        1e-3
    )
    # The rows of a step share their weights, so one product serves all waves.
    sums = np.zeros((_WAVES, q + 1, q + 1), np.float32)
    for own, low, high in zip(weights.astype(np.float32), ends, ends[1:], strict=False):
        rows = np.ones((high - low, q + 1), np.float32)
        rows[:, :q] = rest[order[low:high]]
        sums += own[:, None, None] * (rows.T @ rows)
    return sums[:, q, :q].astype(float), sums[:, :q, :q].astype(float)


def dependences(z: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """Directions in `rest` (rows, columns) that may follow z (rows, dimensions), and how far each beats chance.

    The weights are cosines of z's ranks: bounded and symmetric whatever its law. Each reweighted mean is then
    nearly a Gaussian vector, and each covariance nearly a GOE matrix. The excesses are of their norms over
    what independence gives on average.
    """
    q = rest.shape[1]
    excesses, directions = [], []
    for means, covariances in (_reweighted(t, rest) for t in z.T):
        for mean, (value, vector) in zip(means, map(farthest_eigenpair, covariances), strict=True):
            excesses += [np.linalg.norm(mean) - np.sqrt(q), abs(value) / np.sqrt(2) - np.sqrt(2 * q)]
            directions += [mean, vector]
    return unit(np.reshape(directions, (-1, q))), np.array(excesses)


def unequal_spread(t: Floats, rest: Floats) -> tuple[float, Floats]:
    """Roy's largest-root test of one covariance on both sides of t's widest gap; and where they differ most.

    It sees a group that is tight in some direction, which a difference of variances, bounded below, hardly can.
    """
    n, q = rest.shape
    order, least = np.argsort(t, kind="stable"), max(int(_SMALLEST_SIDE * n), 3 * q + 2)
    if n <= 2 * least or t[order[n - least]] - t[order[least - 1]] < 2 * _GAP:  # as above, no cut inside a heap
        return 1.0, np.ones(q)
    cut = least + int(np.diff(t[order])[least - 1 : n - least].argmax())
    first, second = (Moments.of(rest[side]).scatter for side in np.split(order, [cut]))
    root = np.linalg.inv(np.linalg.cholesky(first + second + 1e-9 * n * np.eye(q)))
    shares, vectors = np.linalg.eigh(root @ first @ root.T)
    logits = np.diff(np.log(np.maximum([1 - shares, shares], 1e-12)), axis=0)[0]
    ends = (
        _largest_root_tail(-logits[0], q, n - cut - 1, cut - 1),
        _largest_root_tail(logits[-1], q, cut - 1, n - cut - 1),
    )
    return 2 * min(ends), unit(vectors[:, 0 if ends[0] < ends[1] else -1] @ root)


def _largest_root_tail(logit: float, q: int, own: int, other: int) -> float:
    """Johnstone's (2008) Tracy–Widom limit, for two scatter matrices with `own` and `other` degrees of freedom."""
    total = own + other - 1
    gamma, phi = 2 * np.arcsin(np.sqrt((np.array([q, own]) - 0.5) / total))
    centre = 2 * np.log(np.tan((phi + gamma) / 2))
    scale = np.cbrt(16 / (total**2 * np.sin(phi + gamma) ** 2 * np.sin(phi) * np.sin(gamma)))
    shape, width, shift = _TRACY_WIDOM
    return float(special.gammaincc(shape, max((logit - centre) / scale + shift, 0) / width))


def independence(z: Floats, rest: Floats) -> tuple[float, Floats]:
    """A p-value, and the direction in `rest` that is most to blame."""
    directions, excesses = dependences(z, rest)
    # By Gaussian concentration, each excess passes t with a chance below exp(−t²/2); eigenvalues have two edges.
    weighted = 1.5 * len(excesses) * np.exp(-(max(excesses.max(), 0) ** 2) / 2), directions[excesses.argmax()]
    spread = min((unequal_spread(t, rest) for t in z.T), key=lambda found: found[0])
    p_value, direction = min(weighted, (spread[0] * z.shape[1], spread[1]), key=lambda found: found[0])
    return min(2 * float(p_value), 1), direction
