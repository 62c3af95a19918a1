"""The one validator, through which every tool's edits pass."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from agent_guidance import GuidanceError, refuse_secret
from agent_guidance_files import short

from .board import Board
from .items import FIELDS, FORMATS, Task, TaskProject, fold
from .outline import MAX_DEPTH
from .render import ring
from .waits import cycles

MAX_CHARACTERS = {"name": 100, "description": 1000, "details": 50_000, "tags": 100}
MAX_ITEMS = {"tags": 50, "dependsOn": 1000}


def invalid(message: str) -> GuidanceError:
    """Make the error for a bad argument."""
    return GuidanceError("INVALID_ARGUMENT", message)


def require_confirmation(confirm: bool) -> None:
    """Refuse a deletion that was not confirmed."""
    if not confirm:
        raise invalid("nothing was deleted. Pass confirm=true.")


def clean(kind: type, **given: Any) -> dict[str, Any]:
    """Give a caller's values, by attribute, trimmed and checked. None stands for not given."""
    values = {}
    for key, attribute in FIELDS[kind].items():
        if (value := given.get(attribute)) is None:
            continue
        if key in MAX_ITEMS and len(value) > MAX_ITEMS[key]:
            raise invalid(f"'{key}' has {len(value):,} items; the most is {MAX_ITEMS[key]:,}.")
        if key == "tags":
            value = list({fold(tag): _text(key, tag) for tag in value}.values())
        elif key in MAX_CHARACTERS:
            value = _text(key, value)
        try:
            values[attribute] = FORMATS[kind].read_field(attribute, value)
        except ValueError as error:
            raise invalid(f"{error}.") from None
    return values


def check(board: Board, before: Mapping[type, Mapping[str, Any]]) -> None:
    """Refuse an edit that the board already shows, given what it replaced.

    Only what changed is judged, so that a record stays usable whatever a merge did to it.
    """
    for id_, old in before[TaskProject].items():
        if (project := board.projects.get(id_)) and (not old or old.name != project.name):
            for other in board.projects.values():
                if other is not project and fold(other.name) == fold(project.name):
                    raise _taken(project.name, f"The project {other.id}")
    rewired: dict[str, None] = {}
    for id_, old in before[Task].items():
        if task := board.tasks.get(id_):
            rewired |= dict.fromkeys(_check_task(board, task, old))
    for cycle in cycles(board, rewired):
        if not rewired.keys().isdisjoint(cycle):
            names = [repr(short(board.tasks[id_].name, 40)) for id_ in cycle]
            raise GuidanceError(
                "CYCLE",
                f"These tasks would wait for each other: {ring(names)}. A task also waits for its "
                "subtasks and for its ancestors' dependencies.",
            )


def _check_task(board: Board, task: Task, old: Task | None) -> Iterator[str]:
    """Check its name and place, and give the tasks that wait for something new."""
    moved = not old or old.parent_id != task.parent_id
    if (moved or (old and old.name != task.name)) and (others := board.namesakes(task)):
        raise _taken(task.name, f"Its sibling {others[0]}")
    if not moved:
        if old and not set(task.depends_on) <= set(old.depends_on):
            yield task.id
        return
    if task.parent_id and board.tasks[task.parent_id].project_id != task.project_id:
        raise invalid(f"the parent {task.parent_id} is in another project.")
    if _is_own_ancestor(board, task):
        raise GuidanceError("CYCLE", f"{short(task.name)!r} cannot stand under itself.")
    subtree = board.outline.subtree(task.id) if old else [task.id]
    if task.id in board.outline.strays or any(
        id_ in board.children and board.outline.level(id_) == MAX_DEPTH - 1 for id_ in subtree
    ):
        raise invalid(f"tasks nest {MAX_DEPTH} levels deep at most.")
    yield from subtree


def _is_own_ancestor(board: Board, task: Task) -> bool:
    seen: set[str] = set()
    above = task.parent_id
    while above in board.tasks and above not in seen:
        seen.add(above)
        above = board.tasks[above].parent_id
    return task.id in seen


def _text(key: str, value: str) -> str:
    text = value.strip()
    if not text:
        raise invalid(f"'{key}' may not be blank.")
    if len(text) > MAX_CHARACTERS[key]:
        raise invalid(f"'{key}' has {len(text):,} characters; the most is {MAX_CHARACTERS[key]:,}.")
    refuse_secret(key, value)
    return text


def _taken(name: str, owner: str) -> GuidanceError:
    return GuidanceError(
        "DUPLICATE", f"{owner} is already called {short(name)!r}. Choose another name."
    )
