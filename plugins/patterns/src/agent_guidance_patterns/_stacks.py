"""Reads a stack such as `next.js@14+typescript`, and says how near two are."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping

from agent_guidance_stack import Stack, canonical

Version = tuple[int, ...]
Parts = Mapping[str, Version]
"""Versions by canonical name. The first name is what the stack is chiefly about."""

_SEPARATOR = re.compile(r"(?<!\bc\+)\+(?!\+)|[,;]|\s/\s|\s(?:and|with)\s|(?<=\d)\s+(?=[a-z]{2})")
_VERSIONED = re.compile(
    r"(.*?[^\s^~<>=])"
    r"(?:\s*@[\s^~<>=v]*|[\s^~<>=]+v?(?=\d)|(?<=[a-z+])(?=\d+\.\d)|(?<=c\+\+)(?=\d))(.*)"
)


@functools.lru_cache(1024)
def parse(text: str) -> Parts:
    """Read a stack, also as people type it: `Next.js 14, TypeScript`."""
    parts = {}
    for part in filter(None, map(str.strip, _SEPARATOR.split(text.lower()))):
        found = _VERSIONED.fullmatch(part)
        name, version = found.groups() if found else (part, "")
        parts[canonical(name)] = _version(version)
    return parts


def detected(stack: Stack) -> Parts:
    """Give a project's stack in the same form."""
    versions = {each.name: _version(each.version) for each in stack.frameworks}
    return versions | dict.fromkeys(stack.languages, ())


def tags(parts: Parts) -> list[str]:
    """Give the tags under which a pattern of this stack is indexed."""
    return [f"chiefly:{name}" for name in list(parts)[:1]] + any_shared(parts)


def compatible(parts: Parts) -> list[str]:
    """Select the stacks that hold this one's chief name, or whose chief name it holds.

    So `python` and `django+python` find each other, but `flask+python` finds only the first.
    """
    return any_shared(parts)[:1] + [f"chiefly:{name}" for name in parts]


def any_shared(parts: Parts) -> list[str]:
    """Select the stacks that have any name in common with this one."""
    return [f"uses:{name}" for name in parts]


def affinity(stored: Parts, wanted: Parts) -> float:
    """Give 1 for the same stack, and less for each difference of name or version."""
    factor = 1.0 if stored.keys() == wanted.keys() else 0.95
    for name, version in stored.items():
        factor *= _nearness(version, wanted[name]) if name in wanted else 0.85
    return factor


def _version(text: str) -> Version:
    found = re.match(r"\d{1,9}(?:\.\d{1,9})?", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def _nearness(one: Version, other: Version) -> float:
    if one == other:
        return 1.0
    if not one or not other:
        return 0.95
    if one[0] == other[0]:
        return 0.98 if len(one) != len(other) else 0.96
    return 0.5 + 0.5 * 0.75 ** abs(one[0] - other[0])
