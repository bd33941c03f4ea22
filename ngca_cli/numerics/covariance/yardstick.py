"""How far out a regular row may lie: as far as a Gaussian row, or as the table's own tail leads one to expect."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.distributions import beta_quantile, beta_tail

USUAL_ALPHA = 0.05  # the share of Gaussian tables with a row named, for analyses that have no level
_MARGIN = 0.8  # of that share is spent; choosing the core takes up the rest
_FALSE_DISCOVERIES = 0.01  # the share of regular rows among those named (Benjamini and Hochberg 1995)
_FALSE_PER_ROOT = 0.1  # and at most this times √named, so that losing them shifts no variance by its standard error
_ANCHORS = np.array([0.5, 0.1])  # the tail areas that measure the table's own tail: far out, yet on many rows
_STRETCH_ERROR = 1.5  # over √rows: about one standard error of the stretch on Gaussian rows
_LONG_TAILED = 1.2  # a stretch that scattered outliers do not give to Gaussian rows
_JUST_PAST = 2.0  # times the cutoff's distance: a gap that wide parts outliers from any tail
_CROWD_SHARE, _CROWD_ROWS = 0.04, 8  # the larger counts; a fitted tail leaves up to 2% of the rows there
_STRETCH_STEP = 1.1  # moves a cutoff by about a tenth


@dataclass(frozen=True)
class Yardstick:
    """The law of a new row's squared distance from the mean and covariance of `rows` rows.

    For Gaussian rows it is Hotelling's. For a table with a longer tail, its logarithm is stretched about `anchor`.
    """

    rows: int
    p: int
    stretch: float = 1.0
    anchor: float = 1.0  # the table's own quantile at the last of `_ANCHORS`

    def stretched_to(self, ascending: Floats) -> "Yardstick":
        """Given the squared distances of regular rows."""
        own = np.maximum(ascending[((1 - _ANCHORS) * (len(ascending) - 1)).astype(int)], 1e-300)
        gaussian = self._gaussian_quantile(_ANCHORS)
        stretch = np.log(own[1] / own[0]) / np.log(gaussian[1] / gaussian[0]) - _STRETCH_ERROR / len(ascending) ** 0.5
        return Yardstick(self.rows, self.p, max(float(stretch), 1.0), float(own[1]))

    def past_crowds(self, squares: Floats) -> "Yardstick":
        """Many rows just past the cutoff of a long-tailed table are more of that tail, so it is stretched further."""
        crowd, yardstick = max(_CROWD_SHARE * len(squares), _CROWD_ROWS), self
        while yardstick.is_long_tailed:
            cutoff = yardstick.cutoff(squares, len(squares))
            if np.count_nonzero((squares > cutoff) & (squares <= _JUST_PAST**2 * cutoff)) <= crowd:
                break
            yardstick = replace(yardstick, stretch=yardstick.stretch * _STRETCH_STEP)
        return yardstick

    @property
    def is_long_tailed(self) -> bool:
        return bool(self.stretch > _LONG_TAILED + 2 * _STRETCH_ERROR / self.rows**0.5)

    def tail(self, squares: Floats) -> Floats:
        """The chance that a regular row lies farther out."""
        if self.stretch > 1:
            as_gaussian = self._gaussian_quantile(_ANCHORS[1]) * (squares / self.anchor) ** (1 / self.stretch)
            squares = np.minimum(squares, as_gaussian)
        return beta_tail(self.p / 2, self._freedom / 2, squares / (squares + self._unit))

    def quantile(self, tail: float) -> float:
        gaussian, at_anchor = self._gaussian_quantile([tail, _ANCHORS[1]])
        if self.stretch == 1:
            return float(gaussian)
        return float(max(gaussian, self.anchor * (gaussian / at_anchor) ** self.stretch))

    def left_out(self, squares: Floats) -> Floats:
        """For rows that are among the fitted ones: their squared distances had each been left out."""
        leverage = np.minimum(squares * self.rows / (self.rows - 1) ** 2, 1 - 1e-12)
        out: Floats = (self._unit + self._unit / self._freedom) * leverage / (1 - leverage)
        return out * (self._freedom - 1) / (self._freedom + 1)

    def cutoff(self, squares: Floats, n: int, alpha: float = USUAL_ALPHA) -> float:
        """The squared distance past which rows are outliers, given the largest `squares` among n rows."""
        farthest = np.sort(squares[squares > self.quantile(loosest_tail(n))])[::-1]
        allowed = _false_rows(np.arange(1, len(farthest) + 1)) / n
        tails = self.tail(farthest)
        gate = _MARGIN * min(alpha, USUAL_ALPHA) / n
        if not len(tails) or tails[0] > gate:
            return self.quantile(gate)
        return self.quantile(allowed[np.flatnonzero(tails <= allowed)[-1]])

    @property
    def _freedom(self) -> int:
        return max(self.rows - self.p, 1)

    @property
    def _unit(self) -> float:
        return (self.rows**2 - 1) / self.rows

    def _gaussian_quantile(self, tail: ArrayLike) -> Floats:
        rest = 1 - beta_quantile(self.p / 2, self._freedom / 2, np.asarray(tail))
        squares: Floats = self._unit * (1 - rest) / np.maximum(rest, 1e-300)
        return squares


def _false_rows(named: ArrayLike) -> Floats:
    """How many regular rows may be expected among so many named."""
    count = np.asarray(named)
    allowed: Floats = np.maximum(
        _MARGIN * USUAL_ALPHA, np.minimum(_FALSE_DISCOVERIES * count, _FALSE_PER_ROOT * count**0.5)
    )
    return allowed


def loosest_tail(n: int) -> float:
    """No row among n is named whose tail area is larger."""
    return float(_false_rows(n)) / n
