"""The result of `drift`."""

from dataclasses import dataclass, field

from ngca_cli.results.base import ExtremeRow, Input, Result


@dataclass(frozen=True)
class Change:
    kind: str
    columns: list[str]  # the most to blame first
    size: float  # the share of new rows that must differ to explain it
    least_size: float  # a lower confidence bound on that, which the tolerance is held against
    p_value: float  # allowing for all other tests; 0 for a change of the columns themselves
    message: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DriftResult(Result):
    """Its `input` is the new table."""

    command: str = field(default="drift", init=False)
    baseline: Input
    p_value: float
    drifted: bool
    effect_size: float
    changes: list[Change]
    extreme_rows: list[ExtremeRow]  # new rows that are far beyond every row of the baseline
