"""What this plugin contributes. The work is imported on first use."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

from agent_guidance import (
    ClientEvent,
    Command,
    Connector,
    FileRule,
    Listener,
    Reaction,
    Section,
    Services,
    Tool,
    hookimpl,
)

from ._agent import tools
from ._config.settings import Settings
from ._connectors.built_in import built_in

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
    query = functools.partial(Tool, project_argument="project_path", read_only=True)
    has_graph = _later("_query.access", "has_graph")
    return [
        query(tools.kg_search, lean_if=has_graph),
        query(tools.kg_context, lean_if=has_graph),
        query(tools.kg_node, lean_if=has_graph),
        query(tools.kg_path),
        query(tools.kg_impact, aliases={"path": "paths"}, lean_if=has_graph),
        query(tools.kg_status),
        Tool(tools.kg_more, tags=("ungated",), read_only=True),
        Tool(tools.kg_impact_page, internal=True),
        Tool(tools.kg_recheck, internal=True),
        Tool(tools.kg_note, internal=True),
    ]


@hookimpl
def guidance_connectors() -> list[Connector]:
    return [built_in(name) for name in ("git", "harness", "exec")]


@hookimpl
def guidance_file_rules() -> list[FileRule]:
    return [FileRule("kg-labels", hide=_later("_query.hiding", "hidden_files"))]


@hookimpl
def guidance_commands() -> list[Command]:
    return [
        Command(
            "kg",
            f"{__package__}._cli.main:main",
            "Sync, build and query the knowledge graph.",
            light=True,
            group="Manage knowledge",
            completion=f"{__package__}._cli.main:complete",
        ),
        Command(
            "harness",
            f"{__package__}._cli.harness:harness",
            "Write or check the files that list a graph's sources.",
            group="Manage knowledge",
        ),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Graph", _later("_agent.sections", "briefing"), order=700),
        Section("clearance", "Graph", _later("_query.hiding", "clearance")),
        Section("diagnose", "Graph", _later("_agent.sections", "diagnosis"), order=700),
        Section("doctor", "Graph", _later("_agent.sections", "hidden_sources"), order=700),
        Section("status", "Graph", _later("_agent.sections", "status_line"), order=700),
        Section(
            "check", "Requirements and contracts", _later("_agent.sections", "check"), order=700
        ),
        Section("dashboard", "Graph", _later("_agent.sections", "dashboard"), order=700),
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _hear, order=700)]
