"""The files, symbols and uses of a project, in SQLite."""

from __future__ import annotations

import collections
import json
import posixpath
import sqlite3
from array import array
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agent_guidance import Database

from .._facts import Certainty, Facts, Links, Role, Route, last_part
from .._packing import packer, unpacker
from .._resolver import changed_keys
from .._signatures import Arguments
from .._usage import Definition as Definition

Key = tuple[str, str]
"""A symbol's file, and its qualified name in that file."""

_SCHEMA = """
CREATE TABLE state (mark TEXT);
INSERT INTO state VALUES ('');
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT, digest TEXT, lines INTEGER, problem TEXT,
    base TEXT
);
CREATE INDEX files_by_base ON files (base COLLATE NOCASE, path);
CREATE TABLE unlinked (file INTEGER PRIMARY KEY);
CREATE TABLE facts (file INTEGER PRIMARY KEY, package TEXT, local_names TEXT, dumped BLOB);
CREATE TABLE linked (file INTEGER PRIMARY KEY, depends BLOB);
CREATE TABLE symbols (
    file INTEGER, place INTEGER, word TEXT, name TEXT, kind TEXT, line INTEGER, end_line INTEGER,
    signature TEXT, parameters INTEGER, PRIMARY KEY (file, place)
) WITHOUT ROWID;
CREATE INDEX symbols_by_word ON symbols (word COLLATE NOCASE);
CREATE TABLE uses (file INTEGER, path TEXT, target TEXT, word TEXT, called INTEGER, sites BLOB);
CREATE INDEX uses_by_file ON uses (file, word);
CREATE INDEX uses_by_word ON uses (word);
CREATE TABLE imports (file INTEGER, path TEXT, PRIMARY KEY (file, path)) WITHOUT ROWID;
CREATE INDEX imports_by_path ON imports (path);
CREATE TABLE bases (
    file INTEGER, source TEXT, path TEXT, target TEXT, PRIMARY KEY (file, source, path, target)
) WITHOUT ROWID;
CREATE INDEX bases_by_target ON bases (path, target);
CREATE TABLE routes (file INTEGER, method TEXT, url TEXT, line INTEGER, path TEXT, target TEXT);
CREATE INDEX routes_by_file ON routes (file);
CREATE INDEX routes_by_target ON routes (target, path);
"""
_StoredUses = list[tuple[Certainty, Role, Arguments | None, list[tuple[str, int]]]]
_FEW_KEYS = 8
_LINK_TABLES = ("linked", "unlinked", "uses", "imports", "bases", "routes")
_DEFINITIONS = (
    "SELECT path, name, kind, line, end_line, signature FROM symbols JOIN files ON id = file"
)
_USES = "SELECT f.path, u.path, target, sites FROM uses u JOIN files f ON id = file"
_ROUTES = "SELECT f.path, method, url, line, r.path, target FROM routes r JOIN files f ON id = file"
_LISTED = "(SELECT value FROM json_each(?))"


class Entry(NamedTuple):
    """A file as it was read. `lines` is 0 if its text is not indexed."""

    path: str
    stamp: str
    digest: str
    lines: int
    problem: str
    facts: Facts | None = None
    dumped: bytes = b""


class Site(NamedTuple):
    """One line of a `Use`, in the file `source` and the symbol `caller`."""

    source: str
    line: int
    caller: str
    role: Role
    certainty: Certainty
    path: str
    target: str
    arguments: Arguments | None


class StoredLinks(NamedTuple):
    """A file's links with its uses packed, as rows that the garbage collector need not visit.

    Attributes:
        uses: For each target its path, name and last name, whether it is called, and its uses.
        rest: The links without their uses.
    """

    uses: list[tuple[str, str, str, int, bytes]]
    rest: Links

    @classmethod
    def of(cls, links: Links) -> StoredLinks:
        """Pack what a resolver gave."""
        grouped: dict[Key, list[object]] = collections.defaultdict(list)
        for use in links.uses:
            grouped[use[:2]].append(use[2:])
        called = {
            u[:2] for u in links.uses if u.path and u.role == "call" and u.certainty != "other"
        }
        pack = packer()
        rows = [
            (*key, last_part(key[1]), int(key in called), pack(e)) for key, e in grouped.items()
        ]
        return cls(rows, links._replace(uses=()))


class Graph:
    """A cache that threads share."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path, [_SCHEMA], cache=True)

    def rows(self, query: str, *values: object) -> list[Any]:
        """Run a query."""
        with self.database.read() as db:
            return db.execute(query, values).fetchall()

    @property
    def mark(self) -> str:
        """What `store` was last given; empty in a new file."""
        mark: str = self.rows("SELECT mark FROM state")[0][0]
        return mark

    def facts(self, path: str) -> Facts | None:
        """Give a parsed file's facts."""
        rows = self.rows("SELECT dumped FROM facts JOIN files ON id = file WHERE path = ?", path)
        return Facts.load(rows[0][0]) if rows else None

    def definitions(self, word: str, *, any_case: bool = False) -> list[Definition]:
        """Give the symbols whose name's last part is the word."""
        rows = self.rows(f"{_DEFINITIONS} WHERE word = ? COLLATE NOCASE ORDER BY path, line", word)
        return [Definition(*row) for row in rows if any_case or last_part(row[1]) == word]

    def declaring(self, word: str) -> list[str]:
        """Give the files of those symbols."""
        return [each.path for each in self.definitions(word)]

    def defines(self, path: str) -> bool:
        """Whether a file has any symbol."""
        return bool(self.rows(f"{_DEFINITIONS} WHERE path = ? LIMIT 1", path))

    def within(self, path: str, first: int, last: int) -> list[Definition]:
        """Give the symbols that overlap a range of lines, outer ones first."""
        query = f"{_DEFINITIONS} WHERE path = ? AND line <= ? AND end_line >= ? ORDER BY place"
        return list(map(Definition._make, self.rows(query, path, last, first)))

    def at(self, symbol: Key) -> Definition | None:
        """Give the first definition of a symbol."""
        where = "path = ? AND name = ? AND word = ? COLLATE NOCASE ORDER BY place LIMIT 1"
        rows = self.rows(f"{_DEFINITIONS} WHERE {where}", *symbol, last_part(symbol[1]))
        return Definition._make(rows[0]) if rows else None

    def in_file(self, path: str) -> list[Definition]:
        """Give a file's symbols."""
        return [
            Definition(*r) for r in self.rows(f"{_DEFINITIONS} WHERE path = ? ORDER BY place", path)
        ]

    def words(self, start: str) -> list[str]:
        """Give some of the symbols' last names that start so, in any case."""
        query = (
            "SELECT DISTINCT word FROM symbols WHERE word COLLATE NOCASE BETWEEN ?1 AND ?1 || '~'"
        )
        return [row[0] for row in self.rows(f"{query} LIMIT 3000", start)]

    def methods(self, folder: str, owner: str) -> list[tuple[str, int]]:
        """Give the name and number of parameters of each method that a folder gives a type."""
        query = """SELECT word, parameters FROM files JOIN symbols ON id = file
            WHERE path BETWEEN ?1 AND ?1 || char(1114111) AND path = ?1 || base
            AND name = ?2 || '.' || word AND kind = 'method'"""
        return self.rows(query, f"{folder}/".lstrip("/"), owner)

    def packages(self, paths: Iterable[str]) -> dict[str, str]:
        """Give the package that each of these parsed files declares."""
        query = f"SELECT path, package FROM files JOIN facts ON id = file WHERE path IN {_LISTED}"
        return dict(self.rows(query, _compact([*paths])))

    def naming_locally(self, word: str, paths: Iterable[str]) -> set[str]:
        """Give those of the files that parsed without fault and have a variable of this name."""
        query = f"""SELECT path FROM files JOIN facts ON id = file
            WHERE path IN {_LISTED} AND problem = '' AND instr(local_names, ?)"""
        return {row[0] for row in self.rows(query, _compact([*paths]), f" {word} ")}

    def uses(self, word: str) -> list[Site]:
        """Give the uses of everything whose name's last part is the word."""
        return _sites(self.rows(f"{_USES} WHERE word = ?", word))

    def uses_in(self, path: str) -> list[Site]:
        """Give the uses that a file makes."""
        return _sites(self.rows(f"{_USES} WHERE f.path = ?", path))

    def calling(self, path: str, target: str) -> list[str]:
        """Give the files that call a symbol."""
        query = """SELECT f.path FROM uses u JOIN files f ON id = file
            WHERE word = ? AND u.path = ? AND target = ? AND called"""
        return [row[0] for row in self.rows(query, last_part(target), path, target)]

    def using(self, path: str, target: str) -> list[str]:
        """Give the files that use a symbol in any way. With no path: a name that is unresolved."""
        query = """SELECT f.path FROM uses u JOIN files f ON id = file
            WHERE word = ? AND u.path = ? AND target = ?"""
        return [row[0] for row in self.rows(query, last_part(target), path, target)]

    def naming(self, word: str) -> list[str]:
        """Give the files that use anything whose name's last part is the word."""
        query = "SELECT DISTINCT f.path FROM uses u JOIN files f ON id = file WHERE word = ?"
        return [row[0] for row in self.rows(query, word)]

    def callers(self, source: str, path: str, target: str) -> list[str]:
        """Give the symbols of the file `source` that use a symbol."""
        query = f"{_USES} WHERE f.path = ? AND word = ? AND u.path = ? AND target = ?"
        sites = _sites(self.rows(query, source, last_part(target), path, target))
        return list(dict.fromkeys(site.caller for site in sites if site.caller))

    def parsed(self) -> list[str]:
        """Give the files that have facts."""
        query = "SELECT path FROM files WHERE id IN (SELECT file FROM linked)"
        return [row[0] for row in self.rows(query)]

    def edges(self, paths: Iterable[str]) -> list[tuple[str, str]]:
        """Give each caller in these files with each known target, both as `path::symbol`."""
        query = f"{_USES} WHERE f.path IN {_LISTED} AND called ORDER BY 1, 2, 3"
        unpack = unpacker(_StoredUses)
        pairs = (
            (f"{source}::{caller}", f"{path}::{target}")
            for source, path, target, uses in self.rows(query, _compact([*paths]))
            for _, role, _, sites in unpack(uses)
            for caller, _ in (sites if role == "call" else ())
        )
        return list(dict.fromkeys(pairs))

    def routes(self, handler: Key | None = None) -> list[tuple[str, Route]]:
        """Give the routes of a handler, or all, each after the file that declares it."""
        where = "r.path = ? AND target = ?" if handler else "method != ''"
        return [
            (r[0], Route(*r[1:])) for r in self.rows(f"{_ROUTES} WHERE {where}", *handler or ())
        ]

    def mounts(self) -> list[tuple[str, Route]]:
        """Give where the routes of one file are put below a path by another."""
        rows = self.rows(f"{_ROUTES} WHERE target = '' AND method = ''")
        return [(row[0], Route(*row[1:])) for row in rows]

    def sizes(self, paths: Iterable[str]) -> dict[str, tuple[int, int]]:
        """Give the number of lines of each file, and of files that import it."""
        query = """SELECT path, lines, (SELECT count(*) FROM imports i WHERE i.path = f.path)
            FROM files f WHERE path IN (SELECT value FROM json_each(?))"""
        return {path: (lines, users) for path, lines, users in self.rows(query, _compact([*paths]))}

    def ending(self, tail: str) -> list[str]:
        """Give the files whose path is this, or ends with it after a slash."""
        query = """SELECT path FROM files WHERE base = ?1 COLLATE NOCASE
            AND substr('/' || path, -length(?2)) = ?2"""
        return [row[0] for row in self.rows(query, posixpath.basename(tail), f"/{tail}")]

    def starting(self, start: str) -> list[str]:
        """Give the files whose name starts with this, in any case."""
        query = "SELECT path FROM files WHERE base COLLATE NOCASE BETWEEN ?1 AND ?1 || '~'"
        return [row[0] for row in self.rows(query, start)]

    def importers(self, path: str) -> list[str]:
        """Give the files that import one."""
        query = "SELECT f.path FROM imports i JOIN files f ON id = file WHERE i.path = ?"
        return [row[0] for row in self.rows(query, path)]

    def bases(self, symbol: Key) -> list[Key]:
        """Give what a type extends or a method overrides. A library's type has no path."""
        query = "SELECT b.path, target FROM bases b JOIN files f ON id = file"
        return self.rows(f"{query} WHERE f.path = ? AND source = ?", *symbol)

    def derived(self, symbol: Key) -> list[Key]:
        """Give what directly extends a type or overrides a method."""
        query = "SELECT f.path, source FROM bases b JOIN files f ON id = file"
        return self.rows(f"{query} WHERE b.path = ? AND target = ? ORDER BY 1, 2", *symbol)

    def unlinked(self) -> list[str]:
        """Give the parsed files whose links are missing or out of date."""
        query = "SELECT file FROM unlinked"
        return sorted(row[0] for row in self.rows(f"SELECT path FROM files WHERE id IN ({query})"))

    def restamp(self, stamps: Mapping[str, str]) -> None:
        """Note new stamps of files whose content is as it was."""
        with self.database.write() as db:
            db.executemany("UPDATE files SET stamp = ?2 WHERE path = ?1", stamps.items())

    def store(
        self, entries: Collection[Entry], gone: Collection[str], since: str, mark: str
    ) -> bool:
        """Replace and remove files, and unlink their dependants, if the mark is still `since`."""
        with self.database.write() as db:
            if self.mark != since:
                return False
            if db.execute("SELECT 1 FROM linked LIMIT 1").fetchone():
                changes = [*((e.path, e.facts) for e in entries), *((path, None) for path in gone)]
                keys = [changed_keys(path, self.facts(path), new) for path, new in changes]
                _unlink(db, set().union(*keys))
            for path in (*gone, *(entry.path for entry in entries)):
                for (file,) in db.execute("SELECT id FROM files WHERE path = ?", [path]).fetchall():
                    db.execute("DELETE FROM files WHERE id = ?", [file])
                    _clear(db, file, ("facts", "symbols", *_LINK_TABLES))
            for entry in entries:
                _insert(db, entry)
            db.execute("UPDATE state SET mark = ?", [mark])
        return True

    def link(self, links: Mapping[str, StoredLinks], mark: str) -> bool:
        """Store files' links, unless another process has stored files since `mark`."""
        with self.database.write() as db:
            if self.mark != mark:
                return False
            for path, each in links.items():
                (file,) = db.execute("SELECT id FROM files WHERE path = ?", [path]).fetchone()
                _clear(db, file, _LINK_TABLES)
                _insert_links(db, file, each)
        return True


def _sites(rows: list[Any]) -> list[Site]:
    unpack, new = unpacker(_StoredUses), tuple.__new__
    return [
        new(Site, (source, line, caller, role, certainty, path, target, arguments))
        for source, path, target, uses in rows
        for certainty, role, arguments, sites in unpack(uses)
        for caller, line in sites
    ]


def _clear(db: sqlite3.Connection, file: int, tables: Iterable[str]) -> None:
    for table in tables:
        db.execute(f"DELETE FROM {table} WHERE file = ?", [file])


def _unlink(db: sqlite3.Connection, keys: set[int]) -> None:
    if keys:
        few = [array("I", [key]).tobytes() for key in keys] if len(keys) <= _FEW_KEYS else []
        holds = " OR ".join(["instr(depends, ?)"] * len(few)) or "1"
        rows = db.execute(f"SELECT file, depends FROM linked WHERE {holds}", few)
        stale = [(file,) for file, depends in rows if not keys.isdisjoint(array("I", depends))]
        db.executemany("DELETE FROM linked WHERE file = ?", stale)
        db.executemany("INSERT INTO unlinked VALUES (?)", stale)


def _insert(db: sqlite3.Connection, entry: Entry) -> None:
    row = (*entry[:5], posixpath.basename(entry.path))
    file = db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
    if entry.facts:
        package, local_names = entry.facts.package, f" {entry.facts.local_names} "
        db.execute("INSERT INTO unlinked VALUES (?)", [file])
        db.execute(
            "INSERT INTO facts VALUES (?, ?, ?, ?)", [file, package, local_names, entry.dumped]
        )
        db.executemany(
            "INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (file, place, last_part(s.name), *s[:4], s.signature, len(s.parameters or ()))
                for place, s in enumerate(entry.facts.symbols)
            ],
        )


_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _insert_links(db: sqlite3.Connection, file: int, stored: StoredLinks) -> None:
    uses, links = stored
    db.execute("INSERT INTO linked VALUES (?, ?)", [file, array("I", links.depends).tobytes()])
    db.executemany("INSERT INTO imports VALUES (?, ?)", [(file, path) for path in links.imports])
    bases = [(file, *each) for each in (*links.inherits, *links.overrides, *links.other_bases)]
    db.executemany("INSERT OR IGNORE INTO bases VALUES (?, ?, ?, ?)", bases)
    db.executemany(
        "INSERT INTO routes VALUES (?, ?, ?, ?, ?, ?)", [(file, *e) for e in links.routes]
    )
    db.executemany("INSERT INTO uses VALUES (?, ?, ?, ?, ?, ?)", [(file, *each) for each in uses])
