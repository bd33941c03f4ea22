"""The result of `whiten`."""

from dataclasses import dataclass, field

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.results.base import LinearResult, Matrix, Outliers, Vector


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WhitenResult(LinearResult):
    command: str = field(default="whiten", init=False)
    matrix: Matrix
    eigenvalues: Vector
    eigenvalues_of: str  # "correlation" or "covariance"
    scale: Vector | None = None  # with `pca` on correlations, the standard deviations that the columns were divided by
    outliers: Outliers | None = None  # with `robust`

    @property
    def weights(self) -> Floats:
        return self.matrix

    @property
    def inverse_weights(self) -> Floats:
        if len(self.matrix) == len(self.mean):  # elimination, unlike an SVD, is exact whatever the columns' units
            return np.linalg.inv(self.matrix).T
        require(
            self.scale is not None or self.eigenvalues_of == "covariance",
            "this result was saved without the scales that its inverse needs; run whiten again",
        )
        return super().inverse_weights

    @property
    def output_names(self) -> list[str]:
        if self.parameters["pca"] or self.parameters["method"].startswith("pca"):
            return [f"pc{k + 1}" for k in range(len(self.matrix))]
        return self.input.columns
