"""P-values for the statistics of `evidence`, from null quantiles that `make calibration` simulated once.

The table holds, for each of some column counts and each of some row counts, a few upper quantiles of every
statistic and of every combined test. Other shapes are interpolated in log p and log(n − p). calibration.json
records the statistics that it was made for.
"""

import math
from collections.abc import Mapping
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


def most_rows(name: str, p: int) -> int:
    """The row count at the far end of this statistic's part of the table."""
    if name in PAIR_NAMES:
        return sizes.pair_rows(p)
    return sizes.search_rows(p) if name in SEARCH_NAMES else sizes.settled_rows(p)


def row_position(n: float, p: int, most: int) -> float:
    """Where n lies, from 0 at the fewest rows to 1 at the `most`, on the scale of log(n − p)."""
    least = sizes.fewest_rows(p) - p
    return float(np.clip(np.log((n - p) / least) / np.log((most - p) / least), 0, 1))


def combine(test: str, p_values: Mapping[str, float | Floats]) -> Floats:
    shares = TESTS[test]
    smallest = np.min([np.maximum(p_values[name], 1e-300) / share for name, share in shares.items()], axis=0)
    score: Floats = -np.log(smallest * sum(shares.values()))
    return score


def tail_area(value: float | Floats, quantiles: Floats, name: str = "") -> Floats:
    """The chance of exceeding `value`. Past the last quantile the tail is taken as exponential."""
    inside = normal_tail(np.interp(value, quantiles, _TAIL_SCORES))
    beyond = TAIL_AREAS[-1] * np.exp(-_decay(name, quantiles) * np.maximum(value - quantiles[-1], 0))
    return np.where(value > quantiles[-1], np.maximum(beyond, 1e-300), np.where(value < quantiles[0], 1.0, inside))


def _decay(name: str, quantiles: Floats) -> float:
    return float(_SLOWER_TAILS.get(name, 1) * np.log(TAIL_AREAS[-3] / TAIL_AREAS[-1]) / (quantiles[-1] - quantiles[-3]))


@cache
def _table() -> Floats:
    """(name, column count, row position, tail area)"""
    table: Floats = np.load(TABLE_PATH).astype(np.float64)
    return table


@lru_cache(maxsize=1024)
def _shipped(name: str, n: int, p: int) -> Floats:
    return interpolate(_table(), name, n, p)


def _cubic(nodes: Floats, values: Floats, at: float) -> Floats:
    """Lagrange interpolation of `values`, along their first axis, through the four nearest nodes."""
    first = int(np.clip(np.searchsorted(nodes, at) - 2, 0, len(nodes) - 4))
    near = nodes[first : first + 4].tolist()
    weights = [math.prod((at - other) / (node - other) for other in near if other != node) for node in near]
    blend: Floats = values[first : first + 4].T @ np.array(weights)
    return blend.T


@dataclass(frozen=True)
class Null:
    """The null laws for tables of n rows and p columns."""

    n: int
    p: int

    def quantiles(self, name: str) -> Floats:
        return _shipped(name, self.n, self.p)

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


def interpolate(table: Floats, name: str, n: int, p: int) -> Floats:
    by_columns = table[NAMES.index(name)]
    rows = float(min(n, most_rows(name, p)))
    if p > COLUMN_COUNTS[-1]:
        # The standardized statistics have limits as n and p grow together, so the widest table stands in.
        rows, p = max(rows * COLUMN_COUNTS[-1] / p, COLUMN_COUNTS[-1] + 1), COLUMN_COUNTS[-1]
    by_rows = by_columns[0] if p == 1 else _cubic(np.log(COLUMN_COUNTS[1:]), by_columns[1:], np.log(p))
    quantiles = _cubic(ROW_POSITIONS, by_rows, row_position(rows, p, most_rows(name, p)))
    rising: Floats = np.maximum.accumulate(quantiles) + 1e-9 * np.arange(len(quantiles))
    return rising


def peak_p_values(peaks: pursuit.Peaks, null: Null) -> Floats:
    """Of the best contrast at each frequency."""
    pivots = np.log(peaks.contrasts[:, 0] * null.n / null.p + 1e-12)
    return np.array([null.p_value(name, pivot) for name, pivot in zip(SEARCH_NAMES, pivots, strict=True)])
