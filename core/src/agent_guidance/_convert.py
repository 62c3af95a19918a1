"""Strict conversion between JSON values and typed ones, for arguments and settings."""

from __future__ import annotations

import json
import math
import re
import types
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, Literal, Union, get_args, get_origin

import attrs
import cattrs

_TRUTH = {"true": True, "1": True, "yes": True, "on": True}
_TRUTH |= {"false": False, "0": False, "no": False, "off": False}


def _refuse(expected: str, value: object) -> ValueError:
    return ValueError(f"expected {expected}, got {repr(value)[:60]}")


def _text(value: object, _: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | PurePath):
        raise _refuse("text", value)
    return str(value)


def _boolean(value: object, _: object) -> bool:
    try:
        return _TRUTH[str(value).strip().lower()]
    except KeyError:
        raise _refuse("true or false", value) from None


def _number(value: Any, _: object) -> float:
    try:
        if not isinstance(value, bool) and math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise _refuse("a number", value)


def _integer(value: Any, _: object) -> int:
    number = _number(value, float)
    if not number.is_integer() or abs(number) > 2**53:
        raise _refuse("a whole number", value)
    return int(number)


def _fold(word: object) -> str:
    """Make `in_progress`, `In Progress` and `inProgress` one word."""
    return re.sub(r"(?<=[a-z])[\s_-]+", "", str(word).strip().lower())


def _choice(value: object, kind: Any) -> object:
    for choice in get_args(kind):
        if _fold(choice) == _fold(value):
            return choice
    raise _refuse("one of " + ", ".join(map(str, get_args(kind))), value)


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _refuse(f"JSON ({error})", text) from None


def _sequence(value: Any, kind: Any) -> object:
    # The CLI, the environment and some clients send a list as text.
    if isinstance(value, str):
        listed = value.lstrip().startswith("[")
        value = _decoded(value) if listed else [p.strip() for p in value.split(",") if p.strip()]
    if not isinstance(value, list | tuple):
        raise _refuse("a list", value)
    item_type = get_args(kind)[0]
    return get_origin(kind)(_at(f"[{n}]", item, item_type) for n, item in enumerate(value))


def _object(value: Any) -> dict[str, Any]:
    value = _decoded(value) if isinstance(value, str) else value
    if not isinstance(value, dict):
        raise _refuse("an object", value)
    return value


def _mapping(value: Any, kind: Any) -> object:
    item_type = get_args(kind)[1]
    return {str(key): _at(key, item, item_type) for key, item in _object(value).items()}


def _record(value: Any, kind: Any) -> object:
    if isinstance(value, kind):
        return value
    # Keys match in snake case and camel case alike.
    fields = {_fold(f.name): f for f in attrs.fields(attrs.resolve_types(kind))}
    known, given = ", ".join(f.name for f in fields.values()), {}
    if not isinstance(value, dict) and not str(value).lstrip().startswith("{"):
        raise _refuse(f"an object with {known}", value)
    for key, item in _object(value).items():
        if (field := fields.get(_fold(key))) is None:
            raise ValueError(f"unknown key '{key}'; the keys are {known}")
        optional = field.default is not attrs.NOTHING
        if item is not None and not (
            optional and means_not_given(item, field.name, without_none(field.type))
        ):
            given[field.alias] = _at(key, item, field.type)
    for field in fields.values():
        if field.default is attrs.NOTHING and field.alias not in given:
            raise ValueError(f"'{field.name}' is required")
    return kind(**given)


def _at(where: str, value: object, kind: Any) -> Any:
    try:
        return structure(value, kind)
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None


def means_not_given(value: object, name: str, kind: Any, *, selects: bool = False) -> bool:
    """Whether the value of an optional field is a "null" or "" that only stands for "not given".

    Args:
        value: What was sent.
        name: The field's name, in snake case.
        kind: The field's type, without None.
        selects: The field chooses what to read, so there is nothing that "" could clear.
    """
    if value not in ("", "null"):
        return False
    if kind is str:
        is_search = name in ("query", "pattern", "text")
        return not is_search and (selects or value == "null")
    if get_origin(kind) in (list, tuple):
        return selects or value == "null"
    return get_origin(kind) is not Literal or value not in get_args(kind)


def in_camel_case(name: str) -> str:
    """Turn `parent_id` into `parentId`."""
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)


def without_none(kind: Any) -> Any:
    """Turn `X | None` into `X`."""
    if get_origin(kind) in (Union, types.UnionType):
        others = [member for member in get_args(kind) if member is not type(None)]
        if len(others) == 1:
            return others[0]
    return kind


def _build() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    hooks: list[tuple[Callable[[Any], bool], Callable[[Any, Any], object]]] = [
        (lambda kind: get_origin(kind) is Literal, _choice),
        (lambda kind: get_origin(kind) in (list, tuple), _sequence),
        (lambda kind: get_origin(kind) is dict, _mapping),
        (attrs.has, _record),
    ]
    for applies, hook in hooks:
        converter.register_structure_hook_func(applies, hook)
    for kind, scalar in ((str, _text), (int, _integer), (bool, _boolean), (float, _number)):
        converter.register_structure_hook(kind, scalar)
    converter.register_unstructure_hook_func(lambda kind: kind in (set, frozenset), sorted)
    return converter


_CONVERTER = _build()


def structure(value: object, kind: Any) -> Any:
    """Convert to the type, or raise a `ValueError` that says what was expected and where."""
    return _CONVERTER.structure(value, kind)


def to_json(data: object) -> str:
    """Write JSON values and attrs objects as compact JSON."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=_simplify)


def _simplify(value: object) -> object:
    simpler = _CONVERTER.unstructure(value)
    return str(value) if type(simpler) is type(value) else simpler


def plain(data: object) -> Any:
    """Turn attrs objects, tuples and paths into JSON values."""
    return json.loads(to_json(data))
