"""Two opened tables, made ready to compare."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ngca_cli.analyses.drift.coding import Cells, Coding, choose_coding, round_off, sampled_counts
from ngca_cli.analyses.drift.first_pass import Drawn, draw_rows
from ngca_cli.analyses.drift.matching import BOOLEAN, CATEGORY, Match, kinds_of
from ngca_cli.analyses.prepare import ORDER_NOTES
from ngca_cli.numerics.blocks import sampling
from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.drift.sides import Pair, Side
from ngca_cli.options.drift_options import DriftOptions
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import TableBlock
from ngca_cli.tables.table import Table
from ngca_cli.tables.text.cells import number_formats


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
    seeds = [2 * options.seed, 2 * options.seed + 1]
    drawn = [draw_rows(table, len(match.roles), _counted(table, match), seed) for table, seed in zip(tables, seeds, strict=True)]
    cells = [Cells({name: k for k, name in enumerate(table.columns)}, missing) for table in tables]
    coding = choose_coding(match, drawn, cells, find_identifiers=options.columns is None)
    orders = [own.order(coding.numbers) for own in drawn] if options.serial is None else []
    serial = [order == "series" for order in orders] or [bool(options.serial)] * 2
    notes = [ORDER_NOTES["series"]] if "series" in orders else []
    first, second = map(partial(_side, coding), drawn, cells, seeds, serial)
    return Paired(Pair(first, second, len(coding.numbers), coding.sizes), coding, drawn, cells, notes)


def _counted(table: Table, match: Match) -> list[str]:
    kinds = kinds_of(table)
    return [name for name, role in match.roles.items() if role in (CATEGORY, BOOLEAN) and kinds[name] not in ("numbers", "empty")]


def _side(coding: Coding, drawn: Drawn, cells: Cells, seed: int, is_series: bool) -> Side:
    sample = coding.coded(cells, drawn.sample)
    steps = np.full((len(coding.numbers), len(sample.numbers)), np.nan)
    for into, name in zip(steps, coding.numbers, strict=True):
        if name in cells.places:
            into[:] = drawn.steps[:, cells.places[name]]

    def fold(summarize: Callable[[Block], Any]) -> Any:
        return drawn.table.fold_blocks(partial(_summarize_coded, summarize, coding, cells))

    keys = sampling.random_keys(sample.numbers, seed)
    return Side(drawn.rows, drawn.share, sample, keys, steps.T, is_series, 1.0, fold)


def _summarize_coded(summarize: Callable[[Block], Any], coding: Coding, cells: Cells, block: TableBlock) -> Any:
    return summarize(coding.coded(cells, block))
