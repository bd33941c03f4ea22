"""NumPy arrays as a source. Nothing here imports pandas or pyarrow unless labels are wanted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.source import Arrow, Column, Positions, SlicedPart, Source, pick


@dataclass(kw_only=True)
class ArrayPart(SlicedPart):
    array: Callable[[], NDArray[Any]]  # a file is mapped anew for each block, or all of it would stay in memory
    columns: list[Column]

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return np.asarray(pick(self.array()[low:high], numeric), np.float64)

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        from ngca_cli.tables.typed.arrow import table_of

        return table_of(self.array()[low:high, carried], [self.columns[position].name for position in carried])


def array_source(name: str, array: NDArray[Any], columns: list[Column]) -> Source:
    part = ArrayPart(origin=name, rows=len(array), array=lambda: array, columns=columns)
    return Source(name=name, columns=columns, parts=[part])
