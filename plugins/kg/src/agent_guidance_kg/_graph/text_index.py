"""Keeps the `search` plugin's index of the nodes' names and texts in step with the graph."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from agent_guidance import Services
from agent_guidance_search import Document, Index, Search

from . import store, tables
from .model import number

_FIELDS = {"name": 3.0, "text": 1.0}
_BOOSTS = {"Directory": 0.6, "Commit": 0.5}


def catch_up(services: Services, graph: Path, db: sqlite3.Connection) -> Index:
    """Give the graph's index, after bringing it into step."""
    index = services.get(Search).index("kg", _FIELDS, partition=str(graph))
    mark = store.about(db)["content_hash"]
    if index.mark != mark:
        held = index.versions()
        query = """SELECT u, item, source || ' ' || label, units.digest FROM units
            JOIN groups USING (g) ORDER BY item"""
        changed = [row for row in db.execute(query) if held.pop(row[1], None) != row[2] + row[3]]
        index.update(_documents(db, changed), remove=held, mark=mark)
    return index


def _documents(
    db: sqlite3.Connection, units: list[tuple[int, str, str, str]]
) -> Iterator[Document]:
    for u, item, group, digest in units:
        for each in tables.passages(db, u):
            if each.searched:
                yield Document(
                    f"{number(each.node)} {number(item)}",
                    {"name": each.name, "text": each.text},
                    tags=(group, each.kind.lower()),
                    source=item,
                    version=group + digest,
                    boost=_BOOSTS.get(each.kind, 1.0),
                )
