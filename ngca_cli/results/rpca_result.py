"""The result of `rpca`."""

from dataclasses import dataclass, field

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.results.base import ExtremeRow, Histogram, LinearResult, Matrix, Outliers, Vector


@dataclass(frozen=True)
class Direction:
    name: str
    shape: str
    strength: float
    p_value: float
    skewness: float
    excess_kurtosis: float
    columns: list[str]  # those that load on it most
    histogram: Histogram
    max_angle_degrees: float | None = None  # of the span of this direction and those before it, where that is known


@dataclass(frozen=True)
class Eigenvalues:
    alpha: float
    gaussian_value: float
    threshold: float
    values: Vector
    rows: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RpcaResult(LinearResult):
    command: str = field(default="rpca", init=False)
    dimension: int
    basis: Matrix
    loadings: Matrix
    directions: list[Direction]
    remainder_p_value: float | None
    converged: bool
    radius_squared: float
    max_angle_degrees: float
    eigenvalues: dict[str, Eigenvalues]
    subspaces: dict[str, Matrix] | None  # the two estimates of the paper's Algorithm 1
    extreme_rows: list[ExtremeRow]
    outliers: Outliers | None = None
    shared_tails_p_value: float | None = None  # null unless all of the rest has heavy tails alike
    deviations: Vector | None = None  # of the columns, in the rows that were fitted

    @property
    def weights(self) -> Floats:
        return self.basis.reshape(self.dimension, len(self.mean))

    @property
    def inverse_weights(self) -> Floats:
        """The columns' covariances with the scores, which are uncorrelated and of variance 1."""
        if self.deviations is None:
            raise NgcaError(
                "this rpca result is from version 0.1, which did not save what an inverse needs; fit it again"
            )
        return self.loadings.reshape(self.dimension, len(self.mean)) * self.deviations

    @property
    def output_names(self) -> list[str]:
        return [direction.name for direction in self.directions]
