"""The Skills section of a briefing, and of `agent-guidance search`."""

from __future__ import annotations

from collections.abc import Sequence

from agent_guidance import Reply, SectionRequest, Services
from agent_guidance_search import read_task

from .._library.lines import line, match_data, unreadable_lines
from .._library.service import Library, Match
from .._reading.entry import PHASES, Entry
from .offer import about, offer
from .passage import passage

_OFFERED, _PASSAGE_BYTES, _WIDTH = 3, 1200, 130
_CLEAR_LEAD, _LIKELY = 0.15, 0.5  # In the chance of being on topic.


def section(request: SectionRequest, services: Services) -> Reply | None:
    """Offer a few skills, with the passage that best serves the task; or else say nothing."""
    limit = min(request.options.get("limit", _OFFERED), _OFFERED)
    focus = request.options.get("focus", "general")
    matches = offer(services, request.task, limit, focus, asked=False)
    ending = unreadable_lines(services.get(Library), 2)
    if not matches.found:
        return Reply("\n".join(ending), []) if ending else None
    ending[:0] = filter(None, ["Whole text: guidance get, include_content=true.", matches.note])
    blocks = {}
    for match in sorted(matches.found, key=_place):
        blocks[match.entry.id] = line(match.entry, f"{match.entry.phase}; {match.reason}", _WIDTH)
        if request.options.get("explain"):
            blocks[match.entry.id] += f"\n  why: {_why(match)}"
    inlined = []
    if best := _worth_quoting(matches.found):
        room = request.budget - len("\n".join([*blocks.values(), *ending]).encode())
        if text := passage(services, best, read_task(request.task), min(room, _PASSAGE_BYTES)):
            blocks[best.id] += "\n" + text
            inlined.append(best.id)
    text = "\n".join([*blocks.values(), *ending])
    return Reply(text, [match_data(match) for match in matches.found], facts={"skills": inlined})


def search_section(request: SectionRequest, services: Services) -> Reply | None:
    """Give the skills that a query is about. Most queries are about the code, and get none."""
    matches = about(services, request.task, request.options.get("limit", 5))
    if not matches.found:
        return None
    lines = [*(line(match.entry, width=_WIDTH) for match in matches.found), matches.note]
    return Reply("\n".join(lines).strip(), list(map(match_data, matches.found)))


def _place(match: Match) -> tuple[bool, int]:
    """The project's own skills come first, and the rest in the order of the work."""
    return match.entry.origin != "project", PHASES.index(match.entry.phase)


def _why(match: Match) -> str:
    if not match.relevance:
        return f"{match.reason}, and this is the nearest skill on it"
    if match.entry.origin == "project":
        return f"the project's own, and it {match.reason}"
    return f"{match.reason}; {match.relevance:.0%} likely to be on topic"


def _worth_quoting(matches: Sequence[Match]) -> Entry | None:
    """Give the best skill, unless it is a guess or another is as good: the agent then judges.

    A project's own skill is a stranger's words until the agent asks for it, and no other skill's
    advice is put in its way.
    """
    best, *others = matches
    lead = best.relevance - max((other.relevance for other in others), default=0)
    is_clear = lead >= _CLEAR_LEAD and best.relevance >= _LIKELY
    return best.entry if is_clear and best.entry.origin != "project" else None
