"""Keeps secrets out of the log and the graph."""

from __future__ import annotations

import re
from typing import Any

from agent_guidance import redact

_URI_PASSWORD = re.compile(rb"://[^\s:/@'\"]{0,200}:([^\s/@'\"]{1,200})@")
# One pattern for each name, as `re` finds a leading literal far faster than an alternation.
_ASSIGNED = rb"""(?:[_-]?key)?["']?[ \t]*(?::=|=>|[:=])[ \t]*"""
_VALUE = rb"""(?:["']([^\s"']{6,500})["']|([\w+/=!@#-]{8,500})(?=[ \t]*(?:\r?\n|\Z)))"""
_LITERALS = [
    re.compile(name + _ASSIGNED + _VALUE)
    for name in (
        b"passw(?:or)?d",
        b"secret",
        b"token",
        b"api[_-]?key",
        b"access[_-]?key",
        b"private[_-]?key",
    )
]
_PLACEHOLDER = re.compile(
    rb"^[$%{<\[]|[{<]|^(.)\1*$|\.\.\.|xxx|change.?me|example|placeholder|your|dummy|redacted"
    rb"|^(?:pass(?:word)?|secret|token)$"
)


def scrub(text: str, *, code: bool) -> str:
    """Redact tokens, passwords in URIs, and literals given to secret-like names."""
    raw = redact(text).encode()
    lowered = raw.lower()
    found = [(*each.span(1), b"uri-password") for each in _URI_PASSWORD.finditer(lowered)]
    for pattern in _LITERALS:
        for each in pattern.finditer(lowered):
            # In code, a value with no quotes and no digit is the name of a variable.
            if each[1] or not code or re.search(rb"\d", each[2]):
                found.append((*each.span(1 if each[1] else 2), b"secret"))
    parts, done = [], 0
    for start, end, kind in sorted(found):
        if start >= done and not _PLACEHOLDER.search(lowered[start:end]):
            parts += [raw[done:start], b"[redacted:%s]" % kind]
            done = end
    return b"".join([*parts, raw[done:]]).decode()


def scrub_item(item: dict[str, Any]) -> dict[str, Any]:
    """Redact unmistakable tokens in all that an item says; its id and hashes stay as sent."""
    said = ("title", "uri", "props", "body", "fragments")
    return item | {key: _everywhere(item[key]) for key in said if key in item}


def _everywhere(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _everywhere(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_everywhere, value))
    return redact(value) if isinstance(value, str) else value
