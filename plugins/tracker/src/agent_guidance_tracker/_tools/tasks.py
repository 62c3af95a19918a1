"""The tools for one task or subtask."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import attrs
from agent_guidance import GuidanceError, Reply, Services, counted, redact_record
from agent_guidance_files import new_id, short

from .._board.board import Board
from .._board.items import FIELDS, Status, Task, timestamp
from .._board.render import project_name, row, some, task_data
from .._board.rules import clean, invalid, require_confirmation
from .._board.waits import blockers
from .._state.claims import Claims, ClaimsEdit
from .._state.tracker import Edit, editing, editing_status, viewing

_CHILDREN_SHOWN = 20


def create_task(
    services: Services,
    project_id: str,
    name: str,
    details: str,
    parent_id: str | None = None,
    status: Status | None = None,
    priority: int | None = None,
    complexity: int | None = None,
    tags: list[str] | None = None,
    depends_on: list[str] | None = None,
    estimated_hours: float | None = None,
) -> Reply:
    """Create a task. priority (10 is highest), complexity: 1-10."""
    with editing_status(services, status == "in-progress") as (edit, claims):
        values = clean(
            Task,
            name=name,
            details=details,
            project_id=edit.board.project(project_id).id,
            parent_id=edit.board.task(parent_id).id if parent_id else None,
            status=status,
            priority=priority,
            complexity=complexity,
            tags=tags,
            depends_on=_existing(edit.board, depends_on),
            estimated_hours=estimated_hours,
        )
        return _create(edit, values, claims)


def create_subtask(services: Services, task_id: str, name: str, details: str) -> Reply:
    """Create a task under another."""
    with editing(services) as edit:
        parent = edit.board.task(task_id)
        place = {"project_id": parent.project_id, "parent_id": parent.id}
        return _create(edit, clean(Task, name=name, details=details, **place))


def get_task(services: Services, id: str) -> Reply:
    """Show a task."""
    with viewing(services) as tracker:
        board, claims = tracker.board, Claims(services)
        task = board.task(id)
        lines = describe(board, task, claims.describe(claims.on(task)))
        return attrs.evolve(tracker.reply(lines, task_data(board, task)), large=True)


def get_subtask(services: Services, id: str) -> Reply:
    """Show a subtask."""
    return get_task(services, _subtask(services, id))


def update_task(
    services: Services,
    id: str,
    name: str | None = None,
    details: str | None = None,
    completed: bool | None = None,
    status: Status | None = None,
    parent_id: str | None = None,
    priority: int | None = None,
    complexity: int | None = None,
    tags: list[str] | None = None,
    depends_on: list[str] | None = None,
    estimated_hours: float | None = None,
    actual_hours: float | None = None,
) -> Reply:
    """Edit, finish or move a task (parentId "" = top level). Lists are replaced."""
    with editing_status(services, (status, completed) != (None, None)) as (edit, claims):
        board = edit.board
        old = board.task(id)
        values = clean(
            Task,
            name=name,
            details=details,
            status=_status(old, status, completed),
            priority=priority,
            complexity=complexity,
            tags=tags,
            depends_on=_existing(board, depends_on, old.depends_on),
            estimated_hours=estimated_hours,
            actual_hours=actual_hours,
        )
        if parent_id is not None:
            values["parent_id"] = board.task(parent_id).id if parent_id.strip() else None
        if not values:
            raise invalid("give at least one field to change.")
        keys = [key for key, attribute in FIELDS[Task].items() if attribute in values]
        old_path, task = _path(board, old), attrs.evolve(old, **values)
        # An edit that changes nothing leaves nothing to commit or to conflict with.
        if task != old:
            edit.save(*_rehomed(board, attrs.evolve(task, updated_at=timestamp())))
        task = board.tasks[old.id]
        if claims:
            claims.take(old, task)
        lines = [f"id: {task.id}", f"Updated {', '.join(keys)} of {task.title!r}."]
        if task.parent_id != old.parent_id:
            lines.append(f"Moved from {old_path} to {_path(board, task)}.")
        if old.is_open and not task.is_open:
            lines += _consequences(board, task)
        if status == "in-progress":
            lines.append(_still_waits(board, task))
        return edit.reply(lines, task_data(board, task))


def update_subtask(
    services: Services,
    id: str,
    name: str | None = None,
    details: str | None = None,
    completed: bool | None = None,
) -> Reply:
    """Edit a subtask."""
    return update_task(services, _subtask(services, id), name, details, completed)


def delete_task(services: Services, id: str, confirm: bool) -> Reply:
    """Delete a task and its subtasks."""
    require_confirmation(confirm)
    with editing(services) as edit:
        task = edit.board.task(id)
        ids = edit.board.outline.subtree(task.id)
        gone = f"Deleted {task.title!r}, with {counted(len(ids) - 1, 'subtask')}."
        lines = [f"id: {task.id}", gone, remove(edit, ids)]
        return edit.reply(lines, {"id": task.id, "subtasks": len(ids) - 1})


def delete_subtask(services: Services, id: str, confirm: bool) -> Reply:
    """Delete a subtask."""
    return delete_task(services, _subtask(services, id), confirm)


def remove(edit: Edit, ids: Iterable[str]) -> str:
    """Delete tasks and the links to them; give a sentence on the links, if there were any."""
    board, gone, now = edit.board, set(ids), timestamp()
    changes: dict[str, Task | None] = dict.fromkeys(gone)
    dependents = {each for id_ in gone for each in board.dependents.get(id_, ())} - gone
    for task in map(board.tasks.__getitem__, dependents):
        kept = tuple(id_ for id_ in task.depends_on if id_ not in gone)
        changes[task.id] = attrs.evolve(task, depends_on=kept, updated_at=now)
    edit.force(Task, changes)
    return f"Taken out of the dependsOn of {some(sorted(dependents))}." if dependents else ""


def describe(board: Board, task: Task, claim: str) -> list[str]:
    """Give all that there is to say of one task."""
    done, total = board.progress(task.id)
    fields = {
        "id": task.id,
        "name": short(task.name, 1000),
        "status": task.status,
        "claim": claim,
        "project": f"{task.project_id} {project_name(board, task.project_id)}",
        "parent": task.parent_id and f"{task.parent_id} {_path(board, task)}",
        "priority": task.priority,
        "complexity": task.complexity,
        "tags": ", ".join(map(short, task.tags)),
        "dependsOn": ", ".join(task.depends_on),
        "waits for": some(blockers(board, task)) if task.is_open else "",
        "needed by": some(sorted(board.dependents.get(task.id, ()))),
        "estimatedHours": task.estimated_hours,
        "actualHours": task.actual_hours,
        "created": task.created_at,
        "updated": task.updated_at,
        **{short(key): short(value) for key, value in _labels(task).items()},
        "subtasks": f"{done:,}/{total:,} done" if total else "",
    }
    lines = [f"{key}: {value}" for key, value in fields.items() if value not in (None, "")]
    children = sorted(board.children.get(task.id, ()), key=board.outline.paths.__getitem__)
    lines += [row(board, board.tasks[id_]) for id_ in children[:_CHILDREN_SHOWN]]
    if len(children) > _CHILDREN_SHOWN:
        lines.append(f"{len(children) - _CHILDREN_SHOWN:,} more: see list_subtasks.")
    return [*lines, task.details and f"details:\n{task.shown['details']}"]


def _labels(task: Task) -> dict[str, str]:
    """Give the texts that an import or a hand edit has added to its record, such as an assignee."""
    texts = {key: value for key, value in task.extra.items() if isinstance(value, str)}
    return {f"other {key}": value for key, value in redact_record(texts).items()}


def _still_waits(board: Board, task: Task) -> str:
    names = [
        f"{id_} ({board.tasks[id_].title}, {board.tasks[id_].status})"
        if id_ in board.tasks
        else id_
        for id_ in blockers(board, task)
    ]
    return f"It is started, but still waits for {some(names)}." if names else ""


def _create(edit: Edit, values: dict[str, Any], claims: ClaimsEdit | None = None) -> Reply:
    now = timestamp()
    task = Task(id=new_id(), created_at=now, updated_at=now, **values)
    edit.save(task)
    lines = [f"id: {task.id}", f"Created {task.title!r} in {_path(edit.board, task)}."]
    if claims:
        claims.take(None, task)
        lines.append(_still_waits(edit.board, task))
    return edit.reply(lines, task_data(edit.board, task))


def _subtask(services: Services, id_: str) -> str:
    with viewing(services) as tracker:
        task = tracker.board.task(id_)
    if task.parent_id is None:
        raise GuidanceError("NOT_FOUND", f"{task.id} is no subtask. Use the tools for tasks.")
    return task.id


def _existing(board: Board, ids: list[str] | None, known: tuple[str, ...] = ()) -> list[str] | None:
    return None if ids is None else [id_ if id_ in known else board.task(id_).id for id_ in ids]


def _status(task: Task, status: Status | None, completed: bool | None) -> Status | None:
    """There is one state: `completed` is another way to set it."""
    if completed is None or (status and (status == "done") == completed):
        return status
    if status:
        raise invalid(f"status={status} and completed={str(completed).lower()} disagree.")
    return "done" if completed else "pending" if task.status == "done" else task.status


def _rehomed(board: Board, task: Task) -> list[Task]:
    """Let a task whose project is missing join its new parent's, with its subtasks."""
    if task.project_id in board.projects or task.parent_id not in board.tasks:
        return [task]
    home = board.tasks[task.parent_id].project_id
    below = [board.tasks[id_] for id_ in board.outline.subtree(task.id)[1:]]
    return [attrs.evolve(each, project_id=home) for each in (task, *below)]


def _path(board: Board, task: Task) -> str:
    names = [short(board.tasks[id_].name, 40) for id_ in board.outline.lineage(task.id)[:-1]]
    return " > ".join([project_name(board, task.project_id), *names])


def _consequences(board: Board, task: Task) -> list[str]:
    done, total = board.progress(task.id)
    dependents = [board.tasks[id_] for id_ in sorted(board.dependents.get(task.id, ()))]
    freed = [each.id for each in dependents if each.is_open and not any(blockers(board, each))]
    parent = board.tasks.get(task.parent_id or "")
    finished, siblings = board.progress(task.parent_id or "")
    return [
        f"All subtasks of {parent.id} are done; set it to done unless it has work of its own."
        if parent and parent.is_open and finished == siblings
        else "",
        f"Still open: {counted(total - done, 'subtask')}." if done < total else "",
        f"No longer waiting: {some(freed)}." if freed else "",
    ]
