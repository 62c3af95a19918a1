"""Finds nodes: by exact id or name, then by whole words, then by prefixes."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from agent_guidance_search import Index, fold

from .._config.labels import Label
from .._graph import mentions, tables
from .._graph.model import STRUCTURAL_KINDS, Form, Ref, key
from .._graph.view import View

_NAMED: tuple[Form, ...] = ("title", "name", "path", "symbol")
_COMPLETIONS = 40
_PREFIXED_WORDS = 6
_FIRST_KINDS = {kind: place for place, kind in enumerate(("Repo", "Plan", "Seam", "Symbol"), -4)}


class NodeMatch(NamedTuple):
    """A node, how it matched, and the label of the text that did."""

    n: int
    match: str
    label: Label = Label()
    relevance: float = 1.0


def named(view: View, text: str) -> list[int]:
    """Give the nodes whose name, last part of a name, or title is the text."""
    wanted = fold(text).rstrip("/")
    found = {
        view.canonical(each.n)
        for form in _NAMED
        for each in view.resolver.candidates(key(form, wanted))
        if (name := fold(each.text)) == wanted or name.endswith((f"/{wanted}", f".{wanted}"))
    }
    return sorted(found)


def locate(view: View, text: str, *, bare: bool = False) -> list[int]:
    """Give the nodes that an id, alias, short id or URL may mean.

    Args:
        bare: Failing those, take it as the name of a symbol, or a title such as `UC-01`.
    """
    text = text.strip()
    names = [Ref("symbol", text), Ref("title", text)] if bare else []
    windows = mentions.readings(text.replace("\\", "/")) if "\\" in text else []
    meaning = view.resolver.first([*mentions.readings(text), *names, *windows])
    return sorted({view.canonical(n) for n in meaning.targets})


class Finder:
    """Searches one view."""

    def __init__(self, view: View, index: Index) -> None:
        self._view, self._index = view, index
        self._tags = [f"{group.source} {group.own}" for group in view.groups.values()]

    def find(self, query: str, kinds: Collection[str], limit: int) -> tuple[list[NodeMatch], bool]:
        """Give the best nodes of some kinds, or of any, and whether there are more."""
        kinds = {kind.strip().lower() for kind in kinds}
        found: dict[int, NodeMatch] = {}
        for stage in (self._exact, self.by_words, self._by_prefixes):
            for each in stage(query.strip(), kinds, limit + 1):
                found.setdefault(each.n, each)
            if len(found) > limit:
                break
        return list(found.values())[:limit], len(found) > limit

    def by_words(self, query: str, kinds: Collection[str], limit: int) -> list[NodeMatch]:
        """Rank by BM25 over names and texts."""
        view, asked = self._view, limit
        where = [self._tags, *([kinds] if kinds else [])]
        while self._tags:
            hits = self._index.search(query, asked, where=where).hits
            sql = f"SELECT item, g FROM units WHERE item IN {tables.EACH} AND {view.visible}"
            groups = dict(view.rows(sql, {hit.source for hit in hits}))
            found: dict[int, NodeMatch] = {}
            for hit in hits:
                if hit.source in groups:
                    n, group = (
                        view.canonical(int(hit.id.split()[0])),
                        view.groups[groups[hit.source]],
                    )
                    found.setdefault(n, NodeMatch(n, "words", group.label, hit.relevance))
            # A node has a document for each item that derives it.
            if len(found) >= limit or len(hits) < asked:
                return list(found.values())[:limit]
            asked *= 4
        return []

    def _exact(self, query: str, kinds: Collection[str], limit: int) -> list[NodeMatch]:
        view = self._view
        located = locate(view, query) if ":" in query or "#" in query or "@" in query else []
        spellings = {query, *(joint.join(query.split()) for joint in ("", "_"))}
        numbers = [*located, *(n for each in spellings for n in named(view, each))]
        sql = f"SELECT n, kind, name, id FROM nodes WHERE n IN {tables.EACH} AND {view.visible}"
        ranked = sorted(
            (
                n not in located,
                name != query,
                fold(name) != fold(query),
                _rank(kind),
                len(id_),
                id_,
                n,
            )
            for n, kind, name, id_ in view.rows(sql, numbers)
            if not kinds or kind.lower() in kinds
        )
        return [NodeMatch(n, "exact") for n in dict.fromkeys(row[-1] for row in ranked)][:limit]

    def _by_prefixes(self, query: str, kinds: Collection[str], limit: int) -> list[NodeMatch]:
        sql = f"""SELECT DISTINCT word FROM words WHERE word > ?1 AND word < ?1 || char(1114111)
            AND {self._view.visible} ORDER BY length(word), word LIMIT {_COMPLETIONS}"""
        prefixes = re.findall(r"[^\W_]{2,}", fold(query))[:_PREFIXED_WORDS]
        words = [word for each in prefixes for (word,) in self._view.db.execute(sql, [each])]
        found = self.by_words(" ".join(words), kinds, limit) if words else []
        return [each._replace(match="prefix") for each in found]


def _rank(kind: str) -> int:
    """Identifiers, such as a use case, come before all built-in kinds."""
    return _FIRST_KINDS.get(kind, 0) if kind in STRUCTURAL_KINDS else -5
