"""The evidence that single directions are not Gaussian, allowing for how they were found."""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.linalg import squared_norms
from ngca_cli.numerics.normality import pursuit
from ngca_cli.numerics.normality.calibration import Null, tail_area
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES

_OMEGAS = np.array(pursuit.FREQUENCIES)
_BOUNDED = _OMEGAS >= 1.5  # these contrasts follow χ²₂ even in few rows; lower ones have the long tails of moments
_CHANCE = 0.005  # the tail area at which directions found in different ways are compared
_CELLS_AT_ONCE = 1 << 15  # their eight waves then stay in the cache
_STRETCHES = 16  # of a series, for batch means: long enough to outlast its memory, and enough to give a variance
_BATCH_ALLOWANCE = 4.0  # for that variance's own noise, which a search exploits; set on Gaussian AR series
_LONGEST_MEMORY = 0.25  # correlation between neighbouring stretches, past which their spread understates the variance


class Evidence(NamedTuple):
    """Of each direction."""

    p_values: Floats
    margins: Floats  # by how much its best χ² clears what chance reaches


def chi_squares(z: Floats, times: Ints | None = None, seek: str | None = None) -> Floats:
    """The search's contrast of z (directions, rows), as (frequencies, directions). Rows with `times` are a series."""
    z = z if times is None else z.take(np.argsort(times), axis=1)
    step = max(_CELLS_AT_ONCE // z.shape[1], 1)
    return np.hstack([_chi_squares(z[low : low + step], times is not None, seek) for low in range(0, len(z), step)])


def _chi_squares(z: Floats, is_series: bool, seek: str | None) -> Floats:
    n = z.shape[1]
    z = z - z.mean(axis=1, keepdims=True)
    z = (z / np.maximum(np.sqrt(squared_norms(z) / n), 1e-30)[:, None]).astype(np.float32)
    waves = np.empty((len(z), 2, len(_OMEGAS), n), np.float32)
    angles = np.multiply(_OMEGAS.astype(np.float32)[:, None], z[:, None], out=waves[:, 1])
    np.cos(angles, out=waves[:, 0])
    np.sin(angles, out=angles)
    real, imaginary = (waves @ np.full(n, 1 / n, np.float32)).transpose(1, 2, 0)
    chi: Floats = n * pursuit.weighed(real, imaginary, seek)[0]
    return chi / _inflation(z, waves.reshape(len(z), -1, n)) if is_series else chi


def _inflation(z: Floats, waves: Floats) -> Floats:
    """By how much dependence multiplies each contrast, for z and its `waves` in time order."""
    size = z.shape[1] // _STRETCHES
    if size < 2:
        return np.array(np.inf)
    z, waves = z[:, : size * _STRETCHES], waves[..., : size * _STRETCHES]
    design = np.stack([np.ones_like(z), z, z * z], axis=1)  # whitening has fixed the mean and the variance
    waves = waves - waves @ design.mT @ np.linalg.pinv(design @ design.mT, 1e-5) @ design
    average = np.full(size, 1 / size, np.float32)
    means, levels = ((x.reshape(-1, size) @ average).reshape(*x.shape[:-1], _STRETCHES) for x in (waves, z))
    ratios = size * means.var(axis=2, ddof=1) / (np.vecdot(waves, waves) / z.shape[1] + 1e-9)
    is_slow = np.vecdot(levels[:, 1:], levels[:, :-1]) / _STRETCHES > _LONGEST_MEMORY
    inflation: Floats = _BATCH_ALLOWANCE * ratios.reshape(len(z), 2, -1).max(axis=1).T
    return np.maximum(inflation, np.where(is_slow, size, 1))


def _tabulated(chi: Floats, null: Null) -> Floats:
    pivots = np.log(chi / null.p + 1e-12)
    return np.array([tail_area(row, null.quantiles(name)) for name, row in zip(SEARCH_NAMES, pivots, strict=True)])


def _reach(null: Null, area: float) -> Floats:
    reach: Floats = null.p * np.exp([null.critical_value(name, area) for name in SEARCH_NAMES])
    return reach


def _best(p_values: Floats, margins: Floats) -> Evidence:
    return Evidence(np.minimum(len(_OMEGAS) * p_values.min(axis=0), 1), margins.max(axis=0))


def as_searched(chi: Floats, null: Null) -> Evidence:
    """Against the best that a search finds in a Gaussian table, which bounds a direction however it was chosen."""
    return _best(_tabulated(chi, null), chi - _reach(null, _CHANCE)[:, None])


def as_fixed(chi: Floats, rows: int, tests: int) -> Evidence:
    """For so many `tests` of directions that were fixed in advance."""
    null, area = Null(rows, 1), _CHANCE / tests
    p_values = np.where(_BOUNDED[:, None], np.maximum(np.exp(-chi / 2), 1e-300), _tabulated(chi, null))
    return _best(tests * p_values, chi - np.where(_BOUNDED, -2 * np.log(area), _reach(null, area))[:, None])
