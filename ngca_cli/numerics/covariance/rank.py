"""Which columns are independent, and an accurate spectrum for them, even with wild rows in the table."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints, Rows
from ngca_cli.numerics.covariance.moments import Moments, Spectrum

RANK_TOLERANCE = 1e-10  # on the eigenvalues of the correlation matrix
_ROUNDING_MATTERS = 1e-7


def is_constant(moments: Moments) -> np.ndarray:
    constant: np.ndarray = moments.deviations <= 4 * np.finfo(float).eps * np.abs(moments.mean)
    return constant


def dependent_columns(moments: Moments) -> dict[int, Ints]:
    """The columns to leave out, later ones first, each with the kept columns that mostly determine it."""
    spectrum = Spectrum.of(moments)
    null = spectrum.vectors[:, spectrum.values <= RANK_TOLERANCE].T.copy()
    dropped = []
    for k in range(len(null)):
        # Gauss-Jordan elimination that prefers late columns among the pivots that are large enough.
        weight = np.linalg.norm(null[k:], axis=0)
        column = int(np.flatnonzero(weight >= 0.2 * weight.max())[-1])
        pivot = k + int(np.abs(null[k:, column]).argmax())
        null[[k, pivot]] = null[[pivot, k]]
        relation = null[k] / null[k, column]
        null -= np.outer(null[:, column], relation)
        null[k] = relation
        dropped.append(column)
    null[:, dropped] = 0
    return {column: np.flatnonzero(row > 1e-3 * row.max()) for column, row in zip(dropped, np.abs(null), strict=True)}


def accurate_spectrum(rows: Rows, mean: Floats, rough: Spectrum) -> Spectrum:
    """Forming a covariance squares the condition number, so where that is large, whiten twice (CholeskyQR2)."""
    if rough.values[-1] > _ROUNDING_MATTERS:
        return rough
    first = rough.whitener
    second = Spectrum.of(rows.fold(lambda block: Moments.of((block.values - mean) @ first.T))).whitener
    _, inverse_roots, vectors = np.linalg.svd(second @ (first * rough.scales))
    return Spectrum(rough.scales, inverse_roots[::-1] ** -2, vectors[::-1].T)
