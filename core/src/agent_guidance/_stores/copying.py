"""Copies a data set to another back end, in a way that is safe to repeat from an old copy.

Beside the target lies a ledger, with a hash of each version of each record that was ever copied
there. So a record that the target has since changed or deleted is told from one that is new.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from typing import Literal

import attrs

from .._errors import GuidanceError
from .._wording import first_few
from .protocol import Location, Record, RemembersDeletions, Store, Stores

Key = tuple[str, str]
Records = dict[Key, Record]
OnConflict = Literal["stop", "keep", "overwrite"]
_LEDGER = "versions-1"


@attrs.frozen
class Original:
    """A data set as it was read from its source.

    Attributes:
        deleted: What the source once had. An older clone must not bring it back.
    """

    location: Location
    records: Records
    deleted: frozenset[Key]


@attrs.define
class Outcome:
    """What became of each record of a copy.

    Attributes:
        newer: Copied before, and changed in the target since.
        deleted: Deleted in the target, or in a later version of the source.
        conflicts: The target has another record of that id, and keeps it.
    """

    written: list[Key] = attrs.Factory(list)
    same: list[Key] = attrs.Factory(list)
    newer: list[Key] = attrs.Factory(list)
    deleted: list[Key] = attrs.Factory(list)
    conflicts: list[Key] = attrs.Factory(list)

    def describe(self, backend: str) -> str:
        """Say it in a line."""
        counts = f"{len(self.written):,} copied, {len(self.same):,} already there"
        if self.newer:
            counts += f", {len(self.newer):,} changed there since"
        if self.deleted:
            counts += f", {len(self.deleted):,} deleted since and left out"
        kept = f" Kept as {backend} had them: {_some(self.conflicts)}." if self.conflicts else ""
        return f"{counts}; verified in {backend}.{kept}"


def read_original(stores: Stores, location: Location, backend: str) -> Original:
    """Read a whole data set, or raise `UNREADABLE`."""
    store = stores.open(location, backend)
    if not store.collections():
        return Original(location, {}, frozenset())
    # The lock makes the collections agree with each other.
    with store.transaction():
        records = _read(store, backend)
        return Original(location, records, _deleted(store, records))


def copy_to(
    stores: Stores, original: Original, backend: str, on_conflict: OnConflict, *, restore: bool
) -> Outcome:
    """Write a data set whole or not at all, and read it back.

    With `restore`, the ledger is not heeded, as when a backup is copied back.
    """
    location, records = original.location, original.records
    target = stores.open(location, backend)
    # Each worktree has its own files, and so its own ledger of them.
    own = stores.backend(backend, location.name).tracked
    place = Location(f"{location.name}-copied", location.project, private=True, per_worktree=own)
    ledger, entries = stores.open(place, backend), dict[str, list[str]]()
    with target.transaction() as transaction:
        known = ledger.changes(_LEDGER).records
        present, outcome = _read(target, backend), Outcome()
        gone = _deleted(target, records)
        for key, record in records.items():
            entry, version = known.get(_entry_id(key)), _version(record)
            seen = entry["versions"] if entry else []
            if key not in present:
                stays_deleted = (entry is not None or key in gone) and not restore
                fate = outcome.deleted if stays_deleted else outcome.written
            elif _version(present[key]) == version:
                fate = outcome.same
            elif version in seen and not restore:
                fate = outcome.newer
            else:
                fate = outcome.written if on_conflict == "overwrite" else outcome.conflicts
            fate.append(key)
            if version not in seen and fate is not outcome.conflicts:
                entries[_entry_id(key)] = [*seen, version]
        if outcome.conflicts and on_conflict == "stop":
            raise GuidanceError(
                "CONFLICT",
                f"{location.name}: {backend} has other records with these ids: "
                f"{_some(outcome.conflicts)}. No {location.name} were copied. Choose with "
                "--on-conflict keep or overwrite.",
            )
        for key in outcome.written:
            transaction.put(*key, records[key])
    stored = _read(target, backend)
    if wrong := [k for k in outcome.written if _version(stored.get(k)) != _version(records[k])]:
        raise GuidanceError(
            "VERIFY_FAILED",
            f"{location.name}: {backend} does not give back what was written: {_some(wrong)}. "
            "Go on using the source, which is unchanged.",
        )
    # Only now: the ledger must never list what did not arrive.
    entries |= {id_: [] for id_ in map(_entry_id, original.deleted) if id_ not in known}
    with ledger.transaction() as transaction:
        for id_, versions in entries.items():
            transaction.put(_LEDGER, id_, {"versions": versions})
    return outcome


def _read(store: Store, backend: str) -> Records:
    records: Records = {}
    for collection in store.collections():
        changes = store.changes(collection)
        if changes.unreadable:
            raise GuidanceError(
                "UNREADABLE",
                f"{backend} cannot read {len(changes.unreadable):,} of its {collection}. Repair "
                f"them, and copy again. The first is {next(iter(changes.unreadable.values()))}",
            )
        found = changes.records.items()
        records |= {(collection, id_): record for id_, record in found if record is not None}
    return records


def _deleted(store: Store, like: Iterable[Key]) -> frozenset[Key]:
    if not isinstance(store, RemembersDeletions):
        return frozenset()
    collections = {collection for collection, _ in like}
    return frozenset((each, id_) for each in collections for id_ in store.deleted(each))


def _entry_id(key: Key) -> str:
    # Hashed, as a back end may limit the length of an id.
    return hashlib.blake2b(json.dumps(key).encode(), digest_size=16).hexdigest()


def _version(record: Record | None) -> str:
    # Of the JSON, since Python takes 1, 1.0 and True for equal.
    return hashlib.blake2b(json.dumps(record, sort_keys=True).encode(), digest_size=12).hexdigest()


def _some(keys: list[Key]) -> str:
    return first_few([f"{collection}/{id_}" for collection, id_ in keys])
