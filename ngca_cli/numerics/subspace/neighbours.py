"""Directions that show groups: pairs of rows reweighted by their nearness, in the family of Tan and Vershynin's Ψ.

The covariance W of the differences between near neighbours estimates the scatter within groups, so Σv = λWv is
discriminant analysis without the labels (compare Art, Gnanadesikan and Kettenring 1982). Neighbours are then found
again in the metric of W.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.linalg import squared_norms

ROWS = 1000  # the cost is quadratic, and more rows left the views of real tables as they were
ROWS_WORTH_THREADS = 400
_NEAR_SHARE, _FEWEST_NEIGHBOURS = 0.05, 3  # of the rows: small enough to stay inside one of a dozen groups
_REACH_ROWS = 300  # enough to place that quantile of a row's distances
_PAIRS_AT_ONCE = 1 << 18  # a megabyte, which stays in the cache
_CLIP = 3.0  # standard deviations: a column's long tail must not set the metric
_ROUNDS = 5  # the leading plane settled in 3 to 5 on real tables
_MOST_COMPONENTS = 64  # past these, directions of little variance are noise in so few rows
# In units of (p/n) × the mean variance within groups, the size of W's own noise. The start from the columns trusts
# their variances; the whitened start is for groups in directions of little variance, and must not penalize those.
_COLUMN_RIDGE, _WHITE_RIDGE = 1.0, 0.05
STARTS = (0, 1)  # from the columns, and whitened


def _squared_distances(z: Floats) -> Iterator[tuple[slice, Floats]]:
    """From a strip of rows to every row, less their own squared norms; infinite to themselves."""
    ours, theirs = np.ones((2, len(z), z.shape[1] + 1), np.float32)
    ours[:, :-1], theirs[:, :-1], theirs[:, -1] = -2 * z, z, squared_norms(z)
    height = _PAIRS_AT_ONCE // len(z)
    for strip in (slice(start, start + height) for start in range(0, len(z), height)):
        distances = ours[strip] @ theirs.T
        np.fill_diagonal(distances[:, strip], np.inf)
        yield strip, distances


def _neighbour_count(rows: int) -> int:
    return min(max(round(_NEAR_SHARE * rows), _FEWEST_NEIGHBOURS), rows - 1)


def _within_scatter(x: Floats, z: Floats) -> Floats:
    """Half the mean of (x − x′)(x − x′)ᵀ over the pairs that are near in z."""
    n, p = x.shape
    counted = np.ones((n, p + 1), np.float32)
    counted[:, :p] = x
    sums, weights, count = np.empty_like(counted), np.ones(n), _neighbour_count(min(n, _REACH_ROWS))
    for strip, distances in _squared_distances(z):
        reach = np.sort(distances[:, -_REACH_ROWS:])[:, count - 1 : count]
        near = np.less_equal(distances, reach, out=distances)
        np.matmul(near, counted, out=sums[strip])
        weights += (1 / sums[strip, p]) @ near  # each row counts once, however many others tie with it
    cross = x.T @ (sums[:, :p] / sums[:, p:])
    scatter: Floats = ((x.T * weights) @ x - cross - cross.T) / (2 * n)
    return scatter


def _discriminants(white: Floats, variances: Floats, metric: Floats, ridge: float) -> Floats:
    """Rows of weights on whitened principal components of these `variances`, the largest λ first."""
    n = len(white)
    for _ in range(_ROUNDS):
        within = _within_scatter(white, white @ metric)
        within += np.diag(ridge * (np.diag(within) @ variances) / n / variances)
        values, vectors = np.linalg.eigh(within)
        metric = vectors / np.sqrt(np.maximum(values, 1e-6))
    return vectors.T


def clipped(standardized: Floats) -> Floats:
    return np.clip(standardized, -_CLIP, _CLIP)


def group_directions(columns: Floats, starts: Sequence[int]) -> list[Floats]:
    """From each of the `starts`, rows of weights on the `clipped` columns, the clearest groups first."""
    centred = columns - columns.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    kept = max(min(_MOST_COMPONENTS, len(centred) // 3, int(np.sum(variances > 1e-9 * variances[-1]))), 1)
    variances = np.maximum(variances[-kept:], 1e-12)
    to_white = axes[:, -kept:] / np.sqrt(variances)
    white = centred @ to_white
    metrics = (np.diag(np.sqrt(variances)), _COLUMN_RIDGE), (np.eye(kept), _WHITE_RIDGE)
    found = ordered_map(
        lambda k: _discriminants(white, variances, *metrics[k]), starts, pays=len(white) >= ROWS_WORTH_THREADS
    )
    return [weights @ to_white.T for weights in found]


def compactness(z: Floats) -> float:
    """How much nearer a row's neighbours are in the view z (rows, dimensions) than in a Gaussian one, as a log ratio.

    Gaps and edges raise it. Unlike negentropy it falls with long tails, and ties cannot make it infinite.
    """
    return float(np.log(_gaussian_spread(*z.shape) / _neighbour_spread(z)))


def _neighbour_spread(z: Floats) -> float:
    white, count = whitened(z)[0], _neighbour_count(len(z))
    total = 0.0
    for _, distances in _squared_distances(white):
        distances.partition(count - 1, axis=1)
        total += distances[:, :count].sum(dtype=float)
    return max(float(total / count + np.vdot(white, white)) / len(z), 1e-6)


@lru_cache(maxsize=64)
def _gaussian_spread(n: int, d: int) -> float:
    rng = np.random.default_rng(0)
    return float(np.mean([_neighbour_spread(rng.standard_normal((n, d))) for _ in range(1 + ROWS // 2 // n)]))
