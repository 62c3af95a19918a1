"""Keeps what one caller was told from a reader who may see less of the project.

Recorded text cannot be sorted by the files that it came from. So each piece is stored with the
name of its caller's *clearance*, and shown only to a reader who has the same one or sees all.
"""

from __future__ import annotations

import hashlib

import attrs
from agent_guidance import GuidanceError, SectionRequest, Services

_UNKNOWN = "unknown"


@attrs.frozen
class Clearance:
    """How much of a project a caller may see.

    Attributes:
        name: Equal for callers who see the same. Empty if nothing in the project is labelled.
        sees_all: Nothing is hidden from this caller.
    """

    name: str
    sees_all: bool

    @classmethod
    def of(cls, services: Services) -> Clearance:
        """Ask the project which files it hides, and the sections of `clearance` for the rest."""
        try:
            view = services.project.view if services.project else ""
            asked = services.app.sections("clearance")
            parts = [part for each in asked if (part := each.function(SectionRequest(), services))]
        except GuidanceError:  # The labels cannot be read.
            return cls(_UNKNOWN, services.caller.terminal)
        text = view + "".join(part.text for part in parts)
        name = text and hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
        return cls(name, not view and all(part.data["sees_all"] for part in parts))

    def covers(self, recorded: str) -> bool:
        """Whether this caller may read what was recorded at the clearance of that name."""
        return self.sees_all or recorded == self.name != _UNKNOWN
