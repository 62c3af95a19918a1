"""Shows a record's text on one line."""

from __future__ import annotations

from agent_guidance import redact


def short(text: str, limit: int = 100) -> str:
    """Fit text on one line, with no secret in it and no character that could steer a terminal."""
    text = redact(text)
    line = " ".join(text[: 4 * limit].split())
    if not line.isprintable():
        line = "".join(c if c.isprintable() or c in "\u200c\u200d" else "\ufffd" for c in line)
    return line if len(line) <= limit and len(text) <= 4 * limit else f"{line[: limit - 1]}…"
