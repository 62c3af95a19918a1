"""Reads what a file's imports name, and which names they bind."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from .._facts import DEFAULT, Expression, Root
from .expressions import MOST_STEPS, module_name, qualified
from .syntax import Syntax

if TYPE_CHECKING:
    from tree_sitter import Node

    from .grammars import Captures
    from .scopes import Scope

_LAST_OF_PATH = re.compile(r"(?<![^./])(?:go-)?([^./]++)(?:[./]v\d++)?\Z")
_WORD = re.compile(rb"[\w$]++")
_USE_TOKEN = re.compile(r"//.*+|[\w*]++(?:\s++as\s++\w++)?|[{},]")


class Imports:
    """Collects the imports of one file, and adds the ends of their words to `claimed`.

    Attributes:
        statements: The first line, last line and expression of each, in order.
        names: Each imported name's expression, with the enclosing symbol and the line.
        stars: What every name is imported from.
    """

    def __init__(
        self, syntax: Syntax, source: bytes, text: Callable[[Node], str], claimed: set[int]
    ) -> None:
        self._syntax = syntax
        self._source = source
        self._text = text
        self._claimed = claimed
        self._last: tuple[Node, Captures] | None = None
        self.statements: dict[tuple[int, int, Expression], None] = {}
        self.names: list[tuple[Expression, str, int]] = []
        self.stars: list[Expression] = []

    def read(
        self, node: Node, captures: Captures, scope: Scope
    ) -> Iterator[tuple[str, Expression]]:
        """Take in one match of an import, and give each name that it binds, with its value."""
        if not self._last or node != self._last[0]:
            self._last = node, captures
            words = _WORD.finditer(self._source, node.start_byte, node.end_byte)
            self._claimed.update(word.end() for word in words)
        found = self._tree(captures["tree"][0], scope) if "tree" in captures else None
        for value, name, row in found or [self._single(node, captures)]:
            self.add(node, value, scope.symbol, row)
            if "whole" in captures:
                first = value.name.partition(".")[0]
                yield first, Expression(Root.MODULE, first)
            if name == "*":
                self.stars.append(value)
            elif name:
                yield name, value

    def around(self, node: Node) -> tuple[Node, Captures] | None:
        """Give the import that a node lies in, with the captures of its first match."""
        return self._last if self._last and node.start_byte < self._last[0].end_byte else None

    def add(self, node: Node, value: Expression, symbol: str, row: int) -> None:
        """Note that a statement inside a symbol imports a value, whose name stands in a row."""
        self.statements[node.start_point[0] + 1, node.end_point[0] + 1, value] = None
        for count in range(len(value.steps), 0, -1):
            part = Expression(value.root, value.name, value.steps[:count])
            # In `a.Outer.inner`, the type on the way is used too.
            if count == len(value.steps) or part.word[:1].isupper():
                self.names.append((part, symbol, row + 1))

    def _single(self, node: Node, captures: Captures) -> tuple[Expression, str, int]:
        texts = {name: self._text(nodes[0]) for name, nodes in captures.items() if name != "import"}
        named = captures.get("member") or captures.get("default") or captures.get("from", [node])
        return *_read_import(self._syntax, texts), named[0].start_point[0]

    def _tree(self, tree: Node, scope: Scope) -> Iterator[tuple[Expression, str, int]]:
        text = self._source[tree.start_byte : tree.end_byte].decode(errors="replace")
        inner = scope.prefix and scope.kind == "module"
        for (first, *rest), name, row in _import_tree(text):
            start = "self" if inner and first == self._syntax.outer_module else first
            yield Expression(Root.MODULE, start, tuple(rest)), name, tree.start_point[0] + row


def _read_import(syntax: Syntax, texts: Mapping[str, str]) -> tuple[Expression, str]:
    """Given the text of each capture, give what is imported and its name: `*`, or none at all."""
    spec = module_name(texts.get("from") or texts.get("file", ""))
    imported = Expression(Root.MODULE, spec)
    if syntax.packages and "from" in texts:
        path = qualified(spec.lstrip("\\"))
        imported = Expression(Root.MODULE, "", (path.name, *path.steps))
    if "default" in texts or "loaded" in texts:
        imported = imported.then(DEFAULT)
    elif "member" in texts:
        imported = imported.then(*texts["member"].split("\\"))
    if "star" in texts:
        return imported, "*"
    if "last" in texts and "alias" not in texts:
        last = _LAST_OF_PATH.search(imported.word or spec)
        return imported, last[1] if last else ""
    return imported, texts.get("alias") or texts.get("default") or texts.get("member", "")


def _import_tree(text: str) -> Iterator[tuple[list[str], str, int]]:
    """Expand `a::{b, c::d as e, f::*}` to each path, the name that it binds or `*`, and its row."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    alias, row, counted = "", 0, 0
    for found in _USE_TOKEN.finditer(f"{text}\n,"):
        token = found[0]
        if token.startswith("//"):
            continue
        if token == "{":
            prefixes.append((prefixes[-1] + path)[:MOST_STEPS])
        elif token not in ",}":
            step, *renamed = token.split()
            path.append(step)
            alias = renamed[-1] if renamed else ""
            row, counted = row + text.count("\n", counted, found.start()), found.start()
            continue
        elif path:
            whole = prefixes[-1] + path
            if whole[-1] in ("*", "self") and len(whole) > 1:
                alias = "*" if whole.pop() == "*" else alias
            yield whole, alias or whole[-1], row
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        path = []
