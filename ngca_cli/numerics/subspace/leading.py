"""Which directions come first: those in which the bulk of the rows shows the most structure.

Real tables are a little non-Gaussian everywhere, most of all in accidents of the directions with little variance. So
the axes that the search found compete with the views of `neighbours`, which also heed the columns' variances.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints, strips
from ngca_cli.numerics.covariance.survey import discrete_columns
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.linalg import in_order, squared_norms, unit
from ngca_cli.numerics.subspace import neighbours

MOST_LEADING = 4  # as many as a figure shows
_TRIMMED = 0.025  # of the rows at each end, which are not the bulk
_WINDOW = 0.05  # of the rows, as for `neighbours`
_COARSE = 0.6  # standard deviations: the width of a neighbourhood in a plane. Finer steps hardly show in it
_TURNS = np.radians(np.arange(0, 90, 2))
_FLATTERY = 3.0  # times p/n: the compactness that the whitened start gains over the other by chance, on held-out rows
_TIE = 0.05  # in compactness; the start from the columns is the steadier, and takes ties
_SAME_PLANE = 0.95  # the least cosine; the axes, which are the more precise, then stand for the view
_CLEARLY_MORE = 0.15  # compactness, about twice its standard error in 200 rows
_MOST_COMPACT = 3.0  # groups are then wholly apart, and only ties give more
_NO_GROUPS = 0.25  # compactness below which a view shows no gaps; a uniform square has 0.6
_FAR_WEAKER = 0.5  # times the axes' distance from a Gaussian, below which such a view gives way to them


def dithered(y: Floats, to_columns: Floats, rng: np.random.Generator) -> Floats:
    """With each discrete column's values blurred by half its step, as a flag or a coarse scale is no grouping."""
    columns = y[: neighbours.ROWS] @ to_columns
    discrete = discrete_columns(np.round(columns, 6))
    gaps = np.diff(np.sort(columns[:, discrete], axis=0), axis=0)
    steps = np.array([np.median(gap[gap > 1e-5]) if gap.max() > 1e-5 else 0 for gap in gaps.T])
    coarse = np.flatnonzero(steps > _COARSE)
    if not len(coarse):
        return y
    noise = rng.standard_normal((len(y), len(coarse))) * np.minimum(steps[coarse] / 2, 1)  # just fills the gaps
    spread: Floats = y + noise @ np.linalg.inv(to_columns)[np.array(discrete)[coarse]]
    return spread


def _mean_square_reach(ordered: Floats) -> Floats:
    """How far each row's nearest neighbours reach, over the best of a few windows around it."""
    n = ordered.shape[1]
    k = min(max(round(_WINDOW * n), 3), n - 1)
    padded = np.empty((len(ordered), n + 2 * k), ordered.dtype)
    padded[:, :k], padded[:, k : k + n], padded[:, k + n :] = -np.inf, ordered, np.inf
    windows = ((padded[:, a : a + n], padded[:, a + k : a + k + n]) for a in {j * k // 4 for j in range(5)})
    reach = reduce(np.minimum, (np.maximum(ordered - low, high - ordered) for low, high in windows))
    squares: Floats = squared_norms(reach) / n / (ordered.var(axis=1) + 1e-30) + 1e-6
    return squares


@lru_cache(maxsize=16)
def _gaussian(n: int) -> tuple[Floats, Floats]:
    """The quantiles that stand for n Gaussian rows, and their reach."""
    quantiles = normal_score(1 - (np.arange(n) + 0.5) / n)
    return quantiles, _mean_square_reach(quantiles[None])


def _distances_and_compactness(z: Floats) -> tuple[Floats, Floats]:
    """Of z (directions, rows): the bulk's Wasserstein-2 distance from a Gaussian's, and the compactness."""
    n = z.shape[1]
    ordered, (gaussian, gaussian_reach) = np.sort(z, axis=1), _gaussian(n)
    compactness = np.log(gaussian_reach / _mean_square_reach(ordered))
    middle = slice(int(_TRIMMED * n), n - int(_TRIMMED * n))
    bulk = ordered[:, middle] - ordered[:, middle].mean(axis=1, keepdims=True)
    correlations = bulk @ unit(gaussian[middle]) / (np.sqrt(squared_norms(bulk)) + 1e-30)
    return np.sqrt(np.maximum(2 - 2 * correlations, 0)), compactness


def bulk_structure(y: Floats, directions: Floats) -> Floats:
    """How far the middle 95% of the rows are from a Gaussian's, counting more where they show gaps and edges."""
    distances, compactness = _distances_and_compactness((directions @ y[: neighbours.ROWS].T).astype(np.float32))
    structure: Floats = distances * (1 + np.clip(compactness, 0, _MOST_COMPACT))
    return structure


def by_structure(y: Floats, axes: Floats) -> Ints:
    return np.argsort(-bulk_structure(y, axes), kind="stable")


def _turned(y: Floats, view: Floats) -> Floats:
    """The first two directions, turned within their plane if each then shows clearly more on its own."""
    if len(view) < 2:
        return view
    turns = np.array([[np.cos(_TURNS), np.sin(_TURNS)], [-np.sin(_TURNS), np.cos(_TURNS)]]).transpose(2, 0, 1)
    shown = bulk_structure(y[: neighbours.ROWS] @ view[:2].T, turns.reshape(-1, 2)).reshape(-1, 2)
    totals = np.linalg.norm(shown, axis=1)
    best = totals.argmax() if totals.max() > totals[0] + _CLEARLY_MORE else 0
    return np.vstack([turns[best][np.argsort(-shown[best], kind="stable")] @ view[:2], view[2:]])


@dataclass(frozen=True)
class Views:
    groups: Floats  # orthonormal directions
    show_more: bool  # than the axes
    rivals: list[int]  # the starts of `neighbours` that could win on other rows


@dataclass(frozen=True)
class Viewed:
    """Whitened rows in random order, as they are and `dithered`."""

    y: Floats
    blurred: Floats
    to_columns: Floats  # takes them to the standardized columns
    rows: int = neighbours.ROWS  # the leading ones, among which neighbours are sought

    def _group_views(self, starts: Sequence[int]) -> list[Floats]:
        """The weights are for clipped columns. Their scores' regression on y is the direction that shows them best."""
        found = neighbours.group_directions(neighbours.clipped(self.blurred[: self.rows] @ self.to_columns), starts)
        parts = (self.y[rows] for rows in strips(*self.y.shape))
        regression = sum(neighbours.clipped(y @ self.to_columns).T @ y for y in parts)
        return [in_order(weights[:MOST_LEADING] @ regression) for weights in found]

    def views(self, axes: Floats, starts: Sequence[int] = neighbours.STARTS) -> Views:
        """The `axes` are in order of their structure."""
        found, y = self._group_views(starts), self.blurred[: self.rows]
        compactness = np.array([neighbours.compactness(y @ view[:2].T) for view in found])
        merits = compactness - np.array(starts) * (_FLATTERY * y.shape[1] / len(y) + _TIE)
        rivals = [
            start for start, merit in zip(starts, merits, strict=True) if merit > merits.max() - 2 * _CLEARLY_MORE
        ]
        groups, ours = _turned(y, found[merits.argmax()]), compactness[merits.argmax()]
        if len(axes) == 1 and bulk_structure(y, axes)[0] > bulk_structure(y, groups[:1])[0] - _CLEARLY_MORE:
            groups = in_order(np.vstack([axes, np.delete(groups, np.abs(groups @ axes[0]).argmax(), axis=0)]))
        if len(axes) < 2 or len(groups) < 2:
            return Views(groups, True, rivals)
        is_same = np.linalg.svd(groups[:2] @ in_order(axes[:2]).T, compute_uv=False)[-1] > _SAME_PLANE
        departure, axes_departure = (_distances_and_compactness(view[:2] @ y.T)[0].max() for view in (groups, axes))
        shows_little = ours < _NO_GROUPS and departure < _FAR_WEAKER * axes_departure
        shows_less = is_same or shows_little or neighbours.compactness(y @ axes[:2].T) > ours + _CLEARLY_MORE
        return Views(groups, not shows_less, [] if shows_little else rivals)
