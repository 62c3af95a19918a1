"""The operations `callers` and `callees`."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

from agent_guidance import GuidanceError, Reply, Services, counted

from .._facts import last_part
from .._index.files import is_test
from .._index.graph import Definition, Graph, Site
from .account import take_account
from .definitions import (
    complete_graph,
    dotted,
    find_definitions,
    firsts,
    matching_definitions,
    matching_fields,
    not_found,
    split_query,
)
from .mentions import Mentions, find_mentions
from .replies import first, required
from .report import FEW, POSSIBLE, Report, heading
from .routes import find_routes

_KEPT_REPORTS = 16


class _Kept(NamedTuple):
    """A report, which holds while the graph and the lines with its word are the same."""

    mark: str
    word: str
    mentions: Mentions
    report: Report


_REPORTS: weakref.WeakKeyDictionary[Graph, dict[object, _Kept]] = weakref.WeakKeyDictionary()


def callers(services: Services, query: str, path: str, limit: int) -> Reply:
    """List every use of each definition of a name, or of the handler of a route."""
    query = required(query)
    with complete_graph(services) as graph:
        reports, mark = _REPORTS.setdefault(graph, {}), graph.mark
        kept = reports.get((query, path, limit))
        if not (kept and kept.mark == mark and kept.mentions is find_mentions(services, kept.word)):
            account = take_account(services, graph, _asked(services, graph, query, path))
            kept = _Kept(mark, account.word, account.mentions, Report(graph, account, limit))
            if len(reports) >= _KEPT_REPORTS:
                reports.clear()
            reports[query, path, limit] = kept
    return kept.report.reply(services)


def _asked(services: Services, graph: Graph, query: str, path: str) -> list[Definition]:
    symbols = firsts(matching_definitions(graph, query, path)) or _handler(graph, query)
    if symbols := symbols or matching_fields(graph, query, path):
        return symbols
    raise _not_found(services, graph, query, path)


def _handler(graph: Graph, query: str) -> list[Definition]:
    found = (graph.at(route.handler) for route in find_routes(graph, query))
    return [*filter(None, found)][:1]


def _not_found(services: Services, graph: Graph, query: str, path: str) -> GuidanceError:
    found = find_mentions(services, last_part(dotted(split_query(query, path)[0])) or query)
    places = ", ".join(f"{each.path}:{each.line}" for each in found.lines[:FEW])
    total = f"{counted(found.total, 'line')} in {counted(found.files, 'file')}"
    seen = f"The name stands on {total}, such as {places}; `references` lists them."
    parts = not_found(graph, query, path), seen if found.total else "", found.note
    return GuidanceError("NOT_FOUND", " ".join(filter(None, parts)))


def callees(services: Services, query: str, path: str, limit: int) -> Reply:
    """List what each definition of a name calls, with the functions inside it."""
    with complete_graph(services) as graph:
        symbols = find_definitions(graph, required(query), path)
        symbols.sort(key=lambda each: is_test(each.path))
        made = {source: graph.uses_in(source) for source in {each.path for each in symbols}}
        found = [_called_by(graph, each, made[each.path]) for each in symbols]
    blocks, data = [], []
    for symbol, called in zip(symbols, found, strict=True):
        resolved = [each for each in called if each["certain"]]
        possible = [each for each in called if not each["certain"]]
        lines = [heading(symbol), f"Resolved: {counted(len(resolved), 'callee')}"]
        lines += first(services, [*map(_callee, resolved)], limit, "callee")
        if possible:
            lines.append(f"{POSSIBLE}: {counted(len(possible), 'name')}")
            lines += first(services, [*map(_callee, possible)], limit, "name")
        blocks.append("\n".join(lines))
        data.append(symbol._asdict() | {"callees": resolved, "possible": possible})
    text = first(services, blocks, max(FEW, limit // 4), "definition")
    return Reply("\n".join(text), {"definitions": data}, kind="source")


def _called_by(graph: Graph, symbol: Definition, sites: Iterable[Site]) -> list[dict[str, Any]]:
    targets: dict[tuple[str, str, bool], set[int]] = {}
    for site in sites:
        inside = f"{site.caller}.".startswith(f"{symbol.name}.")
        if inside and site.role == "call" and site.certainty != "other":
            key = site.path, site.target, site.certainty == "resolved"
            targets.setdefault(key, set()).add(site.line)
    found = []
    for (path, name, certain), lines in sorted(targets.items(), key=lambda e: (min(e[1]), e[0])):
        line = target.line if (target := graph.at((path, name))) else 0
        place = {"path": path, "line": line, "name": name}
        found.append(place | {"lines": sorted(lines), "certain": certain})
    return found


def _callee(each: dict[str, Any]) -> str:
    place = f"- {each['path']}:{each['line']} " if each["path"] else "  "
    return f"{place}{each['name']}, called at {', '.join(map(str, each['lines']))}"
