"""Blocks of either table as one kind of matrix: the number columns, then codes of categories and of identifiers."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ngca_cli.analyses.drift.first_pass import Drawn
from ngca_cli.analyses.drift.identifiers import number_reason, text_reason
from ngca_cli.analyses.drift.matching import BOOLEAN, IDENTIFIER, NUMBER, Match, kinds_of
from ngca_cli.numerics.blocks.rows import Block, Floats, Ints, Summary
from ngca_cli.tables.source import TableBlock
from ngca_cli.tables.table import Table
from ngca_cli.tables.text.cells import NumberFormat, read_cells

# Bits of a number that are not compared: those that parsers and sums disagree on, or those that float32 lacks.
_NOISE_BITS, _SINGLE_BITS = 12, 29
_NARROW = 1e-7  # a column whose range is less than this share of its values needs all of its bits
_LARGEST = 1e300  # so that differences stay finite


@dataclass(frozen=True)
class Cells:
    """A column of one table's blocks, whether that table read it as numbers or as a label."""

    places: dict[str, int]  # of the number columns
    missing: frozenset[str]

    def numbers(self, block: TableBlock, name: str) -> Floats:
        if name in self.places:
            return block.values[:, self.places[name]]
        return read_cells(*self._raw(block, name), NumberFormat(missing=self.missing))[0]

    def texts(self, block: TableBlock, name: str, role: str) -> tuple[list[str], Ints]:
        """The different texts, '' for a missing one, and each cell's place among them."""
        texts, codes = self._raw(block, name)
        return [self.cleaned(text, role) for text in texts], codes

    def cleaned(self, text: str, role: str) -> str:
        text = text.strip()
        return "" if text in self.missing else text.lower() if role == BOOLEAN else text

    def presence(self, block: TableBlock, name: str) -> Floats:
        """0 or NaN, without turning each of many different texts into a Python string."""
        if name in self.places:
            return 0 * self.numbers(block, name)
        from ngca_cli.tables.typed import arrow

        column = block.labels[name]
        is_missing = column.is_null(nan_is_null=True)
        if arrow.is_text(column.type):
            import pyarrow.compute as pc

            is_missing = pc.or_(is_missing, pc.is_in(arrow.as_text(column), arrow.text_array(list(self.missing))))
        return np.where(arrow.matrix_of([is_missing.cast("int8")])[:, 0], np.nan, 0)

    def _raw(self, block: TableBlock, name: str) -> tuple[list[str], Ints]:
        from ngca_cli.tables.typed.arrow import array_of, distinct_texts

        if name not in self.places and (block.labels is None or name not in block.labels.column_names):
            return [""], np.zeros(len(block.numbers), int)  # a blank column with no name is not carried
        return distinct_texts(array_of(self.numbers(block, name)) if name in self.places else block.labels[name])


@dataclass(frozen=True)
class Coding:
    numbers: list[str]
    bits: Ints  # for each of them
    categories: dict[str, dict[str, int]]  # the code of each text; any other text gets the next code
    identifiers: dict[str, str]  # and what kind they are
    roles: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [*self.numbers, *self.categories, *self.identifiers]

    @property
    def sizes(self) -> list[int]:
        return [len(codes) + 1 for codes in self.categories.values()] + [1] * len(self.identifiers)

    def coded(self, cells: Cells, block: TableBlock) -> Block:
        columns = np.empty((len(self.names), len(block.numbers)))
        numbers, others = np.split(columns, [len(self.numbers)])
        if self.numbers == list(cells.places):
            numbers[:] = block.values.T
        else:
            for into, name in zip(numbers, self.numbers, strict=True):
                into[:] = cells.numbers(block, name)
        round_off(numbers, self.bits)
        for into, (name, known) in zip(others, self.categories.items(), strict=False):
            texts, codes = cells.texts(block, name, self.roles[name])
            into[:] = np.array([known.get(text, len(known)) if text else np.nan for text in texts])[codes]
        for into, name in zip(others[len(self.categories) :], self.identifiers, strict=True):
            into[:] = cells.presence(block, name)
        return Block(block.numbers, columns.T)

    def text(self, column: int, value: float) -> str:
        """Of a category's code."""
        texts = list(self.categories[self.names[column]])
        return texts[int(value)] if value < len(texts) else "(a rare value)"


@dataclass(frozen=True)
class CodedRows:
    table: Table
    coding: Coding
    cells: Cells

    def blocks(self) -> Iterator[Block]:
        return (self.coding.coded(self.cells, block) for block in self.table.blocks())

    def fold(self, summarize: Callable[[Block], Summary]) -> Summary:
        """Incomplete rows count too."""
        coding, cells = self.coding, self.cells  # the closure must not carry the table to a worker
        return self.table.fold_blocks(lambda block: summarize(coding.coded(cells, block)))


def round_off(columns: Floats, bits: Ints) -> None:
    """In place, so that a value saved in two ways is still one value."""
    units, whole = (1 << bits)[:, None], np.clip(columns, -_LARGEST, _LARGEST, out=columns).view(np.int64)
    whole += units // 2
    whole &= -units


def sampled_counts(drawn: Drawn, cells: Cells, name: str, role: str) -> Counter[str]:
    texts, codes = cells.texts(drawn.sample, name, role)
    return Counter(filter(None, (texts[code] for code in codes.tolist())))


def _is_single(values: Floats) -> bool:
    """Whether they were stored as float32. Whole numbers are the same in either."""
    values = values[~np.isnan(values)]
    return not (values.view(np.int64) % (1 << _SINGLE_BITS)).any() and bool((values % 1).any())


def _ignored_bits(old: Floats, now: Floats) -> int:
    if _is_single(old) or _is_single(now):
        return _SINGLE_BITS
    present = old[~np.isnan(old)]
    is_offset = len(present) and 0 < present.max() / 2 - present.min() / 2 < _NARROW * np.abs(present).max()
    return 0 if is_offset else _NOISE_BITS


def choose_coding(match: Match, drawn: list[Drawn], cells: list[Cells], *, find_identifiers: bool) -> Coding:
    bits, categories, identifiers = {}, {}, {}
    kinds, sides = kinds_of(drawn[0].table), list(zip(drawn, cells, strict=True))
    for name, role in match.roles.items():
        if role == IDENTIFIER:
            identifiers[name] = {"dates": "timestamps", "counter": "counter"}.get(kinds[name], "identifiers")
        elif role == NUMBER:
            old, now = (np.ascontiguousarray(own.numbers(side.sample, name)) for side, own in sides)
            if find_identifiers and (reason := number_reason(name, old, now, (drawn[0].share, drawn[1].share))):
                identifiers[name] = reason
            else:
                bits[name] = _ignored_bits(old, now)
        else:
            before, after = (sampled_counts(side, own, name, role) for side, own in sides)
            if find_identifiers and (reason := text_reason(name, before, after)):
                identifiers[name] = reason
            else:
                # In the order of the texts: that of their appearance would tell the tables apart.
                categories[name] = {text: code for code, text in enumerate(sorted(before | after))}
    return Coding(list(bits), np.array(list(bits.values()), np.int64), categories, identifiers, match.roles)
