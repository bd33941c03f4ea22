"""Columns that depend on others to the precision of the file, such as c = a + b with all three rounded."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, Rows
from ngca_cli.numerics.covariance.moments import Moments, Spectrum
from ngca_cli.numerics.covariance.rank import relations

_GLANCE_ROWS, _END_GAPS = 256, 16  # a glance at the outer sixteenths spares most unrounded tables the work
_SAMPLE_ROWS = 1000  # the smallest gap among 1000 values shows a notch of 1e-5 deviations
_PRINTED_ROWS = 64  # all end in a zero once in 1e64 times
_MOST_NOTCHES, _OFF_NOTCH = 100, 0.05  # single precision moves a multiple of the least gap by less than this
_FEWEST_GAPS = 5  # so many more are multiples of the least by chance once in 1e5 times
_MOST_DIGITS = 9  # finer rounding is below the tolerance on the rank
_FEWEST_VALUES = 20  # a column with fewer is a count or a score, and exact
_FINE = 0.01  # rounding noise must be this far below the least variance that chance gives independent columns
_NOISE_EXCESS = 1.3  # errors of related columns correlate: 1.2 times the independent variance for b = 2a
_MISFIT = 1.5  # deviations of the noise beyond the worst that rounding can do, as the relation is itself estimated


@dataclass(frozen=True)
class Precision:
    """A column is rounded to a fixed notch, or to so many significant digits; both are 0 if it is exact."""

    notches: Floats
    last_digits: Floats  # the unit of the last digit, for a value from 1 to 10

    @classmethod
    def of(cls, sample: Floats) -> "Precision":
        gaps = np.diff(np.sort(sample, axis=0), axis=0)
        least = np.where(gaps > 0, gaps, np.inf).min(axis=0)
        multiples = np.minimum(gaps / least, _MOST_NOTCHES)
        is_lattice = np.all(np.abs(multiples - multiples.round()) < _OFF_NOTCH, axis=0)
        is_lattice &= np.count_nonzero(multiples % _MOST_NOTCHES, axis=0) > _FEWEST_GAPS
        decimals, last_digits = _printed_units(sample[:: max(len(sample) // _PRINTED_ROWS, 1)])
        is_measured = np.count_nonzero(gaps, axis=0) >= min(_FEWEST_VALUES, len(gaps) // 2)
        return cls(np.where(is_measured, np.where(is_lattice, least, decimals), 0), last_digits * is_measured)

    def units(self, values: Floats) -> Floats:
        """What each cell is rounded to."""
        return np.maximum(self.notches, self.last_digits * _decades(values))


def _decades(values: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        decades: Floats = 10 ** np.floor(np.log10(np.abs(values)))
    return decades


def _printed_units(values: Floats) -> tuple[Floats, Floats]:
    """For each column, the unit of its last decimal, and of its last significant digit."""
    decades = _decades(values)
    mantissas, units = values / np.where(decades > 0, decades, 1), np.zeros(values.shape)
    for unit in 10.0 ** np.arange(1 - _MOST_DIGITS, 1):
        fits = np.abs(mantissas - (mantissas / unit).round() * unit) < 1e-13
        if not fits.any():
            break
        units[fits] = unit
    return np.where(decades > 0, units * decades, np.inf).min(axis=0), units.min(axis=0)


def _may_be_rounding(spectrum: Spectrum, sample: Floats) -> bool:
    """The least gap between a column's highest or lowest values is at least the unit that they are rounded to.

    And a rounded column has ties, or few digits.
    """
    gaps = np.diff(np.sort(sample[:_GLANCE_ROWS], axis=0), axis=0)
    ends = np.array([gaps[:_END_GAPS], gaps[-_END_GAPS:]])
    is_coarse = (np.where(ends > 0, ends, np.inf).min(axis=1) / spectrum.scales).max(axis=0) ** 2 / 2 > spectrum.values[
        -1
    ]
    return bool(is_coarse.any() and (not gaps[:, is_coarse].all() or _printed_units(sample[:2, is_coarse])[1].any()))


def rounded_dependents(rows: Rows, moments: Moments, spectrum: Spectrum, sample: Floats) -> dict[int, Ints]:
    """As `rank.dependent_columns`, for relations that hold in every row to within its rounding.

    Rounding to a unit h adds noise of variance h²/12 (Sheppard 1898), and such a relation varies no more than that.
    """
    n, p = moments.count, len(moments.mean)
    limit = _FINE * (1 - np.sqrt(p / n)) ** 2  # the lower edge of Marchenko and Pastur's law
    if spectrum.values[-1] > limit * _NOISE_EXCESS or not _may_be_rounding(spectrum, sample):
        return {}
    sample = sample[:: -(-len(sample) // _SAMPLE_ROWS)]
    precision = Precision.of(sample)
    if not precision.notches.any():
        return {}
    noise = np.mean(precision.units(sample) ** 2, axis=0) / 12 / spectrum.scales**2
    is_fine = noise <= limit
    white = spectrum.vectors / np.sqrt(spectrum.values)
    shares, axes = np.linalg.eigh(white.T * (noise * is_fine) @ white)
    chance = (1 + (np.sqrt(np.sum(shares > 1 / _NOISE_EXCESS)) + 2) / np.sqrt(n)) ** 2
    null = white @ axes[:, shares * _NOISE_EXCESS * chance >= 1]
    if not null.size:
        return {}
    found = relations(np.linalg.qr(null).Q.T)
    standard = np.array(list(found.values()))
    weights, mean, spreads = (standard / spectrum.scales).T, moments.mean, np.sqrt(standard**2 @ noise)

    def breaches(block: Block) -> Ints:
        worst = precision.units(block.values) @ (np.abs(weights) * is_fine[:, None]) / 2
        counts: Ints = np.sum(np.abs((block.values - mean) @ weights) > worst + _MISFIT * spreads, axis=0)
        return counts

    others = np.abs(standard) * (np.arange(p) != np.c_[list(found)]) > spreads[:, None]
    checked = zip(found, others, rows.fold(breaches), strict=True)
    return {column: np.flatnonzero(named) for column, named, count in checked if not count}
