"""Numbers that are not data: counters, empty columns and rows of totals.

The first rows raise the suspicion, and only the suspects are then read to the end.
"""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.scan.scanning import Scanner
from ngca_cli.tables.source import Column, Part, Positions, TableBlock

MIN_COUNTER_ROWS = 5  # fewer are evenly spaced by chance
STEP_TOLERANCE = 0.05  # of a step: times such as k/256 are written rounded
STEP_SHARE = 0.9  # of the moves from row to row: some rows may have been deleted
RUN_SHARE = 0.6  # of the moves are steps in a counter that restarts: runs of three rows have two in three
MIN_TERMS = 4  # fewer add up to the next row by chance
TOTAL_TOLERANCE = 1e-3  # of a total: a spreadsheet adds the exact values and saves rounded ones

# The last word of a name: 'sample_id' numbers rows, but 'sample_dose' does not.
_NUMBERING = re.compile(
    r"ids?|index|idx|i|#|no?|nr|num(ber)?|row(id|num)?|line|record|obs(ervation)?|case|sample|seq(uence)?"
    r"|serial|counter|key"
)
# Its first or last word.
_CLOCK = re.compile(
    r"ts?|(date)?time(s|stamp|step)?|date|clock|elapsed|epoch|tick|step|frame|iter(ation)?|trial|zeit"
    r"|[mun]?s|millis|(sec|second|minute|hour|day|week|month|year)s?"
)


def _outer_words(name: str) -> tuple[str, str]:
    words = re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]
    return words[0], words[-1]


class Counter(NamedTuple):
    step: float
    origin: float  # where it restarts
    is_named: bool  # like index or id. Otherwise what restarts is a cycle, such as the hour of the day

    def moves(self, column: Floats) -> Floats:
        """How many moves from row to row there are, and how many are steps, restarts, repeats and backward."""
        changes, slack = np.diff(column), STEP_TOLERANCE * abs(self.step)
        steps, back = np.abs(changes - self.step) <= slack, changes / self.step < 0
        restarts = (np.abs(column[1:] - self.origin) <= slack) & (changes / self.step < -1.5)
        return np.array([len(changes), steps.sum(), restarts.sum(), (changes == 0).sum(), back.sum()], float)

    def only_counts(self, moves: Floats) -> bool:
        total, steps, restarts, repeats, back = moves
        if repeats or (back and not self.is_named):
            return False
        return bool(steps >= STEP_SHARE * total or (steps + restarts == total and steps >= RUN_SHARE * total))


def is_old_index(column: Column, head: Floats) -> bool:
    """What pandas' `reset_index` makes of row numbers, in whatever order the rows are by then."""
    return column.name == "index" and len(set(head[head == np.round(head)])) == len(head) >= MIN_COUNTER_ROWS


def suspected_counters(head: Floats, positions: Positions, columns: Sequence[Column]) -> dict[int, Counter]:
    """The columns that only count in the first rows, the last of which may be a total."""
    head = head[:-1]
    if len(head) < MIN_COUNTER_ROWS - 1:
        return {}
    suspects = {}
    with np.errstate(all="ignore"):
        changes = np.diff(head, axis=0)
        steps = np.sort(changes, axis=0)[len(changes) // 2]
        even = (np.abs(changes - steps) < STEP_TOLERANCE * np.abs(steps)).mean(axis=0) >= RUN_SHARE
        for slot in np.flatnonzero(even).tolist():
            values, step, column = head[np.isfinite(head[:, slot]), slot], steps[slot], columns[positions[slot]]
            first, last = _outer_words(column.name)
            counter = Counter(step, values.min() if step > 0 else values.max(), bool(_NUMBERING.fullmatch(last)))
            # Other steps than 1 are those of a dose or a wavelength, unless the name says otherwise.
            is_clock = _CLOCK.fullmatch(first) or _CLOCK.fullmatch(last)
            may_count = abs(step) == 1 or counter.is_named or column.unnamed or is_clock
            if may_count and not column.family and counter.only_counts(counter.moves(values)):
                suspects[positions[slot]] = counter
    return suspects


def confirm_labels(scanner: Scanner, counters: dict[int, Counter], blank: Positions) -> dict[int, str]:
    """The reason for each suspect that counts, or is empty, all the way."""
    if not counters and not blank:
        return {}

    def summarize(_: Part, block: TableBlock) -> tuple[Floats, list[list[Floats]], Floats]:
        columns = [column[np.isfinite(column)] for column in block.values.T[: len(counters)]]
        with np.errstate(all="ignore"):
            moves = np.array(list(map(Counter.moves, counters.values(), columns)))
        edges = [column[[0, -1]] if len(column) else column for column in columns]
        return moves, [edges], (~np.isnan(block.values[:, len(counters) :])).sum(axis=0)

    moves, edges, filled = scanner.fold([*counters, *blank], summarize, "Checking columns")
    reasons = {position: "empty" for position, count in zip(blank, filled, strict=True) if not count}
    for slot, (position, counter) in enumerate(counters.items()):
        borders = pairwise(block[slot] for block in edges if len(block[slot]))
        across = sum(counter.moves(np.array([before[1], after[0]])) for before, after in borders)
        if counter.only_counts(moves[slot] + across):
            reasons[position] = "counter"
    return reasons


class _Sums(NamedTuple):
    file: int
    last_number: int
    last: Floats
    totals: Floats  # (3, columns): the sums, and how many cells are positive and how many negative


def _column_totals(columns: Floats) -> Floats:
    is_positive, is_negative = columns > 0, columns < 0
    with np.errstate(all="ignore"):
        sums = columns.sum(axis=1, where=is_positive | is_negative)
    return np.array([sums, *([np.count_nonzero(row) for row in signs] for signs in (is_positive, is_negative))])


def find_totals(scanner: Scanner, positions: Positions, ends: Sequence[int]) -> list[int]:
    """The numbers of the rows that end a file and hold the sums of most of its columns. Files end at `ends`."""
    width = len(positions)
    probes = sorted({positions[0], positions[width // 2]})
    matches = _sum_matches(scanner, probes, width, ends)
    if width > len(probes) and any(matches.values()):
        matches = _sum_matches(scanner, positions, width, ends)
    return [number for number, count in matches.items() if count > width / 2]


def _sum_matches(scanner: Scanner, positions: Positions, width: int, ends: Sequence[int]) -> dict[int, int]:
    """For the last row of each file, in how many of these columns it is the sum of the rows above."""

    last_rows = np.array(ends)

    def summarize(_: Part, block: TableBlock) -> list[_Sums]:
        columns, files = np.ascontiguousarray(block.values.T), np.searchsorted(last_rows, block.numbers)
        lasts = np.flatnonzero(np.append(files[1:] != files[:-1], True))
        totals = map(_column_totals, np.split(columns, lasts[:-1] + 1, axis=1))
        return list(map(_Sums, files[lasts], block.numbers[lasts].tolist(), block.values[lasts], totals))

    matches = {}
    for _, run in groupby(scanner.fold(positions, summarize, "Checking rows"), lambda sums: sums.file):
        blocks = list(run)
        last = blocks[-1].last
        with np.errstate(all="ignore"):
            sums, positive, negative = np.sum([block.totals for block in blocks], axis=0)
            is_sum = np.abs(sums - 2 * last) < (TOTAL_TOLERANCE if width > 1 else 1e-9) * np.abs(last)
            # A few terms, or coarse ones of both signs in a narrow table, add up to the last row by chance.
            is_telling = (positive * negative == 0) | (width > 3) | ((width > 1) & (last % 1 != 0))
        matches[blocks[-1].last_number] = int((is_sum & is_telling & (positive + negative > MIN_TERMS)).sum())
    return matches
