"""The operations `callers` and `callees`."""

from __future__ import annotations

import contextlib
import difflib
import posixpath
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from agent_guidance import GuidanceError, Reply, Services, counted

from ._graph import Definition, Graph, Site
from ._index.files import is_test
from ._index.index import open_index
from ._languages import family_of, language_of, resolves_calls
from ._operations.replies import first, required
from ._operations.search import CATCH_UP_SECONDS
from ._world import last_part

_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "__construct", "init")
_POSSIBLE = "Possible, by name only"
_SEPARATOR = re.compile(r"::|(?<=\w)#|->")


@contextlib.contextmanager
def complete_graph(services: Services) -> Iterator[Graph]:
    """Hold the graph still once it is up to date. Totals from part of one would be false."""
    index, deadline = open_index(services), time.monotonic() + CATCH_UP_SECONDS
    while mark := index.catch_up(deadline - time.monotonic()):
        with index.graph.database.read():
            if index.graph.mark == mark:
                yield index.graph
                return
    raise GuidanceError(
        "INDEXING", f"Try again shortly: {index.state}. `references` works meanwhile."
    )


def names(symbol: str, asked: str) -> bool:
    """Whether a plain or partly qualified name stands for a symbol."""
    return f".{symbol}".endswith("." + _SEPARATOR.sub(".", asked.removesuffix("()")))


def find_definitions(graph: Graph, query: str, path: str = "") -> list[Definition]:
    """Give the first definition of each symbol that a query names, or raise `NOT_FOUND`."""
    head, separator, rest = query.partition("::")
    if separator and (language_of(head) or "/" in head):
        path, query = head, rest
    path = posixpath.normpath(path.replace("\\", "/")) if path else ""
    word = last_part(_SEPARATOR.sub(".", query.removesuffix("()")))
    every = graph.definitions(word)
    here = [each for each in every if each.path == path] or [
        each for each in every if not path or f"/{each.path}".endswith(f"/{path}")
    ]
    found = [each for each in here if path and each.name == query] or [
        each for each in here if names(each.name, query)
    ]
    found = found or [each for each in here if _in_module(each, query)]
    if not found:
        similar = [f"{each.path}::{each.name}" for each in every[:5]] or _similar(graph, word)
        hint = f" Suggestions, not matches: {', '.join(similar)}." if similar else ""
        where = f" in {path}" if path else ""
        raise GuidanceError(
            "NOT_FOUND",
            f"No definition of '{query[:200]}'{where}.{hint} `references` finds any word.",
        )
    return sorted({each[:2]: each for each in reversed(found)}.values())


def _in_module(definition: Definition, query: str) -> bool:
    """Match `shop.cart.total`, and `shop.total` where a package passes the name on."""
    parts = _SEPARATOR.sub(".", query.removesuffix("()")).split(".")
    own = definition.name.split(".")
    folders = iter(posixpath.splitext(definition.path)[0].split("/"))
    qualifiers = [part for part in parts[: -len(own)] if part != "crate"]
    return parts[-len(own) :] == own and all(part in folders for part in qualifiers)


def _similar(graph: Graph, word: str) -> list[str]:
    query = "SELECT DISTINCT word FROM symbols WHERE word COLLATE NOCASE BETWEEN ?1 AND ?1 || '~'"
    words = [row[0] for row in graph.rows(f"{query} LIMIT 3000", word[:2])]
    return difflib.get_close_matches(word[:100], words, 5, 0.5)


def callers(services: Services, query: str, path: str, limit: int) -> Reply:
    """List who calls each definition of a name."""
    with complete_graph(services) as graph:
        return _callers(services, graph, query, path, limit)


def _callers(services: Services, graph: Graph, query: str, path: str, limit: int) -> Reply:
    definitions = find_definitions(graph, required(query), path)
    groups = [(each, _calls_of(graph, each)) for each in definitions]
    groups.sort(key=lambda group: (is_test(group[0].path), -len(group[1])))
    families = {family_of(each.path) for each in definitions}
    possible = graph.calls_to("", last_part(definitions[0].name))
    fitting = {source for source in {s.source for s in possible} if family_of(source) in families}
    possible = [site for site in possible if site.source in fitting]
    possible += [site for _, sites in groups for site in sites if not site.certain]
    share = max(3, limit // max(1, sum(bool(sites) for _, sites in groups)))
    blocks, data = [], []
    for definition, calls in groups:
        sites = _ordered(site for site in calls if site.certain)
        lines = [_heading(definition)]
        if resolves_calls(language_of(definition.path) or ""):
            lines.append(f"Resolved: {_totals(sites)}")
        else:
            lines.append("Calls in this language are matched by name only.")
        lines += first(services, [*map(_caller, sites)], share, "caller")
        if base := graph.overridden(definition.path, definition.name):
            through = [site for site in graph.calls_to(*base) if site.certain]
            lines.append(f"Overrides {base[0]}::{base[1]}, which has {_totals(through)}.")
        blocks.append("\n".join(lines))
        data.append(definition._asdict() | {"callers": [*map(_site_data, sites)]})
    text = first(services, blocks, max(3, limit // 2), "definition")
    if possible := _ordered(possible):
        resolved = any(each["callers"] for each in data)
        text.append(f"{_POSSIBLE}: {_totals(possible)}")
        text += first(
            services, [*map(_caller, possible)], share // 2 if resolved else limit, "caller"
        )
    whole = {"definitions": data, "possible": [*map(_site_data, possible)]}
    return Reply("\n".join(text), whole, kind="source")


def _calls_of(graph: Graph, definition: Definition) -> list[Site]:
    owner, _, word = definition.name.rpartition(".")
    sites = graph.calls_to(definition.path, definition.name)
    if owner and word in (*_CONSTRUCTORS, last_part(owner)):
        sites += graph.calls_to(definition.path, owner)
    return sites


def callees(services: Services, query: str, path: str, limit: int) -> Reply:
    """List what each definition of a name calls, with the functions inside it."""
    with complete_graph(services) as graph:
        return _callees(services, graph, query, path, limit)


def _callees(services: Services, graph: Graph, query: str, path: str, limit: int) -> Reply:
    definitions = find_definitions(graph, required(query), path)
    definitions.sort(key=lambda each: is_test(each.path))
    blocks, data = [], []
    made = {source: graph.calls_in(source) for source in {each.path for each in definitions}}
    for definition in definitions:
        targets: dict[tuple[str, str, bool], list[int]] = {}
        for site in made[definition.path]:
            if f"{site.caller}.".startswith(f"{definition.name}."):
                targets.setdefault(site[3:], []).extend(site.lines)
        found = [
            {"path": at, "line": _line_of(graph, at, name), "name": name, "lines": sorted(lines)}
            | {"certain": certain}
            for (at, name, certain), lines in sorted(targets.items(), key=lambda each: min(each[1]))
        ]
        resolved = [each for each in found if each["certain"]]
        possible = [each for each in found if not each["certain"]]
        lines = [_heading(definition), f"Resolved: {counted(len(resolved), 'callee')}"]
        lines += first(services, [*map(_callee, resolved)], limit, "callee")
        if possible:
            lines.append(f"{_POSSIBLE}: {counted(len(possible), 'name')}")
            lines += first(services, [*map(_callee, possible)], limit, "name")
        blocks.append("\n".join(lines))
        data.append(definition._asdict() | {"callees": resolved, "possible": possible})
    text = first(services, blocks, max(3, limit // 4), "definition")
    return Reply("\n".join(text), {"definitions": data}, kind="source")


def _line_of(graph: Graph, path: str, name: str) -> int:
    query = "SELECT min(line) FROM symbols JOIN files ON id = file WHERE path = ? AND name = ?"
    return int(graph.rows(query, path, name)[0][0] or 0)


def _callee(each: Mapping[str, Any]) -> str:
    place = f"- {each['path']}:{each['line']} " if each["path"] else "  "
    return f"{place}{each['name']}, called at {', '.join(map(str, each['lines']))}"


def _heading(definition: Definition) -> str:
    return (
        f"## {definition.path}::{definition.name} (line {definition.line}) {definition.signature}"
    )


def _ordered(sites: Iterable[Site]) -> list[Site]:
    sites = list(sites)
    tests = set(filter(is_test, {site.source for site in sites}))
    return sorted(sites, key=lambda site: (site.source in tests, site.source, site.lines))


def _totals(sites: Sequence[Site]) -> str:
    if not sites:
        return "no callers"
    calls = counted(sum(len(site.lines) for site in sites), "call")
    files = counted(len({site.source for site in sites}), "file")
    return f"{calls} from {counted(len(sites), 'caller')} in {files}"


def _caller(site: Site) -> str:
    also = f" (also {', '.join(map(str, site.lines[1:]))})" if site.lines[1:] else ""
    return f"- {site.source}:{site.lines[0]} {site.caller or '(top level)'}{also}"


def _site_data(site: Site) -> dict[str, object]:
    return {"path": site.source, "symbol": site.caller, "lines": site.lines}
