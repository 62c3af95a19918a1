"""The graph's file. This imports little, as a build with nothing to do needs no more.

Every row belongs to a unit `u`, and so to a group `g`: the items of one source that carry one
label of their own. A reader's clearance comes down to a list of groups.
"""

from __future__ import annotations

import hashlib
import json
import sqlite3
from pathlib import Path
from typing import Any

from agent_guidance import Database

FILE = "graph.sqlite"
FAILURE_FILE = "failed-build.json"
_SCHEMA = """
CREATE TABLE meta (about TEXT NOT NULL);
INSERT INTO meta VALUES ('{}');
CREATE TABLE groups (
    g INTEGER PRIMARY KEY, source TEXT, label TEXT, digest TEXT, signature TEXT, changed_at TEXT,
    UNIQUE (source, label));
CREATE TABLE units (
    u INTEGER PRIMARY KEY, g INTEGER, item TEXT UNIQUE, stamp TEXT, rev TEXT, uri TEXT, repo TEXT,
    folder TEXT, digest TEXT, links TEXT, issues TEXT);
CREATE TABLE passages (u INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE code (u INTEGER PRIMARY KEY, g INTEGER, path TEXT, key TEXT, depends BLOB, facts BLOB);
CREATE TABLE nodes (u, g, n INTEGER, id, kind, name, props, anchor, span, passing);
CREATE INDEX nodes_by_number ON nodes (n, g);
CREATE INDEX nodes_by_unit ON nodes (u);
CREATE INDEX nodes_with_names ON nodes (id) WHERE kind IN ('Repo', 'Seam', 'Plan');
CREATE TABLE edges (u, g, src INTEGER, rel, dst INTEGER, status, anchor, span);
CREATE INDEX edges_out ON edges (src);
CREATE INDEX edges_in ON edges (dst);
CREATE INDEX edges_by_unit ON edges (u);
CREATE TABLE names (u, g, key INTEGER, n INTEGER, text, repo, path);
CREATE INDEX names_by_key ON names (key);
CREATE INDEX names_by_node ON names (n, key);
CREATE INDEX names_by_unit ON names (u);
CREATE TABLE refs (u, g, key INTEGER, src INTEGER, rel, ref, anchor, span);
CREATE INDEX refs_out ON refs (src);
CREATE INDEX refs_in ON refs (key);
CREATE INDEX refs_by_unit ON refs (u);
CREATE TABLE bindings (u, g, binding);
CREATE INDEX bindings_by_unit ON bindings (u);
CREATE TABLE words (word TEXT, g INTEGER, units INTEGER, PRIMARY KEY (word, g)) WITHOUT ROWID;
"""


def open_graph(folder: Path) -> Database:
    """Give a project's graph, which its log can always make again."""
    return Database(folder / FILE, [_SCHEMA, "ALTER TABLE code DROP COLUMN key"], cache=True)


def about(db: sqlite3.Connection) -> dict[str, Any]:
    """Give what the last build recorded; nothing before the first."""
    return dict(json.loads(db.execute("SELECT about FROM meta").fetchone()[0]))


def short_hash(value: object) -> str:
    """Hash plain values."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
