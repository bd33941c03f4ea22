"""A first order of the rows that outliers cannot hide from, not even as a tight clump.

It is the outlyingness of Stahel (1981) and Donoho (1982) over a few telling views: the columns, the radius, and
directions of extreme skewness and kurtosis, as Peña and Prieto (2001) propose.
"""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.linalg import squared_norms, unit

_MAD_TO_SD = 1.4826  # 1/Φ⁻¹(3/4)
_STEP_IN_SD = 2.0  # in a column of mostly one value, the usual step away from it: far, yet inside every cutoff
_RARE_STEP = 3.0  # but its spread is at most so many ordinary deviations, so steps rarer than 1 in 300 stand out
_FARTHEST = 1e100  # robust deviations; squares must stay finite
_TAMED_RADIUS = 3.0  # median radii: few regular rows lie beyond
_ROW_STARTS = 12  # more found no further clumps in trials
_POWER_STEPS = 6  # the power iteration converges quadratically
_LEAST_VARIANCE = 1e-12  # of a standardized direction: above rounding error, below the rank tolerance


def medians(views: Floats) -> Floats:
    """Of each row, and always one of its values, so that ties deviate by exactly 0."""
    return np.sort(views, axis=1)[:, views.shape[1] // 2]


@dataclass(frozen=True)
class ColumnScales:
    centre: Floats
    spreads: Floats  # infinite for a column that does not vary
    is_tied: np.ndarray  # whether most rows share one value, as with a dummy or many zeros

    @classmethod
    def of(cls, values: Floats, whole: Floats | None = None) -> "ColumnScales":
        """`whole` are the deviations of the table that the rows are from, for columns in which they do not vary."""
        columns = np.ascontiguousarray(values.T)
        centre = medians(columns)
        deviations = np.abs(columns - centre[:, None])
        spreads = _MAD_TO_SD * medians(deviations)
        is_tied = spreads == 0
        for k in np.flatnonzero(is_tied):
            steps = deviations[k, deviations[k] > 0]
            if len(steps):
                spreads[k] = np.median(steps) * min(1 / _STEP_IN_SD, _RARE_STEP * np.sqrt(len(steps) / len(values)))
            else:
                spreads[k] = np.inf if whole is None else _RARE_STEP * whole[k]
        return cls(centre, spreads, is_tied)

    def standardized(self, values: Floats) -> Floats:
        z: Floats = (values - self.centre) / self.spreads
        return np.clip(z, -_FARTHEST, _FARTHEST, out=z)

    def whitening(self, z: Floats) -> tuple[Floats, Floats]:
        """The mean and a whitener of standardized rows. Tied columns get a variance of their own, so none is 0."""
        mean = np.ones(len(z)) @ z / len(z)
        centred = z - mean
        covariance = centred.T @ centred / max(len(z) - 1, 1)
        covariance += np.diag(self.is_tied + _LEAST_VARIANCE * np.maximum(np.diag(covariance), 1))
        return mean, np.linalg.inv(np.linalg.cholesky(covariance))


def outlyingness(z: Floats, scales: ColumnScales) -> Floats:
    """For each standardized row, the most robust deviations by which it stands out in any view."""
    radii = np.sqrt(squared_norms(z))
    limit = _TAMED_RADIUS * max(medians(radii[None])[0], 1)
    tamed = z * (limit / np.maximum(radii, limit))[:, None]
    mean, whitener = scales.whitening(tamed)
    y = (tamed - mean) @ whitener.T
    r = squared_norms(y)
    directions = _telling_directions(y, r, whitener @ mean) @ whitener
    views = np.vstack([directions @ z.T, np.cbrt(r)])
    views -= medians(views)[:, None]
    sizes = np.abs(views)
    spreads = np.maximum(_MAD_TO_SD * medians(sizes), _LEAST_VARIANCE)
    sizes[-1] = views[-1]  # a small radius is not outlying
    worst: Floats = np.maximum((sizes / spreads[:, None]).max(axis=0), np.abs(z).max(axis=1))
    return worst


def _telling_directions(y: Floats, r: Floats, median_to_mean: Floats) -> Floats:
    """A row of a tight clump points at it. A loose clump skews its direction, and two opposite ones give it tails."""
    y, r = y.astype(np.float32), r.astype(np.float32)
    # A tight clump draws the mean to itself, so its rows can be the nearest; those are taken more densely.
    rows = y[np.argsort(r)[((len(y) - 1) * np.linspace(0, 1, _ROW_STARTS) ** 2).astype(int)]]
    skewed: Floats = unit(np.vstack([r @ y, median_to_mean, rows], dtype=np.float32))
    tailed = skewed[-_ROW_STARTS // 3 :]
    for _ in range(_POWER_STEPS):
        scores = tailed @ y.T
        tailed = unit((scores * scores * scores) @ y / len(y) - 2 * tailed)
        skewed = unit(np.square(skewed @ y.T) @ y)
    return np.vstack([skewed, tailed, unit(rows[: _ROW_STARTS // 2])])
