"""The tools that list tasks, a page at a time."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

import attrs
from agent_guidance import Next, Record, Reply, Services, counted

from .._board.board import Board
from .._board.items import CLOSED, STATUSES, Status, Task, fold
from .._board.outline import Path
from .._board.render import notes, project_name, row, task_data, totals
from .._board.rules import invalid
from .._state.claims import Claims
from .._state.tracker import viewing

PAGE = 50
_MARGIN_BYTES = 500


@attrs.frozen(kw_only=True)
class TaskSelection:
    """Which tasks to list, and how far the list has come.

    Attributes:
        subtasks: Only tasks with a parent; with `parent_id`, only its own children.
        after: The path of the last task shown, which holds its place whatever is added or deleted.
    """

    project_id: str | None = None
    parent_id: str | None = None
    statuses: tuple[Status, ...] = STATUSES
    tag: str | None = None
    subtasks: bool = False
    tree: bool = False
    after: tuple[str, ...] = ()
    left: int = 0


def list_tasks(
    services: Services,
    project_id: str | None = None,
    parent_id: str | None = None,
    show_hierarchy: bool = True,
    include_completed: bool = True,
    tag: str | None = None,
) -> Reply:
    """List tasks as a tree."""
    statuses = tuple(each for each in STATUSES if include_completed or each not in CLOSED)
    listing = TaskSelection(
        project_id=project_id, parent_id=parent_id, statuses=statuses, tag=tag, tree=show_hierarchy
    )
    return list_page(services, listing)


def list_subtasks(
    services: Services, task_id: str | None = None, project_id: str | None = None
) -> Reply:
    """List subtasks."""
    return list_page(
        services, TaskSelection(project_id=project_id, parent_id=task_id, subtasks=True)
    )


def list_page(services: Services, listing: TaskSelection) -> Reply:
    """Give a page of a list of tasks; all of it to a caller whose replies have no cap."""
    with viewing(services) as tracker:
        board, limit = tracker.board, services.caller.limit
        listing = _resolved(board, listing)
        noun, lines, left = "subtask" if listing.subtasks else "task", [], listing.left
        if not listing.after:
            tally = _tally(board, listing)
            left = sum(tally[status] for status in listing.statuses)
            lines = [
                f"{counted(left, noun)} ({totals(tally)})" if tally.total() else f"No {noun}s."
            ]
            lines.append("" if board.tasks else tracker.import_hint(services))
        room = (limit or 0) - _MARGIN_BYTES - len("\n".join(tracker.problems.lines()).encode())
        shown: dict[str, Task] = {}
        rest, last, claims = None, None, Claims(services)
        for task in _matches(board, listing):
            if task.status not in listing.statuses:
                continue
            text = _entry(board, listing, task, last, shown, claims.note(task))
            room -= len(text.encode()) + 1
            if limit and last and (len(shown) == PAGE or room < 0):
                remaining = max(left - len(shown), 1)
                later = attrs.evolve(listing, after=board.outline.paths[last.id], left=remaining)
                arguments = {"listing": attrs.asdict(later)}
                rest = Next(counted(remaining, f"more {noun}"), "list_tasks_page", arguments)
                break
            lines.append(text)
            last = shown[task.id] = task
        data = {"tasks": [task_data(board, task) for task in shown.values()], "total": left}
        return tracker.reply(lines, data, rest)


def task_tree(services: Services, project_id: str | None = None, only_open: bool = False) -> Reply:
    """Give the whole tree as nested data. An open task keeps its ancestors, closed or not."""
    with viewing(services) as tracker:
        board = tracker.board
        listing = _resolved(board, TaskSelection(project_id=project_id))
        every = sorted({*board.projects, *board.members}, key=board.outline.root)
        projects: dict[str, Record] = {
            id_: {"id": id_, "name": project_name(board, id_), "tasks": []}
            | {"totals": totals(board.tally(id_))}
            for id_ in ([listing.project_id] if listing.project_id else every)
        }
        nodes: dict[str, Record] = {}
        for match in _matches(board, listing):
            above = projects[match.project_id]
            for id_ in () if only_open and not match.is_open else board.outline.lineage(match.id):
                if id_ not in nodes:
                    task = board.tasks[id_]
                    nodes[id_] = {"id": id_, "name": task.title, "status": task.status}
                    nodes[id_] |= {"notes": notes(board, task), "tasks": []}
                    above["tasks"].append(nodes[id_])
                above = nodes[id_]
        said = [] if projects else [f"No tasks. {tracker.import_hint(services)}".strip()]
        return Reply(
            "", {"projects": list(projects.values()), "notes": said + tracker.problems.lines(20)}
        )


def _resolved(board: Board, listing: TaskSelection) -> TaskSelection:
    project_id = listing.project_id or None
    # The tasks of a missing project can still be listed by its id.
    if project_id and project_id not in board.members:
        project_id = board.project(project_id).id
    parent = board.task(listing.parent_id) if listing.parent_id else None
    if parent and project_id not in (None, parent.project_id):
        raise invalid(f"the task {parent.id} is not in the project {project_id}.")
    tag = fold(listing.tag or "").removeprefix("#")
    return attrs.evolve(
        listing, project_id=project_id, parent_id=parent.id if parent else None, tag=tag
    )


def _matches(board: Board, listing: TaskSelection) -> Iterator[Task]:
    """Give the tasks that are yet to be shown, of any status."""
    outline = board.outline
    top: Path = outline.root(listing.project_id) if listing.project_id else ()
    span = outline.below(outline.paths[listing.parent_id] if listing.parent_id else top)
    for position in range(max(span.start, bisect_right(outline.order, listing.after)), span.stop):
        task = board.tasks[outline.order[position][-1]]
        if listing.subtasks and (
            not task.parent_id or listing.parent_id not in (None, task.parent_id)
        ):
            continue
        if not listing.tag or any(fold(tag).removeprefix("#") == listing.tag for tag in task.tags):
            yield task


def _tally(board: Board, listing: TaskSelection) -> Counter[Status]:
    if listing.parent_id or listing.tag:
        return Counter(task.status for task in _matches(board, listing))
    return board.tally(listing.project_id, listing.subtasks or None)


def _entry(
    board: Board,
    listing: TaskSelection,
    task: Task,
    last: Task | None,
    shown: dict[str, Task],
    claim: str,
) -> str:
    """Give a task's line, under its project's heading if it is the first."""
    parent = board.outline.parent(task.id)
    evident = parent in (None, listing.parent_id) or (listing.tree and parent in shown)
    depth = board.outline.level(task.id) if listing.tree else 0
    line = row(board, task, "" if evident else f"under {parent}", claim, depth=depth)
    if last and last.project_id == task.project_id:
        return line
    progress = totals(board.tally(task.project_id))
    return f"## {project_name(board, task.project_id)} ({task.project_id}; {progress})\n{line}"
