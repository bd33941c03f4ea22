"""What every kind of input offers: columns, first rows, and parts that can be read again in blocks."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ngca_cli.errors import listing, require
from ngca_cli.numerics.blocks.rows import Block, Floats, Ints

Arrow = Any  # an Arrow array, batch, table or type: pyarrow ships no annotations and is imported only when needed
Positions = Sequence[int]  # of columns in a source, from 0
Locate = Callable[[int], str]  # from a row of a batch, counted from 1, to its place for a message

MAX_COLUMNS = 200_000  # above a table of all human genes, and far below a transposed one
HEAD_ROWS = 100  # only raise suspicions, which all rows then confirm
MEGABYTE = 1 << 20

# What pandas and readr call row names that they have read back as a column.
_OLD_INDEX = re.compile(r"Unnamed: 0(\.[0-9]+|_level_.*|_[xy])*|__index_level_[0-9]+__|level_0|\.\.\.1")


def origin_of(path: Path) -> str:
    """A file's name for messages and results, which hold valid Unicode only."""
    return "standard input" if path == Path("-") else os.fsencode(path).decode(errors="backslashreplace")


def block_rows(width: int) -> int:
    """Rows for about 4 MB of values; more in a wide table, whose p × p summaries are costly to merge."""
    row_bytes = 8 * max(width, 4)
    return max(4 * MEGABYTE // row_bytes, min(1024, 64 * MEGABYTE // row_bytes))


def check_width(origin: str, width: int) -> None:
    require(
        width <= MAX_COLUMNS,
        f"{origin} has {width:,} columns, over the limit of {MAX_COLUMNS:,}; rows must be the observations",
    )


def unique_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Repeats become name_2, name_3 and so on, never displacing a name that is given."""
    names, used = list(names), set(taken)
    if len(used.union(names)) == len(used) + len(names):
        return names
    reserved, copies, unique = used | set(names), dict[str, int](), []
    for name in names:
        candidate = name
        while candidate in used or (candidate != name and candidate in reserved):
            copies[name] = copies.get(name, 1) + 1
            candidate = f"{name}_{copies[name]}"
        used.add(candidate)
        unique.append(candidate)
    return unique


def check_same_columns(first: str, first_names: Sequence[str], second: str, second_names: Sequence[str]) -> None:
    differing = sorted(set(first_names) ^ set(second_names))
    require(not differing, f"{first} and {second} have different columns: only one has {listing(map(repr, differing))}")


@dataclass
class Column:
    name: str
    label: str | None = None  # why it cannot be analysed: text, dates and so on
    index: str | None = None  # why it is a label unless chosen, although it may hold numbers
    problem: str | None = None  # the error to raise unless the user leaves it out
    family: str | None = None  # the list column that it is an element of
    unnamed: bool = False
    field: int = 0  # its position in the file, where a list is one field
    element: int = 0  # its position in that list
    missing: frozenset[str] = frozenset()  # codes that hold in this column only


def name_columns(header: Iterable[str]) -> list[Column]:
    """Blank names become x1, x2, … by position. R and pandas leave the name of their row names blank."""
    given = [" ".join(name.split()) for name in header]
    names = unique_names(name or f"x{position}" for position, name in enumerate(given, 1))
    columns = [Column(name, unnamed=not original) for name, original in zip(names, given, strict=True)]
    for place, name in enumerate(given if len(given) > 1 and any(given) else ()):
        if _OLD_INDEX.fullmatch(name) or (place == 0 and not name):
            columns[place].index = "pandas index" if name.startswith("__") else "row names"
    return columns


@dataclass(frozen=True)
class TableBlock(Block):
    labels: Arrow = None  # an Arrow table of the carried columns, or None if there are none
    groups: Ints | None = None  # positions in `Table.groups()`, −1 for a missing key


Load = Callable[[], TableBlock]  # the share of decoding a block that can run on another thread


@dataclass(kw_only=True)
class Part(ABC):
    """Consecutive rows of one file."""

    origin: str
    rows: int
    start: int = 0  # rows of the table before this part
    origin_start: int = 0  # rows of the table before this part's file

    @abstractmethod
    def read(self, numeric: Positions, carried: Positions, rows: int | None = None) -> Iterator[Load]:
        """In blocks of at most `rows` rows, if that is given."""

    @abstractmethod
    def head(self, numeric: Positions) -> Floats:
        """The first HEAD_ROWS rows or fewer."""

    def block_rows(self, width: int) -> int:
        return block_rows(width)

    def numbers(self, low: int, high: int) -> Ints:
        return np.arange(self.start + low + 1, self.start + high + 1)

    def locate(self, number: int) -> str:
        return f"{self.origin}, row {number - self.origin_start}"


class SlicedPart(Part):
    """A part in which any range of rows is cheap to reach."""

    @abstractmethod
    def values(self, low: int, high: int, numeric: Positions) -> Floats: ...

    @abstractmethod
    def labels(self, low: int, high: int, carried: Positions) -> Arrow: ...

    def head(self, numeric: Positions) -> Floats:
        return self.values(0, min(self.rows, HEAD_ROWS), numeric)

    def read(self, numeric: Positions, carried: Positions, rows: int | None = None) -> Iterator[Load]:
        def load(low: int, high: int) -> TableBlock:
            values = self.values(low, high, numeric) if numeric else np.empty((high - low, 0))
            return TableBlock(self.numbers(low, high), values, self.labels(low, high, carried) if carried else None)

        step = rows or self.block_rows(len(numeric) + len(carried))
        return (partial(load, low, min(low + step, self.rows)) for low in range(0, self.rows, step))


def pick(values: Floats, positions: Positions) -> Floats:
    """These columns, with no copy if they are all of them in order."""
    return values if list(positions) == list(range(values.shape[1])) else values[:, positions]


@dataclass(kw_only=True)
class Source:
    name: str
    columns: list[Column]
    parts: list[Part] = field(default_factory=list)
    files: tuple[Path, ...] = ()
    notes: list[str] = field(default_factory=list)
    naming: Positions = ()  # the columns that may tell a reader which row is meant
    unkept: Container[int] = ()  # columns that turned out to be labels only after their text was let go
    unmatched: dict[str, str] = field(default_factory=dict)  # chosen names that a tolerant reader did not find, and why
    is_array: bool = False  # all its numbers are data
    ends: list[int] = field(default_factory=list)  # the last row numbers of files that were joined into one
    left_out: list[int] = field(default_factory=list)  # numbers of rows that are no observations, such as totals

    def head(self, numeric: Positions) -> Floats:
        """The first HEAD_ROWS rows or fewer. Unlike `parts`, available before `load`."""
        found: list[Floats] = [np.empty((0, len(numeric)))]
        for part in self.parts:
            found.append(part.head(numeric))
            if sum(map(len, found)) >= HEAD_ROWS:
                break
        return np.concatenate(found)[:HEAD_ROWS]

    def load(self, candidates: Positions, carried: Positions) -> None:
        """Make `parts` ready to give these columns. Text files are parsed here, which may relabel `columns`."""

    def locate(self, number: int) -> str:
        return next(part for part in reversed(self.parts) if part.start < number).locate(number)
