"""The open tasks in the order of their scores, kept up as the board changes."""

from __future__ import annotations

import bisect
from collections.abc import Iterator

import attrs

from .board import Board
from .items import Task, fold

_Place = tuple[int, str, str]


@attrs.frozen
class Scoring:
    """What to favour. The tags are folded."""

    tags: frozenset[str] = frozenset()
    complexity: bool = True

    def score(self, board: Board, task: Task) -> int:
        """Give a task's score; the highest goes first."""
        score = 4 * task.priority + (10 if task.status == "in-progress" else 0)
        if task.complexity and self.complexity:
            score += 2 * (11 - task.complexity)
        if task.tags and self.tags:
            score += 5 * sum(fold(tag) in self.tags for tag in task.tags)
        if task.id in board.dependents:
            score += 3 * board.open_dependents(task.id)
        return score


class Ranking:
    """Keeps the order for the scoring that was last asked for."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._scoring: Scoring | None = None
        self._places: dict[str, _Place] = {}
        self._order: list[_Place] = []

    def best_first(self, scoring: Scoring) -> Iterator[Task]:
        """Give the open tasks; of equal scores, the older first."""
        board = self._board
        if scoring != self._scoring or len(board.rescored) > len(self._order) // 20:
            places = (self._place(id_, scoring) for id_ in board.tasks)
            self._scoring, self._order = scoring, sorted(filter(None, places))
            self._places = {place[-1]: place for place in self._order}
        else:
            for id_ in board.rescored:
                if old := self._places.pop(id_, None):
                    del self._order[bisect.bisect_left(self._order, old)]
                if new := self._place(id_, scoring):
                    self._places[id_] = new
                    bisect.insort(self._order, new)
        board.rescored.clear()
        return (board.tasks[place[-1]] for place in self._order)

    def _place(self, id_: str, scoring: Scoring) -> _Place | None:
        task = self._board.tasks.get(id_)
        if task is None or not task.is_open:
            return None
        return -scoring.score(self._board, task), task.rank, id_
