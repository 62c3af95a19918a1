"""The bearer tokens of the HTTP server. Each stands for one person or agent, its holder."""

from __future__ import annotations

import hashlib
import re
import secrets
import time
from collections.abc import Mapping, Sequence

import attrs

from ..._app.app import App
from ..._errors import GuidanceError
from ..._settings.declare import variable
from ..._settings.tables import HttpSettings
from ..._stores.protocol import Location, Record, Store, Stores, Transaction

_NAME = re.compile(r"[A-Za-z0-9][\w.@-]{0,63}", re.ASCII)
_TOKENS, _FIRSTS = "tokens-1", "first-tokens-1"
# A release that knows no limits looks a token up by its digest alone, and so refuses these.
_LIMITED = "limited-"
_SHORTEST = 16


@attrs.frozen
class Holder:
    """Who has a token, and what it allows.

    Attributes:
        owner: The name, with a suffix if an earlier token had that name. See `Caller.owner`.
        projects: The short names of those in reach; empty for all that are served.
    """

    name: str
    owner: str
    projects: tuple[str, ...] = ()
    read_only: bool = False


class Tokens:
    """The tokens, of which only hashes are stored. A change takes effect with the next request."""

    def __init__(self, app: App) -> None:
        chosen = app.config.load(HttpSettings, app.caller.env)
        self.backend = chosen.store
        self._app = app
        self._given = {digest(token): name for name, token in chosen.tokens.items()}
        self._seen: dict[str, Holder] = {}
        lengths = map(len, chosen.tokens.values())
        if len(self._given) < len(chosen.tokens) or min(lengths, default=_SHORTEST) < _SHORTEST:
            raise GuidanceError(
                "INVALID_CONFIG",
                f"Each of http.tokens needs {_SHORTEST} characters or more, and must be unique.",
            )
        self._store: Store = app.services().get(Stores).open(Location("http-tokens"), self.backend)

    def holder(self, hashed: str) -> Holder | None:
        """Give the holder of the token with this digest."""
        if name := self._given.get(hashed):
            if hashed not in self._seen:
                with self._store.transaction() as write:
                    owner = _owner(write, name, hashed)
                self._seen[hashed] = Holder(name, owner)
            return self._seen[hashed]
        for id_ in (hashed, _LIMITED + hashed):
            if record := self._store.get(_TOKENS, id_):
                self._seen[hashed] = _holder(record)
                return self._seen[hashed]
        return None

    def last_name(self, hashed: str) -> str:
        """Name a token for the log, without asking the store."""
        return self._seen[hashed].name if hashed in self._seen else "-"

    def describe(self) -> list[str]:
        """Give a line for each token: its name, then its limits."""
        lines = set(self._given.values())
        for holder in self._all().values():
            projects = [f"projects: {', '.join(holder.projects)}"] if holder.projects else []
            access = ["read-only"] if holder.read_only else []
            lines.add("  ".join([holder.name, *projects, *access]))
        return sorted(lines)

    def add(self, name: str, projects: Sequence[str] = (), *, read_only: bool = False) -> str:
        """Make a token, which is never shown again."""
        if not _NAME.fullmatch(name):
            raise GuidanceError(
                "INVALID_ARGUMENT", "A token's name has up to 64 of A-Z a-z 0-9 _ . @ -."
            )
        token = secrets.token_urlsafe(32)
        hashed = digest(token)
        with self._store.transaction() as write:
            if name in (*self._given.values(), *(each.name for each in self._all().values())):
                raise GuidanceError("DUPLICATE", f"'{name}' has a token. Remove it first.")
            record = {"name": name, "made": int(time.time()), "owner": _owner(write, name, hashed)}
            if projects or read_only:
                limits = {"projects": list(projects), "read_only": read_only}
                write.put(_TOKENS, _LIMITED + hashed, record | limits)
            else:
                write.put(_TOKENS, hashed, record)
        return token

    def remove(self, name: str) -> None:
        """Withdraw a token."""
        with self._store.transaction() as write:
            ids = [id_ for id_, holder in self._all().items() if holder.name == name]
            for id_ in ids:
                _owner(write, name, id_.removeprefix(_LIMITED))
                write.delete(_TOKENS, id_)
        if name in self._given.values():
            source = variable("http", "tokens")
            if not self._app.caller.env.get(source):
                source = f"[http.tokens] in {self._app.config.user_file}"
            raise GuidanceError(
                "INVALID_ARGUMENT",
                f"A token of '{name}' comes from {source}, and still works. To revoke it, take it "
                "out there, and restart the server.",
            )
        if not ids:
            raise GuidanceError("NOT_FOUND", f"No token is called '{name}'. See `tokens list`.")

    def _all(self) -> Mapping[str, Holder]:
        records = self._store.changes(_TOKENS).records
        return {id_: _holder(record) for id_, record in records.items() if record}


def digest(token: str) -> str:
    """Give the hash by which a token is known."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _holder(record: Record) -> Holder:
    name, projects = record["name"], tuple(record.get("projects", ()))
    return Holder(name, record.get("owner") or name, projects, record.get("read_only", False))


def _owner(write: Transaction, name: str, hashed: str) -> str:
    """Only the first token of a name owns the bare name, so that a later one inherits nothing."""
    if (first := write.get(_FIRSTS, name)) is None:
        write.put(_FIRSTS, name, first := {"digest": hashed})
    return name if first["digest"] == hashed else f"{name}#{digest(hashed)[:6]}"
