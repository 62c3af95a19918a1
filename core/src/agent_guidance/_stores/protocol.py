"""The `Store` protocol, and how a plugin gets a store."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol, runtime_checkable

import attrs

from .._call.services import Services
from .._errors import GuidanceError
from .._project.project import Project
from . import moved

Record = dict[str, Any]


@attrs.frozen
class Location:
    """Which data a store holds.

    Attributes:
        name: The data set, such as `tasks`; of `a-z0-9_-`.
        project: None for data of the user, across projects.
        private: Never committed to git.
        per_worktree: Each worktree has its own. Otherwise the back end shares the data between a
            repository's worktrees, or leaves that to git.
    """

    name: str
    project: Project | None = None
    private: bool = attrs.field(default=False, kw_only=True)
    per_worktree: bool = attrs.field(default=False, kw_only=True)


@attrs.frozen
class Changes:
    """What changed in a collection since a mark, which is a store's bookmark in its history.

    Attributes:
        mark: Pass it back to get only later changes. It may be stored.
        records: By id; None stands for a deleted record.
        complete: `records` is the whole collection, so forget whatever is not in it. It is so
            when no mark was given, or one that the store cannot use.
        unreadable: Every record that exists but cannot be read at present, by id, with the cause.
            Such a record is not in `records`, and cannot be overwritten or deleted.
    """

    mark: str
    records: Mapping[str, Record | None]
    complete: bool = False
    unreadable: Mapping[str, str] = attrs.field(factory=dict)


class Transaction(Protocol):
    """Reads that see its own writes, and writes that take effect together or not at all."""

    def get(self, collection: str, id: str) -> Record | None:
        """Read one record."""

    def put(self, collection: str, id: str, record: Record) -> None:
        """Create or replace a record, which is a JSON object."""

    def delete(self, collection: str, id: str) -> None:
        """Delete a record, if it exists."""


class Store(Protocol):
    """JSON records by collection and id, safe across threads and processes.

    Failures are `GuidanceError`s. Treat the records that it gives as read-only.
    """

    def get(self, collection: str, id: str) -> Record | None:
        """Read one record as it is now."""

    def changes(self, collection: str, since: str | None = None) -> Changes:
        """Give what changed after a mark, by whatever process; with no mark, everything."""

    def collections(self) -> list[str]:
        """Name the collections that hold records."""

    def transaction(self) -> AbstractContextManager[Transaction]:
        """Be the only writer until the block ends; its writes are then durable.

        Before its first write, the block may call `changes` to bring a view up to date.
        """

    def close(self) -> None:
        """Let go of files and connections."""


@runtime_checkable
class RemembersDeletions(Protocol):
    """A store may also have this method. `store copy` then brings none of those records back."""

    def deleted(self, collection: str) -> list[str]:
        """Give the ids of records that it once held."""


@attrs.frozen
class DataSet:
    """A plugin's records whose back end the user chooses.

    Declare it, and `store move` takes it along, and `health_check` tells if its store is down.

    Attributes:
        name: As in its `Location`.
        settings: Your settings class, whose field `store` names the back end.
        locate: Gives the caller's `Location`.
        part: For records that are kept across projects. Gives as much of one as belongs to the
            caller's project, or None.
        personal: Whether a record is left out of copies to a back end that others share.
        copied: Is given the name of a back end to which records have just been copied.
    """

    name: str
    settings: type[Any]
    locate: Callable[[Services], Location]
    part: Callable[[Record, Services], Record | None] | None = attrs.field(
        default=None, kw_only=True
    )
    personal: Callable[[Record], bool] | None = attrs.field(default=None, kw_only=True)
    copied: Callable[[str, Services], None] | None = attrs.field(default=None, kw_only=True)


@attrs.frozen
class StoreBackend:
    """A way to keep records, such as files or a database, which settings choose by its name.

    Attributes:
        open: Called on each use; keep the store with `Services.keep`.
        tracked: Its files are committed with the project, so private data never goes there.
        shared: Other people's machines use the same records, as in a team's database.
    """

    name: str
    open: Callable[[Location, Services], Store]
    tracked: bool = attrs.field(default=False, kw_only=True)
    shared: bool = attrs.field(default=False, kw_only=True)


class Stores:
    """The service that opens stores."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def open(self, location: Location, backend: str = "sqlite") -> Store:
        """Give the shared store; do not close it. Private data never goes to a tracked back end."""
        chosen, project = self.backend(backend, location.name), location.project
        if location.private and chosen.tracked:
            chosen = self.backend("sqlite", location.name)
        if project and not location.private:
            warning = moved.warning(project, location.name, chosen.name, shared=chosen.shared)
            self._services.note(warning)
        return chosen.open(location, self._services)

    def backend(self, backend: str, data_set: str) -> StoreBackend:
        """Give the back end that is chosen for a data set, or raise `PLUGIN_MISSING`."""
        backends = {each.name: each for each in self._services.app.registry.all(StoreBackend)}
        if backend not in backends:
            remedy = self._services.app.how_to_get("stores", backend) or "Install it."
            raise GuidanceError(
                "PLUGIN_MISSING",
                f"No enabled plugin provides the store '{backend}', chosen for {data_set}. "
                f"{remedy} Or choose one of {', '.join(backends)}.",
            )
        return backends[backend]
