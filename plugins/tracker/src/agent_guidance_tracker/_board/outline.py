"""The tasks in the order of their tree, kept up to date edit by edit."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Collection, Mapping

from .items import Task, TaskProject

MAX_DEPTH = 100
_LAST = "\U0010ffff"
_FEW = 200

# The project's rank, then the rank and the id of each task from the top down.
Path = tuple[str, ...]


class TaskOutline:
    """A sorted list of paths, in which a project or a subtree is one range.

    A task whose parent cannot be used, as after a merge, stands at the top level.

    Attributes:
        strays: Why each such task stands there.
    """

    def __init__(self, projects: Mapping[str, TaskProject], tasks: Mapping[str, Task]) -> None:
        self._projects = projects
        self._tasks = tasks
        self.order: list[Path] = []
        self.paths: dict[str, Path] = {}
        self.strays: dict[str, str] = {}

    def update(self, ids: Collection[str]) -> None:
        """Place tasks anew, or drop those that are gone. `ids` must hold all their descendants."""
        old = [self.paths.pop(id_) for id_ in ids if id_ in self.paths]
        for id_ in ids:
            self.strays.pop(id_, None)
        present = [id_ for id_ in ids if id_ in self._tasks]
        for id_ in present:
            self._place(id_)
        if len(ids) > _FEW:
            self.order = sorted(self.paths.values())
            return
        for path in old:
            del self.order[bisect_left(self.order, path)]
        for id_ in present:
            insort(self.order, self.paths[id_])

    def root(self, project_id: str) -> Path:
        """Give the path that a project's tasks start with. Missing projects come last."""
        project = self._projects.get(project_id)
        return (project.rank if project else f"~ {project_id}",)

    def below(self, path: Path) -> range:
        """Give the positions in `order` of all that lies under a path."""
        return range(bisect_left(self.order, (*path, "")), bisect_left(self.order, (*path, _LAST)))

    def subtree(self, id_: str) -> list[str]:
        """Give a task and its descendants."""
        return [id_, *(self.order[position][-1] for position in self.below(self.paths[id_]))]

    def lineage(self, id_: str) -> tuple[str, ...]:
        """Give a task's ancestors from the top down, and then the task."""
        return self.paths[id_][2::2]

    def parent(self, id_: str) -> str | None:
        """Give the task that it stands under."""
        path = self.paths[id_]
        return path[-3] if len(path) > 3 else None

    def level(self, id_: str) -> int:
        """Count a task's ancestors."""
        return len(self.paths[id_]) // 2 - 1

    def _place(self, start: str) -> None:
        chain: dict[str, None] = {}
        id_: str | None = start
        while id_ and id_ not in self.paths:
            if id_ in chain:
                # Cut at the lowest id, so that every process shows the same tree.
                loop = list(chain)[list(chain).index(id_) :]
                self.strays[min(loop)] = "is its own ancestor"
                chain, id_ = {}, start
            chain[id_] = None
            id_ = self._usable_parent(self._tasks[id_])
        above = self.paths[id_] if id_ else None
        for id_ in reversed(chain):
            task = self._tasks[id_]
            if above and len(above) > 2 * MAX_DEPTH:
                self.strays[id_], above = f"is nested over {MAX_DEPTH} levels deep", None
            above = self.paths[id_] = (*(above or self.root(task.project_id)), task.rank, id_)

    def _usable_parent(self, task: Task) -> str | None:
        if task.parent_id is None or task.id in self.strays:
            return None
        if task.parent_id not in self._tasks:
            self.strays[task.id] = f"has the missing parent {task.parent_id}"
        elif self._tasks[task.parent_id].project_id != task.project_id:
            self.strays[task.id] = f"has a parent in another project, {task.parent_id}"
        return None if task.id in self.strays else task.parent_id
