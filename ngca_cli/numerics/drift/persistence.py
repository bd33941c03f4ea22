"""For time series: how many rows are worth one independent row, and a test for columns too slow to be counted."""

import numpy as np
from scipy import special

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.drift.sides import Pair

_BATCHES = 2048  # longer series are averaged down to this many points first
_TAIL = 0.05  # bursts can cluster where the rest of a series does not
_ALLOWANCE = 2  # standard errors of the estimate, which a strict level would otherwise feel
_FEWEST_FREEDOM = 3  # what the spread of one stretch of a random walk is worth


def _correlation_times(series: Floats) -> Floats:
    """Of each row of `series`: 1 + 2 Σ ρ(h), by Geyer's (1992) initial positive sequence, with the allowance."""
    size = -(-series.shape[1] // _BATCHES)
    n = series.shape[1] // size
    means = series[:, : n * size].reshape(len(series), n, size).mean(axis=2)
    spectrum = np.fft.rfft(means - means.mean(axis=1, keepdims=True), 2 * n)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[:, : n // 2 * 2] / n
    pairs = covariances[:, ::2] + covariances[:, 1::2]
    is_initial = np.cumprod(pairs > 0, axis=1)
    times = size * (2 * (pairs * is_initial).sum(axis=1) - covariances[:, 0]) / series.var(axis=1)
    # A sum over M lags has the relative variance (4M + 2)/n (Madras and Sokal 1988).
    allowed: Floats = times * (1 + _ALLOWANCE * np.sqrt((8 * is_initial.sum(axis=1) - 2).clip(0) / n))
    return allowed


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
    """For a probe's pooled sample. It is read from the baseline, since a fault that sets in midway looks persistent."""
    if not pair.is_series:
        return np.ones(2)
    source = int(not pair.baseline.is_series)
    time = correlation_time(np.split(values, [pair.split])[source])
    # Thinning a series to a share of its rows thins the sum of its autocorrelations alike.
    shares = np.array([side.share for side in pair.sides])
    scaled: Floats = 1 + (time - 1) * shares / shares[source]
    return scaled


def log_offset_tail(baseline: Floats, new: Floats, time: float) -> float:
    """Student's test with the whole new stretch as one observation: it sees a leap that no count of rows can."""
    baseline, new = baseline[~np.isnan(baseline)], new[~np.isnan(new)]
    if not len(baseline) or not len(new):
        return 0.0
    with np.errstate(all="ignore"):
        score = abs(np.median(new) - baseline.mean()) / np.hypot(baseline.std(), new.std())
    freedom = max(len(baseline) / time, _FEWEST_FREEDOM)
    return float(np.log(max(2 * special.stdtr(freedom, -score), 1e-300))) if np.isfinite(score) else 0.0
