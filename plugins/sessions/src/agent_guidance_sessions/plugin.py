"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import (
    Answered,
    ClientEvent,
    Command,
    Finished,
    Listener,
    Section,
    Service,
    Services,
    hookimpl,
)

from . import _resume, _unasked
from ._record import keeping, reports
from ._record.session import Session
from ._settings import Settings

__all__ = ["Settings"]


def _follow_fixes(event: ClientEvent, services: Services) -> None:
    if event.tool not in ("edit", "shell") or services.project is None:
        return
    if services.app.registry.is_enabled("patterns"):
        from ._fixes.episodes import follow

        follow(event, services)


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(Session, Session)]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [
        Listener(ClientEvent, keeping.heard, order=10),
        Listener(ClientEvent, _unasked.at_prompt, order=600),
        Listener(ClientEvent, _unasked.at_subagent, order=600),
        Listener(ClientEvent, _unasked.before_edit, order=600),
        Listener(ClientEvent, _resume.follow_commands, order=600),
        # After the listener of `patterns`, which makes the offer.
        Listener(ClientEvent, _follow_fixes, order=600),
        Listener(Finished, _unasked.after_briefing),
        Listener(Answered, keeping.answered),
        # After the workflow's listener, which may change the stage.
        Listener(Finished, keeping.finished, order=900),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("session", _resume.HEADING, _resume.standing, order=40, share=2),
        Section("briefing", _resume.HEADING, _resume.in_briefing, order=40, share=0.5),
        Section("briefing-route", "Resume", _resume.route),
        Section("dashboard", "Sessions", reports.dashboard, order=300),
        Section("diagnose", "Sessions", reports.diagnose, order=650),
    ]


@hookimpl
def guidance_commands() -> list[Command]:
    about = "See what your agents were told, or delete that record."
    return [Command("sessions", f"{__package__}._command:sessions", about, group="Everyday work")]
