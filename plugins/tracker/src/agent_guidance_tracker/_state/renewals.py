"""Renews a claim whenever its agent calls any tool, so that only a dead agent's claims expire."""

from __future__ import annotations

import time
from collections.abc import Collection

import attrs
from agent_guidance import Finished, Location, Services, Store, Stores

from .claims import UNMERGED_SECONDS, Claims, claiming, lease

_RENEWALS_PER_LEASE = 20


def keep_alive(_: Finished, services: Services) -> None:
    """Renew the caller's claims, if it has any and that is due."""
    services.keep(_Renewals, _Renewals).tend(services)


def start_renewing(services: Services, ids: Collection[str]) -> None:
    """Have the caller's later calls renew these claims."""
    services.keep(_Renewals, _Renewals).add(services, ids)


@attrs.define
class _Held:
    """The claims of one connection in one project.

    Attributes:
        due: When to renew them next.
        noted: The connection is on this machine's list of those that have claimed something.
        incomplete: It may hold more than `ids`, claimed before this daemon started or, with a
            token, through another server.
    """

    due: float
    noted: bool
    incomplete: bool
    ids: set[str] = attrs.Factory(set)


class _Renewals:
    """Knows which connections hold claims, so that other calls pay for no look-up.

    A connection outlives the daemon. One that claims is noted on this machine, so that the next
    daemon asks the claims' store, which may be far away or down, only about those.
    """

    def __init__(self) -> None:
        self._held: dict[str, _Held] = {}

    def add(self, services: Services, ids: Collection[str]) -> None:
        held = self._of(services)
        if not held.ids:
            held.due = time.time() + lease(services) / _RENEWALS_PER_LEASE
        held.ids.update(ids)
        if not held.noted and services.caller.interface == "mcp":
            _note_holder(services)
            held.noted = True

    def tend(self, services: Services) -> None:
        if services.caller.interface != "mcp" and _key(services) not in self._held:
            return
        held = self._of(services)
        if (held.ids or held.incomplete) and held.due <= time.time():
            held.due = time.time() + lease(services) / _RENEWALS_PER_LEASE
            if held.incomplete:
                held.ids |= Claims(services).mine()
                held.incomplete = bool(services.caller.owner)
            if held.ids:
                with claiming(services) as claims:
                    held.ids -= {id_ for id_ in list(held.ids) if not claims.renew(id_)}

    def _of(self, services: Services) -> _Held:
        if held := self._held.get(key := _key(services)):
            return held
        now = time.time()
        for other, each in list(self._held.items()):
            if each.due < now - 24 * 3600:
                self._held.pop(other, None)
        noted = bool(services.caller.owner) or _holders(services).get("holders", key) is not None
        return self._held.setdefault(key, _Held(now, noted, incomplete=noted))


def _holders(services: Services) -> Store:
    return services.get(Stores).open(Location("claim-holders", private=True))


def _note_holder(services: Services) -> None:
    with (store := _holders(services)).transaction() as transaction:
        for key, record in store.changes("holders").records.items():
            if record and record["since"] < time.time() - UNMERGED_SECONDS:
                transaction.delete("holders", key)
        transaction.put("holders", _key(services), {"format": 1, "since": time.time()})


def _key(services: Services) -> str:
    caller = services.caller
    return f"{caller.owner or caller.id} {services.project and services.project.key}"
