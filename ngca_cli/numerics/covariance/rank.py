"""Which columns are independent, and an accurate spectrum for them, even with wild rows in the table."""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, Ints, Rows
from ngca_cli.numerics.covariance.moments import Moments, Spectrum

RANK_TOLERANCE = 1e-10  # on the correlations' eigenvalues: above what six printed digits leave
_ROUNDING_MATTERS = 1e-7  # below this eigenvalue, one whitening leaves errors above 1e-9
_LARGE_PIVOT = 0.2  # of the largest: threshold pivoting, which keeps the other columns well conditioned
_NAMED_WEIGHT = 1e-3  # of the largest in a relation; smaller ones are not worth naming


def is_constant(moments: Moments) -> np.ndarray:
    constant: np.ndarray = moments.deviations <= 4 * np.finfo(float).eps * np.abs(moments.mean)
    return constant


def relations(null: Floats) -> dict[int, Floats]:
    """From orthonormal rows of relations: the columns to leave out, each with a relation that holds no other of them.

    This is Gauss-Jordan elimination that prefers late columns among the pivots that are large enough.
    """
    null, dropped = null.copy(), []
    for k in range(len(null)):
        weight = np.linalg.norm(null[k:], axis=0)
        column = int(np.flatnonzero(weight >= _LARGE_PIVOT * weight.max())[-1])
        pivot = k + int(np.abs(null[k:, column]).argmax())
        null[[k, pivot]] = null[[pivot, k]]
        relation = null[k] / null[k, column]
        null -= np.outer(null[:, column], relation)
        null[k] = relation
        dropped.append(column)
    return dict(zip(dropped, null, strict=True))


def dependent_columns(moments: Moments) -> dict[int, Ints]:
    """The columns to leave out, later ones first, each with the kept columns that mostly determine it."""
    spectrum = Spectrum.of(moments)
    found = relations(spectrum.vectors[:, spectrum.values <= RANK_TOLERANCE].T)
    sizes = {column: np.abs(relation) * (np.arange(len(relation)) != column) for column, relation in found.items()}
    return {column: np.flatnonzero(size > _NAMED_WEIGHT * size.max()) for column, size in sizes.items()}


def accurate_spectrum(rows: Rows, mean: Floats, rough: Spectrum) -> Spectrum:
    """Forming a covariance squares the condition number, so where that is large, whiten twice (CholeskyQR2)."""
    if rough.values[-1] > _ROUNDING_MATTERS:
        return rough
    first = rough.whitener
    second = Spectrum.of(rows.fold(lambda block: Moments.of((block.values - mean) @ first.T))).whitener
    _, inverse_roots, vectors = np.linalg.svd(second @ (first * rough.scales))
    return Spectrum(rough.scales, inverse_roots[::-1] ** -2, vectors[::-1].T)
