"""The service that other plugins use."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ._facts import Facts
from ._index.commits import Commit, read_commits
from ._languages import LANGUAGES, add_languages
from ._usage import Definition, Usage

if TYPE_CHECKING:
    from agent_guidance import Services

    from ._briefing.values import Landing
    from ._indexed import IndexedCode


class Code:
    """Parses source code, and knows the caller's project: its history and where tasks land."""

    read_commits = staticmethod(read_commits)

    def __init__(self, services: Services) -> None:
        add_languages(services)
        self._services = services
        self._landings: dict[str, Landing] = {}
        self._landing_lock = threading.Lock()

    @property
    def facts_version(self) -> str:
        """Text that changes whenever the same content could give other facts or links."""
        return LANGUAGES.version

    def landing(self, task: str, seconds: float = 1.0) -> Landing:
        """Say where a task will land, waiting so long for the index. Computed once in a call."""
        from ._briefing.landing import find_landing

        deadline = time.monotonic() + seconds
        with self._landing_lock:
            # One that was not ready is tried again: this caller may be more patient than the last.
            if task not in self._landings or not self._landings[task].ready:
                seconds = deadline - time.monotonic()
                self._landings[task] = find_landing(self._services, task, seconds)
            return self._landings[task]

    def history(self, path: str = "", seconds: float = 1.0) -> Sequence[Commit]:
        """Give the recent commits, newest first; with a path, those that changed that file.

        They come from a cache, for which this waits so long, and have no `body`. Merges and
        changes of over 20 files are left out. So are those that changed a file hidden from the
        caller. A path may be gone or not the project's, so check it against `Project.files`.
        """
        from ._index.history import open_history

        history = open_history(self._services)
        history.wait(seconds)
        recent = history.recent
        return (
            [recent.commits[n] for n in recent.touching.get(path, ())] if path else recent.commits
        )

    def definitions(self, name: str = "", path: str = "", seconds: float = 20) -> list[Definition]:
        """Give the current definitions of a name, written as for `callers`, or all of a file.

        Like `uses` and `facts`, it waits so long for the index, and then raises `INDEXING`.
        """
        from ._operations.definitions import complete_graph, matching_definitions

        with complete_graph(self._services, seconds) as graph:
            return matching_definitions(graph, name, path) if name else graph.in_file(path)

    def uses(self, path: str, name: str, seconds: float = 20) -> list[Usage]:
        """Give every line that uses a symbol or may, resolved ones first.

        `name` is qualified within the file. The symbol may be gone: what still names it is then
        `possible`. Lines on which the name is known to mean something else are left out.
        """
        from ._operations.account import usages
        from ._operations.definitions import complete_graph

        with complete_graph(self._services, seconds) as graph:
            return usages(self._services, graph, (path, name))

    def facts(self, path: str, seconds: float = 20) -> Facts | None:
        """Give the current facts of a file of the project; None if it is not parsed."""
        from ._operations.definitions import complete_graph

        with complete_graph(self._services, seconds) as graph:
            return graph.facts(path)

    def indexed(self, seconds: float = 20) -> IndexedCode:
        """Wait for the index once, for many questions: uses, tests, files that change together."""
        from ._indexed import IndexedCode

        return IndexedCode(self._services, seconds)

    def parse(self, files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, Facts]]:
        """Give the facts of each `(path, content)`, in order, reading only a little ahead.

        The path only tells the language; pass those for which `language_of` gives one. A file
        that is binary, minified, huge or crashes the parser gives empty facts with a `problem`.
        """
        return ((path, Facts.load(dumped)) for path, dumped in self.parse_dumped(files))

    def parse_dumped(
        self, files: Iterable[tuple[str, bytes]], *, cached: bool = True
    ) -> Iterator[tuple[str, bytes]]:
        """Like `parse`, but give what `Facts.dump` would. Without `cached`, parse all afresh."""
        from ._index.parser import Parser

        return Parser(self._services, cached=cached).parse(files)

    def forget_parses(self) -> None:
        """Empty the cache of parses that all projects share, which also holds deleted code's."""
        from ._index.contents import ContentCache

        ContentCache.of(self._services).clear()
