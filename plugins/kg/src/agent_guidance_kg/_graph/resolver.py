"""Says what a reference means, among the rows of some groups."""

from __future__ import annotations

import functools
import json
import posixpath
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from .model import PARSED, RESOLVED, Ref, ending, key, number

_REMEMBERED = 20_000
_SUFFIX = 3


class Meaning(NamedTuple):
    """The nodes that a reference fits best. It makes an edge only if there is just one."""

    targets: tuple[int, ...] = ()
    status: int = PARSED


class Candidate(NamedTuple):
    """A name of a node."""

    n: int
    text: str
    repo: str
    path: str
    g: int


class Resolver:
    """Resolves references among the visible groups, which are given with their sources."""

    def __init__(self, db: sqlite3.Connection, sources: Mapping[int, str]) -> None:
        self._db, self._sources = db, sources
        self._visible = f"+g IN ({', '.join(map(str, sources))})"
        self.candidates = functools.lru_cache(256)(self._candidates)
        self._by_ending = functools.lru_cache(16)(self._endings)
        self.packed = functools.lru_cache(_REMEMBERED)(
            lambda row: self.resolve(Ref(*json.loads(row)))
        )

    def id_of(self, n: int) -> str | None:
        """Give a node's id, if it exists."""
        query = f"SELECT id FROM nodes WHERE n = ? AND {self._visible} LIMIT 1"
        row = self._db.execute(query, [n]).fetchone()
        return row[0] if row else None

    def first(self, readings: Iterable[Ref]) -> Meaning:
        """Give the meaning of the first reading that has any."""
        return next((found for found in map(self.resolve, readings) if found.targets), Meaning())

    def resolve(self, ref: Ref) -> Meaning:
        """Give what one reference means."""
        if ref.form == "id" and self.id_of(n := number(ref.text)):
            return Meaning((n,))
        ranked = [
            (rank, each.n)
            for each in self._plausible(ref)
            if (not ref.scope or ref.scope in (each.repo, self._sources[each.g]))
            and (rank := _rank(ref, each)) is not None
        ]
        if not ranked:
            return Meaning()
        best = min(ranked)[0]
        targets = tuple(sorted({n for rank, n in ranked if rank == best}))
        if ref.anchor and len(targets) == 1:
            section = number(f"{self.id_of(targets[0])}#{ref.anchor}")
            targets = (section,) if self.id_of(section) else targets
        guessed = (
            ref.form == "name" or best[0] >= _SUFFIX or (ref.form == "symbol" and not ref.path)
        )
        return Meaning(targets, RESOLVED if guessed else PARSED)

    def _plausible(self, ref: Ref) -> Sequence[Candidate]:
        """A thousand files may share a name, so a path picks among them by its ending."""
        filed, path = key(ref.form, ref.text), ref.text if ref.form == "path" else ref.path
        if "/" not in path:
            return self.candidates(filed)
        return self._by_ending(filed).get(ending(path), ())

    def _endings(self, filed: int) -> dict[str, list[Candidate]]:
        found: dict[str, list[Candidate]] = {}
        for each in self.candidates(filed):
            parts = (each.path or each.text).split("/")
            for start in range(len(parts)):
                found.setdefault("/".join(parts[start:]), []).append(each)
        return found

    def _candidates(self, number_: int) -> Sequence[Candidate]:
        query = f"""SELECT DISTINCT n, text, repo, path, g FROM names
            WHERE key = ? AND {self._visible}"""
        return list(map(Candidate._make, self._db.execute(query, [number_])))


def _rank(ref: Ref, candidate: Candidate) -> tuple[int, int] | None:
    """Lower is nearer; None is no match."""
    if ref.form == "path":
        place = _nearness(ref, ref.text, candidate.repo, candidate.text)
        return None if place is None else (place, 0)
    if ref.form == "symbol":
        fit = _fit(ref, candidate)
        if fit is None:
            return None
        place = _nearness(ref, ref.path, candidate.repo, candidate.path) if ref.path else 0
        return None if place is None else (place, fit)
    same = (
        candidate.text.startswith(ref.text) if ref.form == "commit" else candidate.text == ref.text
    )
    return (0, 0) if same else None


def _nearness(ref: Ref, written: str, repo: str, path: str) -> int | None:
    """Beside the writer, from its repository's top, from another's, and then by its ending."""
    at_home = repo == ref.repo
    if at_home and not ref.scope and path == _beside(ref.folder, written):
        return 0
    if path == written.lstrip("/"):
        return 1 if at_home else 2
    if path.endswith(f"/{written}"):
        return _SUFFIX if at_home else _SUFFIX + 1
    return None


@functools.lru_cache(16)
def _beside(folder: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(folder, written))


def _fit(ref: Ref, candidate: Candidate) -> int | None:
    """A whole qualified name, one led by its package, or the end of one."""
    name = candidate.text
    if name == ref.text:
        return 0 if ref.path else 1
    if name.endswith(f".{ref.text}"):
        return 1
    if not ref.path and ref.text.endswith(f".{name}"):
        package = ref.text[: -len(name)].replace(".", "/")
        return 1 if f"/{package}" in f"/{candidate.path.rpartition('.')[0]}/" else None
    return None
