"""Test what is left of a table beside the directions found so far, and name the best next direction."""

from dataclasses import dataclass, replace

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.normality import evidence, pursuit
from ngca_cli.numerics.normality.calibration import Null, peak_p_values
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES, RowSums
from ngca_cli.numerics.subspace.dependence import dependences, independence_p_value

_DEPENDENCE_SHARE = 0.2  # of the false alarms


@dataclass(frozen=True)
class Candidate:
    p_value: float  # of the hypothesis that there is no further direction
    direction: Floats  # a unit vector
    is_one_row: bool = False  # it points at a single outlier

    def lifted(self, rest: Floats) -> "Candidate":
        """From the coordinates of the orthonormal rows `rest`."""
        return replace(self, direction=self.direction @ rest)


def best_peak(peaks: pursuit.Peaks, null: Null) -> Candidate:
    """Frequencies are compared by how far each one's best contrast clears what chance reaches."""
    contrasts, p_values = peaks.contrasts[:, 0] * null.n / null.p, peak_p_values(peaks, null)
    margins = contrasts - np.exp([null.critical_value(name, 0.005) for name in SEARCH_NAMES])
    best = margins.argmax() if margins.max() > 0 else np.argmin(p_values)
    return Candidate(float(min(len(p_values) * p_values.min(), 1)), peaks.directions[best, 0])


def examine(sums: RowSums, sample: Floats, rng: np.random.Generator) -> Candidate:
    """The calibrated test. The search on the `sample` names the direction, unless only the `sums` see one."""
    found = evidence.gather(sums, sample, rng)
    p_values = Null(sums.rows, sample.shape[1]).p_values(found.pivots)
    peak = best_peak(found.peaks, Null(*sample.shape))
    suspect = min(("outlier", "skew", "phi"), key=p_values.__getitem__)
    if peak.p_value < 1e-3 or p_values[suspect] > peak.p_value / 100:
        return replace(peak, p_value=p_values["remainder"])
    return Candidate(p_values["remainder"], found.suspects[suspect], suspect == "outlier")


def with_dependence(candidate: Candidate, z: Floats, rest: Floats) -> Candidate:
    directions, excesses = dependences(z, rest)
    p_value, direction = independence_p_value(excesses), directions[excesses.argmax()]
    alone, together = candidate.p_value / (1 - _DEPENDENCE_SHARE), p_value / _DEPENDENCE_SHARE
    best = replace(candidate, p_value=alone) if alone <= together else Candidate(together, direction)
    return replace(best, p_value=min(best.p_value, 1.0))
