"""`create_tasks`: a whole plan in one call."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
from agent_guidance import GuidanceError, Reply, Services, counted
from agent_guidance_files import new_id, short

from .._board.board import Board
from .._board.items import Task, TaskProject, fold, timestamp
from .._board.render import project_name, row, some, task_data
from .._board.rules import clean, invalid
from .._state.tracker import editing

MAX_TASKS = 1000
# It has no times, so the files that two clones make of it are the same and merge.
_DEFAULT = TaskProject(id="default", name="Tasks")


@attrs.frozen
class Planned:
    """One task of a plan."""

    name: str
    details: str | None = None
    key: str | None = None
    parent_id: str | None = None
    depends_on: list[str] | None = None
    priority: int | None = None
    complexity: int | None = None
    tags: list[str] | None = None
    estimated_hours: float | None = None


def create_tasks(services: Services, tasks: list[Planned], project_id: str | None = None) -> Reply:
    """Create a plan, all or nothing. parentId, dependsOn: ids, or keys or names in the plan."""
    if not 0 < len(tasks) <= MAX_TASKS:
        raise invalid(f"'tasks' has {len(tasks):,} items; give from 1 to {MAX_TASKS:,}.")
    with editing(services) as edit:
        board = edit.board
        links = _Links(board, tasks)
        project = board.project(project_id) if project_id else _implied_project(board, tasks)
        made = []
        for number, planned in enumerate(tasks):
            try:
                made.append(links.task(number, project))
            except GuidanceError as error:
                where = f"tasks[{number}] ({short(planned.name, 40)!r})"
                raise GuidanceError(error.code, f"{where}: {error.message}") from None
        edit.save(*([] if project.id in board.projects else [project]), *made)
        home = f"the project {project_name(board, project.id)!r} ({project.id})"
        head = f"Created {counted(len(made), 'task')} in {home}."
        rows = [
            row(board, task, f"under {task.parent_id}" if task.parent_id else "") for task in made
        ]
        return edit.reply([head, *rows], {"tasks": [task_data(board, task) for task in made]})


class _Links:
    """Gives a plan's tasks their ids, and resolves what they call each other."""

    def __init__(self, board: Board, plan: Sequence[Planned]) -> None:
        self._board = board
        self._plan = plan
        self._ids = [new_id() for _ in plan]
        self._keys: dict[str, str] = {}
        self._names: dict[str, list[str]] = {}
        for planned, id_ in zip(plan, self._ids, strict=True):
            self._names.setdefault(fold(planned.name), []).append(id_)
            if planned.key and self._keys.setdefault(planned.key.strip(), id_) != id_:
                raise invalid(f"two tasks have the key {short(planned.key)!r}.")

    def task(self, number: int, project: TaskProject) -> Task:
        planned, now = self._plan[number], timestamp(number)
        given = attrs.asdict(planned) | {
            "details": planned.details or None,
            "project_id": project.id,
            "parent_id": self._resolve(planned.parent_id) if planned.parent_id else None,
            "depends_on": [self._resolve(each) for each in planned.depends_on or ()],
        }
        return Task(id=self._ids[number], created_at=now, updated_at=now, **clean(Task, **given))

    def _resolve(self, reference: str) -> str:
        reference = reference.strip()
        if reference in self._keys:
            return self._keys[reference]
        if reference in self._board.tasks or reference in self._board.unreadable[Task]:
            return self._board.task(reference).id
        match self._names.get(fold(reference)):
            case None:
                raise GuidanceError(
                    "NOT_FOUND",
                    f"{short(reference)!r} is no task's id, nor a key or name in the plan.",
                )
            case [id_]:
                return id_
        raise invalid(f"several tasks of the plan are called {short(reference)!r}. Give them keys.")


def _implied_project(board: Board, plan: Sequence[Planned]) -> TaskProject:
    parents = (board.tasks.get((planned.parent_id or "").strip()) for planned in plan)
    homes = {parent.project_id for parent in parents if parent} or {
        *board.projects,
        *board.unreadable[TaskProject],
    }
    if len(homes) > 1:
        choices = some(f"{id_} ({project_name(board, id_)})" for id_ in sorted(homes))
        raise invalid(f"give a projectId: {choices}.")
    return board.project(homes.pop()) if homes else _DEFAULT
