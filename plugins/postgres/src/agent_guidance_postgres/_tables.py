"""The tables, and the statements that read and write them.

A data set is one kind of records of one project, such as a shop's tasks. Its writers take turns
under a lock, and number their commits while they hold it. So commits become visible in the order
of their numbers, which a sequence would not ensure.

Each commit also has a random token. A reader's mark, its bookmark in the history, is a commit's
number and token. After a restore from a backup the token no longer matches, and the reader starts
afresh.

A token starts with two short hashes, called tags: one of the folder that wrote the commit, and one
of that folder's first git commit. `_identity` uses them to tell a teammate from a stranger.
"""

from __future__ import annotations

import hashlib
import json
from typing import Any, NamedTuple

import psycopg
from agent_guidance import GuidanceError

FORMAT = 1
COMMITS_KEPT = 10_000
TAG = 16
NO_HISTORY = "0" * TAG

# `json` keeps the text as it is; `jsonb` would reorder keys, and refuse NULs and lone surrogates.
_CREATE = f"""
CREATE TABLE agent_guidance.format AS SELECT {FORMAT} AS version;
CREATE TABLE agent_guidance.data_sets (
    data_set bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project text NOT NULL, name text NOT NULL, head bigint NOT NULL, UNIQUE (project, name));
CREATE TABLE agent_guidance.commits (
    data_set bigint REFERENCES agent_guidance.data_sets ON DELETE CASCADE,
    change bigint, token text NOT NULL, PRIMARY KEY (data_set, change));
CREATE TABLE agent_guidance.records (
    data_set bigint REFERENCES agent_guidance.data_sets ON DELETE CASCADE,
    collection text COLLATE "C", id text COLLATE "C", change bigint NOT NULL,
    body json CHECK (json_typeof(body) = 'object'), PRIMARY KEY (data_set, collection, id));
CREATE INDEX ON agent_guidance.records (data_set, change);
"""
_EXISTING = """
SELECT c.oid IS NOT NULL FROM pg_namespace n
LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = 'format' WHERE nspname = 'agent_guidance'
"""
_OURS = "FROM agent_guidance.data_sets WHERE project = %(project)s AND name = %(name)s"
_RECORDS = f"FROM agent_guidance.records WHERE data_set = (SELECT data_set {_OURS})"
_COMMITS = f"FROM agent_guidance.commits WHERE data_set = (SELECT data_set {_OURS})"

GET = f"SELECT body::text {_RECORDS} AND collection = %(collection)s AND id = %(id)s"
COLLECTIONS = f"SELECT DISTINCT collection {_RECORDS} AND body IS NOT NULL"
DELETED = f"SELECT id {_RECORDS} AND collection = %(collection)s AND body IS NULL"
LANDED = f"SELECT 1 {_COMMITS} AND token = %(author)s || %(token)s"
# One statement, so one snapshot. The row with no id has the new mark, and whether the old is good.
CHANGES = f"""
WITH known AS (SELECT change {_COMMITS} AND change = %(change)s::bigint AND token = %(token)s)
SELECT NULL, change || ':' || token, EXISTS (SELECT FROM known)
{_COMMITS} AND change = (SELECT head {_OURS})
UNION ALL
SELECT id, body::text, NULL {_RECORDS} AND collection = %(collection)s
AND change > coalesce((SELECT change FROM known), 0) AND change <= (SELECT head {_OURS})
AND (body IS NOT NULL OR EXISTS (SELECT FROM known))
"""
# A deleted record stays as a row with no body, for as long as a good mark may precede it.
WRITE = """
WITH ours AS (
    INSERT INTO agent_guidance.data_sets AS d (project, name, head)
    VALUES (%(project)s, %(name)s, 1)
    ON CONFLICT (project, name) DO UPDATE SET head = d.head + 1 RETURNING data_set, head
), written AS (
    INSERT INTO agent_guidance.records
    SELECT data_set, collection, id, head, nullif(body, '')::json
    FROM ours, unnest(%(collections)b::text[], %(ids)b::text[], %(bodies)b::text[])
        AS edits (collection, id, body)
    ON CONFLICT (data_set, collection, id)
    DO UPDATE SET change = excluded.change, body = excluded.body
)
INSERT INTO agent_guidance.commits
SELECT data_set, head, %(author)s || %(token)s FROM ours RETURNING change
"""
PRUNE = f"""
WITH gone AS (DELETE {_COMMITS} AND change < %(change)s)
DELETE {_RECORDS} AND change < %(change)s AND body IS NULL
"""
NAMES = "SELECT name FROM agent_guidance.data_sets WHERE project = %(project)s ORDER BY name"
# Of each data set, the folder that wrote last, and the history of the last that had one.
WRITERS = f"""
SELECT left(token, {TAG}), (
    SELECT substr(token, {TAG + 1}, {TAG}) FROM agent_guidance.commits c
    WHERE c.data_set = d.data_set AND substr(token, {TAG + 1}, {TAG}) != '{NO_HISTORY}'
    ORDER BY change DESC LIMIT 1)
FROM agent_guidance.data_sets d JOIN agent_guidance.commits USING (data_set)
WHERE project = %(project)s AND change = head
"""
RENAME = """
UPDATE agent_guidance.data_sets SET project = %(to)s WHERE project = %(project)s
AND NOT EXISTS (SELECT FROM agent_guidance.data_sets WHERE project = %(to)s)
"""


class DataSet(NamedTuple):
    """Which rows belong to a store.

    Attributes:
        project: Empty for data across projects.
        author: The two tags of the folder that uses it, in hexadecimal.
    """

    project: str
    name: str
    author: str = ""

    @property
    def lock(self) -> int:
        """The key of its writers' advisory lock."""
        digest = hashlib.blake2b(json.dumps(self[:2]).encode(), digest_size=7).digest()
        return int.from_bytes(digest)

    def key(self) -> dict[str, str]:
        """Give the parameters that select it."""
        return {"project": escape(self.project), "name": escape(self.name), "author": self.author}


def escape(text: str) -> str:
    """Give any text as ASCII, which a database of any encoding keeps exactly."""
    return text.encode("unicode_escape").decode()


def unescape(text: str) -> str:
    """Undo `escape`."""
    return text.encode().decode("unicode_escape") if "\\" in text else text


def prepare(connection: psycopg.Connection[Any]) -> None:
    """Make the tables if they are missing, and refuse those of another format."""
    if connection.execute(_EXISTING).fetchone() != (True,):
        connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [DataSet("", "").lock])
        # IF NOT EXISTS would need the right to create a schema even where one was made for us.
        if (existing := connection.execute(_EXISTING).fetchone()) is None:
            connection.execute("CREATE SCHEMA agent_guidance")
        if existing != (True,):
            connection.execute(_CREATE)
        connection.execute("COMMIT")
    found = connection.execute("SELECT max(version) FROM agent_guidance.format").fetchone()
    if found != (FORMAT,):
        raise GuidanceError(
            "UNREADABLE",
            f"The PostgreSQL store has format {found and found[0]}, and this release reads only "
            f"{FORMAT}. It is left as it is: upgrade agent-guidance.",
        )
