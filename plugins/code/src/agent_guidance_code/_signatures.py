"""What a function takes, what a call passes, and whether the two fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Parameter(NamedTuple):
    """A parameter of a function.

    Attributes:
        kind: `plain` takes an argument by position or by name; `position` and `keyword` only one
            of these. `rest` takes any number by position, and `keywords` any number by name.
            `receiver` is the object of a method, such as `self`, and `class` is Python's `cls`.
    """

    name: str
    kind: Literal["plain", "position", "keyword", "rest", "keywords", "receiver", "class"] = "plain"
    optional: bool = False


class Arguments(NamedTuple):
    """What a call passes.

    Attributes:
        spread: It unpacks a collection, so there may be more than are counted here.
        unbound: It calls a method through its type, so the first argument is the receiver.
    """

    positional: int
    keywords: tuple[str, ...] = ()
    spread: bool = False
    unbound: bool = False


def misfit(parameters: Sequence[Parameter] | None, arguments: Arguments | None) -> str:
    """Say why a call does not fit a signature; nothing if it does, or if that cannot be told.

    It applies the strict rule, which JavaScript and PHP do not enforce. Ask for each overload.
    """
    if parameters is None or arguments is None:
        return ""
    implied = ("class",) if arguments.unbound else ("class", "receiver")
    wanted = [each for each in parameters if each.kind not in implied]
    kinds = {each.kind for each in wanted}
    ordered = [each for each in wanted if each.kind in ("plain", "position", "receiver")]
    if arguments.positional > len(ordered) and "rest" not in kinds:
        return f"passes {arguments.positional} by position, but it takes at most {len(ordered)}"
    filled = ordered[: arguments.positional]
    named = {each.name: each for each in wanted if each.kind in ("plain", "keyword", "receiver")}
    for keyword in arguments.keywords:
        if keyword not in named and "keywords" not in kinds:
            return f"passes '{keyword}', which it does not take by name"
        if named.get(keyword) in filled:
            return f"passes '{keyword}' twice"
    rest = [*ordered[arguments.positional :], *(e for e in wanted if e.kind == "keyword")]
    missing = [e.name for e in rest if not e.optional and e.name not in arguments.keywords]
    return f"does not pass '{missing[0]}'" if missing and not arguments.spread else ""
