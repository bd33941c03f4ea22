"""Where the table of a text file begins: title rows, the header, a row of units, and then the data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats
from ngca_cli.tables.text.cells import CODE, MISSING, NUMBER, QUANTITY, TEXT, NumberFormat
from ngca_cli.tables.text.delimiter import JUDGED_COLUMNS, JUDGED_ROWS, usual_width
from ngca_cli.tables.text.levels import find_levels
from ngca_cli.tables.text.splitting import Record
from ngca_cli.tables.text.vectors import is_vector

MAX_UNIT_ROWS = 2  # data loggers write the units and the kind of aggregate
NEARLY_ALL = 0.9  # of the columns or cells, so that an index or a round value does not count
ORDERED_NAMES = 6  # so many values of a row are in order by chance once in 360 times
SETTING_CELLS = 3  # a key, a value and a unit

_UNIT = re.compile(r" *([(\[].*|.*[%°/].*|[GMkcmµun]?(m|g|s|l|L|V|A|W|K|N|J|Hz|Pa|mol|bar)|sec|min|h|deg|ppm|dB|-) *")


@dataclass
class Start:
    names: list[str]  # blank where there is none
    fields: int  # in most rows; more than there are names if rows end with a separator
    data: Sequence[Record]  # the first rows
    notes: list[str] = field(default_factory=list)
    line: int = 0  # the first of the header, if there is one
    row_names: int = 0  # how many of the first columns the header declares to be


class _Sample:
    """The first rows of a file, judged by the columns in which the later ones among them hold numbers."""

    def __init__(self, records: Sequence[Record], number_format: NumberFormat) -> None:
        self.records, self.format, self.fields = records, number_format, usual_width(records)
        fitting = [cells for _, cells in records if len(cells) == self.fields]
        self.body = fitting[len(fitting) // 2 :][-JUDGED_ROWS:]
        self.units: dict[int, set[str]] = {}  # for each numeric column, the kinds of number in it
        for place in range(self.fields):
            kinds = [kind for cells in self.body if (kind := self.kind(cells[place])) != MISSING]
            numbers = [kind for kind in kinds if kind not in (TEXT, QUANTITY)]
            if numbers and 2 * len(numbers) >= len(kinds):
                self.units[place] = {*numbers, NUMBER, CODE}
            if len(self.units) == JUDGED_COLUMNS:
                break
        self.numeric = list(self.units)
        self.has_trailing_separator = not any(cells[-1].strip() for cells in fitting)
        firsts = {cells[0] for cells in self.body if not number_format.read(cells[0])[1] % 1 > 0}
        self.may_have_row_names = len(firsts) == len(self.body)  # all differ, and none is a fraction

    def kind(self, cell: str) -> str:
        return NUMBER if is_vector(cell) else self.format.read(cell)[0]

    def aligned(self, index: int) -> list[str] | None:
        """A row as a header for the rows below it, or None if its length does not allow that."""
        cells = list(self.records[index][1])
        if cells[0].startswith("# ") or (cells[0] == "#" and len(cells) > self.fields):  # as numpy.savetxt writes it
            cells = cells[1:] if cells[0] == "#" else [cells[0][2:], *cells[1:]]
        if len(cells) == self.fields - 1:
            if self.has_trailing_separator:
                return [*cells, ""]
            return ["", *cells] if self.may_have_row_names else None
        return cells[: self.fields] if len(cells) >= self.fields and not any(cells[self.fields :]) else None

    def census(self, index: int) -> tuple[int, int]:
        """How many numbers and how many words a row has where numbers belong."""
        cells = self.aligned(index)
        kinds = {place: self.kind(cells[place]) for place in self.numeric} if cells else {}
        are_numbers = [kind in self.units[place] for place, kind in kinds.items() if kind != MISSING]
        return sum(are_numbers), len(are_numbers) - sum(are_numbers)

    def filled(self, index: int) -> int:
        return sum(bool(cell.strip()) for cell in self.aligned(index) or ())

    def values(self, rows: Sequence[Sequence[str]]) -> Floats:
        return np.array([[self.format.read(cells[place])[1] for place in self.numeric] for cells in rows])

    def worded_header(self) -> int | None:
        """The fullest row of words above the first row that is plainly data."""
        worded, below_setting, has_settings = list[int](), False, False
        for index, (_, cells) in enumerate(self.records):
            numbers, words = self.census(index)
            if 2 * numbers > len(self.numeric) and 2 * self.filled(index) > sum(map(bool, self.body[-1])):
                if not (words and self._is_setting(cells)):
                    break
            elif words > numbers or (not self.numeric and self.filled(index)):
                if below_setting and cells[0] and not numbers and self._is_exact(cells):
                    worded, has_settings = [], True
                worded.append(index)
            below_setting = self._is_setting(cells) or (below_setting and index not in worded)
        # A comment, or a row that is a field short, is a title if another row can be the header.
        exact = [index for index in worded if self._is_exact(self.records[index][1])] or worded[-1:]
        if exact and self.numeric and self.fields <= SETTING_CELLS and (has_settings or self._are_too_many(exact)):
            # Lines of a preamble are as full as so narrow a header, which is then the last of them but for units.
            full = [index for index in exact if self.filled(index) == max(map(self.filled, exact))]
            return next((at for at in reversed(full) if not any(map(_UNIT.fullmatch, self.records[at][1]))), full[0])
        # The first cell does not count, because the header leaves it blank above row names.
        return max(exact, key=lambda index: sum(map(bool, (self.aligned(index) or [])[1:])), default=None)

    def _are_too_many(self, worded: Sequence[int]) -> bool:
        """Whether these rows take more lines than names and units would in so narrow a table."""
        return self.records[worded[-1]][0] - self.records[worded[0]][0] >= self.fields

    def _is_setting(self, cells: Sequence[str]) -> bool:
        """A line of a preamble such as 'Gain,5,dB'."""
        kinds = [self.kind(cell) for cell in cells[:JUDGED_COLUMNS] if cell]
        return len(kinds) <= SETTING_CELLS and kinds[:2] == [TEXT, NUMBER]

    def _is_exact(self, cells: Sequence[str]) -> bool:
        return len(cells) >= self.fields - self.has_trailing_separator and not cells[0].startswith("# ")

    def first_with_numbers(self) -> int:
        """The first row that is no title, be it data, a header of numbers, or a row of the wrong length."""
        for index, (_, cells) in enumerate(self.records):
            if len(cells) == self.fields or (len(cells) > 1 and not cells[0].startswith("#")):
                kinds = [self.kind(cell) for cell in cells[:JUDGED_COLUMNS]]
                is_full = len(cells) == self.fields and (self.census(index)[0] or all(cells))
                if is_full or TEXT not in kinds:
                    return index
        return 0


def find_start(
    origin: str, records: Sequence[Record], delimiter: str, number_format: NumberFormat, has_header: bool | None
) -> Start:
    sample = _Sample(records, number_format)
    first = sample.first_with_numbers()
    header = None if has_header is False else sample.worded_header()
    notes = []
    if header is None and has_header is not False:
        above = records[first - 1][1] if first else []
        if sum(map(bool, above)) > 1 and not above[0].startswith("#") and (delimiter != " " or has_header):
            header = first - 1  # a header of the wrong length, which the first row will be refused for
        elif has_header or _has_numbers_for_names(origin, sample, first):
            header = first
    if has_header is None and (header is None or sample.census(header)[0]):
        line = records[first if header is None else header][0]
        taken, option = ("data", "--header") if header is None else ("column names", "--no-header")
        notes.append(f"Read line {line} of {origin} as {taken}; pass {option} if that is wrong.")

    names, line, row_names, titles = [""] * sample.fields, 0, 0, first
    if header is not None:
        levels = find_levels([cells for _, cells in records], header, sample.aligned(header) or records[header][1])
        names, titles, first, row_names = levels
        line = records[titles][0]
        if first - titles > 1:
            notes.append(f"Joined the names in lines {line} to {records[first - 1][0]} of {origin}.")
        for _ in range(MAX_UNIT_ROWS):
            if first < len(records) - 1 and _holds_units(sample, first):
                notes.append(
                    f"Skipped line {records[first][0]} of {origin}: it holds units or other words, not numbers."
                )
                first += 1
    if titles:
        notes.append(f"Skipped the title in {origin}, up to line {records[titles - 1][0]}.")
    data, fields = records[first:], len(names)
    while len(names) > 1 and not names[-1].strip() and not any(any(cells[len(names) - 1 :]) for _, cells in data):
        names.pop()
    return Start(names, fields, data, notes, line, row_names)


def _holds_units(sample: _Sample, index: int) -> bool:
    cells, (numbers, words) = sample.records[index][1], sample.census(index)
    if numbers or not words or len(cells) != sample.fields:
        return False
    return all(sample.kind(cells[place]) in (TEXT, MISSING) for place in sample.numeric)


@np.errstate(over="ignore", invalid="ignore")
def _has_numbers_for_names(origin: str, sample: _Sample, index: int) -> bool:
    """Whether a first row with numbers is a header, such as 0,1,2, years or wavelengths. Doubt is an error."""
    line, cells = sample.records[index]
    below = [row for _, row in sample.records[index + 1 :] if len(row) == sample.fields]
    names = sample.aligned(index)
    if not below or names is None or not sample.numeric:
        return False
    row, rest = sample.values([names])[0], sample.values(below[-4 * JUDGED_ROWS :])
    known = np.isfinite(row) & np.isfinite(rest).any(axis=0)
    row, rest = row[known], np.where(np.isfinite(rest), rest, np.nan)[:, known]
    if not len(row):
        return False
    low, high, steps = np.nanmin(rest, axis=0), np.nanmax(rest, axis=0), np.diff(row)
    is_far = len(rest) >= 4 and np.mean((row < 2 * low - high) | (row > 2 * high - low)) >= NEARLY_ALL
    is_whole = all(names[place].strip().isdigit() for place in np.array(sample.numeric)[known])
    is_ordered = len(row) > 2 and bool((steps > 0).all() or (steps < 0).all())
    fractions = np.mean(np.nan_to_num(rest) % 1 != 0)
    above_fractions = fractions > 0.5
    written = [name.strip() for name in (names if names[0] else names[1:])]
    counts_from_zero = written == [str(number) for number in range(len(written))]

    if counts_from_zero and (above_fractions or len(written) > 3 or not names[0]):
        return True
    if is_whole and len(row) > 1 and (steps == 1).all() and (is_far or (above_fractions and len(row) > 2)):
        return True
    if is_ordered and (is_far or not names[0]) and (len(row) >= ORDERED_NAMES or np.allclose(steps, steps[0])):
        return True
    is_unlike = (is_far and (is_whole or is_ordered)) or (is_whole and len(row) > 2 and fractions > NEARLY_ALL)
    if sample.census(index)[1] or (len(set(row)) == len(row) and (is_unlike or (counts_from_zero and len(row) > 1))):
        raise NgcaError(
            f"{origin}, line {line} ({', '.join(cells[:4])}) may be column names or data; "
            "say which with --header or --no-header, or pass over it with --skip-rows"
        )
    return False
