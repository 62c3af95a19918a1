"""A diff with no context, because the lines beside ours hold other servers' passwords."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from agent_guidance import redact

_TOKEN = re.compile(r"""[^\s"',:=\[\]{}]+|\s+|.""")
# An entry of ours that is taken out may hold values that the user put there.
_ADDED_VALUE = re.compile(r"""(?<!command")(?<!command )(?<!matcher")([:=] ?["'])[^"'\n]*+""")


def own_lines(before: str, after: str) -> Iterator[str]:
    """Give what was taken out after `-`, and what was added after `+`.

    Of a line that changed only in part, as in JSON written on one line, only that part is given.
    """
    for old, new in _differences(before.splitlines(True), after.splitlines(True)):
        for removed, added in _differences(_TOKEN.findall(old), _TOKEN.findall(new)):
            for sign, text in ("-", _ADDED_VALUE.sub(r"\1…", removed)), ("+", added):
                lines = redact(text).splitlines()
                yield from (sign + line for line in lines if line.strip(", "))


def _alike(old: list[str], new: list[str]) -> int:
    """Count the items with which both lists start."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    # The ends that are alike are cut off first, as difflib is slow on a long file.
    start = _alike(old, new)
    old, new = old[start:], new[start:]
    end = _alike(old[::-1], new[::-1])
    old, new = old[: len(old) - end], new[: len(new) - end]
    for tag, old_from, old_to, new_from, new_to in difflib.SequenceMatcher(
        None, old, new
    ).get_opcodes():
        if tag != "equal":
            yield "".join(old[old_from:old_to]), "".join(new[new_from:new_to])
