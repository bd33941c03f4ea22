"""The first pass over a table: its moments, a random sample, its first rows, and fingerprints that show copies."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks import copies, sampling
from ngca_cli.numerics.blocks.copies import Prints
from ngca_cli.numerics.blocks.rows import Block, Floats, Rows
from ngca_cli.numerics.covariance import repeats
from ngca_cli.numerics.covariance.moments import Moments
from ngca_cli.numerics.covariance.row_order import HEAD_ROWS, Order, row_order

_SPARE = 5  # standard errors more rows than wanted are drawn, so that chance all but never leaves too few
_HEAD_CELLS, _LEAST_HEAD = 1_000_000, 200  # bounds the memory that the first rows of a wide table take
_UNSHUFFLED_ROWS = 1000  # nothing takes a shorter leading stretch of the sample for a random one
_DISCRETE_VALUES = 20  # with more, rounding moves a Gaussian's moments too little to be found
_DISCRETE_ROWS = 2000  # shows every value that one row in 400 takes


@dataclass(frozen=True)
class Survey:
    moments: Moments
    sample: Block
    head: Floats  # the first complete rows
    prints: Prints
    printed_share: float

    def order(self) -> Order:
        """The first rows show quick dependence, and the sample, as a thinned series, slow dependence."""
        if len(self.head) == self.moments.count:
            return row_order(self.head)
        return row_order(self.head, self.sample.values[np.argsort(self.sample.numbers[: len(self.head) // 2])])

    def has_copies(self) -> bool:
        return repeats.has_copies(self.prints, self.printed_share, self.sample.values, self.moments.count)


def survey(
    rows: Rows, most_rows: int, size: int, seed: int, *, diagonal: bool = False, for_inference: bool = True
) -> Survey | None:
    """Of at most `most_rows` rows, with a sample of `size`. None if no row is complete.

    Only `for_inference` are fingerprints taken, and a small table shuffled.
    """
    most_rows = max(most_rows, 1)
    drawn = size + _SPARE * size**0.5 + 20
    share, printed = drawn / most_rows, min(repeats.FINGERPRINTED_ROWS / most_rows, 1)

    def summarize(block: Block) -> tuple[Moments, list[Block], sampling.Head, list[Prints]]:
        head = sampling.Head.of(block, min(HEAD_ROWS, max(_HEAD_CELLS // block.values.shape[1], _LEAST_HEAD)))
        prints = copies.fingerprinted(block, 0, printed)[0][1] if for_inference else np.zeros(0, np.uint64)
        return Moments.of(block.values, diagonal=diagonal), sampling.draw(block, share, seed), head, [prints]

    if (found := rows.fold(summarize)) is None:
        return None
    moments, parts, head, prints = found
    n = moments.count
    if sum(len(part.numbers) for part in parts) < min(size, n):  # many rows were incomplete
        parts = rows.fold(lambda block: sampling.draw(block, drawn / n, seed))
    is_whole = not for_inference and len(parts) == 1 and n <= _UNSHUFFLED_ROWS
    sample = parts[0] if is_whole else sampling.lowest(parts, size, seed)
    return Survey(moments, sample, head.rows.values, np.concatenate(prints), printed)


def discrete_columns(sample: Floats) -> list[int]:
    """The columns that take so few values that this alone makes them non-Gaussian."""
    ordered = np.sort(sample[:_DISCRETE_ROWS], axis=0)
    distinct = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    return np.flatnonzero(distinct <= max(min(_DISCRETE_VALUES, len(ordered) // 8), 2)).tolist()
