"""An opened table: its numeric columns as blocks of rows that can be read again, and its labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ngca_cli.errors import NgcaError, listing, require
from ngca_cli.numerics.blocks.rows import Block, Ints, Summary
from ngca_cli.numerics.blocks.threads import ordered_map
from ngca_cli.progress import track
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.scan.scanning import Scanner, merge_all
from ngca_cli.tables.select.by_name import Finder
from ngca_cli.tables.source import MEGABYTE, Load, Part, Positions, Source, TableBlock
from ngca_cli.tables.text.cells import NumberFormat

Outcome = TypeVar("Outcome")

KEPT_BYTES = 150 * MEGABYTE  # a table up to this size stays decoded after the first pass


class Table:
    def __init__(
        self,
        source: Source,
        scanner: Scanner,
        analysed: Positions,
        skipped: dict[int, str],
        by: int | None,
        options: ReadOptions,
        cleanup: ExitStack,
    ) -> None:
        self.name = source.name
        self.group: str | None = None  # the value of the `by` column, in one of `groups()`
        self.files = source.files
        self.columns = options.names or tuple(source.columns[place].name for place in analysed)
        self.skipped = tuple((source.columns[place].name, reason) for place, reason in skipped.items())
        self.problems = {one.name: one.problem for place in skipped if (one := source.columns[place]).problem}
        self.unmatched = source.unmatched
        self.lists = Counter(family for place in analysed if (family := source.columns[place].family))  # their lengths
        self.rows_read = sum(part.rows for part in scanner.parts)
        self.notes = tuple(source.notes)
        self._source, self._scanner, self._cleanup = source, scanner, cleanup
        self._analysed = analysed
        self._carried = [place for place in skipped if options.carry and place not in source.unkept]
        self._naming = [place for place in source.naming if skipped.get(place) not in (None, "empty", "mixed")]
        self._keeps_blocks = not scanner.remote_map and 8 * self.rows_read * (len(analysed) + 1) <= KEPT_BYTES
        self._kept: list[Any] | None = None  # the complete rows
        self._gaps: Ints | None = None  # missing cells in each column, known after a pass
        self._groups: list[tuple[str, Table]] | None = None
        self.keys: list[str] = []  # the values of the `by` column, in order of first appearance
        self._groups_carry = options.tolerant  # for a comparison of their categories
        self._codes: Ints | None = None
        if by is not None:
            self._find_groups(by, NumberFormat().shared(options).of(source.columns[by]).missing)

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        """Merge the summaries of the blocks' complete rows. None if no row is complete."""
        summary: Summary
        if self._kept is not None:
            summary = merge_all(ordered_map(summarize, self._kept), "Analysing", len(self._kept))
        else:
            visit = partial(_summarize_complete, summarize, self.columns, self._keeps_blocks)
            summary, self._gaps, kept = self._scanner.fold(self._analysed, visit, "Reading")
            self._kept = kept if self._keeps_blocks else None
        return summary

    def fold_blocks(self, summarize: Callable[[TableBlock], Summary]) -> Summary:
        """Like `fold`, but over every row but totals, with its missing cells and its labels."""
        visit = partial(_summarize_all, summarize, self.columns, self._scanner.left_out)
        summary: Summary = self._scanner.fold(self._analysed, visit, "Reading", self._carried)
        return summary

    def blocks(self) -> Iterator[TableBlock]:
        """Every row in order. Missing cells are NaN, as are all cells of a row that is left out."""
        return self.map_blocks(lambda block: block, "Reading")

    def map_blocks(self, function: Callable[[TableBlock], Outcome], description: str) -> Iterator[Outcome]:
        """`map(function, self.blocks())` on all cores."""

        def visit(task: tuple[Part, Load]) -> Outcome:
            block = _checked(self.columns, task)
            return function(block if self._codes is None else replace(block, groups=self._codes[block.numbers - 1]))

        if self._kept and not self._carried and self._codes is None and not np.any(self._gaps):
            outcomes = ordered_map(function, self._kept)
        else:
            outcomes = ordered_map(visit, self._scanner.loads(self._analysed, self._carried))
        total = self._scanner.block_count(len(self._analysed) + len(self._carried))
        return track(outcomes, description, total) if total > 1 else outcomes

    def explain_missing(self, rows_used: int) -> tuple[str, ...]:
        """Notes on the rows that missing cells cost, or an error if one column costs most of them."""
        if self._gaps is None:
            self.fold(lambda block: None)
        assert self._gaps is not None
        rows = self.rows_read - len(self._scanner.left_out)
        gaps = self._gaps - len(self._scanner.left_out)
        culprits = [place for place in np.argsort(-gaps, kind="stable") if gaps[place]]
        mostly_empty = [place for place in culprits if gaps[place] > rows / 2]

        def counted(places: Sequence[Any]) -> str:
            return listing(f"{self.columns[place]!r} ({gaps[place]:,})" for place in places)

        require(
            not mostly_empty,
            f"{self.name}: over half of the {rows:,} rows have no value in {counted(mostly_empty)}; "
            "leave such columns out with --exclude",
        )
        require(
            rows_used,
            f"{self.name}: no row is complete, with cells missing in {counted(culprits)}; "
            "leave the emptiest columns out with --exclude",
        )
        if not culprits:
            return ()
        return (f"Left out {rows - rows_used:,} of {rows:,} rows for missing cells in {counted(culprits)}.",)

    def require_column(self, column: str) -> None:
        Finder(self._source.name, self._source.columns).one(column, "--color")

    def labels(self, column: str, numbers: Sequence[int] | Ints) -> list[str]:
        """The text of any column at these row numbers; '' where it is missing."""
        from ngca_cli.tables.select.by_number import cells_at

        place = Finder(self._source.name, self._source.columns).one(column, "--color")
        return cells_at(self._source, [place], numbers, self._source.columns[place].name not in self.columns)[0]

    def row_labels(self, numbers: Sequence[int] | Ints) -> list[dict[str, str]]:
        """For each of a few row numbers, the cells of the first label columns, by which a reader knows the row."""
        if not self._naming:
            return [{} for _ in numbers]
        from ngca_cli.tables.select.by_number import cells_at

        names = [self._source.columns[place].name for place in self._naming]
        rows = zip(*cells_at(self._source, self._naming, numbers, are_labels=True), strict=True)
        return [dict(zip(names, cells, strict=True)) for cells in rows]

    def groups(self) -> list[tuple[str, "Table"]]:
        """A table for each value of the `by` column, in order of first appearance. Rows keep their numbers."""
        from ngca_cli.tables.scan.grouping import sort_into_groups
        from ngca_cli.tables.scan.scratch import Scratch

        assert self._codes is not None, "the table was opened without `by`"
        if self._groups is None:
            scratches = [self._cleanup.enter_context(closing(Scratch())) for _ in range(2)]
            loads = self._scanner.loads(self._analysed, self._carried if self._groups_carry else ())
            blocks = ordered_map(partial(_checked, self.columns), loads)
            parts = sort_into_groups(self.name, track(blocks, "Sorting"), self._codes, len(self.columns), *scratches)
            self._groups = [(key, self._group(key, part)) for key, part in zip(self.keys, parts, strict=True)]
        return self._groups

    def _group(self, key: str, part: Part) -> "Table":
        group = copy(self)
        group.name, group.rows_read, group.notes = f"{self.name}, group {key!r}", part.rows, ()
        group.group = key
        group._scanner, group._analysed = Scanner([part]), range(len(self.columns))
        group._carried = self._carried if self._groups_carry else []
        group._kept = group._gaps = group._codes = None
        group._keeps_blocks = False  # together the groups would hold the whole file
        return group

    def _find_groups(self, by: int, missing: frozenset[str]) -> None:
        from ngca_cli.tables.scan.grouping import group_codes

        name, left_out = self._source.columns[by].name, self._scanner.left_out
        blocks = (load() for _, load in self._scanner.loads((), [by]))
        self.keys, self._codes = group_codes(blocks, missing, left_out)
        require(self.keys, f"--by: column {name!r} of {self.name} is empty")
        if keyless := int((self._codes < 0).sum()) - len(left_out):
            self.notes += (f"Left out {keyless:,} of {self.rows_read:,} rows whose {name!r} is empty or NA.",)


def _has_gaps(names: Sequence[str], part: Part, block: Block) -> bool:
    """Whether any cell is missing. Also refuses infinities, and makes the values read-only."""
    block.values.flags.writeable = False
    if np.isfinite(block.values).all():
        return False
    for row, place in np.argwhere(np.isinf(block.values))[:1]:
        raise NgcaError(
            f"{part.locate(block.numbers[row])}, column {names[place]!r}: the value is infinite; "
            "correct it, make it a missing cell, or leave the column out with --exclude"
        )
    return True


def _checked(names: Sequence[str], task: tuple[Part, Load]) -> TableBlock:
    block = task[1]()
    _has_gaps(names, task[0], block)
    return block


def _summarize_all(
    summarize: Callable[[TableBlock], Any], names: Sequence[str], left_out: Positions, part: Part, block: TableBlock
) -> Any:
    _has_gaps(names, part, block)
    if left_out and not (kept := ~np.isin(block.numbers, left_out)).all():
        from ngca_cli.tables.typed.arrow import array_of

        labels = None if block.labels is None else block.labels.filter(array_of(kept))
        block = TableBlock(block.numbers[kept], block.values[kept], labels)
    return summarize(block) if len(block.numbers) else None


def _summarize_complete(
    summarize: Callable[[Block], Any], names: Sequence[str], keep: bool, part: Part, block: Block
) -> tuple[Any, Ints, list[Block]]:
    gaps = np.zeros(len(names), np.int64)
    if _has_gaps(names, part, block):
        gaps = np.isnan(block.values).sum(axis=0)
        block = block.complete()
        block.values.flags.writeable = False
    if not len(block.numbers):
        return None, gaps, []
    return summarize(block), gaps, [block] if keep else []
