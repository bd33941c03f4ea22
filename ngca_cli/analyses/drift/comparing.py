"""One new table, or one group of it, against its baseline."""

from dataclasses import dataclass, replace

from ngca_cli.analyses.drift.blaming import Blamed, blame
from ngca_cli.analyses.drift.matching import Match
from ngca_cli.analyses.drift.pairing import Paired, pair_tables
from ngca_cli.analyses.drift.telling import unseen_values
from ngca_cli.analyses.drift.telling_rows import wild_cells
from ngca_cli.analyses.drift.units import share
from ngca_cli.errors import require
from ngca_cli.numerics.drift.comparison import Comparison, compare
from ngca_cli.numerics.drift.far_rows import unprecedented
from ngca_cli.numerics.significance import false_alarm_rate, is_significant
from ngca_cli.options.drift_options import DriftOptions
from ngca_cli.results.base import Check, ExtremeRow, Input, SkippedColumn
from ngca_cli.results.drift_result import Change, DriftResult
from ngca_cli.tables.table import Table

_BREAKING = ("gone", "type", "new-group", "group-gone")  # no tolerance excuses these


@dataclass(frozen=True)
class Compared:
    result: DriftResult
    paired: Paired
    comparison: Comparison
    blamed: list[Blamed]


def described(table: Table, match: Match) -> Input:
    skipped = [SkippedColumn(name, reason) for name, reason in match.left_out.items()]
    return Input(table.name, table.rows_read, table.rows_read, list(match.roles), skipped, len(match.roles))


def result_of(
    inputs: list[Input], changes: list[Change], p_value: float, groups: int, options: DriftOptions
) -> DriftResult:
    p_value = min([p_value, *(change.p_value for change in changes)])
    return DriftResult(
        parameters=options.parameters(),
        notes=[],
        baseline=inputs[0],
        input=inputs[1],
        check=_check(p_value, changes, groups, options),
        p_value=p_value,
        drifted=is_significant(p_value, options.level),
        effect_size=max((change.size for change in changes), default=0.0),
        changes=changes,
        extreme_rows=[],
    )


def _check(p_value: float, changes: list[Change], groups: int, options: DriftOptions) -> Check:
    clear = [change for change in changes if is_significant(change.p_value, options.level, groups)]
    if not clear:
        return Check(True, f"no drift shown (p = {min(p_value * groups, 1):.2g})")
    failing = [
        one for one in clear if not options.tolerance or one.kind in _BREAKING or one.least_size > options.tolerance
    ]
    failing = [one for one in failing if options.tolerance is None or one.kind != "added"]
    if not failing:
        return Check(True, f"no change is credibly above {share(options.tolerance or 0)} of rows: {clear[0].message}")
    more = f" (and {len(failing) - 1:,} more)" if len(failing) > 1 else ""
    return Check(False, failing[0].message + more)


def compare_tables(baseline: Table, new: Table, match: Match, groups: int, options: DriftOptions) -> Compared:
    paired = pair_tables(baseline, new, match, options)
    coding, comparison = paired.coding, compare(paired.pair, options.seed)
    blamed = blame(paired, comparison, options.level, false_alarm_rate(options.level, groups), options.seed)
    changes = match.changes + [one.change for one in blamed]
    require(
        changes or coding.numbers or coding.categories,
        f"{new.name} has only identifiers and dates to compare; name the columns that are data with --columns",
    )
    require(
        changes or is_significant(comparison.least_p, options.level, groups),
        f"{new.name}: {paired.pair.new.rows:,} against {paired.pair.baseline.rows:,} rows are too few to show any "
        "change at this level; add rows, or lower --level",
    )
    inputs = [_as_compared(described(table, match), paired, k) for k, table in enumerate((baseline, new))]
    result = result_of(inputs, changes, comparison.p_value, groups, options)
    far, notes = _few_rows(paired, comparison, blamed)
    return Compared(replace(result, extreme_rows=far, notes=paired.notes + notes), paired, comparison, blamed)


def _as_compared(whole: Input, paired: Paired, side: int) -> Input:
    identifiers = paired.coding.identifiers
    columns = [name for name in whole.columns if name not in identifiers]
    return replace(
        whole,
        rows_used=paired.drawn[side].rows,
        columns=columns,
        skipped_columns=[*whole.skipped_columns, *map(SkippedColumn, identifiers, identifiers.values())],
        rank=len(columns),
        serial=paired.pair.sides[side].is_series,
    )


def _few_rows(paired: Paired, comparison: Comparison, blamed: list[Blamed]) -> tuple[list[ExtremeRow], list[str]]:
    """What is new, but in so few rows that chance could as well have put them all in the baseline."""
    far, notes, told = [], [], {one.columns[0] for one in blamed}
    if comparison.extremes and len(places := unprecedented(*comparison.extremes)):
        extremes = comparison.extremes[1]
        far = list(map(ExtremeRow, extremes.rows.numbers[places].tolist(), extremes.scores[places].tolist()))
        columns, listed = wild_cells(paired, comparison, extremes.rows.take(places))
        if told.isdisjoint(columns):
            notes.append(f"Far beyond every row of the baseline, but too few to show a change: {listed}.")
    for k, name in enumerate(paired.coding.categories, len(paired.coding.numbers)):
        texts, count, _ = unseen_values(paired, name)
        if count and k not in told:
            notes.append(
                f"{name} has values that the baseline lacks, in too few rows ({count:,}) to show a change: {texts}."
            )
    return far, notes
