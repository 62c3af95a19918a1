"""Reads the `tasks/tasks.json` of agentic-tools-mcp 1.4 to 1.8."""

from __future__ import annotations

import json
import os
from pathlib import Path

from agent_guidance import Record, Services
from agent_guidance_files import Importer, ImportRequest, read_source

from .storing import import_tasks, unreadable

_FOLDER = ".agentic-tools-mcp"
_LISTS = "projects", "tasks", "subtasks"


def _locate(given: Path) -> Path | None:
    # The per-user store lies one level deeper, in a folder of the same name.
    for folder in (given / _FOLDER / _FOLDER, given / _FOLDER, given):
        file = folder / "tasks/tasks.json"
        # Task Master once kept a file of the same name in the project's own folder.
        if os.path.lexists(file) and (folder != given or not (given / ".git").exists()):
            return file
    return None


def _run(request: ImportRequest, services: Services) -> str:
    try:
        whole = json.loads(read_source(request.path), parse_constant=str)
        if not isinstance(whole, dict) or not whole.keys() & _LISTS:
            raise ValueError("it has no projects, tasks or subtasks")
        if wrong := [key for key in _LISTS if not isinstance(whole.get(key) or [], list)]:
            raise ValueError(f"'{wrong[0]}' is no list")
    except (ValueError, RecursionError) as error:
        raise unreadable(request.path, error) from None
    projects, tasks, notes = {}, {}, []
    for key in _LISTS:
        for number, row in enumerate(whole.get(key) or ()):
            where = f"{key}[{number}]"
            if not isinstance(row, dict):
                notes.append(f"{where} is no object, and was left out.")
            elif key == "projects":
                projects[where] = row
            else:
                tasks[where] = _task(row)
    return import_tasks(
        request, services, projects=projects, tasks=tasks, notes=notes, redact=False
    )


def _task(row: Record) -> Record:
    task = {key: row[key] for key in row if key not in ("level", "completed", "taskId")}
    task["parentId"] = row.get("taskId") or row.get("parentId")
    if row.get("completed") is True:
        task["status"] = "done"
    return task


IMPORTER = Importer("agentic-tools", "tasks", "Copy the tasks of agentic-tools-mcp.", _locate, _run)
