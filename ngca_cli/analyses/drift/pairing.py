"""Two opened tables, made ready to compare."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ngca_cli.analyses.drift.coding import Cells, CodedRows, Coding, choose_coding, round_off, sampled_counts
from ngca_cli.analyses.drift.first_pass import Drawn, draw_rows, filled
from ngca_cli.analyses.drift.matching import BOOLEAN, CATEGORY, Match, kinds_of
from ngca_cli.analyses.prepare import ORDER_NOTES
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.copies import Prints
from ngca_cli.numerics.blocks.rows import Block, Floats, Rows
from ngca_cli.numerics.drift import bursts
from ngca_cli.numerics.drift.duplicates import kept_of, stuck_rows, without_copies
from ngca_cli.numerics.drift.sides import Pair, Side
from ngca_cli.options.drift_options import DriftOptions
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.table import Table
from ngca_cli.tables.text.cells import number_formats

_STEP_BITS = 47  # leaves two digits: the last ones of a difference depend on the level at which it was taken


@dataclass(frozen=True)
class Paired:
    pair: Pair
    coding: Coding
    drawn: list[Drawn]
    cells: list[Cells]
    notes: list[str]

    @cached_property
    def columns(self) -> Floats:
        return self.pair.pooled()

    def halves(self, values: Floats) -> list[Floats]:
        """The baseline's and the new table's part of a probe's pooled values, without the missing ones."""
        return [half[~np.isnan(half)] for half in np.split(values, [self.pair.split])]

    def text_counts(self, name: str) -> tuple[Counter[str], Counter[str], bool]:
        """Of a category column in each table, and whether the baseline's are those of all its rows."""
        role, found = self.coding.roles[name], []
        for drawn, cells in zip(self.drawn, self.cells, strict=True):
            counts: Counter[str] = Counter()
            for text, count in (drawn.texts.get(name) or {}).items():
                counts[cells.cleaned(text, role)] += count
            del counts[""]
            found.append(counts or sampled_counts(drawn, cells, name, role))
        return found[0], found[1], bool(self.drawn[0].texts.get(name)) or self.drawn[0].share == 1


def pair_tables(baseline: Table, new: Table, match: Match, options: DriftOptions) -> Paired:
    tables, missing = (baseline, new), number_formats(ReadOptions.of(options))[0].missing
    drawn = [draw_rows(table, len(match.roles), _counted(table, match), options.seed) for table in tables]
    cells = [Cells({name: k for k, name in enumerate(table.columns)}, missing) for table in tables]
    coding = choose_coding(match, drawn, cells, find_identifiers=options.columns is None)
    rows = [CodedRows(table, coding, own) for table, own in zip(tables, cells, strict=True)]
    samples = [coding.coded(own, side.sample) for own, side in zip(cells, drawn, strict=True)]
    # Both tables are treated alike, or what repeats in both would seem to have changed.
    stuck = stuck_rows(samples) if any(own.has_copies for own in drawn) else None
    first, second = map(partial(_side, stuck, options), drawn, rows, samples)
    pair, notes = Pair(first, second, len(coding.numbers), coding.sizes), []
    for name, own, side in zip(("baseline", "new table"), drawn, pair.sides, strict=True):
        if side.rows < own.rows:
            notes.append(
                f"In the {name}, {own.rows - side.rows:,} of {own.rows:,} rows are copies, which add no evidence."
            )
    if pair.is_series and options.serial is None:
        notes.append(ORDER_NOTES["series"])
    return Paired(pair, coding, drawn, cells, notes)


def _counted(table: Table, match: Match) -> list[str]:
    kinds = kinds_of(table)
    return [
        name
        for name, role in match.roles.items()
        if role in (CATEGORY, BOOLEAN) and kinds[name] not in ("numbers", "empty")
    ]


def _side(stuck: Prints | None, options: DriftOptions, drawn: Drawn, coded: CodedRows, sample: Block) -> Side:
    rows: Rows = coded
    count, head, names, places = drawn.rows, drawn.head, coded.coding.numbers, coded.cells.places
    steps = np.full((len(sample.numbers), len(names)), np.nan)
    read = [k for k, name in enumerate(names) if name in places]
    steps[:, read] = drawn.steps[:, [places[names[k]] for k in read]]
    round_off(steps, np.full(len(steps), _STEP_BITS))
    if stuck is not None:
        rows = distinct = without_copies(coded, count, stuck)
        head, kept = kept_of(distinct, head), kept_of(distinct, sample)
        count, steps, sample = count - distinct.copies, steps[np.isin(sample.numbers, kept.numbers)], kept
    is_series = options.serial
    if is_series is None:
        first = filled(head.values[:, [places[names[k]] for k in read]]) if drawn.share < 1 else None
        codes = sample.values[:, len(names) :]
        is_series = bool(read) and bursts.is_series(first, filled(sample.values[:, read]), codes)
    keys = sampling.random_keys(sample.numbers, options.seed)
    return Side(count, drawn.share, sample, keys, steps, is_series, rows.fold)
