"""How an option is declared: as a field of a frozen record, annotated with its help and the values that it takes."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple, cast, get_args, get_type_hints

from ngca_cli.errors import NgcaError

PathName = str | os.PathLike[str]


class Rule(NamedTuple):
    holds: Callable[[Any], object]
    wanted: str  # completes "must be"


def whole(least: int, most: int | None = None) -> Rule:
    return Rule(
        lambda value: isinstance(value, Integral) and least <= int(value) <= (most or int(value)),
        f"a whole number from {least} to {most:,}" if most else f"a whole number of at least {least}",
    )


def one_of(choices: Sequence[str]) -> Rule:
    return Rule(lambda value: value in choices, f"one of {', '.join(choices)}")


POSITIVE = Rule(lambda value: 0 < value < float("inf"), "above 0")
NOT_NEGATIVE = Rule(lambda value: 0 <= value < float("inf"), "0 or more")


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    rule: Rule | None = None
    short: str | None = None
    recorded: bool = True  # whether it belongs in a result's `parameters`


class Declared(NamedTuple):
    name: str
    kind: Any
    default: Any
    option: Option

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@cache
def declared(record: Any) -> list[Declared]:
    hints = get_type_hints(record, include_extras=True)
    annotated = ((field, get_args(hints[field.name])) for field in fields(record))
    return [
        Declared(field.name, parts[0], field.default, parts[-1])
        for field, parts in annotated
        if parts and isinstance(parts[-1], Option)
    ]


@dataclass(frozen=True)
class Options:
    @property
    def _declared(self) -> list[Declared]:
        return declared(cast(type, type(self)))

    def __post_init__(self) -> None:
        for one in self._declared:
            value, rule = getattr(self, one.name), one.option.rule
            if rule and not (one.default is None if value is None else rule.holds(value)):
                raise NgcaError(f"{one.flag} must be {rule.wanted}, not {value!r}")

    def parameters(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in self._declared if one.option.recorded}
