"""Whether a given subspace is still a block of principal components of a table.

It is invariant under the covariance just where the scores inside and outside it are uncorrelated, and it is the same
block if no variance outside has crossed one inside. Neither test needs a gap between the table's own eigenvalues.
"""

from dataclasses import dataclass, replace

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.distributions import normal_tail
from ngca_cli.numerics.linalg import complement
from ngca_cli.numerics.projectors.confidence import Uncertainty
from ngca_cli.numerics.projectors.principal import Principal

# Shares of the false alarms. The other two tests are there for gross changes, which pass any level.
_CORRELATION_SHARE, _ORDER_SHARE, _DISTANCE_SHARE = 0.9, 0.05, 0.05
_UNDERSTATED = 4  # a baseline that missed its law's rare rows understates its error; this allows twice the angle
_CURVATURE = 2  # past a narrow gap the distance has a longer tail than its first-order law, as `_winners_curse` bounds


@dataclass(frozen=True)
class Baseline:
    """What is known of the table that the subspace came from. The default is an exact subspace."""

    rows: float = np.inf
    error: float = 0  # the mean of ‖P − P̂‖²_F
    eigenvalues: Floats | None = None


def frame(data: Data, basis: Floats, block: range, *, standardize: bool) -> Floats:
    """The principal axes within the subspace, in the places of `block`, and those within its complement around them."""
    root = data.spectrum.scaled_root(standardize=standardize)
    inside, outside = (
        np.linalg.svd(part @ root, full_matrices=False).U.T @ part for part in (basis, complement(basis))
    )
    return np.vstack([outside[: block.start], inside, outside[block.start :]])


def drift_p_value(view: Principal, block: range, baseline: Baseline, by_distance: float) -> float:
    """`view` is the table along `frame`, and `by_distance` the `distance_p_value`, or 1 without a gap."""
    p_values = _correlation_p_value(view, block, baseline), _order_p_value(view, block), by_distance
    return float(min(*np.divide(p_values, (_CORRELATION_SHARE, _ORDER_SHARE, _DISTANCE_SHARE)), 1))


def distance_p_value(model: Uncertainty, distance: float, baseline: Baseline) -> float:
    """For ‖P − Q‖²_F itself, which needs a gap in this table too."""
    unseen = model.unseen_by_column.sum() * (1 + model.principal.n / baseline.rows)
    weights = _with_baseline(model.noise.weights, model.principal.n, baseline, unseen=unseen)
    return _chi_square_sum_tail(weights * (1 if unseen else _CURVATURE), distance - unseen)


def _correlation_p_value(view: Principal, block: range, baseline: Baseline) -> float:
    """The statistic is ‖P − Q‖²_F to first order: each covariance over its gap, which is the baseline's if known."""
    (i, j), correlations = view.pairs(block), view.from_white @ view.from_white.T
    scales = np.sqrt(view.values[i] * view.values[j])
    gaps = np.hypot(view.values[i] - view.values[j], 2 * scales / np.sqrt(view.n))
    if (known := baseline.eigenvalues) is not None:
        known = np.r_[known, np.minimum(view.values[len(known) :], known[-1])]
        gaps = np.abs(known[i] - known[j])
    # A correlation ρ raises a fourth moment by 1 + 2ρ², which is evidence and not noise.
    uncorrelated = replace(view, fourth=view.fourth / (1 + 2 * correlations**2))
    weights = _with_baseline(uncorrelated.noise(block, gaps).weights, view.n, baseline)
    return _chi_square_sum_tail(weights, 2 * np.sum((correlations[i, j] * scales / gaps) ** 2))


def _with_baseline(own: Floats, n: int, baseline: Baseline, unseen: float = 0) -> Floats:
    """The baseline erred as a table of its size from this law would.

    If it had heavier tails it erred more, and the worst case is that all of that lies along the largest noise.
    """
    ratio = min(n / baseline.rows, _UNDERSTATED * baseline.error / own.sum())
    weights = np.sort(own) * (1 + ratio)
    weights[-1] += max(baseline.error - own.sum() * ratio - unseen * n / (n + baseline.rows), 0)
    return weights


def _chi_square_sum_tail(weights: Floats, at: float) -> float:
    """Of Σ weight · χ²(1), by the saddlepoint approximation (Kuonen 1999), which holds far into the tail."""
    weights, at = weights / weights.max(), at / weights.max()
    if at <= 1e-12:
        return 1.0
    low, high = -len(weights) / (2 * at), 0.5
    for _ in range(100):
        t = (low + high) / 2
        tilted = weights / np.maximum(1 - 2 * t * weights, 1e-100)
        low, high = (t, high) if tilted.sum() < at else (low, t)
    w = np.sign(t) * np.sqrt(max(2 * t * at + np.log(np.maximum(1 - 2 * t * weights, 1e-100)).sum(), 0))
    if abs(w) < 1e-3:  # at the mean the formula is 0/0, and its limit is the skewness over 6
        return float(normal_tail(np.sqrt(2) / 3 * np.sum(weights**3) / np.sum(weights**2) ** 1.5))
    return float(normal_tail(w + np.log(t * np.sqrt(2 * np.sum(tilted**2)) / w) / w))


def _order_p_value(view: Principal, block: range) -> float:
    """The extreme of k tied variances stands about √(k − 1) standard errors out by chance."""
    steps = np.diff(np.eye(view.p), axis=0)
    scores = steps @ view.values / np.sqrt(view.variances(steps, least_ratio=1))
    crossing = max(scores[cut - 1] for cut in (block.start, block.stop) if 0 < cut < view.p)
    return float(2 * normal_tail(crossing - np.sqrt(len(block) - 1) - np.sqrt(view.p - len(block) - 1)))
