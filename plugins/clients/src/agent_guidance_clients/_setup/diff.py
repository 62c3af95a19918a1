"""A diff with no context, because the lines beside ours hold other servers' passwords."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from agent_guidance import redact

_TOKEN = re.compile(r"""[^\s"',:=\[\]{}]+|\s+|.""")
# A line of JSON with one key or value. Such a line is ours as a whole, or not at all.
_ONE_ITEM = re.compile(r'\s*+(?:"[^"]*+": )?(?:"(?:[^"\\]|\\.)*+"|\w++|[\[\]{}])')
# An entry of ours that is taken out may hold values that the user put there.
_ADDED_VALUE = re.compile(r"""(?<!command")(?<!command )(?<!matcher")([:=] ?["'])[^"'\n]*+""")


def own_lines(before: str, after: str, *, prose: bool) -> Iterator[str]:
    """Give what was taken out after `-`, and what was added after `+`.

    In prose we change only whole lines. In a config, a line may be partly the user's, as in JSON
    written on one line; of such a line only the changed part is given.
    """
    lines = ([line.rstrip(", ") for line in text.splitlines()] for text in (before, after))
    for old, new in _differences(*lines):
        if prose or not (old and new) or all(map(_ONE_ITEM.fullmatch, old + new)):
            parts = [(_without(old, new), _without(new, old))]
        else:
            tokens = (_TOKEN.findall("\n".join(side)) for side in (old, new))
            parts = [("".join(was), "".join(now)) for was, now in _differences(*tokens)]
        for removed, added in parts:
            for sign, text in ("-", _ADDED_VALUE.sub(r"\1…", removed)), ("+", added):
                yield from (sign + line for line in redact(text).splitlines() if line.strip(", "))


def _without(lines: list[str], others: list[str]) -> str:
    kept = set(others)
    return "\n".join(line for line in lines if line not in kept)


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    # The ends that are alike are cut off first, as difflib is slow on a long file.
    start = _alike(old, new)
    old, new = old[start:], new[start:]
    end = _alike(old[::-1], new[::-1])
    old, new = old[: len(old) - end], new[: len(new) - end]
    changes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    for tag, old_from, old_to, new_from, new_to in changes:
        if tag != "equal":
            yield old[old_from:old_to], new[new_from:new_to]


def _alike(old: list[str], new: list[str]) -> int:
    """Count the items with which both lists start."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))
