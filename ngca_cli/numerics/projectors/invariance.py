"""Whether a given subspace is still a block of principal components of a table.

It is invariant under the covariance just where the scores inside and outside it are uncorrelated, and it is the same
block if no variance outside has crossed one inside. Neither test needs a gap between the table's own eigenvalues.
"""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.distributions import normal_tail
from ngca_cli.numerics.linalg import complement
from ngca_cli.numerics.projectors.principal import Principal

_ORDER_SHARE = 0.05  # of the false alarms; variances seldom cross by chance, as the baseline had a gap
_DRAWN_WEIGHTS = 30  # the largest of a χ² sum; the others are drawn as one gamma variable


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


def drift_p_value(view: Principal, block: range, baseline: Baseline, draws: int, seed: int) -> float:
    """`view` is the table along `frame`."""
    uncorrelated = _correlation_p_value(view, block, baseline, draws, np.random.default_rng([seed, 9]))
    return min(uncorrelated / (1 - _ORDER_SHARE), _order_p_value(view, block) / _ORDER_SHARE, 1.0)


def _correlation_p_value(
    view: Principal, block: range, baseline: Baseline, draws: int, rng: np.random.Generator
) -> float:
    """The statistic is ‖P − P̂‖²_F to first order: each covariance over its gap, which is the baseline's if known."""
    i, j = view.pairs(block)
    scales = np.sqrt(view.values[i] * view.values[j])
    gaps = np.hypot(view.values[i] - view.values[j], 2 * scales / np.sqrt(view.n))
    if (known := baseline.eigenvalues) is not None:
        known = np.r_[known, np.minimum(view.values[len(known) :], known[-1])]
        gaps = np.abs(known[i] - known[j])
    statistic = 2 * np.sum(((view.from_white @ view.from_white.T)[i, j] * scales / gaps) ** 2)
    own = np.sort(view.noise(block, gaps).weights)[::-1]
    # The baseline erred as a table of its size from this law would. If it had heavier tails, it erred more, and
    # the worst case is that this all lies in the direction of the largest noise.
    weights = own * (1 + view.n / baseline.rows)
    weights[0] += max(baseline.error - own.sum() * view.n / baseline.rows, 0)
    return float((1 + np.sum(_chi_square_sum(weights, draws, rng) >= statistic)) / (1 + draws))


def _chi_square_sum(weights: Floats, draws: int, rng: np.random.Generator) -> Floats:
    large, small = np.split(weights, [_DRAWN_WEIGHTS])
    mean, variance = small.sum() + 1e-100, 2 * np.sum(small**2) + 1e-200
    sums = rng.gamma(mean**2 / variance, variance / mean, draws)
    for weight in large:
        sums += weight * rng.standard_normal(draws) ** 2
    return sums


def _order_p_value(view: Principal, block: range) -> float:
    """The extreme of k tied variances stands about √(k − 1) standard errors out by chance."""
    steps = np.diff(np.eye(view.p), axis=0)
    scores = steps @ view.values / np.sqrt(view.variances(steps, least_ratio=1))
    crossing = max(scores[cut - 1] for cut in (block.start, block.stop) if 0 < cut < view.p)
    return float(2 * normal_tail(crossing - np.sqrt(len(block) - 1) - np.sqrt(view.p - len(block) - 1)))
