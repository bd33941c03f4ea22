"""Results back from JSON, by their type annotations."""

import json
import os
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from ngca_cli.errors import NgcaError, require
from ngca_cli.results.base import SCHEMA_VERSION, Grouped, Result
from ngca_cli.results.drift_result import DriftResult
from ngca_cli.results.gaussian_result import GaussianTestResult
from ngca_cli.results.projector_result import ProjectorResult
from ngca_cli.results.rpca_result import RpcaResult
from ngca_cli.results.simulate_result import SimulateResult
from ngca_cli.results.whiten_result import WhitenResult

RESULT_TYPES: dict[str, type[Result]] = {
    kind.command: kind
    for kind in (WhitenResult, GaussianTestResult, RpcaResult, ProjectorResult, DriftResult, SimulateResult)
}


def field_types(kind: Any) -> dict[str, Any]:
    """Of a dataclass, or of `Grouped[...]`."""
    if get_origin(kind) is Grouped:
        return field_types(Grouped) | {"groups": dict[str, get_args(kind)[0]]}  # type: ignore[misc]
    return get_type_hints(kind, include_extras=True)


def without_none(kind: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        return next(option for option in get_args(kind) if option is not NoneType)
    return kind


def _decode(kind: Any, value: Any) -> Any:
    if kind is Any or (value is None and without_none(kind) is not kind):
        return value
    kind = without_none(kind)
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        array = np.array(value, float)
        if not np.isfinite(array).all() or (array.size and array.ndim != arguments[1]):
            raise ValueError("an array of numbers is damaged")
        return array
    if origin is list:
        return [_decode(arguments[0], item) for item in value]
    if origin is dict:
        return {key: _decode(arguments[1], item) for key, item in value.items()}
    record: Any = origin or kind
    if is_dataclass(origin or kind):
        types = field_types(kind)
        # A key that a later schema added has a default, which stands for "not recorded".
        names = [own.name for own in fields(record) if own.init and (own.name in value or own.default is MISSING)]
        return record(**{name: _decode(types[name], value[name]) for name in names})
    return kind(value)


def _migrate_from_1(saved: dict[str, Any]) -> None:
    for result in (saved, *saved.get("groups", {}).values()):
        result["input"]["serial"] = result["parameters"].get("serial", False)


def load(path: str | os.PathLike[str]) -> Result:
    """Open a result that `--json` or `to_json` saved."""
    remedy = "save one with --json"
    try:
        saved = json.loads(Path(path).read_bytes())
        version = saved["schema_version"]
        require(
            version <= SCHEMA_VERSION,
            f"{path} has schema version {version}, and this ngca reads up to {SCHEMA_VERSION}; upgrade ngca",
        )
        if version == 1:
            _migrate_from_1(saved)
        kind: Any = RESULT_TYPES[saved["command"]]
        result: Result = _decode(Grouped[kind] if "groups" in saved else kind, saved)
    except OSError as error:
        raise NgcaError(f"cannot read {path}: {error.strerror}; {remedy}") from error
    except NgcaError:
        raise
    except KeyError as error:
        raise NgcaError(f"{path} is not a whole ngca result (at {error}); {remedy}") from error
    except RecursionError as error:
        raise NgcaError(f"{path} is not an ngca result (it is nested too deeply); {remedy}") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise NgcaError(f"{path} is not an ngca result ({error}); {remedy}") from error
    return result
