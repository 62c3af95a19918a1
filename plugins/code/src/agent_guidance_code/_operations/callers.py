"""The operations `callers` and `callees`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from agent_guidance import GuidanceError, Reply, Services, counted

from .._facts import TYPES, last_part
from .._index.files import is_test
from .._index.graph import Definition, Graph, Key, Site
from .._languages import language_of, resolves_calls
from .account import Account, SymbolUses, take_account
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
from .lines import Line, snippets
from .mentions import find_mentions
from .replies import first, required
from .routes import find_routes

_POSSIBLE = "Possible, by name only"
_FEW = 3
_MOST_LINES_OF_A_CALLER = 12
_MOST_SNIPPETS = 30


def callers(services: Services, query: str, path: str, limit: int) -> Reply:
    """List every use of each definition of a name, or of the handler of a route."""
    query = required(query)
    with complete_graph(services) as graph:
        symbols = firsts(matching_definitions(graph, query, path))
        if not (
            symbols := symbols or _handler(graph, query) or matching_fields(graph, query, path)
        ):
            raise _not_found(services, graph, query, path)
        return _Report(services, graph, take_account(services, graph, symbols), limit).reply()


def _handler(graph: Graph, query: str) -> list[Definition]:
    found = (graph.at(route.handler) for route in find_routes(graph, query))
    return [*filter(None, found)][:1]


def _not_found(services: Services, graph: Graph, query: str, path: str) -> GuidanceError:
    found = find_mentions(services, last_part(dotted(split_query(query, path)[0])) or query)
    places = ", ".join(f"{each.path}:{each.line}" for each in found.lines[:_FEW])
    total = f"{counted(found.total, 'line')} in {counted(found.files, 'file')}"
    seen = f"The name stands on {total}, such as {places}; `references` lists them."
    parts = not_found(graph, query, path), seen if found.total else "", found.note
    return GuidanceError("NOT_FOUND", " ".join(filter(None, parts)))


class _Report:
    """Words an account. What is less sure gets fewer lines, unless there is nothing surer."""

    def __init__(self, services: Services, graph: Graph, account: Account, limit: int) -> None:
        self._services = services
        self._graph = graph
        self._account = account
        self._limit = limit
        used = sum(bool(each.resolved) for each in account.symbols)
        self._share = max(_FEW, limit // max(1, used))
        self._any_resolved = bool(used)

    def reply(self) -> Reply:
        account, limit = self._account, self._limit
        symbols = sorted(account.symbols, key=lambda e: (is_test(e.symbol.path), -len(e.resolved)))
        blocks = ["\n".join(self._block(each)) for each in symbols]
        text = first(self._services, blocks, max(_FEW, limit // 2), "definition")
        if account.possible:
            room = max(_FEW, self._share // 3) if self._any_resolved else limit
            text += self._list(_POSSIBLE, account.possible, room)
        surer = self._any_resolved or account.possible
        room = _FEW if surer else max(_FEW, limit // 2)
        text += self._lines("Named in strings, comments or other text", account.text, room)
        room = 0 if surer or account.text else _FEW
        text += self._lines("Something else of this name", account.other, room)
        data = {
            "definitions": [*map(_symbol_data, symbols)],
            "possible": _data(account.possible),
            "text": [{"path": each.path, "line": each.line} for each in account.text],
            "other": len(account.other),
            "note": account.note,
        }
        return Reply("\n".join([*text, account.note]).strip(), data, kind="source")

    def _block(self, uses: SymbolUses) -> Iterator[str]:
        symbol, share = uses.symbol, self._share
        calls, values, imports = _by_role(uses.resolved)
        yield _heading(symbol)
        if calls:
            yield from self._list("Resolved", calls, share)
        elif not resolves_calls(language_of(symbol.path) or ""):
            yield "Calls in this language are matched by name only."
        elif not (values or imports or uses.routes):
            left = self._account.possible or self._account.text or any(uses.through.values())
            yield "Resolved: none, but see below" if left else "Resolved: no callers"
        room = max(_FEW, share - len(calls))
        yield from self._list("Resolved, used without a call", values, room)
        yield from self._list(
            "Only imported or exported", imports, _FEW if calls or values else room
        )
        routes = [f"- {each.source}:{each.line} {each.label}" for each in uses.routes]
        if routes:
            yield from ["Routes:", *first(self._services, routes, share, "route")]
        for (path, name), sites in uses.through.items():
            verb = "Implements" if symbol.kind in TYPES else "Overrides"
            yield (
                f"{verb} {path}::{name}, which has {_totals(sites)}:"
                if sites
                else f"{verb} {path}::{name}."
            )
            yield from self._callers(
                sites, _FEW if calls else max(_FEW, share // len(uses.through))
            )
        if below := uses.kin.below:
            verb = "Extended" if symbol.kind in TYPES else "Overridden"
            yield f"{verb} or implemented by {len(below):,}:"
            yield from first(
                self._services, [*map(self._symbol, below)], max(_FEW, share // 3), "symbol"
            )
        if not uses.resolved and symbol.kind == "method":
            bases = self._graph.bases((symbol.path, symbol.name.rpartition(".")[0]))
            if outside := [name for path, name in bases if not path]:
                yield f"A library may call it, through the base {', '.join(outside[:5])}."

    def _symbol(self, key: Key) -> str:
        found = self._graph.at(key)
        return f"- {key[0]}:{found.line if found else 1} {key[1]}"

    def _list(self, title: str, sites: Sequence[Site], room: int) -> list[str]:
        return [f"{title}: {_totals(sites)}", *self._callers(sites, room)] if sites else []

    def _callers(self, sites: Iterable[Site], room: int) -> list[str]:
        entries = [_caller(*key, lines) for key, lines in _grouped(sites).items()]
        return first(self._services, entries, room, "caller")

    def _lines(self, title: str, lines: Sequence[Line], room: int) -> list[str]:
        if not lines:
            return []
        texts = snippets(lines[: max(room, _MOST_SNIPPETS if room else 0)], self._account.word)
        texts += [""] * (len(lines) - len(texts))
        entries = [
            f"- {e.path}:{e.line} {text}".strip() for e, text in zip(lines, texts, strict=True)
        ]
        files = counted(len({each.path for each in lines}), "file")
        head = f"{title}: {counted(len(lines), 'line')} in {files}"
        return [head, *first(self._services, entries, room, "line")]


def _by_role(sites: Sequence[Site]) -> tuple[list[Site], list[Site], list[Site]]:
    """Give the calls, the uses on other lines, and the imports of files that have neither."""
    calls = [site for site in sites if site.role == "call"]
    calling = {site[:2] for site in calls}
    values = [site for site in sites if site.role == "value" and site[:2] not in calling]
    users = {site.source for site in (*calls, *values)}
    return calls, values, [site for site in sites if site.source not in users]


def _grouped(sites: Iterable[Site]) -> dict[tuple[str, str], list[int]]:
    """Give the lines by file and enclosing symbol, with tests last."""
    lines: dict[tuple[str, str], set[int]] = {}
    for site in sites:
        lines.setdefault((site.source, site.caller), set()).add(site.line)
    tests = set(filter(is_test, {source for source, _ in lines}))
    order = sorted(lines, key=lambda key: (key[0] in tests, key[0], min(lines[key])))
    return {key: sorted(lines[key]) for key in order}


def _totals(sites: Sequence[Site]) -> str:
    lines, files = len({site[:2] for site in sites}), len({site.source for site in sites})
    if any(site.role != "call" for site in sites):
        return f"{counted(lines, 'use')} in {counted(files, 'file')}"
    symbols = counted(len({(site.source, site.caller) for site in sites}), "caller")
    return f"{counted(lines, 'call')} from {symbols} in {counted(files, 'file')}"


def _caller(source: str, caller: str, lines: Sequence[int]) -> str:
    others = ", ".join(map(str, lines[1:_MOST_LINES_OF_A_CALLER]))
    if len(lines) > _MOST_LINES_OF_A_CALLER:
        others += f" and {len(lines) - _MOST_LINES_OF_A_CALLER:,} more, to {lines[-1]}"
    return f"- {source}:{lines[0]} {caller or '(top level)'}" + (
        f" (also {others})" if others else ""
    )


def _data(sites: Iterable[Site]) -> list[dict[str, object]]:
    return [
        {"path": p, "symbol": name, "lines": lines} for (p, name), lines in _grouped(sites).items()
    ]


def _symbol_data(uses: SymbolUses) -> dict[str, object]:
    calls, values, imports = _by_role(uses.resolved)
    return uses.symbol._asdict() | {
        "callers": _data(calls),
        "uses": _data(values),
        "imports": _data(imports),
        "through": _data(site for sites in uses.through.values() for site in sites),
        "overrides": ["::".join(each) for each in uses.kin.above],
        "implementers": ["::".join(each) for each in uses.kin.below],
        "routes": [{"path": e.source, "line": e.line, "route": e.label} for e in uses.routes],
    }


def _heading(symbol: Definition) -> str:
    return f"## {symbol.path}::{symbol.name} (line {symbol.line}) {symbol.signature}"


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
        lines = [_heading(symbol), f"Resolved: {counted(len(resolved), 'callee')}"]
        lines += first(services, [*map(_callee, resolved)], limit, "callee")
        if possible:
            lines.append(f"{_POSSIBLE}: {counted(len(possible), 'name')}")
            lines += first(services, [*map(_callee, possible)], limit, "name")
        blocks.append("\n".join(lines))
        data.append(symbol._asdict() | {"callees": resolved, "possible": possible})
    text = first(services, blocks, max(_FEW, limit // 4), "definition")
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
