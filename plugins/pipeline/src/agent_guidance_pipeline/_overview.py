"""The pages behind `agent-guidance status` and `search`, and the sections that no plugin owns."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Annotated, Any

import attrs
from agent_guidance import (
    Clamp,
    GuidanceError,
    Indexer,
    Reply,
    Section,
    SectionRequest,
    Services,
    counted,
    describe,
    read_checkout,
)

from ._gather import gather

_STATUS_BYTES, _SEARCH_BYTES = 4_000, 7_800
_PATIENCE_SECONDS = 20
# An index that is already built needs a moment to open in a daemon that has just started.
_OPENING_SECONDS = 1.0
_LONGEST_QUERY = 2_000


def status_page(services: Services) -> Reply:
    """Show a person where the work stands, and whether everything is in order."""
    return gather("status", "", {}, services, budget=_STATUS_BYTES, seconds=_PATIENCE_SECONDS)


def search_page(query: str, services: Services, limit: Annotated[int, Clamp(1, 100)] = 5) -> Reply:
    """Search everything that the plugins know, for a person."""
    if not query.strip() or len(query) > _LONGEST_QUERY:
        raise GuidanceError(
            "INVALID_ARGUMENT", f"Say what to search for, in 1 to {_LONGEST_QUERY:,} characters."
        )
    if not services.app.sections("search"):
        raise GuidanceError(
            "PLUGIN_MISSING", "No enabled plugin can search. See `agent-guidance plugins`."
        )
    options = {"limit": limit}
    page = gather(
        "search", query.strip(), options, services, budget=_SEARCH_BYTES, seconds=_PATIENCE_SECONDS
    )
    text = page.text or "No match."
    if services.project is None:
        text += "\n\nThis folder is no project, so no code, rules or tasks were searched."
    return attrs.evolve(page, text=text)


def _project(_: SectionRequest, services: Services) -> Reply:
    """Name the folder and its branch, and count what is not committed or not pushed."""
    if (project := services.project) is None:
        return Reply("None here. Run this in a project's folder.", {"root": None})
    data: dict[str, Any] = {"root": str(project.root), "branch": None}
    if (checkout := read_checkout(project)) is None:
        return Reply(f"{project.root}, not a git repository", data)
    states = list(checkout.uncommitted.values())
    changed, conflicts = len(states), states.count("in conflict")
    data |= {"branch": checkout.branch, "upstream": checkout.upstream}
    data |= {"ahead": checkout.ahead, "behind": checkout.behind}
    data |= {"changed": changed, "conflicts": conflicts}
    detached = f"No branch, at {checkout.commit[:10]}"
    facts = [f"Branch {checkout.branch}" if checkout.branch else detached]
    if checkout.ahead:
        facts.append(f"{counted(checkout.ahead, 'commit')} ahead of {checkout.upstream}")
    if checkout.behind:
        facts.append(f"{counted(checkout.behind, 'commit')} behind {checkout.upstream}")
    facts.append(f"{counted(changed, 'file')} changed" if changed else "no changes")
    if conflicts:
        facts.append(f"{conflicts:,} in conflict")
    return Reply(f"{project.root}\n{', '.join(facts)}", data)


def _indexes(_: SectionRequest, services: Services) -> Reply | None:
    """Say which indexes are ready, how far the others are, and why any has failed."""
    indexers = services.app.registry.all(Indexer)
    end = time.monotonic() + _OPENING_SECONDS
    states = {indexer.name: _advance(indexer, services) for indexer in indexers}
    while time.monotonic() < end and any(map(_is_building, states.values())):
        time.sleep(0.05)
        states |= {i.name: _advance(i, services) for i in indexers if _is_building(states[i.name])}
    # An index with nothing to hold, such as the code's outside a project, is not worth a word.
    ready = [name for name, state in states.items() if state["state"] == "ready" and state["total"]]
    lines = [f"Ready: {', '.join(ready)}"] if ready else []
    for name, state in states.items():
        if _is_building(state):
            count = f", {state['done']:,} of {state['total']:,}" if state["total"] > 1 else ""
            lines.append(f"- {name} is not ready{count}: `agent-guidance index` waits for it")
        elif state["state"] == "failed":
            lines.append(f"- {name} failed: {state['error']}")
        elif state["state"] == "unused":
            lines.append(f"- {name} is {state['reason']}")
    return Reply("\n".join(lines), states) if lines else None


def _advance(indexer: Indexer, services: Services) -> dict[str, Any]:
    try:
        progress = indexer.advance(services)
    except Exception as error:
        return {"state": "failed", "error": describe(error)}
    if progress.unused:
        return {"state": "unused", "reason": progress.unused}
    state = "ready" if progress.done >= progress.total else "building"
    return {"state": state, "done": progress.done, "total": progress.total}


def _is_building(state: Mapping[str, Any]) -> bool:
    return bool(state["state"] == "building")


def _problems(_: SectionRequest, services: Services) -> Reply | None:
    """List the faults in the installed plugins and the settings."""
    problems = services.app.problems(services)
    return Reply("\n".join(f"- {each}" for each in problems), problems) if problems else None


SECTIONS = [
    Section("status", "Project", _project, order=0),
    Section("status", "Indexes", _indexes, order=600),
    Section("status", "Problems", _problems, order=950),
]
