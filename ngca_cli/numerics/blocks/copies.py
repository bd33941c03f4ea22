"""Fingerprints of rows, and a table without the rows that repeat an earlier one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, Rows, Summary, fold_kept, strips
from ngca_cli.numerics.blocks.sampling import scrambled, uniform

Prints = NDArray[np.uint64]

_ROWS_A_PASS = 4_000_000  # sorting their fingerprints takes about 160 MB


def column_keys(p: int) -> Prints:
    return scrambled(np.arange(1, p + 1, dtype=np.uint64)) | np.uint64(1)


def fingerprints(values: Floats) -> Prints:
    """64 bits for each row, equal just where the rows are, but for one pair in 10¹⁹."""
    keys, prints = column_keys(values.shape[1]), np.empty(len(values), np.uint64)
    for rows in strips(*values.shape):
        bits = (values[rows] + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        bits ^= keys
        prints[rows] = np.einsum("ij->i", scrambled(bits))
    return prints


def _lots(values: Floats) -> Floats:
    """A uniform number for each row, the same for its copies, at a tenth of the cost of a fingerprint."""
    return uniform(np.einsum("ij->i", values.view(np.uint64)))


def fingerprinted(block: Block, low: float, high: float) -> list[tuple[Ints, Prints]]:
    """Numbers and fingerprints of the rows whose lot is in this range, so that copies are drawn together.

    A row of equal cells, such as all zeros, is a state of its own and never a copy.
    """
    if low > 0 or high < 1:
        lots = _lots(block.values)
        block = block.take((low < lots) & (lots <= high))
    values = block.values
    if values.shape[1] > 1 and np.any(values[:, 0] == values[:, -1]):
        block = block.take((values != values[:, :1]).any(axis=1))
    return [(block.numbers, fingerprints(block.values))]


def _later(parts: list[tuple[Ints, Prints]]) -> Ints:
    numbers, prints = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    order = np.argsort(prints, kind="stable")
    prints = prints[order]
    later: Ints = numbers[order[1:][prints[1:] == prints[:-1]]]
    return later


def _is_first(bits: NDArray[np.uint8], numbers: Ints) -> Any:
    return (bits.take(numbers >> 3, mode="clip") >> (numbers & 7)) & 1 == 0


@dataclass(frozen=True)
class Distinct:
    """`source` without the rows that repeat an earlier one. They leave no gap, so a series stays a series."""

    source: Rows
    bits: NDArray[np.uint8]  # one for each row number, set for a copy; the last byte is clear

    @classmethod
    def of(cls, source: Rows, n: int) -> "Distinct":
        edges = np.linspace(0, 1, 1 - -n // _ROWS_A_PASS)
        bits = np.zeros(1, np.uint8)
        for low, high in pairwise(edges):
            later = _later(source.fold(partial(fingerprinted, low=low, high=high)))
            bits = np.pad(bits, (0, max(int(later.max(initial=0)) // 8 + 2 - len(bits), 0)))
            np.bitwise_or.at(bits, later >> 3, (1 << (later & 7)).astype(np.uint8))
        return cls(source, bits)

    @property
    def copies(self) -> int:
        return int(np.bitwise_count(self.bits).sum())

    def blocks(self) -> Iterator[Block]:
        kept = (block.take(_is_first(self.bits, block.numbers)) for block in self.source.blocks())
        return (block for block in kept if len(block.numbers))

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        bits = self.bits  # the closure must not carry the source to a worker
        return fold_kept(self.source, lambda block: block.take(_is_first(bits, block.numbers)), summarize)
