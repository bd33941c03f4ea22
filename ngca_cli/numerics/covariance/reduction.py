"""The top principal components of a table, without a p × p matrix where p is large."""

from dataclasses import dataclass

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Block, Floats, Rows
from ngca_cli.numerics.covariance.moments import Moments
from ngca_cli.numerics.covariance.rank import RANK_TOLERANCE

DENSE_COLUMNS = 2048  # the eigenvectors of a larger matrix take over a second
_POWER_PASSES = 4  # from a sample's start; Halko, Martinsson and Tropp (2011) need 1 or 2 from a random one


@dataclass(frozen=True)
class Reduction:
    mean: Floats
    deviations: Floats
    scales: Floats  # what the columns are divided by: their deviations, or ones
    axes: Floats  # orthonormal rows, in the scaled columns
    variances: Floats  # along the axes

    @property
    def weights(self) -> Floats:
        return self.axes / self.scales

    @property
    def lost_by_column(self) -> Floats:
        """The variance of each scaled column that the components do not hold."""
        return np.maximum((self.deviations / self.scales) ** 2 - self.variances @ self.axes**2, 0)

    def scores(self, values: Floats) -> Floats:
        return (values - self.mean) @ self.weights.T


def reduce(rows: Rows, moments: Moments, sample: Floats, count: int, *, standardize: bool) -> Reduction:
    n, p = moments.count, len(moments.mean)
    most = min(p, n - 1)
    require(count <= most, f"{count} components are too many: {n} rows of {p} columns have at most {most}")
    scales = moments.deviations if standardize else np.ones(p)
    if moments.scatter.ndim == 2:
        variances, vectors = np.linalg.eigh(moments.covariance / np.outer(scales, scales))
        variances, axes = variances[::-1][:count], vectors.T[::-1][:count]
    else:
        variances, axes = _subspace_iteration(rows, moments, sample, scales, count)
    rank = int(np.sum(variances > RANK_TOLERANCE * (1 if standardize else 1e-4 * variances[0])))
    require(rank == count, f"{count} components are too many: only {rank} vary")
    return Reduction(moments.mean, moments.deviations, scales, axes, variances)


def _subspace_iteration(
    rows: Rows, moments: Moments, sample: Floats, scales: Floats, count: int
) -> tuple[Floats, Floats]:
    """Start from the sample's own components, by its Gram matrix. That is exact if the sample is the table."""
    mean = moments.mean
    standard = (sample - mean) / scales
    image = standard.T @ np.linalg.eigh(standard @ standard.T)[1][:, -(2 * count + 10) :]
    for _ in range(1 if len(sample) == moments.count else _POWER_PASSES):
        frame = np.linalg.qr(image)[0]

        def times_scatter(block: Block, weights: Floats = frame / scales[:, None]) -> Floats:
            centred = block.values - mean
            return centred.T @ (centred @ weights)

        image = rows.fold(times_scatter) / scales[:, None]
    variances, rotation = np.linalg.eigh(frame.T @ image / (moments.count - 1))
    return variances[::-1][:count], (frame @ rotation).T[::-1][:count]
