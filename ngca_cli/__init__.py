"""Non-Gaussian component analysis for tables. Names load on first use, so that `ngca --help` imports no numerics."""

from importlib import import_module
from typing import TYPE_CHECKING

from ngca_cli.errors import NgcaError as NgcaError

__version__ = "0.2.0"

if TYPE_CHECKING:
    from ngca_cli.analyses.apply import apply as apply
    from ngca_cli.analyses.apply import transform as transform
    from ngca_cli.analyses.simulate import simulate as simulate
    from ngca_cli.api.drift_function import drift as drift
    from ngca_cli.api.gaussian_function import gaussian_test as gaussian_test
    from ngca_cli.api.projector_function import projector_ci as projector_ci
    from ngca_cli.api.rpca_function import rpca as rpca
    from ngca_cli.api.whiten_function import whiten as whiten
    from ngca_cli.reports.terminal import summary as summary
    from ngca_cli.results.base import Grouped as Grouped
    from ngca_cli.results.drift_result import DriftResult as DriftResult
    from ngca_cli.results.gaussian_result import GaussianTestResult as GaussianTestResult
    from ngca_cli.results.projector_result import ProjectorResult as ProjectorResult
    from ngca_cli.results.rpca_result import RpcaResult as RpcaResult
    from ngca_cli.results.saving import load as load
    from ngca_cli.results.whiten_result import WhitenResult as WhitenResult
else:
    _HOMES = {
        "apply": "analyses.apply",
        "transform": "analyses.apply",
        "simulate": "analyses.simulate",
        "drift": "api.drift_function",
        "gaussian_test": "api.gaussian_function",
        "projector_ci": "api.projector_function",
        "rpca": "api.rpca_function",
        "whiten": "api.whiten_function",
        "summary": "reports.terminal",
        "Grouped": "results.base",
        "DriftResult": "results.drift_result",
        "GaussianTestResult": "results.gaussian_result",
        "ProjectorResult": "results.projector_result",
        "RpcaResult": "results.rpca_result",
        "WhitenResult": "results.whiten_result",
        "load": "results.saving",
    }
    __all__ = [*_HOMES, "NgcaError"]

    def __getattr__(name):
        if name == "estimators":
            return import_module("ngca_cli.estimators")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
