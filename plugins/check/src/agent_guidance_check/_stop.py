"""Tells an agent that is about to stop, once, what its own edits have certainly broken."""

from __future__ import annotations

import collections
import os
import threading
import time
from pathlib import Path

import attrs
from agent_guidance import ClientEvent, GuidanceError, Project, Reaction, Services, counted

_MOST_SESSIONS, _MOST_COMMANDS, _MOST_KEPT_BYTES = 100, 2_000, 2_000_000
_INDEX_SECONDS, _LISTED = 0.6, 8
# A file's times come from a coarser clock than ours.
_SLACK_SECONDS = 0.02


@attrs.define
class _Work:
    """What one session has done in one project.

    Attributes:
        base: HEAD when it first acted, so that what it commits still counts.
        before: What files held before its first edit of each, as far as there is room.
        commands: When its shell commands began and ended. What changed meanwhile is its own.
        told: The path and problem of each finding that it has been told of.
    """

    base: str = ""
    edited: set[str] = attrs.field(factory=set)
    before: dict[str, bytes | None] = attrs.field(factory=dict)
    commands: collections.deque[tuple[float, float]] = attrs.field(
        factory=lambda: collections.deque(maxlen=_MOST_COMMANDS)
    )
    last_event: float = 0.0
    has_acted: bool = False
    told: set[tuple[str, str]] = attrs.field(factory=set)


class _Sessions:
    """The work of the latest sessions. It lives in the daemon's memory only."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._works: dict[tuple[str, Path], _Work] = {}

    def work(self, session: str, root: Path) -> _Work:
        with self._lock:
            work = self._works.pop((session, root), None) or _Work()
            self._works[session, root] = work
            if len(self._works) > _MOST_SESSIONS:
                del self._works[next(iter(self._works))]
            return work


def follow(event: ClientEvent, services: Services) -> Reaction | None:
    """Note which files a session changes, and answer its `stop`."""
    project, session = services.project, services.caller.session
    if not (project and project.readable and project.repository and session):
        return None
    work = services.keep(_Sessions, _Sessions).work(session, project.root)
    previous, work.last_event = work.last_event, 0.0 if event.kind == "stop" else time.time()
    try:
        if event.kind == "stop":
            return _warn(work, project, services) if work.has_acted and not event.source else None
        if event.tool in ("edit", "shell"):
            _note(event, work, project, previous)
    except GuidanceError:
        # Nobody asked, so an index that is not ready or a failure of git is passed over.
        pass
    return None


def _note(event: ClientEvent, work: _Work, project: Project, previous: float) -> None:
    from ._change import read
    from ._git import find_base

    work.base, work.has_acted = work.base or find_base(project, "")[0], True
    if event.tool == "shell":
        if event.kind == "after_tool" and previous:
            work.commands.append((previous - _SLACK_SECONDS, work.last_event))
        return
    for file in (Path(each).resolve() for each in event.paths):
        if file.is_relative_to(project.root):
            path = file.relative_to(project.root).as_posix()
            if event.kind == "after_tool":
                work.edited.add(path)
            elif path not in work.edited and not _by_command(work, file):
                kept = sum(len(each or b"") for each in work.before.values())
                if kept < _MOST_KEPT_BYTES:
                    work.before[path] = read(project, path)


def _by_command(work: _Work, file: Path) -> bool:
    """Whether a file last changed while a command ran. For a deleted one, its folder tells."""
    present = next(each for each in (file, *file.parents) if os.path.lexists(each))
    status = present.lstat()
    changed = max(status.st_mtime, status.st_ctime)
    return any(start <= changed <= end for start, end in list(work.commands))


def _warn(work: _Work, project: Project, services: Services) -> Reaction | None:
    from agent_guidance_code import Code

    from ._broken.findings import find_broken
    from ._change import parse_change, work_tree_contents
    from ._git import find_base

    code, contents = (
        services.get(Code),
        work_tree_contents(project, find_base(project, work.base)[0]),
    )
    own = {p for p in contents if p in work.edited or _by_command(work, project.root / p)}
    if not own:
        work.has_acted = False
        return None
    contents |= {path: (work.before[path], contents[path][1]) for path in own & work.before.keys()}
    change = parse_change(project, code, contents)
    found = find_broken(change, code.indexed(_INDEX_SECONDS), services.check_cancelled, text=False)
    new = [e for e in found.broken if e.cause in own and (e.path, e.problem) not in work.told]
    work.has_acted = False
    work.told.update((each.path, each.problem) for each in new)
    if not new:
        return None
    lines = [f"agent-guidance: this session's edits left {counted(len(new), 'line')} broken:"]
    lines += map(str, new[:_LISTED])
    if len(new) > _LISTED:
        lines.append(f"check_changes lists the other {len(new) - _LISTED:,}.")
    return Reaction(context="\n".join(lines))
