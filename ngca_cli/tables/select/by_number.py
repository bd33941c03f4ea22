"""The text of some columns at a few row numbers."""

from collections.abc import Sequence

import numpy as np

from ngca_cli.numerics.blocks.rows import Ints
from ngca_cli.tables.source import Positions, Source
from ngca_cli.tables.typed.arrow import array_of, texts_of


def cells_at(source: Source, places: Positions, numbers: Sequence[int] | Ints, are_labels: bool) -> list[list[str]]:
    """For each column; '' is a missing cell. Only the parts that hold these rows are read, and only so far."""
    distinct, order = np.unique(np.asarray(numbers, np.int64), return_inverse=True)
    found: list[list[str]] = [[] for _ in places]
    for part in source.parts:
        own = distinct[(part.start < distinct) & (distinct <= part.start + part.rows)]
        for load in part.read(*(((), places) if are_labels else (places, ()))) if len(own) else ():
            block = load()
            rows = own[own <= block.numbers[-1]] - block.numbers[0]
            for texts, cells in zip(
                found, block.labels.columns if are_labels else map(array_of, block.values.T), strict=True
            ):
                texts += texts_of(cells.take(array_of(rows)))
            if not len(own := own[len(rows) :]):
                break
    return [[texts[row] for row in order] for texts in found]
