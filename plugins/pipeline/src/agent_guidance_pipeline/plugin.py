"""What this plugin contributes."""

from __future__ import annotations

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
    Services,
    Tool,
    hookimpl,
    setting,
    settings,
)

from ._gather import gather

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
    """Call first for each task: gives its skills, code, open tasks, memories and known fixes."""
    if not task.strip() or len(task) > MAX_TASK_CHARACTERS:
        raise GuidanceError(
            "INVALID_ARGUMENT",
            f"'task' must say what to do, in 1 to {MAX_TASK_CHARACTERS:,} characters.",
        )
    chosen = services.get(Settings)
    options: dict[str, object] = {"focus": focus, "code_query": code_query, "limit": limit}
    options |= {"include_tree": include_tree, "include_ui": include_ui}
    seconds = min(max(chosen.seconds if timeout is None else timeout, 0.05), 120)
    budget = min(max(chosen.budget, 1000), 7800)
    reply = gather("briefing", task.strip(), options, services, budget=budget, seconds=seconds)
    text = reply.text or "No installed plugin has anything for this task."
    if services.project is None:
        text += "\n\nNo project: pass its absolute folder as project_path for the rest."
    return attrs.evolve(reply, text=text)


def _greet(event: ClientEvent, services: Services) -> Reaction | None:
    if event.kind != "session_start":
        return None
    reply = gather("session", "", {}, services, budget=_SESSION_BYTES, seconds=_SESSION_SECONDS)
    return Reaction(context=f"agent-guidance: {_INSTRUCTIONS}\n\n{reply.text}".strip())


@hookimpl
def guidance_tools() -> list[Tool]:
    tags = "briefing", "lean"
    return [Tool(task_pipeline, project_argument="project_path", tags=tags, read_only=True)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("instructions", "Pipeline", lambda *_: _INSTRUCTIONS, order=0),
        Section("client-rules", "task_pipeline", lambda *_: _CLIENT_RULE, order=10),
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _greet, order=100)]


@hookimpl
def guidance_commands() -> list[Command]:
    return [
        Command(
            "brief", f"{__package__}.command:main", "Print the briefing for a task.", light=True
        )
    ]
