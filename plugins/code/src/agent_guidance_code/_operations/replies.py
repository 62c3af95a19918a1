"""What the replies of several operations share."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_guidance import GuidanceError, Pager, Services, counted, redact

MAX_QUERY = 20_000
# Git also repeats a line in a hunk's heading.
_KEY_LINE = re.compile(
    r"(?m)^([ \t+-]{0,16}|@@ [\d ,+-]+ @@ )"
    r"(?=\S{0,76}[a-z])(?=\S{0,76}[A-Z])(?=\S{0,76}\d)[A-Za-z0-9+/=]{64,76}\r?$"
)


def first(services: Services, entries: Sequence[str], limit: int, noun: str) -> list[str]:
    """Give up to `limit` entries, and then a line with the handle of the rest."""
    if len(entries) <= limit:
        return list(entries)
    handle = services.get(Pager).hold("\n".join(entries[limit:]))
    return [*entries[:limit], Pager.marker(counted(len(entries) - limit, f"more {noun}"), handle)]


def redact_excerpt(text: str) -> str:
    """Redact part of a file, which may start inside a private key, past the line that says so."""
    return _KEY_LINE.sub(r"\1[redacted:base64]", redact(text))


def required(query: str) -> str:
    """Give a query without the space around it, or refuse an empty or endless one."""
    if not query.strip() or len(query) > MAX_QUERY:
        raise GuidanceError("INVALID_ARGUMENT", f"'query' needs 1 to {MAX_QUERY:,} characters.")
    return query.strip().encode(errors="replace").decode()
