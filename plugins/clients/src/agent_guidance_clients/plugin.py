"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import Command, Gate, Hook, Section, SectionRequest, Services, Tool, hookimpl

from ._client import Client
from ._hooks.dispatch import client_event, entered_worktree
from ._known import CLIENTS
from ._network import Settings, ask_first

__all__ = ["Settings"]


def _doctor(_: SectionRequest, services: Services) -> str:
    from ._setup.doctor import check

    return check(services)


def _status(_: SectionRequest, services: Services) -> str | None:
    from ._setup.doctor import summary

    # A remote caller's clients are on another machine.
    return None if services.caller.confined else summary(services)


@hookimpl
def guidance_hooks() -> list[Hook]:
    return [Hook("guidance_clients", Client, "Coding clients that `setup` can register with.")]


@hookimpl
def guidance_clients() -> list[Client]:
    return list(CLIENTS)


@hookimpl
def guidance_tools() -> list[Tool]:
    return [Tool(client_event, internal=True), Tool(entered_worktree, internal=True)]


@hookimpl
def guidance_gates() -> list[Gate]:
    return [Gate("network", ask_first)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [Section("doctor", "Clients", _doctor), Section("status", "Clients", _status, order=800)]


@hookimpl
def guidance_commands() -> list[Command]:
    setup, hook = f"{__package__}._setup.commands", f"{__package__}._hooks.command:main"
    return [
        Command("setup", f"{setup}:setup", "Register with your coding clients.", group="Set up"),
        Command("uninstall", f"{setup}:uninstall", "Take out what setup put in.", group="Set up"),
        Command(
            "hook",
            hook,
            "Answer a client's hook event.",
            light=True,
            group="For clients and scripts",
        ),
    ]
