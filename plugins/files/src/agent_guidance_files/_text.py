"""Shows a record's text on one line."""

from __future__ import annotations

from agent_guidance import printable, redact


def short(text: str, limit: int = 100) -> str:
    """Fit text on one line, with no secret in it and no character that could steer a terminal."""
    text = redact(text)
    line = printable(" ".join(text[: 4 * limit].split()), "\ufffd")
    return line if len(line) <= limit and len(text) <= 4 * limit else f"{line[: limit - 1]}…"
