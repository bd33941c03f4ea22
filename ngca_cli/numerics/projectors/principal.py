"""Principal components with the first-order sampling noise of their subspaces, under any law.

With s a row's scores, the block J's basis errs towards an outside component j by the mean over the rows of
T = sᵢsⱼ/(λᵢ − λⱼ). So ‖P − P̂‖²_F is a sum of χ² variables, weighted by the eigenvalues of 2 cov(T)/n.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, Without
from ngca_cli.numerics.covariance.autoregression import product_inflation
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.moments import Moments
from ngca_cli.numerics.covariance.whitening import principal_axes
from ngca_cli.numerics.distributions import beta_quantile, chi_square_sum_quantile
from ngca_cli.numerics.linalg import projector_distance, signs, squared_norms

_JOINT_ENTRIES = 300  # of T, the noisiest; the others count as independent
_SAMPLE_ROWS = 5000  # give the correlations of T's entries to within 0.02
_HIGH_LEVERAGE = 0.2  # of the variance along some direction, which Huber (1981) calls risky in one row
_CHANCE_LEVERAGE = 1e-3  # the share of small Gaussian tables in which some row passes for such a row


@dataclass(frozen=True)
class Noise:
    """cov(T)/n for a block, over T's entries in the order (outside, inside)."""

    variances: Floats
    joint: Ints  # the entries whose covariance is known
    covariance: Floats  # of those

    @cached_property
    def weights(self) -> Floats:
        """Of the χ² variables in ‖P − P̂‖²_F."""
        halves: Floats = np.r_[np.linalg.eigvalsh(self.covariance), np.delete(self.variances, self.joint)]
        return 2 * np.maximum(halves, 0)

    @cached_property
    def root(self) -> Floats:
        spreads, directions = np.linalg.eigh(self.covariance)
        root: Floats = directions * np.sqrt(np.maximum(spreads, 0))
        return root

    def radius_squared(self, level: float) -> float:
        return chi_square_sum_quantile(self.weights, level)

    def widened(self, factor: float) -> "Noise":
        return Noise(self.variances * factor, self.joint, self.covariance * factor)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        draws = rng.standard_normal((count, len(self.variances)))
        joint = draws[:, self.joint] @ self.root.T
        draws *= np.sqrt(self.variances)
        draws[:, self.joint] = joint
        return draws


@dataclass(frozen=True)
class Principal:
    n: int
    values: Floats  # largest first
    axes: Floats  # orthonormal rows; in the standardized columns, if `standardized`
    standardized: bool
    sample: Floats  # u = s/√λ for some rows, column by column in memory
    fourth: Floats  # E uᵢ²uⱼ² over all rows
    inflation: Floats  # of each product's variance by serial dependence
    from_white: Floats  # u = from_white · y
    levers: Ints  # the numbers of the rows of high leverage, on which a first-order law fails
    unlevered: Floats | None = None  # the axes without those rows
    counts_freedom: bool = True  # whether fitting the components above a gap is taken to use up rows

    @classmethod
    def of(cls, data: Data, *, standardize: bool, serial: bool = False) -> "Principal":
        spectrum = data.spectrum
        values, vectors, rotation = (
            (spectrum.values, spectrum.vectors, spectrum.vectors.T) if standardize else principal_axes(spectrum)
        )
        sign = signs(vectors.T)[:, None]
        found = cls._measured(data, values, sign * vectors.T, sign * rotation, standardize, serial)
        return replace(found, unlevered=_axes_without(data, found.levers, standardize)) if len(found.levers) else found

    @classmethod
    def along(cls, data: Data, axes: Floats, *, standardize: bool, serial: bool) -> "Principal":
        """With any orthonormal `axes` in place of the eigenvectors, and the variances along them as `values`."""
        scores = axes @ data.spectrum.scaled_root(standardize=standardize)
        values = np.sum(scores**2, axis=1)
        return cls._measured(data, values, axes, scores / np.sqrt(values)[:, None], standardize, serial)

    @classmethod
    def _measured(
        cls, data: Data, values: Floats, axes: Floats, from_white: Floats, standardize: bool, serial: bool
    ) -> "Principal":
        """Takes one pass over all rows, and two more for a series."""
        n, p, weights = data.n, data.p, from_white @ data.whitener
        far = n * max(_HIGH_LEVERAGE, float(beta_quantile(p / 2, (n - p - 1) / 2, np.asarray(_CHANCE_LEVERAGE / n))))

        def summarize(block: Block) -> tuple[Floats, list[int]]:
            squares = np.square(block.values, out=block.values).astype(np.float32, copy=False)
            norms = squares @ np.ones(p, np.float32)
            return (squares.T @ squares).astype(float), block.numbers[norms > far].tolist()

        sums, levers = data.projected(weights).fold(summarize)
        sample, fourth = (weights @ (data.sample.values[:_SAMPLE_ROWS] - data.moments.mean).T).T, sums / n
        inflation = product_inflation(data, from_white, fourth) if serial else np.ones_like(fourth)
        return cls(n, values, axes, standardize, sample, fourth, inflation, from_white, np.sort(np.array(levers, int)))

    def pull(self, block: range) -> float:
        """‖P − P̂‖²_F between the block with and without the rows of high leverage."""
        return 0.0 if self.unlevered is None else projector_distance(self.axes[block], self.unlevered[block])

    @property
    def p(self) -> int:
        return len(self.values)

    def as_gaussian(self) -> "Principal":
        """The same spectrum, as the paper sees it: with Gaussian fourth moments."""
        rows = _SAMPLE_ROWS if self.standardized else 0
        sample = np.random.default_rng(6).standard_normal((rows, self.p))
        return replace(self, sample=sample, fourth=1 + 2 * np.eye(self.p), counts_freedom=False)

    def outside(self, block: range) -> Ints:
        return np.delete(np.arange(self.p), block)

    @cached_property
    def _column_squares(self) -> Floats:
        return np.square(self.sample * np.sqrt(self.values) @ self.axes)

    @cached_property
    def _factors(self) -> Floats:
        """(components, rows). Unless the scales' effect is subtracted, only correlations are taken from these."""
        return np.ascontiguousarray(self.sample.T, float if self.standardized else np.float32)

    def _influence(self, i: Ints, j: Ints) -> tuple[Floats, Floats]:
        """Each sampled row's effect on entries (i, j) of the matrix: as it is, and were the scales known.

        Where they are known anyway, each entry is right only up to a factor.
        """
        plain = self._factors[i].T
        for product, other in zip(plain.T, j, strict=True):
            product *= self._factors[other]
        if not self.standardized:
            return plain, plain
        plain *= np.sqrt(self.values[i] * self.values[j])
        weights = self.axes[i] * self.axes[j] * (self.values[i] + self.values[j])[:, None] / 2
        return plain - (weights @ self._column_squares.T).T, plain

    def rows_left(self, above: Ints) -> Floats:
        """What lies below a gap is like the residual of a regression on the components above it.

        The small extra term stands in for the F law, as that residual's variance is itself estimated.
        """
        left: Floats = np.maximum(self.n - self.counts_freedom * above * (1 + 4 / self.n), 1)
        return left

    def pairs(self, block: range) -> tuple[Ints, Ints]:
        """The component inside and the one outside, for each entry of T."""
        j, i = (index.ravel() for index in np.meshgrid(self.outside(block), block, indexing="ij"))
        return i, j

    def noise(self, block: range, gaps: Floats | None = None) -> Noise:
        """`gaps` stand in for the |λᵢ − λⱼ| of `pairs`."""
        i, j = self.pairs(block)
        gaps = np.abs(self.values[i] - self.values[j]) if gaps is None else gaps
        gaps = np.where(j > i, 1, -1) * np.maximum(gaps, 1e-12 * self.values[i])
        left = self.rows_left(np.where(j > i, block.stop, block.start))
        variances = self.values[i] * self.values[j] * (self.fourth * self.inflation)[i, j] / (left * gaps**2)
        if not len(self.sample):
            return Noise(variances, np.zeros(0, int), np.zeros((0, 0)))
        joint, others = np.split(np.argsort(-variances, kind="stable"), [_JOINT_ENTRIES])
        if self.standardized and len(others):
            some = others[:: len(others) // 100 + 1]
            variances[others] *= np.average(
                _variance_ratio(*self._influence(i[some], j[some])), weights=variances[some]
            )
        rows, plain = self._influence(i[joint], j[joint])
        # The sample gives the shape, and all rows give each entry's size.
        factors = np.sign(gaps[joint]) * np.sqrt(variances[joint] / (squared_norms(plain.T).astype(float) + 1e-300))
        covariance = rows.T @ rows * np.outer(factors, factors)
        variances[joint] = np.diag(covariance)
        return Noise(variances, joint, covariance)

    def variances(self, contrast: Floats, least_ratio: float = 0) -> Floats:
        """Of the combinations of eigenvalues in the rows of `contrast`."""
        weights = contrast * self.values
        variances: Floats = np.einsum("ij,ij->i", weights @ (self.fourth - 1), weights)
        if self.standardized:
            diagonal = np.arange(self.p)
            rows, plain = self._influence(diagonal, diagonal)
            variances *= np.maximum(_variance_ratio(rows @ contrast.T, plain @ contrast.T), least_ratio)
        inflation = weights**2 @ np.diag(self.inflation) / np.sum(weights**2, axis=1)
        floored = np.maximum(variances * inflation, 1e-24 * np.sum(weights**2, axis=1))
        of_means: Floats = floored / self.rows_left(np.arange(len(contrast)))
        return of_means


def _axes_without(data: Data, numbers: Ints, standardize: bool) -> Floats:
    """The moments are summed afresh, as subtracting a wild row would leave only rounding error."""
    moments = Without(data.rows, numbers).fold(lambda block: Moments.of(block.values))
    scales = np.where(moments.deviations > 0, moments.deviations, 1) if standardize else np.ones(data.p)
    return np.linalg.eigh(moments.scatter / np.outer(scales, scales))[1].T[::-1]


def _variance_ratio(rows: Floats, plain: Floats) -> Floats:
    ratio: Floats = rows.var(axis=0) / (plain.var(axis=0) + 1e-300)
    return ratio
