"""Lines into cells, for what Arrow cannot be given as it is: the first lines of a file, and untidy ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ngca_cli.tables.text.cells import looks_numeric

Record = tuple[int, list[str]]  # the number of its first line, and its cells

_INSIDE = r'(?:[^"]++|"")*+'
_QUOTED = re.compile(rf' *"({_INSIDE})"(.*)')


@dataclass(frozen=True)
class Splitter:
    """As RFC 4180 has it, except that a quote which opens no cell is plain text, and so swallows no rows."""

    delimiter: str  # a space stands for any run of spaces and tabs
    quoting: bool = True

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        """A cell, and the separator after it."""
        marks = r" \t" if self.delimiter == " " else re.escape(self.delimiter)
        on_one_line = rf' *"(?:[^"\n]++|"")*+"[^{marks}\n]*+'
        on_several = rf' *"{_INSIDE}" *?(?=[{marks}\r\n]|\Z)'
        gap = rf"[{marks}]{'+' * (self.delimiter == ' ')}"
        return re.compile(rf"({on_one_line}|{on_several}|[^{marks}\n]*+)({gap})?")

    def records(self, text: str, line: int) -> Iterator[Record]:
        start = width = 0
        while start < len(text):
            line_end = _line_end(text, start)
            cells, end = self._row(text, start, line_end)
            if end > line_end and any(self._holds_rows(text[start:end], count) for count in {width, len(cells)}):
                cells, end = self._line(text[start:line_end]), line_end
            yield line, cells
            width = len(cells) or width
            start, line = end + 1, line + 1 + (text.count("\n", start, end) if end > line_end else 0)

    def _row(self, text: str, start: int, end: int) -> tuple[list[str], int]:
        """The cells of the row that begins with this line, and where it ends."""
        cells: list[str] = []
        while self.quoting and (quote := text.find('"', start, end)) >= 0:
            if (cut := text.rfind(self.delimiter, start, quote)) >= 0:
                cells += self._plain(text[start:cut])
                start = cut + 1
            found = self._cell.match(text, start)
            assert found, "its last alternative matches anything"
            start = found.end()
            if start > end:
                end = _line_end(text, start)
            cell = found[1] if found[2] else found[1].removesuffix("\r")
            if quoted := _QUOTED.fullmatch(cell):
                cells.append(quoted[1].replace('""', '"') + quoted[2])
            elif cell or self.delimiter != " ":
                cells.append(cell)
            if not found[2]:
                return cells, end
        rest = text[start:end].removesuffix("\r")
        return cells + self._plain(rest) if rest or cells else [], end

    def _plain(self, text: str) -> list[str]:
        """Cells without quotes."""
        if self.delimiter == " ":
            return list(filter(None, text.replace("\t", " ").split(" ")))
        return text.split(self.delimiter)

    def _line(self, text: str) -> list[str]:
        return self._row(text, 0, len(text))[0]

    def _holds_rows(self, row: str, width: int) -> bool:
        """Whether what passes for one row of several lines is the rows between two stray quotes."""
        lines = (self._line(line) for line in row.split("\n") if line.strip())
        first, *inner, last = (len(cells) == width and any(map(looks_numeric, cells)) for cells in lines)
        return (first and last) or 2 * sum(inner) > len(inner) > 1


def _line_end(text: str, start: int) -> int:
    return text.find("\n", start) % (len(text) + 1)
