"""What this plugin contributes."""

from __future__ import annotations

import functools

import attrs
from agent_guidance import (
    ClientEvent,
    Command,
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

_AGENT_SECONDS, _COMMAND_SECONDS = 20.0, 3_600.0
_CLIENT_RULE = (
    "Before you finish, call `check_changes`. It tells what your change broke, and which tests "
    "and checks to run."
)


@settings("check")
@attrs.frozen
class Settings:
    """The closing check."""

    stop: bool = setting(True, "Tell an agent that is about to stop what its edits have broken.")


def check_changes(services: Services, base: str = "") -> Reply:
    """Call before you finish: gives what your edits broke or left out, and the tests to run.

    Args:
        base: Also check commits since this git ref.
    """
    from ._page import check

    return check(services, base, seconds=_AGENT_SECONDS)


def check_in_full(services: Services, base: str = "", tree: str = "") -> Reply:
    """Check a change for `agent-guidance check`, however long the index takes.

    Args:
        base: Also check commits since this git ref.
        tree: Check this git tree in place of the work tree.
    """
    from ._page import check

    return check(services, base, seconds=_COMMAND_SECONDS, tree=tree)


def _section(name: str, request: SectionRequest, services: Services) -> object:
    from . import _page

    return getattr(_page, name)(request, services) if "review" in request.options else None


def _follow(event: ClientEvent, services: Services) -> Reaction | None:
    from ._stop import follow

    return follow(event, services) if services.get(Settings).stop else None


@hookimpl
def guidance_tools() -> list[Tool]:
    return [
        Tool(
            check_changes,
            project_argument="project_path",
            tags=("lean", "any-stage"),
            read_only=True,
        ),
        Tool(check_in_full, read_only=True, internal=True),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    def section(title: str, name: str, order: int, share: float) -> Section:
        return Section("check", title, functools.partial(_section, name), order=order, share=share)

    return [
        section("Broken", "broken", 100, 3),
        section("Possibly broken", "possible", 120, 0.7),
        section("Still named", "named", 140, 0.5),
        section("Tests", "tests", 200, 1.5),
        section("Usually changed too", "companions", 300, 1),
        Section("client-rules", "check_changes", lambda *_: _CLIENT_RULE, order=30),
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, _follow)]


@hookimpl
def guidance_commands() -> list[Command]:
    return [
        Command(
            "check",
            f"{__package__}.command:main",
            "Tell what a change left undone; exit with 1 if something is broken.",
            light=True,
            group="Everyday work",
            completion=f"{__package__}.command:complete",
        )
    ]
