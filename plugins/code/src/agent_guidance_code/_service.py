"""The service that other plugins use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ._facts import Facts

if TYPE_CHECKING:
    from agent_guidance import Services


class Code:
    """Parses source code in worker processes, which exit when idle."""

    def __init__(self, services: Services) -> None:
        from ._index.pool import Pool

        self._pool = services.keep(Pool, Pool)

    def parse(self, files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, Facts]]:
        """Give the facts of each `(path, content)`, in order, reading only a little ahead.

        The path only tells the language; pass those for which `language_of` gives one. A file
        that is binary, minified, huge or crashes the parser gives empty facts with a `problem`.
        """
        return ((path, Facts.load(dumped)) for path, dumped in self.parse_dumped(files))

    def parse_dumped(self, files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        """Like `parse`, but give what `Facts.dump` would, which saves that step when caching."""
        return self._pool.parse(files)
