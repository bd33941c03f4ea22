"""The best next direction in what is left of a table: by a quick climb, a full search, or the calibrated test."""

from dataclasses import dataclass, replace

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.linalg import unit
from ngca_cli.numerics.normality import evidence, pursuit
from ngca_cli.numerics.normality.calibration import Null
from ngca_cli.numerics.normality.evidence import RowSums
from ngca_cli.numerics.subspace.dependence import independence
from ngca_cli.numerics.subspace.direction_tests import as_fixed, as_searched, chi_squares
from ngca_cli.numerics.subspace.sample import Rest, Sample

_DEPENDENCE_SHARE = 0.2  # of the false alarms
_HISTOGRAM_ROWS = 2000  # to rank the plain directions
_PLAIN_KEPT = 12  # more than a count ever takes
_QUICK_STAGES = ((6, 4), (1, 6))  # (starts kept at each frequency, steps): a tenth of a search
# The search names the direction, unless its p-value is above the first and that of the sums so many times smaller.
_CLEAR_PEAK, _FAR_CLEARER = 1e-3, 100
_NEW_PART = 0.3  # of a unit direction that must lie in the rest; less is mostly rounding and noise


@dataclass(frozen=True)
class Candidate:
    p_value: float  # of the hypothesis that there is no further direction
    direction: Floats  # a unit vector
    runners_up: Floats  # other peaks, from which the next climb can start
    is_one_row: bool = False  # it points at a single outlier
    is_plain: bool = False

    def lifted(self, to_table: Floats) -> "Candidate":
        return replace(self, direction=unit(self.direction @ to_table), runners_up=unit(self.runners_up @ to_table))


def plain_directions(data: Data, sample: Sample) -> Floats:
    """The least Gaussian of the columns, their residuals on each other, and the principal components.

    They depend on the covariance alone, so under the null they are 3p fixed directions, and cost no search.
    """
    spectrum = data.spectrum
    directions = unit(np.vstack([spectrum.root, spectrum.whitener.T, spectrum.vectors.T]))
    y = sample.y[:_HISTOGRAM_ROWS].astype(np.float32)
    margins = as_fixed(chi_squares(sample.own(directions).astype(np.float32) @ y.T), len(y), 1).margins
    return directions[np.argsort(-margins, kind="stable")[:_PLAIN_KEPT]]


def _within(rest: Rest, directions: Floats) -> Floats:
    parts = directions @ rest.from_table
    return unit(parts[np.linalg.norm(parts, axis=1) > _NEW_PART])


def _starts(rest: Rest, hints: Floats) -> Floats:
    """The extreme eigenvectors of Φ, the mean of ‖y‖²y and the farthest rows, beside the `hints`."""
    sums, p = rest.sums, rest.y.shape[1]
    edges = sums.phi.spectrum[1].T[[0, 1 % p, -1, -2 % p]]
    return np.vstack([edges, sums.skew_vector, sums.extremes.rows.values[:4], _within(rest, hints)])


def _best_peak(rest: Rest, peaks: pursuit.Peaks, seek: str | None = None) -> tuple[Candidate, float]:
    """And its margin: frequencies are compared by how far each one's best contrast clears what chance reaches."""
    directions = peaks.directions[:, 0]
    found = as_searched(chi_squares(directions.astype(np.float32) @ rest.y.T, rest.times, seek), Null(*rest.y.shape))
    best = found.margins.argmax() if found.margins.max() > 0 else found.p_values.argmin()
    runners_up = peaks.directions[:, :2].reshape(-1, rest.y.shape[1])
    return Candidate(float(found.p_values[best]), directions[best], runners_up), float(found.margins[best])


def climb_quickly(rest: Rest, hints: Floats, plain: Floats) -> Candidate:
    """Short climbs from good starts. A `plain` direction stays as it is unless a climb gains more than chance would."""
    starts = _starts(rest, np.vstack([plain, hints]))
    peaks = pursuit.climb(rest.y, np.tile(starts, (len(pursuit.FREQUENCIES), 1, 1)), 0)
    for kept, steps in _QUICK_STAGES:
        earlier = peaks.best(kept)
        peaks = pursuit.climb(rest.y, earlier.directions, steps)
    best, margin = _best_peak(rest, peaks)
    if len(fixed := _within(rest, plain)):
        chi = chi_squares(fixed.astype(np.float32) @ rest.y.T, rest.times)
        found = as_fixed(chi, len(rest.y), 3 * len(rest.from_table))
        k = found.margins.argmax()
        if found.margins[k] > max(margin, 0):
            best = replace(best, p_value=float(found.p_values[k]), direction=fixed[k], is_plain=True)
    return best.lifted(rest.to_table)


def search_fully(rest: Rest, hints: Floats, rng: np.random.Generator, seek: str | None, times: int = 1) -> Candidate:
    starts = _starts(rest, hints)
    searches = [pursuit.search(rest.y, starts, rng, seek) for _ in range(times)]
    return _best_peak(rest, pursuit.Peaks.joined(searches, axis=1).best(2), seek)[0].lifted(rest.to_table)


def examine(rest: Rest, sums: RowSums, rng: np.random.Generator, seek: str | None) -> Candidate:
    """The calibrated test. The search names the direction, unless only the `sums`, perhaps of all rows, see one."""
    found = evidence.gather(sums, rest.y, rng)
    p_values = Null(sums.rows, rest.y.shape[1]).p_values(found.pivots)
    best = _best_peak(rest, found.peaks)[0]
    suspect = min(("outlier", "skew", "phi"), key=p_values.__getitem__)
    if seek == "outliers" and p_values["outlier"] < _CLEAR_PEAK:
        best = replace(best, direction=found.suspects["outlier"], is_one_row=True)
    elif best.p_value >= _CLEAR_PEAK and p_values[suspect] <= best.p_value / _FAR_CLEARER:
        best = replace(best, direction=found.suspects[suspect], is_one_row=suspect == "outlier")
    return replace(best, p_value=p_values["remainder"]).lifted(rest.to_table)


def with_dependence(candidate: Candidate, z: Floats, rest: Rest) -> Candidate:
    """Also test whether the rest follows the scores z (rows, dimensions). A scale that they share does not count."""
    white = whitened(rest.y if rest.shared_tails is None else unit(rest.y))[0]
    p_value, direction = independence(z, white)
    alone = candidate.p_value / (1 - _DEPENDENCE_SHARE)
    together = p_value / _DEPENDENCE_SHARE
    if together < alone:
        candidate = replace(candidate, direction=rest.lifted(direction), is_one_row=False)
    return replace(candidate, p_value=min(alone, together, 1.0))
