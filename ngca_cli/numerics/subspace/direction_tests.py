"""The evidence that single directions are not Gaussian, allowing for how they were found."""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.numerics.normality import pursuit
from ngca_cli.numerics.normality.calibration import Null, tail_area
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES

_OMEGAS = np.array(pursuit.FREQUENCIES)
_BOUNDED = _OMEGAS >= 1.5  # these contrasts follow χ²₂ even in few rows; lower ones have the long tails of moments
_CHANCE = 0.005  # the tail area at which directions found in different ways are compared
_AT_ONCE = 64  # directions
_STRETCHES = 16  # of a series, for batch means: long enough to outlast its memory, and enough to give a variance
_BATCH_ALLOWANCE = 4.0  # for that variance's own noise, which a search exploits; set on Gaussian AR series
_LONGEST_MEMORY = 0.25  # correlation between neighbouring stretches, past which their spread understates the variance


class Evidence(NamedTuple):
    """Of each direction."""

    p_values: Floats
    margins: Floats  # by how much its best χ² clears what chance reaches


def chi_squares(z: Floats, times: Ints | None = None, seek: str | None = None) -> Floats:
    """The search's contrast of z (directions, rows), as (frequencies, directions). Rows with `times` are a series."""
    z = z - z.mean(axis=1, keepdims=True)
    z = (z / np.maximum(z.std(axis=1, keepdims=True), 1e-30)).astype(np.float32)
    z = z if times is None else z[:, np.argsort(times)]
    found = []
    for part in np.split(z, range(_AT_ONCE, len(z), _AT_ONCE)):
        contrasts = pursuit.climb(part.T, np.tile(np.eye(len(part)), (len(_OMEGAS), 1, 1)), 0, seek).contrasts
        found.append(z.shape[1] * contrasts / (1 if times is None else _inflation(part)))
    return np.hstack(found)


def _inflation(z: Floats) -> Floats:
    """By how much dependence multiplies each contrast, for z in time order."""
    size = z.shape[1] // _STRETCHES
    if size < 2:
        return np.array(np.inf)
    z = z[:, : size * _STRETCHES]
    angles = _OMEGAS.astype(np.float32)[:, None] * z[:, None]
    waves = np.concatenate([np.cos(angles), np.sin(angles)], axis=1)
    design = np.stack([np.ones_like(z), z, z * z], axis=1)  # whitening has fixed the mean and the variance
    waves -= waves @ design.mT @ np.linalg.pinv(design @ design.mT, 1e-5) @ design
    means, levels = (x.reshape(*x.shape[:-1], _STRETCHES, size).mean(axis=-1) for x in (waves, z))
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
