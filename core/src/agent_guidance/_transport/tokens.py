"""The bearer tokens of the HTTP transport. A token's name is its client's identity."""

from __future__ import annotations

import hashlib
import re
import secrets
import time

from .._app.app import App
from .._errors import GuidanceError
from .._settings.tables import HttpSettings
from .._stores.protocol import Location, Stores

_COLLECTION = "tokens-1"
_SHORTEST = 16


class Tokens:
    """The clients' tokens, stored only as hashes. A change takes effect with the next request."""

    def __init__(self, app: App) -> None:
        self._store = app.services().get(Stores).open(Location("http-tokens"))
        given = app.config.load(HttpSettings, app.caller.env).tokens
        self._given = {_digest(token): name for name, token in given.items()}
        if len(self._given) < len(given) or any(len(token) < _SHORTEST for token in given.values()):
            raise GuidanceError(
                "INVALID_CONFIG",
                f"Each of http.tokens needs {_SHORTEST} characters or more, and no twin.",
            )

    def holder(self, token: str) -> str | None:
        """Name the client that a token belongs to."""
        digest = _digest(token)
        return self._given.get(digest) or (self._store.get(_COLLECTION, digest) or {}).get("name")

    def names(self) -> list[str]:
        """Name every client that has a token."""
        return sorted({*self._given.values(), *self._stored().values()})

    def add(self, name: str) -> str:
        """Make a client's token, which is never shown again."""
        if not re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,63}", name, re.ASCII):
            raise GuidanceError(
                "INVALID_ARGUMENT", "A client's name has up to 64 of A-Z a-z 0-9 _ . @ -."
            )
        token = secrets.token_urlsafe(32)
        with self._store.transaction() as write:
            if name in self.names():
                raise GuidanceError("DUPLICATE", f"'{name}' has a token. Remove it first.")
            write.put(_COLLECTION, _digest(token), {"name": name, "made": int(time.time())})
        return token

    def remove(self, name: str) -> None:
        """Withdraw a client's token."""
        with self._store.transaction() as write:
            digest = next((digest for digest, held in self._stored().items() if held == name), None)
            if digest is None:
                raise GuidanceError(
                    "NOT_FOUND", f"No stored token is called '{name}'. See `tokens list`."
                )
            write.delete(_COLLECTION, digest)

    def _stored(self) -> dict[str, str]:
        records = self._store.changes(_COLLECTION).records
        return {digest: record["name"] for digest, record in records.items() if record}


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
