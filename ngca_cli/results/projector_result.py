"""The result of `projector-ci`."""

from dataclasses import dataclass, field

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.projectors.coverage import Achieved
from ngca_cli.results.base import LinearResult, Matrix, Vector


@dataclass(frozen=True)
class ColumnShare:
    name: str
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Cut:
    """The block of the leading k components."""

    k: int
    variance_share: float
    gap_p_value: float
    separated: bool
    max_angle_degrees: float


@dataclass(frozen=True)
class Drift:
    distance_squared: float
    angle_degrees: float
    p_value: float
    drifted: bool
    reference_is_exact: bool  # a plain basis, with no noise of its own


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProjectorResult(LinearResult):
    command: str = field(default="projector-ci", init=False)
    components: list[int]  # the first and the last
    scale: Vector | None  # the columns' standard deviations, if standardized
    basis: Matrix
    eigenvalues: Vector
    eigenvalue_intervals: Matrix
    separated: bool
    suggested_components: list[int] | None
    radius_squared: float
    max_angle_degrees: float
    expected_distance_squared: float
    kurtosis_factor: float
    column_shares: list[ColumnShare]
    cuts: list[Cut]
    drift: Drift | None
    coverage: list[Achieved] | None

    @property
    def weights(self) -> Floats:
        return self.basis if self.scale is None else self.basis / self.scale

    @property
    def output_names(self) -> list[str]:
        return [f"pc{k}" for k in range(self.components[0], self.components[1] + 1)]


def block_name(ends: list[int]) -> str:
    return f"component {ends[0]}" if ends[0] == ends[1] else f"components {ends[0]}-{ends[1]}"
