"""A project's index for one job that asks many questions of it."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping, Sequence

from agent_guidance import Services

from ._facts import Facts
from ._index.files import Files
from ._index.history import open_history
from ._index.index import open_index, search_indexes
from ._operations.definitions import complete_graph
from ._operations.mentions import Mentions, find_mentions
from ._related.companions import find_companions
from ._related.suite import has_tests
from ._related.tests import rank_tests
from ._related.values import Companion, Edit, RelatedTest
from ._resolver import Resolver
from ._usage import Definition

_KEPT_FACTS = 300


class IndexedCode:
    """Answers from an index that was up to date when this was made. Get one from `Code.indexed`."""

    def __init__(self, services: Services, seconds: float) -> None:
        self._services, self._history = services, open_history(services)
        with complete_graph(services, seconds) as graph:
            self._graph = graph
        self._facts = functools.lru_cache(_KEPT_FACTS)(graph.facts)

    def facts(self, path: str) -> Facts | None:
        """Give the facts of a file; None if it is not parsed."""
        return self._facts(path)

    def defining(self, word: str) -> list[Definition]:
        """Give the symbols whose name's last part is the word."""
        return self._graph.definitions(word)

    def naming(self, word: str) -> list[str]:
        """Give the files whose code uses anything of that name."""
        return self._graph.naming(word)

    def using(self, path: str, name: str) -> list[str]:
        """Give the files that use a symbol. With no path, those that use a name unresolved."""
        return self._graph.using(path, name)

    def unresolved(self, word: str) -> set[tuple[str, int]]:
        """Give the path and line of each use of a name that could mean anything of that name."""
        sites = self._graph.uses(word)
        return {each[:2] for each in sites if each.certainty == "possible" and not each.path}

    def importers(self, path: str) -> list[str]:
        """Give the files that import one."""
        return self._graph.importers(path)

    def bases(self, path: str, name: str) -> list[tuple[str, str]]:
        """Give what a type directly extends or a method overrides. A library's type has no path."""
        return self._graph.bases((path, name))

    def derived(self, path: str, name: str) -> list[tuple[str, str]]:
        """Give what directly extends a type or overrides a method."""
        return self._graph.derived((path, name))

    def mentions(self, word: str) -> Mentions:
        """Give every line of every file on which a word stands, and a note of what was skipped."""
        return find_mentions(self._services, word)

    def resolver(self, replacing: Mapping[str, Facts | None]) -> Resolver:
        """Give a resolver for the project as it would be with other facts. None removes a file."""
        graph, present = self._graph, {path: each for path, each in replacing.items() if each}
        paths = self._parsed.difference(replacing).union(present)
        declared: dict[str, list[str]] = {}
        for path, facts in present.items():
            for word in {each.name.rpartition(".")[2] for each in facts.symbols}:
                declared.setdefault(word, []).append(path)
        return Resolver(
            paths,
            lambda path: replacing[path] if path in replacing else self._facts(path),
            lambda word: [
                *(path for path in graph.declaring(word) if path not in replacing),
                *declared.get(word, ()),
            ],
            lambda tail: {
                *graph.ending(tail),
                *(p for p in present if f"/{p}".endswith(f"/{tail}")),
            },
        )

    def wait_for_history(self, seconds: float) -> bool:
        """Say whether the commits that `tests` and `companions` go by are up to date."""
        return self._history.wait(seconds)

    def has_tests(self, path: str) -> bool:
        """Whether a file of the project holds tests, and is not just their helper or fixture."""
        return has_tests(path, Files(open_index(self._services).project.root))

    def tests(self, edits: Sequence[Edit], most: int = 5) -> list[RelatedTest]:
        """Give the test files that reach some edits, best first. Edited tests are left out."""
        chunks, _ = search_indexes(self._services, meaning=False)
        return rank_tests(edits, open_index(self._services), chunks, self._history.recent, most)

    def companions(self, paths: Collection[str]) -> list[Companion]:
        """Give the other files that are usually changed with these, likeliest first."""
        files = open_index(self._services).listing().files
        return find_companions(paths, self._history.recent, files)

    @functools.cached_property
    def _parsed(self) -> frozenset[str]:
        return frozenset(self._graph.parsed())
