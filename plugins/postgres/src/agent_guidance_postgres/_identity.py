"""The name under which a project's records are kept."""

from __future__ import annotations

import hashlib
import secrets
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, Location, Project, Services, Store, Stores

from . import _tables
from ._database import Database
from ._repository import COMMIT, Repository, normalize
from ._settings import Settings
from ._tables import DataSet, escape

_FOLDER = "folder:"


class Identities:
    """Names projects in one database, and lets records follow a new project as it gets its name.

    Tasks are often planned before the first commit, and the remote comes later still.

    Any folder can claim any name through its `.git`. So a folder may use the name only if nobody
    else has written under it, if it has the same first commit as those who have, or if the user
    has run `postgres join` in it.
    """

    def __init__(self, database: Database, services: Services) -> None:
        self._database = database
        self._notes = services.get(Stores).open(Location("postgres-local", private=True))
        self._home = _home_id(self._notes)
        self._settled: dict[str, str] = {}

    def private(self, key: str) -> str:
        """Give a name that no other machine uses, though its paths may be the same."""
        return f"{_FOLDER}{self._home}-{key}"

    def of(self, project: Project, services: Services) -> str:
        """Name a project, or raise `NOT_JOINED`."""
        key = project.shared_key
        if (name := _listed_name(project, services)) is None:
            name = _inside(project, _claim(project, services)) or self.private(key)
            if not name.startswith(_FOLDER) and not self._may_use(project, name, services):
                raise GuidanceError(
                    "NOT_JOINED",
                    f"{project.root} says that it is {name}, but lacks the first commit of those "
                    "who keep records there. If it is a real clone, such as a shallow one, the "
                    "user can run `agent-guidance postgres join` in it, once.",
                )
        if self._settled.get(key) != name:
            self._settle(project, name, services)
            self._settled[key] = name
        return name

    def author(self, project: Project, services: Services) -> str:
        """Give the two tags that mark a project's commits. `_tables` explains them."""
        history = project.repository and _repository(project.repository, services).history()
        folder = _tag(self.private(_top(project).shared_key))
        return folder + (_tag(history) if history else _tables.NO_HISTORY)

    def claimed(self, project: Project, services: Services) -> str:
        """Give the name that a folder's repository claims, which the user may join."""
        if listed := _listed_name(project, services):
            raise GuidanceError("INVALID_ARGUMENT", f"[postgres.projects] makes this {listed}.")
        if (name := _claim(project, services)) is None:
            raise GuidanceError(
                "NOT_FOUND",
                f"{project.root} has no git remote or commit to name a project. Add one, or list "
                "the folder under [postgres.projects].",
            )
        return name

    def set_joined(self, project: Project, name: str, *, joined: bool) -> None:
        """Record a `join` or a `leave`, for a repository with its worktrees and subfolders."""
        with self._notes.transaction() as transaction:
            if joined:
                transaction.put("joined", self._join_id(project, name), {"format": 1})
            else:
                transaction.delete("joined", self._join_id(project, name))

    def earlier(self, project: Project) -> list[str]:
        """Give the other names that a folder has had here, and that still hold records."""
        return [name for name in self._names_so_far(project)[:-1] if self.data_sets(name)]

    def data_sets(self, name: str) -> list[str]:
        """Name a project's data sets."""
        return [each for (each,) in self._database.query(_tables.NAMES, {"project": escape(name)})]

    def _join_id(self, project: Project, name: str) -> str:
        return f"{self._database.address} {_top(project).shared_key} {name.partition('//')[0]}"

    def _may_use(self, project: Project, name: str, services: Services) -> bool:
        if self._notes.get("joined", self._join_id(project, name)):
            return True
        author = self.author(project, services)
        writers = self._database.query(_tables.WRITERS, {"project": escape(name)})
        histories = {history for _, history in writers if history}
        alone = all(folder == author[: _tables.TAG] for folder, _ in writers)
        return alone or histories == {author[_tables.TAG :]}

    def _names_so_far(self, project: Project) -> list[str]:
        record = self._notes.get("names", f"{self._database.address} {project.shared_key}")
        return list(record["names"]) if record else []

    def _settle(self, project: Project, name: str, services: Services) -> None:
        history = self._names_so_far(project)
        if history[-1:] == [name]:
            return
        if history and _provisional(history[-1], project, services):
            self._rename(history[-1], name)
        record = {"format": 1, "names": [*(each for each in history if each != name), name]}
        with self._notes.transaction() as transaction:
            transaction.put("names", f"{self._database.address} {project.shared_key}", record)

    def _rename(self, old: str, new: str) -> None:
        """Move a project's records, unless the new name has some of its own."""
        if not (names := self.data_sets(old)):
            return
        with self._database.writing(DataSet(old, "")) as session:
            for name in names:
                session.lock(DataSet(old, name))
            session.query(_tables.RENAME, {"project": escape(old), "to": escape(new)})
        if self.data_sets(old) and not self.data_sets(new):
            raise GuidanceError("STORE_UNAVAILABLE", f"{old} could not become {new}. Try again.")


def _tag(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=_tables.TAG // 2).hexdigest()


def _listed_name(project: Project, services: Services) -> str | None:
    chosen = services.get(Settings).projects
    listed = {_key_of(folder, project): _tidy(name) for folder, name in chosen.items()}
    if not listed:
        return None
    return listed.get(project.shared_key) or _inside(project, listed.get(_top(project).shared_key))


def _claim(project: Project, services: Services) -> str | None:
    return _repository(project.repository, services).name() if project.repository else None


def _top(project: Project) -> Project:
    return attrs.evolve(project, root=project.repository) if project.repository else project


def _inside(project: Project, name: str | None) -> str | None:
    """From a repository's name, give that of a project in it."""
    if name and project.repository and project.root != project.repository:
        return f"{name}//{project.root.relative_to(project.repository).as_posix()}"
    return name or None


def _provisional(name: str, project: Project, services: Services) -> bool:
    """Whether records move on from a name. Never from a remote's: the new one may be a fork."""
    if name.startswith(COMMIT) and project.repository:
        return _repository(project.repository, services).holds(name.partition("//")[0])
    return name.startswith(_FOLDER)


def _repository(top: Path, services: Services) -> Repository:
    return services.keep((Repository, top), lambda: Repository(top), idle=3600)


def _tidy(name: str) -> str:
    """Accept a name as `diagnose` shows it, or a remote's URL."""
    name = name.strip()
    if not name.startswith((COMMIT, _FOLDER)):
        name = normalize(name) or name
    repository, divider, inside = name.partition("//")
    return repository.lower() + divider + inside


def _key_of(folder: str, like: Project) -> str:
    if not (path := Path(folder).expanduser()).is_absolute():
        raise GuidanceError(
            "INVALID_CONFIG", f"postgres.projects: '{folder}' is relative. Give an absolute folder."
        )
    return attrs.evolve(Project.at(path), data=like.data).shared_key


def _home_id(notes: Store) -> str:
    with notes.transaction() as transaction:
        record = transaction.get("home", "id") or {"format": 1, "id": secrets.token_hex(6)}
        transaction.put("home", "id", record)
    return str(record["id"])
