"""Writes the lines of the Code section that name a hit's tests, and what changes with its file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from agent_guidance import Services
from agent_guidance_search import Task

from .._index.files import is_test
from .._index.history import open_history
from .._index.index import open_index, search_indexes
from .._related.companions import find_companions
from .._related.tests import rank_tests
from .._related.values import Edit
from .values import LikelyDefinition

_TESTS, _TEST_CHANCE = 2, 0.1


class RelatedLines:
    """Names each file once in a briefing, and none of those that are `listed` as hits."""

    def __init__(self, services: Services, task: Task, listed: Iterable[str]) -> None:
        self._index, self._recent = open_index(services), open_history(services).recent
        self._chunks, _ = search_indexes(services, meaning=False)
        self._task, self._listed = task, set(listed)

    def tests(self, definition: LikelyDefinition) -> Iterator[str]:
        """Give the line of the tests that a change to a definition would likely need."""
        edit = Edit(definition.path, [definition.name], self._task.title)
        ranked = rank_tests([edit], self._index, self._chunks, self._recent, _TESTS)
        likely = [each.path for each in ranked if each.chance >= _TEST_CHANCE]
        if new := [path for path in likely if path not in self._listed]:
            self._listed.update(new)
            yield f"  tests: {', '.join(new)}"

    def companion(self, path: str) -> Iterator[str]:
        """Give the line of the file, other than a test, that most often changes with one."""
        for each in find_companions([path], self._recent, self._index.listing().files):
            if each.path not in self._listed and not is_test(each.path):
                self._listed.add(each.path)
                counts = f"{each.together} of {each.commits} commits"
                yield f"  usually changed too: {each.path} ({counts})"
                return
