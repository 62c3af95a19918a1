"""Remembers what each import brought, so that it can be run again without undoing your work."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping

import attrs
from agent_guidance import Record, Transaction

from ._importing import LEDGERS, ImportRequest


@attrs.define
class Reconciled:
    """What a run of an importer does with each incoming record, by id.

    Attributes:
        new: Not here yet; store them.
        updated: Changed in the source only; store them.
        unchanged: The same on both sides.
        edited: Changed or unreadable here, and kept.
        deleted: Deleted here since an earlier run, and left so.
    """

    new: list[str] = attrs.Factory(list)
    updated: list[str] = attrs.Factory(list)
    unchanged: list[str] = attrs.Factory(list)
    edited: list[str] = attrs.Factory(list)
    deleted: list[str] = attrs.Factory(list)

    @property
    def others(self) -> str:
        """Count what was not new, for a report: "3 already here, 1 updated from the source"."""
        counts = [f"{len(self.unchanged) + len(self.edited):,} already here"]
        if self.updated:
            counts.append(f"{len(self.updated):,} updated from the source")
        if self.deleted:
            counts.append(f"{len(self.deleted):,} deleted here (--restore brings them back)")
        return ", ".join(counts)


def reconcile(
    transaction: Transaction,
    request: ImportRequest,
    incoming: Mapping[str, Record],
    present: Mapping[str, Record | None],
) -> Reconciled:
    """Decide which incoming records to store, and note them in the transaction for the next run.

    Args:
        transaction: The one in which the caller then stores `new` and `updated`.
        request: The run.
        incoming: The source's records, by id.
        present: The store's records of those ids; None for one that cannot be read.
    """
    ledger = dict((transaction.get(LEDGERS, request.source) or {}).get("digests", {}))
    outcome = Reconciled()
    for id_, record in incoming.items():
        theirs = _digest(record)
        if id_ not in present:
            group = outcome.deleted if id_ in ledger and not request.restore else outcome.new
        elif (ours := _digest(present[id_])) == theirs:
            group = outcome.unchanged
        else:
            group = outcome.updated if ours == ledger.get(id_) else outcome.edited
        group.append(id_)
        ledger[id_] = ledger.get(id_, theirs) if group is outcome.edited else theirs
    transaction.put(LEDGERS, request.source, {"digests": dict(sorted(ledger.items()))})
    return outcome


def _digest(record: Record | None) -> int:
    text = json.dumps(record, sort_keys=True)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())
