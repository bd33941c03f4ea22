"""A record of options as a command's flags."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, cast

import typer

from ngca_cli.options.declaring import Declared, Option, Options, declared

Command = Callable[..., None]

_SOURCES = "CSV or Parquet files, a folder of Parquet parts, or - for standard input."
Inputs = Annotated[list[str], typer.Argument(metavar="INPUT", help=_SOURCES)]

_PARSED = (bool, int, float, bool | None, int | None, float | None, str)  # any other kind is given as text
_LIST = "LIST"  # a flag with this metavar may be given several times


@dataclass(frozen=True, kw_only=True)
class Verbosity(Options):
    quiet: Annotated[bool, Option("No tables, notes or progress.", short="-q")] = False
    debug: Annotated[bool, Option("Show a traceback on errors.")] = False


@dataclass(frozen=True, kw_only=True)
class Reporting(Verbosity):
    json: Annotated[str | None, Option("Write the result as JSON; - is standard output.", "FILE")] = None
    check: Annotated[bool, Option("Exit 1 if the check fails.")] = False
    junit: Annotated[str | None, Option("Write the check as a JUnit report.", "FILE")] = None
    markdown: Annotated[str | None, Option("Append the summary to a Markdown file.", "FILE")] = None


def _parameter(one: Declared) -> inspect.Parameter:
    flags = [
        f"{one.flag}/--no-{one.flag[2:]}" if one.kind == bool | None else one.flag,
        *filter(None, [one.option.short]),
    ]
    flag = typer.Option(*flags, metavar=one.option.metavar, help=one.option.help)
    kind = list[str] | None if one.option.metavar == _LIST else one.kind if one.kind in _PARSED else str | None
    return inspect.Parameter(
        one.name, inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[kind, flag], default=one.default
    )


def taking(*records: type[Options]) -> Callable[[Command], Command]:
    """Show Typer these options in place of a command's `**options`: a record's own first, then those it inherits."""

    options = [one for record in records for one in declared(cast(type, record))]
    owners = dict.fromkeys(owner for record in records for owner in record.__mro__[:-1])
    order = [name for owner in owners for name in inspect.get_annotations(owner)]
    options.sort(key=lambda one: order.index(one.name))
    lists = [one.name for one in options if one.option.metavar == _LIST]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def joining(**given: Any) -> None:
            command(**given | {name: ",".join(given[name]) if given[name] else None for name in lists})

        signature = inspect.signature(command)
        parameters = [parameter for parameter in signature.parameters.values() if parameter.name != "options"]
        parameters += map(_parameter, options)
        joining.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        joining.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        # \b keeps Click from wrapping the paragraph.
        joining.__doc__ = inspect.cleandoc(command.__doc__ or records[0].__doc__ or "").replace(
            "Example:", "\b\nExample:"
        )
        return joining

    return decorate


def split_off(record: type, options: dict[str, Any]) -> Any:
    """Take this record's options out of those that a command was given."""
    return record(**{one.name: options.pop(one.name) for one in declared(record)})
