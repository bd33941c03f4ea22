"""Which outlying rows are strays, and which are far out along a direction that other rows share.

A heartbeat, a rare group or the tail of a skewed source is signal and keeps its weight. A typo or a wild row has no
such company.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints
from ngca_cli.numerics.blocks.sampling import Extremes, joined
from ngca_cli.numerics.covariance import rank
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.dominance import may_be_dominated
from ngca_cli.numerics.covariance.moments import Moments, Spectrum, centred_product
from ngca_cli.numerics.covariance.robust import Far, Outlying, RobustFit
from ngca_cli.numerics.covariance.yardstick import Yardstick
from ngca_cli.numerics.linalg import squared_norms, unit
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.significance import false_alarm_rate

_FAR = 3.3  # robust deviations along a direction; one Gaussian row in a thousand goes farther
_COMPANY_SHARE, _LEAST_COMPANY = 0.004, 4  # of the rows: four times those that a Gaussian puts there
# Of the squared distance along a line, by which its rows may stray from it: a source bends a little (18°), and a
# group with a shape of its own fans out (35°).
_BEND, _FAN = 0.1, 0.5
_LONGEST_STEP = 2.5  # ratio of distances, past which a row is detached even from rows in its own direction
_LONGEST_GAP = 2.0  # ratio between neighbours in a tail; an exponential one seldom has more
_WITNESS_SHARE = 0.15  # of the sample, the farthest: only they can be company
_ORDINARY = 1.5  # times the noise: about the 99.9% point
_PROBES = 64  # random directions, to learn how much company chance gives
_BEYOND_CHANCE = 3  # times that
_KEPT_CELLS = 2_000_000  # of strays, which then need no further pass to be taken out
_SPANNING_ROWS = 256  # the farthest, whose lines give the shared directions
_AT_ONCE = 64  # rows


def _noise(dimensions: int) -> float:
    """The squared norm of so many Gaussian coordinates, two deviations up."""
    return float(dimensions + 2 * np.sqrt(2 * dimensions))


def _is_along(rows: Floats, along: Floats) -> np.ndarray:
    """Whether this squared part of each row is all of it, but for noise and a slight bend."""
    within: np.ndarray = squared_norms(rows) - along <= _ORDINARY * _noise(rows.shape[1] - 1) + _BEND * along
    return within


@dataclass(frozen=True)
class _Company:
    """In robustly whitened coordinates."""

    witnesses: Floats
    cells: Floats  # the unit direction in which each column's cell moves a row
    needed: Floats  # on a line, and in a fan

    @classmethod
    def of(cls, white: Floats, cells: Floats, rng: np.random.Generator) -> "_Company":
        n, p = white.shape
        order = np.argsort(-squared_norms(white), kind="stable")
        company = cls(white[order[: max(int(_WITNESS_SHARE * n), 2 * _LEAST_COMPANY)]], cells, np.zeros(2))
        probes = unit(rng.standard_normal((_PROBES, p))) * (np.sqrt(p) + 2 * _FAR)
        by_chance = np.median(np.count_nonzero(company._witnessed(probes)[1], axis=2), axis=1) * (p > 1)
        return replace(company, needed=np.maximum(max(_COMPANY_SHARE * n, _LEAST_COMPANY), _BEYOND_CHANCE * by_chance))

    def _witnessed(self, rows: Floats) -> tuple[Floats, np.ndarray]:
        """(rows, witnesses): how far out along the row each lies, squared; and whether on its line, and in its fan."""
        p, squares = rows.shape[1], squared_norms(rows)[:, None]
        along = unit(rows) @ self.witnesses.T
        along *= along
        is_other = (along < (1 - 1e-9) * squares) | (along > (1 + 1e-9) * squares)  # not the row itself, or a copy
        is_far = is_other & (along > _FAR**2)
        is_near = is_far & (along >= squares / _LONGEST_STEP**2)
        unexplained, blur = squared_norms(self.witnesses) - _noise(p - 1), 1 + (p - 1) / squares
        on_line = is_far & (along * (blur + _BEND) >= unexplained)
        return along, np.array([on_line, is_near & (along * (blur + _FAN) >= unexplained)])

    def _bonds(self, rows: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whether each row is in a line, which is a tail with no gap or a group; in a fan; and made by one cell.

        Typos in different columns can pass for a fan or a small group, so rows of the last kind need twice the group.
        """
        (along, witnessed), squares = self._witnessed(rows), squared_norms(rows)[:, None]
        is_typo = _is_along(rows, np.square(rows @ self.cells.T).max(axis=1))
        has_line, has_fan = np.count_nonzero(witnessed, axis=2) >= self.needed[:, None]
        # Only the witnesses of some line are looked at further.
        on_line = witnessed[0, has_line]
        seen, squares = on_line.any(axis=0), squares[has_line]
        along = along[has_line][:, seen] * on_line[:, seen]
        on_its_side = along * (rows[has_line] @ self.witnesses[seen].T > 0)
        chain = np.sort(np.column_stack([np.clip(on_its_side, _FAR**2, squares), squares]), axis=1)
        is_tail = np.all(chain[:, 1:] <= _LONGEST_GAP**2 * chain[:, :-1], axis=1)
        is_group = np.sum(along * _LONGEST_STEP**2 >= squares, axis=1) >= self.needed[0] * (1 + is_typo[has_line])
        has_line[has_line.copy()] = is_tail | is_group
        return has_line, has_fan, is_typo

    @cached_property
    def _span(self) -> tuple[Floats, float]:
        """The few directions that far rows share, and the squared distance to which they reach."""
        p = self.witnesses.shape[1]
        rows = np.vstack([part[self._bonds(part)[0]] for part in _few_at_a_time(self.witnesses[:_SPANNING_ROWS])])
        values, vectors = np.linalg.eigh(rows.T @ rows / max(len(rows), 1))
        span = vectors.T[values > _FAR * (1 + np.sqrt(p / max(len(rows), 1)))][::-1][: p // 2]
        return span, float(squared_norms(rows).max(initial=0))

    def shares(self, rows: Floats) -> np.ndarray:
        (in_line, in_fan, is_typo), (span, reach) = self._bonds(rows), self._span
        along = squared_norms(rows @ span.T)
        in_span = _is_along(rows, along) & (along > _FAR**2) & (along <= _LONGEST_STEP**2 * reach)
        shared: np.ndarray = in_line | ((in_span | in_fan) & ~is_typo)
        return shared


def _can_spare(data: Data, numbers: Ints) -> bool:
    """Not if too few rows would be left, or they alone vary in some direction."""
    rest = data.sample.without(numbers)
    if len(rest.numbers) == len(data.sample.numbers):
        return True
    if len(rest.numbers) <= sizes.rows_needed(data.p):
        return False
    moments = Moments.of(rest.values)
    return bool(not rank.is_constant(moments).any() and Spectrum.of(moments).values[-1] > rank.RANK_TOLERANCE)


class Strays(NamedTuple):
    outlying: Outlying
    farthest: Block  # some of their rows
    values: Floats | None = None  # of them all, if they are few


def looks_clean(data: Data, fit: RobustFit) -> bool:
    """Whether the sample has no outlier, and explains the table's covariance, so that strays are unlikely."""
    squares = fit.squares(data.sample.values)
    return bool(squares.max() <= fit.yardstick.cutoff(squares, len(squares))) and not may_be_dominated(data)


def rules_out_strays(data: Data, farthest: float, level: float) -> bool:
    """Given the largest squared norm of any whitened row."""
    return farthest <= Yardstick(data.n, data.p).quantile(false_alarm_rate(level) / data.n)


def no_strays(data: Data, fit: RobustFit, level: float) -> Strays:
    nothing = data.sample.take(slice(0))
    return Strays(fit.outlying([Far(nothing.numbers, np.zeros(0))], data.n, false_alarm_rate(level)), nothing)


def find_strays(data: Data, fit: RobustFit, level: float) -> Strays:
    """One pass over all rows."""
    n = data.n
    company = _Company.of(_white(fit, data.sample.values), unit(fit.whitener.T), data.rng(5))

    def judge(block: Block) -> tuple[list[Far], list[Ints], Extremes, list[Block]]:
        far = fit.candidates(block.numbers, fit.squares(block.values), n)
        rows = block.take(np.isin(block.numbers, far[0].numbers))
        parts = _few_at_a_time(_white(fit, rows.values))
        is_lone = ~np.concatenate([company.shares(part) if len(part) else np.zeros(0, bool) for part in parts])
        lone = rows.take(is_lone)
        is_few = lone.values.size <= _KEPT_CELLS * len(block.numbers) / n
        return (
            far,
            [lone.numbers],
            Extremes.of(lone, far[0].squares[is_lone]),
            [lone if is_few else lone.take(slice(0))],
        )

    far, lone, extremes, kept = data.quickest_rows.fold(judge)
    outlying = fit.outlying(far, n, false_alarm_rate(level))
    is_stray = np.isin(outlying.numbers, np.concatenate(lone))
    while not _can_spare(data, outlying.numbers[is_stray]):
        is_stray &= outlying.distances > _LONGEST_GAP * outlying.distances[is_stray].min()
    strays = replace(outlying, numbers=outlying.numbers[is_stray], distances=outlying.distances[is_stray])
    farthest, known = (rows.take(np.isin(rows.numbers, strays.numbers)) for rows in (extremes.rows, joined(kept)))
    return Strays(strays, farthest, known.values if len(known.numbers) == len(strays.numbers) else None)


def _few_at_a_time(rows: Floats) -> list[Floats]:
    return np.split(rows, range(_AT_ONCE, len(rows), _AT_ONCE))


def _white(fit: RobustFit, values: Floats) -> Floats:
    return centred_product(values, fit.centre, fit.whitener.T)
