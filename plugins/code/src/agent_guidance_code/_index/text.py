"""Decides which content is text, and which of that a person wrote."""

from __future__ import annotations

import codecs

from .._languages import MAX_SOURCE_BYTES

HUGE = f"over {MAX_SOURCE_BYTES:,} bytes"
BINARY = "binary"
MINIFIED = "minified"
NOT_UTF8 = "not UTF-8"
HEAD_BYTES = 8_000
UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
_MINIFIED_BYTES = 5_000
_MINIFIED_LINE = 1_000
_MINIFIED_STATEMENT = 200


def is_binary(content: bytes) -> bool:
    """Tell it by the start of the content. A stray NUL, as in a string of code, is not enough."""
    head = content[:HEAD_BYTES]
    if b"\0" not in head:
        return False
    return head.count(0) * 50 > len(head) or "\ufffd" in head.decode(errors="replace")[:-1]


def unfit(content: bytes) -> str:
    """Say why content is not parsed or ranked, or nothing if it is."""
    if is_binary(content):
        return BINARY
    if len(content) > MAX_SOURCE_BYTES:
        return HUGE
    if len(content) > max(_MINIFIED_BYTES, _MINIFIED_LINE * (content.count(b"\n") + 1)):
        # A long line of data, such as a table or an embedded image, holds no statements.
        statements = sum(map(content.count, (b";", b"){", b"=>")))
        return MINIFIED if statements * _MINIFIED_STATEMENT > len(content) else ""
    return ""


def encoding_fault(content: bytes) -> str:
    """Say so if some bytes of a text cannot be shown. The rest of it is still used."""
    try:
        content.decode()
    except UnicodeDecodeError:
        return NOT_UTF8
    return ""


def with_line_feeds(content: bytes) -> bytes:
    """Give UTF-16 as UTF-8, and carriage returns as line feeds if they alone end the lines."""
    if content.startswith(UTF16_MARKS):
        content = content.decode("utf-16", "replace").encode()
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def decode(content: bytes) -> str:
    """Give the text, with a mark for each byte that is not UTF-8."""
    return content.decode("utf-8-sig", "replace")


def split_lines(text: str) -> list[str]:
    """Split at line feeds alone, as editors, git and the parser count lines."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
