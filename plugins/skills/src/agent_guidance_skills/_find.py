"""`guidance` search, recommend and feedback."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import attrs
from agent_guidance import GuidanceError, Reply, Services

from ._browse import Limit, valid_filters
from ._library.feedback import Feedback
from ._library.lines import line, match_data, unreadable_lines
from ._library.service import Library, Match, Matches

NOTHING_FITS = "Nothing fits: no skill is about this."


def search(
    query: str,
    services: Services,
    category: str | None = None,
    kind: str | None = None,
    limit: Limit = 10,
) -> Reply:
    """by words and meaning"""
    library = services.get(Library)
    matches = library.search(not_blank(query), limit, *valid_filters(library, category, kind))
    return _listing(query, matches, services, lambda match: f"{match.relevance:.2f}")


def recommend(
    query: str, services: Services, category: str | None = None, limit: Limit = 10
) -> Reply:
    """skills for a task and this stack"""
    library = services.get(Library)
    matches = library.recommend(not_blank(query), limit, valid_filters(library, category, None)[0])
    return _listing(query, matches, services, lambda match: f"{match.entry.phase}; {match.reason}")


def feedback(identifier: str, rating: int, services: Services, query: str | None = None) -> Reply:
    """1-5, for the task in query"""
    if not 1 <= rating <= 5:
        raise GuidanceError("INVALID_ARGUMENT", f"'rating' must be from 1 to 5, not {rating}.")
    entry = services.get(Library).get(identifier)
    ema, task = Feedback(services).rate(entry.id, rating, query)
    text = (
        f"id: {entry.id}\nRated {rating}. It now stands at {ema:.2f} for tasks like {task[:80]!r}."
    )
    return Reply(text, {"id": entry.id, "ema": ema, "task": task})


def not_blank(query: str) -> str:
    """Refuse a query with nothing in it."""
    if not query.strip():
        raise GuidanceError("INVALID_ARGUMENT", "'query' is blank. Say what you look for.")
    return query


def _listing(
    query: str, matches: Matches, services: Services, detail: Callable[[Match], str]
) -> Reply:
    Feedback(services).offered(query, (match.entry.id for match in matches.found))
    # A skill scores at least as much as those that it outranks, so scores never rise down a list.
    scores = list(itertools.accumulate((m.relevance for m in reversed(matches.found)), max))
    found = [attrs.evolve(match, relevance=scores.pop()) for match in matches.found]
    lines = [line(match.entry, detail(match)) for match in found] or [NOTHING_FITS]
    lines += filter(None, [matches.note, *unreadable_lines(services.get(Library), 2)])
    return Reply("\n".join(lines), {"results": list(map(match_data, found)), "note": matches.note})
