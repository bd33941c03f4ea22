"""The truth behind a table that `simulate` wrote."""

from dataclasses import dataclass, field

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.results.base import LinearResult, Matrix


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SimulateResult(LinearResult):
    command: str = field(default="simulate", init=False)
    dimension: int
    basis: Matrix
    mixing: Matrix  # a row of the table is (signal, noise) · mixing

    @property
    def weights(self) -> Floats:
        return self.basis.reshape(self.dimension, len(self.mean))

    @property
    def inverse_weights(self) -> Floats:
        return self.mixing[: self.dimension]

    @property
    def output_names(self) -> list[str]:
        return [f"signal{k + 1}" for k in range(self.dimension)]
