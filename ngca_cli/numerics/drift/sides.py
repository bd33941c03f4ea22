"""One of the two tables as the comparison sees it: numbers, then codes of categories, with NaN for a missing cell."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats

# Past this many rows a sample gains little, as all rows are counted anyway; the cells bound the memory.
_SAMPLE_ROWS, _SAMPLE_CELLS, _FEWEST_SAMPLED = 12_000, 1_000_000, 500


def sampled_share(rows: int, columns: int) -> float:
    return min(max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // columns), _FEWEST_SAMPLED) / rows, 1.0)


@dataclass(frozen=True)
class Side:
    rows: int  # without copies
    share: float  # the sample holds the rows whose random key is at most this
    sample: Block  # in row order
    keys: Floats  # of the sample's rows
    steps: Floats  # (rows, numbers): each sampled row less the row before it
    is_series: bool
    fold: Callable[[Callable[[Block], Any]], Any]  # merges summaries of all rows, incomplete ones too

    def without(self, columns: list[int]) -> "Side":
        """With these columns constant."""
        return replace(
            self,
            sample=_flattened(columns, self.sample),
            fold=lambda summarize: self.fold(partial(_summarize_flattened, summarize, columns)),
        )


def _flattened(columns: list[int], block: Block) -> Block:
    values = block.values.copy("K")
    values[:, columns] = 0
    return block.holding(values)


def _summarize_flattened(summarize: Callable[[Block], Any], columns: list[int], block: Block) -> Any:
    return summarize(_flattened(columns, block))


@dataclass(frozen=True)
class Pair:
    baseline: Side
    new: Side
    numbers: int  # how many columns hold numbers
    categories: list[int]  # for each other column, how many codes it has

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.baseline, self.new

    @property
    def split(self) -> int:
        """How many of the pooled sample's rows are the baseline's, which come first."""
        return len(self.baseline.keys)

    @property
    def is_series(self) -> bool:
        return self.baseline.is_series or self.new.is_series

    def without(self, columns: list[int]) -> "Pair":
        return replace(self, baseline=self.baseline.without(columns), new=self.new.without(columns))

    def pooled(self, share: float = 1.0) -> Floats:
        """(columns, rows). With the same `share` of both tables, it says nothing of which table a row is in."""
        sides = ((side.sample.values.T, side.keys <= share) for side in self.sides)
        return np.ascontiguousarray(np.hstack([own if kept.all() else own.compress(kept, 1) for own, kept in sides]))
