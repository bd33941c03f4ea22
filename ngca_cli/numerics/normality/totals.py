"""The one pass over all rows that the test of Gaussianity makes."""

from typing import NamedTuple

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.robust import FarRows, RobustFit
from ngca_cli.numerics.normality.evidence import RowSums
from ngca_cli.numerics.normality.marginals import Histograms
from ngca_cli.numerics.normality.views import ColumnShapes


class Totals(NamedTuple):
    sums: RowSums
    shapes: ColumnShapes
    histograms: Histograms
    far: FarRows | None

    @classmethod
    def of(cls, data: Data, directions: Floats, fit: RobustFit | None) -> "Totals":
        """With histograms along these whitened `directions`, and the rows that are far from `fit`."""
        n, scales = data.n, _column_scales(data)
        standard = data.standardized(scales)
        standardize, whitener = standard.function, data.whitener * scales

        def summarize(block: Block) -> Totals:
            z = standardize(block.values)
            y = (whitener.astype(z.dtype) @ z.T).T
            histograms = Histograms.of(directions.astype(z.dtype) @ y.T)
            far = FarRows.of(block, fit, n) if fit else None
            return Totals(RowSums.of(block.holding(y)), ColumnShapes.of(z), histograms, far)

        return standard.source.fold(summarize)


def column_shapes(data: Data) -> ColumnShapes:
    return data.standardized(_column_scales(data)).fold(lambda block: ColumnShapes.of(block.values))


def _column_scales(data: Data) -> Floats:
    scales: Floats = data.spectrum.scales * np.sqrt(1 - 1 / data.n)
    return scales
