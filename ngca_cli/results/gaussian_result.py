"""The result of `test-gaussian`."""

from dataclasses import dataclass, field

from ngca_cli.results.base import ExtremeRow, Histogram, Matrix, Outliers, Result, Vector


@dataclass(frozen=True)
class NamedTest:
    statistic: float
    p_value: float
    rows: int  # fewer than the table's where the test works on a sample
    # Mardia's two tests as papers quote them, with the p-value of that large-sample law.
    chi_square: float | None = None
    degrees_of_freedom: int | None = None
    z: float | None = None
    asymptotic_p_value: float | None = None


@dataclass(frozen=True)
class ColumnShape:
    name: str
    skewness: float
    excess_kurtosis: float
    p_value: float


def blamed_columns(columns: list[ColumnShape], alpha: float) -> list[ColumnShape]:
    """Those that are not Gaussian on their own, the farthest from it first (by Jarque and Bera's measure)."""
    blamed = (column for column in columns if column.p_value <= alpha)
    return sorted(blamed, key=lambda column: -(column.skewness**2 + column.excess_kurtosis**2 / 4))


@dataclass(frozen=True)
class WorstDirection:
    shape: str
    weights: Vector
    loadings: Vector
    skewness: float
    excess_kurtosis: float
    histogram: Histogram


@dataclass(frozen=True)
class OutlyingRow:
    row: int
    distance: float
    column: str  # the one most to blame
    value: float
    expected: float  # there, given the row's other cells
    labels: dict[str, str]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GaussianTestResult(Result):
    command: str = field(default="test-gaussian", init=False)
    p_value: float
    gaussian: bool
    effect_size: float
    effect_interval: Vector
    moment_deviations: dict[str, float]  # the paper's D, by order: the largest in any direction found
    moment_gaps: dict[str, dict[str, float]]  # of Theorem 2.3: for the norm and the dot product, by order
    findings: list[str]
    tests: dict[str, NamedTest]
    mean: Vector
    worst_direction: WorstDirection
    column_shapes: list[ColumnShape]
    extreme_rows: list[ExtremeRow]
    quantiles: dict[str, Matrix]  # Gaussian against observed, for the radius and the worst direction
    outliers: Outliers | None = None
    worst_outliers: list[OutlyingRow] | None = None
