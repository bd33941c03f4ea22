"""Pieces of a result that `rpca` and `test-gaussian` both report."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.sampling import Extremes
from ngca_cli.numerics.linalg import leading
from ngca_cli.numerics.normality.marginals import Marginal
from ngca_cli.results.base import ExtremeRow, Histogram

_EXTREME_ROWS = 20  # twice what the terminal shows
_HISTOGRAM_BINS = 16  # a character each in the terminal


def extreme_rows(by_squared_norm: Extremes) -> list[ExtremeRow]:
    pairs = zip(by_squared_norm.rows.numbers.tolist(), np.sqrt(by_squared_norm.scores).tolist(), strict=True)
    return [ExtremeRow(row, score) for row, score in pairs][:_EXTREME_ROWS]


def histogram(marginal: Marginal) -> Histogram:
    edges, counts = marginal.histogram(_HISTOGRAM_BINS)
    return Histogram(edges, counts.tolist())


def leading_columns(loadings: Floats, names: list[str]) -> list[str]:
    return [names[k] for k in leading(loadings)]
