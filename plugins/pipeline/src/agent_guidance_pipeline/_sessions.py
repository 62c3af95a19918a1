"""Remembers which sessions have had a briefing, so that later ones can leave out the basics."""

from __future__ import annotations

import threading
from pathlib import Path

from agent_guidance import Services

_MOST_SESSIONS = 1_000


class BriefedSessions:
    """Kept in memory only: when in doubt, a session gets the whole briefing again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen: dict[tuple[Path | None, str], None] = {}

    def __contains__(self, services: Services) -> bool:
        # Over HTTP, one connection may stand for every agent that uses a token.
        return not services.caller.confined and _key(services) in self._seen

    def add(self, services: Services) -> None:
        """Note that the caller has had a briefing for its project."""
        with self._lock:
            self._seen[_key(services)] = None
            if len(self._seen) > _MOST_SESSIONS:
                del self._seen[next(iter(self._seen))]

    def forget(self, services: Services) -> None:
        """Start afresh in the caller's project.

        An agent that is new, or whose context was compacted, keeps its connection, and a hook
        cannot tell which connection that is.
        """
        root, _ = _key(services)
        with self._lock:
            self._seen = {key: None for key in self._seen if key[0] != root}


def _key(services: Services) -> tuple[Path | None, str]:
    return services.project.root if services.project else None, services.caller.id
