"""The result of `projector-ci`."""

from dataclasses import dataclass, field

from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.results.base import LinearResult, Matrix, Outliers, Vector


@dataclass(frozen=True)
class ColumnShare:
    name: str
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class LoadingInterval:
    component: int
    column: str
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Achieved:
    law: str
    method: str
    level: float
    coverage: float
    standard_error: float
    rows: int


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
    p_value: float | None  # None, as is `drifted`, where the question could not be tested
    drifted: bool | None
    reference_is_exact: bool  # a plain basis, with no noise of its own
    untested_because: str | None = None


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
    loading_intervals: list[LoadingInterval] | None = None
    outliers: Outliers | None = None  # the rows that a robust fit left out
    dominant_rows: list[int] | None = None  # those of high leverage, if the block rests on them

    @property
    def weights(self) -> Floats:
        return self.basis if self.scale is None else self.basis / self.scale

    @property
    def output_names(self) -> list[str]:
        return [f"pc{k}" for k in range(self.components[0], self.components[1] + 1)]

    def leading_loadings(self, components: int, columns: int) -> dict[str, list[LoadingInterval]]:
        """For the columns that load most on the first few components that have intervals."""
        intervals = self.loading_intervals or []
        by_column: dict[str, list[LoadingInterval]] = {}
        for one in intervals[: components * len(self.input.columns)]:
            by_column.setdefault(one.column, []).append(one)
        return dict(sorted(by_column.items(), key=lambda item: -max(abs(one.estimate) for one in item[1]))[:columns])


def block_name(ends: list[int]) -> str:
    return f"component {ends[0]}" if ends[0] == ends[1] else f"components {ends[0]}-{ends[1]}"
