"""Whether a standardized law, given as ascending points and the rows at each, falls into heaps or groups."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints

# In standard deviations: what parts two heaps, and how wide one may be. A direction that is 2° off blurs a value so.
_HEAP_GAP, _HEAP_WIDTH = 0.03, 0.1
_MOST_VALUES = 20
_LEAST_SHARE = 0.02  # of the rows, for a value or a group to count
_SCALE_FREQUENCIES = np.arange(3.5, 21, 0.05)  # 2π over the step of a scale: from four points to about a dozen
_ON_SCALE = 0.75  # the size of E exp(iωz) there, when rows lie within an eighth of a step of the scale's points
_FEWEST_ROWS = 5  # for a group to have a spread
_ONE_MODE = np.sqrt(3)  # that distance for any cut of a uniform law; other laws with one mode have less
_SPLIT_NOISE = 2.4  # over √rows of the smaller side; about one uniform sample in a hundred goes past it
_VALLEY_ERRORS, _VALLEY_DEPTH = 2.8, 0.7  # standard errors, and a ratio of heights, that a uniform law seldom reaches


def is_discrete(points: Floats, counts: Ints) -> bool:
    """Nearly all rows sit in a few tight heaps, or near the points of an even scale."""
    n, starts = counts.sum(), np.flatnonzero(np.diff(points, prepend=-np.inf) > _HEAP_GAP)
    heaps, widths = np.add.reduceat(counts, starts), np.maximum.reduceat(points, starts) - points[starts]
    tight = np.sort(heaps[(widths < _HEAP_WIDTH) & (heaps >= 3)])[::-1][:_MOST_VALUES]
    return bool(tight.sum() > 0.95 * n and tight[1:].sum() > _LEAST_SHARE * n) or _is_scale(points, counts)


def _is_scale(points: Floats, counts: Ints) -> bool:
    n = counts.sum()
    some = points[np.searchsorted(np.cumsum(counts), (np.arange(200) + 0.5) * n / 200)].astype(np.float32)
    angles = np.outer(_SCALE_FREQUENCIES.astype(np.float32), some)
    average = np.full(len(some), 1 / len(some), np.float32)
    waves = np.cos(angles) @ average + 1j * (np.sin(angles) @ average)
    best = np.abs(waves).argmax()
    steps = np.round((angles[best] - np.angle(waves[best])) / (2 * np.pi)).astype(int)
    used = np.flatnonzero(np.bincount(steps - steps.min()) >= _LEAST_SHARE * len(some))
    return bool(abs(waves[best]) > max(_ON_SCALE, 4 / np.sqrt(n)) and len(used) >= 4 and np.all(np.diff(used) == 1))


def has_split(points: Floats, counts: Ints) -> bool:
    """Some cut lies farther from the means of both its sides, for their spreads, than one mode allows."""
    sums = np.cumsum([counts, counts * points, counts * points**2], axis=1)
    sides = np.array([sums[:, :-1], sums[:, -1:] - sums[:, :-1]])
    sizes, means = sides[:, 0], sides[:, 1] / sides[:, 0]
    spreads = np.sqrt(np.maximum(sides[:, 2] / sizes - means**2, 0))
    reach = (_ONE_MODE + _SPLIT_NOISE / np.sqrt(sizes.min(axis=0))) * spreads
    is_apart = np.maximum(means[0] + reach[0], points[:-1]) < np.minimum(means[1] - reach[1], points[1:])
    return bool(np.any(is_apart & (sizes.min(axis=0) >= max(_FEWEST_ROWS, _LEAST_SHARE * counts.sum()))))


def has_valley(points: Floats, counts: Ints, centre: float, bulk: float) -> bool:
    """A smoothed histogram dips, by more than chance allows, between two peaks that both hold many rows."""
    grid = centre + np.linspace(-1, 1, 81) * max(4 * bulk, 3)
    width = max(0.6 * counts.sum() ** -0.2, 0.1) * max(bulk, 0.5)  # half of Silverman's rule, which hides modes
    exponents = np.square(np.subtract.outer(grid / width, np.clip(points / width, -1e6, 1e6), dtype=np.float32))
    height = np.exp(np.minimum(exponents, 60, out=exponents) / -2) @ counts.astype(np.float32)
    peak = np.minimum(np.maximum.accumulate(height), np.maximum.accumulate(height[::-1])[::-1])
    noise = np.sqrt((peak + height) / np.sqrt(2))
    deep = (peak - height > _VALLEY_ERRORS * noise) & (height < _VALLEY_DEPTH * peak)
    return bool(np.any(deep & (peak > _LEAST_SHARE * height.max())))
