"""What a person is shown of the patterns: on the dashboard, and by `search` and `doctor`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from agent_guidance import GuidanceError, Reply, SectionRequest, Services
from agent_guidance_search import Search

from ._finding import find
from ._identity import identify
from ._library import open_library
from ._pattern import Pattern
from ._settings import Settings

_ROWS = 50
_HITS = 5
_POINTS = 200
_TREND_SPAN = 5


def dashboard(request: SectionRequest, services: Services) -> dict[str, Any]:
    """Give the patterns of all projects with their code, and the trend of their success rates.

    The options `query` (plain text), `here` (this project's only) and `offset` choose the page.
    """
    patterns = _visible(services)
    if not patterns:
        return {"empty": "No patterns yet. Ask your agent to save a fix with store_pattern."}
    if request.options.get("here"):
        here = identify(services)
        patterns = {id_: pattern for id_, pattern in patterns.items() if here.own(pattern)}
        if not patterns:
            return {"empty": "No pattern was learned in this project. Other projects have some."}
    rated = [each for each in patterns.values() if each.votes]
    fixes = sum(bool(each.error) for each in patterns.values())
    stats: dict[str, Any] = {"Patterns": len(patterns) - fixes, "Error fixes": fixes}
    stats["Feedback"] = sum(each.votes for each in rated)
    if rated:
        stats["Mean success rate"] = f"{sum(each.success_rate for each in rated) / len(rated):.0%}"
    chosen, offset = _chosen(patterns, request), int(request.options.get("offset") or 0)
    page = chosen[offset : offset + _ROWS]
    table = {
        "title": f"Patterns with the most feedback: {len(page):,} of {len(chosen):,}",
        "columns": ["Id", "Error", "Code", "Learned in", "Success", "Trend", "Worked", "Failed"],
        "rows": [_row(id_, pattern) for id_, pattern in page],
    }
    series = {"title": "Mean success rate of rated patterns", "unit": "%", "points": _trend(rated)}
    return {
        "stats": stats,
        "tables": [table],
        "series": [series] if rated else [],
        "patterns": [_data(id_, pattern) for id_, pattern in page],
        "total": len(chosen),
    }


def search(request: SectionRequest, services: Services) -> Reply | None:
    """List the patterns and fixes of any stack that fit a person's query."""
    only = identify(services) if services.caller.confined else None
    limit = int(request.options.get("limit") or _HITS)
    found, _ = find(services, request.task, {}, limit, where=[], floor=Search.FITS, only=only)
    lines = []
    for each in found:
        pattern = each.pattern
        about = f"fix for: {pattern.headline[:160]}" if pattern.error else "pattern"
        lines.append(f"- {each.id} ({pattern.standing}) {about}")
        lines.append(f"  {pattern.code_summary}")
    data = {"patterns": [_data(each.id, each.pattern) for each in found]}
    return Reply("\n".join(lines), data) if found else None


def doctor(_: SectionRequest, services: Services) -> None:
    """Fail if a stored pattern holds a secret."""
    if lines := open_library(services).secrets():
        advice = "Replies redact these. Run `agent-guidance patterns delete ID` to remove one."
        raise GuidanceError("SECRET", "\n- ".join([advice, *lines]))


def diagnose(_: SectionRequest, services: Services) -> str:
    """Count the patterns, and name those that cannot be read."""
    library = open_library(services)
    lines = [f"{len(_visible(services)):,} in the {services.get(Settings).store} store"]
    if not services.caller.confined:
        lines += [f"Unreadable: {id_}: {cause}" for id_, cause in library.unreadable.items()]
    return "\n".join(lines)


def _visible(services: Services) -> dict[str, Pattern]:
    patterns, here = open_library(services).all(), identify(services)
    return {id_: shown for id_, pattern in patterns.items() if (shown := here.visible(pattern))}


def _chosen(patterns: dict[str, Pattern], request: SectionRequest) -> list[tuple[str, Pattern]]:
    """Give the patterns that pass the dashboard's filters, those with the most feedback first."""
    query = str(request.options.get("query") or "").casefold()
    chosen = [
        (id_, pattern)
        for id_, pattern in patterns.items()
        if not query or query in f"{id_} {pattern.error} {pattern.code}".casefold()
    ]
    return sorted(chosen, key=lambda item: (item[1].votes, item[1].created_at), reverse=True)


def _data(id_: str, pattern: Pattern) -> dict[str, Any]:
    return {
        "id": id_,
        "type": pattern.type,
        "error": pattern.headline if pattern.error else "",
        "code": pattern.code,
        "observed": pattern.observed,
        "success_rate": pattern.success_rate,
        "successes": pattern.successes,
        "failures": pattern.failures,
        "origins": [{"tech_stack": o.tech_stack, "project": o.name} for o in pattern.origins],
    }


def _row(id_: str, pattern: Pattern) -> list[object]:
    rates = [0.5, *(each.rate for each in pattern.history)][-_TREND_SPAN - 1 :]
    trend = f"{(rates[-1] - rates[0]) * 100:+.0f} points" if pattern.history else ""
    origin = pattern.origins[0]
    error = pattern.headline[:80] if pattern.error else ""
    about = [id_, error, pattern.code_summary, f"{origin.name} {origin.tech_stack}".strip()]
    return [*about, f"{pattern.success_rate:.0%}", trend, pattern.successes, pattern.failures]


def _trend(patterns: Iterable[Pattern]) -> list[list[object]]:
    """Replay the feedback, giving the mean of the patterns rated so far after each."""
    events = [(r.at, n, r.rate) for n, pattern in enumerate(patterns) for r in pattern.history]
    latest: dict[int, float] = {}
    total, points = 0.0, []
    for at, n, rate in sorted(events, key=lambda event: event[0]):
        total += rate - latest.get(n, 0)
        latest[n] = rate
        points.append([at, round(100 * total / len(latest), 1)])
    return points[:: -(len(points) // _POINTS + 1)][::-1]
