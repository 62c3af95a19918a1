"""Words an `Account` as the reply of `callers`. What is less sure gets fewer lines."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_guidance import Pager, Reply, Services, counted

from .._facts import TYPES
from .._index.files import is_test
from .._index.graph import Definition, Graph, Key, Site
from .._languages import language_of, resolves_calls
from .account import Account, SymbolUses
from .lines import Line, snippets
from .replies import first

POSSIBLE = "Possible, by name only"
FEW = 3
_MOST_SNIPPETS = 30
_is_test = functools.lru_cache(5_000)(is_test)


class _Capped(NamedTuple):
    """A list that may be cut short. Its `rest`, which `left` counts, gets a handle."""

    shown: Sequence[str]
    rest: bytes
    left: str


def _capped(entries: Sequence[str], room: int, noun: str) -> _Capped:
    rest = "\n".join(entries[room:]).encode(errors="replace")
    return _Capped(entries[:room], rest, counted(len(entries) - room, f"more {noun}"))


class _Group:
    """Some uses, by file and enclosing symbol, with tests last."""

    def __init__(self, sites: Sequence[Site]) -> None:
        lines: dict[tuple[str, str], set[int]] = {}
        for site in sites:
            lines.setdefault((site.source, site.caller), set()).add(site.line)
        self._rows = sorted(
            (_is_test(at), at, sorted(each), name) for (at, name), each in lines.items()
        )
        self._only_calls = all(site.role == "call" for site in sites)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def totals(self) -> str:
        count = sum(len(lines) for _, _, lines, _ in self._rows)
        files = counted(len({path for _, path, _, _ in self._rows}), "file")
        if self._only_calls:
            return f"{counted(count, 'call')} from {counted(len(self), 'caller')} in {files}"
        return f"{counted(count, 'use')} in {files}"

    def listed(self, title: str, room: int) -> Iterator[str | _Capped]:
        if self._rows:
            yield f"{title}: {self.totals}"
            yield self.entries(room)

    def entries(self, room: int) -> _Capped:
        entries = [
            f"- {path}:{lines[0]} {name or '(top level)'}"
            + (f" (also {', '.join(map(str, lines[1:]))})" if lines[1:] else "")
            for _, path, lines, name in self._rows
        ]
        return _capped(entries, room, "caller")

    def data(self) -> list[dict[str, object]]:
        return [{"path": at, "symbol": name, "lines": lines} for _, at, lines, name in self._rows]


class Report:
    """Holds all of a reply but its handles, so that it can be given again."""

    def __init__(self, graph: Graph, account: Account, limit: int) -> None:
        self._word, self._note = account.word, account.note
        self._unsure = bool(account.possible or account.text)
        self._limit = limit
        used = sum(bool(each.resolved) for each in account.symbols)
        self._share = max(FEW, limit // max(1, used))
        self._symbols: list[dict[str, object]] = []
        order = sorted(account.symbols, key=lambda e: (_is_test(e.symbol.path), -len(e.resolved)))
        self._blocks = [list(self._block(graph, each)) for each in order]
        possible, surer = _Group(account.possible), used or account.possible
        text_room = FEW if surer else max(FEW, limit // 2)
        self._rest = [
            *possible.listed(POSSIBLE, max(FEW, self._share // 3) if used else limit),
            *self._lines("Named in strings, comments or other text", account.text, text_room),
            *self._lines(
                "Something else of this name", account.other, 0 if surer or account.text else FEW
            ),
        ]
        self._data = {
            "definitions": self._symbols,
            "possible": possible.data(),
            "text": [{"path": each.path, "line": each.line} for each in account.text],
            "other": len(account.other),
            "note": account.note,
        }

    def reply(self, services: Services) -> Reply:
        """Give the reply, with handles for this caller."""

        *blocks, rest = _worded(services, [*self._blocks, self._rest])
        shown = first(services, blocks, max(FEW, self._limit // 2), "definition")
        return Reply("\n".join(filter(None, [*shown, rest, self._note])), self._data, kind="source")

    def _block(self, graph: Graph, uses: SymbolUses) -> Iterator[str | _Capped]:
        symbol, share = uses.symbol, self._share
        calls, values, imports = map(_Group, _by_role(uses.resolved))
        yield heading(symbol)
        if not resolves_calls(language_of(symbol.path) or ""):
            yield "Calls in this language are matched by name only."
        elif not (uses.resolved or uses.routes):
            left = self._unsure or any(uses.through.values()) or _is_called_implicitly(symbol)
            yield "Resolved: none, but see below" if left else "Resolved: no callers"
        room = max(FEW, share - len(calls))
        yield from calls.listed("Resolved", share)
        yield from values.listed("Resolved, used without a call", room)
        yield from imports.listed("Only imported or exported", FEW if calls or values else room)
        if routes := [f"- {each.source}:{each.line} {each.label}" for each in uses.routes]:
            yield from ("Routes:", _capped(routes, share, "route"))
        yield from self._kin(graph, uses, FEW if calls else share)
        self._symbols.append(
            {
                **symbol._asdict(),
                "callers": calls.data(),
                "uses": values.data(),
                "imports": imports.data(),
                "through": _Group([e for sites in uses.through.values() for e in sites]).data(),
                "overrides": ["::".join(each) for each in uses.kin.above],
                "implementers": ["::".join(each) for each in uses.kin.below],
                "routes": [
                    {"path": e.source, "line": e.line, "route": e.label} for e in uses.routes
                ],
            }
        )

    def _kin(self, graph: Graph, uses: SymbolUses, room: int) -> Iterator[str | _Capped]:
        symbol, is_type = uses.symbol, uses.symbol.kind in TYPES
        for base, sites in uses.through.items():
            title, group = (
                f"{'Implements' if is_type else 'Overrides'} {'::'.join(base)}",
                _Group(sites),
            )
            yield f"{title}, which has {group.totals}:" if group else f"{title}."
            yield group.entries(max(FEW, room // len(uses.through)))
        if below := uses.kin.below:
            yield f"{'Extended' if is_type else 'Overridden'} or implemented by {len(below):,}:"
            entries = [_definition(graph, each) for each in below]
            yield _capped(entries, max(FEW, self._share // 3), "symbol")
        if _is_called_implicitly(symbol):
            yield "Python also calls it with no name, as for an operator. That is not listed."
        if not uses.resolved and symbol.kind == "method":
            bases = graph.bases((symbol.path, symbol.name.rpartition(".")[0]))
            if outside := [name for path, name in bases if not path]:
                yield f"A library may call it, through the base {', '.join(outside[:5])}."

    def _lines(self, title: str, lines: Sequence[Line], room: int) -> Iterator[str | _Capped]:
        if lines:
            shown = snippets(lines[: max(room, _MOST_SNIPPETS)], self._word) if room else []
            entries = [f"- {each.path}:{each.line}" for each in lines]
            entries[: len(shown)] = map(" ".join, zip(entries, shown, strict=False))
            files = counted(len({each.path for each in lines}), "file")
            yield f"{title}: {counted(len(lines), 'line')} in {files}"
            yield _capped(entries, room, "line")


def _worded(services: Services, blocks: Sequence[Sequence[str | _Capped]]) -> list[str]:
    """Give the text of each block. All that they leave out is held in one file, for speed."""
    capped = [part for block in blocks for part in block if isinstance(part, _Capped)]
    rests = [part.rest for part in capped if part.rest]
    handle = services.get(Pager).hold(b"".join(rests)) if rests else ""
    spans = itertools.pairwise(itertools.accumulate(map(len, rests), initial=0))

    def lines(part: str | _Capped) -> Iterator[str]:
        if isinstance(part, str):
            yield part
            return
        yield from part.shown
        if part.rest:
            yield Pager.marker(part.left, Pager.span(handle, *next(spans)) if rests[1:] else handle)

    return ["\n".join([line for part in block for line in lines(part)]) for block in blocks]


def heading(symbol: Definition) -> str:
    """Give the line that starts a symbol's part of a reply."""
    return f"## {symbol.path}::{symbol.name} (line {symbol.line}) {symbol.signature}"


def _is_called_implicitly(symbol: Definition) -> bool:
    """Whether it is a special method such as `__len__`. A constructor's calls are its class's."""
    word = symbol.name.rpartition(".")[2]
    is_special = word.startswith("__") and word.endswith("__") and word != "__init__"
    return is_special and symbol.kind == "method" and language_of(symbol.path) == "python"


def _definition(graph: Graph, key: Key) -> str:
    found = graph.at(key)
    return f"- {key[0]}:{found.line if found else 1} {key[1]}"


def _by_role(sites: Sequence[Site]) -> tuple[list[Site], list[Site], list[Site]]:
    """Give the calls, the uses on other lines, and the imports of files that have neither."""
    calls = [site for site in sites if site.role == "call"]
    calling = {site[:2] for site in calls}
    values = [site for site in sites if site.role == "value" and site[:2] not in calling]
    users = {site.source for site in (*calls, *values)}
    return calls, values, [site for site in sites if site.source not in users]
