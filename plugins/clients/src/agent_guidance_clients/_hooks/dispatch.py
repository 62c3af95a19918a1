"""The daemon's side of a hook: finds the event's project, and tells the gates and listeners."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import attrs
from agent_guidance import Caller, ClientEvent, Project, Reaction, Services

from .._enforcement import Marks, can_enforce, cannot_decide

_SESSIONS_REMEMBERED = 256
_HELD_CHARACTERS = 8_000


class _HeldContext(dict[tuple[str, str, str], str]):
    """Context that waits for an event at which it can be given; by client, session and agent."""


class _Transcripts(dict[str, int]):
    """How many bytes of each transcript have been looked through."""

    def gained(self, path: str, trace: str) -> bool:
        """Whether the trace was appended since the last look."""
        if len(self) > _SESSIONS_REMEMBERED:
            self.clear()
        try:
            size = os.path.getsize(path)
            start, self[path] = self.get(path, size), size
            if start >= size:
                return False
            with open(path, "rb") as file:
                file.seek(start)
                return trace.encode() in file.read(size - start)
        except (OSError, ValueError):
            return False


def client_event(
    event: str,
    services: Services,
    data: str = "",
    launch_folder: str = "",
    hold: bool = False,
    transcript: str = "",
    compaction_trace: str = "",
) -> dict[str, Any]:
    """Answer a client's event.

    Args:
        event: The JSON of a `ClientEvent`.
        data: The data folder that setup saw.
        launch_folder: Where the session started, if the client tells.
        hold: The client takes no context at this event.
        transcript: The file in which the client records the session.
        compaction_trace: What a compaction adds to that file.
    """
    fields = json.loads(event)
    heard = ClientEvent(**fields | {"paths": tuple(fields.get("paths", ()))})
    caller = _launched_in(launch_folder, services.caller)
    takes_more = heard.kind in ("session_start", "prompt", "after_tool")
    reaction = _emit(heard, caller, services, data)
    context = reaction.context
    if compaction_trace and takes_more:
        compacted = services.keep(_Transcripts, _Transcripts).gained(transcript, compaction_trace)
        if compacted and heard.kind != "session_start":
            again = _emit(ClientEvent("session_start", source="compact"), caller, services, data)
            context = _join(again.context, context)
    held = services.keep(_HeldContext, _HeldContext)
    key = caller.client, caller.session, heard.agent
    if heard.kind == "stop" and heard.source == "again":
        context = ""  # Or the agent could never stop.
    elif heard.kind != "subagent_start" and (hold or takes_more) and not caller.cancelled.is_set():
        # A session's start and "continue" would both say where the work stands.
        unsaid = [part for part in held.pop(key, "").split("\n\n") if part not in context]
        context = _join(*unsaid, context)
        if hold and context:
            if len(held) > _SESSIONS_REMEMBERED:
                held.clear()
            held[key], context = context[-_HELD_CHARACTERS:], ""
    return attrs.asdict(attrs.evolve(reaction, context=context))


def entered_worktree(launch_folder: str, services: Services) -> str:
    """Give the worktree that the caller works in, if it is not the one where it started."""
    entered = _entered(_launched_in(launch_folder, services.caller), services)
    return str(entered.root) if entered else ""


def _launched_in(folder: str, caller: Caller) -> Caller:
    return attrs.evolve(caller, roots=(Path(folder),)) if folder else caller


def _entered(caller: Caller, services: Services) -> Project | None:
    """Find another worktree of the session's repository. A `cd` to anywhere else moves nothing."""
    if not caller.roots:
        return None
    launched, here = services.app.services(caller).project, services.project
    if launched and here and launched.root != here.root and launched.shared_key == here.shared_key:
        return here
    return None


def _emit(event: ClientEvent, caller: Caller, services: Services, data: str) -> Reaction:
    app = services.app
    # An edit is judged by the project that holds the file, wherever the session stands.
    editing = event.tool == "edit" and event.kind == "before_tool"
    paths = event.paths if editing and event.paths else [str(caller.cwd)]
    enforced = Marks(app.folders.data).holding(paths)
    if editing and data and not enforced and Marks(Path(data)).holding(paths):
        moved = f"the client's environment moves our data from {data} to {app.folders.data}."
        return Reaction(denial=cannot_decide(moved))
    if enforced and editing and not can_enforce(app):
        return Reaction(denial=cannot_decide("the workflow plugin is not loaded."))
    projects: list[Project | None] = [*enforced] or [_entered(caller, services)]
    for project in projects:
        context = app.services(caller, project)
        reaction = app.emit(event, context)
        if reaction.denial:
            break
    # Those who hear this call finish should find the project and what listeners counted.
    services.project = context.project
    services.facts.update(context.facts)
    return reaction


def _join(*contexts: str) -> str:
    return "\n\n".join(filter(None, contexts))
