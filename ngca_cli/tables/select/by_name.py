"""Which columns the user asked for: --columns, --exclude, --by, or the names in a saved result."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property

from ngca_cli.errors import NgcaError, listing, require
from ngca_cli.options.reading import ColumnChoice, Format
from ngca_cli.tables.source import Column


def mark_missing(origin: str, columns: Sequence[Column], options: Format, lenient: bool = False) -> None:
    """Give each column its own --missing codes. Be `lenient` while the elements of lists are not yet columns."""
    finder = Finder(origin, columns, {} if lenient else None)
    for name, code in options.own_missing:
        for place in finder.several([name], "--missing"):
            columns[place].missing |= {code}


class Finder:
    """Turns what the user wrote into positions of columns."""

    def __init__(self, origin: str, columns: Sequence[Column], unmatched: dict[str, str] | None = None) -> None:
        """If `unmatched` is given, `several` records there the names that it cannot find, and does not refuse them."""
        self._origin, self._columns, self._unmatched = origin, columns, unmatched

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        named: dict[str, list[int]] = {}
        for position, column in enumerate(self._columns):
            named[column.name] = [position]
            if column.family:
                named.setdefault(column.family, []).append(position)
        return named

    def one(self, choice: str | int, option: str) -> int:
        found = self._match(choice, option)
        require(len(found) == 1, f"{option} takes one column, but {choice!r} matches {len(found)}")
        return found[0]

    def several(self, choice: ColumnChoice, option: str) -> list[int]:
        """In the order given, without repeats."""
        items = self._split(choice) if isinstance(choice, str) else choice if isinstance(choice, Iterable) else [choice]
        found = []
        for item in items:
            try:
                found += self._match(item, option)
            except NgcaError as error:
                if self._unmatched is None:
                    raise
                self._unmatched[str(item)] = str(error)
        return list(dict.fromkeys(found))

    def exactly(self, names: Sequence[str], unused: Sequence[int], are_scores: bool) -> list[int]:
        """By name, or by position if the table has no names and as many columns besides the `unused`."""
        named = self._named | self._list_scores(names) if are_scores else self._named
        absent = [name for name in names if name not in named]
        if not absent:
            return [named[name][0] for name in names]
        require(
            all(column.unnamed for column in self._columns),
            f"{self._origin} lacks {listing(map(repr, absent))}, which "
            + ("are the result's scores; give what -o or apply wrote" if are_scores else "the result was fitted on"),
        )
        labels = {*unused, *(place for place, column in enumerate(self._columns) if column.label)}
        usable = [place for place in range(len(self._columns)) if place not in labels]
        require(
            len(usable) == len(names),
            f"{self._origin} has {len(usable)} unnamed numeric columns, "
            f"but the result {'has scores in' if are_scores else 'was fitted on'} {len(names)}: {listing(names)}",
        )
        return usable

    def _list_scores(self, names: Sequence[str]) -> dict[str, list[int]]:
        """A list that was written from scores holds them in order, whatever they were called."""
        found: dict[str, list[int]] = {}
        for family in {column.family for column in self._columns if column.family}:
            members = [name for name in names if name.rpartition("_")[0] == family] or names
            if len(members) == len(self._named[family]) and (members is not names or names[0] not in self._named):
                found |= {name: [place] for name, place in zip(members, self._named[family], strict=True)}
        return found

    def _split(self, text: str) -> list[str]:
        """Split at commas, except those within a column's name."""
        pieces, items = text.split(","), []
        longest = 1 + max(name.count(",") for name in self._named)
        while pieces:
            spans = range(min(longest, len(pieces)), 1, -1)
            span = next((span for span in spans if ",".join(pieces[:span]).strip() in self._named), 1)
            items.append(",".join(pieces[:span]))
            del pieces[:span]
        return [item for item in items if item.strip()]

    def _match(self, item: str | int, option: str) -> list[int]:
        text, width = " ".join(str(item).split()), len(self._columns)
        if isinstance(item, str) and text in self._named:
            return self._named[text]
        if numbers := re.fullmatch(r"([0-9]+)(-([0-9]*))?", text):
            first = int(numbers[1])
            last = int(numbers[3] or width) if numbers[2] else first
            require(1 <= first <= last <= width, f"{option} {text}: the columns of {self._origin} are 1 to {width}")
            return list(range(first - 1, last))
        for dash in re.finditer("[-:]", text):
            start, end = self._named.get(text[: dash.start()]), self._named.get(text[dash.end() :])
            if start and end and start[0] <= end[-1]:
                return list(range(start[0], end[-1] + 1))
        pattern = text.replace("[", "[[]")  # brackets are units, as in 'weight [kg]', not sets of characters
        if found := [position for position, column in enumerate(self._columns) if fnmatchcase(column.name, pattern)]:
            return found
        close = get_close_matches(text, self._named, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"it has {listing(map(repr, self._named))}"
        raise NgcaError(f"{option}: {self._origin} has no column {text!r}; {hint}")
