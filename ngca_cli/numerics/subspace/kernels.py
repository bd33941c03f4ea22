"""Gaussian kernels, the building blocks of the score. Points are columns here: z is (dimensions, rows)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints

# Widths are in standard deviations.
NARROWEST = 0.005  # 0.3°; float32 cannot resolve much finer
_WIDE, _WIDEST = 1.2, 3.0  # of the evenly spaced kernels, which overlap to give any smooth trend; and of any
_EVEN_COUNT, _EVEN_RANGE = 7, 5.0  # those span the rows, but not far outliers
_FEWEST_ROWS_A_KERNEL = 3
_ROWS_A_QUANTILE, _QUANTILES_THROUGHOUT = 20, (16, 64)  # finer ones pay only at the ends, where edges are
_ROWS_A_BUMP, _FEW_BUMPS = 16, 40  # past so few of one width, fewer rows for each gave the same error at a higher cost
_BUMPS = (80, 160, 240)  # over the dimension, at the full, half and quarter width: more did not help on planted tables
_REACH, _PITCH = 12.0, NARROWEST / 2  # of the table that stands in for a curve


@dataclass(frozen=True)
class Kernels:
    """The functions exp(−½ ‖z − centre‖² / width²)."""

    centres: Floats  # (kernels, dimensions)
    widths: Floats  # (kernels,)

    def take(self, which: np.ndarray) -> "Kernels":
        return Kernels(self.centres[which], self.widths[which])

    def at(self, z: Floats) -> Floats:
        """(kernels, rows), in float32."""
        steepness = -0.5 / self.widths[:, None] ** 2
        if len(z) == 1:
            exponents = z.astype(np.float32) - self.centres.astype(np.float32)
            exponents *= exponents
            exponents *= steepness.astype(np.float32)
        else:
            terms = np.column_stack([-2 * self.centres, np.ones(len(self.widths)), np.sum(self.centres**2, axis=1)])
            lifted = np.vstack([z, np.einsum("ij,ij->j", z, z), np.ones(z.shape[1])], dtype=np.float32)
            exponents = (terms * steepness).astype(np.float32) @ lifted
        # Subnormal numbers would slow every later product a hundredfold.
        values: Floats = np.exp(np.clip(exponents, -20, 0, out=exponents), out=exponents)
        return values

    def mean_gradients(self, z: Floats, values: Floats) -> Floats:
        """(kernels, dimensions), given their `values` at z."""
        means = values @ np.vstack([np.ones(z.shape[1]), z]).T.astype(np.float32) / z.shape[1]
        gradients: Floats = (self.centres * means[:, :1] - means[:, 1:]) / self.widths[:, None] ** 2
        return gradients


@dataclass(frozen=True)
class Curve:
    """A function of one variable, as a weighted sum of kernels."""

    kernels: Kernels
    weights: Floats

    @classmethod
    def sparse(cls, kernels: Kernels, weights: Floats) -> "Curve":
        return cls(kernels.take(weights != 0), weights[weights != 0])

    def __call__(self, t: Floats) -> tuple[Floats, Floats]:
        """Its values and its derivative."""
        slopes = self.weights / self.kernels.widths**2
        terms = np.array([self.weights, slopes * self.kernels.centres[:, 0], slopes], np.float32)
        value, pull, push = terms @ self.kernels.at(t[None])
        return value, pull - push * t


@dataclass(frozen=True)
class Polyline:
    """A curve joined up between close points, and level far out. For many rows, looking up beats summing kernels."""

    heights: Floats
    rises: Floats

    @classmethod
    def of(cls, curve: "Curve | Polyline") -> "Polyline":
        heights = curve(np.arange(-_REACH, _REACH, _PITCH))[0]
        heights[0] = heights[1]
        return cls(heights, np.diff(heights, append=heights[-1]))

    def __call__(self, t: Floats) -> tuple[Floats, Floats]:
        place = np.clip((t + _REACH) / _PITCH, 0, len(self.heights) - 1)
        whole = np.floor(place)
        index = whole.astype(np.intp)
        rises = self.rises.take(index)
        return self.heights.take(index) + rises * (place - whole), rises / _PITCH


@lru_cache(maxsize=16)
def _knot_ranks(n: int) -> Ints:
    """(3, knots): the rank of each among n rows, and of its neighbours; at an end, the inner one twice."""
    levels, throughout = [], np.clip(n / _ROWS_A_QUANTILE, *_QUANTILES_THROUGHOUT)
    for level in range(2, max(int(np.log2(n / _FEWEST_ROWS_A_KERNEL)), 2) + 1):
        parts = 2**level
        steps = np.arange(parts + 1) if parts <= throughout else np.r_[:3, parts - 2 : parts + 1]
        levels.append(np.array([steps, np.r_[steps[1], steps[:-1]], np.r_[steps[1:], steps[-2]]]) * (n - 1) // parts)
    return np.hstack(levels)


def kernels_along(t: Floats) -> Kernels:
    """Kernels at ever finer quantiles, each as wide as the gap to its nearer neighbour; finest at both ends."""
    ordered = np.sort(t)
    even = np.linspace(max(ordered[0], -_EVEN_RANGE), min(ordered[-1], _EVEN_RANGE), _EVEN_COUNT)
    knots = ordered[_knot_ranks(len(t))]
    gaps = np.abs(knots[1:] - knots[0]).min(axis=0)
    # A kernel has no slope at its centre, so in a heap that is narrower than any kernel they stand aside by turns.
    centres = knots[0] + np.maximum(NARROWEST - gaps, 0) * (np.arange(len(gaps)) % 2 * 2 - 1)
    widths = np.concatenate([np.full(_EVEN_COUNT, _WIDE), gaps.clip(NARROWEST, _WIDEST)])
    return Kernels(np.concatenate([even, centres])[:, None], widths)


def kernels_around(z: Floats) -> Kernels:
    """Kernels of three widths at rows picked by the rank of their norm; fewer in many dimensions."""
    d, n = z.shape
    by_norm = np.argsort(np.einsum("ij,ij->j", z, z), kind="stable")
    counts = [min(share // d, n // 4, max(n // _ROWS_A_BUMP, _FEW_BUMPS)) for share in _BUMPS]
    ranks = np.concatenate([np.linspace(0, n - 1, count).astype(int) for count in counts])
    return Kernels(z.T[by_norm[ranks]], np.repeat(_WIDE / np.array([1, 2, 4]), counts) * np.sqrt(d / 2))
