"""From a typed function to its JSON schema, and from a client's arguments to its parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import attrs
import docstring_parser

from .._call.services import Services
from .._convert import in_camel_case, means_not_given, structure, without_none
from .._errors import GuidanceError
from .._wording import near_miss

MAX_DEPTH = 32
MAX_CHARACTERS = 4_000_000
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


@attrs.frozen
class Clamp:
    """In `Annotated[int, Clamp(1, 100)]`, moves a number that is out of range to the bound."""

    low: float
    high: float


@attrs.frozen
class Parameter:
    """One parameter that callers give, under its public name."""

    name: str
    keyword: str
    type: Any
    required: bool
    schema: dict[str, Any]
    clamp: Clamp | None


class Signature:
    """A function's description and parameters, read from its annotations and docstring."""

    def __init__(
        self, function: Callable[..., Any], *, camel_case: bool = False, read_only: bool = False
    ) -> None:
        self.function = function
        self._read_only = read_only
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{function.__name__} is async; tools are plain functions")
        text = inspect.getdoc(function) or ""
        self.description = " ".join(re.split(r"\n\s*\n", text)[0].split())
        notes = docstring_parser.google.parse(text).params if "Args:" in text else []
        described = {note.arg_name: " ".join((note.description or "").split()) for note in notes}
        # A functools.partial keeps its annotations on `func`.
        hints = get_type_hints(getattr(function, "func", function), include_extras=True)
        self.injected = [name for name, hint in hints.items() if hint is Services]
        self.parameters: dict[str, Parameter] = {}
        for keyword, declared in inspect.signature(function).parameters.items():
            if keyword in self.injected or keyword in getattr(function, "keywords", ()):
                continue
            if keyword not in hints:
                raise TypeError(f"parameter '{keyword}' of {function} has no type annotation")
            kind, clamp = without_none(hints[keyword]), None
            if get_origin(kind) is Annotated:
                kind, *extras = get_args(kind)
                clamp = next((extra for extra in extras if isinstance(extra, Clamp)), None)
            schema = _schema(kind, camel_case)
            required = declared.default is declared.empty
            if not required and declared.default and type(declared.default) in _TYPES:
                schema["default"] = declared.default
            if described.get(keyword):
                schema["description"] = described[keyword]
            name = _public(keyword, camel_case)
            self.parameters[name] = Parameter(name, keyword, kind, required, schema, clamp)

    def validate(self, arguments: Mapping[str, Any], known: Collection[str] = ()) -> dict[str, Any]:
        """Give typed values by public name. A null, or a placeholder for one, counts as absent.

        Unknown arguments are dropped, as clients add their own, unless one looks like a slip
        for a parameter or for another of the tool's `known` arguments.
        """
        values = {}
        for name, value in arguments.items():
            if value is None:
                continue
            if parameter := self.parameters.get(name):
                if parameter.required or not means_not_given(
                    value, parameter.keyword.rstrip("_"), parameter.type, selects=self._read_only
                ):
                    values[name] = _convert(parameter, value)
            elif name not in known:
                meant = near_miss(name, {*self.parameters, *known})
                if meant and arguments.get(meant) is None:
                    raise invalid(f"unknown argument '{name}'. Did you mean '{meant}'?")
        if missing := [
            p.name for p in self.parameters.values() if p.required and p.name not in values
        ]:
            raise invalid(f"missing {', '.join(map(repr, missing))}.")
        return values

    def run(self, values: Mapping[str, Any], services: Services) -> Any:
        """Call the function with validated values."""
        keywords = {self.parameters[name].keyword: value for name, value in values.items()}
        return self.function(**keywords, **dict.fromkeys(self.injected, services))


def invalid(message: str) -> GuidanceError:
    """Make the error for a bad argument."""
    return GuidanceError("INVALID_ARGUMENT", message)


def _convert(parameter: Parameter, value: object) -> Any:
    try:
        _check_size(value)
        typed = structure(value, parameter.type)
        if isinstance(value, str) and typed is not value:
            _check_size(typed)
    except (ValueError, TypeError, RecursionError) as error:
        raise invalid(f"'{parameter.name}': {error}.") from None
    if clamp := parameter.clamp:
        return type(typed)(min(max(typed, clamp.low), clamp.high))
    return typed


def _check_size(value: object, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"nested over {MAX_DEPTH} levels deep")
    if isinstance(value, str):
        if len(value) > MAX_CHARACTERS:
            raise ValueError(f"over {MAX_CHARACTERS:,} characters")
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _check_size(item, depth + 1)


def _public(keyword: str, camel_case: bool) -> str:
    name = keyword.rstrip("_")
    return in_camel_case(name) if camel_case else name


def _schema(kind: Any, camel_case: bool) -> dict[str, Any]:
    """Give a type's JSON schema. It has one `type` and no `$ref`: some clients refuse more."""
    kind = without_none(kind)
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _schema(arguments[0], camel_case)
    if origin is Literal:
        return {"type": _TYPES[type(arguments[0])], "enum": list(arguments)}
    if origin in (list, tuple):
        return {"type": "array", "items": _schema(arguments[0], camel_case)}
    if origin is dict:
        return {"type": "object"}
    if attrs.has(kind):
        fields = {_public(f.name, camel_case): f for f in attrs.fields(attrs.resolve_types(kind))}
        return object_schema(
            {name: _schema(field.type, camel_case) for name, field in fields.items()},
            [name for name, field in fields.items() if field.default is attrs.NOTHING],
        )
    if kind not in _TYPES:
        raise TypeError(
            f"{kind} has no portable schema; use str, int, float, bool, Literal, list[…], "
            "dict[str, …] or an attrs class"
        )
    return {"type": _TYPES[kind]}


def object_schema(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    """Make the schema of an object."""
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )
