"""Ranks patterns: by relevance, weighted by success rate and by the nearness of the stack."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterator

import attrs
from agent_guidance import Record, Services
from agent_guidance_search import Document, Hit, Index, Search

from . import _errors, _stacks
from ._identity import Identity, identify
from ._library import COLLECTION, PatternLibrary, open_library
from ._pattern import Pattern
from ._settings import Settings

_FIELDS = {"error": 2.0, "summary": 1.0, "code": 1.0}
_SEMANTIC = 0.88
_SPARE_HITS = 25
_SAME_ERROR = 3.0
_DEFINED = re.compile(r"\b(?:def|class|function|func|fn|interface|struct|type)\s+(\w+)")
_COMMENT = re.compile(
    r'(?s)"""(.*?)"""|\'\'\'(.*?)\'\'\'|/\*(.*?)(?:\*/|\Z)|(?<!\S)(?:#|//+) ([^\n]*)'
)
_PASSAGE_CHARACTERS = 2000


@attrs.frozen
class Match:
    """A pattern that a search found.

    Attributes:
        tech_stack: Of the stacks that it was stored for, the nearest to the one asked for.
        sure: It is very likely about the query.
        reason: Why it was found, for a person who asks.
    """

    id: str
    pattern: Pattern
    tech_stack: str
    score: float
    sure: bool
    reason: str


def open_index(services: Services, library: PatternLibrary) -> Index:
    """Give the index, up to date.

    A server's guest has one of its project alone, lest other projects' words sway its scores.
    """
    only = identify(services) if services.caller.confined else None
    partition = " ".join([services.get(Settings).store, *(("guest", *only.keys) if only else ())])
    index = services.get(Search).index(
        "patterns-2", _FIELDS, partition=partition, semantic=_SEMANTIC
    )
    index.follow(library.store, COLLECTION, functools.partial(_describe, only))
    return index


def find(
    services: Services,
    query: str,
    stack: _stacks.Parts,
    limit: int,
    *,
    where: list[Collection[str]],
    floor: float,
    only: Identity | None,
) -> tuple[list[Match], str]:
    """Give the best patterns above a relevance, of one project or all, and the index's note."""
    library = open_library(services)
    fixes = library.fixes_for(query).items()
    exact = {id_: fix for id_, fix in fixes if not only or only.own(fix)}
    results = open_index(services, library).search(
        _errors.gist(query) if _errors.shows_error(query) else query,
        limit + _SPARE_HITS,
        where=[*where, only.keys] if only else where,
        boosts={_error_tag(fix): _SAME_ERROR for fix in exact.values()},
    )
    hits = {hit.id: hit for hit in results.hits if hit.relevance >= floor or hit.id in exact}
    found, shown = [], only.own if only else identify(services).visible
    for id_, whole in library.some(hits).items():
        if (pattern := shown(whole)) is None:
            continue
        nearness, tech_stack = max(
            (_stacks.affinity(_stacks.parse(each.tech_stack), stack), each.tech_stack)
            for each in pattern.origins
        )
        sure = id_ in exact or hits[id_].relevance >= Search.FITS
        score = hits[id_].score * nearness
        found.append(Match(id_, pattern, tech_stack, score, sure, _reason(hits[id_], id_ in exact)))
    return sorted(found, key=lambda each: -each.score)[:limit], results.note


def _reason(hit: Hit, same_error: bool) -> str:
    if same_error:
        return "the same error message"
    return f"shares {', '.join(hit.matched[:5])}" if hit.matched else "near in meaning"


def _describe(only: Identity | None, id_: str, record: Record) -> Iterator[Document]:
    try:
        whole = Pattern.from_record(record).redacted()
    except ValueError:
        return  # The library names it.
    if (pattern := only.own(whole) if only else whole) is None:
        return
    error = _errors.gist(pattern.error) if pattern.error else ""
    head = pattern.code[:_PASSAGE_CHARACTERS]
    names = [name.replace("_", " ").strip() for name in _DEFINED.findall(head)[:3]]
    summary = " ".join(" ".join([*names, *map("".join, _COMMENT.findall(head))]).split())
    tags = {_error_tag(pattern)}
    for origin in pattern.origins:
        tags |= {origin.project, *_stacks.tags(_stacks.parse(origin.tech_stack))}
    # Queries often name the stack, which should not favour the few whose code happens to.
    stack = " ".join(_stacks.parse(pattern.origins[0].tech_stack))
    yield Document(
        id_,
        {"error": error, "summary": f"{summary} {stack}", "code": f"{pattern.code} {stack}"},
        passage=f"{stack}: {error or summary[:300]}\n{head}",
        tags=tags - {""},
        boost=_weight(pattern.success_rate),
    )


def _error_tag(pattern: Pattern) -> str:
    return " ".join(["error:", *pattern.signature])


def _weight(rate: float) -> float:
    """Failure sinks a pattern far; success lifts it a little, so that relevance still leads."""
    return min(0.25 + 1.5 * rate, 0.85 + 0.3 * rate)
