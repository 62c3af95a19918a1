"""What a merge or a hand edit has left wrong. It is reported, and kept until someone mends it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from agent_guidance import counted
from agent_guidance_files import short

from .board import Board
from .items import Task, TaskProject, fold
from .render import ring, some
from .waits import cycles

_CYCLES_KEPT = 20


class Problems:
    """A board's faults, unreadable records first."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._cycles: list[list[str]] = []
        self._suspects: set[str] = set()

    def __iter__(self) -> Iterator[str]:
        board = self._board
        lost_projects, lost_tasks = board.unreadable[TaskProject], board.unreadable[Task]
        for cause in (*lost_projects.values(), *lost_tasks.values()):
            yield f"Unreadable, and left as it is: {cause}."
        for cycle in self._find_cycles():
            yield f"These tasks wait for each other: {ring(cycle)}. Change a dependsOn."
        for id_, cause in board.outline.strays.items():
            if board.tasks[id_].parent_id not in lost_tasks:
                yield f"Task {id_} {cause}. Set its parentId."
        for id_ in board.members.keys() - board.projects.keys() - lost_projects.keys():
            yield (
                f"The project {id_} is missing, but has "
                f"{counted(len(board.members[id_]), 'task')}. "
                "Restore it, or give them parents in another."
            )
        for id_ in board.dangling:
            if id_ not in lost_tasks:
                waiting = some(sorted(board.dependents[id_]))
                yield f"The missing task {id_} is in the dependsOn of {waiting}. It is ignored."
        for name in board.clashes:
            ids = board.named(name)
            shared = short(board.tasks[ids[0]].name)
            yield f"Tasks {some(ids)} share the name {shared!r}. Rename one."
        first: dict[str, TaskProject] = {}
        for project in board.projects.values():
            if (other := first.setdefault(fold(project.name), project)) is not project:
                yield (
                    f"Projects {other.id}, {project.id} share the name {short(project.name)!r}. "
                    "Rename one."
                )

    def lines(self, limit: int = 3) -> list[str]:
        """Give the first few, to end a reply with."""
        found = [f"! {short(problem, 500)}" for problem in islice(self, limit + 1)]
        return found if len(found) <= limit else [*found[:limit], "! There are more: see diagnose."]

    def _find_cycles(self) -> list[list[str]]:
        """Look again only around what changed, and at the cycles that are known."""
        board = self._board
        if board.rewired:
            suspects = self._suspects | board.rewired
            # Every cycle has a dependency in it, so on a first reading those are all to try.
            starts = sorted(board.dependents if board.tasks.keys() <= suspects else suspects)
            self._cycles = list(islice(cycles(board, starts), _CYCLES_KEPT))
            cut_short = len(self._cycles) == _CYCLES_KEPT
            self._suspects = suspects if cut_short else {id_ for c in self._cycles for id_ in c}
            board.rewired.clear()
        return self._cycles
