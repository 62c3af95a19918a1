"""What this plugin contributes."""

from __future__ import annotations

import functools
import logging
import os
import re
from pathlib import Path

from agent_guidance import (
    Call,
    ClientEvent,
    Command,
    Deny,
    Finished,
    Gate,
    Listener,
    Project,
    Reaction,
    Resource,
    Section,
    Services,
    Tool,
    hookimpl,
)

from ._sections import SECTIONS
from ._session import saved_sessions, session_continuity
from ._stages import PLANNING
from ._state import is_enforced, load, renew, update
from ._tools import edit_allowed, hear, require_edit_approval, workflow_gate

log = logging.getLogger(__name__)
_PERSONS_COMMANDS = (
    r"""agent[-_]guidance(?:\.exe)?["']?\s+(?:--[\w-]+(?:[= ]\S+)?\s+){0,4}["']?(?:--)?"""
    r"(?:approve|hook|uninstall|setup\b[^\n;|&]{0,200}--no-enforce|plugins\s+disable)(?![\w./-])"
)


def _check_stage(call: Call, services: Services) -> Deny | None:
    if services.project is None or "any-stage" in call.tags:
        return None
    try:
        return load(services).blocks(call)
    except Exception:
        # Damaged state is reported by workflow_gate; it must not stop one who only wants context.
        log.exception("the workflow cannot be read")
        return None


def _check_edit(call: Call, services: Services) -> Deny | None:
    if not is_enforced(services):
        return None
    root, paths = services.get(Project).root, call.arguments["paths"]
    if paths and not any(_lies_in(root, path) for path in paths):
        return None
    if (workflow := load(services)).may_edit:
        return None
    return Deny(
        f"Edits in {root} need an approved Build or Fix stage. {workflow.standing} "
        f"{workflow.next_step} Do not edit through the shell instead.",
        "WORKFLOW_STAGE_BLOCKED",
    )


def _lies_in(root: Path, path: str) -> bool:
    """Ask the file system, as on macOS and Windows a folder has many spellings."""
    forms = [Path(os.path.abspath(path)), Path(os.path.realpath(path))]
    folders = (folder for form in forms for folder in (form, *form.parents))
    return any(os.path.isdir(folder) and folder.samefile(root) for folder in folders)


def _check_shell(call: Call, services: Services) -> Deny | None:
    if is_enforced(services) and re.search(_PERSONS_COMMANDS, call.arguments["command"]):
        return Deny(
            "Only the user may approve a plan or lift enforcement. Ask them, and end your turn.",
            "PLAN_NOT_APPROVED",
        )
    return None


def _after_call(event: Finished, services: Services) -> None:
    briefed = "briefing" in event.call.tags and event.result.ok and services.project
    if briefed and load(services).stage == "Context":
        update(services, lambda now: now.enter("Plan") if now.stage == "Context" else now)


def _on_client_event(event: ClientEvent, services: Services) -> Reaction | None:
    if services.project is None:
        return None
    if event.kind == "before_tool" and event.tool == "edit":
        renew(services)
    if event.kind != "prompt" or (before := load(services)).stage not in PLANNING:
        return None
    from ._approval import read_answer

    after = hear(services, before, read_answer(event.prompt), "prompt")
    if after.approved:
        return Reaction(context=f"{after.standing} {after.next_step}")
    return Reaction(
        context="This message was not taken as approval of a plan, so do not edit yet. If it was "
        'meant as one, tell the user so, and that a plain "go ahead" approves.'
    )


def _has_workflow(services: Services) -> bool:
    return is_enforced(services) or load(services).stage is not None


def _has_saved_work(services: Services) -> bool:
    return _has_workflow(services) or bool(saved_sessions(services))


@hookimpl
def guidance_tools() -> list[Tool]:
    tool = functools.partial(Tool, project_argument="project_path", lean_if=_has_workflow)
    private = functools.partial(tool, writes_if=lambda _: False)
    return [
        private(workflow_gate, tags=("gated", "any-stage", "enforces")),
        tool(require_edit_approval, read_only=True),
        private(session_continuity, tags=("gated", "any-stage"), lean_if=_has_saved_work),
    ]


@hookimpl
def guidance_gates() -> list[Gate]:
    return [
        Gate("workflow-stage", _check_stage, tags=("gated",)),
        Gate("workflow-edit", _check_edit, tools=("client:edit",)),
        Gate("workflow-shell", _check_shell, tools=("client:shell",)),
    ]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(Finished, _after_call), Listener(ClientEvent, _on_client_event)]


@hookimpl
def guidance_resources() -> list[Resource]:
    uri = "agent-guidance-mcp://system/edit-allowed"
    return [Resource(uri, edit_allowed, mime_type="application/json")]


@hookimpl
def guidance_sections() -> list[Section]:
    return SECTIONS


@hookimpl
def guidance_commands() -> list[Command]:
    return [
        Command(
            "approve",
            f"{__package__}._approve:approve",
            "Approve the agent's plan.",
            group="Everyday work",
        )
    ]
