"""Shapiro and Wilk's (1965) test of many views at once, with Royston's (1992) weights and normalizing transform."""

from functools import lru_cache

import numpy as np
from numpy.polynomial.polynomial import polyval

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.distributions import normal_score, normal_tail

MOST_ROWS = 5000  # where Royston's fit ends
_COARSEST_ROUNDING = 12 / 13  # the W of a Gaussian rounded to whole deviations; a coarser column is discrete

# Royston's polynomials: in 1/√n for the two outermost weights, and in log n (n, below 12 rows) for the null law.
_END_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
_MEAN, _LOG_DEVIATION = (-1.5861, -0.31082, -0.083751, 0.0038915), (-0.4803, -0.082676, 0.0030302)
_FEW_ROWS, _FEW_BOUND = 12, (-2.273, 0.459)
_FEW_MEAN, _FEW_LOG_DEVIATION = (0.5440, -0.39978, 0.025054, -0.0006714), (1.3822, -0.77857, 0.062767, -0.0020322)


@lru_cache(maxsize=16)
def _weights(n: int) -> Floats:
    scores = -normal_score((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    ends = scores[:-3:-1] / np.linalg.norm(scores) + [polyval(n**-0.5, terms) for terms in _END_CORRECTIONS]
    inner = scores[2:-2] * np.sqrt(1 - 2 * ends @ ends) / np.linalg.norm(scores[2:-2])
    return np.concatenate([-ends, inner, ends[::-1]])


def shapiro_w(ascending: Floats) -> Floats:
    """Of each row of sorted values. Tied values share their mean weight, so that rounding is no evidence."""
    weights = _weights(ascending.shape[1])
    centred = ascending - ascending.mean(axis=1, keepdims=True)
    squares = np.vecdot(centred, centred)
    is_new = np.diff(ascending, axis=1, prepend=-np.inf) > 0
    for k in np.flatnonzero(~is_new.all(axis=1)):
        starts = np.flatnonzero(is_new[k])
        shared = np.add.reduceat(weights, starts) ** 2 / np.diff(starts, append=len(weights))
        squares[k] *= max(shared.sum(), _COARSEST_ROUNDING)
    varies = is_new[:, 1:].any(axis=1)
    return np.where(varies, (centred @ weights) ** 2 / np.where(varies, squares, 1), 1)


def shapiro_p_values(w: Floats, n: int) -> Floats:
    lack = np.log(np.maximum(1 - w, 1e-300))
    if n >= _FEW_ROWS:
        return normal_tail((lack - polyval(np.log(n), _MEAN)) / np.exp(polyval(np.log(n), _LOG_DEVIATION)))
    lack = -np.log(np.maximum(polyval(n, _FEW_BOUND) - lack, 1e-300))
    return normal_tail((lack - polyval(n, _FEW_MEAN)) / np.exp(polyval(n, _FEW_LOG_DEVIATION)))
