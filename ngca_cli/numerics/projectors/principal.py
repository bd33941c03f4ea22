"""Principal components with the first-order sampling noise of their subspaces, under any law.

With s a row's scores, the block J's basis errs towards an outside component j by the mean over the rows of
T = sᵢsⱼ/(λᵢ − λⱼ). So ‖P − P̂‖²_F is a sum of χ² variables, weighted by the eigenvalues of 2 cov(T)/n.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ngca_cli.numerics.blocks.rows import Block, Floats, Ints
from ngca_cli.numerics.covariance.data import Data
from ngca_cli.numerics.covariance.whitening import principal_axes
from ngca_cli.numerics.distributions import chi_square_sum_quantile, normal_score
from ngca_cli.numerics.linalg import signs

_JOINT_ENTRIES = 300  # of T, the noisiest; the others count as independent
_SAMPLE_ROWS = 5000
_GAP_SHARE = 0.2  # of 1 − level: a near tie that passes the gap test would get a radius that is too small


@dataclass(frozen=True)
class Noise:
    """cov(T)/n for a block, over T's entries in the order (outside, inside)."""

    variances: Floats
    joint: Ints  # the entries whose covariance is known
    root: Floats  # of that covariance, by its eigenvectors

    def radius_squared(self, level: float) -> float:
        weights = np.r_[np.sum(self.root**2, axis=0), np.delete(self.variances, self.joint)]
        return chi_square_sum_quantile(2 * weights, level)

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
    sample: Floats  # u = s/√λ for some rows
    fourth: Floats  # E uᵢ²uⱼ² over all rows
    inflation: Floats  # of each product's variance by serial dependence
    from_white: Floats  # u = from_white · y
    counts_freedom: bool = True  # whether fitting the components above a gap is taken to use up rows

    @classmethod
    def of(cls, data: Data, *, standardize: bool) -> "Principal":
        spectrum = data.spectrum
        values, vectors, rotation = (
            (spectrum.values, spectrum.vectors, spectrum.vectors.T) if standardize else principal_axes(spectrum)
        )
        sign = signs(vectors.T)[:, None]
        weights = sign * rotation @ data.whitener

        def fourth(block: Block) -> Floats:
            squares = np.square(block.values, dtype=np.float32)
            return (squares.T @ squares).astype(float)

        sample = (data.sample.values[:_SAMPLE_ROWS] - data.moments.mean) @ weights.T
        moments = data.projected(weights).fold(fourth) / data.n
        return cls(
            data.n, values, sign * vectors.T, standardize, sample, moments, np.ones_like(moments), sign * rotation
        )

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

    def _influence(self, i: Ints, j: Ints) -> tuple[Floats, Floats]:
        """Each sampled row's effect on entries (i, j) of the matrix: as it is, and were the scales known."""
        plain = self.sample[:, i] * self.sample[:, j] * np.sqrt(self.values[i] * self.values[j])
        if not self.standardized:
            return plain, plain
        return plain - self._column_squares @ (self.axes[i] * self.axes[j]).T * (
            self.values[i] + self.values[j]
        ) / 2, plain

    def _rows_left(self, above: Ints) -> Floats:
        """What lies below a gap is like the residual of a regression on the components above it.

        The small extra term stands in for the F law, as that residual's variance is itself estimated.
        """
        left: Floats = np.maximum(self.n - self.counts_freedom * above * (1 + 4 / self.n), 1)
        return left

    def noise(self, block: range) -> Noise:
        j, i = (index.ravel() for index in np.meshgrid(self.outside(block), block, indexing="ij"))
        gaps = np.where(j > i, 1, -1) * np.maximum(np.abs(self.values[i] - self.values[j]), 1e-12 * self.values[i])
        left = self._rows_left(np.where(j > i, block.stop, block.start))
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
        rows = rows * np.sign(gaps[joint]) * np.sqrt(variances[joint] / (np.sum(plain**2, axis=0) + 1e-300))
        covariance = rows.T @ rows
        variances[joint] = np.diag(covariance)
        spreads, directions = np.linalg.eigh(covariance)
        return Noise(variances, joint, directions * np.sqrt(np.maximum(spreads, 0)))

    def _variances(self, contrast: Floats, least_ratio: float = 0) -> Floats:
        """Of the combinations of eigenvalues in the rows of `contrast`."""
        weights = contrast * self.values
        variances: Floats = np.einsum("ij,ij->i", weights @ (self.fourth - 1), weights)
        if self.standardized:
            diagonal = np.arange(self.p)
            rows, plain = self._influence(diagonal, diagonal)
            variances *= np.maximum(_variance_ratio(rows @ contrast.T, plain @ contrast.T), least_ratio)
        inflation = weights**2 @ np.diag(self.inflation) / np.sum(weights**2, axis=1)
        floored = np.maximum(variances * inflation, 1e-24 * np.sum(weights**2, axis=1))
        of_means: Floats = floored / self._rows_left(np.arange(len(contrast)))
        return of_means

    @cached_property
    def gap_p_values(self) -> Floats:
        """For a tie after each component but the last. A squared gap over its variance is then about 2 F(2, rows).

        The gap must stand out on the log scale, where a large ratio counts even in few rows; and on the plain
        scale against what heavy tails add, as one wild row can make any ratio.
        """
        steps, freedom = np.diff(np.eye(self.p), axis=0), self._rows_left(np.arange(self.p - 1))
        # Standardizing hides a wild row's hold on the gap, so it gets no credit here for lowering the variance.
        relative, plain = (self._variances(contrast, least_ratio=1) for contrast in (steps / self.values, steps))
        gaussian = 2 * steps**2 @ (self.values**2 * np.diag(self.inflation)) / freedom
        logs = np.diff(np.log(self.values)) ** 2 / np.maximum(relative, 4 / freedom)
        gaps = np.diff(self.values) ** 2 / np.maximum(plain - gaussian, 1e-6 * gaussian)
        p_values: Floats = (1 + np.minimum(logs, gaps) / freedom) ** (-freedom / 2)
        return p_values

    def stable_cuts(self, level: float) -> list[int]:
        """The counts k for which components 1 to k can be told from the others; 0 and p always can."""
        return [0, *(1 + np.flatnonzero(self.gap_p_values <= _GAP_SHARE * (1 - level))).tolist(), self.p]

    def is_separated(self, block: range, level: float) -> bool:
        return {block.start, block.stop} <= set(self.stable_cuts(level))

    def nearest_separated(self, block: range, level: float) -> range | None:
        cuts = self.stable_cuts(level)
        near = [sorted(cuts, key=lambda cut: abs(cut - edge))[:3] for edge in (block.start, block.stop)]
        blocks = [range(start, stop) for start in near[0] for stop in near[1] if 0 < stop - start < self.p]
        return min(blocks, key=lambda b: (abs(b.start - block.start) + abs(b.stop - block.stop), -len(b)), default=None)

    def eigenvalue_intervals(self, level: float) -> Floats:
        """On the log scale, stretched to cover the bias from neighbouring sample eigenvalues repelling.

        Among near ties the first-order bias is about half of the real one.
        """
        spread = normal_score((1 - level) / 2) * np.sqrt(self._variances(np.eye(self.p))) / self.values
        gaps = self.values[:, None] - self.values
        coupling = np.outer(self.values, self.values) * self.fourth * self.inflation / self.n
        bias = 2 * np.sum(coupling * gaps / (gaps**2 + coupling + 1e-300), axis=1) / self.values
        reach = np.clip([-spread - np.maximum(bias, 0), spread - np.minimum(bias, 0)], -30, 30)
        intervals: Floats = (self.values * np.exp(reach)).T
        return intervals


def _variance_ratio(rows: Floats, plain: Floats) -> Floats:
    ratio: Floats = rows.var(axis=0) / (plain.var(axis=0) + 1e-300)
    return ratio
