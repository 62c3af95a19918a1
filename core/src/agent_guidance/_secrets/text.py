"""Redacts or refuses text that holds a secret."""

from __future__ import annotations

from .._errors import GuidanceError
from .credentials import find_credentials
from .tokens import find_tokens


def _secrets(text: str) -> list[tuple[int, int, str]]:
    """Give each secret's start, end and kind, in order. Of two at one place, a token is first."""
    return sorted([*find_tokens(text), *find_credentials(text)], key=lambda found: found[0])


def find_secret(text: str) -> tuple[str, int] | None:
    """Give the kind and line number of the first secret in the text, if it holds one."""
    for start, _, kind in _secrets(text):
        return kind, text.count("\n", 0, start) + 1
    return None


def refuse_secret(name: str, text: str) -> None:
    """Raise `SECRET` if an argument that is about to be stored holds a secret."""
    text.encode()  # Half a surrogate pair is refused too: no UTF-8 file can hold it.
    if found := find_secret(text):
        raise GuidanceError(
            "SECRET",
            f"'{name}' holds a secret ({found[0]}) on line {found[1]}. Nothing was stored: "
            "replace the value with a placeholder, such as <password> or ${VARIABLE}.",
        )


def redact(text: str) -> str:
    """Replace each secret by `[redacted:<kind>]`, keeping line numbers true.

    Secrets are well-known tokens, private keys, passwords in URLs and headers, and credential-like
    values given to credential-like names. Placeholders and variables are left alone.
    """
    parts, done = [], 0
    for start, end, kind in _secrets(text):
        if start >= done:
            parts += [text[done:start], f"[redacted:{kind}]"]
        parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join([*parts, text[done:]])
