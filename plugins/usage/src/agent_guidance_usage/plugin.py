"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import (
    Command,
    Finished,
    GuidanceError,
    Listener,
    Section,
    Services,
    Tool,
    hookimpl,
)

from . import _reports
from ._history import History
from ._record import is_usage, record_of
from ._sections import dashboard_section
from ._settings import Settings


def _record(event: Finished, services: Services) -> None:
    try:
        settings = services.get(Settings)
    except GuidanceError:
        return  # The reply's notes name the fault.
    if is_usage(event) and settings.enabled:
        History.of(services).add(record_of(event, services), settings)


@hookimpl
def guidance_tools() -> list[Tool]:
    return [
        Tool(_reports.usage_report, tags=("ungated",), read_only=True),
        Tool(_reports.token_stats, tags=("ungated",), read_only=True),
        Tool(dashboard_section, read_only=True, internal=True),
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(Finished, _record)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [Section("diagnose", "Usage", _reports.diagnose, order=900)]


@hookimpl
def guidance_commands() -> list[Command]:
    target = f"{__package__}._dashboard:dashboard"
    about = "Serve a live page of tasks, sessions, memories and usage."
    return [Command("dashboard", target, about, group="Everyday work")]
