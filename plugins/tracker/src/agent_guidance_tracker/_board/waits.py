"""Who waits for whom.

A task waits for its dependencies, for those of its ancestors, and for its subtasks. To depend on
one's own descendant therefore adds nothing, and is not passed down.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from .board import Board
from .items import Task

_SET_ASIDE = ("blocked", "deferred", "cancelled")
_Step = tuple[str, bool]  # A task's id, and whether this is its end rather than its start.


def blockers(board: Board, task: Task) -> Iterator[str]:
    """Give what keeps a task from starting: open dependencies, and ancestors that are set aside.

    A dependency that is gone or cancelled holds nothing up. One that cannot be read does.
    """
    for id_ in board.outline.lineage(task.id):
        holder = board.tasks[id_]
        if holder.status in _SET_ASIDE and holder is not task:
            yield id_
        for needed in holder.depends_on:
            if needed in board.unreadable[Task] or (
                needed in board.tasks
                and board.tasks[needed].is_open
                and not _inside(board, needed, id_)
            ):
                yield needed


def can_start(board: Board, task: Task) -> bool:
    """Whether a task waits for nothing, whatever its own status."""
    done, total = board.progress(task.id)
    return done == total and not any(blockers(board, task))


def cycles(board: Board, ids: Iterable[str]) -> Iterator[list[str]]:
    """Find rings of tasks, each waiting for the next, among these and all that wait for them."""
    finished: set[_Step] = set()
    for start in ((id_, False) for id_ in ids if id_ in board.tasks):
        if start in finished:
            continue
        trail = {start: _following(board, start)}
        while trail:
            last = next(reversed(trail))
            step = next(trail[last], None)
            if step is None:
                finished.add(trail.popitem()[0])
            elif step in trail:
                ring = list(trail)[list(trail).index(step) :]
                yield list(dict.fromkeys(id_ for id_, _ in reversed(ring)))
            elif step not in finished:
                trail[step] = _following(board, step)


def _following(board: Board, step: _Step) -> Iterator[_Step]:
    id_, is_end = step
    if is_end:
        if parent := board.outline.parent(id_):
            yield parent, True
        for dependent in board.dependents.get(id_, ()):
            if not _inside(board, id_, dependent):
                yield dependent, False
    else:
        yield id_, True
        for child in board.children.get(id_, ()):
            if board.outline.parent(child):
                yield child, False


def _inside(board: Board, id_: str, ancestor: str) -> bool:
    return ancestor in board.outline.lineage(id_)[:-1]
