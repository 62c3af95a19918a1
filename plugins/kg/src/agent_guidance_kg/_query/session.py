"""Records how sensitive an agent's session has become.

A session takes the highest label of anything that it has read, so its label never falls.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from agent_guidance import Caller, write_atomic

from .._config.harness import Harness
from .._config.home import Home, lock, read_json
from .._config.labels import Label
from .._sync import audit
from ..protocol import digest


class Session:
    """A caller's session: the client's own, or else its MCP connection. A command has none."""

    def __init__(self, home: Home, caller: Caller) -> None:
        self._id = caller.session or caller.env.get("CLAUDE_CODE_SESSION_ID", "")
        self._id = self._id or (caller.id if caller.interface == "mcp" else "")
        name = re.sub(r"[^\w-]", "_", self._id, flags=re.ASCII)[:100]
        if name != self._id:
            name += "-" + digest(os.fsencode(self._id).hex())[-12:]
        self._path = home.path / "sessions" / f"{name}.json"

    def label(self) -> dict[str, Any] | None:
        """Give the label, if the session has been shown anything."""
        if not (self._id and self._path.exists()):
            return None
        with self._lock():
            saved = read_json(self._path)
        keys = "level", "location", "integrity", "projects", "results_read"
        return {key: saved.get(key) for key in keys}

    def add(self, harness: Harness, label: Label) -> None:
        """Raise the session's label to that of an answer, if it is lower."""
        if not self._id:
            return
        policy, shown = harness.policy, harness.policy.show(label)
        with self._lock():
            old = read_json(self._path)
            new = {
                "level": _higher(policy.levels, old.get("level"), shown["level"]),
                "location": _higher(policy.locations, old.get("location"), shown["location"]),
                "integrity": max(old.get("integrity", "T"), shown["integrity"]),
                "projects": sorted({*old.get("projects", ()), harness.project}),
            }
            counts = {"results_read": old.get("results_read", 0) + 1, "last_updated": audit.now()}
            text = json.dumps({"v": 1, "session_id": self._id, **new, **counts})
            if new.items() <= old.items() and len(text) >= self._path.stat().st_size:
                _overwrite(self._path, text)
            else:
                write_atomic(self._path, text, mode=0o600)

    def _lock(self) -> AbstractContextManager[object]:
        return lock(self._path.with_name(".lock"))


def _higher(names: tuple[str, ...], old: str | None, new: str) -> str:
    """A name from another project's policy is unknown here, and so ranks highest."""
    if old is None:
        return new
    return max(old, new, key=names.index) if old in names else old


def _overwrite(path: Path, text: str) -> None:
    """Only the count has changed, which is not worth a flush on every call."""
    with path.open("r+b", buffering=0) as file:
        file.write(text.encode())
