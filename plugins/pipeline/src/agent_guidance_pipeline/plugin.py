"""What this plugin contributes."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from typing import Annotated, Literal

import attrs
from agent_guidance import (
    Clamp,
    ClientEvent,
    Command,
    GuidanceError,
    Listener,
    Reaction,
    Reply,
    Section,
    SectionRequest,
    Services,
    Tool,
    hookimpl,
    setting,
    settings,
)

from . import _overview
from ._gather import gather
from ._sessions import BriefedSessions

log = logging.getLogger(__name__)
MAX_TASK_CHARACTERS = 100_000
_SESSION_BYTES, _SESSION_SECONDS = 2500, 1.0
_INSTRUCTIONS = (
    "Call task_pipeline with your task before you search or read: one reply gives the skills, "
    "code, open tasks, memories and known fixes for it. Call it again for each new task. "
    "Where a reply shows handle=…, the tool `more` gives what was left out."
)
_CLIENT_RULE = (
    "Start each task, and each new phase of it, with `task_pipeline(task)`. It gives the relevant "
    "skills, code, open tasks, memories and known fixes in one reply."
)


@settings("pipeline")
@attrs.frozen
class Settings:
    """The briefing."""

    budget: int = setting(7000, "Bytes that all sections share, from 1,000 to 7,800.")
    seconds: float = setting(1.7, "How long to wait for them, where a call names no `timeout`.")


def _briefing_tool(*, explain: bool) -> Callable[..., Reply]:
    """Make the tool. `explain` is for people, so it is no argument that agents are offered."""

    def task_pipeline(
        task: str,
        services: Services,
        focus: Literal["general", "frontend", "backend"] = "general",
        code_query: str | None = None,
        include_tree: bool = True,
        include_ui: bool = True,
        limit: Annotated[int, Clamp(1, 100)] = 8,
        timeout: float | None = None,
    ) -> Reply:
        """Call first for a task: gives its code, rules, skills, tasks, memories and fixes."""
        options: dict[str, object] = {"focus": focus, "code_query": code_query, "limit": limit}
        options |= {"include_tree": include_tree, "include_ui": include_ui, "explain": explain}
        return _brief(task, options, timeout, services)

    return task_pipeline


def _brief(
    task: str, options: Mapping[str, object], timeout: float | None, services: Services
) -> Reply:
    if not task.strip() or len(task) > MAX_TASK_CHARACTERS:
        raise GuidanceError(
            "INVALID_ARGUMENT",
            f"'task' must say what to do, in 1 to {MAX_TASK_CHARACTERS:,} characters.",
        )
    chosen, briefed = services.get(Settings), services.keep(BriefedSessions, BriefedSessions)
    seconds = min(max(chosen.seconds if timeout is None else timeout, 0.05), 120)
    budget = min(max(chosen.budget, 1000), 7800)
    options = {**options, "briefed": services in briefed}
    place = _place_for(task, services)
    reply = gather(place, task.strip(), options, services, budget=budget, seconds=seconds)
    if place == "briefing" and not reply.data["late"]:
        briefed.add(services)
    text = reply.text or "No installed plugin has anything for this task."
    if services.project is None:
        text += "\n\nNo project: pass its absolute folder as project_path for the rest."
    return attrs.evolve(reply, text=text)


def _place_for(task: str, services: Services) -> str:
    """Choose the page. A section of the place `briefing-route` may name another for a task."""
    for route in services.app.sections("briefing-route"):
        try:
            if place := route.function(SectionRequest(task=task), services):
                return str(place)
        except Exception:
            log.warning("route %s failed", route.name, exc_info=True)
    return "briefing"


def _greet(event: ClientEvent, services: Services) -> Reaction | None:
    if event.kind in ("session_start", "subagent_start"):
        services.keep(BriefedSessions, BriefedSessions).forget(services)
    if event.kind != "session_start":
        return None
    reply = gather("session", "", {}, services, budget=_SESSION_BYTES, seconds=_SESSION_SECONDS)
    return Reaction(context=f"agent-guidance: {_INSTRUCTIONS}\n\n{reply.text}".strip())


@hookimpl
def guidance_tools() -> list[Tool]:
    tags = "briefing", "lean"
    brief, explain = _briefing_tool(explain=False), _briefing_tool(explain=True)
    where = "project_path"
    return [
        Tool(brief, project_argument=where, tags=tags, read_only=True),
        Tool(explain, "explain_briefing", project_argument=where, read_only=True, internal=True),
        Tool(_overview.status_page, read_only=True, internal=True),
        Tool(_overview.search_page, read_only=True, internal=True),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("instructions", "Pipeline", lambda *_: _INSTRUCTIONS, order=0),
        Section("client-rules", "task_pipeline", lambda *_: _CLIENT_RULE, order=10),
        *_overview.SECTIONS,
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _greet, order=100)]


def _overview_command(name: str, about: str) -> Command:
    module = f"{__package__}.overview_commands"
    target, completion = f"{module}:{name}", f"{module}:complete_{name}"
    return Command(name, target, about, light=True, group="Everyday work", completion=completion)


@hookimpl
def guidance_commands() -> list[Command]:
    return [
        Command(
            "brief",
            f"{__package__}.command:main",
            "Print the briefing for a task.",
            light=True,
            group="Everyday work",
            completion=f"{__package__}.command:complete",
        ),
        _overview_command("status", "Show where the work stands."),
        _overview_command("search", "Search code, rules, memories, tasks, fixes and skills."),
    ]
