"""Narrows a search for text to the files that may hold it, by the word filters of an index."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Mapping

from agent_guidance import Listing

from .files import is_ranked_whole
from .known import Known
from .text import BINARY, MINIFIED
from .words import Filters

_FEW_CHANGES = 100


class _Sorted:
    """Some files, sorted by what the index knew of them at one moment.

    Attributes:
        stamps: Of those files that the index had read as they are.
    """

    def __init__(self, files: Mapping[str, tuple[int, ...]], index: Mapping[str, Known]) -> None:
        self.stamps: dict[str, tuple[int, ...]] = {}
        self.unfiltered: list[str] = []
        self.skipped: dict[str, str] = {}
        self._words: dict[str, bytes] = {}
        self._minified: set[str] = set()
        for path, stamp in files.items():
            known = index.get(path)
            if not path.isprintable():
                self.skipped[path] = "with an unprintable name"
            elif known is None or known.stamp != stamp:
                self.unfiltered.append(path)
                continue
            elif known.words:
                self._words[path] = known.words
                if known.problem == MINIFIED:
                    self._minified.add(path)
            elif known.problem == BINARY:
                self.skipped[path] = BINARY
            else:
                self.unfiltered.append(path)
            self.stamps[path] = stamp

    @functools.cached_property
    def filters(self) -> Filters:
        return Filters(self._words)

    @functools.cached_property
    def unranked(self) -> Filters:
        words = self._words.items()
        return Filters({p: w for p, w in words if p in self._minified or not is_ranked_whole(p)})


class Sieve:
    """The files of one listing. Only those that changed since an `earlier` one are sorted again."""

    def __init__(self, listing: Listing, index: Mapping[str, Known], earlier: Sieve | None) -> None:
        self._files = files = listing.files
        old = earlier._old.stamps if earlier else {}
        changed = {path: stamp for path, stamp in files.items() if old.get(path) != stamp}
        if earlier and len(changed) <= _FEW_CHANGES:
            self._old: _Sorted = earlier._old
        else:
            self._old, changed = _Sorted(files, index), {}
        self._new, self._changed = _Sorted(changed, index), changed

    def candidates(self, words: Collection[bytes], *, unranked: bool = False) -> list[str]:
        """Give the files that may hold all the words: by their filters, or for want of one.

        With `unranked`, a file with a filter counts only if `search` may have ranked just part.
        """

        def of(part: _Sorted) -> list[str]:
            return [*(part.unranked if unranked else part.filters).holding(words), *part.unfiltered]

        new = of(self._new) if self._changed else []
        return sorted([*self._current(of(self._old)), *new])

    @functools.cached_property
    def skipped(self) -> dict[str, list[str]]:
        """The files that are never searched, by cause, as a reply may name them."""
        causes = {path: self._old.skipped[path] for path in self._current(self._old.skipped)}
        found: dict[str, list[str]] = {}
        for path, cause in (causes | self._new.skipped).items():
            found.setdefault(cause, []).append(path if cause == BINARY else ascii(path))
        return found

    def _current(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if path in self._files and path not in self._changed]
