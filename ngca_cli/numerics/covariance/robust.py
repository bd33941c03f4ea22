"""A mean and covariance that a quarter of bad rows cannot move, and the rows that lie too far from them.

The least outlying rows form a core, a concentration step (Rousseeuw and Van Driessen 1999) tightens it, and it
grows to all the rows that it explains. On a clean table that is every row, and the fit is the ordinary one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, strips
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.clumps import clump_around
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.outlyingness import ColumnScales, outlyingness
from ngca_cli.numerics.covariance.yardstick import USUAL_ALPHA, Yardstick, loosest_tail
from ngca_cli.numerics.distributions import trimmed_variance
from ngca_cli.numerics.linalg import squared_norms

_FITTED_ROWS, _ROWS_PER_COLUMN = 5000, 6  # the larger counts; more rows would move a cutoff by about 1%
_BAD_SHARE, _SHARE_ERRORS = 0.25, 1.5  # the fit survives this share, and so many standard errors more in a sample
_MOST_OUTLIERS = (0.28, 0.36)  # bounds on that sum; any more rows are a group of the table's own
_CORE_MARGIN = 0.02  # so that a group just too large is still seen whole
_OUTSIDE_GROUPS = 0.1  # a core without this share holds a good part of any such group
_CONCENTRATED_COLUMNS = 200  # in wider tables half the rows give too rough a covariance to repay the step
_GROWTH_STEPS = 8  # Gaussian cores settle in 3; long tails gain under 0.1% of the rows a step after 8


@dataclass(frozen=True)
class RobustFit:
    centre: Floats
    whitener: Floats  # W(x − centre) is white on the regular rows
    yardstick: Yardstick
    fitted: Ints  # the places of the rows that gave the centre and the whitener

    @classmethod
    def of(cls, values: Floats, deviations: Floats | None = None) -> "RobustFit":
        """Of complete rows in any order. Of a tall array it takes evenly spaced ones."""
        n, p = values.shape
        places = np.linspace(0, n - 1, min(n, max(_FITTED_ROWS, _ROWS_PER_COLUMN * p))).astype(int)
        values = values if len(places) == n else values[places]
        scales = ColumnScales.of(values, deviations)
        z = scales.standardized(values)
        core = _regular_core(z, scales)
        centre = scales.centre + np.where(np.isfinite(scales.spreads), scales.spreads, 0) * core.mean
        return cls(centre, core.whitener / scales.spreads, core.yardstick, places[core.inside])

    @classmethod
    def of_sample(cls, data: Data) -> "RobustFit":
        return cls.of(data.sample.values, data.spectrum.scales)

    def squares(self, values: Floats) -> Floats:
        parts = (values[rows] - self.centre for rows in strips(*values.shape))
        return np.concatenate([squared_norms((self.whitener @ part.T).T) for part in parts])

    def distances(self, values: Floats) -> Floats:
        return np.sqrt(self.squares(values))

    def tails(self, squares: Floats, is_fitted: np.ndarray) -> Floats:
        """For each row, the chance that a regular one lies farther out."""
        return self.yardstick.tail(np.where(is_fitted, self.yardstick.left_out(squares), squares))

    def candidates(self, numbers: Ints, squares: Floats, n: int) -> list["Far"]:
        """One block's rows that may be outliers among n. Lists merge by `+`."""
        far = squares > self.yardstick.quantile(loosest_tail(n))
        return [Far(numbers[far], squares[far])]

    def outlying(self, candidates: list["Far"], n: int, alpha: float = USUAL_ALPHA) -> "Outlying":
        """At most the share `alpha` of Gaussian tables get any row named."""
        squares = np.concatenate([far.squares for far in candidates])
        return self.beyond(candidates, self.yardstick.cutoff(squares, n, alpha))

    def beyond(self, candidates: list["Far"], cutoff: float) -> "Outlying":
        """Given the squared `cutoff`."""
        numbers, squares = map(np.concatenate, zip(*candidates, strict=True))
        order = np.lexsort((numbers, -squares))[: np.count_nonzero(squares > cutoff)]
        return Outlying(self, numbers[order], np.sqrt(squares[order]), cutoff**0.5)


class Far(NamedTuple):
    numbers: Ints
    squares: Floats


class FarRows(NamedTuple):
    """What a pass collects: all rows that may be outliers, and the values of the farthest."""

    candidates: list[Far]
    farthest: Extremes

    @classmethod
    def of(cls, block: Block, fit: RobustFit, n: int) -> "FarRows":
        squares = fit.squares(block.values)
        return cls(fit.candidates(block.numbers, squares, n), Extremes.of(block, squares))


@dataclass(frozen=True)
class Outlying:
    fit: RobustFit
    numbers: Ints  # the farthest first
    distances: Floats
    cutoff: float


def find_outliers(data: Data, fit: RobustFit | None = None) -> Outlying:
    """Takes one pass over all rows, or none if the sample is the table. `fit` is that of the sample, if at hand."""
    fit = fit or RobustFit.of_sample(data)
    return fit.outlying(far_rows(data, fit).candidates, data.n)


def far_rows(data: Data, fit: RobustFit) -> FarRows:
    n = data.n  # the closure must not carry the sample to a worker
    return data.quickest_rows.fold(lambda block: FarRows.of(block, fit, n))


def outliers_among(values: Floats) -> Outlying:
    """Of any array in memory. The `numbers` are places in it, from 0."""
    fit, n = RobustFit.of(values), len(values)
    return fit.outlying(fit.candidates(np.arange(n), fit.squares(values), n), n)


@dataclass(frozen=True)
class _Core:
    inside: np.ndarray
    mean: Floats
    whitener: Floats
    white: Floats  # every row
    squares: Floats  # of every row, as if it had been left out
    yardstick: Yardstick

    @classmethod
    def of(cls, z: Floats, scales: ColumnScales, inside: np.ndarray) -> "_Core":
        rows = z[inside]
        mean, whitener = scales.whitening(rows)
        white = (z - mean) @ whitener.T
        gaussian, squares = Yardstick(*rows.shape), squared_norms(white)
        squares[inside] = gaussian.left_out(squares[inside])
        return cls(
            inside, mean, whitener, white, squares, gaussian.stretched_to(np.sort(squares[inside])).past_crowds(squares)
        )

    def explained(self, *, is_trimmed: bool) -> np.ndarray:
        """A core that was cut to size is too tight, by a factor that is known for Gaussian rows."""
        n = len(self.squares)
        variance = trimmed_variance(self.inside.mean(), len(self.mean)) if is_trimmed else 1
        squares = self.squares * variance
        within: np.ndarray = squares <= self.yardstick.cutoff(squares, n)
        if not self.yardstick.is_long_tailed:
            within &= ~clump_around(self.white * variance**0.5, ~within)
        return within


def _nearest(scores: Floats, count: int) -> np.ndarray:
    within: np.ndarray = scores <= np.partition(scores, count - 1)[count - 1]
    return within


def _regular_core(z: Floats, scales: ColumnScales) -> _Core:
    n, p = z.shape
    most = np.clip(_BAD_SHARE + _SHARE_ERRORS * np.sqrt(_BAD_SHARE * (1 - _BAD_SHARE) / n), *_MOST_OUTLIERS)

    def without(share: float, scores: Floats) -> _Core:
        return _Core.of(z, scales, _nearest(scores, min(max(n - int(share * (n - p)), p + 3), n)))

    scores = outlyingness(z, scales)
    scores = without(0.5, scores).squares if p <= _CONCENTRATED_COLUMNS else scores
    core = _grown(without(most + _CORE_MARGIN, scores), z, scales)
    return core if core.inside.mean() >= 1 - most else _grown(without(_OUTSIDE_GROUPS, scores), z, scales)


def _grown(core: _Core, z: Floats, scales: ColumnScales) -> _Core:
    for step in range(_GROWTH_STEPS):
        inside = core.explained(is_trimmed=step == 0)
        if np.array_equal(inside, core.inside) or inside.sum() < z.shape[1] + 3:
            break
        core = _Core.of(z, scales, inside)
    return core
