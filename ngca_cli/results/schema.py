"""The JSON Schema of results, from their type annotations: `python -m ngca_cli.results.schema`."""

import json
from dataclasses import is_dataclass
from typing import Annotated, Any, get_args, get_origin

from ngca_cli.results.base import SCHEMA_VERSION, Grouped
from ngca_cli.results.saving import RESULT_TYPES, field_types, without_none

_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}


def result_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}

    def describe(kind: Any) -> dict[str, Any]:
        origin, arguments = get_origin(kind), get_args(kind)
        if without_none(kind) is not kind:
            return {"anyOf": [describe(without_none(kind)), {"type": "null"}]}
        if origin is Annotated:
            return describe(list[float] if arguments[1] == 1 else list[list[float]])
        if origin is list:
            return {"type": "array", "items": describe(arguments[0])}
        if origin is dict:
            return {"type": "object", "additionalProperties": describe(arguments[1])}
        if not is_dataclass(origin or kind):
            return {} if kind is Any else {"type": _SCALARS[kind]}
        single: Any = arguments[0] if origin is Grouped else kind
        name = "Grouped" * (origin is Grouped) + single.__name__
        properties = {key: describe(value) for key, value in field_types(kind).items()}
        if "command" in properties:
            properties |= {"command": {"const": single.command}, "schema_version": {"const": SCHEMA_VERSION}}
        definitions[name] = {"type": "object", "required": list(properties), "properties": properties}
        return {"$ref": f"#/$defs/{name}"}

    kinds: list[Any] = list(RESULT_TYPES.values())
    kinds += [Grouped[kind] for kind in kinds if kind.command != "simulate"]  # type: ignore[valid-type]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A result of ngca",
        "oneOf": list(map(describe, kinds)),
        "$defs": definitions,
    }


if __name__ == "__main__":
    print(json.dumps(result_schema(), indent=1))
