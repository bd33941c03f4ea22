"""Tests of the views that need no search: each column as it is, and each principal component.

These directions depend on the covariance alone, of which whitened Gaussian rows are independent. So each view is
a Gaussian sample under the null, and looking at all of them costs only Šidák's (1967) factor.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.distributions import chi_square_sum_tail, sidak
from ngca_cli.numerics.linalg import unit
from ngca_cli.numerics.normality import shapiro
from ngca_cli.numerics.normality.evidence import column_powers, shape_scores
from ngca_cli.numerics.normality.piles import Pile, clearest_pile

_SAMPLE_SHARE = 0.5  # of a column's false alarms, where its moments over all rows take the rest


class ColumnShapes(NamedTuple):
    """Of the columns as they are, standardized but not whitened."""

    rows: int
    powers: Floats

    @classmethod
    def of(cls, standard: Floats) -> "ColumnShapes":
        return cls(len(standard), column_powers(standard))

    @property
    def moments(self) -> Floats:
        """Skewness and kurtosis."""
        return self.powers / self.rows

    def chi_squares(self) -> Floats:
        """D'Agostino's K²."""
        skew, tails = shape_scores(self.moments[0], self.moments[1], max(self.rows, 8))
        return skew**2 + tails**2


@dataclass(frozen=True)
class Views:
    directions: Floats  # whitened unit vectors: the p columns, then the p components of the correlations
    rows: int
    w: Floats  # Shapiro and Wilk's statistic of each view
    piles: dict[int, Pile]  # by column

    @classmethod
    def of(cls, data: Data) -> "Views":
        directions = np.vstack([unit(data.spectrum.root), data.spectrum.vectors.T])
        columns = np.sort(data.sample.values[: shapiro.MOST_ROWS].T)  # as given, so that ties stay exact
        components = np.sort(directions[data.p :] @ data.white_sample[: shapiro.MOST_ROWS].T)
        tied = np.flatnonzero((columns[:, 1:] == columns[:, :-1]).any(axis=1)).tolist()
        piles = {k: pile for k in tied if (pile := clearest_pile(columns[k]))}
        return cls(
            directions, columns.shape[1], np.r_[shapiro.shapiro_w(columns), shapiro.shapiro_w(components)], piles
        )

    def simulated(self, y: Floats) -> tuple["Views", ColumnShapes]:
        """The same views of other whitened rows."""
        w = shapiro.shapiro_w(np.sort(self.directions @ y[: self.rows].T))
        return Views(self.directions, self.rows, w, {}), ColumnShapes.of(y @ self.directions[: y.shape[1]].T)

    def own_p_values(self, shapes: ColumnShapes | None = None) -> Floats:
        """Of each view alone. The `shapes` of all rows add what the sample is too small to see."""
        p, own = len(self.w) // 2, shapiro.shapiro_p_values(self.w, self.rows)
        if shapes and shapes.rows > self.rows:
            moments = np.exp(-shapes.chi_squares() / 2)
            own[:p] = np.minimum(sidak(own[:p], _SAMPLE_SHARE), sidak(moments, 1 - _SAMPLE_SHARE))
        for k, pile in self.piles.items():  # Gaussian values never tie, so this spends no false alarms
            own[k] = min(own[k], pile.p_value)
        return own

    def adjusted(self, own: Floats) -> Floats:
        """For the number of columns, or of components. The k-th component counts 1/k, as structure adds variance."""
        p = len(own) // 2
        weights = 1 / np.arange(1, p + 1)
        return sidak(own, np.r_[np.full(p, 1 / p), weights / weights.sum()])

    def p_values(self, shapes: ColumnShapes | None) -> dict[str, float]:
        own = self.own_p_values(shapes)
        columns, components = np.split(self.adjusted(own), 2)
        return {
            "one-column": float(columns.min()),
            "all-columns": self._fisher_p_value(own[: len(columns)]),
            "components": float(components.min()),
        }

    def _fisher_p_value(self, own: Floats) -> float:
        """Of Fisher's sum. Two columns' skews correlate as r³ and all else less, so this errs on the safe side."""
        columns = self.directions[: len(own)]
        return chi_square_sum_tail((columns @ columns.T) ** 3, fisher_sum(own), repeats=2)


def fisher_sum(p_values: Floats) -> float:
    return float(-2 * np.log(np.maximum(p_values, 1e-300)).sum())
