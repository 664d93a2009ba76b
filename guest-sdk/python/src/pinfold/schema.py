"""A JSON Schema from a function's annotations."""

import inspect
import types
import typing
from collections.abc import Callable
from typing import Any

_SCALARS: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def of_function(function: Callable[..., object]) -> dict[str, Any]:
    """The object whose fields are the function's parameters. One with a default is optional."""
    hints = typing.get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters
    return {
        "type": "object",
        "properties": {name: _of_type(hints.get(name, Any)) for name in parameters},
        "required": [name for name, found in parameters.items() if found.default is found.empty],
        "additionalProperties": False,
    }


def _of_type(annotation: object) -> dict[str, Any]:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is Any:
        return {}
    if annotation in _SCALARS:
        return {"type": _SCALARS[annotation]}
    if origin is typing.Annotated:
        return {**_of_type(parts[0]), "description": str(parts[1])}
    if origin is typing.Literal:
        return {"enum": list(parts)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_of_type(part) for part in parts]}
    if (origin or annotation) is list:
        return {"type": "array", "items": _of_type(parts[0] if parts else Any)}
    if (origin or annotation) is dict:
        return {"type": "object", "additionalProperties": _of_type(parts[1] if parts else Any)}
    raise TypeError(f"a tool's argument arrives as JSON, so it cannot be {annotation}")
