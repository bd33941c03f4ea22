"""The public analyses as functions: a record of options gives each its keywords, and `plot` adds a report."""

import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from ngca_cli.analyses import gaussian, projector
from ngca_cli.analyses.apply import apply, transform
from ngca_cli.analyses.drift import drifting
from ngca_cli.analyses.rpca import rpca as run_rpca
from ngca_cli.analyses.running import Draw, Single
from ngca_cli.analyses.simulate import simulate
from ngca_cli.analyses.whiten import whiten as run_whiten
from ngca_cli.errors import NgcaError
from ngca_cli.options.declaring import declared
from ngca_cli.options.drift_options import DriftOptions
from ngca_cli.options.gaussian_options import GaussianOptions
from ngca_cli.options.projector_options import ProjectorOptions
from ngca_cli.options.rpca_options import RpcaOptions
from ngca_cli.options.shared import Analysing
from ngca_cli.options.whiten_options import WhitenOptions
from ngca_cli.reports.terminal import summary
from ngca_cli.results.base import Grouped, Outcome, Result
from ngca_cli.results.drift_result import DriftResult
from ngca_cli.results.gaussian_result import GaussianTestResult
from ngca_cli.results.projector_result import ProjectorResult
from ngca_cli.results.rpca_result import RpcaResult
from ngca_cli.results.saving import load
from ngca_cli.results.whiten_result import WhitenResult
from ngca_cli.tables.table import Table

__all__ = [
    "DriftResult", "GaussianTestResult", "Grouped", "NgcaError", "ProjectorResult", "RpcaResult", "WhitenResult",
    "apply", "drift", "gaussian_test", "load", "projector_ci", "rpca", "simulate", "summary", "transform", "whiten",
]  # fmt: skip

Keywords = ParamSpec("Keywords")
Record = TypeVar("Record", bound=Analysing)


class Analysis(Protocol[Keywords, Outcome]):
    """The type of a public function: with `by` it returns one result a group."""

    @overload
    def __call__(self, x: Any, *, by: str, **options: Any) -> Grouped[Outcome]: ...
    @overload
    def __call__(self, x: Any, *args: Keywords.args, **options: Keywords.kwargs) -> Outcome: ...


class Comparison(Protocol[Keywords]):
    """The same, for two tables."""

    @overload
    def __call__(self, baseline: Any, new: Any, *, by: str, **options: Any) -> Grouped[DriftResult]: ...
    @overload
    def __call__(self, baseline: Any, new: Any, *args: Keywords.args, **options: Keywords.kwargs) -> DriftResult: ...


def _drawing(options: Analysing) -> Draw:
    def draw(result: Result, table: Table) -> None:
        if options.plot is not None:
            from ngca_cli.reports.figures.figure import draw_figure  # Matplotlib is an extra

            draw_figure(result, table, options.plot, options.color)

    return draw


def _describe(function: Any, run: Callable[..., Any], record: Any, tables: list[str]) -> None:
    """Give `function` the name and docstring of `run`, and show the record's options as its keywords."""
    kinds, own = {one.name: one.kind for one in declared(record)}, inspect.signature(record).parameters
    first = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in tables]
    function.__signature__ = inspect.Signature([*first, *(own[name].replace(annotation=kinds[name]) for name in own)])
    function.__name__ = function.__qualname__ = run.__name__
    function.__doc__ = run.__doc__


def _public(
    record: Callable[Keywords, Record], run: Callable[[Any, Record, Draw], Single | Grouped[Single]]
) -> Analysis[Keywords, Single]:
    def function(x: Any, *args: Keywords.args, **keywords: Keywords.kwargs) -> Single | Grouped[Single]:
        options = record(*args, **keywords)
        return run(x, options, _drawing(options))

    _describe(function, run, record, ["x"])
    return cast(Analysis[Keywords, Single], function)


def _public_drift(record: Callable[Keywords, DriftOptions]) -> Comparison[Keywords]:
    def function(baseline: Any, new: Any, *args: Keywords.args, **keywords: Keywords.kwargs) -> drifting.Drifted:
        options = record(*args, **keywords)
        result, overlays = drifting.drift(baseline, new, options)
        if options.plot is not None:
            from ngca_cli.reports.figures.figure import draw_overlays  # Matplotlib is an extra

            draw_overlays(result, overlays, options.plot)
        return result

    _describe(function, drifting.drift, record, ["baseline", "new"])
    return cast(Comparison[Keywords], function)


whiten = _public(WhitenOptions, run_whiten)
gaussian_test = _public(GaussianOptions, gaussian.gaussian_test)
rpca = _public(RpcaOptions, run_rpca)
projector_ci = _public(ProjectorOptions, projector.projector_ci)
drift = _public_drift(DriftOptions)
