"""Who has taken which task. Claims are private, and shared by a repository's worktrees.

Starting a task claims it for as long as its agent keeps calling. Any other status but `pending`
claims it too, because other worktrees learn of that status only when the branch is merged.
"""

from __future__ import annotations

import contextlib
import functools
import platform
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, RecordFormat, Services, Transaction, View
from agent_guidance_files import committed_version, unmerged_tips, worktree_version

from .._board.items import Task
from .._settings import Settings, open_store, per_user

UNMERGED_SECONDS = 14 * 24 * 3600
_COLLECTION = "claims"
_BRANCHES_READ = 20


@attrs.frozen
class Claim:
    """A task that is taken.

    Attributes:
        holder: The connection.
        worktree: The machine and the folder, as `host:path`.
        version: The `updatedAt` of the task as the holder left it.
        expires: In seconds since the epoch.
        owner: On a shared server, the name of the holder's token.
    """

    holder: str
    client: str
    worktree: str
    status: str
    version: str
    expires: float
    owner: str = ""


_RECORDS = RecordFormat(Claim)


class Claims:
    """The claims, as one caller sees them."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._root = services.project.root if services.project else services.caller.cwd
        self.worktree = f"{platform.node()}:{self._root}"
        self._view = _open(services)
        self._view.catch_up()

    def on(self, task: Task) -> Claim | None:
        """Give the claim that holds a task now."""
        claim = self._stored(task.id)
        if claim is None or claim.expires <= time.time() or not task.is_open:
            return None
        return claim if claim.status == task.status or self._awaits_merge(task, claim) else None

    def mine(self) -> set[str]:
        """Give the tasks that the caller has claimed, even if the claims have expired."""
        with self._view.reading() as claims:
            return {id_ for id_, claim in claims.items() if self.is_mine(claim)}

    def is_mine(self, claim: Claim) -> bool:
        """Whether the caller is at work on the task."""
        caller = self._services.caller
        mine = claim.owner == caller.owner if claim.owner else claim.holder == caller.id
        return claim.status == "in-progress" and mine

    def is_near(self, claim: Claim) -> bool:
        """Whether the caller may take it over: it was made with its token, or in its worktree."""
        owner = self._services.caller.owner
        return claim.owner == owner and bool(owner or claim.worktree == self.worktree)

    def describe(self, claim: Claim | None) -> str:
        """Say who holds a task."""
        if claim is None:
            return ""
        other = "another worktree" if self._services.caller.confined else claim.worktree
        place = "this worktree" if claim.worktree == self.worktree else other
        if claim.status != "in-progress":
            return f"set to {claim.status} in {place}"
        minutes = f"{max(1, round((claim.expires - time.time()) / 60)):,} min left"
        if self.is_mine(claim):
            return f"claimed by you, {minutes}"
        if claim.owner:
            return f"claimed by {claim.owner}, {minutes}"
        return f"claimed by {claim.client or 'an agent'} in {place}, {minutes}"

    def note(self, task: Task) -> str:
        """Say who holds a task, unless its status already says all."""
        claim = self.on(task)
        return (
            "" if claim and claim.status == task.status != "in-progress" else self.describe(claim)
        )

    def _stored(self, id_: str) -> Claim | None:
        return self._view.items.get(id_)

    def _awaits_merge(self, task: Task, claim: Claim) -> bool:
        """Whether the holder's status still exists, in its worktree or on an unmerged branch.

        It does not after `git restore`, or once the branch or the worktree is gone.
        """
        services = self._services
        if services.get(Settings).store != "files" or per_user(services):
            return False  # All worktrees see one store, so the task's own status is the truth.
        # A hand edit or a pull has changed the holder's version since it arrived here.
        if task.updated_at == claim.version or (
            task.updated_at > claim.version and claim.status != "in-progress"
        ):
            return False
        place = "tasks", "tasks", task.id
        record = worktree_version(Path(claim.worktree.partition(":")[2]), *place)
        if record and record.get("status") == claim.status:
            return True
        # Git's times are in whole seconds.
        since = datetime.fromisoformat(claim.version).timestamp() - 1 if claim.version else 0
        versions = (
            committed_version(self._root, tip, *place) for tip, at in self._tips if at >= since
        )
        return any(record and record.get("status") == claim.status for record in versions)

    @functools.cached_property
    def _tips(self) -> list[tuple[str, float]]:
        return sorted(unmerged_tips(self._root).items(), key=lambda tip: -tip[1])[:_BRANCHES_READ]


class ClaimsEdit(Claims):
    """The claims, for their only writer.

    Attributes:
        started: The tasks that the caller has claimed to work on.
    """

    def __init__(self, services: Services, transaction: Transaction) -> None:
        super().__init__(services)
        self.started: set[str] = set()
        self._transaction = transaction
        self._written: dict[str, Claim | None] = {}

    def take(self, old: Task | None, task: Task) -> None:
        """Claim a task, or give it up, as its new status implies. Refuse what another holds."""
        caller, working = self._services.caller, task.status == "in-progress"
        if (claim := old and self.on(old)) and claim.status == "in-progress":
            strangers = bool(caller.owner and claim.owner) and caller.owner != claim.owner
            if strangers or (working and not self.is_near(claim)):
                advice = "" if strangers else ", or set its status to pending to free it"
                raise GuidanceError(
                    "CLAIMED", f"{task.id} is {self.describe(claim)}. Use next_task{advice}."
                )
        if task.status == "pending":
            self._write(task.id, None)
            return
        expires = time.time() + (lease(self._services) if working else UNMERGED_SECONDS)
        who = caller.id, caller.client, self.worktree
        self._write(task.id, Claim(*who, task.status, task.updated_at, expires, caller.owner))
        if working:
            self.started.add(task.id)

    def renew(self, id_: str) -> bool:
        """Extend a claim, if it is still this caller's; even an expired one, if nobody took it."""
        if (claim := self._stored(id_)) is None or not self.is_mine(claim):
            return False
        self._write(id_, attrs.evolve(claim, expires=time.time() + lease(self._services)))
        return True

    def _stored(self, id_: str) -> Claim | None:
        return self._written[id_] if id_ in self._written else super()._stored(id_)

    def _write(self, id_: str, claim: Claim | None) -> None:
        self._written[id_] = claim
        if claim is None:
            self._transaction.delete(_COLLECTION, id_)
            return
        record = _RECORDS.write(claim)
        if not claim.owner:
            del record["owner"]  # Only a shared server's claims have this key.
        self._transaction.put(_COLLECTION, id_, record)


@contextlib.contextmanager
def claiming(services: Services) -> Iterator[ClaimsEdit]:
    """Be the only one, in any worktree, who takes tasks until the block ends."""
    with _open(services).writing() as transaction:
        yield ClaimsEdit(services, transaction)


def lease(services: Services) -> float:
    """Give the seconds for which a claim outlives its agent's last call."""
    if (minutes := services.get(Settings).claim_minutes) <= 0:
        raise GuidanceError("INVALID_CONFIG", "tracker.claim_minutes must be more than 0.")
    return minutes * 60


def _open(services: Services) -> View[Claim]:
    store = open_store(services, "claims", private=True)
    return services.keep(
        (Claims, id(store)),
        lambda: View(store, _COLLECTION, lambda _, record: _RECORDS.read(record)),
        idle=3600,
    )
