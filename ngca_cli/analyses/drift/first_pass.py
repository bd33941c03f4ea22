"""The first pass over each table: a sample with its labels, the first rows, and how often each category occurs."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks import copies, sampling
from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.covariance import repeats
from ngca_cli.numerics.covariance.row_order import HEAD_ROWS
from ngca_cli.numerics.drift.sides import sampled_share
from ngca_cli.tables.source import Arrow, TableBlock
from ngca_cli.tables.table import Table

_MOST_COUNTED = 2000  # different texts of a column; more are known from the sample only
_HEAD_CELLS = 1_000_000  # bounds the memory of a wide table's first rows


@dataclass(frozen=True)
class TextCounts:
    counts: Counter[str] | None  # None where the texts are too many

    @classmethod
    def of(cls, column: Arrow) -> "TextCounts":
        from ngca_cli.tables.typed.arrow import distinct_texts

        # Identifiers give themselves away in their first cells, which spares reading them all.
        if len(distinct_texts(column.slice(0, _MOST_COUNTED + 1))[0]) > _MOST_COUNTED:
            return cls(None)
        texts, codes = distinct_texts(column)
        counts: Counter[str] = Counter()
        for text, count in zip(texts, np.bincount(codes).tolist(), strict=False):
            counts[text] += count
        return cls(+counts)

    def __add__(self, other: "TextCounts") -> "TextCounts":
        both = None if self.counts is None or other.counts is None else self.counts + other.counts
        return TextCounts(both if both and len(both) <= _MOST_COUNTED else None)


class _Drawn(NamedTuple):
    rows: int
    parts: list[TableBlock]
    before: list[Floats]  # the row before each sampled one
    head: sampling.Head
    texts: tuple[TextCounts, ...]
    prints: list[copies.Prints]


@dataclass(frozen=True)
class Drawn:
    table: Table
    rows: int
    share: float
    sample: TableBlock
    steps: Floats
    head: Block
    texts: dict[str, Counter[str] | None]
    has_copies: bool


def _draw(share: float, printed: float, seed: int, counted: dict[str, str], block: TableBlock) -> _Drawn:
    """`counted` holds why each column may be unreadable: a text file that began it with numbers kept no texts."""
    for name, problem in counted.items():
        require(block.labels is not None and name in block.labels.column_names, problem)
    chosen = np.flatnonzero(sampling.random_keys(block.numbers, seed) <= share)
    labels = block.labels
    if labels is not None:
        from ngca_cli.tables.typed.arrow import array_of

        labels = labels.take(array_of(chosen))
    before = block.values[chosen - 1]
    before[chosen == 0] = np.nan
    size = min(HEAD_ROWS, _HEAD_CELLS // max(block.values.shape[1], 1))
    return _Drawn(
        len(block.numbers),
        [TableBlock(block.numbers[chosen], block.values[chosen], labels)],
        [before],
        sampling.Head.of(Block(block.numbers, block.values), size),
        tuple(TextCounts.of(block.labels[name]) for name in counted),
        [copies.fingerprinted(block, 0, printed)[0][1]],
    )


def draw_rows(table: Table, columns: int, counted: list[str], seed: int) -> Drawn:
    """`columns` is how many are compared, and `counted` names the labels that may be categories."""
    share = sampled_share(table.rows_read, max(columns, len(table.columns)))
    printed = min(repeats.FINGERPRINTED_ROWS / table.rows_read, 1)
    found: _Drawn = table.fold_blocks(
        partial(_draw, share, printed, seed, {name: table.problems.get(name, "") for name in counted})
    )
    sample, labels = sampling.joined(list(found.parts)), None
    if found.parts[0].labels is not None:
        import pyarrow as pa

        labels = pa.concat_tables([part.labels for part in found.parts], promote_options="permissive")
    with np.errstate(over="ignore"):
        steps = sample.values - np.concatenate(found.before)
    texts = {name: own.counts for name, own in zip(counted, found.texts, strict=True)}
    whole = TableBlock(sample.numbers, sample.values, labels)
    prints, shuffled = np.concatenate(found.prints), filled(sampling.shuffled(sample, seed).values)
    has_copies = bool(table.columns) and repeats.has_copies(prints, printed, shuffled, found.rows)
    return Drawn(table, found.rows, share, whole, steps, found.head.rows, texts, has_copies)


def filled(values: Floats) -> Floats:
    """In place. A missing cell becomes a typical one, as leaving out its row could leave none."""
    for column in (values[:, k] for k in np.flatnonzero(np.isnan(values).any(axis=0))):
        gaps = np.isnan(column)
        column[gaps] = 0 if gaps.all() else np.median(column[~gaps])
    return values
