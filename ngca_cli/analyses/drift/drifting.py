"""`drift`: has the new table changed, where, and by how much?"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ngca_cli.analyses.drift.comparing import compare_tables, described, result_of
from ngca_cli.analyses.drift.matching import Match, match_columns
from ngca_cli.analyses.drift.novel_rows import RowScorer, write_novelty
from ngca_cli.analyses.drift.overlays import Overlay, overlays
from ngca_cli.analyses.running import blas_threads, by_group, check_targets, owning_up, paths_in
from ngca_cli.errors import listing, require
from ngca_cli.numerics.drift.permutation import log_count_tails
from ngca_cli.numerics.significance import is_significant
from ngca_cli.options.drift_options import DriftOptions
from ngca_cli.options.simulate_options import MOST_COLUMNS
from ngca_cli.results.base import Grouped
from ngca_cli.results.drift_result import Change, DriftResult
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.table import Table

Drifted = DriftResult | Grouped[DriftResult]
Overlays = dict[str | None, list[Overlay]]  # by group
Run = Callable[[Table, Table, int], DriftResult]


def drift(baseline: Any, new: Any, options: DriftOptions) -> tuple[Drifted, Overlays]:
    """Test whether the rows of `new` and of `baseline` come from one law, and tell each change in its own units.

    Each is an array, a DataFrame, an Arrow table or a path. Columns are matched by name, and rows with missing cells
    count. With a `tolerance`, `check` fails only on a credibly larger change, or a column that is gone or retyped.
    """
    paths = [*paths_in(baseline), *paths_in(new)]
    require(paths.count("-") <= 1, "only one of the two tables can come from standard input ('-'); name a file")
    check_targets(options, paths)
    scorers: dict[str | None, RowScorer] = {}
    shown: Overlays = {}
    reading = ReadOptions.of(options, carry=True, tolerant=True)
    with open_table(baseline, reading) as first, open_table(new, reading) as second:
        match = match_columns(first, second)
        require(
            len(match.roles) <= MOST_COLUMNS,
            f"the tables share {len(match.roles):,} columns, and the limit is {MOST_COLUMNS:,}; use --columns",
        )
        require(match.roles or match.changes, "the options leave no column to compare; see --columns and --exclude")

        def run(old: Table, now: Table, groups: int) -> DriftResult:
            if not match.roles:
                return result_of([described(old, match), described(now, match)], match.changes, 0, groups, options)
            compared = compare_tables(old, now, match, groups, options)
            if options.output is not None:
                scorers[now.group] = RowScorer.of(compared.paired)
            if options.plot is not None:
                shown[now.group] = overlays(compared.paired, compared.comparison, compared.blamed)
            return compared.result

        with blas_threads(len(match.roles)):
            result: Drifted
            if options.by is None:
                result = owning_up(run(first, second, 1))
                result.notes[:0] = second.notes
            else:
                result = _by_group(first, second, match, options, run)
        result.notes[:0] = [f"In the baseline: {note}" for note in first.notes]
        if options.output is not None:
            with suppress(BrokenPipeError):  # a reader such as `head` has had enough; the result still counts
                write_novelty(scorers, second, options.output, grouped=options.by is not None)
    return result, shown


def _by_group(baseline: Table, new: Table, match: Match, options: DriftOptions, run: Run) -> Grouped[DriftResult]:
    old, now = dict(baseline.groups()), dict(new.groups())
    count, totals = len(old | now), np.array([baseline.rows_read, new.rows_read], float)

    def lone(key: str, kind: str, p_value: float, message: str) -> DriftResult:
        inputs = [
            described(parts[key], match)
            if key in parts
            else replace(described(whole, match), name=f"{whole.name}, group {key!r}", rows_read=0, rows_used=0)
            for whole, parts in ((baseline, old), (new, now))
        ]
        return result_of(inputs, [Change(kind, [str(options.by)], 1, 1, p_value, message)], p_value, count, options)

    runs: dict[str, Callable[[], DriftResult]] = {
        key: partial(run, old[key], part, count)
        if key in old
        else partial(lone, key, "new-group", 0.0, f"the baseline has no rows with {options.by} {key!r}")
        for key, part in now.items()
    }
    absent = []
    for key in (key for key in old if key not in now):
        p_value = float(np.exp(log_count_tails(np.array([[old[key].rows_read], [0.0]]), totals)[0]))
        if is_significant(p_value, options.level, count):
            runs[key] = partial(lone, key, "group-gone", p_value, f"no new row has {options.by} {key!r}")
        else:
            absent.append(repr(key))
    result = by_group(new, options.parameters(), runs)
    if absent:
        result.notes.append(f"No new row has {options.by} {listing(absent)}, but chance can explain that.")
    return result
