"""Reads values and types as they are written. `scopes` then gives the names their meaning."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

from agent_guidance import redact

from .._facts import UNKNOWN, Expression, Root, Step
from .syntax import Child, Syntax

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_STEPS = 40
_LONGEST_NAME = 200
_LONGEST_TYPE = 400
_DEEPEST_TYPE = 6
_CALL = Step.CALL
_LITERAL = Expression(Root.LITERAL)
_NAME = r"[#$]?+[^\W\d][\w$]*+|\$"
_DOTTED = re.compile(rf"(?:{_NAME})(?:\.(?:{_NAME}))*+")
_MEMBER = re.compile(rf"\.?({_NAME})(?![.?])")
_SEPARATOR = re.compile(r"\.|::|\\")
_TYPE_PREFIX = re.compile(r"""(?:&'\w++|[:*&"'?\s]|(?:mut|dyn|impl|readonly|out|in)\s)*+""")
_TYPE = re.compile(r"(\\?+[\w$]++(?:(?:\.|::|\\)[\w$]++)*+)\s*+(?:(?:::)?+[<\[](.+)[>\]])?", re.S)
_PUNCTUATION = re.compile(r"[-=]>|[<>()\[\]{},|+]")
_NOTHING = frozenset({"None", "null", "undefined", "false", ""})


def qualified(text: str) -> Expression:
    r"""Read `a.b`, `a::b` or `a\b`. A leading backslash starts from the nameless package."""
    first, *rest = _SEPARATOR.split(text)
    return Expression(Root.NAME if first else Root.MODULE, first, tuple(rest))


@functools.lru_cache(50_000)
def dotted(source: bytes) -> Expression | None:
    """Read names joined by dots, which is what most values are."""
    text = source.decode(errors="replace")
    return qualified(text) if _DOTTED.fullmatch(text) else None


def module_name(text: str) -> str:
    """Give the module that an import names, without its quotes."""
    text = redact(text) if "://" in text else text
    return "".join(text.split()).strip("\"'`<>")


class ExpressionReader:
    """Reads the nodes of one file."""

    def __init__(self, syntax: Syntax, source: bytes) -> None:
        self._syntax = syntax
        self._source = source
        self._shapes = syntax.shapes
        self._types: dict[bytes, Expression] = {}

    def text(self, node: Node) -> str:
        """Give the start of a node's text, which is all of any name."""
        start, end = node.start_byte, node.end_byte
        end = end if end - start < _LONGEST_TYPE else start + _LONGEST_TYPE
        return self._source[start:end].decode("utf-8", "replace")

    def value(self, node: Node | None, depth: int = 0) -> Expression:
        """Read a chain of names, calls and indexes."""
        if node is None or depth > MOST_STEPS:
            return UNKNOWN
        start, end = node.start_byte, node.end_byte
        if end - start < _LONGEST_NAME and (plain := dotted(self._source[start:end])):
            return plain
        if not (shape := self._shapes.get(node.type)):
            return UNKNOWN
        form, of, name = shape
        if form == "literal":
            return _LITERAL
        if form == "path":
            return qualified(self.text(node))
        inner = _child(node, of)
        if form == "typed":
            return self.instance(inner) if inner else UNKNOWN
        if form in ("member", "method"):
            member = self._member(inner, _child(node, name), depth)
            return member.then(Step.CALL) if form == "method" else member
        value = self.value(inner, depth + 1)
        if form == "call":
            return self._result(value, node)
        return value.then(Step.ITEM) if form == "item" else value

    def _member(self, holder: Node | None, name: Node | None, depth: int) -> Expression:
        if not (name and (word := _MEMBER.match(self.text(name)))):
            return UNKNOWN
        if holder is None:
            return Expression(Root.NAME, word[1])
        return self.value(holder, depth + 1).then(word[1])

    def _result(self, function: Expression, call: Node) -> Expression:
        name = "" if function.steps else function.name
        if name in self._syntax.importers or name in self._syntax.makers:
            arguments = call.child_by_field_name("arguments")
            if not (first := arguments and _child(arguments, 0)):
                return UNKNOWN
            if name in self._syntax.makers:
                return self.instance(first)
            text = self.text(first)
            return Expression(Root.MODULE, module_name(text)) if text[:1] in "\"'" else UNKNOWN
        return function.then(_CALL)

    def instance(self, node: Node) -> Expression:
        """Read a type, and give an instance of it."""
        if node.end_byte - node.start_byte > _LONGEST_TYPE:
            return UNKNOWN
        source = self._source[node.start_byte : node.end_byte]
        if source not in self._types:
            self._types[source] = self._instance(source.decode(errors="replace"), 0)
        return self._types[source]

    def _instance(self, text: str, depth: int) -> Expression:
        syntax = self._syntax
        choices = [each for each in _split(text.strip(": \"'"), "|") if each not in _NOTHING]
        if len(choices) != 1 or depth > _DEEPEST_TYPE:
            return UNKNOWN
        text = _TYPE_PREFIX.sub("", _split(choices[0], "+")[0], 1).rstrip("\"'?! ")
        for pattern, replacement in syntax.type_rewrites:
            if found := re.fullmatch(pattern, text, re.S):
                return self._instance(found.expand(replacement), depth + 1)
        if not (found := _TYPE.fullmatch(text)):
            return UNKNOWN
        name = qualified(found[1])
        arguments = [each for each in _split(found[2] or "", ",") if each and not _lifetime(each)]
        if name.word in syntax.vague:
            return UNKNOWN
        if not arguments:
            return name.then(Step.INSTANCE)
        held = self._instance(arguments[-1 if name.word in syntax.maps else 0], depth + 1)
        if name.word in syntax.wrappers:
            return held
        return name.then(Step.INSTANCE) if held == UNKNOWN else name.then(Step.INSTANCE, held)


def _lifetime(argument: str) -> bool:
    return argument[0] == "'" and argument[-1] != "'"


def _child(node: Node, child: Child) -> Node | None:
    if isinstance(child, str):
        return node.child_by_field_name(child)
    count = node.named_child_count
    return node.named_child(child % count) if -count <= child < count else None


def _split(text: str, separator: str) -> list[str]:
    """Split where the separator stands outside all brackets."""
    parts, start, depth = [], 0, 0
    for found in _PUNCTUATION.finditer(text) if separator in text else ():
        if found[0] == separator and not depth:
            parts.append(text[start : found.start()].strip())
            start = found.end()
        depth += (found[0] in "<([{") - (found[0] in ">)]}")
    return [*parts, text[start:].strip()]
