"""The law of one projection, as a fine histogram that merges, and what can be read from it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.distributions import normal_score
from ngca_cli.numerics.linalg import squared_norms
from ngca_cli.numerics.normality import modes

_BINS = 4096
_DECILE_RANGE = 2.563  # of a standard Gaussian
_RARE_SHARE = 0.06  # of the rows; more far ones are a group
_UNRESOLVED = 0.05  # standard deviations: the histogram cannot show the shape of so tight a bulk


class Histograms(NamedTuple):
    """Counts and sums in bins 0.002 wide at 0 that widen outwards, so any value has one. One row a projection."""

    counts: Ints
    sums: Floats

    @classmethod
    def of(cls, z: Floats) -> "Histograms":
        """From z (projections, rows), with a standard deviation near 1."""
        bins = ((z / (4 + np.abs(z)) + 1) * (_BINS / 2 - 0.01)).astype(np.intp)
        counts = [np.bincount(row, minlength=_BINS) for row in bins]
        sums = [np.bincount(row, values, _BINS) for row, values in zip(bins, z, strict=True)]
        return cls(np.reshape(counts, (-1, _BINS)), np.reshape(sums, (-1, _BINS)))

    def marginals(self) -> list["Marginal"]:
        parts = zip(self.counts, self.sums, strict=True)
        filled = ((counts[counts > 0], sums[counts > 0]) for counts, sums in parts)
        return [Marginal.standardized(sums / counts, counts) for counts, sums in filled]


def _density(t: Floats) -> Floats:
    density: Floats = np.exp(-t * t / 2) / np.sqrt(2 * np.pi)
    return density


def _transport(points: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """The squared Wasserstein-2 distance of standardized points from N(0, 1), and the cuts between their images."""
    below = np.concatenate([[0], np.cumsum(counts)])
    cuts = -normal_score(below / below[-1])
    return 2 + 2 * points @ np.diff(_density(cuts)), cuts


def _null_mean(n: int) -> float:
    """Of that squared distance (del Barrio and others 1999); by simulation, right to within 0.2/n."""
    return math.log(math.log(max(n, 3))) / n


def distances_of(z: Floats) -> Floats:
    """`Marginal.distance` for each of z (projections, rows), which is quicker where the rows are at hand."""
    n, centred = z.shape[1], np.sort(z - z.mean(axis=1, keepdims=True))
    points = centred / np.maximum(np.sqrt(squared_norms(centred) / n), 1e-300)[:, None]
    squared: Floats = _transport(points, np.ones(n, int))[0] - _null_mean(n)
    return np.sqrt(np.maximum(squared, 0))


@dataclass(frozen=True)
class Marginal:
    """Ascending points with mean 0 and variance 1, and the rows at each."""

    points: Floats
    counts: Ints

    @classmethod
    def standardized(cls, points: Floats, counts: Ints) -> "Marginal":
        shares = counts / counts.sum()
        centred = points - shares @ points
        return cls(centred / max(np.sqrt(shares @ centred**2), 1e-300), counts)

    @classmethod
    def of(cls, z: Floats) -> "Marginal":
        return Histograms.of(((z - z.mean()) / max(z.std(), 1e-300))[None]).marginals()[0]

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    def flipped(self) -> "Marginal":
        return Marginal(-self.points[::-1], self.counts[::-1])

    def mean(self, values: Floats) -> float:
        return float(self.counts @ values / self.n)

    @property
    def skewness(self) -> float:
        return self.mean(self.points**2 * self.points)

    @property
    def excess_kurtosis(self) -> float:
        return self.mean(np.square(self.points**2)) - 3

    def quantiles(self, shares: Floats) -> Floats:
        return self.points[np.minimum(np.searchsorted(np.cumsum(self.counts), shares * self.n), len(self.points) - 1)]

    @cached_property
    def squared_distance(self) -> tuple[float, float]:
        """The squared Wasserstein-2 distance from N(0, 1), less what n Gaussian rows show, and its standard error."""
        squared, cuts = _transport(self.points, self.counts)
        # One row's influence is the transport potential, less the part that standardizing takes up.
        potential = -2 * np.concatenate([[0], np.cumsum(cuts[1:-1] * np.diff(self.points))])
        influence = potential + (1 - squared / 2) * self.points**2
        variance = self.mean((influence - self.mean(influence)) ** 2)
        return float(squared - _null_mean(self.n)), float(np.sqrt(variance / self.n + (1 / self.n) ** 2))

    @property
    def distance(self) -> float:
        return float(np.sqrt(max(self.squared_distance[0], 0)))

    def histogram(self, bins: int) -> tuple[Floats, Ints]:
        counts, edges = np.histogram(self.points, bins, weights=self.counts)
        return edges, counts.astype(int)

    def shape(self) -> str:
        """One of: discrete, outliers, clusters, skew, heavy tails, light tails."""
        low, centre, high = self.quantiles(np.array([0.1, 0.5, 0.9]))
        bulk = max(float(high - low) / _DECILE_RANGE, 1e-9)
        far = np.abs(self.points - centre) > bulk * max(float(normal_score(0.025 / self.n)), 3)
        if modes.is_discrete(self.points, self.counts):
            return "discrete"
        is_rare = self.counts[far].sum() <= _RARE_SHARE * self.n
        if far.any() and is_rare and (bulk < _UNRESOLVED or self._is_due_to(far)):
            return "outliers"
        if modes.has_split(self.points, self.counts) or modes.has_valley(self.points, self.counts, centre, bulk):
            return "clusters"
        # A skewed law has long tails as a rule: a gamma's excess kurtosis is 1.5 times its squared skewness. Chance
        # gives a squared skewness of 6/n, and seldom four times that.
        if self.skewness**2 > max(abs(self.excess_kurtosis) / 6, 24 / self.n):
            return "skew"
        return "heavy tails" if self.excess_kurtosis > 0 else "light tails"

    def _is_due_to(self, far: np.ndarray) -> bool:
        """Without the far rows the departure is less than half as large."""
        rest = Marginal.standardized(self.points[~far], self.counts[~far])
        return rest.squared_distance[0] < self.squared_distance[0] / 4
