"""All projects and tasks in memory, with the indexes that keep each call's work small."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from agent_guidance import GuidanceError

from .items import STATUSES, Status, Task, TaskProject, fold
from .outline import TaskOutline

Name = tuple[str, str | None, str]


class Board:
    """The projects and tasks of one store. It holds even invalid ones, as a merge obeys no rules.

    Attributes:
        unreadable: By kind and id, why a stored record is not here.
        children: The subtasks of each task, which may itself be missing.
        dependents: The tasks that depend on each task, which may itself be missing.
        members: The tasks of each project, which may itself be missing.
        counts: Tasks by project, whether they have a parent, and status.
        clashes: The names that siblings share.
        dangling: The missing tasks that others depend on.
        rewired: Tasks whose links changed; whoever looks for cycles empties it.
        rescored: Tasks whose score may have changed; the ranking empties it.
    """

    def __init__(self) -> None:
        self.projects: dict[str, TaskProject] = {}
        self.tasks: dict[str, Task] = {}
        self.unreadable: dict[type, dict[str, str]] = {TaskProject: {}, Task: {}}
        self.outline = TaskOutline(self.projects, self.tasks)
        self.children: dict[str, set[str]] = {}
        self.dependents: dict[str, set[str]] = {}
        self.members: dict[str, set[str]] = {}
        self.by_status: dict[Status, set[str]] = {status: set() for status in STATUSES}
        self.counts: Counter[tuple[str, bool, Status]] = Counter()
        self.clashes: set[Name] = set()
        self.dangling: set[str] = set()
        self.rewired: set[str] = set()
        self.rescored: set[str] = set()
        self._names: dict[Name, list[str]] = {}
        self._child_counts: Counter[tuple[str, Status]] = Counter()

    def items(self, kind: type) -> dict[str, Any]:
        """Give the projects or the tasks."""
        return self.projects if kind is TaskProject else self.tasks

    def apply(self, kind: type, changes: Mapping[str, Any]) -> None:
        """Add or replace projects or tasks; None removes one."""
        items, moved = self.items(kind), set()
        for id_, new in changes.items():
            old = items.pop(id_, None)
            if new:
                items[id_] = new
            if kind is TaskProject:
                if (old and old.rank) != (new and new.rank):
                    moved |= self.members.get(id_, set())
                continue
            self._index(old, -1)
            self._index(new, 1)
            if _position(old) != _position(new):
                moved.add(id_)
            if (old and old.depends_on) != (new and new.depends_on):
                self.rewired.add(id_)
        moved = self._with_descendants(moved)
        self.rewired |= moved
        self.outline.update(moved)

    def project(self, id_: str) -> TaskProject:
        """Give the project that a caller names by id, or else by name."""
        if id_.strip() not in self.projects:
            named = [each for each in self.projects.values() if fold(each.name) == fold(id_)]
            if len(named) == 1:
                return named[0]
        found: TaskProject = self._find(TaskProject, id_)
        return found

    def task(self, id_: str) -> Task:
        """Give the task that a caller names."""
        found: Task = self._find(Task, id_)
        return found

    def namesakes(self, task: Task) -> list[str]:
        """Give the siblings that have a task's name."""
        return [id_ for id_ in self._names.get(_name(task), ()) if id_ != task.id]

    def named(self, name: Name) -> list[str]:
        """Give the tasks of one of the `clashes`."""
        return sorted(self._names[name])

    def progress(self, id_: str) -> tuple[int, int]:
        """Count a task's subtasks: those done, and all that are not cancelled."""
        cancelled = self._child_counts[id_, "cancelled"]
        return self._child_counts[id_, "done"], len(self.children.get(id_, ())) - cancelled

    def open_dependents(self, id_: str) -> int:
        """Count the tasks that depend on one and are open."""
        return sum(self.tasks[each].is_open for each in self.dependents.get(id_, ()))

    def tally(self, project_id: str | None, nested: bool | None = None) -> Counter[Status]:
        """Count by status the tasks of a project or of all; only subtasks, or none, if asked."""
        found: Counter[Status] = Counter()
        for project in self.members if project_id is None else [project_id]:
            for level in (False, True) if nested is None else [nested]:
                for status in STATUSES:
                    found[status] += self.counts[project, level, status]
        return found

    def _find(self, kind: type, id_: str) -> Any:
        id_, noun = id_.strip(), "task" if kind is Task else "project"
        if found := self.items(kind).get(id_) or self.items(kind).get(id_.lower()):
            return found
        if cause := self.unreadable[kind].get(id_):
            raise GuidanceError("UNREADABLE", f"{cause}. Repair or delete it.")
        raise GuidanceError("NOT_FOUND", f"No {noun} has the id {id_[:80]!r}. See list_{noun}s.")

    def _index(self, task: Task | None, sign: int) -> None:
        if task is None:
            return
        _link(self.members, task.project_id, task.id, sign)
        self.counts[task.project_id, task.parent_id is not None, task.status] += sign
        _toggle(self.by_status[task.status], task.id, sign > 0)
        if task.parent_id:
            _link(self.children, task.parent_id, task.id, sign)
            self._child_counts[task.parent_id, task.status] += sign
        for needed in task.depends_on:
            _link(self.dependents, needed, task.id, sign)
        for id_ in (task.id, *task.depends_on):
            _toggle(self.dangling, id_, id_ in self.dependents and id_ not in self.tasks)
            self.rescored.add(id_)
        same = self._names.setdefault(name := _name(task), [])
        (same.append if sign > 0 else same.remove)(task.id)
        _toggle(self.clashes, name, len(same) > 1)
        if not same:
            del self._names[name]

    def _with_descendants(self, ids: Iterable[str]) -> set[str]:
        found = set(ids)
        waiting = list(found)
        while waiting:
            if children := self.children.get(waiting.pop()):
                waiting += children - found
                found |= children
        return found


def _name(task: Task) -> Name:
    return task.project_id, task.parent_id, fold(task.name)


def _position(task: Task | None) -> object:
    return task and (task.project_id, task.parent_id, task.created_at)


def _toggle(members: set[Any], member: Hashable, present: bool) -> None:
    (members.add if present else members.discard)(member)


def _link(index: dict[str, set[str]], key: str, id_: str, sign: int) -> None:
    _toggle(index.setdefault(key, set()), id_, sign > 0)
    if not index[key]:
        del index[key]
