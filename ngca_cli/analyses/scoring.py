"""A table's rows as a result's scores, written to a file."""

from collections.abc import Callable

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.options.declaring import PathName
from ngca_cli.results.base import Grouped, LinearResult, Result
from ngca_cli.tables.source import TableBlock
from ngca_cli.tables.table import Table
from ngca_cli.tables.write.writers import write_rows


def column_picker(result: Result, table: Table) -> Callable[[Floats], Floats]:
    """From the table's columns to those that the result used."""
    place = {name: k for k, name in enumerate(table.columns)}
    used = [place[name] for name in result.input.columns]
    return lambda values: values if used == list(range(values.shape[1])) else values[:, used]


def _scorer(result: Result, table: Table) -> tuple[list[str], Callable[[Floats], Floats]]:
    require(isinstance(result, LinearResult), f"{result.command} gives no scores, so it has no rows to write")
    assert isinstance(result, LinearResult)
    pick = column_picker(result, table)
    return result.output_names, lambda values: result.scores(pick(values))


def write_scores(result: Result, table: Table, target: PathName) -> None:
    if not isinstance(result, Grouped):
        names, score = _scorer(result, table)
        write_rows(table, target, names, lambda block: score(block.values))
        return
    keys = [key for key, _ in table.groups()]
    scorers = {code: _scorer(result.groups[key], table) for code, key in enumerate(keys) if key in result.groups}
    # Groups can differ in their outputs; a row is empty in those that its own group lacks.
    names = list(dict.fromkeys(name for own, _ in sorted(scorers.values(), key=lambda s: -len(s[0])) for name in own))

    def by_group(block: TableBlock) -> Floats:
        assert block.groups is not None
        scores = np.full((len(block.numbers), len(names)), np.nan)
        for code in scorers.keys() & np.unique(block.groups).tolist():
            (own, score), rows = scorers[code], np.flatnonzero(block.groups == code)
            scores[np.ix_(rows, np.array([names.index(name) for name in own], int))] = score(block.values[rows])
        return scores

    write_rows(table, target, names, by_group)
