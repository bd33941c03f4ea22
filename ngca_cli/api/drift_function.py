"""`ngca_cli.drift`"""

from collections.abc import Callable
from typing import Any, Protocol, cast, overload

from ngca_cli.analyses.drift import drifting
from ngca_cli.api.binding import Keywords, describe
from ngca_cli.options.drift_options import DriftOptions
from ngca_cli.results.base import Grouped
from ngca_cli.results.drift_result import DriftResult


class Comparison(Protocol[Keywords]):
    """The same, for two tables."""

    @overload
    def __call__(self, baseline: Any, new: Any, *, by: str, **options: Any) -> Grouped[DriftResult]: ...
    @overload
    def __call__(self, baseline: Any, new: Any, *args: Keywords.args, **options: Keywords.kwargs) -> DriftResult: ...


def _bound(record: Callable[Keywords, DriftOptions]) -> Comparison[Keywords]:
    def function(baseline: Any, new: Any, *args: Keywords.args, **keywords: Keywords.kwargs) -> drifting.Drifted:
        options = record(*args, **keywords)
        result, overlays = drifting.drift(baseline, new, options)
        if options.plot is not None:
            from ngca_cli.reports.figures.figure import draw_overlays  # Matplotlib is an extra

            draw_overlays(result, overlays, options.plot)
        return result

    describe(function, drifting.drift, record, ["baseline", "new"])
    return cast(Comparison[Keywords], function)


drift = _bound(DriftOptions)
