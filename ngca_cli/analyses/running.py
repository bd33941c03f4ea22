"""What the analyses share: open the table, run on it or on each group, then write rows and a figure."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ngca_cli.analyses.scoring import write_scores
from ngca_cli.errors import NgcaError, require
from ngca_cli.numerics.blocks.threads import single_threaded_blas
from ngca_cli.options.declaring import PathName
from ngca_cli.options.shared import Analysing
from ngca_cli.progress import track
from ngca_cli.results.base import Check, Grouped, Result
from ngca_cli.tables.opening import open_table
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.table import Table
from ngca_cli.tables.write.targets import check_outputs, check_row_format

Single = TypeVar("Single", bound=Result)

_BLAS_THREADS_PAY = 200  # columns; below, starting threads costs more than they save


Run = Callable[[Table, int], Single]  # takes a table, and the number of groups that share the check's false alarms
Draw = Callable[[Result, Table], None]
Write = Callable[[Any, Table, PathName], None]  # takes the result, grouped or not, the whole table and -o's target


def paths_in(x: Any) -> list[PathName]:
    return [name for name in (x if isinstance(x, list | tuple) else [x]) if isinstance(name, str | os.PathLike)]


def check_targets(options: Analysing, inputs: list[PathName]) -> None:
    check_outputs([options.output, options.plot], inputs)
    if options.output is not None:
        check_row_format(options.output)


def blas_threads(columns: int) -> AbstractContextManager[object]:
    return single_threaded_blas() if columns < _BLAS_THREADS_PAY else nullcontext()


def analyse(
    x: Any, options: Analysing, run: Run[Single], draw: Draw, write: Write = write_scores
) -> Single | Grouped[Single]:
    output = options.output
    check_targets(options, paths_in(x))
    with open_table(x, ReadOptions.of(options, carry=output is not None or options.color is not None)) as table:
        if options.color is not None:
            table.require_column(options.color)
        with blas_threads(len(table.columns)):
            result: Single | Grouped[Single]
            if options.by is None:
                result = owning_up(run(table, 1))
            else:
                parts = table.groups()
                result = by_group(
                    table, options.parameters(), {key: partial(run, part, len(parts)) for key, part in parts}
                )
        if output is not None:
            with suppress(BrokenPipeError):  # a reader such as `head` has had enough; the result still counts
                write(result, table, output)
        draw(result, table)
    return result


def owning_up(result: Single) -> Single:
    """A check says nothing of the rows that it never saw, so its message counts them."""
    read, used = result.input.rows_read, result.input.rows_used
    if used == read:
        return result
    message = f"{result.check.message}; left out {read - used:,} of {read:,} rows"
    return replace(result, check=replace(result.check, message=message))


def by_group(table: Table, parameters: dict[str, Any], runs: dict[str, Callable[[], Single]]) -> Grouped[Single]:
    groups, skipped = {}, {}
    for key, run in track(runs.items(), "Groups", len(runs)):
        try:
            groups[key] = alone = owning_up(run())
            alone.parameters["by"] = None  # so that it can be saved and applied alone
        except NgcaError as error:
            skipped[key] = str(error)
    require(groups, next(iter(skipped.values()), ""))
    first = next(iter(groups.values()))
    used = {name for group in groups.values() for name in group.input.columns}
    unused = [column for column in first.input.skipped_columns if column.name not in used]
    described = replace(
        first.input,
        name=table.name,
        rows_read=table.rows_read,
        rows_used=sum(group.input.rows_used for group in groups.values()),
        columns=[name for name in dict.fromkeys([*table.columns, *first.input.columns]) if name in used],
        skipped_columns=unused,
        rank=min(group.input.rank for group in groups.values()),
        serial=any(group.input.serial for group in groups.values()),
    )
    failed = [key for key, group in groups.items() if not group.check.passed]
    message = f"{len(failed)} of {len(runs)} groups fail, allowing for their number: {', '.join(failed[:10])}"
    if not failed:
        message = f"{len(skipped)} of {len(runs)} groups could not be checked" if skipped else "every group passes"
    whole = Grouped(
        command=first.command,
        parameters=parameters,
        notes=[*table.notes, *(f"Left out a group: {reason}." for reason in skipped.values())],
        input=described,
        check=Check(not failed and not skipped, message),
        groups=groups,
        skipped_groups=skipped,
    )
    return owning_up(whole)
