"""What the core itself contributes, through the same hooks as any plugin."""

from __future__ import annotations

import logging
import os
import platform
import sys
from typing import Any

from .. import __version__
from .._call.paging import Pager
from .._call.services import Services
from .._call.values import Reply
from .._errors import describe
from .._plugins.contributions import Command, Indexer, SectionRequest, Service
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

__all__ = ["DaemonSettings", "FilterSettings", "HttpSettings", "PluginSettings", "ToolSettings"]
log = logging.getLogger(__name__)


def more(handle: str, services: Services) -> Reply:
    """Get what a reply left out, by its handle."""
    return services.get(Pager).more(handle)


def health_check(services: Services) -> Reply:
    """Say whether the server works."""
    app = services.app
    problems = app.problems(services)
    data: dict[str, Any] = {
        "status": "degraded" if problems else "ok",
        "server": "agent-guidance",
        "version": __version__,
        "plugins": [p.name for p in app.registry.plugins[1:] if p.state == "enabled"],
        "tools": len(app.tools(services.caller)),
        "problems": problems,
    }
    head = f"{data['status']}: agent-guidance {__version__}, {len(data['plugins'])} plugins"
    return Reply("\n".join([f"{head}, {data['tools']} tools", *(f"- {p}" for p in problems)]), data)


def diagnose(services: Services) -> Reply:
    """Report on plugins, settings, indexes and the model."""
    app, health = services.app, health_check(services)
    system = [
        f"Python {platform.python_version()} on {sys.platform}, process {os.getpid()}",
        f"project: {services.project.root if services.project else 'none'}",
        f"settings: {app.config.user_file}",
        f"data: {app.folders.data}",
        f"cache: {app.folders.cache}",
        "plugins: "
        + ", ".join(
            p.name if p.state == "enabled" else f"{p.name} ({p.state})"
            for p in app.registry.plugins[1:]
        ),
    ]
    parts = {"System": Reply("\n".join(system))} | gather("diagnose", services)[0]
    texts = {name: part.text for name, part in parts.items()}
    return Reply(
        "\n\n".join([health.text, *(f"## {name}\n{text}" for name, text in texts.items())]),
        health.data | {"sections": texts},
        kind="record",
        private=any(part.private for part in parts.values()),
        checks=tuple(check for part in parts.values() for check in part.checks),
    )


def gather(place: str, services: Services) -> tuple[dict[str, Reply], bool]:
    """Run the sections of a page. Give their replies by heading, and whether none failed."""
    parts, sound = {}, True
    for section in services.app.sections(place):
        try:
            part = section.function(SectionRequest(), services)
        except Exception as error:
            log.debug("section %s failed", section.name, exc_info=True)
            part, sound = describe(error), False
        if part:
            parts[section.name] = part if isinstance(part, Reply) else Reply(part)
    return parts, sound


def advance_indexes(services: Services) -> dict[str, dict[str, Any]]:
    """Start every index, and say how far each is."""
    states: dict[str, dict[str, Any]] = {}
    for indexer in services.app.registry.all(Indexer):
        try:
            progress = indexer.advance(services)
            states[indexer.name] = {"done": progress.done, "total": progress.total}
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
        command("store", "store:store", "Copy records from one back end to another.", server),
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
