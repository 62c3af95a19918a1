"""Which project a caller is in, judged by nothing that the project itself can say.

A remote's URL or a root commit would be the same in every clone, but any folder can ship those.
So clones are one project only where the user's own settings give them one name, or where a team's
store, which has its own check, takes them for one. There, each clone lists its key under the
project, and is offered the patterns of every key in that list.
"""

from __future__ import annotations

import contextlib
import hashlib
import secrets
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, Location, Project, Record, Services, Store, Stores

from ._pattern import Origin, Pattern
from ._settings import Settings

_MEMBERS = "members"


@attrs.frozen
class Identity:
    """The caller's project.

    Attributes:
        keys: Those of its patterns. New ones get the first. Empty with no project.
        confined: The caller may see nothing of other projects, even by asking.
        project: The caller's project, which knows the files that are hidden from it.
    """

    name: str = ""
    keys: tuple[str, ...] = ()
    confined: bool = False
    project: Project | None = attrs.field(default=None, eq=False)

    def origin(self, tech_stack: str) -> Origin:
        """Give the origin of a pattern that is learned here."""
        return Origin(tech_stack, self.keys[0] if self.keys else "", self.name)

    def own(self, pattern: Pattern) -> Pattern | None:
        """Give a pattern with nothing of other projects in it, or None if it is only theirs."""
        origins = tuple(each for each in pattern.origins if each.project in self.keys)
        # What the hooks of the server's own user have observed is not for its guests.
        if not origins or (self.confined and pattern.observed) or self._tells_too_much(pattern):
            return None
        # A merged fix keeps its first project's error, whose paths and frames are not ours.
        error = pattern.error if origins[0] == pattern.origins[0] else " ".join(pattern.signature)
        return attrs.evolve(pattern, origins=origins, error=error)

    def visible(self, pattern: Pattern) -> Pattern | None:
        """Give as much of a pattern as the caller may ask for."""
        if self.confined:
            return self.own(pattern)
        return None if self._tells_too_much(pattern) else pattern

    def _tells_too_much(self, pattern: Pattern) -> bool:
        """Whether it was observed, and names or quotes a file that is hidden from the caller."""
        if not pattern.observed or self.project is None:
            return False
        return self.project.hides_any_in(f"{pattern.error}\n{pattern.code}")


def identify(services: Services) -> Identity:
    """Give the identity of the caller's project, which its worktrees share."""
    own = _own_identity(services)
    members = _members(services.get(Settings).store, services)
    listed = sorted(members.changes(_MEMBERS).records) if members else []
    return attrs.evolve(
        own, keys=tuple(dict.fromkeys([*own.keys, *listed])), project=services.project
    )


def share(backend: str, services: Services) -> None:
    """Have teammates on a shared store offered the patterns that this clone has learned."""
    if members := _members(backend, services):
        keys = [key for key in _own_identity(services).keys if not members.get(_MEMBERS, key)]
        if keys:
            with members.transaction() as transaction:
                for key in keys:
                    transaction.put(_MEMBERS, key, {"format": 1})


def project_part(record: Record, services: Services) -> Record | None:
    """Give a stored pattern with nothing of other projects in it, or None."""
    with contextlib.suppress(ValueError):
        own = _own_identity(services).own(Pattern.from_record(record).redacted())
        return own.to_record() if own else None
    return None


def _members(backend: str, services: Services) -> Store | None:
    """Open the list of the project's clones; None if the store is not shared with this one."""
    stores = services.get(Stores)
    if services.project is None or not stores.backend(backend, "patterns").shared:
        return None
    try:
        return stores.open(Location("pattern-members", services.project, private=True), backend)
    except GuidanceError as error:
        if error.code != "NOT_JOINED":
            raise
        services.note(f"Patterns are not shared with the team here. {error.message}")
        return None


def _own_identity(services: Services) -> Identity:
    confined = services.caller.confined
    if (project := services.project) is None:
        return Identity(confined=confined)
    shared_key = project.shared_key
    # In a team's store, two people's unrelated projects may both be at /workspace.
    salt = services.keep((Identity, "salt"), lambda: _salt(services))
    local = "local:" + hashlib.blake2b(f"{salt}{shared_key}".encode(), digest_size=8).hexdigest()
    for folder, name in services.get(Settings).projects.items():
        if _project_at(folder).shared_key == shared_key and name.strip():
            return Identity(name.strip(), (f"named:{name.strip().casefold()}", local), confined)
    return Identity(project.root.name, (local,), confined)


def _project_at(folder: str) -> Project:
    path = Path(folder).expanduser()
    if not path.is_absolute():
        raise GuidanceError(
            "INVALID_CONFIG", f"patterns.projects: '{folder}' is relative. Give an absolute folder."
        )
    return Project.at(path)


def _salt(services: Services) -> str:
    store = services.get(Stores).open(Location("patterns-local", private=True))
    with store.transaction() as transaction:
        if (record := transaction.get("identity", "salt")) is None:
            record = {"format": 1, "value": secrets.token_hex(16)}
            transaction.put("identity", "salt", record)
    return str(record["value"])
