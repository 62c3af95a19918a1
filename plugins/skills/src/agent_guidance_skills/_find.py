"""`guidance` search, recommend and feedback, and the briefing's section."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from agent_guidance import GuidanceError, Reply, SectionRequest, Services
from agent_guidance_search import Search

from ._briefing.offer import clear_winner, offer
from ._briefing.passage import passage
from ._browse import Limit, valid_filters
from ._library.feedback import Feedback
from ._library.lines import line, unreadable_lines
from ._library.service import Library, Match, Matches, in_lifecycle_order

NOTHING_FITS = "Nothing fits: no skill is about this."
_OFFERED, _PASSAGE_BYTES = 3, 1200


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


def search_section(request: SectionRequest, services: Services) -> Reply | None:
    """Give the skills' part of `agent-guidance search`."""
    library = services.get(Library)
    matches = library.search(request.task, request.options.get("limit", 5))
    found = [match for match in matches.found if match.relevance >= Search.FITS]
    lines = [line(match.entry, width=130) for match in found]
    return Reply("\n".join([*lines, matches.note]).strip(), _data(found)) if found else None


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


def briefing(request: SectionRequest, services: Services) -> Reply:
    """Offer a few skills in lifecycle order, with the passage that best serves the task."""
    limit = min(request.options.get("limit", _OFFERED), _OFFERED)
    matches = offer(services, request.task, limit, request.options.get("focus", "general"))
    blocks = {
        m.entry.id: line(m.entry, f"{m.entry.phase}; {m.reason}", 130)
        for m in in_lifecycle_order(matches.found)
    }
    ending = ["Whole text: guidance get, include_content=true." if blocks else NOTHING_FITS]
    ending += filter(None, [matches.note, *unreadable_lines(services.get(Library), 2)])
    inlined, best = [], clear_winner(matches.found)
    # A project's own skills are a stranger's words until the agent asks for them.
    if best and best.origin != "project":
        room = request.budget - len("\n".join([*blocks.values(), *ending]).encode())
        if text := passage(services, best, request.task, min(room, _PASSAGE_BYTES)):
            blocks[best.id] += "\n" + text
            inlined.append(best.id)
    text = "\n".join([*blocks.values(), *ending])
    return Reply(text, _data(matches.found), facts={"skills": inlined})


def not_blank(query: str) -> str:
    """Refuse a query with nothing in it."""
    if not query.strip():
        raise GuidanceError("INVALID_ARGUMENT", "'query' is blank. Say what you look for.")
    return query


def _listing(
    query: str, matches: Matches, services: Services, detail: Callable[[Match], str]
) -> Reply:
    Feedback(services).offered(query, (match.entry.id for match in matches.found))
    lines = [line(match.entry, detail(match)) for match in matches.found] or [NOTHING_FITS]
    lines += filter(None, [matches.note, *unreadable_lines(services.get(Library), 2)])
    return Reply("\n".join(lines), {"results": _data(matches.found), "note": matches.note})


def _data(matches: Sequence[Match]) -> list[dict[str, Any]]:
    return [
        {
            "id": m.entry.id,
            "origin": m.entry.origin,
            "phase": m.entry.phase,
            "description": m.entry.description,
        }
        | {"relevance": round(m.relevance, 3), "reason": m.reason}
        for m in matches
    ]
