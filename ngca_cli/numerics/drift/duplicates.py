"""Copies of rows add no evidence. But one record written over and over is a value of its own, and a usual fault."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ngca_cli.numerics.blocks.copies import Distinct, Prints, fingerprints
from ngca_cli.numerics.blocks.rows import Block, Held, Rows, Summary, fold_kept

_MOST_STUCK = 3  # different records; more are a join or an oversampling
_TOWERING = 5  # times the next row's count; resampling with replacement stays far below it


def stuck_rows(samples: list[Block]) -> Prints:
    found = []
    for sample in samples:
        prints, counts = np.unique(fingerprints(sample.values), return_counts=True)
        top = np.argsort(-counts)[: _MOST_STUCK + 1]
        found.append(prints[top[counts[top] >= _TOWERING * counts[top[-1]]]])
    return np.concatenate(found)


def _unstuck(stuck: Prints, block: Block) -> Block:
    return block.take(~np.isin(fingerprints(block.values), stuck)) if len(stuck) else block


@dataclass(frozen=True)
class _Unstuck:
    source: Rows
    stuck: Prints

    def blocks(self) -> Iterator[Block]:
        return map(partial(_unstuck, self.stuck), self.source.blocks())

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        found: Summary = fold_kept(self.source, partial(_unstuck, self.stuck), summarize)
        return found or summarize(Block(np.zeros(0, int), np.zeros((0, 1))))


def without_copies(rows: Rows, count: int, stuck: Prints) -> Distinct:
    return replace(Distinct.of(_Unstuck(rows, stuck), count), source=rows)


def kept_of(distinct: Distinct, some: Block) -> Block:
    """Those of some of its source's rows that are no copies."""
    return next(replace(distinct, source=Held(some)).blocks(), some.take(slice(1)))
