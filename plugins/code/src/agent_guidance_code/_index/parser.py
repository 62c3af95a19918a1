"""Gives the facts of source files, parsing each content once for all projects and plugins."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from agent_guidance import Services

from .._facts import Facts
from .._languages import LANGUAGES, add_languages, language_of
from .contents import ContentCache, digest_of
from .pool import CRASHED, Pool
from .text import with_line_feeds

_AHEAD_BYTES = 4_000_000
_AHEAD_FILES = 1_000
_EMPTY_FACTS_BYTES = 300


class Parser:
    """Joins the cache to the worker processes. It holds on to no caller."""

    def __init__(self, services: Services, *, cached: bool = True) -> None:
        add_languages(services)
        self._cached = cached
        self._pool = services.keep(Pool, Pool)
        self._cache = ContentCache.of(services)

    def parse(self, files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        """Give each path with its dumped facts, in order, reading only a little ahead."""
        batch: list[tuple[str, bytes]] = []
        size = 0
        for path, content in files:
            batch.append((path, with_line_feeds(content)))
            size += len(content)
            if size > _AHEAD_BYTES or len(batch) >= _AHEAD_FILES:
                yield from self._parse(batch)
                batch, size = [], 0
        if batch:
            yield from self._parse(batch)

    def _parse(self, batch: list[tuple[str, bytes]]) -> list[tuple[str, bytes]]:
        version = LANGUAGES.version
        keys = [f"facts {version} {language_of(path)} {digest_of(text)}" for path, text in batch]
        found = self._cache.get(keys) if self._cached else {}
        missing = {key: file for key, file in zip(keys, batch, strict=True) if key not in found}
        if missing:
            parsed = [dumped for _, dumped in self._pool.parse(missing.values())]
            found.update(zip(missing, parsed, strict=True))
            # A parser may have run out of time only because the machine was busy.
            self._cache.put({key: found[key] for key in missing if not _crashed(found[key])})
        return [(path, found[key]) for key, (path, _) in zip(keys, batch, strict=True)]


def _crashed(dumped: bytes) -> bool:
    return len(dumped) < _EMPTY_FACTS_BYTES and Facts.load(dumped).problem == CRASHED
