"""Means and covariances that merge, and the spectrum of a correlation matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats, strips


@dataclass(frozen=True)
class Moments:
    count: int
    mean: Floats
    scatter: Floats  # centred sums of products; only their diagonal, as a vector, for very wide tables

    @classmethod
    def of(cls, values: Floats, *, diagonal: bool = False) -> "Moments":
        # Measuring from a row of the data removes large offsets, and leaves a constant column exactly zero.
        p = values.shape[1]
        sums, products = np.zeros(p), np.zeros(p if diagonal else (p, p))
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in strips(*values.shape):
                shifted = values[rows] - values[0]
                sums += np.ones(len(shifted), shifted.dtype) @ shifted
                products += np.einsum("ij,ij->j", shifted, shifted) if diagonal else shifted.T @ shifted
            centre = sums / len(values)
            return cls(len(values), values[0] + centre, products - len(values) * _square(centre, products))

    def __add__(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        with np.errstate(over="ignore", invalid="ignore"):
            shift = other.mean - self.mean
            between = _square(shift, self.scatter) * (self.count * other.count / count)
            return Moments(count, self.mean + shift * (other.count / count), self.scatter + other.scatter + between)

    def __sub__(self, part: "Moments") -> "Moments":
        return self + Moments(-part.count, part.mean, -part.scatter)

    def of_columns(self, columns: np.ndarray) -> "Moments":
        return Moments(self.count, self.mean[columns], self.scatter[np.ix_(*[columns] * self.scatter.ndim)])

    @property
    def covariance(self) -> Floats:
        return self.scatter / (self.count - 1)

    @cached_property
    def deviations(self) -> Floats:
        squares = self.scatter if self.scatter.ndim == 1 else np.diag(self.scatter)
        return np.sqrt(np.maximum(squares, 0) / max(self.count - 1, 1))

    @property
    def correlation(self) -> Floats:
        return self.covariance / np.outer(self.deviations, self.deviations)


def _square(vector: Floats, like: Floats) -> Floats:
    return vector**2 if like.ndim == 1 else vector[:, None] * vector


@dataclass(frozen=True)
class Spectrum:
    """A covariance as D V Λ Vᵀ D: column scales, and the correlation matrix's eigenvalues, largest first."""

    scales: Floats
    values: Floats
    vectors: Floats  # one a column

    @classmethod
    def of(cls, moments: Moments) -> "Spectrum":
        values, vectors = np.linalg.eigh(moments.correlation)
        return cls(moments.deviations, np.maximum(values[::-1], 1e-15 * values[-1]), vectors[:, ::-1])

    @cached_property
    def whitener(self) -> Floats:
        """W such that W(x − mean) is white and as close as can be to the standardized columns."""
        return (self.vectors / np.sqrt(self.values)) @ self.vectors.T / self.scales

    @cached_property
    def root(self) -> Floats:
        """The inverse of `whitener`."""
        return self.scales[:, None] * (self.vectors * np.sqrt(self.values)) @ self.vectors.T

    def scaled_root(self, *, standardize: bool) -> Floats:
        """A square root of the correlations, or else of the covariance."""
        return self.root / self.scales[:, None] if standardize else self.root


def centred_product(values: Floats, mean: Floats, matrix: Floats, out: Floats | None = None) -> Floats:
    """(values − mean) @ matrix, in the precision of the matrix once the rows are centred."""
    out = np.empty((len(values), matrix.shape[1]), matrix.dtype) if out is None else out
    for rows in strips(*values.shape):
        centred = np.subtract(values[rows], mean, out=np.empty_like(values[rows], matrix.dtype))
        np.matmul(centred, matrix, out=out[rows])
    return out


def autocovariances(series: Floats) -> Floats:
    """Of each row of `series`, at lags 0 to n − 1 and with divisor n."""
    n = series.shape[1]
    spectrum = np.fft.rfft(series - series.mean(axis=1, keepdims=True), 2 * n)
    covariances: Floats = np.fft.irfft(np.abs(spectrum) ** 2)[:, :n] / n
    return covariances


def whitened(values: Floats, out: Floats | None = None) -> tuple[Floats, Floats]:
    """Rows y with mean 0 and yᵀy = n I, and the matrix W that makes them from the centred `values`.

    The rows keep their precision. `out` may be `values` itself.
    """
    moments = Moments.of(values)
    # A sample can miss the few rows in which a column varies; the floor leaves such a direction at zero.
    variances, axes = np.linalg.eigh(moments.scatter / moments.count)
    precision = np.finfo(values.dtype)
    floor = max(50 * float(precision.eps) * variances[-1], float(precision.tiny))
    matrix = (axes / np.sqrt(np.maximum(variances, floor))) @ axes.T
    return centred_product(values, moments.mean.astype(values.dtype), matrix.astype(values.dtype), out), matrix
