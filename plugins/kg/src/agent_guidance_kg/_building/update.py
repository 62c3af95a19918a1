"""Brings a graph into step with the log, redoing only the units whose items changed."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from agent_guidance import GuidanceError
from agent_guidance_code import Facts

from .._config.harness import Harness, Source
from .._connectors.parsing import BATCH_CHARACTERS
from .._graph.mentions import SHORTEST_NAME
from .._graph.store import about, short_hash
from .._graph.tables import EACH, Writer
from .._graph.view import View
from .._sync import audit
from .._sync.log import Log
from ..protocol import Message, digest
from .extract import extract, path_of, surroundings
from .linking import Linker, is_parsed

_BATCH_ITEMS = 1000
Parse = Callable[[Iterable[tuple[str, bytes]]], Iterable[tuple[str, bytes]]]


class _Wanted(NamedTuple):
    g: int
    stamp: str
    seq: int
    source: Source


def update(
    db: sqlite3.Connection, harness: Harness, log: Log, parse: Parse, recipes: dict[str, str]
) -> dict[str, Any]:
    """Change the graph, inside the caller's transaction, and give its figures.

    Args:
        parse: Gives the dumped facts of each path and content.
        recipes: By source, a hash of the settings that its units depend on.
    """
    db.execute("PRAGMA cache_size = -64000")
    db.execute("PRAGMA secure_delete = ON")
    writer = Writer(db)
    _write_items(writer, harness, log, parse, recipes)
    _write_surroundings(writer, harness, recipes)
    names = _write_name_mentions(writer)
    writer.finish()
    content_hash = _seal_groups(db, harness, log)
    _check_symbols(db, harness)
    view = View.whole(db, harness)
    if faults := view.binding_faults():
        raise GuidanceError("BUILD_FAILED", "\n".join(faults[:10]))
    units, items = db.execute("SELECT count(*), sum(rev != '') FROM units").fetchone()
    return {
        "content_hash": content_hash,
        "names": names,
        "units": units,
        "items": items or 0,
        "redone": len(writer.written),
        "nodes": view.node_count,
        "edges": db.execute("SELECT count(*) FROM edges").fetchone()[0],
        "references": db.execute("SELECT count(*) FROM refs").fetchone()[0],
        "issues": view.issues(),
    }


def _write_items(
    writer: Writer, harness: Harness, log: Log, parse: Parse, recipes: dict[str, str]
) -> None:
    wanted: dict[str, _Wanted] = {}
    built = dict(writer.db.execute("SELECT item, stamp FROM units WHERE rev != ''"))
    for name, source in harness.sources.items():
        live = log.live(name)
        groups = {label: writer.group(name, label) for label in sorted({row[1] for row in live})}
        for id_, label, stamp, seq in live:
            if built.get(id_) == stamp + recipes[name]:
                del built[id_]
            else:
                wanted[id_] = _Wanted(groups[label], stamp + recipes[name], seq, source)
    linker = Linker(writer)
    stale = f"SELECT u, g FROM units WHERE item IN {EACH}"
    for u, g in writer.db.execute(stale, [json.dumps(list(built))]).fetchall():
        linker.removing(u)
        writer.remove(u, g)
    for batch in _batches(log, wanted):
        code = [item for want, item in batch if is_parsed(want.source, item)]
        results = parse((path_of(item), item["body"]["text"].encode()) for item in code)
        parsed = {item["id"]: dumped for item, (_, dumped) in zip(code, results, strict=True)}
        for want, item in batch:
            dumped = parsed.get(item["id"])
            unit = extract(harness, want.source, item, Facts.load(dumped) if dumped else None)
            u = writer.add(want.g, want.stamp, unit)
            if dumped:
                linker.added(u, want.g, path_of(item), dumped)
    linker.link()


def _batches(log: Log, wanted: dict[str, _Wanted]) -> Iterator[list[tuple[_Wanted, Message]]]:
    batch, size = [], 0
    for want in wanted.values():
        item = log.message(want.seq)
        batch.append((want, item))
        size += len(item.get("body", {}).get("text", ""))
        size += sum(len(fragment["text"]) for fragment in item.get("fragments", ()))
        if size > BATCH_CHARACTERS or len(batch) >= _BATCH_ITEMS:
            yield batch
            batch, size = [], 0
    yield batch


def _write_surroundings(writer: Writer, harness: Harness, recipes: dict[str, str]) -> None:
    db, folders = writer.db, defaultdict(list)
    for g, *place in db.execute("SELECT DISTINCT g, repo, folder FROM units WHERE rev != ''"):
        folders[g].append(tuple(place))
    old = {
        g: (u, stamp) for g, u, stamp in db.execute("SELECT g, u, stamp FROM units WHERE rev = ''")
    }
    for g, source, label in db.execute("SELECT g, source, label FROM groups").fetchall():
        stamp = short_hash([sorted(folders[g]), recipes.get(source)])
        if g in old and old[g][1] == stamp:
            continue
        if g in old:
            writer.remove(old[g][0], g)
        if folders[g]:
            unit = surroundings(harness, harness.sources[source], f"{source} {label}", folders[g])
            writer.add(g, stamp, unit)


def _write_name_mentions(writer: Writer) -> list[str]:
    """Seek every name in the new prose, and new names in the old."""
    db = writer.db
    before = set(about(db).get("names", ()))
    found = db.execute("SELECT DISTINCT id FROM nodes WHERE kind IN ('Repo', 'Seam', 'Plan')")
    names = {name for (id_,) in found if len(name := id_.partition(":")[2]) >= SHORTEST_NAME}
    writer.forget_names(before - names)
    for among, sought in (("IN", names), ("NOT IN", names - before)):
        query = f"SELECT u, g FROM units WHERE u {among} {EACH} AND u NOT IN (SELECT u FROM code)"
        if sought:
            writer.mention_names(db.execute(query, [json.dumps(writer.written)]).fetchall(), sought)
    return sorted(names)


def _seal_groups(db: sqlite3.Connection, harness: Harness, log: Log) -> str:
    """Record each group's hash and when it last changed; give the hash of all."""
    units = defaultdict(list)
    for g, line in db.execute("SELECT g, item || digest || links FROM units ORDER BY item"):
        units[g].append(line)
    signatures = {name: log.signatures(name) for name in harness.sources}
    hashes = []
    for g, source, label, old in db.execute(
        "SELECT g, source, label, digest FROM groups"
    ).fetchall():
        hashes.append(short_hash([source, label, units[g]]))
        db.execute("UPDATE groups SET signature = ? WHERE g = ?", [signatures[source][label], g])
        if hashes[-1] != old:
            query = "UPDATE groups SET digest = ?, changed_at = ? WHERE g = ?"
            db.execute(query, [hashes[-1], audit.now(), g])
    return digest(sorted(hashes))


def _check_symbols(db: sqlite3.Connection, harness: Harness) -> None:
    """Refuse one file read twice. Copies under different labels pass, as one may be hidden."""
    query = """SELECT json_group_array(u) FROM code JOIN units USING (u)
        GROUP BY repo, path HAVING count(*) > 1"""
    copies = [u for (each,) in db.execute(query) for u in json.loads(each)]
    query = f"""SELECT item, source, label, names.repo, path, text FROM names
        JOIN units USING (u) JOIN groups ON groups.g = names.g WHERE u IN {EACH} AND path != ''"""
    seen: dict[object, str] = {}
    for item, source, own, repo, path, name in db.execute(query, [json.dumps(copies)]):
        label = harness.label(source, json.loads(own), harness.policy.top)
        if label and (other := seen.setdefault((label[:2], repo, path, name), item)) != item:
            raise GuidanceError(
                "BUILD_FAILED",
                f"{other} and {item} both define {repo}:{path}::{name}. Exclude the file from one "
                "source, or set code.backend: none there.",
            )
