"""The search for one hidden direction: many starts climb a bounded contrast together, in float32.

The contrast of a projection z is the squared distance of E exp(iωz) from its Gaussian value, the real and
imaginary parts each divided by their Gaussian variance. Along a fixed direction, n times it is χ²₂.
"""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.linalg import squared_norms, unit

# The lowest sees skew and tails, the highest clusters and edges.
FREQUENCIES = (0.5, 1.0, 1.5, 2.25)
# (starts kept at each frequency, steps they take): most starts are hopeless after a few steps.
STAGES = ((48, 6), (12, 6), (4, 6))
# The tangent of the widest step, times the frequency. Starts take turns: long steps find narrow peaks, and
# short ones follow weak slopes.
LONGEST_STEPS = (1.2, 3.5)
_ROWS_WORTH_THREADS = 1500  # below this, starting them costs more than they save


class Peaks(NamedTuple):
    """Where the climbs ended, best first at each frequency."""

    directions: Floats  # (frequencies, starts, columns), unit vectors
    contrasts: Floats  # (frequencies, starts)

    @classmethod
    def joined(cls, parts: list["Peaks"], axis: int) -> "Peaks":
        return cls._make(np.concatenate(arrays, axis=axis) for arrays in zip(*parts, strict=True))

    def best(self, count: int) -> "Peaks":
        order = np.argsort(-self.contrasts, axis=1, kind="stable")[:, :count]
        frequency = np.arange(len(order))[:, None]
        return Peaks(self.directions[frequency, order], self.contrasts[frequency, order])


def _gaussian_wave(omega: Floats) -> tuple[Floats, Floats, Floats]:
    """E cos ωz, and the variances of cos ωz and sin ωz once z's mean and variance are fixed."""
    square = omega.astype(np.float64) ** 2
    decay = np.exp(-square)
    cosine = (1 + decay**2) / 2 - decay * (1 + square**2 / 2)
    sine = (1 - decay**2) / 2 - decay * square
    return np.sqrt(decay), cosine, sine


_OMEGAS = np.array(FREQUENCIES)[:, None]
_MEANS, _COSINE_VARIANCES, _SINE_VARIANCES = _gaussian_wave(_OMEGAS)


def weighed(
    real: Floats, imaginary: Floats, seek: str | None = None, frequencies: slice = slice(None)
) -> tuple[Floats, Floats, Floats]:
    """From E cos ωz and E sin ωz (frequencies, directions): the contrast, and half its slope in each."""
    excess = real - _MEANS[frequencies]
    even, odd = excess / _COSINE_VARIANCES[frequencies], imaginary / _SINE_VARIANCES[frequencies]
    # Far rows squeeze the others together and raise E cos ωz; clusters empty the centre and lower it.
    if seek == "outliers":
        is_low = _OMEGAS[frequencies] <= 1
        even, odd = np.maximum(even, 0) * is_low, odd * is_low
    elif seek:
        even, odd = np.minimum(even, 0), 0 * odd
    return even * excess + odd * imaginary, even, odd


def climb(y: Floats, starts: Floats, steps: int, seek: str | None = None, frequencies: slice = slice(None)) -> Peaks:
    """Take fixed-point steps from `starts` (frequencies, starts, columns), and keep the best point of each path."""
    y = y.astype(np.float32, copy=False)
    (n, p), shape, omega = y.shape, starts.shape[:2], _OMEGAS[frequencies]
    shortness = omega / np.array(LONGEST_STEPS)[np.arange(starts.size // p) % len(LONGEST_STEPS)].reshape(shape)
    current = unit(starts)
    best, best_contrast = current.copy(), np.zeros(shape)
    cosine, sine = waves = np.empty((2, starts.size // p, n), np.float32)
    average = np.full(n, 1 / n, np.float32)
    for step in range(steps + 1):
        np.matmul((current * omega[..., None]).reshape(-1, p).astype(np.float32), y.T, out=sine)
        np.cos(sine, out=cosine)
        np.sin(sine, out=sine)
        real, imaginary = (waves.reshape(-1, n) @ average).astype(float).reshape(2, *shape)
        contrast, even, odd = weighed(real, imaginary, seek, frequencies)
        np.copyto(best, current, where=(contrast > best_contrast)[..., None])
        np.maximum(best_contrast, contrast, out=best_contrast)
        if step == steps or p == 1:
            break
        slopes = np.array([odd, -even], np.float32).reshape(2, -1).T[:, None] / n
        gradient = ((slopes @ waves.transpose(1, 0, 2))[:, 0] @ y).reshape(starts.shape)
        along = np.vecdot(gradient, current)
        across = gradient - along[..., None] * current
        # FastICA's Newton step, cut short where it would leap out of the basin that it started in.
        curvature = along + omega * (even * real + odd * imaginary)
        shortest = np.sqrt(np.vecdot(across, across)) * shortness + 1e-12
        current = unit(across + np.maximum(curvature, shortest)[..., None] * current)
    return Peaks(best, best_contrast)


def random_starts(y: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Random blends of rows picked by the rank of their norm, so that no order or basis is favoured."""
    n, p = y.shape
    by_norm = np.argsort(squared_norms(y), kind="stable")
    picked = y[by_norm[np.linspace(0, n - 1, min(n, 4 * p + 16)).astype(int)]]
    starts: Floats = rng.standard_normal((len(FREQUENCIES), count, len(picked))) @ picked
    return starts


def search(y: Floats, proposals: Floats, rng: np.random.Generator, seek: str | None = None) -> Peaks:
    """Climb from the `proposals` (rows) and from random starts, dropping the laggards stage by stage."""
    starts = random_starts(y, STAGES[0][0] + len(proposals), rng)
    starts[:, : len(proposals)] = proposals
    y = np.asfortranarray(y, np.float32)

    def race(frequencies: slice) -> Peaks:
        peaks = climb(y, starts[frequencies], STAGES[0][1], seek, frequencies)
        for kept, steps in STAGES[1:]:
            peaks = climb(y, peaks.best(kept).directions, steps, seek, frequencies)
        return peaks.best(STAGES[-1][0])

    if len(y) < _ROWS_WORTH_THREADS:
        return race(slice(None))
    return Peaks.joined(list(ordered_map(race, [slice(2), slice(2, None)])), axis=0)
