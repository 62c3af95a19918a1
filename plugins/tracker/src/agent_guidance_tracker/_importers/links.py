"""Mends the links and names that other trackers allow and ours would report on every call."""

from __future__ import annotations

from collections.abc import Iterable

from agent_guidance import Record

from .._board.items import fold
from .._board.render import some


def mend_links(tasks: Iterable[Record]) -> list[str]:
    """Change imported rows in place so that they obey the tracker's rules; give what was changed.

    A link to a task that the source does not have is dropped. So is a dependency on the task's own
    ancestor, which already waits for it. Of siblings with one name, later ones get their id added.
    """
    rows = list(tasks)
    by_id = {row["id"]: row for row in rows}
    missing, circular, renamed, names = [], [], [], set()
    for row in rows:
        if row.get("parentId") and row["parentId"] not in by_id:
            missing.append(f"{row['id']} → {row.pop('parentId')}")
    for row in rows:
        lineage = _lineage(row, by_id)
        needed = row.get("dependsOn", ())
        missing += [f"{row['id']} → {id_}" for id_ in needed if id_ not in by_id]
        circular += [f"{row['id']} → {id_}" for id_ in needed if id_ in lineage]
        row["dependsOn"] = [id_ for id_ in needed if id_ in by_id and id_ not in lineage]
        name = row.get("projectId"), row.get("parentId"), fold(str(row.get("name") or ""))
        if name in names:
            row["name"] = f"{row.get('name') or 'Untitled'} ({row['id']})"
            renamed.append(row["id"])
        names.add(name)
    tagged = [r["id"] for r in rows if any(str(t).startswith("status:") for t in r.get("tags", ()))]
    changes = {
        "These have a status that does not exist here, and keep it as a tag": tagged,
        "Links to tasks that the source does not have were dropped": missing,
        "Dependencies on a task's own parent, which waits for it here, were dropped": circular,
        "These share a name with a sibling, and got their id added to it": renamed,
    }
    return [f"{sentence}: {some(items)}." for sentence, items in changes.items() if items]


def _lineage(row: Record, by_id: dict[str, Record]) -> set[str]:
    found: set[str] = set()
    id_ = row["id"]
    while id_ and id_ not in found:
        found.add(id_)
        id_ = by_id[id_].get("parentId")
    return found
