"""The rows on which directions are sought, whitened on their own, and what is left of them beside a frame.

A frame is a stack of unit directions, in the coordinates of the table's `Data.whitener` unless said otherwise.
"""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, strips
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import centred_product, whitened
from ngca_cli.numerics.linalg import complement, squared_norms, unit
from ngca_cli.numerics.normality import sizes
from ngca_cli.numerics.normality.calibration import Null
from ngca_cli.numerics.normality.evidence import RowSums
from ngca_cli.numerics.subspace.direction_tests import as_searched, chi_squares
from ngca_cli.numerics.subspace.shared_tails import shared_tails_p_value, with_gaussian_radii

_WHITE_SLACK = 1.25  # times the Marchenko–Pastur edges, within which a sample's variances are those of the table


@dataclass(frozen=True)
class Rest:
    """Whitened rows, in float32."""

    y: Floats
    sums: RowSums
    to_table: Floats  # takes their directions to the table's
    from_table: Floats  # and the table's to their part in the rest
    times: Ints | None
    shared_tails: float | None  # the p-value, if the radii were made Gaussian for it

    def lifted(self, directions: Floats) -> Floats:
        return unit(directions @ self.to_table)


@dataclass(frozen=True)
class Sample:
    y: Floats  # in random order
    centre: Floats  # in the table's coordinates
    to_table: Floats  # takes directions from the sample's coordinates to the table's
    from_table: Floats
    times: Ints | None  # the rows' numbers, if they are a series

    @classmethod
    def of(cls, rows: Floats, times: Ints | None = None) -> "Sample":
        """From rows in the table's coordinates, which it overwrites."""
        centre, (y, matrix) = np.ones(len(rows)) @ rows / len(rows), whitened(rows, out=rows)
        return cls(y, centre, matrix, np.linalg.inv(matrix), times)

    @classmethod
    def drawn(cls, data: Data, *, is_series: bool = False) -> "Sample":
        size = sizes.search_rows(data.p)
        return cls.of(data.white_head(size), data.sample.numbers[:size] if is_series else None)

    @classmethod
    def with_far_rows(cls, data: Data) -> "Sample":
        """If a random sample is far from white, wild rows hold the variance, and each gets its fair weight."""
        sample = cls.drawn(data)
        size, spreads = len(sample.y), np.linalg.eigvalsh(sample.from_table)
        chance, slack = np.sqrt(data.p / size), np.sqrt(_WHITE_SLACK)
        if size == data.n or (1 - chance) / slack < spreads[0] <= spreads[-1] < (1 + chance) * slack:
            return sample
        far = data.projected(data.whitener).fold(lambda block: Extremes.of(block, squared_norms(block.values)))
        wild = far.rows.take(far.scores > size / 10 + 3 * data.p)  # each holds a tenth of a direction's variance
        usual = data.white_head(size)[~np.isin(data.sample.numbers[:size], wild.numbers)]
        return cls.of(np.vstack([usual, wild.values * np.sqrt(size / data.n)]))

    def head(self, size: int) -> "Sample":
        rows = self.y[:size] @ self.from_table + self.centre
        return Sample.of(rows, None if self.times is None else self.times[:size])

    def own(self, frame: Floats) -> Floats:
        """The frame in the sample's coordinates."""
        return unit(frame @ self.from_table)

    def scores(self, frame: Floats) -> Floats:
        """(directions, rows)"""
        return self.own(frame) @ self.y.T

    def along(self, axes: Floats) -> Floats:
        """The rows in these axes of the table's, as a pass over all rows sees them."""
        rows = np.empty((len(self.y), len(axes)), np.float32)
        return centred_product(self.y, -self.centre @ self.to_table, self.from_table @ axes.T, rows)

    def _outside(self, own: Floats, axes: Floats) -> Floats:
        """The rows in the `axes` that complement d directions, in float32.

        Reflections made those from the last columns, so they differ from them within 2d dimensions: far less work.
        """
        d, identity = len(own), np.eye(self.y.shape[1])
        moved = np.linalg.qr(np.vstack([own, identity[:d]]).T).Q
        change, rest = moved.T @ (axes - identity[d:]).T, np.empty((len(self.y), len(axes)), np.float32)
        for rows in strips(*self.y.shape):
            np.add(self.y[rows, d:], self.y[rows] @ moved @ change, out=rest[rows])
        return rest

    def p_values(self, frame: Floats, seek: str | None = None) -> Floats:
        """For each direction on its own, however it was chosen."""
        return as_searched(chi_squares(self.scores(frame), self.times, seek), Null(*self.y.shape)).p_values

    def rest(self, frame: Floats, *, keep_tails: bool = False) -> Rest:
        axes = complement(own := self.own(frame))
        to_table, from_table = axes @ self.to_table, self.from_table @ axes.T
        y = self._outside(own, axes)
        sums = _sums(y)
        shared = None if keep_tails else shared_tails_p_value(y, sums.phi.spectrum[1])
        if shared is not None:
            y, matrix = with_gaussian_radii(y)
            sums = _sums(y)
            to_table, from_table = matrix @ to_table, from_table @ np.linalg.inv(matrix)
        return Rest(y, sums, to_table, from_table, self.times, shared)


def _sums(y: Floats) -> RowSums:
    return RowSums.of(Block(np.arange(len(y)), y), by_column=False)
