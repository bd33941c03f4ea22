"""Whether a few rows make a covariance what it is, and values that look like codes for "missing"."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.robust import RobustFit
from ngca_cli.numerics.covariance.yardstick import Yardstick
from ngca_cli.numerics.distributions import beta_quantile
from ngca_cli.numerics.linalg import squared_norms

DOMINANT_SHARE = 0.5  # of the variance along some direction: more than all other rows together
_SCREENED_ROWS, _ROWS_PER_COLUMN = 1000, 4  # the larger counts; a halved variance then stands clear of chance
_QUARTILES_APART = 1.349  # deviations, in a Gaussian column
_SWOLLEN = 3.0  # a column's deviation over its robust spread; a lognormal column has 2
_FAR_ROWS = 0.01  # the Gaussian rows that the screen expects to set aside, in all
_CODE_GAP = 5.0  # deviations of the other values between them and a code; no continuous tail leaves such a gap
_DISTINCT_OTHERS = 3  # beside fewer values, a far one is a category of its own


def may_be_dominated(data: Data) -> bool:
    """A quick look at part of the sample, which spares clean tables the robust fit, skewed ones too."""
    values = data.sample.values[: max(_SCREENED_ROWS, _ROWS_PER_COLUMN * data.p)]
    return data.n >= data.p + 3 and (_has_odd_column(values, data) or _shrinks_without_far_rows(values, data))


def _has_odd_column(values: Floats, data: Data) -> bool:
    """One whose deviation is far above its robust spread, or that has a far value twice. Masking hides neither."""
    ordered = np.sort(np.ascontiguousarray(values[:_SCREENED_ROWS].T))
    quarter = len(ordered.T) // 4
    low, high = ordered[:, quarter], ordered[:, -1 - quarter]
    spreads = np.where(high > low, (high - low) / _QUARTILES_APART, np.inf)
    far_low = (ordered[:, 0] == ordered[:, 1]) & (low - ordered[:, 0] > _CODE_GAP * spreads)
    far_high = (ordered[:, -1] == ordered[:, -2]) & (ordered[:, -1] - high > _CODE_GAP * spreads)
    return bool(np.any(far_low | far_high | (data.spectrum.scales > _SWOLLEN * spreads)))


def _shrinks_without_far_rows(values: Floats, data: Data) -> bool:
    n, p = data.n, data.p
    y = data.white(values)
    squares = squared_norms(y)
    limit = (n - 1) * beta_quantile(p / 2, (n - p - 1) / 2, np.asarray(_FAR_ROWS / len(y)))
    if squares.max() > limit and (own := Yardstick(n, p).stretched_to(np.sort(squares))).is_long_tailed:
        limit = np.asarray(own.quantile(_FAR_ROWS / len(y)))
    near = y[squares <= limit]
    if len(near) == n or len(near) <= p:
        return len(near) < n
    # The lower edge of Wachter's law, for a part of the very rows that were whitened.
    edge = (np.sqrt(1 - p / n) - np.sqrt(p / len(near) * (1 - len(y) / n))) ** 2 if len(y) < n else 1
    return bool(np.linalg.eigvalsh(near.T @ near / len(near))[0] < (1 - DOMINANT_SHARE) * edge)


def outlying_share(data: Data, fit: RobustFit) -> float:
    """The largest share of the variance along any direction that the fit's regular rows do not account for."""
    ratios = fit.whitener @ data.spectrum.root
    chance = 1 if data.is_held else (1 - np.sqrt(data.p / len(fit.fitted))) ** 2
    regular = len(fit.fitted) / data.n if data.is_held else 1
    return float(1 - regular / (chance * np.linalg.eigvalsh(ratios @ ratios.T)[-1]))


def missing_codes(sample: Floats) -> list[tuple[int, float]]:
    """Columns whose least or greatest value recurs far from all the others, each with that value."""
    codes = []
    for ends in (sample.min(axis=0), sample.max(axis=0)):
        is_end = sample == ends
        for k in np.flatnonzero(np.count_nonzero(is_end, axis=0) > 1):
            others = sample[~is_end[:, k], k]
            is_far = len(others) and np.abs(others - ends[k]).min() > _CODE_GAP * others.std()
            if is_far and len(np.unique(others)) >= _DISTINCT_OTHERS:
                codes.append((int(k), float(ends[k])))
    return sorted(codes)
