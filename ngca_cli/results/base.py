"""What every result holds, and what those that map rows to scores can do."""

import html
import json
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Annotated, Any, Generic, TypeVar

import numpy as np

import ngca_cli
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.numerics.covariance.moments import centred_product

SCHEMA_VERSION = 2

Vector = Annotated[Floats, 1]
Matrix = Annotated[Floats, 2]


@dataclass(frozen=True)
class SkippedColumn:
    name: str
    reason: str


@dataclass(frozen=True)
class Input:
    name: str
    rows_read: int
    rows_used: int
    columns: list[str]
    skipped_columns: list[SkippedColumn]
    rank: int
    serial: bool = False  # whether the rows were taken as a time series


@dataclass(frozen=True)
class Check:
    """What `--check` would say."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return bool(self.passed)


@dataclass(frozen=True)
class Outliers:
    count: int
    cutoff: float  # a robust distance
    rows: list[int]  # the farthest first


@dataclass(frozen=True)
class ExtremeRow:
    row: int
    score: float


@dataclass(frozen=True)
class Histogram:
    edges: Vector
    counts: list[int]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    schema_version: int = field(default=SCHEMA_VERSION, init=False)
    command: str = field(init=False)
    parameters: dict[str, Any]
    notes: list[str]
    input: Input
    check: Check

    def __post_init__(self) -> None:
        for value in (getattr(self, own.name, None) for own in fields(self)):
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def to_json(self) -> str:
        """What `--json` writes; `ngca_cli.load` reads it back."""
        # One line for each top-level key: readable, and still written by the fast encoder.
        encode = json.JSONEncoder(default=_plain, allow_nan=False, ensure_ascii=False).encode
        return "{\n" + ",\n".join(f"  {encode(key)}: {encode(value)}" for key, value in _plain(self).items()) + "\n}\n"

    def __repr__(self) -> str:
        return ngca_cli.summary(self)

    def _repr_html_(self) -> str:
        """For notebooks. MathJax leaves <pre> alone, so names stay text."""
        return f"<pre>{html.escape(repr(self))}</pre>"


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {own.name: getattr(value, own.name) for own in fields(value)}
    return value.tolist()  # arrays and NumPy scalars


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LinearResult(Result):
    mean: Vector

    def __post_init__(self) -> None:
        super().__post_init__()
        p = len(self.input.columns)
        if len(self.mean) != p or self.weights.shape != (len(self.output_names), p):
            raise ValueError("its mean and weights do not match its columns")

    @property
    def weights(self) -> Floats:
        """One row for each output column."""
        raise NotImplementedError

    @property
    def output_names(self) -> list[str]:
        raise NotImplementedError

    def scores(self, values: Floats, out: Floats | None = None) -> Floats:
        """Of rows that hold exactly `input.columns`. A row with a missing cell is all NaN."""
        out = np.empty((len(values), len(self.weights)), order="F") if out is None else out
        return centred_product(values, self.mean, self.weights.T, out)

    @property
    def inverse_weights(self) -> Floats:
        """One row for each output column: x = mean + z · inverse_weights is the part of a row that z explains.

        This holds for principal components, of the columns divided by the result's `scale` if it has one.
        """
        scale = getattr(self, "scale", None)
        scale = 1.0 if scale is None else scale
        return np.linalg.pinv(self.weights * scale).T * scale

    def transform(self, x: Any) -> Any:
        """The scores of new rows, matching columns by name. A pandas, polars or Arrow table keeps its kind."""
        return ngca_cli.transform(self, x)

    def inverse_transform(self, z: Any) -> Any:
        """From scores back to the columns: exact for `whiten`, and otherwise the part of each row that they explain."""
        return ngca_cli.transform(self, z, inverse=True)


Outcome = TypeVar("Outcome", bound=Result, covariant=True)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Grouped(Result, Generic[Outcome]):
    """One result for each value of the `by` column."""

    command: str
    groups: dict[str, Outcome]
    skipped_groups: dict[str, str]  # those that could not be analysed, and why
