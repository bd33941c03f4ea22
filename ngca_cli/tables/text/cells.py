"""What the text of a cell means, and from that whether a column holds numbers, labels or a fault."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.rows import Floats, Ints
from ngca_cli.tables.read_options import ReadOptions
from ngca_cli.tables.source import Column

MISSING_TEXTS = (
    *("", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "\\N"),
    *("NaN", "nan", "NAN", "-nan", "null", "Null", "NULL", "None"),
)

# The kinds of cell. A number with a currency or percent sign has that sign as its kind.
MISSING, NUMBER, CODE, QUANTITY, TEXT = "missing", "number", "code", "quantity", "text"
SIGNS = "$€£¥₹%"

LONGEST_NUMBER = 40  # characters: 17 digits with their marks, an exponent and a unit
WORDS_A_NUMBER = 4  # a label may hold some numbers, as film titles do; with more it may be spoilt data

_LOOKALIKES = str.maketrans({"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_CODE = re.compile(r"0[0-9]+")
_DIGITS = r"(?:[0-9]{1,3}(?:[.,' ][0-9]{3})+|[0-9]*)[.,]?[0-9]+(?:[eEdD][-+]?[0-9]+)?"
# Numbers in a form that cannot be read safely: 12 kg, 1.5kg, (3.5), <0.1, 3.5-, '3.5, or with other marks.
_QUANTITY = re.compile(
    rf"[-+(<>≤≥~'=\" {SIGNS}]*{_DIGITS}[-)*\" {SIGNS}]*"
    rf"|[-+]?(?:{_DIGITS} |[0-9]+[.,][0-9]+)°?[^\W\d_]{{1,4}}(?:/[^\W\d_]{{1,3}})?"
)
_ANY_NUMBER = re.compile(rf"[-+−( {SIGNS}]*{_DIGITS}[) {SIGNS}]*")
_DATE = re.compile(r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}\b.*")


def looks_numeric(text: str) -> bool:
    """Whether a cell may be a number, before the marks are known."""
    return len(text) <= LONGEST_NUMBER and bool(_ANY_NUMBER.fullmatch(text.strip()))


@dataclass(frozen=True)
class NumberFormat:
    decimal: str = "."
    thousands: str = ""
    missing: frozenset[str] = frozenset(MISSING_TEXTS)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        point, mark = re.escape(self.decimal), re.escape(self.thousands)
        grouped = rf"|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{2,3}})*{mark}[0-9]{{3}}" if mark else ""
        digits = rf"(?:[0-9]+{grouped})(?:{point}[0-9]*)?|{point}[0-9]+"
        return re.compile(rf"[-+]?(?:(?:{digits})(?:e[-+]?[0-9]+)?|inf|infinity)", re.IGNORECASE | re.ASCII)

    def read(self, text: str) -> tuple[str, float]:
        """The kind of a cell and its value, which is NaN unless it is a number."""
        text = text.strip()
        if text in self.missing:
            return MISSING, math.nan
        if not text.isascii():
            text = text.translate(_LOOKALIKES)
        if self._pattern.fullmatch(text):
            return CODE if _CODE.fullmatch(text) else NUMBER, self._value(text)
        if len(text) > LONGEST_NUMBER:
            return TEXT, math.nan
        for sign in SIGNS:
            if sign in text:
                before, _, after = (piece.strip() for piece in text.partition(sign))
                if (before in ("", "-") or not after) and self._pattern.fullmatch(before + after):
                    return sign, self._value(before + after)
        return QUANTITY if _QUANTITY.fullmatch(text) else TEXT, math.nan

    def shared(self, options: ReadOptions) -> "NumberFormat":
        """With only those missing codes that hold in every column."""
        return replace(self, missing=frozenset((*MISSING_TEXTS, *options.missing_texts)))

    def of(self, column: Column) -> "NumberFormat":
        return replace(self, missing=self.missing.union(column.missing)) if column.missing else self

    def _value(self, text: str) -> float:
        return float(text.replace(self.thousands, "").replace(self.decimal, "."))


def number_formats(options: ReadOptions) -> list[NumberFormat]:
    """The formats that the options allow, plainest first. The missing codes of any column count in them."""
    missing = frozenset((*MISSING_TEXTS, *options.missing_texts, *(code for _, code in options.own_missing)))
    marks = ("", ",", ".", " ", "'") if options.thousands is None else (options.thousands,)
    points = options.decimal or ".,"
    return [NumberFormat(point, mark, missing) for mark in marks for point in points if mark != point]


def missing_numbers(codes: Iterable[str]) -> list[float]:
    """Codes such as -999 among the --missing texts. They match by value, so also as -999.0 or as a float32."""
    values = [value for code in codes if not math.isnan(value := NumberFormat().read(code)[1])]
    with np.errstate(over="ignore"):
        return values + [single for single in np.array(values, np.float32).tolist() if math.isfinite(single)]


def choose_format(origin: str, cells: Iterable[str], options: ReadOptions, point_is_usual: bool) -> NumberFormat:
    """The format that reads the most cells. Two that do so with different values are an error."""
    formats = number_formats(options)
    marked = [cell for cell in dict.fromkeys(cells) if not cell.isdigit()]
    if (
        point_is_usual
        and formats[0].decimal == "."
        and not re.search(r"[0-9][^\w.\n][0-9]{3}|,[0-9]", "\n".join(marked))
    ):
        return formats[0]
    marked = marked[:: 1 + len(marked) // 500]
    readings = np.array([[candidate.read(cell)[1] for cell in marked] for candidate in formats])
    counts = (~np.isnan(readings)).sum(axis=1)
    best, *rivals = np.flatnonzero(counts == counts.max())
    if point_is_usual and formats[best].decimal == "." and not formats[best].thousands:
        return formats[int(best)]
    for rival in rivals:
        for cell, first, second in zip(marked, readings[best], readings[rival], strict=True):
            if first < second or first > second:
                mark = "," if "," in cell else "."
                raise NgcaError(
                    f"{origin}: {cell.strip()!r} may mean {first:g} or {second:g}; "
                    f"say which with --decimal '{mark}' or --thousands '{mark}'"
                )
    return formats[int(best)]


def is_worded(counts: Mapping[str, int]) -> bool:
    """Whether cells of these kinds pass for a label. With a fifth of numbers they are too much like data."""
    texts = counts.get(TEXT, 0)
    numbers = sum(count for kind, count in counts.items() if kind not in (MISSING, QUANTITY, TEXT))
    return texts > WORDS_A_NUMBER * numbers and texts >= counts.get(QUANTITY, 0)


@dataclass
class Tally:
    """How many cells of each kind a column has, and the row and text of the first."""

    counts: dict[str, int] = field(default_factory=dict)
    firsts: dict[str, tuple[int, str]] = field(default_factory=dict)
    lengths: set[int] = field(default_factory=set)  # of the cells of digits alone; 0 stands for any other cell

    def note(self, kind: str, count: int, row: int, text: str) -> None:
        if count and kind != MISSING:
            self.counts[kind] = self.counts.get(kind, 0) + count
            self.firsts.setdefault(kind, (row, text))
            self.lengths.add(len(digits) if (digits := text.strip()).isdigit() else 0)

    def include(self, later: "Tally", rows_before: int) -> None:
        self.lengths |= later.lengths
        for kind, (row, text) in later.firsts.items():
            self.note(kind, later.counts[kind], row + rows_before, text)

    def judge(self, column: Column, locate: Callable[[int], str]) -> None:
        """Record in `column` what its cells have shown."""
        if is_worded(self.counts):
            column.label = _label_reason(self.firsts[TEXT][1].strip())
        elif fault := self.fault(column.name, locate):
            column.problem = fault
        elif CODE in self.counts and len(self.lengths) == 1:
            column.index = column.index or "codes with leading zeros"

    def fault(self, name: str, locate: Callable[[int], str], unit: str | None = None) -> str | None:
        """The message about the first cell that is not a number with this `unit`, by default the commonest."""
        readable = [kind for kind in self.counts if kind not in (QUANTITY, TEXT)]
        unit = unit or max(readable, key=self.counts.__getitem__, default=NUMBER)
        fine = (NUMBER, CODE) if unit in (NUMBER, CODE) else (unit,)
        odd = [first for kind, first in self.firsts.items() if kind not in fine]
        if not odd:
            return None
        row, text = min(odd)
        text = text.strip()[:60]
        if re.fullmatch(r"[-+]?[0-9]*[.,' ][0-9.,' ]*[0-9]", text):
            remedy = "give the marks with --decimal and --thousands"
        else:
            remedy = f"correct it, pass --missing {text!r} if it means no value"
        return (
            f"{locate(row)}, column {name!r}: {text!r} is not a number like the others; "
            f"{remedy}, or leave the column out with --exclude"
        )


def _label_reason(text: str) -> str:
    if text.lower() in ("true", "false"):
        return "booleans"
    return "dates" if _DATE.fullmatch(text) else "text"


def read_cells(texts: Sequence[str], codes: Ints, number_format: NumberFormat) -> tuple[Floats, Tally]:
    """The values of the cells `texts[codes]`, and their tally with rows from 1. Each text is read once."""
    values, tally = np.full(len(texts), np.nan), Tally()
    used, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    for first, code, count in sorted(zip(firsts.tolist(), used.tolist(), counts.tolist(), strict=True)):
        kind, values[code] = number_format.read(texts[code])
        tally.note(kind, count, first + 1, texts[code])
    return values[codes], tally
