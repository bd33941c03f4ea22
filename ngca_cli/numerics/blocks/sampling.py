"""Random samples that depend on the seed and the row numbers alone, and the most extreme rows."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints

EXTREMES_KEPT = 100


def scrambled(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014), in which every bit moves every other.

    It works in place.
    """
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> shift
        state *= factor
    state ^= state >> 31
    return state


def uniform(state: NDArray[np.uint64]) -> Floats:
    """From the 53 highest bits, as signed numbers convert several times faster."""
    keys: Floats = (scrambled(state) >> 11).view(np.int64) * 2.0**-53
    return keys


@lru_cache(maxsize=16)
def _start(seed: int) -> NDArray[np.uint64]:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


def random_keys(numbers: Ints, seed: int) -> Floats:
    """A uniform number for each row: the SplitMix64 sequence at its row number."""
    return uniform(numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + _start(seed))


def draw(block: Block, share: float, seed: int) -> list[Block]:
    """This block's part of a sample that holds about `share` of all rows. Lists merge by `+`."""
    return [block.take(slice(None) if share >= 1 else random_keys(block.numbers, seed) <= share)]


def joined(blocks: list[Block]) -> Block:
    return Block(np.concatenate([part.numbers for part in blocks]), np.concatenate([part.values for part in blocks]))


def shuffled(block: Block, seed: int) -> Block:
    """In key order, so that every leading stretch is itself a random sample."""
    return block.take(np.argsort(random_keys(block.numbers, seed)))


def lowest(parts: list[Block], size: int, seed: int) -> Block:
    """The first `size` rows of `shuffled(joined(parts))`. It empties the list, so that no row is held twice."""
    numbers = np.concatenate([part.numbers for part in parts])
    order = np.argsort(random_keys(numbers, seed))[:size]
    if len(parts) == 1:
        return parts.pop().take(order)
    values, places = np.empty((len(order), parts[0].values.shape[1])), np.full(len(numbers), -1)
    places[order] = np.arange(len(order))
    while parts:
        part = parts.pop()
        places, own = np.split(places, [len(places) - len(part.numbers)])
        values[own[own >= 0]] = part.values[own >= 0]
    return Block(numbers[order], values)


@dataclass(frozen=True)
class Head:
    """The first `size` rows."""

    rows: Block
    size: int

    @classmethod
    def of(cls, block: Block, size: int) -> "Head":
        return cls(Block(block.numbers[:size], block.values[:size]), size)

    def __add__(self, other: "Head") -> "Head":
        is_full = len(self.rows.numbers) == self.size
        return self if is_full else Head.of(joined([self.rows, other.rows]), self.size)


@dataclass(frozen=True)
class Extremes:
    """The rows with the highest scores, highest first."""

    rows: Block
    scores: Floats

    @classmethod
    def of(cls, rows: Block, scores: Floats) -> "Extremes":
        top = np.arange(len(scores))
        if len(scores) > EXTREMES_KEPT:
            top = top[scores >= np.partition(scores, -EXTREMES_KEPT)[-EXTREMES_KEPT]]
        top = top[np.lexsort((rows.numbers[top], -scores[top]))][:EXTREMES_KEPT]
        return cls(rows.take(top), scores[top])

    def __add__(self, other: "Extremes") -> "Extremes":
        return Extremes.of(joined([self.rows, other.rows]), np.concatenate([self.scores, other.scores]))
