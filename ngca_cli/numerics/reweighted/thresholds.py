"""How far an eigenvalue of Φ or Ψ strays from its Gaussian value by chance: the paper's β, for any α."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.numerics.covariance.moments import whitened
from ngca_cli.numerics.normality import evidence, sizes
from ngca_cli.numerics.normality.calibration import Null
from ngca_cli.numerics.reweighted import matrices
from ngca_cli.progress import track

_PAIRS_SIMULATED = 4e7  # about half a second; a cell of Φ costs as much as ten pairs of Ψ
_DRAWS = 40, 400  # the fewest that give a Gumbel scale to within a sixth, and the most worth having


@dataclass(frozen=True)
class Matrix:
    """What differs between the two test matrices."""

    weighted: Callable[[Floats, float], matrices.Weighted]
    gaussian_value: Callable[[float], float]
    default_alpha: Callable[[int], float]


PHI = Matrix(matrices.phi, matrices.gaussian_phi, matrices.phi_alpha)
PSI = Matrix(matrices.psi, matrices.gaussian_psi, matrices.psi_alpha)


@dataclass(frozen=True)
class Band:
    """The null law of the largest distance, in a table of n rows and p columns.

    The shipped calibration covers the default α. For any other, a Gumbel law is fitted to a short simulation.
    """

    matrix: Matrix
    alpha: float
    n: int
    p: int

    @property
    def gaussian_value(self) -> float:
        return self.matrix.gaussian_value(self.alpha)

    def threshold(self, area: float) -> float:
        if self.alpha != self.matrix.default_alpha(self.p):
            mode, scale = _gumbel(self)
            return float(mode - scale * np.log(-np.log1p(-area)))
        name, unit, offset = self._tabulated()
        return float(np.exp(Null(self.n, self.p).critical_value(name, area)) * unit - offset)

    def p_value(self, distance: float) -> float:
        if self.alpha != self.matrix.default_alpha(self.p):
            mode, scale = _gumbel(self)
            return float(max(-np.expm1(-np.exp(min((mode - distance) / scale, 50))), 1e-300))
        name, unit, offset = self._tabulated()
        return Null(self.n, self.p).p_value(name, np.log((distance + offset) / unit + 1e-300))

    def _tabulated(self) -> tuple[str, float, float]:
        if self.matrix is PHI:
            return "phi", evidence.phi_unit(self.n, self.p), 0
        return "psi-distance", evidence.psi_unit(self.n, self.p), 1 / self.n


@lru_cache(maxsize=64)
def _gumbel(band: Band) -> tuple[float, float]:
    matrix, p = band.matrix, band.p
    rows = min(band.n, sizes.search_rows(p) if matrix is PHI else sizes.pair_rows(p))
    count = int(np.clip(_PAIRS_SIMULATED / (rows * (p * 10 if matrix is PHI else rows)), *_DRAWS))

    def distance(draw: int) -> float:
        y = whitened(np.random.default_rng([5, draw]).standard_normal((rows, p)))[0]
        values = np.linalg.eigvalsh(matrix.weighted(y, band.alpha).matrix)
        return float(np.abs(values - band.gaussian_value).max())

    distances = np.array(list(track(ordered_map(distance, range(count)), "Simulating", count)))
    unit = evidence.phi_unit if matrix is PHI else evidence.psi_unit
    distances *= unit(band.n, p) / unit(rows, p)
    scale = float(distances.std(ddof=1) * np.sqrt(6) / np.pi)
    return float(distances.mean() - np.euler_gamma * scale), scale
