"""Checks the shape of JSON values, for kg/1 messages and YAML files alike.

A *shape* is a function that gives every problem of a value, each with its place, and converts
nothing. This is not left to cattrs, whose import alone would slow a sync that has nothing to do.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

Where = tuple[str | int, ...]


class Problem(NamedTuple):
    """What is wrong at one place in a value."""

    where: Where
    message: str
    severity: Literal["error", "warning"] = "error"

    @property
    def key(self) -> str:
        """The place, written like `sources[0].label`."""
        parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.where)
        return "".join(parts).removeprefix(".")


Shape = Callable[[Any, Where], Iterator[Problem]]


def rule(expected: str, holds: Callable[[Any], object]) -> Shape:
    """Accept the values for which `holds` is true."""

    def check(value: Any, where: Where) -> Iterator[Problem]:
        if not holds(value):
            yield Problem(where, f"expected {expected}, got {repr(value)[:60]}")

    return check


def matching(pattern: str) -> Shape:
    """Accept text that matches as a whole."""
    return rule(
        f"text like {pattern}", lambda value: type(value) is str and re.fullmatch(pattern, value)
    )


def choice(*words: object) -> Shape:
    """Accept one of a few values."""
    return rule(
        f"one of {', '.join(map(str, words))}",
        lambda value: value in words and type(value) is not bool,
    )


def at_least(low: int) -> Shape:
    """Accept a whole number from `low` up."""
    return rule(f"a whole number ≥ {low}", lambda value: type(value) is int and value >= low)


def list_of(item: Shape, least: int = 0) -> Shape:
    """Accept a list of at least so many items."""

    def check(value: Any, where: Where) -> Iterator[Problem]:
        if type(value) is not list or len(value) < least:
            size = f" of at least {least}" if least else ""
            yield Problem(where, f"expected a list{size}, got {repr(value)[:60]}")
            return
        for number, each in enumerate(value):
            yield from item(each, (*where, number))

    return check


def by_type(shapes: Mapping[type, Shape]) -> Shape:
    """Pick a shape by the value's type; the first stands for any other type."""
    first = next(iter(shapes.values()))
    return lambda value, where: shapes.get(type(value), first)(value, where)


def record(fields: Mapping[str, Shape], *, strict: bool = False, nulls: bool = True) -> Shape:
    """Accept an object.

    Args:
        fields: Each key may list several names; a name that ends in `*` is required.
        strict: An unknown key is an error, not a warning.
        nulls: A null counts as absent.
    """
    named = {name: shape for names, shape in fields.items() for name in names.split()}
    shapes = {name.rstrip("*"): shape for name, shape in named.items()}
    required = [name[:-1] for name in named if name.endswith("*")]

    def check(value: Any, where: Where) -> Iterator[Problem]:
        if type(value) is not dict:
            yield Problem(where, f"expected keys and values, got {repr(value)[:60]}")
            return
        for name in required:
            if value.get(name) is None:
                yield Problem((*where, name), "is required")
        for name, each in value.items():
            if name not in shapes:
                place = (*where, str(name)[:60])
                yield Problem(place, "unknown key", "error" if strict else "warning")
            elif each is not None or not (nulls or name in required):
                yield from shapes[name](each, (*where, name))

    return check


ANYTHING = rule("anything", lambda _: True)
TEXT = rule("text", lambda value: type(value) is str)
WORD = rule("text that is not empty", lambda value: type(value) is str and value)
BOOLEAN = rule("true or false", lambda value: type(value) is bool)
NUMBER = rule("a number", lambda value: type(value) in (int, float))
NAME = rule("text or a whole number", lambda value: type(value) in (str, int))
OBJECT = rule("keys and values", lambda value: type(value) is dict)
LIST = list_of(ANYTHING)
TEXTS = list_of(TEXT)
