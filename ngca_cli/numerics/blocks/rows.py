"""Rows that can be read again, block by block, and summaries of blocks that merge."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Summary = TypeVar("Summary")

_STRIP_CELLS, _STRIP_ROWS = 1 << 16, 1024  # the larger counts: products are slow on fewer rows


def strips(rows: int, columns: int) -> list[slice]:
    """So few rows at a time that their temporaries stay in the processor's cache, and need no fresh memory."""
    step = max(_STRIP_CELLS // max(columns, 1), _STRIP_ROWS)
    return [slice(start, start + step) for start in range(0, max(rows, 1), step)]


@dataclass(frozen=True)
class Block:
    numbers: Ints  # (rows,) increasing, from 1 as in the user's file
    values: Floats  # (rows, columns) float64 in either memory order, read-only; NaN is a missing cell

    def take(self, which: Any) -> "Block":
        return Block(self.numbers[which], self.values[which])

    def without(self, numbers: Ints) -> "Block":
        listed = np.isin(self.numbers, numbers)
        return self.take(~listed) if listed.any() else self

    def complete(self) -> "Block":
        missing = np.isnan(self.values).any(axis=1)
        return self.take(~missing) if missing.any() else self

    def holding(self, values: Floats) -> Self:
        return replace(self, values=values)


class Rows(Protocol):
    def blocks(self) -> Iterator[Block]:
        """Every row in order, incomplete ones too."""

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        """Summarize the complete rows of each block that has some, and `merge` the summaries in order.

        `summarize` may run on another thread or machine.
        """


def merge(first: Any, second: Any) -> Any:
    """Summaries merge by `+`; tuples and named tuples merge field by field, and None is nothing."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, tuple):
        return getattr(type(first), "_make", tuple)(map(merge, first, second))
    return first + second


def fold_kept(source: Rows, keep: Callable[[Block], Block], summarize: Callable[[Block], Summary]) -> Summary:
    """`source.fold` on the rows that `keep` leaves in each block."""

    def of_the_rest(block: Block) -> Any:
        rest = keep(block)
        return summarize(rest) if len(rest.numbers) else None

    summary: Summary = source.fold(of_the_rest)
    return summary


@dataclass(frozen=True)
class Mapped:
    """`source` with a function applied to the values of each block."""

    source: Rows
    function: Callable[[Floats], Floats]

    def blocks(self) -> Iterator[Block]:
        return (block.holding(self.function(block.values)) for block in self.source.blocks())

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        function = self.function  # the closure must not carry the source to a worker
        return self.source.fold(lambda block: summarize(block.holding(function(block.values))))


@dataclass(frozen=True)
class Without:
    """`source` with the rows of these numbers read as missing."""

    source: Rows
    numbers: Ints

    def blocks(self) -> Iterator[Block]:
        for block in self.source.blocks():
            yield block.holding(np.where(np.isin(block.numbers, self.numbers)[:, None], np.nan, block.values))

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        numbers = np.sort(self.numbers)

        def kept(block: Block) -> Block:
            low, high = np.searchsorted(numbers, [block.numbers.min(), block.numbers.max() + 1])
            return block.without(numbers[low:high])

        return fold_kept(self.source, kept, summarize)


@dataclass(frozen=True)
class Held:
    """Complete rows in memory, as one block."""

    block: Block

    @classmethod
    def of(cls, values: Floats) -> "Held":
        return cls(Block(np.arange(1, len(values) + 1), values))

    def blocks(self) -> Iterator[Block]:
        yield self.block

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        return summarize(self.block)
