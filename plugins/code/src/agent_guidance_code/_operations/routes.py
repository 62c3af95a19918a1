"""Answers where a route such as `POST /orders` is handled, and which routes a handler has."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._facts import Route
from .._index.graph import Graph, Key
from .._parse.syntax import METHODS, join_url

_QUERY = re.compile(rf"""(?:^|[\s`"'(])(?:((?i:{"|".join(METHODS)})) )?(/[^\s`"'?#,]{{0,300}}+)""")
_PARAMETER = re.compile(r"[:<{\[(*$]")
_REST = re.compile(r"\*|\.\.\.|<path:|:path\}")
_DEEPEST_MOUNT = 6
_MOST_PREFIXES = 8


class Served(NamedTuple):
    """A route, declared in the file `source`, with the whole of its path as far as it is known."""

    method: str
    url: str
    source: str
    line: int
    handler: Key

    @property
    def label(self) -> str:
        """Such as `POST /orders`."""
        return f"{self.method} {self.url}".removeprefix("ANY ")


def routes_of(graph: Graph, handler: Key) -> list[Served]:
    """Give the routes that a symbol handles."""
    return list(_mounted(graph, graph.routes(handler)))


def names_route(query: str) -> bool:
    """Whether a query holds what may be the path of a route."""
    asked = _QUERY.search(query)
    return bool(asked and (asked[1] or asked[2] != "/"))


def find_routes(graph: Graph, query: str) -> list[Served]:
    """Give the routes that best fit a path in the query, and the method before it if any."""
    if not (asked := _QUERY.search(query)) or not names_route(query):
        return []
    method, parts = (asked[1] or "").upper(), _parts(asked[2].rstrip("."))
    scored = [
        (_fit(parts, _parts(each.url)), each)
        for each in _mounted(graph, graph.routes())
        if not method or each.method in (method, "ANY")
    ]
    best = max((score for score, _ in scored), default=0)
    return sorted(each for score, each in scored if score == best > 0)


def _mounted(graph: Graph, routes: list[tuple[str, Route]]) -> Iterator[Served]:
    mounts: dict[str, list[tuple[str, str]]] = {}
    for source, mount in graph.mounts() if routes else ():
        mounts.setdefault(mount.path, []).append((source, mount.url))
    known: dict[str, list[str]] = {}

    def prefixes(path: str, depth: int) -> list[str]:
        if path not in known and depth < _DEEPEST_MOUNT:
            known[path] = [""]
            outer = mounts.get(path, ())
            urls = (join_url(above, url) for at, url in outer for above in prefixes(at, depth + 1))
            known[path] = sorted(set(urls))[:_MOST_PREFIXES] or [""]
        return known.get(path, [""])

    for source, (method, url, line, path, target) in routes:
        for prefix in prefixes(source, 0):
            yield Served(method, join_url(prefix, url), source, line, (path, target))


def _parts(url: str) -> list[str]:
    return [part for part in url.replace("[^/]", "").split("/") if part.strip("?")]


def _fit(asked: list[str], declared: list[str]) -> int:
    """Score a route. It may lack a prefix that is set elsewhere, and the query may omit one."""
    if declared and _REST.search(declared[-1]):
        asked = asked[: len(declared)]
    score = 0
    for one, other in zip(reversed(asked), reversed(declared), strict=False):
        if one == other:
            score += 4
        elif not _PARAMETER.search(other):
            return 0
        elif _PARAMETER.match(one):
            score += 1
    whole = len(asked) == len(declared)
    if score < 4 and not (whole and all(map(_PARAMETER.match, asked))):
        return 0
    return score + 2 * whole
