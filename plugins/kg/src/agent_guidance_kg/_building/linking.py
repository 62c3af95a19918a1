"""Keeps the edges between code files up to date, through the `code` service's resolver.

Code is resolved within its group, so no file with another label can change a link.
"""

from __future__ import annotations

import functools
from array import array
from collections import defaultdict

from agent_guidance_code import Facts, Links, Resolver, changed_keys, language_of

from .._config.harness import Source
from .._config.schemas import SHAPES
from .._graph.model import PARSED, RESOLVED, Spot, Unit, number
from .._graph.store import short_hash
from .._graph.tables import Writer
from ..protocol import Message
from .extract import path_of, symbol_id

_RELATIONS = "('imports', 'calls', 'inherits', 'overrides')"
_FILES_IN_MEMORY = 1500


def is_parsed(source: Source, item: Message) -> bool:
    """Whether an item's symbols are wanted, and can be had."""
    has_text = "body" in item and item["kind"] not in ("commit", *SHAPES)
    language = language_of(path_of(item)) if has_text else None
    backend = (source.get("code") or {}).get("backend")
    return (
        bool(language) and backend != "none" and (backend != "python-ast" or language == "python")
    )


class Linker:
    """Hears which files a build changes, then resolves those that may be affected."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._db = writer, writer.db
        self._old: dict[tuple[int, str], bytes] = {}
        self._new: dict[tuple[int, str], bytes] = {}

    def removing(self, u: int) -> None:
        """Call before a unit is deleted."""
        for g, path, facts in self._db.execute("SELECT g, path, facts FROM code WHERE u = ?", [u]):
            self._old[g, path] = facts

    def added(self, u: int, g: int, path: str, facts: bytes) -> None:
        """Call after a unit of code is written."""
        self._db.execute("INSERT INTO code VALUES (?, ?, ?, NULL, ?)", [u, g, path, facts])
        self._new[g, path] = facts

    def link(self) -> None:
        """Resolve the changed files, and those that looked up something that changed."""
        changed = defaultdict(list)
        for g, path in self._old.keys() | self._new.keys():
            changed[g].append(path)
        for g, paths in changed.items():
            query = "SELECT u, depends FROM code WHERE g = ?"
            depends = dict(self._db.execute(query, [g]))
            keys = set[int]()
            for path in paths if any(depends.values()) else ():
                old, new = (_load(side.get((g, path))) for side in (self._old, self._new))
                keys |= changed_keys(path, old, new)
            stale = {
                u
                for u, packed in depends.items()
                if packed is None or (keys and not keys.isdisjoint(array("I", packed)))
            }
            self._resolve(g, stale)

    def _resolve(self, g: int, stale: set[int]) -> None:
        (source,) = self._db.execute("SELECT source FROM groups WHERE g = ?", [g]).fetchone()
        query = """SELECT path, u, item FROM code JOIN units USING (u)
            WHERE code.g = ? ORDER BY path, item"""
        files = {path: (u, item) for path, u, item in self._db.execute(query, [g])}

        @functools.lru_cache(_FILES_IN_MEMORY)
        def load(path: str) -> Facts | None:
            if path not in files:
                return None
            row = self._db.execute("SELECT facts FROM code WHERE u = ?", files[path][:1]).fetchone()
            return Facts.load(row[0])

        @functools.lru_cache(50_000)
        def node(path: str, symbol: str) -> int:
            return number(symbol_id(source, path, symbol) if symbol else files[path][1])

        resolver = Resolver(files, load)
        for path, (u, item) in files.items():
            if u in stale:
                links, unit = resolver.resolve(path, _with_calls_only(load(path))), Unit(item)
                for (name, rel, target), (spot, status) in _edges(links).items():
                    unit.edge(node(path, name), rel, node(*target), spot, status)
                rows = [(*ends, *rest) for ends, rest in unit.edges.items()]
                self._db.execute(f"DELETE FROM edges WHERE u = ? AND rel IN {_RELATIONS}", [u])
                self._writer.insert("edges", u, g, rows)
                self._db.execute("UPDATE units SET links = ? WHERE u = ?", [short_hash(rows), u])
                packed = array("I", sorted(links.depends) or [0]).tobytes()
                self._db.execute("UPDATE code SET depends = ? WHERE u = ?", [packed, u])


def _with_calls_only(facts: Facts | None) -> Facts | None:
    """Other uses make no edges, except in a file of a package, where they count as imports."""
    if facts is None or facts.package:
        return facts
    return facts._replace(references=[each for each in facts.references if each.role == "call"])


def _edges(links: Links) -> dict[tuple[str, str, tuple[str, str]], tuple[Spot, int]]:
    found = {("", "imports", (path, "")): (Spot(), PARSED) for path in links.imports}
    for call in links.calls:
        if call.path:
            spot = Spot(call.caller.partition(".")[0], f"line {call.lines[0]}")
            status = PARSED if call.certain else RESOLVED
            found[call.caller, "calls", (call.path, call.target)] = spot, status
    for rel, each in (("inherits", links.inherits), ("overrides", links.overrides)):
        for name, path, target in each:
            found[name, rel, (path, target)] = Spot(name.partition(".")[0]), PARSED
    return found


def _load(dumped: bytes | None) -> Facts | None:
    return None if dumped is None else Facts.load(dumped)
