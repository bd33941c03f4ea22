"""Whether a few rows make a covariance what it is, and values that look like codes for "missing"."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.outlyingness import ColumnScales
from ngca_cli.numerics.covariance.robust import RobustFit
from ngca_cli.numerics.distributions import beta_quantile
from ngca_cli.numerics.linalg import squared_norms

DOMINANT_SHARE = 0.5  # of the variance along some direction: more than all other rows together
_SCREENED_ROWS, _ROWS_PER_COLUMN = 1000, 4  # the larger counts; a halved variance then stands clear of chance
_SWOLLEN = 2.0  # a column's deviation over its robust spread; an exponential column has 1.4
_FAR_ROWS = 0.01  # the Gaussian rows that the screen expects to set aside, in all
_CODE_GAP = 5.0  # deviations of the other values between them and a code; no continuous tail leaves such a gap
_DISTINCT_OTHERS = 3  # beside fewer values, a far one is a category of its own


def may_be_dominated(data: Data) -> bool:
    """A quick look at part of the sample, which spares clean tables the robust fit."""
    values, n, p = data.sample.values[: max(_SCREENED_ROWS, _ROWS_PER_COLUMN * data.p)], data.n, data.p
    if n < p + 3:
        return False
    scales = ColumnScales.of(values)
    if np.any(data.moments.deviations > _SWOLLEN * scales.spreads):
        return True
    y = (values - data.moments.mean) @ data.whitener.T
    limit = (n - 1) * beta_quantile(p / 2, (n - p - 1) / 2, np.asarray(_FAR_ROWS / len(y)))
    near = y[squared_norms(y) <= limit]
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
