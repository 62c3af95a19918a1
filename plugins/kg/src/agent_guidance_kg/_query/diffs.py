"""Reads which lines a unified diff changes."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

import attrs

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_BLOBS = re.compile(r"index [0-9a-f]+\.\.([0-9a-f]+)")


@attrs.define
class Change:
    """One file's change.

    Attributes:
        old: The lines touched, as numbered before; `new` likewise after.
        blob: The start of the file's blob id afterwards, if the diff tells.
    """

    path: str
    renamed: str = ""
    blob: str = ""
    old: set[int] = attrs.Factory(set)
    new: set[int] = attrs.Factory(set)


def changes(diff: str) -> list[Change]:
    """Give each file that a diff names."""
    found: list[Change] = []
    opened = False
    lines = iter(diff.removeprefix("\ufeff").replace("\r\n", "\n").split("\n"))
    for line in lines:
        if line.startswith("diff --git "):
            names = line.removeprefix("diff --git ")
            found.append(Change(_path(names[: len(names) // 2])))
            opened = True
        elif line.startswith("--- "):
            found += [] if opened else [Change("")]
            found[-1].path, opened = _path(line[4:]), False
        elif not found:
            continue
        elif line.startswith("+++ "):
            found[-1].renamed = _path(line[4:])
            found[-1].path = found[-1].path or found[-1].renamed
        elif line.startswith("rename from "):
            found[-1].path = _path(line.removeprefix("rename from "), prefixed=False)
        elif blobs := _BLOBS.match(line):
            found[-1].blob = blobs[1]
        elif hunk := _HUNK.match(line):
            _read_hunk(found[-1], *(int(each) for each in hunk.groups("1")), lines=lines)
    return [each for each in found if each.path]


def _read_hunk(change: Change, *numbers: int, lines: Iterator[str]) -> None:
    """Lines that one side lacks count there as the line before them."""
    old, old_count, new, new_count = numbers
    old, new = old + (not old_count), new + (not new_count)
    old_end, new_end = old + old_count, new + new_count
    while (old < old_end or new < new_end) and (line := next(lines, None)) is not None:
        removed, added = line.startswith("-"), line.startswith("+")
        if removed or added:
            change.old.add(old - added)
            change.new.add(new - removed)
        if not line.startswith("\\"):
            old, new = old + (not added), new + (not removed)


def _path(written: str, prefixed: bool = True) -> str:
    path = written.partition("\t")[0].strip()
    if path.startswith('"'):
        escaped = codecs.decode(
            path.strip('"').encode(errors="replace"), "unicode_escape", "replace"
        )
        path = escaped.encode("latin-1", "replace").decode(errors="replace")
    if path == "/dev/null":
        return ""
    return path[2:] if prefixed and path.startswith(("a/", "b/")) else path
