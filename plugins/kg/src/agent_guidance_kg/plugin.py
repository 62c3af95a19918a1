"""What this plugin contributes. The work is imported on first use."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from agent_guidance import (
    ClientEvent,
    Command,
    Connector,
    Listener,
    Reaction,
    Section,
    Services,
    Tool,
    hookimpl,
)

from ._agent import tools
from ._config.settings import Settings

__all__ = ["Settings"]


def _later(module: str, name: str) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        return getattr(importlib.import_module(f".{module}", __package__), name)(*arguments)

    return call


def _hear(event: ClientEvent, services: Services) -> Reaction | None:
    searches = event.tool == "search" or "grep" in event.command or "rg " in event.command
    if event.kind != "session_start" and not (event.kind == "before_tool" and searches):
        return None
    from ._agent.notes import note

    text = note(event, services)
    return Reaction(context=text) if text else None


@hookimpl
def guidance_tools() -> list[Tool]:
    return [
        Tool(tools.kg_search, read_only=True),
        Tool(tools.kg_context, read_only=True),
        Tool(tools.kg_node, read_only=True),
        Tool(tools.kg_path, read_only=True),
        Tool(tools.kg_impact, aliases={"path": "paths"}, read_only=True),
        Tool(tools.kg_status, read_only=True),
        Tool(tools.kg_more, tags=("ungated",), read_only=True),
        Tool(tools.kg_impact_page, internal=True),
        Tool(tools.kg_recheck, internal=True),
        Tool(tools.kg_note, internal=True),
    ]


@hookimpl
def guidance_connectors() -> list[Connector]:
    return [
        Connector(name, _later(f"_connectors.{name}_connector", "run"))
        for name in ("git", "harness", "exec")
    ]


@hookimpl
def guidance_commands() -> list[Command]:
    return [
        Command(
            "kg", f"{__package__}._cli.main:main", "Sync, build and query the graph.", light=True
        ),
        Command("harness", f"{__package__}._cli.harness:harness", "Start or check a harness."),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Graph", _later("_agent.sections", "briefing"), order=700),
        Section("diagnose", "Graph", _later("_agent.sections", "diagnosis"), order=700),
        Section("dashboard", "Graph", _later("_agent.sections", "dashboard"), order=700),
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _hear, order=700)]
