"""Reads the routes that a file declares, through the queries of its language's frameworks.

A pattern of such a query has one of these captures, and those listed with it:

    route   a route: `url`; `method`, text in which HTTP methods are looked for; `handler`, or else
            the next definition handles it; `router`, the variable that it is added to
    group   puts `url` before the routes inside it or, with `name`, before those of that variable;
            `router` is the variable that the group is added to
    mount   puts `url` before the routes of `handler`, which is usually in another file

`#set! method` gives the method if the text has none. `#set! actions` makes several routes of one,
as in `GET / index, POST / create`; `only` and `except` capture text that selects among them.
`#set! inside` is what a group adds after its `url`, which then also names the controller of routes
that capture an `action`; `#set! outside` takes that off again.
"""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from agent_guidance import redact

from .._facts import Expression, Root, RouteFact
from . import grammars
from .declarations import Declarations
from .expressions import qualified
from .syntax import METHODS, Framework, Syntax, join_url

if TYPE_CHECKING:
    from tree_sitter import Node

_METHOD = re.compile(rf"(?i)(?:\b|(?<=method))({'|'.join(METHODS)})(?=\b|mapping)")
_URL = re.compile(r"""(?:\w?["'`]|:)?+(?:([A-Z]{3,7}) +)?+([^"'`]*+)""")
_IN_PLACE = ("function", "func_literal", "lambda", "block")
_DEEPEST = 8


def read_routes(syntax: Syntax, root: Node, source: bytes, file: Declarations) -> list[RouteFact]:
    """Give a file's routes and mounts."""
    found: dict[tuple[str, str, int], RouteFact] = {}
    for framework in syntax.frameworks:
        if framework.query and any(re.search(each.encode(), source) for each in framework.markers):
            query = grammars.query(syntax.grammar, (framework.query,))
            matches = [
                (captures, query.pattern_settings(pattern))
                for pattern, captures in grammars.matches(query, root)
            ]
            for route in _Routes(framework, file, matches).read():
                found.setdefault(route[:3], route._replace(url=redact(route.url)))
    return sorted(found.values(), key=lambda each: each.line)


Settings = Mapping[str, str | None]


class _Routes:
    def __init__(
        self,
        framework: Framework,
        file: Declarations,
        matches: Sequence[tuple[grammars.Captures, Settings]],
    ) -> None:
        self._framework = framework
        self._file = file
        self._lines = [symbol.line for symbol in file.symbols]
        # Of the matches of one node, that with the most captures says the most.
        best: dict[tuple[int, int, str], tuple[Node, grammars.Captures, Settings]] = {}
        for captures, settings in sorted(matches, key=lambda match: len(match[0])):
            for role in {"route", "group", "mount"} & captures.keys():
                node = captures[role][0]
                best[node.start_byte, -node.end_byte, role] = node, captures, settings
        self._matches = [(key[2], *best[key]) for key in sorted(best)]
        self._owners = {self._router(c) for role, _, c, _ in self._matches if role != "mount"}
        self._named: dict[str, list[tuple[str, str]]] = {}
        for role, _, captures, _ in self._matches:
            name = self._text(captures, "handler" if role == "mount" else "name")
            if name and role != "route":
                above = self._url(captures), self._router(captures)
                self._named.setdefault(name.removesuffix("()"), []).append(above)

    def read(self) -> Iterator[RouteFact]:
        around: list[tuple[int, str, str]] = []
        for role, node, captures, settings in self._matches:
            while around and around[-1][0] <= node.start_byte:
                around.pop()
            outer = around[-1][1] if around else self._of_function(node)
            url = join_url(outer, self._prefix(self._router(captures)), self._url(captures))
            controller = around[-1][2] if around else ""
            line = captures.get("url", [node])[0].start_point[0] + 1
            if role == "group" and "name" not in captures:
                url = url[:1_000].removesuffix(settings.get("outside") or "")
                controller = self._url(captures) if "inside" in settings else controller
                around.append(
                    (node.end_byte, join_url(url, settings.get("inside") or ""), controller)
                )
            elif "action" in captures:
                handlers = [self._by_name(f"{controller}#{self._url(captures)}")]
                yield RouteFact(self._text(captures, "method").upper(), url, line, handlers)
            elif role == "mount" and self._text(captures, "handler") not in self._owners:
                yield RouteFact("", url, line, self._handlers(captures["handler"][0]))
            elif role == "route" and "actions" in settings:
                yield from self._actions(url, line, captures, settings["actions"] or "")
            elif role == "route":
                yield from self._route(url, line, captures, settings)

    def _route(
        self, url: str, line: int, captures: grammars.Captures, settings: Settings
    ) -> Iterator[RouteFact]:
        if handler := captures.get("handler"):
            handlers = self._handlers(handler[0])
            if not handlers and not _in_place(handler[0]):
                return
        else:
            following = self._file.symbols[
                (place := bisect.bisect_left(self._lines, line)) : place + 1
            ]
            handlers = [Expression(Root.SYMBOL, each.name) for each in following]
        written = _URL.match(self._text(captures, "url"))
        text = (written and written[1]) or " ".join(
            map(self._file.reader.text, captures.get("method", ()))
        )
        for method in _METHOD.findall(text) or [settings.get("method") or "ANY"]:
            yield RouteFact(method.upper(), url, line, handlers)

    def _actions(
        self, url: str, line: int, captures: grammars.Captures, actions: str
    ) -> Iterator[RouteFact]:
        only, but = (re.findall(r"\w+", self._text(captures, n)) for n in ("only", "except"))
        for method, tail, action in map(str.split, actions.split(",")):
            if action not in but and (action in only or "only" not in captures):
                handler = self._by_name(f"{self._url(captures)}#{action}")
                yield RouteFact(method, join_url(url, tail), line, [handler])

    def _text(self, captures: grammars.Captures, name: str) -> str:
        return self._file.reader.text(captures[name][0]) if name in captures else ""

    def _router(self, captures: grammars.Captures) -> str:
        """Give the variable at the start of `app.get(…).post(…)`."""
        start, called, _ = self._text(captures, "router").partition("(")
        return start.rpartition(".")[0].strip() if called else start

    def _url(self, captures: grammars.Captures) -> str:
        found = _URL.match(self._text(captures, "url"))
        return found[2] if found else ""

    def _prefix(self, router: str, depth: int = 0) -> str:
        """Give what groups and mounts in this file put before the routes of a variable."""
        if router not in self._named or depth > _DEEPEST:
            return ""
        groups = self._named[router][:2]
        outer = next((above for _, above in groups if above and above != router), "")
        urls = [url for url, above in sorted(groups, key=lambda each: not each[1])]
        return join_url(self._prefix(outer, depth + 1), *urls)

    def _of_function(self, node: Node) -> str:
        """Give what is put before the routes that the enclosing function makes."""
        function = self._file.scope_at(node.start_byte).symbol
        return self._prefix(function) if function else ""

    def _by_name(self, text: str) -> Expression:
        name = self._framework.handler_name
        return qualified(name(text)) if name else Expression(Root.MODULE, text)

    def _handlers(self, node: Node, depth: int = 0) -> list[Expression]:
        """Give what a handler may be. In `wrap(f)` it is `f`, or else what `wrap` makes."""
        if "string" in node.type:
            return [self._by_name(self._file.reader.text(node).strip("\"'"))]
        found = []
        arguments = node.child_by_field_name("arguments")
        if arguments and arguments.named_child_count and depth < _DEEPEST:
            if _in_place(last := arguments.named_children[-1]):
                return []
            found = [] if "string" in last.type else self._handlers(last, depth + 1)
        written = self._file.reader.value(node)
        own = self._file.names.resolve(
            written, self._file.scope_at(node.start_byte), node.start_byte
        )
        return [*found, own] if own.word or own.root == Root.MODULE else found


def _in_place(node: Node) -> bool:
    """Whether a handler is written where it is registered, perhaps inside a wrapper."""
    arguments = node.child_by_field_name("arguments")
    nodes = [node, *(arguments.named_children[-1:] if arguments else ())]
    return any(word in each.type for each in nodes for word in _IN_PLACE)
