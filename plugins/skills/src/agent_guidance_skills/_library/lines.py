"""The lines that several replies share."""

from __future__ import annotations

from typing import Any

from .._reading.entry import Entry
from .service import Library, Match

_UNREADABLE_SHOWN = 5


def line(entry: Entry, detail: str = "", width: int = 220) -> str:
    """Write an entry as a hit of a list."""
    marks = [detail or entry.category]
    if entry.kind != "skill":
        marks.append(entry.kind)
    if entry.origin != "catalog":
        marks.append(f"from {entry.origin}")
    text = entry.description
    if len(text) > width:
        text = text[:width].rpartition(" ")[0] + " …"
    return f"- {entry.id} ({'; '.join(marks)}) {text}".rstrip()


def match_data(match: Match) -> dict[str, Any]:
    """Give a match as JSON values."""
    entry = match.entry
    return {
        "id": entry.id,
        "origin": entry.origin,
        "phase": entry.phase,
        "description": entry.description,
        "relevance": round(match.relevance, 3),
        "reason": match.reason,
    }


def unreadable_lines(library: Library, most: int = _UNREADABLE_SHOWN) -> list[str]:
    """Name the files that were passed over."""
    lines = [f"Unreadable: {path}: {cause}." for path, cause in library.unreadable.items()]
    if len(lines) > most:
        lines[most:] = [f"{len(lines) - most} more are unreadable: see diagnose."]
    return lines
