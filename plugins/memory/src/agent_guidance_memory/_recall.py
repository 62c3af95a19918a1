"""Ranks memories, and knows when two say nearly the same."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator

import attrs
from agent_guidance import Record, Services
from agent_guidance_search import Document, Index, Search, terms

from ._memory import Memory, fold
from ._notebook import COLLECTION, Notebook, open_notebook
from ._ranking import fitted, ranked, without_name
from ._settings import Settings, owner
from ._ties.freshness import Freshness

_SPARE_HITS = 20
_COMPARED_CHARACTERS = 2000
_SUCCESSORS = 3
_FULL_LENGTH = 200
_STALE_WEIGHT = 0.5


@attrs.frozen
class Recalled:
    """A memory that was found.

    Attributes:
        relevance: As the index gives it.
        score: From 0 to 1; it never rises down a list.
        matched: The query's words that it holds.
    """

    memory: Memory
    relevance: float
    matched: frozenset[str] = frozenset()
    score: float = 0.0


def open_index(services: Services, notebook: Notebook, *, by_meaning: bool = True) -> Index:
    """Give the index, up to date. Never call it within the notebook's `writing`."""
    project = owner(services)
    partition = f"{services.get(Settings).store}:{project.key if project else ''}"
    semantic = fitted().semantic if by_meaning else 0
    index = services.get(Search).index(
        "memories-2", fitted().fields, partition=partition, semantic=semantic
    )
    index.follow(notebook.store, COLLECTION, _describe)
    return index


def recall(
    services: Services,
    freshness: Freshness,
    query: str,
    limit: int,
    *,
    category: str = "",
    project: str = "",
) -> tuple[list[Recalled], str]:
    """Give the best memories, of one category or project if named, and the index's note."""
    notebook, where = open_notebook(services), []
    if category:
        where.append(f"category:{fold(category)}")
    if project:
        where.append(f"project:{project}")
    index, many = open_index(services, notebook), limit + _SPARE_HITS
    results = judged = ranked(index, query, many, where, fitted())
    if (rest := without_name(query, services.project)) != query:
        judged = ranked(index, rest, many, where, fitted())
    relevances = {hit.id: hit.relevance for hit in judged.hits}
    scores = {hit.id: hit.score for hit in results.hits}
    with notebook.reading() as memories:
        best = [memories.get(id_) for id_ in sorted(scores, key=lambda id_: -scores[id_])[:limit]]
    for memory in filter(None, best):
        if freshness.reasons(memory):
            scores[memory.id] *= _STALE_WEIGHT
    hits = sorted(results.hits, key=lambda hit: -scores[hit.id])
    with notebook.reading():
        found = [
            Recalled(notebook.items[hit.id], relevances.get(hit.id, 0.0), frozenset(hit.matched))
            for hit in hits
            if hit.id in notebook.items
        ]
        if not results.total and not project:
            literal = dict(itertools.islice(_containing(notebook, query, category), limit))
            found = [*literal.values(), *(each for each in found if each.memory.id not in literal)]
    found = _newer_first(found)
    # A memory scores at least as much as those that it outranks, so a threshold cuts only a tail.
    shown = list(itertools.accumulate(map(_score, reversed(found)), max))[::-1]
    scored = zip(found[:limit], shown, strict=False)
    return [attrs.evolve(each, score=round(score, 2)) for each, score in scored], results.note


def close_to(services: Services, notebook: Notebook, memory: Memory) -> list[Memory]:
    """Give the memories that say nearly the same in other words or figures, the latest first."""
    query = f"{memory.title} {memory.content[:_COMPARED_CHARACTERS]}"
    hits = open_index(services, notebook, by_meaning=False).search(query, _SPARE_HITS).hits
    with notebook.reading():
        others = [notebook.items[hit.id] for hit in hits if hit.id in notebook.items]
    key = memory.text_key()
    close = [each for each in others if _are_close(memory, each) and each.text_key() != key]
    return sorted(close, key=lambda each: each.written_at, reverse=True)


def _score(found: Recalled) -> float:
    """An answer in other words has a relevance as low as 0.03, which the root lifts above 0.3."""
    return math.cbrt(found.relevance)


def _describe(id_: str, record: Record) -> Iterator[Document]:
    try:
        memory = Memory.from_record(id_, record).shown
    except ValueError:
        return  # The notebook names it.
    yield Document(
        id_,
        {"title": "\n".join(memory.titles), "content": memory.content, "category": memory.category},
        passage=f"{memory.title}: {memory.content[:_COMPARED_CHARACTERS]}",
        tags=[f"category:{fold(memory.category)}", *(f"project:{key}" for key in memory.projects)],
        boost=length_boost(memory.content),
    )


def length_boost(content: str) -> float:
    """BM25 and the model both favour a note of a few words, which seldom holds an answer."""
    return math.pow(len(content[:_FULL_LENGTH]) / _FULL_LENGTH, 0.1)


def _containing(notebook: Notebook, query: str, category: str) -> Iterator[tuple[str, Recalled]]:
    """Find what no index term can: part of a word, a symbol, a phrase of common words."""
    wanted = query.lower()
    for id_, memory in reversed(notebook.items.items()):
        if wanted not in memory.title.lower() and wanted not in memory.content.lower():
            continue
        in_title = wanted in memory.shown.title.lower()
        if (in_title or wanted in memory.shown.content.lower()) and (
            not category or fold(category) == fold(memory.category)
        ):
            yield id_, Recalled(memory, 0.6 if in_title else 0.5)


def _newer_first(found: list[Recalled]) -> list[Recalled]:
    """Lift a memory's latest restatements above it, if they answer the query as fully."""
    placed: dict[str, Recalled] = {}
    for number, each in enumerate(found):
        if each.memory.id in placed:
            continue
        later = [
            other
            for other in found[number + 1 :]
            if other.memory.written_at > each.memory.written_at
            and other.matched >= each.matched
            and other.memory.id not in placed
            and _are_close(each.memory, other.memory)
        ]
        later.sort(key=lambda other: other.memory.written_at, reverse=True)
        for other in later[:_SUCCESSORS]:
            placed[other.memory.id] = other
        placed[each.memory.id] = each
    return list(placed.values())


def _are_close(one: Memory, other: Memory) -> bool:
    """Whether most of their words are the same; fewer will do under one title."""
    ours, theirs = (_words(each.content[:_COMPARED_CHARACTERS]) for each in (one, other))
    same_title = fold(one.title) == fold(other.title)
    if not ours and not theirs:
        return same_title
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) >= (0.4 if same_title else 0.6)


@functools.lru_cache(1024)
def _words(text: str) -> frozenset[str]:
    """Leave figures out, as they are what most often changes."""
    return frozenset(term for term in terms(text) if not term.isdigit())
