"""The skills that one caller sees, and their ranking."""

from __future__ import annotations

import difflib
import functools
import os
from collections.abc import Sequence

import attrs
from agent_guidance import GuidanceError, Services
from agent_guidance_search import Hit, Search, read_task
from agent_guidance_stack import Stack, mentioned

from .._outside.record import Outside, Pin
from .._reading.entry import Entry
from .._settings import Settings
from .feedback import Feedback
from .fitted import fitted
from .precedence import Precedence
from .shelf import Shelf
from .sources import sources

_CANDIDATES = 30
_FOR_THE_STACK, _FOR_THE_FOCUS = 1.15, 1.15
_SHARE_OF_BEST = 0.6


@attrs.frozen
class Match:
    """An entry that was found for a query.

    Attributes:
        score: Orders the matches of one query.
        relevance: From 0 to 1: how likely it is to be about the query.
        hit: What the index said of it, before any rating or boost.
        reason: Why it was found, in a few words.
    """

    entry: Entry
    score: float
    relevance: float
    hit: Hit
    reason: str


@attrs.frozen
class Matches:
    """The best first.

    Attributes:
        note: Says when the model had no part.
        searched: About how many entries `Library.rank` compared.
    """

    found: Sequence[Match]
    note: str
    searched: int = 0


class Library:
    """The skills of every source, as they are on disk at this call."""

    def __init__(self, services: Services) -> None:
        self._services = services
        ranking = fitted()["ranking"]
        fields = {"description": ranking["description"], "body": 1.0}
        self.index = services.get(Search).index("skills-3", fields, semantic=ranking["semantic"])
        self._faults: dict[str, str] = {}
        self.pins: dict[str, Pin] = {}
        try:
            self.pins = (outside := Outside(services)).pins()
            outside.update_in_background(services.get(Settings).auto_update)
        except GuidanceError as error:
            self._faults["the record of libraries"] = error.message.rstrip(".")
        self._shelves = [
            services.keep((Shelf, source), functools.partial(Shelf, source), idle=3600)
            for source in sources(services)
        ]
        for shelf in self._shelves:
            shelf.refresh(self.index)
        self._view = self._merged()

    def _merged(self) -> Precedence:
        """Merge the shelves; again only when one of them has changed."""
        project, exclude = self._services.project, self._services.get(Settings).exclude
        current = [shelf.entries for shelf in self._shelves]
        key = Precedence, exclude, project and project.view, *(s.source for s in self._shelves)
        kept: list[Precedence] = self._services.keep(key, list, idle=3600)
        if not kept or list(map(id, kept[0].shelves)) != list(map(id, current)):
            kept[:] = [Precedence(current, exclude, lambda entry: self.hides(entry.path))]
        return kept[0]

    def hides(self, path: str) -> bool:
        """Whether another plugin hides a file of the project from this caller."""
        project = self._services.project
        return bool(project and project.view and project.hides(path))

    @property
    def entries(self) -> list[Entry]:
        """Those in force, by id."""
        return [entry for _, entry in sorted(self._view.entries.items())]

    @property
    def shadowed(self) -> list[Entry]:
        """Those that lost their id to one of higher precedence."""
        return self._view.shadowed

    @property
    def unreadable(self) -> dict[str, str]:
        """Files that were passed over, with the causes."""
        causes = {path: why for shelf in self._shelves for path, why in shelf.unreadable.items()}
        return self._faults | {path: why for path, why in causes.items() if not self.hides(path)}

    def values(self, key: str) -> list[str]:
        """Give the categories, or the kinds, that are in use."""
        return self._view.values(key)

    def find(self, identifier: str) -> Entry | None:
        """Give the entry with an id, or with `scope/name`, in any letter case."""
        name = identifier.strip().lower()
        return self._view.entries.get(name) or self._view.qualified.get(name.replace("/", ":"))

    def get(self, identifier: str) -> Entry:
        """Like `find`, but raise `NOT_FOUND` with what may have been meant."""
        if entry := self.find(identifier):
            return entry
        for path, cause in self.unreadable.items():
            if os.path.basename(os.path.dirname(path)) == identifier:
                raise GuidanceError("UNREADABLE", f"{path}: {cause}.")
        close = difflib.get_close_matches(identifier[:80].lower(), self._view.entries, 3, 0.7)
        hint = f"Did you mean {', '.join(close)}?" if close else "Find one with guidance search."
        raise GuidanceError(
            "NOT_FOUND", f"No skill or document is called {identifier[:80]!r}. {hint}"
        )

    def search(
        self, query: str, limit: int, category: str | None = None, kind: str | None = None
    ) -> Matches:
        """Rank by the query and by ratings on like tasks; give none if even the best do not fit."""
        ranked = self.rank(query, max(limit, _CANDIDATES), category=category, kind=kind)
        fits = any(match.relevance >= Search.FITS for match in ranked.found[:5])
        return Matches(ranked.found[:limit] if fits else [], ranked.note)

    def rank(
        self,
        query: str,
        limit: int,
        *,
        category: str | None = None,
        kind: str | None = None,
        own: bool | None = None,
    ) -> Matches:
        """Give the best entries, however badly they fit.

        With `own`, only the project's are ranked; if it is false, only the others.
        """
        shelves = [s for s in self._shelves if own in (None, s.source.origin == "project")]
        if not shelves:
            return Matches([], "")
        where = [
            f"{key}:{value}" for key, value in (("category", category), ("kind", kind)) if value
        ]
        results = self.index.search(
            query,
            limit,
            where=[[shelf.tag for shelf in shelves], *where],
            without=self._view.left_out,
        )
        lift = Feedback(self._services).lifts(query)
        pairs = [(self._view.by_document.get(hit.id), hit) for hit in results.hits]
        found = [_match(entry, hit, lift(entry.id)) for entry, hit in pairs if entry]
        searched = sum(len(shelf.entries) for shelf in shelves)
        return Matches(sorted(found, key=lambda match: -match.score), results.note, searched)

    def recommend(
        self,
        task: str,
        limit: int,
        category: str | None = None,
        focus: str = "general",
        kind: str = "skill",
    ) -> Matches:
        """Pick the skills worth offering for a task in this project, best first."""
        task = read_task(task).gist or task
        ranked = self.search(task, _CANDIDATES, category, kind)
        used, named = self._services.get(Stack).names, mentioned(task)
        found = []
        for match in ranked.found:
            entry, score, reason = match.entry, match.score, match.reason
            shared = sorted(used.intersection(entry.frameworks))
            if entry.manual or is_foreign(entry, used, named) or match.relevance < Search.FITS:
                continue
            if shared:
                score, reason = score * _FOR_THE_STACK, f"{reason}; the project uses {shared[0]}"
            score *= _FOR_THE_FOCUS if entry.category == focus else 1
            found.append(attrs.evolve(match, score=score, reason=reason))
        found.sort(key=lambda match: -match.score)
        found = [match for match in found[:limit] if match.score >= _SHARE_OF_BEST * found[0].score]
        return Matches(found, ranked.note)


def is_foreign(entry: Entry, used: frozenset[str], named: frozenset[str]) -> bool:
    """Whether a skill is for frameworks that neither the project uses nor the task names."""
    if entry.origin == "project" or not (entry.frameworks and used):
        return False
    return (used | named).isdisjoint(entry.frameworks)


def _match(entry: Entry, hit: Hit, lift: float) -> Match:
    reason = f"matches {', '.join(hit.matched[:3])}" if hit.matched else "close in meaning"
    if lift != 1:
        reason += f"; rated {'well' if lift > 1 else 'poorly'} on like tasks"
    return Match(entry, hit.score * lift, hit.relevance, hit, reason)
