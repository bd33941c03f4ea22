"""P-values for the statistics of `evidence`, from null quantiles that `make calibration` simulated once.

The table holds, for each of some column counts and each of some row counts, a few upper quantiles of every
statistic and of every combined test. Other shapes are interpolated in log p and log(n − p). calibration.json
records the statistics that it was made for.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.distributions import normal_score, normal_tail
from ngca_cli.numerics.normality import pursuit, sizes
from ngca_cli.numerics.normality.evidence import SEARCH_NAMES

TABLE_PATH = Path(__file__).with_name("calibration.npy")
# The grid: steps of about 1.55 in p, over which cubic interpolation errs less than the simulation does.
COLUMN_COUNTS = (1, 2, 3, 4, 6, 9, 14, 22, 35, 55, 85, 128, 200, 320, 512)
ROW_POSITIONS = np.linspace(0, 1, 14)
TAIL_AREAS = np.array([0.99, 0.9, 0.5, 0.2, 0.05, 0.015, 0.003])
_TAIL_SCORES = normal_score(TAIL_AREAS)
_LAST_DROP = math.log(TAIL_AREAS[-3] / TAIL_AREAS[-1])
_LOG_COUNTS = np.log(COLUMN_COUNTS[1:]).tolist()

PAIR_NAMES = ("dot-3", "dot-4", "psi", "psi-distance")

# A test rejects on the smallest p-value of its statistics, each divided by its share of the false alarms.
# The shares are a choice: more for the statistics that see what no other does. Any would be calibrated alike.
_NORM = {"heavy": 1.5, "light": 0.5, "outlier": 0.7}
_DIRECTION = {"skew": 1.0, **dict.fromkeys(SEARCH_NAMES, 1.4)}
_COLUMNS = {"worst-column": 1.5, "column-skews": 1.5, "column-tails": 0.5}
_DOT = {"dot-3": 0.7, "dot-4": 0.4}
TESTS = {
    "norm": _NORM,
    "dot-product": _DOT,
    "direction": _DIRECTION,
    "columns": _COLUMNS,
    "overall": _NORM | _DOT | _DIRECTION | _COLUMNS | {"phi": 0.7, "psi": 0.4},
    # What is left once directions are taken out has no columns of its own, and pairs cost too much to repeat.
    "remainder": {"heavy": 0.7, "light": 0.3, "outlier": 0.7, "phi": 0.7} | _DIRECTION,
}
STATISTICS = (*_NORM, *_DIRECTION, *_COLUMNS, "phi", *PAIR_NAMES)
NAMES = (*STATISTICS, *TESTS)
# These far tails are longer than exponential. With these shares of the rate, simulated tails hold down to 0.0001.
_SLOWER_TAILS = {"worst-column": 0.65, "psi-distance": 0.6}


def most_rows(name: str) -> Callable[[int], int]:
    """For so many columns, the row count at the far end of this statistic's part of the table."""
    if name in PAIR_NAMES:
        return sizes.pair_rows
    return sizes.search_rows if name in SEARCH_NAMES else sizes.settled_rows


_REACHES = [
    (np.array([most_rows(name) is reach for name in NAMES]), reach) for reach in dict.fromkeys(map(most_rows, NAMES))
]


def row_position(n: float, p: int, most: int) -> float:
    """Where n lies, from 0 at the fewest rows to 1 at the `most`, on the scale of log(n − p)."""
    least = sizes.fewest_rows(p) - p
    return min(max(math.log((n - p) / least) / math.log((most - p) / least), 0), 1)


def combine(test: str, p_values: Mapping[str, float | Floats]) -> Floats:
    shares = TESTS[test]
    smallest = np.array([p_values[name] / share for name, share in shares.items()]).min(axis=0)
    score: Floats = -np.log(smallest * sum(shares.values()))
    return score


def tail_area(value: float | Floats, quantiles: Floats, name: str = "") -> Floats:
    """The chance of exceeding `value`. Past the last quantile the tail is taken as exponential."""
    inside = normal_tail(np.interp(value, quantiles, _TAIL_SCORES, left=-np.inf))
    beyond: Floats = inside * np.exp(np.minimum(quantiles[-1] - value, 0) * _decay(name, quantiles))
    return np.maximum(beyond, 1e-300)


def _decay(name: str, quantiles: Floats) -> float:
    return _SLOWER_TAILS.get(name, 1) * _LAST_DROP / float(quantiles[-1] - quantiles[-3])


@cache
def _table() -> Floats:
    """(name, column count, row position, tail area)"""
    table: Floats = np.load(TABLE_PATH).astype(np.float64)
    return table


@lru_cache(maxsize=256)
def _shipped(n: int, p: int) -> dict[str, Floats]:
    return interpolate(_table(), n, p)


def _cubic(nodes: list[float], at: float) -> list[float]:
    """The weight of each node in Lagrange interpolation through the four nearest."""
    first = min(max(bisect_left(nodes, at) - 2, 0), len(nodes) - 4)
    near = nodes[first : first + 4]
    weights = [math.prod((at - other) / (node - other) for other in near if other != node) for node in near]
    return [0.0] * first + weights + [0.0] * (len(nodes) - first - 4)


@dataclass(frozen=True)
class Null:
    """The null laws for tables of n rows and p columns."""

    n: int
    p: int

    def quantiles(self, name: str) -> Floats:
        return _shipped(self.n, self.p)[name]

    def p_value(self, name: str, value: float) -> float:
        return float(self.p_value_of_each(name, value))

    def p_value_of_each(self, name: str, values: float | Floats) -> Floats:
        return tail_area(values, self.quantiles(name), name)

    def p_values(self, pivots: Mapping[str, float]) -> dict[str, float]:
        """Of each statistic in `pivots`, and of each test that has all its statistics there."""
        found = {name: self.p_value(name, value) for name, value in pivots.items()}
        complete = [test for test, shares in TESTS.items() if shares.keys() <= found.keys()]
        return found | {test: self.p_value(test, float(combine(test, found))) for test in complete}

    def critical_value(self, name: str, area: float) -> float:
        quantiles = self.quantiles(name)
        inside = np.interp(normal_score(area), _TAIL_SCORES, quantiles)
        return float(inside + max(np.log(TAIL_AREAS[-1] / area), 0) / _decay(name, quantiles))


def interpolate(table: Floats, n: int, p: int) -> dict[str, Floats]:
    """The quantiles of each statistic and test."""
    # The standardized statistics have limits as n and p grow together, so the widest table stands in for wider ones.
    q = min(p, COLUMN_COUNTS[-1])
    of_rows = np.empty((len(NAMES), 1, len(ROW_POSITIONS)))
    for places, reach in _REACHES:
        position = row_position(max(min(n, reach(p)) * q / p, q + 1), q, reach(q))
        of_rows[places] = _cubic(ROW_POSITIONS.tolist(), position)
    of_columns = np.eye(len(COLUMN_COUNTS))[0] if p == 1 else np.array([0, *_cubic(_LOG_COUNTS, math.log(q))])
    by_rows = (of_columns @ table.reshape(*table.shape[:2], -1)).reshape(len(NAMES), *table.shape[2:])
    quantiles = (of_rows @ by_rows)[:, 0]
    return dict(zip(NAMES, np.maximum.accumulate(quantiles, axis=1) + 1e-9 * np.arange(len(TAIL_AREAS)), strict=True))


def peak_p_values(peaks: pursuit.Peaks, null: Null) -> Floats:
    """Of the best contrast at each frequency."""
    pivots = np.log(peaks.contrasts[:, 0] * null.n / null.p + 1e-12)
    return np.array([null.p_value(name, pivot) for name, pivot in zip(SEARCH_NAMES, pivots, strict=True)])
