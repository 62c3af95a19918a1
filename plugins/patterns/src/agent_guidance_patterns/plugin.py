"""What this plugin contributes."""

from __future__ import annotations

import functools

from agent_guidance import (
    ClientEvent,
    Command,
    DataSet,
    Indexer,
    Listener,
    Progress,
    Section,
    Service,
    Services,
    Tool,
    hookimpl,
)

from . import _offers, _reports
from ._finding import open_index
from ._identity import project_part, share
from ._library import LOCATION, open_library
from ._observed import Fixes
from ._settings import Settings
from ._tools import add_feedback, find_patterns, store_pattern

__all__ = ["Settings"]
_CLIENT_RULE = (
    "When a stored fix is offered for an error, say with `add_feedback` whether it worked."
)


def _advance(services: Services) -> Progress:
    return open_index(services, open_library(services)).progress()


@hookimpl
def guidance_tools() -> list[Tool]:
    tool = functools.partial(Tool, project_argument="project_path")
    return [
        tool(store_pattern),
        tool(find_patterns, read_only=True),
        tool(add_feedback, tags=["lean"]),
    ]


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(Fixes, Fixes)]


@hookimpl
def guidance_data_sets() -> list[DataSet]:
    return [
        DataSet(
            "patterns",
            Settings,
            lambda _: LOCATION,
            part=project_part,
            personal=lambda record: bool(record.get("observed")),
            copied=share,
        )
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Patterns", _offers.briefing, order=600),
        Section("dashboard", "Patterns", _reports.dashboard, order=600),
        Section("diagnose", "Patterns", _reports.diagnose, order=600),
        Section("doctor", "Secrets in patterns", _reports.doctor, order=600),
        Section("search", "Patterns", _reports.search, order=600),
        Section("client-rules", "add_feedback", lambda *_: _CLIENT_RULE, order=50),
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _offers.offer_fix)]


@hookimpl
def guidance_indexers() -> list[Indexer]:
    return [Indexer("patterns", _advance)]


@hookimpl
def guidance_commands() -> list[Command]:
    about = "List, export, import or delete your patterns."
    return [
        Command(
            "patterns", "agent_guidance_patterns._command:patterns", about, group="Manage knowledge"
        )
    ]
