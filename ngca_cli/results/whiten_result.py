"""The result of `whiten`."""

from dataclasses import dataclass, field

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.results.base import LinearResult, Matrix, Vector


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WhitenResult(LinearResult):
    command: str = field(default="whiten", init=False)
    matrix: Matrix
    eigenvalues: Vector
    eigenvalues_of: str  # "correlation" or "covariance"

    @property
    def weights(self) -> Floats:
        return self.matrix

    @property
    def output_names(self) -> list[str]:
        if self.parameters["pca"] or self.parameters["method"].startswith("pca"):
            return [f"pc{k + 1}" for k in range(len(self.matrix))]
        return self.input.columns
