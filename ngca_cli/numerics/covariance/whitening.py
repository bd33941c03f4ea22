"""The five natural whitening matrices of Kessy, Lewin and Strimmer (2018).

Each is a rotation of the correlation-scale whitener, so the output is white to rounding however much the
columns' units differ.
"""

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.moments import Spectrum


def principal_axes(spectrum: Spectrum) -> tuple[Floats, Floats, Floats]:
    """The covariance's eigenvalues, largest first, its eigenvectors (columns), and the matching rotation."""
    # The SVD keeps small singular values accurate when the large rows come first.
    order = np.argsort(-spectrum.scales, kind="stable")
    rotation, roots, vectors = np.linalg.svd(spectrum.root[order].T)
    return roots**2, vectors.T[np.argsort(order)], rotation.T


def whitening_matrix(spectrum: Spectrum, method: str) -> tuple[Floats, Floats]:
    """The matrix, and the eigenvalues behind it: of the covariance for zca and pca, else of the correlations."""
    whitener = spectrum.whitener
    if method == "zca-cor":
        return whitener, spectrum.values
    if method == "pca-cor":
        return _positive_diagonal(spectrum.vectors) * spectrum.vectors.T @ whitener, spectrum.values
    if method == "cholesky":
        upper = np.linalg.qr(whitener * spectrum.scales).R
        return _positive_diagonal(upper) * upper / spectrum.scales, spectrum.values
    values, vectors, rotation = principal_axes(spectrum)
    return (vectors @ rotation if method == "zca" else _positive_diagonal(vectors) * rotation) @ whitener, values


def _positive_diagonal(matrix: Floats) -> Floats:
    return np.where(np.diag(matrix) < 0, -1.0, 1.0)[:, None]
