"""From an analysis and its record of options to a public function."""

import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from ngca_cli.analyses.running import Draw, Single
from ngca_cli.options.declaring import declared
from ngca_cli.options.shared import Analysing
from ngca_cli.results.base import Grouped, Outcome, Result
from ngca_cli.tables.table import Table

Keywords = ParamSpec("Keywords")
Record = TypeVar("Record", bound=Analysing)


class Analysis(Protocol[Keywords, Outcome]):
    """The type of a public function: with `by` it returns one result a group."""

    @overload
    def __call__(self, x: Any, *, by: str, **options: Any) -> Grouped[Outcome]: ...
    @overload
    def __call__(self, x: Any, *args: Keywords.args, **options: Keywords.kwargs) -> Outcome: ...


def _drawing(options: Analysing) -> Draw:
    def draw(result: Result, table: Table) -> None:
        if options.plot is not None:
            from ngca_cli.reports.figures.figure import draw_figure  # Matplotlib is an extra

            draw_figure(result, table, options.plot, options.color)

    return draw


def describe(function: Any, run: Callable[..., Any], record: Any, tables: list[str]) -> None:
    """Give `function` the name and docstring of `run`, and show the record's options as its keywords."""
    kinds, own = {one.name: one.kind for one in declared(record)}, inspect.signature(record).parameters
    first = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in tables]
    function.__signature__ = inspect.Signature([*first, *(own[name].replace(annotation=kinds[name]) for name in own)])
    function.__name__ = function.__qualname__ = run.__name__
    function.__doc__, function.__module__ = run.__doc__, "ngca_cli"


def public(
    record: Callable[Keywords, Record], run: Callable[[Any, Record, Draw], Single | Grouped[Single]]
) -> Analysis[Keywords, Single]:
    def function(x: Any, *args: Keywords.args, **keywords: Keywords.kwargs) -> Single | Grouped[Single]:
        options = record(*args, **keywords)
        return run(x, options, _drawing(options))

    describe(function, run, record, ["x"])
    return cast(Analysis[Keywords, Single], function)
