"""Keeps each workflow in the user's data folder, where no repository can write.

A workflow belongs to one worktree and, on a server for a team, to one token holder.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable

import attrs
from agent_guidance import GuidanceError, Location, Project, Record, Services, Store, Stores

from ._stages import Workflow

try:
    from agent_guidance_clients import is_enforced
except ImportError:

    def is_enforced(services: Services) -> bool:
        """Without the clients plugin there are no hooks, and so nothing is enforced."""
        return False


__all__ = ["is_enforced", "load", "open_store", "owned", "renew", "update"]

VERSION = 1
IDLE_SECONDS = 24 * 3600
_RENEW_SECONDS = 300


def open_store(services: Services, project: Project | None = None) -> Store:
    """Give the store of a worktree's workflows and saved sessions; by default the call's."""
    project = project or services.get(Project)
    stores, backend = services.get(Stores), services.caller.store
    # A worktree is on one machine, and a token holder may be answered by any of a team's servers.
    local = not stores.backend(backend, "workflow").shared
    return stores.open(Location("workflow", project, private=True, per_worktree=local), backend)


def owned(name: str, services: Services) -> str:
    """Give the name under which this caller keeps something, apart from other token holders."""
    owner = services.caller.owner
    return f"{name}-{hashlib.sha256(owner.encode()).hexdigest()[:16]}" if owner else name


def load(services: Services) -> Workflow:
    """Give the workflow as it stands."""
    return _read(_store_in_use(services), services)


def update(services: Services, change: Callable[[Workflow], Workflow]) -> tuple[Workflow, Workflow]:
    """Apply a change as the only writer, and give the workflow before and after it."""
    place = "state", owned("workflow", services)
    with _store_in_use(services).transaction() as transaction:
        before = _decode(transaction.get(*place), services)
        after = change(before)
        state = attrs.asdict(after, filter=attrs.filters.exclude("enforced"))
        transaction.put(*place, {"version": VERSION, "active": time.time(), "state": state})
    return before, after


def renew(services: Services) -> None:
    """Note that the workflow is in use. Most calls write nothing."""
    record = _store_in_use(services).get("state", owned("workflow", services))
    if record and _decode(record, services).stage and _idle(record) > _RENEW_SECONDS:
        update(services, lambda workflow: workflow)


def _store_in_use(services: Services) -> Store:
    """Let an agent that enters another worktree take its workflow along, if none runs there."""
    project, store = services.get(Project), open_store(services)
    caller = services.caller
    if caller.confined or caller.interface not in ("mcp", "hook") or _read(store, services).stage:
        return store
    started_in = services.app.services(services.caller).project
    if (
        started_in
        and started_in.root != project.root
        and started_in.shared_key == project.shared_key
    ):
        first = open_store(services, started_in)
        if _read(first, services).stage:
            return first
    return store


def _read(store: Store, services: Services) -> Workflow:
    return _decode(store.get("state", owned("workflow", services)), services)


def _idle(record: Record) -> float:
    return time.time() - float(record["active"])


def _decode(record: Record | None, services: Services) -> Workflow:
    enforced = is_enforced(services)
    if record is None:
        return Workflow(enforced=enforced)
    try:
        if record["version"] != VERSION:
            raise ValueError(f"it has version {record['version']}")
        workflow = Workflow(**record["state"], enforced=enforced)
        return workflow.ended() if _idle(record) > IDLE_SECONDS else workflow
    except (KeyError, TypeError, ValueError) as error:
        raise GuidanceError(
            "STATE_UNREADABLE",
            f"The stored workflow cannot be read ({error.args[0]}). Upgrade agent-guidance, or "
            f"delete workflow.sqlite in {services.app.folders.data}/projects/"
            f"{services.get(Project).key}.",
        ) from error
