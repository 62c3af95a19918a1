"""What is kept of a call, and how its tokens are counted."""

from __future__ import annotations

import hashlib
import time
from typing import NamedTuple

from agent_guidance import Finished, Services

from ._causes import detail_of

BYTES_PER_TOKEN = 4
METHOD = (
    "Saved is what filters removed, less what was fetched back through `more` or by running a "
    "command again. Paging and choosing what to read do not count. "
    f"Tokens are estimated at {BYTES_PER_TOKEN} bytes each."
)
_NAME_CHARACTERS = 100


class Record(NamedTuple):
    """One call. It holds no argument and no content.

    Attributes:
        at: When it ended, in seconds since the epoch.
        owner: The name of the caller's token on a shared server; empty for the local user.
        error: The error's code; empty on success.
        skills: The ids of the skills that it loaded, a line each.
        sent: Bytes that reached the caller.
        removed: Bytes that filters took out.
        fetched: Bytes, among those sent, that bring back filtered output.
        detail: What a failure concerned, in the program's own words.
    """

    at: float
    owner: str
    project: str
    session: str
    client: str
    interface: str
    tool: str
    operation: str
    error: str
    ms: float
    skills: str
    embed_queries: int
    sent: int
    removed: int
    fetched: int
    detail: str = ""


def is_usage(event: Finished) -> bool:
    """Whether to record a call. Of internal tools, only those that filter output count."""
    return not event.internal or "raw_size" in event.facts


def record_of(event: Finished, services: Services) -> Record:
    """Reduce a call to its record."""
    caller, facts, result = services.caller, event.facts, event.result
    sent, removed = len(result.text.encode()), 0
    if result.ok and "raw_size" in facts:
        sent = int(facts["filtered_size"])
        # A command that is only run again saves nothing more, and all that it prints is a cost.
        removed = 0 if facts.get("rerun") else int(facts["raw_size"]) - sent
    elif result.ok:
        removed = event.raw_size - event.filtered_size
    return Record(
        at=time.time(),
        owner=caller.owner,
        project=project_of(services),
        session=session_of(services),
        client=_storable(caller.client[:_NAME_CHARACTERS]),
        interface=caller.interface,
        # The name of a tool that does not exist is the caller's own text.
        tool="(unknown)" if result.error == "UNKNOWN_TOOL" else event.call.tool,
        operation=event.call.operation or "",
        error=result.error or "",
        ms=event.seconds * 1000,
        skills=_storable("\n".join(dict.fromkeys(facts.get("skills", ())))),
        embed_queries=int(facts.get("embed_queries", 0)),
        sent=sent,
        removed=removed,
        fetched=sent if facts.get("filtered") or facts.get("rerun") else 0,
        detail=detail_of(event, services) if result.error else "",
    )


def project_of(services: Services) -> str:
    """Give the project's folder, or an empty string."""
    return _storable(str(services.project.root)) if services.project else ""


def session_of(services: Services) -> str:
    """Give a short id of the caller's session.

    Each command is a connection of its own, so those that tell of no session share one for
    each client, project and day.
    """
    caller = services.caller
    name = caller.session or caller.id
    if not caller.session and caller.interface in ("cli", "hook"):
        name = f"{time.strftime('%F')} {caller.client} {project_of(services)}"
    identity = f"{caller.owner}\n{name}".encode(errors="backslashreplace")
    return hashlib.blake2b(identity, digest_size=6).hexdigest()


def _storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
