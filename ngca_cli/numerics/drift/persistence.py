"""For time series: how many rows are worth one independent row, and a test for columns too slow to be counted."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.moments import autocovariances
from ngca_cli.numerics.drift.sides import Pair

_BATCHES = 2048  # longer series are averaged down to this many points first
_FEWEST_MEANS = 16  # in fewer, no autocorrelation can be clear
_CLEAR = 2  # standard errors of the first autocorrelation of longer means, from which they count
_TAIL = 0.05  # bursts can cluster where the rest of a series does not
_ALLOWANCE = 2  # standard errors of the estimate, which a strict level would otherwise feel
# A calm baseline understates the time, so the new table's own may be this many times as long. It may not be longer,
# since a fault that sets in midway also looks persistent.
_BENEFIT = 4
_FREEDOM = 4  # about what the spread of one stretch of a random walk is worth; it also allows for heavy tails


def _correlation_times(series: Floats) -> Floats:
    """Of each row of `series`: 1 + 2 Σ ρ(h). A daily cycle hides a slow drift, so longer means are tried too."""
    size, times = -(-series.shape[1] // _BATCHES), np.zeros(len(series))
    means = _means(series, size)
    while not times.any() or means.shape[1] >= _FEWEST_MEANS:
        long_run, is_clear = _long_run_variances(means)
        times = np.maximum(times, np.where(is_clear | ~times.any(), size * long_run, 0) / series.var(axis=1)).clip(1)
        size, means = 2 * size, _means(means, 2)
    return times


def _means(series: Floats, size: int) -> Floats:
    n = series.shape[1] // size
    means: Floats = series[:, : n * size].reshape(len(series), n, size).mean(axis=2)
    return means


def _long_run_variances(series: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """By Geyer's (1992) initial positive sequence, with the allowance; and whether chance cannot explain the excess."""
    n = series.shape[1]
    covariances = autocovariances(series)[:, : n // 2 * 2]
    pairs = covariances[:, ::2] + covariances[:, 1::2]
    is_initial = np.cumprod(pairs > 0, axis=1)
    variances = 2 * (pairs * is_initial).sum(axis=1) - covariances[:, 0]
    # A sum over M lags has the relative variance (4M + 2)/n (Madras and Sokal 1988).
    errors = np.sqrt((8 * is_initial.sum(axis=1) - 2).clip(0) / n)
    return variances * (1 + _ALLOWANCE * errors), covariances[:, 1] > _CLEAR * covariances[:, 0] / np.sqrt(n)


def correlation_time(values: Floats) -> float:
    """The longest of those of lying below the median, in the middle half, and in either tail."""
    values = values[~np.isnan(values)]
    if len(values) < 4:
        return 1.0
    low, first, middle, third, high = np.sort(values)[
        (np.array([_TAIL, 0.25, 0.5, 0.75, 1 - _TAIL]) * len(values)).astype(int)
    ]
    flags = np.array(
        [values <= middle, values < middle, (first <= values) & (values <= third), values <= low, values >= high]
    )
    varying = flags[flags.any(axis=1) & ~flags.all(axis=1)]
    return float(_correlation_times(varying.astype(float)).max(initial=1)) if len(varying) else 1.0


def inflation(pair: Pair, values: Floats) -> Floats:
    """For a probe's pooled sample: how many rows of each table are worth one independent row."""
    if not pair.is_series:
        return np.ones(2)
    times = [correlation_time(half) for half in np.split(values, [pair.split])]
    if not pair.baseline.is_series:
        return np.array([1, times[1]])
    # Thinning a series to a share of its rows thins the sum of its autocorrelations alike.
    ratio = pair.new.share / pair.baseline.share
    expected = 1 + (times[0] - 1) * ratio
    time = np.clip(times[1], expected, _BENEFIT * expected if times[0] > 1 else expected)
    return np.array([1 + (time - 1) / ratio, time])


def log_offset_tail(baseline: Floats, new: Floats, length_ratio: float) -> float:
    """Student's test with the whole new stretch as one observation: it sees a leap that no count of rows can.

    A stretch that is `length_ratio` times as long as the baseline may wander as far as a random walk would.
    """
    baseline, new = baseline[~np.isnan(baseline)], new[~np.isnan(new)]
    if not len(baseline) or not len(new) or not np.ptp(baseline):
        return 0.0
    with np.errstate(all="ignore"):
        score = abs(np.median(new) - baseline.mean()) / (baseline.std() * np.sqrt(1 + length_ratio))
    return float(np.log(max(2 * special.stdtr(_FREEDOM, -score), 1e-300))) if np.isfinite(score) else 0.0
