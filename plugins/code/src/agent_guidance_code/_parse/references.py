"""Collects where a file uses names: its calls, and its uses without a call."""

from __future__ import annotations

import bisect
import collections
import functools
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from .._facts import Expression, Reference, Role, Root, Step, new_expression
from .._signatures import Arguments
from .declarations import Declarations
from .expressions import dotted
from .scopes import IMPORTED, Binding
from .symbols import read_arguments
from .syntax import Syntax

if TYPE_CHECKING:
    from tree_sitter import Node

    from .grammars import Captures

REFERENCE_ROLES = (
    "call",
    "new",
    "expand",
    "named",
    "callback",
    "typed",
    "maybe",
    "tokens",
    "quoted",
)
_LAST_NAME = re.compile(rb"(?<![\w$-])[\w$-]++[?!]?\Z")
_TOKEN = re.compile(
    rb"""//.*+|"(?:[^"\\]|\\.)*+"?|'\\?.'|(?<![\w$#'])(\.|::)?+([^\W\d]\w*+(?:(?:\.|::)\w++)*+)"""
    rb"""(\s*+\()?"""
)
_PATH_PART = re.compile(rb"\w++")
_LITERAL, _UNKNOWN, _CALLED = Root.LITERAL, Root.UNKNOWN, (Step.CALL,)
_Kind = tuple[Expression, Role, Arguments | None]


class References:
    """Reads the uses in one file, once its declarations are known."""

    def __init__(self, syntax: Syntax, source: bytes, declared: Declarations) -> None:
        self._syntax = syntax
        self._source = source
        self._declared = declared
        self._reader = declared.reader
        self._claimed, self._scoped = declared.claimed, declared.scoped
        self._starts, self._scopes = declared.starts, declared.scopes
        self._sites: dict[_Kind, list[tuple[str, int]]] = collections.defaultdict(list)

    def read(
        self, events: Mapping[str, Iterable[Captures]], uses: Iterable[Node]
    ) -> list[Reference]:
        """Give the references that these captures make, and the nodes captured as `use`."""
        declared = self._declared
        for expression, symbol, line in declared.imports.names:
            self._sites[expression, "import", None].append((symbol, line))
        for binding, line in declared.unpacked:
            member = declared.names.value(binding)
            member = _unknown(str(binding.steps[-1])) if member.root is _UNKNOWN else member
            self._sites[member, "value", None].append((binding.scope.symbol, line))
        # The first to read a name claims it, so a call is not a plain use too, nor is `b` of `a.b`.
        for role in REFERENCE_ROLES:
            handler = getattr(self, f"_on_{role}")
            for captures in events[role]:
                handler(captures[role][0], captures)
        self._read_uses(uses)
        return [tuple.__new__(Reference, (*key, sites)) for key, sites in self._sites.items()]

    def _read_uses(self, nodes: Iterable[Node]) -> None:
        claimed, source = self._claimed, self._source
        selves = {each.encode() for each in self._syntax.selves}
        for node in nodes:
            if (end := node.end_byte) in claimed:
                continue
            claimed.add(end)
            start = node.start_byte
            if (text := source[start:end] if end - start < 200 else b"") in selves:
                continue
            _, name, steps = written = dotted(text) or self._reader.value(node)
            if steps or not self._is_variable(name, start):
                self._add(written, start, node.end_point[0] + 1, "value")

    def _is_variable(self, name: str, at: int) -> bool:
        if name not in self._scoped:
            return False
        scope = self._scopes[bisect.bisect(self._starts, at) - 1]
        found = self._declared.names.find(name, scope, at, False)
        return isinstance(found, Binding) and found.rank < IMPORTED

    def _on_call(self, node: Node, captures: Captures) -> None:
        root, name, steps = written = self._reader.value(node)
        if not steps or isinstance(steps[-1], str):
            written = new_expression((root, name, steps + _CALLED))
        elif "name" not in captures:
            return
        self._add_call(written, node, captures)

    def _on_new(self, node: Node, captures: Captures) -> None:
        self._add_call(_bare(self._reader.instance(node)), node, captures)

    def _on_expand(self, node: Node, captures: Captures) -> None:
        macro = Expression(Root.NAME, f"{self._reader.text(node)}!", (Step.CALL,))
        self._add_call(macro, node, captures)

    def _add_call(self, written: Expression, node: Node, captures: Captures) -> None:
        arguments = None
        if listed := captures.get("arguments"):
            arguments = read_arguments(listed[0], self._source)
            alone = self._syntax.many_results and arguments.positional == 1
            if alone and "call" in listed[0].named_children[0].type:
                arguments = Arguments(0, spread=True)
            if arguments.keywords:
                self._declared.local_names.update(arguments.keywords)
        last = captures["name"][0] if "name" in captures else node
        self._claimed.add(last.end_byte)
        self._add(written, node.start_byte, last.end_point[0] + 1, "call", arguments)

    def _on_callback(self, node: Node, _: Captures) -> None:
        self._claimed.add(node.end_byte)
        written = self._reader.value(node).then(Step.CALL)
        self._add(written, node.start_byte, node.end_point[0] + 1, "value")

    def _on_typed(self, node: Node, _: Captures) -> None:
        if node.end_byte not in self._claimed:
            self._claimed.add(node.end_byte)
            written = _bare(self._reader.instance(node))
            self._add(written, node.start_byte, node.start_point[0] + 1, "value")

    def _on_named(self, node: Node, captures: Captures, role: Role = "call") -> None:
        start, end = node.start_byte, node.end_byte
        if end in self._claimed:
            return
        if name := _LAST_NAME.search(self._source, max(start, end - 200), end):
            word = name[0].decode()
            if "bare" in captures and self._is_variable(word, start):
                return
            self._claimed.add(end)
            self._add(_unknown(word), start, node.end_point[0] + 1, role)

    def _on_maybe(self, node: Node, captures: Captures) -> None:
        self._on_named(node, captures, "value")

    def _on_tokens(self, node: Node, _: Captures, *, sure: bool = True) -> None:
        """Read the names in what the grammar leaves unparsed, such as a macro's arguments."""
        source, line, counted = self._source, node.start_point[0] + 1, node.start_byte
        for found in _TOKEN.finditer(source, node.start_byte, node.end_byte):
            if not found[2]:
                continue
            line, counted = line + source.count(b"\n", counted, found.start()), found.start()
            words = [each.decode() for each in _PATH_PART.findall(found[2])[:10]]
            known = sure and not found[1]
            written = Expression(Root.NAME, words[0]) if known else _unknown(words[0])
            for word in words[1:]:
                self._add(written, counted, line, "value")
                written = written.then(word)
            if found[3]:
                self._add(written.then(Step.CALL), counted, line, "call")
            else:
                self._add(written, counted, line, "value")

    def _on_quoted(self, node: Node, captures: Captures) -> None:
        self._on_tokens(node, captures, sure=False)

    def _add(
        self, written: Expression, at: int, line: int, role: Role, passed: Arguments | None = None
    ) -> None:
        scope, expression = self._scopes[bisect.bisect(self._starts, at) - 1], written
        _, name, steps = written
        if name in self._scoped or len(steps) > 2 or self._syntax.implicit_self:
            expression = self._declared.names.resolve(written, scope, at)
            if expression is not written and str not in map(type, steps):
                head = expression.steps[: len(expression.steps) - len(steps)]
                # A local variable counts only as another name for something: `f = g`, then `f()`.
                if head and not isinstance(head[-1], str):
                    return
                if role != "call" and not head and expression.word != name:
                    return
        if expression.root >= _LITERAL:
            if not (word := expression.word):
                return
            if expression.root is _UNKNOWN:
                expression = _unknown(word)
        symbol = self._declared.decorated.get(line, scope.symbol)
        self._sites[expression, role, passed].append((symbol, line))


@functools.lru_cache(5_000)
def _unknown(word: str) -> Expression:
    return Expression(Root.UNKNOWN, "", (word,))


def _bare(instance: Expression) -> Expression:
    """Leave out what an instance holds, which is a use of its own."""
    if instance.steps and isinstance(instance.steps[-1], Expression):
        return instance._replace(steps=instance.steps[:-1])
    return instance
