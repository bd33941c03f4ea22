"""How far from Gaussian the worst projection is, measured on rows that had no say in choosing it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, merge
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.linalg import squared_norms, unit
from ngca_cli.numerics.normality import pursuit, sizes
from ngca_cli.numerics.normality.assessment import Assessment
from ngca_cli.numerics.normality.calibration import Null, peak_p_values
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES, column_powers, shape_scores
from ngca_cli.numerics.normality.marginals import Histograms, Marginal

_FOLDS = 4
_BEYOND_DOUBT = 1e-4


@dataclass(frozen=True)
class Effect:
    direction: Floats  # a unit vector, in whitened coordinates
    marginal: Marginal  # along it, in all rows
    squared_distance: float
    standard_error: float
    moment_gaps: tuple[float, float]  # the paper's D for r = 3 and 4
    column_shapes: "ColumnShapes"

    def distance(self, errors: float = 0) -> float:
        """The Wasserstein-2 distance, moved by so many standard errors of its square."""
        return float(np.sqrt(max(self.squared_distance + errors * self.standard_error, 0)))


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
        skew, tails = shape_scores(self.moments[0], self.moments[1], max(self.rows, 8))
        return skew**2 + tails**2

    def p_values(self) -> Floats:
        """D'Agostino's K², adjusted for the number of columns."""
        adjusted: Floats = np.minimum(np.exp(-self.chi_squares() / 2) * self.powers.shape[1], 1)
        return adjusted


def _worst(y: Floats, columns: Floats, peaks: pursuit.Peaks | None) -> tuple[Floats, float]:
    """The least Gaussian of the directions that chance does not explain, or else the likeliest; and its p-value."""
    scores = y @ columns.T
    shapes = ColumnShapes.of((scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-300))
    top = np.argsort(-shapes.chi_squares())[:3]
    directions, p_values = columns[top], shapes.p_values()[top]
    if peaks:
        directions = np.vstack([directions, peaks.directions[:, 0]])
        p_values = np.r_[p_values, len(SEARCH_NAMES) * peak_p_values(peaks, Null(*y.shape))]
    credible = np.flatnonzero(p_values <= max(p_values.min(), _BEYOND_DOUBT))
    best = max(credible, key=lambda k: Marginal.of(y @ directions[k]).squared_distance()[0])
    return directions[best], float(p_values[best])


def _moment_peaks(y: Floats, starts: Floats) -> Floats:
    """The directions of the largest third moment and of the largest fourth cumulant, by tensor power iteration."""
    found = []
    for order in (3, 4):
        current = unit(starts)
        for _ in range(6):
            z = current @ y.T
            image = (z * z if order == 3 else z * z * z) @ y / len(y) - 3 * (order == 4) * current
            moments = np.einsum("ij,ij->i", image, current)
            best = np.abs(moments).argmax()
            peak, current = current[best] * np.sign(moments[best]), unit(image)
        found.append(peak)
    return np.array(found)


def _cross_fitted(y: Floats, columns: Floats, worst: Floats, certain: bool, rng: np.random.Generator) -> Floats:
    """Each row's score along the worst, most skewed and most kurtotic direction, as the other rows would choose."""
    n, p = y.shape
    fold = np.argsort(np.argsort(squared_norms(y))) % _FOLDS
    scores = np.empty((3, n))
    for k in range(_FOLDS):
        seen = y[fold != k]
        if len(seen) < max(2 * p, sizes.fewest_rows(p)):  # too few to search: the columns are all there is
            directions = np.tile(_worst(seen, columns, None)[0], (3, 1))
        else:
            seen, matrix = whitened(seen)
            known = unit(np.linalg.solve(matrix, np.vstack([worst, columns]).T).T)
            if certain:  # then starting from it leaks nothing, and keeps the folds on one feature
                peaks = pursuit.climb(seen, np.tile(known[0], (len(SEARCH_NAMES), 1, 1)), 4)
            else:
                peaks = pursuit.search(seen, known[:0], rng)
            is_column = np.abs(columns @ worst) > 1 - 1e-9
            direction = known[0] if certain and is_column.any() else _worst(seen, known[1:], peaks)[0]
            starts = np.vstack([direction, peaks.directions[:, 0], squared_norms(seen) @ seen])
            directions = np.vstack([direction * np.copysign(1, direction @ known[0]), _moment_peaks(seen, starts)])
            directions = unit(directions @ matrix)
        scores[:, fold == k] = directions @ y[fold == k].T
    return scores


def measure_effect(data: Data, assessment: Assessment) -> Effect:
    found, p_values = assessment.found, assessment.p_values
    y = data.white_sample[: sizes.search_rows(data.p)]
    columns = unit(data.spectrum.root)
    worst, p_value = _worst(y, columns, found.peaks)
    directions = np.vstack([worst, _moment_peaks(y, np.array([worst, *found.suspects.values()]))])
    # One row or one column needs no search, so it can be measured as it is; and held-out rows could never
    # vouch for a lone outlier. Beyond the sample, the same goes for what all rows point to.
    plain = ("outlier", "skew", "phi") if len(y) < data.n else ("outlier",)
    clear = [found.suspects[name] for name in plain if p_values[name] < _BEYOND_DOUBT]
    if p_values["worst-column"] < _BEYOND_DOUBT:
        clear.append(columns[np.abs(assessment.sums.column_powers[1] / data.n - 3).argmax()])
        clear.append(_worst(y, columns, None)[0])
    directions = np.vstack([directions, *clear])
    scales = data.spectrum.scales * np.sqrt(1 - 1 / data.n)
    weights = directions @ data.whitener * scales

    def summarize(block: Block) -> tuple[Histograms, ColumnShapes]:
        return Histograms.of(weights.astype(block.values.dtype) @ block.values.T), ColumnShapes.of(block.values)

    histograms, shapes = data.standardized(scales).fold(summarize)
    marginals = histograms.marginals()
    # The sample chose the first three directions, so its rows come out; if few others are left, they go back in,
    # each scored without its own say.
    fair = Histograms._make(
        whole[:3] - own for whole, own in zip(histograms, Histograms.of(directions[:3] @ y.T), strict=True)
    )
    if data.n < 2 * len(y):
        fair = merge(fair, Histograms.of(_cross_fitted(y, columns, worst, p_value < _BEYOND_DOUBT, data.rng(3))))
    honest = fair.marginals() + marginals[3:]
    best = max([0, *range(3, len(honest))], key=lambda k: honest[k].squared_distance()[0])
    skewness = max(abs(marginal.skewness) for marginal in honest[1:2] + honest[3:])
    kurtosis = max(abs(marginal.excess_kurtosis) for marginal in honest[2:])
    return Effect(directions[best], marginals[best], *honest[best].squared_distance(), (skewness, kurtosis), shapes)
