"""The signature, parameters and documentation of a definition, and the arguments of a call."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_guidance import find_secret, redact

from .._facts import Symbol
from .._signatures import Arguments, Parameter

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST_SIGNATURE = 240
_LONGEST_DOC = 300
_LONGEST_READ = 4_000
_ANNOTATIONS = re.compile(r"\A(?:(?:@(?!interface)[\w.]++(?:\([^()]*+\))?|#?\[[^\]]*+\])\s++)++")
_DOCSTRING = re.compile(rb"""\s*+(?:#.*+\s*+)*+[rRuU]?("{3}|'{3})((?s:.*?))(?:\1|\Z)""")
_COMMENT = re.compile(rb"\A\s*+(?://|/\*|\*(?:\s|/|$)|#(?:\s|$)|--[\s-])")
_MARKER = re.compile(rb"\A\s*+(?:@\w|#\[|\[[A-Z].*\]\s*+$)")
_DECORATION = re.compile(r"(?m)^[ \t]*+(?://+!?|/\*+!?|\*++(?!/)|#+|--+)|(?<!\*)\*++/|</?summary>")
_LICENCE = re.compile(r"(?i)copyright|licen[sc]e|frozen_string|go:build|eslint|coding[:=]")
_PARAGRAPH = re.compile(r"\n[ \t]*+(?:\n|@|<param|<typeparam)")
_WORD = re.compile(r"\w++")
_DEFAULT = re.compile(r"=(?!>)")
_ONLY_NAMES = re.compile(rb"\([\w\s,*]*+\)")
_NOT_BY_POSITION = re.compile(rb"[=*#/:]|\.\.\.")
_arguments = functools.lru_cache(2_000)(Arguments)
_SPREAD = re.compile(rb"\*|\.\.\.")
_KEYWORD = re.compile(rb"(\w++)\s*+(?:=(?![=>])|:(?!:))")
# The types of node that grammars use for `*rest`, and for an argument that may have a name.
_SPREADS = frozenset({"list_splat", "dictionary_splat", "spread_element", "variadic_argument"})
_WRAPPED = frozenset({"keyword_argument", "argument", "value_argument"})


def _paragraph(raw: bytes, *, comment: bool) -> str:
    text = raw[:_LONGEST_READ].decode(errors="replace")
    text = _DECORATION.sub("", text) if comment else text
    return _PARAGRAPH.split(text.strip(), 1)[0]


def _gist(paragraph: str) -> str:
    return " ".join(paragraph.split())[:_LONGEST_DOC]


def file_doc(source: bytes) -> str:
    """Give the gist of a file's docstring, or of its first comment that is no licence."""
    if found := _DOCSTRING.match(source, 0, _LONGEST_READ):
        return _gist(redact(_paragraph(found[2], comment=False)))
    for block in re.split(rb"\n[ \t]*+\n\s*+", source[:_LONGEST_READ].lstrip())[:3]:
        lines = [line for line in block.split(b"\n") if _COMMENT.match(line)]
        if not _COMMENT.match(block):
            break
        if not _LICENCE.search(block.decode(errors="replace")):
            return _gist(redact(_paragraph(b"\n".join(lines), comment=True)))
    return ""


class Describer:
    """Makes the symbols of one file. They may hold secrets until they have been `redacted`."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._lines = source.split(b"\n")
        self._leads: dict[int, tuple[int, str]] = {}
        self._decorators: dict[int, int] = {}
        self._last_top = -1
        self._texts: list[tuple[str, str]] = []

    def symbol(
        self,
        name: str,
        kind: str,
        row: int,
        head: bytes,
        last: int,
        top: int,
        docstring: bytes | None = None,
        parameters: tuple[Parameter, ...] | None = None,
    ) -> Symbol:
        """Make a symbol that starts in the row `top` with `head`, and has its name in `row`."""
        if top not in self._leads:
            self._leads[top] = self._lead(top)
        first, doc = self._leads[top]
        doc = doc if docstring is None else _paragraph(docstring, comment=False)
        last = max(row + 1, last)
        head_line = min(max(row, top + head.count(b"\n")) + 1, last)
        self._texts.append((text := head.decode(errors="replace"), doc))
        lines = row + 1, last, first + 1, head_line
        return Symbol(name, kind, *lines, _signature(text), doc and _gist(doc), parameters)

    def node(
        self,
        name: str,
        kind: str,
        node: Node,
        named: Node,
        inner: Node,
        parameters: tuple[Parameter, ...] | None,
    ) -> Symbol:
        """Make the symbol for `node`, whose name is `named` and whose body is that of `inner`."""
        source, start, (bottom, column) = self._source, node.start_byte, node.end_point
        stop, docstring = min(node.end_byte, start + _LONGEST_READ), None
        if body := _body(inner) if kind != "constant" else None:
            begins = body.start_byte
            stop = min(
                stop, _head_end(inner, body, source[max(start, begins - _LONGEST_READ) : begins])
            )
            docstring = _DOCSTRING.match(source, begins, begins + 1_000)
        elif (line_end := source.find(b"\n", named.end_byte, stop)) >= 0:
            stop = line_end
        row, top, last = named.start_point[0], node.start_point[0], bottom + bool(column)
        doc = docstring[2] if docstring else None
        return self.symbol(name, kind, row, source[start:stop], last, top, doc, parameters)

    def redacted(self, symbols: Sequence[Symbol]) -> Sequence[Symbol]:
        """Given all the symbols that were made, in order, give them without secrets."""
        # One look at all the text is far quicker than one at each signature and comment.
        if not find_secret("\n\n".join([text for pair in self._texts for text in pair])):
            return symbols
        return [
            symbol._replace(signature=_signature(redact(head)), doc=_gist(redact(doc)))
            for symbol, (head, doc) in zip(symbols, self._texts, strict=True)
        ]

    def decorator(self, node: Node) -> None:
        """Note a decorator, which belongs to the definition below it."""
        self._decorators[node.end_point[0]] = node.start_point[0]

    def _lead(self, top: int) -> tuple[int, str]:
        """Give the row where the decorators and comment above a row start, and its paragraph."""
        lines, floor, self._last_top = self._lines, min(self._last_top + 1, top), top
        first = below = top
        while first > floor:
            if first - 1 in self._decorators:
                first = below = self._decorators[first - 1]
            elif first == below and _MARKER.match(lines[first - 1]):
                first = below = first - 1
            elif _COMMENT.match(lines[first - 1]):
                first -= 1
            else:
                break
        rows = range(first, below if first < below else top)
        comment = [lines[row] for row in rows[:20] if _COMMENT.match(lines[row])]
        return first, _paragraph(b"\n".join(comment), comment=True) if comment else ""


def _head_end(node: Node, body: Node, head: bytes) -> int:
    """Give where a signature ends, before any comments between it and the body."""
    begins = body.start_byte
    if b"#" not in head and b"/" not in head and b"--" not in head:
        return begins - len(head) + len(head.rstrip())
    ends = (each.end_byte for each in node.children if not each.is_extra)
    return max((end for end in ends if end <= begins), default=begins)


def _body(node: Node) -> Node | None:
    if body := node.child_by_field_name("body"):
        return body
    last = node.named_child(node.named_child_count - 1) if node.named_child_count else None
    return last if last and last.type.endswith(("_body", "do_block")) else None


def _signature(head: str) -> str:
    text = " ".join(head.split())
    text = _ANNOTATIONS.sub("", text) if text.startswith(("@", "#", "[")) else text
    text = text.replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" {:;")
    return text[:_LONGEST_SIGNATURE] + "…" if len(text) > _LONGEST_SIGNATURE else text


def read_parameters(
    node: Node, source: bytes, *, name_last: bool, method: bool
) -> tuple[Parameter, ...]:
    """Read a list of parameters from the text between its commas."""
    if _ONLY_NAMES.fullmatch(source, node.start_byte, node.end_byte):
        listed = source[node.start_byte + 1 : node.end_byte - 1]
        return _parameters(tuple(listed.split(b",")), name_last, method)
    texts, text = [], b""
    for child in node.children if node.child_count else [node]:
        kind, start = child.type, child.start_byte
        if kind in (",", ")"):
            texts.append(text)
            text = b""
        elif len(names := child.children_by_field_name("name")) > 1:
            # In `a, b int`, the names share a type.
            texts += [source[each.start_byte : each.end_byte] for each in names]
        elif kind != "(" and not child.is_extra:
            text += b" " + source[start : min(child.end_byte, start + 300)]
    return _parameters((*texts, text), name_last, method)


@functools.lru_cache(5_000)
def _parameters(texts: tuple[bytes, ...], name_last: bool, method: bool) -> tuple[Parameter, ...]:
    found: list[Parameter] = []
    by_name = False
    for raw in texts:
        text = _ANNOTATIONS.sub("", raw.decode(errors="replace").strip())
        head, *default = _DEFAULT.split(text, 1)
        before, colon, _ = ("", "", "") if name_last else head.partition(":")
        words = _WORD.findall(before if colon else head)
        if text == "/":
            found = [e._replace(kind="position") if e.kind == "plain" else e for e in found]
        if not words:
            by_name = by_name or text == "*"
            continue
        name = words[-1] if colon or name_last or words[-1] == "self" else words[0]
        each = Parameter(name, "keyword" if by_name else "plain", bool(default) or "?" in before)
        if text.startswith("**"):
            each = Parameter(name, "keywords", True)
        elif "..." in (before or head) or text[0] == "*" or {"params", "vararg"} & {*words[:-1]}:
            each, by_name = Parameter(name, "rest", True), True
        elif not found and (words[0] == "this" or (method and name in ("self", "cls"))):
            each = Parameter(name, "class" if name == "cls" else "receiver")
        found.append(each)
    return tuple(found)


def read_arguments(node: Node, source: bytes) -> Arguments:
    """Read the list of a call's arguments."""
    start, end = node.byte_range
    if end - start < 300 and not _NOT_BY_POSITION.search(source, start, end):
        return _arguments(node.named_child_count)
    positional, keywords, spread = 0, [], False
    for child in node.named_children:
        kind = child.type
        if kind in _SPREADS:
            spread = True
        elif kind in _WRAPPED and (keyword := _KEYWORD.match(source, child.start_byte)):
            keywords.append(keyword[1].decode())
        elif kind in _WRAPPED and _SPREAD.match(source, child.start_byte):
            spread = True
        elif not child.is_extra:
            positional += 1
    return _arguments(positional, tuple(keywords), spread)
