"""Merges a record field by field where git, which merges lines, reports a conflict.

Every edit rewrites a record's `updatedAt`, so git sees a conflict whenever two branches edit one
record. It is a real one only if they gave the same field different values.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from agent_guidance import (
    ClientEvent,
    GuidanceError,
    Project,
    Reaction,
    Record,
    Services,
    counted,
    git,
    write_atomic,
)

from . import _format

# Of two values of these, the later wins. They are ISO 8601 times in UTC, which sort as text.
_TIMES = ("updatedAt", "writtenAt")
_MARKERS = {b"<<<<<<<": "ours", b"|||||||": "base", b"=======": "theirs", b">>>>>>>": "both"}
_ABSENT = object()


def decode_merged(path: str | Path, content: bytes) -> Record:
    """Give a file's record, merging the sides of a conflict, or raise a `ValueError`."""
    try:
        return _format.decode(content)
    except _format.ConflictError as conflict:
        try:
            ours, theirs = (_format.decode(_side(content, side)) for side in ("ours", "theirs"))
        except ValueError:
            raise conflict from None
        try:
            return _merge(None, ours, theirs)
        except ValueError:
            return _merge(_common_ancestor(Path(path)), ours, theirs)


def resolve_conflicts(project: Project) -> tuple[str, bool]:
    """Rewrite the conflicted records that can be merged. Give a report, and whether all could."""
    merged, left = [], []
    for path in sorted(project.own_folder.glob("*/*/*.json")):
        name = path.relative_to(project.root).as_posix()
        try:
            content = _format.read(path) if path.resolve() == path else None
            if content and _format.has_conflict(content):
                write_atomic(path, _format.encode(decode_merged(path, content)))
                merged.append(name)
        except ValueError as error:
            left.append(f"- {ascii(name)[1:-1]}: {error}")
    lines = []
    if merged:
        lines.append(
            f"Merged {counted(len(merged), 'record')} field by field, ready for `git add`:"
        )
        lines += [f"- {ascii(name)[1:-1]}" for name in merged]
    if left:
        lines += ["These need editing by hand:", *left]
    return "\n".join(lines), not left


def resolve_after_merge(event: ClientEvent, services: Services) -> Reaction | None:
    """When an agent's git command reports a conflict in a record, mend it and say so."""
    if event.kind != "after_tool" or event.tool != "shell" or services.project is None:
        return None
    if "Merge conflict in " not in event.output or ".agent-guidance/" not in event.output:
        return None
    report, _ = resolve_conflicts(services.project)
    return Reaction(context=report) if report else None


def _side(content: bytes, wanted: str) -> bytes:
    kept, side = [], "both"
    for line in content.splitlines(keepends=True):
        if line[:7] in _MARKERS:
            side = _MARKERS[line[:7]]
        elif side in (wanted, "both"):
            kept.append(line)
    return b"".join(kept)


def _common_ancestor(path: Path) -> Record | None:
    """Git keeps it in its index until the conflict is marked as resolved."""
    try:
        return _format.decode(git(path.parent, "show", f":1:./{os.path.basename(path)}"))
    except (GuidanceError, ValueError):
        return None


def _merge(base: Record | None, ours: Record, theirs: Record) -> Record:
    merged: Record = {}
    for key in {**ours, **theirs}:
        one, other = ours.get(key, _ABSENT), theirs.get(key, _ABSENT)
        old: Any = None if base is None else base.get(key, _ABSENT)
        if one == other or (base is not None and other == old):
            value = one
        elif base is not None and one == old:
            value = other
        elif key in _TIMES:
            value = max((time for time in (one, other) if isinstance(time, str)), default=one)
        elif isinstance(one, dict) and isinstance(other, dict):
            known = None if base is None else old if isinstance(old, dict) else {}
            value = _merge(known, one, other)
        else:
            raise ValueError(f"it holds merge conflict markers, and two values of {key[:40]!r}")
        if value is not _ABSENT:
            merged[key] = value
    return merged
