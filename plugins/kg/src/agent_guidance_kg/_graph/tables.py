"""Writes units to the graph's tables, and removes them again."""

from __future__ import annotations

import hashlib
import json
import re
import sqlite3
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from agent_guidance_search import fold

from . import mentions
from .model import Passage, Ref, Unit, number
from .store import short_hash

_ROWS = ("nodes", "edges", "names", "refs", "bindings")
_WORD = re.compile(r"[^\W_]{3,40}")
EACH = "(SELECT value FROM json_each(?))"


def pack_ref(ref: Ref) -> str:
    """Write a reference for a row."""
    return json.dumps(ref, separators=(",", ":"))


def passages(db: sqlite3.Connection, u: int) -> list[Passage]:
    """Give a unit's texts."""
    (packed,) = db.execute("SELECT packed FROM passages WHERE u = ?", [u]).fetchone()
    return list(map(Passage._make, json.loads(zlib.decompress(packed))))


def full_hash(db: sqlite3.Connection) -> str:
    """Hash every row, whatever its order and its unit's number."""
    total = 0
    for table in (*_ROWS, "words"):
        owner = "" if table == "words" else "LEFT JOIN units o USING (u)"
        query = f"""SELECT groups.source, groups.label, {"o.item, " if owner else ""} t.*
            FROM {table} t LEFT JOIN groups ON groups.g = t.g {owner}"""
        rows = db.execute(query)
        kept = [place for place, column in enumerate(rows.description) if column[0] not in "ug"]
        total += sum(number(repr([row[place] for place in kept])) for row in rows)
    return f"{total % (1 << 64):016x}"


class Writer:
    """Changes the graph inside a build's transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.written: list[int] = []
        self._words: dict[int, Counter[str]] = {}

    def group(self, source: str, label: str) -> int:
        """Give a group's number, making it if need be."""
        self.db.execute(
            "INSERT OR IGNORE INTO groups (source, label) VALUES (?, ?)", [source, label]
        )
        query = "SELECT g FROM groups WHERE source = ? AND label = ?"
        return int(self.db.execute(query, [source, label]).fetchone()[0])

    def add(self, g: int, stamp: str, unit: Unit) -> int:
        """Write a unit, and give its number."""
        rows: dict[str, list[tuple[Any, ...]]] = {
            "nodes": list(unit.nodes.values()),
            "edges": [(*ends, *rest) for ends, rest in unit.edges.items()],
            "names": unit.names,
            "refs": [
                (key, src, rel, pack_ref(ref), *spot)
                for (src, rel, ref), spot in unit.refs.items()
                for key in ref.keys()  # noqa: SIM118
            ],
            "bindings": [(json.dumps(binding),) for binding in unit.bindings],
        }
        texts = json.dumps(unit.passages, separators=(",", ":"))
        digest = short_hash([unit.rev, unit.uri, rows, hashlib.sha256(texts.encode()).hexdigest()])
        own = [g, unit.item, stamp, unit.rev, unit.uri, unit.repo, unit.folder, digest]
        query = "INSERT INTO units VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, '', ?)"
        u = self.db.execute(query, [*own, json.dumps(unit.issues)]).lastrowid or 0
        for table, each in rows.items():
            self.insert(table, u, g, each)
        self.db.execute("INSERT INTO passages VALUES (?, ?)", [u, zlib.compress(texts.encode(), 1)])
        self._words.setdefault(g, Counter()).update(_vocabulary(unit.passages))
        self.written.append(u)
        return u

    def insert(self, table: str, u: int, g: int, rows: list[tuple[Any, ...]]) -> None:
        """Add rows to a unit."""
        if rows:
            marks = ", ?" * len(rows[0])
            self.db.executemany(f"INSERT INTO {table} VALUES ({u}, {g}{marks})", rows)

    def remove(self, u: int, g: int) -> None:
        """Delete a unit."""
        self._words.setdefault(g, Counter()).subtract(_vocabulary(passages(self.db, u)))
        for table in (*_ROWS, "passages", "code", "units"):
            self.db.execute(f"DELETE FROM {table} WHERE u = ?", [u])

    def mention_names(self, units: Iterable[tuple[int, int]], names: Collection[str]) -> None:
        """Refer from each unit's prose to those of the names that it holds."""
        for u, g in units if names else ():
            rows: dict[tuple[int, str], tuple[Any, ...]] = {}
            for passage in passages(self.db, u):
                if not passage.searched and (
                    len(names) > 50 or any(n in passage.text for n in names)
                ):
                    for name in mentions.words(passage.text).intersection(names):
                        ref, src = mentions.name_ref(name), number(passage.node)
                        row = (*ref.keys(), src, "mentions", pack_ref(ref), *passage[-2:])
                        rows.setdefault((src, name), row)
            self.insert("refs", u, g, list(rows.values()))

    def forget_names(self, names: Iterable[str]) -> None:
        """Delete the mentions of names that are gone."""
        refs = [mentions.name_ref(name) for name in names]
        rows = [(*ref.keys(), pack_ref(ref)) for ref in refs]
        self.db.executemany("DELETE FROM refs WHERE key = ? AND ref = ?", rows)

    def finish(self) -> None:
        """Write the vocabulary, and drop the groups that are empty."""
        upsert = """INSERT INTO words VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET units = units + excluded.units"""
        for g, counts in self._words.items():
            self.db.executemany(upsert, ((w, g, n) for w, n in sorted(counts.items()) if n))
            fewer = ((word, g) for word, count in counts.items() if count < 0)
            self.db.executemany("DELETE FROM words WHERE word = ? AND g = ? AND units = 0", fewer)
        self.db.execute("DELETE FROM groups WHERE g NOT IN (SELECT g FROM units)")


def _vocabulary(texts: Iterable[Passage]) -> set[str]:
    """The words that a search may complete a prefix to."""
    text = " ".join(f"{each.name} {each.text}" for each in texts if each.searched)
    return set(_WORD.findall(fold(" ".join(set(text.split())))))
