"""Which content counts as text that a person wrote."""

from __future__ import annotations

from .._languages import MAX_SOURCE_BYTES

HUGE = f"over {MAX_SOURCE_BYTES:,} bytes"
BINARY = "binary"
NOT_UTF8 = "not UTF-8"
_MINIFIED_BYTES = 5_000
_MINIFIED_LINE = 1_000


def unfit(content: bytes) -> str:
    """Say why content is not indexed, or nothing if it is."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        return f"{NOT_UTF8} (UTF-16)"
    if b"\0" in content[:8_000]:
        return BINARY
    if len(content) > MAX_SOURCE_BYTES:
        return HUGE
    if len(content) > max(_MINIFIED_BYTES, _MINIFIED_LINE * (content.count(b"\n") + 1)):
        return "minified"
    return ""


def encoding_fault(content: bytes) -> str:
    """Say so if some bytes of a text cannot be shown. The rest of it is still used."""
    try:
        content.decode()
    except UnicodeDecodeError:
        return NOT_UTF8
    return ""


def with_line_feeds(content: bytes) -> bytes:
    """Turn carriage returns into line feeds, if they alone end the lines."""
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def decode(content: bytes) -> str:
    """Give the text, with a mark for each byte that is not UTF-8."""
    return content.decode("utf-8-sig", "replace")


def split_lines(text: str) -> list[str]:
    """Split at line feeds alone, as editors, git and the parser count lines."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
