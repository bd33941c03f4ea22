"""Reweighted PCA as published: Tan and Vershynin's Algorithm 1, repeated on the complement of what it finds."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.linalg import complement, in_order, unit
from ngca_cli.numerics.reweighted import matrices
from ngca_cli.numerics.reweighted.thresholds import PHI, Band, Matrix
from ngca_cli.numerics.significance import direction_rate
from ngca_cli.options.rpca_options import RpcaOptions

# Remark 5.6: where nothing stands out, halve α and try again. Each try has its share of the false alarms.
_TRY_SHARES = (0.6, 0.2, 0.2)


@dataclass(frozen=True)
class Setting:
    matrix: Matrix
    alpha: float | None  # None takes the default for the number of columns
    beta: float | None  # None sets it for a false-alarm rate
    most_rows: int | None = None  # of the sample, for Ψ

    def band(self, data: Data, p: int, halvings: int = 0) -> Band:
        """For a complement of p dimensions."""
        alpha = (self.alpha or self.matrix.default_alpha(p)) / 2**halvings
        return Band(self.matrix, alpha, min(data.n, self.most_rows or data.n), p)


@dataclass(frozen=True)
class Eigenspace:
    """One test matrix's eigenvectors (rows), farthest from the Gaussian value first."""

    band: Band  # with the α that was used
    values: Floats  # ascending
    vectors: Floats
    distances: Floats
    beta: float
    p_values: list[float]  # allowing for the other matrix and the other tries

    @property
    def outlying(self) -> Floats:
        return self.vectors[self.distances > self.beta]


@dataclass(frozen=True)
class PaperFit:
    basis: Floats
    p_values: list[float]
    remainder_p_value: float | None
    estimates: list[Eigenspace]  # Algorithm 1's two, on the whole table, from the first try that finds anything


def spectrum(data: Data, rest: Floats, band: Band) -> tuple[Floats, Floats]:
    """Ascending eigenvalues and eigenvectors (rows) of Φ or Ψ within the orthonormal rows `rest`."""
    alpha = band.alpha
    if band.matrix is PHI:
        sums = data.projected(rest @ data.whitener).fold(lambda block: matrices.phi(block.values, alpha))
        values, vectors = np.linalg.eigh(sums.matrix)
        return values, vectors.T @ rest
    y, to_table = whitened(data.white_head(band.n) @ rest.T)
    values, vectors = np.linalg.eigh(matrices.psi(y, alpha).matrix)
    return values, unit(vectors.T @ to_table) @ rest


def _algorithm_one(data: Data, rest: Floats, settings: list[Setting], area: float) -> list[Eigenspace]:
    """With the halving rule. If no try finds anything, the first is returned."""
    tries = []
    for halvings, share in enumerate(_TRY_SHARES):
        spaces = []
        for setting in settings:
            band = setting.band(data, len(rest), halvings)
            values, vectors = spectrum(data, rest, band)
            distances = np.abs(values - band.gaussian_value)
            order = np.argsort(-distances, kind="stable")
            p_values = [min(band.p_value(distance) * 2 / share, 1.0) for distance in distances[order]]
            beta = band.threshold(area * share / 2) if setting.beta is None else setting.beta
            spaces.append(Eigenspace(band, values, vectors[order], distances[order], beta, p_values))
        if any(len(space.outlying) for space in spaces):
            return spaces
        tries.append(spaces)
        if all(setting.beta is not None for setting in settings):
            break  # a smaller α only shrinks the distances, so a fixed β would never be passed
    return tries[0]


def reweighted_pca(data: Data, settings: list[Setting], options: RpcaOptions) -> PaperFit:
    """`settings` are Φ's and then Ψ's. Each round takes Φ's eigenspace if it is not empty, and Ψ's otherwise."""
    dim, max_dim, level = options.dim, options.max_dim, options.level
    most = min(max_dim, data.p) if dim is None else dim
    basis: Floats = np.zeros((0, data.p))
    p_values: list[float] = []
    estimates: list[Eigenspace] = []
    while len(basis) < data.p:
        area = direction_rate(len(basis), level)
        spaces = _algorithm_one(data, complement(basis), settings, area)
        estimates = estimates or spaces
        chosen = next((space for space in spaces if len(space.outlying)), None)
        if len(basis) == most or (chosen is None and dim is None):
            return PaperFit(basis, p_values, min(space.p_values[0] for space in spaces), estimates)
        chosen = chosen or max(spaces, key=lambda space: space.distances[0] / space.beta)
        count = min(max(len(chosen.outlying), 1), most - len(basis))
        basis = in_order(np.vstack([basis, chosen.vectors[:count]]))
        p_values += chosen.p_values[:count]
    return PaperFit(basis, p_values, None, estimates)
