"""Numbers that are not data: counters, empty columns and rows of totals.

The first rows raise the suspicion, and only the suspects are then read to the end.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.scan.scanning import Scanner
from ngca_cli.tables.source import Part, Positions, TableBlock

MIN_COUNTER_ROWS = 5
STEP_TOLERANCE = 0.05  # of a step: times such as k/256 are written rounded
TOTAL_TOLERANCE = 1e-3  # of a total: a spreadsheet adds the exact values and saves rounded ones


class Counter(NamedTuple):
    step: float
    origin: float  # where it restarts

    def moves(self, column: Floats) -> Floats:
        """How many moves from row to row there are, and how many are steps, restarts and repeats."""
        column = column[np.isfinite(column)]
        changes, slack = np.diff(column), STEP_TOLERANCE * abs(self.step)
        steps = np.abs(changes - self.step) <= slack
        restarts = (np.abs(column[1:] - self.origin) <= slack) & (changes / self.step < -1.5)
        return np.array([len(changes), steps.sum(), restarts.sum(), (changes == 0).sum()], float)


def _only_counts(moves: Floats) -> bool:
    """Steps and restarts alone, or nearly all steps, as when some rows were deleted. Measurements repeat."""
    total, steps, restarts, repeats = moves
    return bool(not repeats and (steps >= 0.9 * total or (steps + restarts == total and steps >= 0.6 * total)))


def suspected_counters(head: Floats, positions: Positions) -> dict[int, Counter]:
    """The columns that only count in the first rows, the last of which may be a total."""
    head = head[:-1]
    if len(head) < MIN_COUNTER_ROWS - 1:
        return {}
    suspects = {}
    with np.errstate(all="ignore"):
        changes = np.diff(head, axis=0)
        steps = np.sort(changes, axis=0)[len(changes) // 2]
        even = (np.abs(changes - steps) < STEP_TOLERANCE * np.abs(steps)).mean(axis=0) >= 0.6
        for place in np.flatnonzero(even).tolist():
            column = head[:, place]
            counter = Counter(steps[place], float(np.nanmin(column) if steps[place] > 0 else np.nanmax(column)))
            if _only_counts(counter.moves(column)):
                suspects[positions[place]] = counter
    return suspects


def confirm_labels(scanner: Scanner, counters: dict[int, Counter], blank: Positions) -> dict[int, str]:
    """The reason for each suspect that counts, or is empty, all the way."""
    if not counters and not blank:
        return {}

    def summarize(_: Part, block: TableBlock) -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            moves = [counter.moves(block.values[:, place]) for place, counter in enumerate(counters.values())]
        return np.array(moves), (~np.isnan(block.values[:, len(counters) :])).sum(axis=0)

    moves, filled = scanner.fold([*counters, *blank], summarize, "Checking columns")
    reasons = {position: "counter" for position, found in zip(counters, moves, strict=True) if _only_counts(found)}
    return reasons | {position: "empty" for position, count in zip(blank, filled, strict=True) if not count}


class _Sums(NamedTuple):
    origin_start: int
    last_number: int
    last: Floats
    totals: Floats  # (3, columns): the sums, and how many cells are positive and how many negative


def find_totals(scanner: Scanner, positions: Positions) -> list[int]:
    """The numbers of the rows that end a file and hold the sums of most of its columns."""
    width = len(positions)
    probes = sorted({positions[0], positions[width // 2]})
    matches = _sum_matches(scanner, probes, width)
    if width > len(probes) and any(matches.values()):
        matches = _sum_matches(scanner, positions, width)
    return [number for number, count in matches.items() if count > width / 2]


def _sum_matches(scanner: Scanner, positions: Positions, width: int) -> dict[int, int]:
    """For the last row of each file, in how many of these columns it is the sum of the rows above."""

    def summarize(part: Part, block: TableBlock) -> list[_Sums]:
        columns = np.ascontiguousarray(block.values.T)
        with np.errstate(all="ignore"):
            totals = np.array([np.nansum(columns, axis=1), (columns > 0).sum(axis=1), (columns < 0).sum(axis=1)])
        return [_Sums(part.origin_start, int(block.numbers[-1]), block.values[-1].copy(), totals)]

    matches = {}
    for _, run in groupby(scanner.fold(positions, summarize, "Checking rows"), lambda sums: sums.origin_start):
        blocks = list(run)
        last = blocks[-1].last
        with np.errstate(all="ignore"):
            sums, positive, negative = np.sum([block.totals for block in blocks], axis=0)
            is_sum = np.abs(sums - 2 * last) < (TOTAL_TOLERANCE if width > 1 else 1e-9) * np.abs(last)
            # A few terms, or coarse ones of both signs in a narrow table, add up to the last row by chance.
            is_telling = (positive * negative == 0) | (width > 3) | ((width > 1) & (last % 1 != 0))
        matches[blocks[-1].last_number] = int((is_sum & is_telling & (positive + negative > 4)).sum())
    return matches
