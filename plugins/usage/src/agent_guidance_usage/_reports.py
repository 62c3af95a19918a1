"""The tools that report to an agent."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Literal

import attrs
from agent_guidance import Reply, SectionRequest, Services, counted

from ._figures import Figures, Row
from ._history import History
from ._record import METHOD, project_of, session_of
from ._settings import Settings

_SKILLS, _CALLS, _RECORDS = 20, 20, 10


def usage_report(
    services: Services, scope: Literal["session", "project", "all"] = "session"
) -> Reply:
    """Report calls, tokens and skills used."""
    with History.of(services).read() as db:
        figures = _scopes(Figures(db), services)[scope]
        data = {"scope": scope, **figures.usage()}
        data |= {"skills": figures.skills(_SKILLS), "recent": figures.recent(_CALLS)}
        span = figures.span()
    if span is None:
        return _reply([f"No calls yet (scope: {scope})."], data, services)
    totals = data["totals"]
    lines = [
        f"Since {_when(span[0])} (scope: {scope}): {_use(totals)}, "
        f"{counted(totals['embed_queries'], 'embed query', 'embed queries')}",
        *_part("Operations", (f"{row['name']}: {_use(row)}" for row in data["operations"])),
        *_part("Top skills", (f"{row['id']}: {row['loads']:,}" for row in data["skills"])),
        *_part("Last calls", map(_call, data["recent"])),
        METHOD,
    ]
    return _reply(lines, data, services)


def token_stats(services: Services) -> Reply:
    """Report the tokens that filters saved."""
    with History.of(services).read() as db:
        scopes = _scopes(Figures(db), services)
        sums = {
            "session": scopes["session"].savings(),
            "project": scopes["project"].lifetime(),
            "all": scopes["all"].lifetime(),
        }
        records = scopes["project"].recent(_RECORDS, filtered=True)
    titles = "This session", "This project, all time", "All projects, all time"
    lines = [
        *(
            f"{title}: {counted(row['calls'], 'call')}, {_saving(row)}"
            for title, row in zip(titles, sums.values(), strict=True)
        ),
        *_part(
            "Last savings in this project",
            (f"{row['name']} {_when(row['at'])}: {_saving(row)}" for row in records),
        ),
        METHOD,
    ]
    return _reply(lines, sums | {"records": records}, services)


def diagnose(_: SectionRequest, services: Services) -> str:
    """Say how much is recorded."""
    with History.of(services).read() as db:
        calls = _scopes(Figures(db), services)["all"].savings()["calls"]
    state = "on" if services.get(Settings).enabled else "off"
    return f"recording {state}, {counted(calls, 'call')} kept"


def _scopes(figures: Figures, services: Services) -> dict[str, Figures]:
    # The local user sees everything on the machine; an HTTP client, only its own calls.
    own = attrs.evolve(figures, owner=services.caller.owner or None)
    return {
        "session": attrs.evolve(own, session=session_of(services)),
        "project": attrs.evolve(own, project=project_of(services)),
        "all": own,
    }


def _reply(lines: list[str], data: Row, services: Services) -> Reply:
    off = [] if services.get(Settings).enabled else ["Recording is off: see usage.enabled."]
    return Reply("\n".join([*off, *lines]), data | {"method": METHOD}, kind="record")


def _part(title: str, entries: Iterable[str]) -> list[str]:
    lines = [f"- {entry}" for entry in entries]
    return [f"## {title}", *lines] if lines else []


def _use(row: Row) -> str:
    parts = [
        counted(row["calls"], "call"),
        f"{row['errors']:,} failed" if row["errors"] else "",
        f"{counted(row['optimized'], 'token')} sent",
        f"{row['saved']:,} saved" if row["saved"] else "",
        f"mean {row['mean_ms']:,.1f} ms",
    ]
    return ", ".join(filter(None, parts))


def _call(row: Row) -> str:
    cost = f"{row['ms']:,.1f} ms, {counted(row['optimized'], 'token')}"
    line = f"{row['name']} {_when(row['at'])}: {row['error'] or 'ok'}, {cost}"
    return f"{line}. {row['cause']}" if row["cause"] else line


def _saving(row: Row) -> str:
    sizes = f"{row['original']:,} → {row['optimized']:,} tokens, {row['saved']:,} saved"
    share = f" ({row['percent']:g}%)" if row["original"] else ""
    back = f" after {row['fetched_back']:,} fetched back" if row["fetched_back"] else ""
    return sizes + share + back


def _when(at: float) -> str:
    moment = time.localtime(at)
    return time.strftime("%T" if moment[:3] == time.localtime()[:3] else "%F %R", moment)
