"""The two tables' columns matched by name: what each is compared as, and which are gone, new or of another type."""

from dataclasses import dataclass

from ngca_cli.errors import quoted, require
from ngca_cli.results.drift_result import Change
from ngca_cli.tables.table import Table

NUMBER, CATEGORY, BOOLEAN, IDENTIFIER = "number", "category", "boolean", "identifier"

_UNWANTED = ("excluded", "not chosen", "groups")
_NO_DATA = ("row names", "pandas index", "folder key")  # they tell how a table was saved, so one may lack them
# By the reason for which a column was not read as numbers: its type in words, and what it is compared as.
_TYPES = {
    "numbers": ("numbers", NUMBER),
    "counter": ("numbers", IDENTIFIER),
    "codes with leading zeros": ("numbers", CATEGORY),
    "text": ("text", CATEGORY),
    "categories": ("text", CATEGORY),
    "mixed": ("text", CATEGORY),
    "booleans": ("booleans", BOOLEAN),
    "dates": ("dates", IDENTIFIER),
}
_OTHER = ("nested or binary values", IDENTIFIER)


@dataclass(frozen=True)
class Match:
    roles: dict[str, str]  # of the columns that both tables have; of an identifier, only missing cells are compared
    left_out: dict[str, str]  # and why
    changes: list[Change]


def kinds_of(table: Table) -> dict[str, str]:
    return dict.fromkeys(table.columns, "numbers") | dict(table.skipped)


def _agree(before: str, after: str) -> bool:
    # A batch may by chance lack the values that kept a column from being read as numbers.
    by_chance = before in ("mixed", "categories") and _TYPES.get(after, _OTHER)[0] == "numbers"
    are_codes = {before, after} == {"codes with leading zeros", "text"}
    return by_chance or are_codes or "empty" in (before, after) or _type(before) == _type(after)


def _type(kind: str) -> str:
    return _TYPES.get(kind, _OTHER)[0]


def match_columns(baseline: Table, new: Table) -> Match:
    for item in baseline.unmatched.keys() & new.unmatched.keys():
        require(False, baseline.unmatched[item])
    old, now = kinds_of(baseline), kinds_of(new)
    require(
        old.keys() & now.keys(),
        f"the tables have no column in common: {baseline.name} has {quoted(old, 3)}, and {new.name} has "
        f"{quoted(now, 3)}; columns are matched by name",
    )
    match = Match({}, {}, [])
    for name in old | now:
        before, after = old.get(name), now.get(name)
        if reason := next((kind for kind in (before, after) if kind in (*_UNWANTED, *_NO_DATA)), None):
            require(
                reason in _NO_DATA or None in (before, after) or (before in _UNWANTED) == (after in _UNWANTED),
                f"{name!r} is chosen in only one table, as their columns differ in order; choose columns by name",
            )
            match.left_out[name] = reason
        elif after is None:
            match.changes.append(Change("gone", [name], 1, 1, 0, f"column {name} is gone"))
        elif before is None:
            match.changes.append(Change("added", [name], 0, 0, 0, f"column {name} is new"))
        elif not _agree(before, after):
            detail = f" ({new.problems[name].split('; ')[0]})" if name in new.problems else ""
            message = f"type of {name}: {_type(before)} → {_type(after)}{detail}"
            match.changes.append(Change("type", [name], 1, 1, 0, message))
        elif before == after == "empty":
            match.left_out[name] = "empty"
        else:
            match.roles[name] = _TYPES.get(after if before == "empty" else before, _OTHER)[1]
    match.changes.sort(key=lambda change: -change.size)
    return match
