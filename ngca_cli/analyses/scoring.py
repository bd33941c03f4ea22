"""A table's rows as a result's scores, or scores as its columns again, written to a file."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ngca_cli.errors import require
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.options.declaring import PathName
from ngca_cli.results.base import Grouped, LinearResult, Result
from ngca_cli.tables.source import TableBlock, pick
from ngca_cli.tables.table import Table


class Mapping(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    function: Callable[..., Floats]  # of rows, and of an array `out` to fill, if given


def mapping_of(result: Result, inverse: bool) -> Mapping:
    require(
        isinstance(result, LinearResult), f"a {result.command} result has no scores; use whiten, rpca or projector-ci"
    )
    assert isinstance(result, LinearResult)
    if not inverse:
        return Mapping(result.input.columns, result.output_names, result.scores)
    require(result.output_names, "the result has no directions, so there are no scores to turn back")
    mean, weights = result.mean, result.inverse_weights
    return Mapping(result.output_names, result.input.columns, lambda z, out=None: np.add(z @ weights, mean, out=out))


def group_mappings(result: Result, inverse: bool) -> dict[str, Mapping]:
    """By the group's key, which is '' if there are no groups."""
    groups = result.groups if isinstance(result, Grouped) else {"": result}
    scored = {key: group for key, group in groups.items() if not inverse or getattr(group, "output_names", True)}
    return {key: mapping_of(group, inverse) for key, group in (scored or groups).items()}


def all_names(lists: Sequence[list[str]]) -> list[str]:
    """Groups can differ in their columns; a row is empty in those that its own group lacks."""
    return list(dict.fromkeys(name for names in sorted(lists, key=len, reverse=True) for name in names))


def column_picker(result: Result, table: Table) -> Callable[[Floats], Floats]:
    """From the table's columns to those that the result used."""
    used = _places(result.input.columns, table.columns)
    return lambda values: pick(values, used)


def _places(names: Sequence[str], among: Sequence[str]) -> list[int]:
    place = {name: k for k, name in enumerate(among)}
    return [place[name] for name in names]


def write_scores(result: Result, table: Table, target: PathName, inverse: bool = False) -> None:
    from ngca_cli.tables.write.writers import write_rows  # Arrow is slow to import, and arrays do without it

    mappings = group_mappings(result, inverse)
    names = all_names([mapping.outputs for mapping in mappings.values()])
    plans = {
        code: (_places(mapping.inputs, table.columns), mapping.function, np.array(_places(mapping.outputs, names), int))
        for code, key in enumerate(table.keys or [""])
        if (mapping := mappings.get(key))
    }

    def mapped(block: TableBlock) -> Floats:
        if block.groups is None:
            return plans[0][1](pick(block.values, plans[0][0]))
        order = np.argsort(block.groups, kind="stable")
        values, scores = block.values[order], np.full((len(order), len(names)), np.nan)
        for code, low, count in zip(
            *np.unique(block.groups[order], return_index=True, return_counts=True), strict=True
        ):
            if code in plans:
                used, function, own = plans[code]
                scores[low : low + count, own] = function(pick(values[low : low + count], used))
        return scores[np.argsort(order)]

    write_rows(table, target, names, mapped, _lists(table, names, inverse or result.command == "whiten"))


def _lists(table: Table, names: list[str], keeps_lists: bool) -> dict[str, list[str]]:
    """The output columns that go back into the list that they came from. Components do if all came from one."""
    if not keeps_lists:
        return {}
    lists = {name: [own for own in names if re.fullmatch(rf"{re.escape(name)}_[0-9]+", own)] for name in table.lists}
    if len(lists) == 1 and not any(lists.values()) and len(table.columns) == sum(table.lists.values()):
        return dict.fromkeys(lists, names) if all(re.fullmatch("pc[0-9]+", name) for name in names) else {}
    return {name: members for name, members in lists.items() if members}
