"""Dart, whose grammar has no wheel from its makers. Its declarations are found by their brackets.

A declaration is what stands, at the top of a file or of a class, before a `;` or a closing brace.
Calls are matched by name.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._facts import TYPES, Expression, Facts, Meaning, Reference, Role, Root, Symbol
from .._parse.symbols import Describer, file_doc
from .._resolve.language import Language
from .shared import words

_CODE = re.compile(rb"""//.*+|/\*(?s:.*?)(?:\*/|\Z)|r?+(?:"{3}|'{3}|["'])|[\w$]++|=>|[=<>!]=|\S""")
_TEXT = re.compile(rb"""\\(?s:.)|\$\{|"{3}|'{3}|["'\n]""")
_TYPE_WORDS = ("class", "mixin", "extension", "enum")
_KEYWORDS = words("Function assert catch for if in on return super switch this while")
_BASE_WORDS = ("extends", "implements", "with", "on", ",")


class _Token(NamedTuple):
    text: str
    start: int
    row: int
    depth: int


def _tokens(source: bytes) -> Iterator[_Token]:
    """Give the tokens outside comments and strings. A bracket has the depth around it."""
    opened: list[bytes] = []
    position = row = counted = 0
    while found := _CODE.search(source, position):
        token, position = found[0], found.end()
        row, counted = row + source.count(b"\n", counted, found.start()), found.start()
        if token.startswith((b"//", b"/*")):
            continue
        quote = token if token[-1:] in b"\"'" else b""
        if token in (b")", b"]", b"}") and opened and opened[-1][-1:] in b"\"'":
            quote = opened.pop()
        elif token in (b")", b"]", b"}"):
            del opened[-1:]
        interrupted = False
        if quote:
            position, interrupted = _string_end(source, position, quote)
            token = source[found.end() : position - 1]
        text = token[:200].decode(errors="replace")
        yield _Token(f"'{text}" if quote else text, found.start(), row, len(opened))
        if interrupted:
            opened.append(quote)
        elif not quote and token in (b"(", b"[", b"{"):
            opened.append(token)


def _string_end(source: bytes, position: int, quote: bytes) -> tuple[int, bool]:
    """Give where a string ends, and whether only for code that is interpolated in it."""
    raw, mark = quote.startswith(b"r"), quote.lstrip(b"r")
    for found in _TEXT.finditer(source, position):
        if found[0] == b"${" and not raw:
            return found.end(), True
        if found[0].startswith(mark):
            return found.start() + len(mark), False
        if len(mark) == 1 and (found[0] == b"\n" or (raw and found[0][1:] == mark)):
            return found.end(), False
    return len(source), False


def _declarations(tokens: list[_Token], depth: int) -> Iterator[list[_Token]]:
    start, assigned, listing = 0, False, False
    for place, token in enumerate(tokens):
        if token.depth == depth:
            # After `: a = 1`, a constructor still has a body; a value always ends with `;`.
            listing = listing or (token.text == ":" and not assigned)
            assigned = assigned or (token.text in ("=", "=>") and not listing)
            if token.text == ";" or (token.text == "}" and not assigned):
                yield tokens[start : place + 1]
                start, assigned, listing = place + 1, False, False


class _File:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self.describer = Describer(source)
        self.symbols: list[Symbol] = []
        self.imports: list[tuple[int, int, Expression]] = []
        self.names: dict[str, Meaning] = {}
        self.sites: dict[tuple[str, Role], list[tuple[str, int]]] = {}

    def read(self, tokens: list[_Token], depth: int, owner: str) -> None:
        for whole in _declarations(tokens, depth):
            head = _head(whole, depth)
            texts = [token.text for token in head]
            if texts[:1] in (["import"], ["export"], ["part"]) and texts[1:] and texts[1][0] == "'":
                spec = texts[1][1:].partition("/")[2] if ":" in texts[1] else texts[1][1:]
                self.imports.append(
                    (head[0].row + 1, whole[-1].row + 1, Expression(Root.MODULE, spec))
                )
                continue
            kind, named, word = _name(head, owner)
            if not named:
                self._uses(whole, owner, None)
                continue
            name = f"{owner}.{word}".lstrip(".")
            text = self._source[head[0].start : min(head[-1].start, head[0].start + 2_000)]
            last = whole[-1].row + 1
            self.symbols.append(
                self.describer.symbol(name, kind, named.row, text, last, head[0].row)
            )
            if kind in TYPES and not owner and texts[-1] == "{":
                pairs = itertools.pairwise(texts)
                bases = (Expression(Root.NAME, b) for a, b in pairs if a in _BASE_WORDS)
                self.names[name] = Meaning(bases=tuple(bases))
                self._uses(head, name, named)
                self.read([each for each in whole if each.start > head[-1].start], depth + 1, name)
            else:
                self._uses(whole, name, named)

    def _uses(self, tokens: list[_Token], caller: str, declared: _Token | None) -> None:
        for before, token, after in zip(tokens[:1] + tokens, tokens, tokens[1:], strict=False):
            word = token.text
            if token is not declared and word.isidentifier() and word not in _KEYWORDS:
                role: Role = "call" if after.text == "(" else "value"
                if role == "call" or before.text == "." or word.lstrip("_")[:1].isupper():
                    self.sites.setdefault((word, role), []).append((caller, token.row + 1))


def _head(whole: list[_Token], depth: int) -> list[_Token]:
    """Give the tokens up to the body or value, without annotations or what brackets hold."""
    head: list[_Token] = []
    angles, annotating = 0, False
    outer = [token for token in whole if token.depth == depth]
    for before, token in zip(outer[:1] + outer, outer, strict=False):
        text = token.text
        joined = before.text in ("@", ".") or text in (".", ")")
        annotating = text == "@" or (
            annotating and (joined or (text == "(" and token.row == before.row))
        )
        if "operator" not in (before.text, *(each.text for each in head[-1:])):
            angles += (text == "<") - (text == ">")
        if not annotating and angles <= 0 and text != ">":
            head.append(token)
            if text in ("{", "=", "=>", ";", ":"):
                break
    return head


def _name(head: list[_Token], owner: str) -> tuple[str, _Token | None, str]:
    """Give the kind of a declaration, the token of its name, and that name."""
    texts = [token.text for token in head]
    for place, text in enumerate(texts[:-2]):
        after = texts[place + 1]
        if text in _TYPE_WORDS and after not in (*_TYPE_WORDS, "type") and after.isidentifier():
            named = head[place + 2 if after == "on" else place + 1]
            return "class", named, named.text
        if text in ("get", "operator") and after != "(":
            return "method" if owner else "function", head[place + 1], after
        if after == "(" and text.isidentifier() and text not in _KEYWORDS:
            kind = "type" if texts[0] == "typedef" else "method" if owner else "function"
            return kind, head[place], text
    if len(texts) > 2 and texts[-1] == "=" and (not owner or "static" in texts):
        return "type" if texts[0] == "typedef" else "constant", head[-2], texts[-2]
    return "", None, ""


def read_dart(language: str, text: str) -> Facts:
    """Give the facts of a Dart file."""
    source = text.encode()
    file = _File(source)
    tokens = list(_tokens(source))
    file.read(tokens, 0, "")
    references = [
        Reference(Expression(Root.UNKNOWN, "", (word,)), role, None, sites)
        for (word, role), sites in file.sites.items()
    ]
    unclosed = tokens and (tokens[-1].depth or tokens[-1].text not in (";", "}"))
    problem = f"syntax error at line {tokens[-1].row + 1}" if unclosed else ""
    return Facts(
        language,
        file.describer.redacted(file.symbols),
        file_doc(source),
        problem,
        "",
        file.imports,
        references,
        names=file.names,
    )


LANGUAGES = [Language("dart", ("dart",), read_dart)]
