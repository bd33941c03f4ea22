"""Non-Gaussian component analysis for tables. The names of `api` load on first use, so that `ngca --help` is quick."""

from importlib import import_module
from typing import TYPE_CHECKING

from ngca_cli.errors import NgcaError as NgcaError

__version__ = "0.2.0"

if TYPE_CHECKING:
    from ngca_cli.api import *  # noqa: F403
else:

    def __getattr__(name):
        is_module = name in ("api", "cli", "estimators", "options")
        if name == "__all__" or not (is_module or name.startswith("_")):
            api = import_module("ngca_cli.api")
            globals().update(
                {public: getattr(api, public) for public in api.__all__}, __all__=[*api.__all__, "NgcaError"]
            )
        if name not in globals():
            raise AttributeError(f"module 'ngca_cli' has no attribute {name!r}")
        return globals()[name]

    def __dir__():
        return __getattr__("__all__")
