"""Reads the `tasks.json` of Task Master. Each of its task lists (tags) becomes a project."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from agent_guidance import Record, Services
from agent_guidance_files import Importer, ImportRequest, read_source

from .links import mend_links
from .storing import import_tasks, listed, priority, sections, unreadable, word

_STATUSES = {"completed": "done", "review": "in-progress"}
_SAME_STATUSES = "pending", "in-progress", "blocked", "deferred", "done", "cancelled"
_PRIORITIES = {"critical": 10, "high": 8, "medium": 5, "low": 3}


def _locate(given: Path) -> Path | None:
    if given.is_file():
        return given
    folder = given if given.name == ".taskmaster" else given / ".taskmaster"
    if os.path.lexists(file := folder / "tasks/tasks.json"):
        return file
    # Early versions kept the file in the project's own `tasks` folder.
    early = (given / ".taskmasterconfig").is_file() and (given / "tasks/tasks.json").is_file()
    return given / "tasks/tasks.json" if early else None


def _run(request: ImportRequest, services: Services) -> str:
    try:
        whole = json.loads(read_source(request.path), parse_constant=str)
        if isinstance(whole, dict) and isinstance(whole.get("tasks"), list):
            whole = {"master": whole}  # From before it had several lists.
        lists = {
            tag: each
            for tag, each in (whole.items() if isinstance(whole, dict) else ())
            if isinstance(each, dict) and isinstance(each.get("tasks"), list)
        }
        if not lists:
            raise ValueError("it has no list of tasks")
    except (ValueError, RecursionError) as error:
        raise unreadable(request.path, error) from None
    projects: dict[str, Record] = {}
    tasks: dict[str, Record] = {}
    notes = [f"{tag} is no list of tasks, and was left out." for tag in whole if tag not in lists]
    for tag, each in lists.items():
        suffix = "" if tag == "master" else "-" + re.sub(r"[^a-z0-9_-]", "_", tag.lower())[:40]
        about = each["metadata"] if isinstance(each.get("metadata"), dict) else {}
        projects[tag] = {
            "id": f"task-master{suffix}",
            "name": f"Task Master ({tag})" if suffix else "Task Master",
            "description": about.get("description"),
            "createdAt": about.get("created"),
        }
        _add_all(each["tasks"], f"{tag}.tasks", None, suffix, tasks, notes)
    notes += mend_links(tasks.values())
    return import_tasks(request, services, projects=projects, tasks=tasks, notes=notes)


def _add_all(
    rows: list[object],
    label: str,
    parent: Record | None,
    suffix: str,
    tasks: dict[str, Record],
    notes: list[str],
) -> None:
    """Add a list of tasks, or one task's subtasks, whose ids are `tm-3` and `tm-3.1`."""
    prefix = f"{parent['id']}." if parent else f"tm{suffix}-"
    siblings = {word(row.get("id")) for row in rows if isinstance(row, dict)}
    for number, row in enumerate(rows):
        where = f"{label}[{number}]"
        if not isinstance(row, dict):
            notes.append(f"{where} is no object, and was left out.")
            continue
        status = word(row.get("status")) or "pending"
        inherited = parent["priority"] if parent and isinstance(parent["priority"], int) else 5
        parts = {"Details": row.get("details"), "Test strategy": row.get("testStrategy")}
        tasks[where] = {
            "id": prefix + word(row.get("id")).rpartition(".")[2],
            "name": row.get("title"),
            "details": sections(row.get("description"), parts),
            "projectId": f"task-master{suffix}",
            "parentId": parent and parent["id"],
            "status": status if status in _SAME_STATUSES else _STATUSES.get(status, "pending"),
            "priority": priority(row.get("priority"), _PRIORITIES, inherited),
            "complexity": row.get("complexity"),
            "tags": [] if status in (*_SAME_STATUSES, "completed") else [f"status:{status}"],
            # In a subtask, a bare number means a sibling if there is one, and else a task.
            "dependsOn": [
                prefix + id_ if id_ in siblings else f"tm{suffix}-{id_}"
                for id_ in map(word, listed(row.get("dependencies")))
            ],
            "updatedAt": row.get("updatedAt"),
        }
        _add_all(
            listed(row.get("subtasks")), f"{where}.subtasks", tasks[where], suffix, tasks, notes
        )


IMPORTER = Importer("task-master", "tasks", "Copy the tasks of Task Master.", _locate, _run)
