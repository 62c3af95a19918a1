"""What the core itself contributes, through the same hooks as any plugin."""

from __future__ import annotations

from typing import Any

from .._call.paging import Pager
from .._call.services import Services
from .._call.values import Reply
from .._errors import describe
from .._plugins.contributions import Command, Indexer, Service
from .._plugins.hookspecs import hookimpl
from .._project.disk import Folders
from .._settings.tables import (
    DaemonSettings,
    FilterSettings,
    HttpSettings,
    PluginSettings,
    ToolSettings,
)
from .._stores.protocol import StoreBackend, Stores
from .._stores.sqlite import open_store
from .._tools.tool import Tool
from .health import diagnose, health_check

__all__ = ["DaemonSettings", "FilterSettings", "HttpSettings", "PluginSettings", "ToolSettings"]


def more(handle: str, services: Services) -> Reply:
    """Get what a reply left out, by its handle."""
    return services.get(Pager).more(handle)


def advance_indexes(services: Services) -> dict[str, dict[str, Any]]:
    """Start every index, and say how far each is."""
    states: dict[str, dict[str, Any]] = {}
    for indexer in services.app.registry.all(Indexer):
        try:
            progress = indexer.advance(services)
            states[indexer.name] = {"done": progress.done, "total": progress.total}
            if progress.unused:
                states[indexer.name]["unused"] = progress.unused
        except Exception as error:
            states[indexer.name] = {"error": describe(error)}
    return states


@hookimpl
def guidance_tools() -> list[Tool]:
    return [
        Tool(more, tags=("ungated", "lean"), read_only=True),
        Tool(health_check, tags=("ungated",), read_only=True),
        Tool(diagnose, tags=("ungated", "lean"), read_only=True),
        Tool(advance_indexes, internal=True),
    ]


@hookimpl
def guidance_services() -> list[Service]:
    return [
        Service(Folders, lambda services: services.app.folders),
        Service(Pager, Pager),
        Service(Stores, Stores),
    ]


@hookimpl
def guidance_stores() -> list[StoreBackend]:
    return [StoreBackend("sqlite", open_store)]


@hookimpl
def guidance_commands() -> list[Command]:
    def command(name: str, target: str, about: str, group: str, **options: Any) -> Command:
        return Command(name, f"{here}.{target}", about, group=group, **options)

    here = "agent_guidance._cli"
    set_up, server, scripts = "Set up", "Run the server", "For clients and scripts"
    return [
        command("index", "index:index", "Wait until every index is ready.", set_up, light=True),
        command("doctor", "doctor:doctor", "Check the installation.", set_up),
        command("plugins", "plugins:plugins", "List, enable, disable or start a plugin.", set_up),
        command(
            "completion", "completion:completion", "Print shell completion.", set_up, light=True
        ),
        command(
            "serve",
            "serve:main",
            "Serve MCP, on stdio or over HTTP.",
            server,
            light=True,
            completion=f"{here}.http:serve",
        ),
        command("daemon", "daemon:daemon", "Run, stop or look at the daemon.", server, light=True),
        command("store", "store:store", "Move or copy records to another back end.", server),
        command("tokens", "http:tokens", "Manage the tokens of HTTP clients.", server),
        command(
            "call",
            "call:main",
            "Call a tool: call TOOL key=value…",
            scripts,
            light=True,
            completion=f"{here}.call:complete",
        ),
        command("more", "call:more", "Print what a reply left out.", scripts, light=True),
    ]
