"""The signature and the documentation of a definition."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ._facts import Symbol

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST_SIGNATURE = 240
_LONGEST_DOC = 300
_ANNOTATIONS = re.compile(r"\A(?:(?:@(?!interface)[\w.]+(?:\([^()]*\))?|\[[^\]]*\])\s+)+")
_DOCSTRING = re.compile(rb"""\s*+(?:#.*+\s*+)*+[rRuU]?("{3}|'{3})((?s:.*?))(?:\1|\Z)""")
_COMMENT = re.compile(rb"\s*(?://|/\*|\*(?:\s|/|$)|#(?:\s|$))")
_MARKER = re.compile(rb"\s*(?:@\w|#\[|\[[A-Z].*\]\s*$)")
_DECORATION = re.compile(r"(?m)^[ \t]*(?://+!?|/\*+!?|\*+(?!/)|#+)|(?<!\*)\*++/|</?summary>")
_LICENCE = re.compile(r"(?i)copyright|licen[sc]e|frozen_string|go:build|eslint|coding[:=]")
_PARAGRAPH = re.compile(r"\n\s*\n|\n\s*(?:@|<param|<typeparam)")


def _gist(raw: bytes, *, comment: bool) -> str:
    text = raw[:4_000].decode(errors="replace")
    text = _DECORATION.sub("", text) if comment else text
    return " ".join(_PARAGRAPH.split(text.strip(), 1)[0].split())[:_LONGEST_DOC]


def file_doc(source: bytes) -> str:
    """Give the gist of a file's docstring, or of its first comment that is no licence."""
    if found := _DOCSTRING.match(source, 0, 4_000):
        return _gist(found[2], comment=False)
    for block in re.split(rb"\n\s*\n", source[:4_000].lstrip())[:3]:
        lines = [line for line in block.split(b"\n") if _COMMENT.match(line)]
        if not _COMMENT.match(block):
            break
        if not _LICENCE.search(block.decode(errors="replace")):
            return _gist(b"\n".join(lines), comment=True)
    return ""


def describe(
    name: str, kind: str, node: Node, named: Node, inner: Node, source: bytes, lines: list[bytes]
) -> Symbol:
    """Make the symbol for `node`, whose name is `named` and whose body is that of `inner`."""
    start, (top, _), (bottom, column) = node.start_byte, node.start_point, node.end_point
    row = named.start_point[0]
    body = inner.child_by_field_name("body") if kind != "constant" else None
    body = body or next((c for c in inner.named_children[-1:] if c.type.endswith("_body")), None)
    line_end = source.find(b"\n", named.end_byte)
    stop = min(node.end_byte, line_end) if line_end >= 0 else node.end_byte
    doc = ""
    if body:
        before = body.prev_sibling
        while before and before.is_extra:
            before = before.prev_sibling
        stop = before.end_byte if before else body.start_byte
        if found := _DOCSTRING.match(source, body.start_byte, body.start_byte + 1_000):
            doc = _gist(found[2], comment=False)
    head = source[start : min(stop, start + 2_000)]
    signature = _ANNOTATIONS.sub("", " ".join(head.decode(errors="replace").split()))
    signature = signature.replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" {:;")
    if len(signature) > _LONGEST_SIGNATURE:
        signature = signature[:_LONGEST_SIGNATURE] + "…"

    first = top
    wrapper = node.parent if top and lines[top - 1].strip()[-1:] in (b")", b"]") else None
    if wrapper and wrapper.type == "decorated_definition":
        first = wrapper.start_point[0]
    while first and _MARKER.match(lines[first - 1]):
        first -= 1
    below = first
    while first and _COMMENT.match(lines[first - 1]):
        first -= 1
    doc = doc or (_gist(b"\n".join(lines[first:below][:20]), comment=True) if first < below else "")
    last = max(row + 1, bottom + bool(column))
    head_line = min(max(row, top + head.count(b"\n")) + 1, last)
    return Symbol(name, kind, row + 1, last, first + 1, head_line, signature, doc)
