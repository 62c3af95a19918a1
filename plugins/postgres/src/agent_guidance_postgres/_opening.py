"""From a caller's settings to its store."""

from __future__ import annotations

import functools

from agent_guidance import GuidanceError, Location, Project, Services, Store

from ._address import Address, drop_process_variables
from ._database import Database
from ._identity import Identities
from ._settings import Settings
from ._store import PostgresStore
from ._tables import DataSet

_IDLE_SECONDS = 3600


def open_store(location: Location, services: Services) -> Store:
    """Give the one store of a location."""
    database = _database(services)
    data_set = DataSet("", location.name)
    if project := location.project:
        names = identities(services, database)
        owner = names.private(project.key) if location.per_worktree else names.of(project, services)
        for warning in _left_behind(names, project, in_use=owner):
            services.note(warning)
        data_set = DataSet(owner, location.name, names.author(project, services))
    build = functools.partial(PostgresStore, database, data_set)
    return services.keep((PostgresStore, database, data_set), build, idle=_IDLE_SECONDS)


def report(services: Services) -> str:
    """Say whether the database answers, and which project this is in it."""
    database = _database(services)
    [(version,)] = database.query("SHOW server_version")
    lines = [f"{database.address}: connected, version {version}"]
    if project := services.project:
        names = identities(services, database)
        try:
            name = names.of(project, services)
        except GuidanceError as error:
            return f"{lines[0]}\n! {error}"
        lines.append(f"project: {name} ({', '.join(names.data_sets(name)) or 'no records'})")
        lines += [f"! {_once_named(other)}" for other in names.earlier(project)]
    return "\n".join(lines)


def _left_behind(names: Identities, project: Project, in_use: str) -> list[str]:
    """Explain an empty project whose records are under an earlier name, as after a rename."""
    earlier = names.earlier(project)
    return list(map(_once_named, earlier)) if earlier and not names.data_sets(in_use) else []


def _once_named(name: str) -> str:
    return (
        f"This folder was once {name}, which still holds records. To use them, give it that name "
        "under [postgres.projects]."
    )


def _database(services: Services) -> Database:
    chosen, caller = services.get(Settings), services.caller
    if not 0 < chosen.timeout_seconds <= 3600:
        raise GuidanceError(
            "INVALID_CONFIG", "postgres.timeout_seconds must be more than 0, and at most 3600."
        )
    address = Address.parse(chosen.url, caller.env)

    def build() -> Database:
        # A program that embeds the app is its own caller, and its environment is not ours to edit.
        if caller.interface != "api":
            drop_process_variables()
        return Database(address, chosen.timeout_seconds)

    return services.keep((Database, address, chosen.timeout_seconds), build, idle=_IDLE_SECONDS)


def identities(services: Services, database: Database | None = None) -> Identities:
    """Give what names projects in the caller's database."""
    database = database or _database(services)
    build = functools.partial(Identities, database, services)
    return services.keep((Identities, database), build, idle=_IDLE_SECONDS)
