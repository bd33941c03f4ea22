"""Wide Parquet files, decoded once in bands of columns, since Arrow holds a dictionary and a page for each column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.progress import track
from ngca_cli.tables.scan.scratch import Scratch
from ngca_cli.tables.source import MEGABYTE, Arrow, Load, Part, Positions, SlicedPart, TableBlock

# Arrow was measured to hold this much for each column that it streams.
BUFFERED_BYTES_A_ROW, BUFFERED_BYTES_A_COLUMN = 16, 2 * MEGABYTE
MOST_BUFFERED_BYTES = 300 * MEGABYTE  # half of what a command may take
BANDS_IN_THAT = 8  # up to four are read at once


def bands_of(numeric: Positions, fields: int, group_rows: int) -> list[Positions]:
    """One band if Arrow can stream these columns, which lie in so many fields, from row groups of that many rows."""
    most = max(MOST_BUFFERED_BYTES // min(group_rows * BUFFERED_BYTES_A_ROW + 1, BUFFERED_BYTES_A_COLUMN), 1)
    if fields <= most or 2 * fields <= len(numeric):  # a long list would be read again for each band
        return [numeric]
    width = max(most // BANDS_IN_THAT, 2)
    return [numeric[low : low + width] for low in range(0, len(numeric), width)]


@dataclass(kw_only=True)
class BandedPart(SlicedPart):
    """Values from a scratch file, in which each band is a matrix of all rows; labels from the file itself."""

    original: Part
    scratch: Scratch
    offset: int
    homes: dict[int, tuple[int, int]]  # for each column, its band and its place there
    widths: list[int]

    @classmethod
    def of(cls, part: Part, bands: list[Positions], scratch: Scratch) -> "BandedPart":
        homes = {place: (band, slot) for band, places in enumerate(bands) for slot, place in enumerate(places)}
        place = partial(cls, origin=part.origin, rows=part.rows, start=part.start, origin_start=part.origin_start)
        banded = place(original=part, scratch=scratch, offset=scratch.size, homes=homes, widths=list(map(len, bands)))

        def store(band: int) -> None:
            for load in part.read(bands[band], ()):
                block = load()
                scratch.write(banded._at(band, block.numbers[0] - 1 - part.start), block.values)

        list(track(ordered_map(store, range(len(bands))), f"Decoding {part.origin}", len(bands)))
        return banded

    def _at(self, band: int, row: int) -> int:
        return self.offset + 8 * (band * self.widths[0] * self.rows + int(row) * self.widths[band])

    def values(self, low: int, high: int, numeric: Positions) -> Floats:
        bands, values = dict[int, Floats](), np.empty((high - low, len(numeric)), order="F")
        for slot, (band, place) in enumerate(map(self.homes.__getitem__, numeric)):
            if band not in bands:
                stored = self.scratch.read(self._at(band, low), 8 * (high - low) * self.widths[band])
                bands = {band: stored.view(np.float64).reshape(high - low, -1)}
            values[:, slot] = bands[band][:, place]
        return values

    def labels(self, low: int, high: int, carried: Positions) -> Arrow:
        raise NotImplementedError("they are streamed by `read`")

    def read(self, numeric: Positions, carried: Positions, rows: int | None = None) -> Iterator[Load]:
        if not carried:
            return super().read(numeric, carried, rows)

        def with_values(load: Load) -> TableBlock:
            block = load()
            low = int(block.numbers[0]) - 1 - self.start
            return block.holding(self.values(low, low + len(block.numbers), numeric))

        loads = self.original.read((), carried, rows or self.block_rows(len(numeric) + len(carried)))
        return (partial(with_values, load) for load in loads)
