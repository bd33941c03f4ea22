"""NumPy arrays as a source. Nothing here imports pandas or pyarrow unless labels are wanted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.source import Arrow, Column, Positions, SlicedPart, Source, pick


@dataclass(kw_only=True)
class ArrayPart(SlicedPart):
    array: NDArray[Any]
    columns: list[Column]

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        return pick(self.array[low:high], numeric).astype(np.float64, copy=False)

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        from ngca_cli.tables.typed.arrow import table_of

        return table_of(self.array[low:high, carried], [self.columns[position].name for position in carried])


def array_source(name: str, array: NDArray[Any], columns: list[Column]) -> Source:
    part = ArrayPart(origin=name, rows=len(array), array=array, columns=columns)
    return Source(name=name, columns=columns, parts=[part])
