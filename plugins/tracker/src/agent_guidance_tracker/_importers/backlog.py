"""Reads a Backlog.md folder: a Markdown file with YAML front matter for each task."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from agent_guidance import Record, Services
from agent_guidance_files import Importer, ImportRequest, read_source

from .links import mend_links
from .storing import import_tasks, listed, priority, sections, word

# In this order an id goes to the first task that has it: an archived task's id may be used again.
_FOLDERS = "tasks", "completed", "drafts", "archive/tasks", "archive/drafts"
_STATUSES = {
    "to do": "pending",
    "in progress": "in-progress",
    "blocked": "blocked",
    "draft": "deferred",
    "deferred": "deferred",
    "done": "done",
    "cancelled": "cancelled",
    "canceled": "cancelled",
    "won't do": "cancelled",
}
_PRIORITIES = {"critical": 10, "high": 8, "medium": 5, "low": 3}
_END_OF_FRONT_MATTER = re.compile(r"(?m)^---[ \t]*$")
_SECTION_MARKER = re.compile(r"(?m)^<!-- [A-Z_:]{1,40}:(?:BEGIN|END) -->\n?")
# Backlog.md accepts `assignee: @ann`, which YAML does not.
_BARE_HANDLE = re.compile(r"(?<=[\s\[,])@[\w.-]+")


def _locate(given: Path) -> Path | None:
    folders = [given / "backlog", given / ".backlog"]
    with contextlib.suppress(ValueError):
        if (file := given / "backlog.config.yml").is_file():
            chosen = given / str(_yaml(_text(file)).get("backlog_directory") or "backlog")
            if chosen.resolve().is_relative_to(given):
                folders.insert(0, chosen)
    if (given / "config.yml").is_file() and not (given / ".git").exists():
        folders.append(given)
    return next((folder for folder in folders if (folder / "tasks").is_dir()), None)


def _run(request: ImportRequest, services: Services) -> str:
    notes: list[str] = []
    config = _config(request.path, notes)
    milestones = {
        str(fields.get("id")): fields.get("title")
        for folder in ("milestones", "archive/milestones")
        for _, fields, _ in _files(request.path, folder, notes)
    }
    # A project names its own statuses, of which the last means done.
    statuses = {word(name): "done" for name in listed(config.get("statuses"))[-1:]} | _STATUSES
    tasks: dict[str, Record] = {}
    ids: dict[str, str] = {}
    for folder in _FOLDERS:
        for where, fields, body in _files(request.path, folder, notes):
            task = tasks[where] = _task(fields, body, folder, statuses, milestones)
            if _key(task["id"]) in ids and folder.startswith("archive"):
                task["id"] += "-archived"
            ids.setdefault(_key(task["id"]), task["id"])
    for task in tasks.values():
        task["parentId"] = task["parentId"] and ids.get(_key(task["parentId"]), task["parentId"])
        task["dependsOn"] = [ids.get(_key(id_), id_) for id_ in task["dependsOn"]]
    notes += mend_links(tasks.values())
    name = config.get("project_name") or "Backlog"
    project = {"id": "backlog", "name": name, "description": "Imported from Backlog.md."}
    return import_tasks(request, services, projects={"backlog": project}, tasks=tasks, notes=notes)


def _task(
    fields: Record, body: str, folder: str, statuses: dict[str, str], milestones: Record
) -> Record:
    given = word(fields.get("status")) or "to do"
    status = statuses.get(given, "pending")
    if folder == "completed":
        status = status if status == "cancelled" else "done"
    elif folder != "tasks" and status not in ("done", "cancelled"):
        status = "deferred" if folder == "drafts" else "cancelled"
    tags = [*listed(fields.get("labels")), *listed(fields.get("type"))]
    if milestone := fields.get("milestone"):
        tags.append(f"milestone:{milestones.get(str(milestone)) or milestone}")
    if given not in statuses:
        tags.append(f"status:{given}")
    lists = {
        heading: "\n".join(f"- {each}" for each in listed(fields.get(key)))
        for key, heading in [
            ("references", "References"),
            ("documentation", "Documentation"),
            ("modified_files", "Modified files"),
        ]
    }
    return {
        "id": word(fields["id"]),
        "name": fields.get("title"),
        "details": sections(
            _SECTION_MARKER.sub("", body).lstrip().removeprefix("## Description\n"), lists
        ),
        "projectId": "backlog",
        "parentId": str(fields.get("parent_task_id") or "") or None,
        "status": status,
        "priority": priority(fields.get("priority"), _PRIORITIES),
        "tags": tags,
        "dependsOn": listed(fields.get("dependencies")),
        "createdAt": fields.get("created_date"),
        "updatedAt": fields.get("updated_date"),
        "assignee": ", ".join(listed(fields.get("assignee"))) or None,
        "reporter": fields.get("reporter") or None,
        "dueAt": fields.get("due_date") or None,
    }


def _key(id_: str) -> str:
    """Give what `task-04.1`, `BACK-4.1` and `4.1` share: links outlive a change of the prefix."""
    prefix, _, number = id_.strip().lower().rpartition("-")
    if not number.replace(".", "").isdigit():
        return id_.lower()
    plain = ".".join(part.lstrip("0") for part in number.split("."))
    return f"draft-{plain}" if prefix == "draft" else plain


def _config(folder: Path, notes: list[str]) -> Record:
    for file in (
        folder.parent / "backlog.config.yml",
        folder / "config.yml",
        folder / "config.yaml",
    ):
        try:
            if file.exists():
                return _yaml(_text(file))
        except ValueError as error:
            notes.append(f"{file.name} was not used: {error}.")
    return {}


def _files(root: Path, folder: str, notes: list[str]) -> Iterator[tuple[str, Record, str]]:
    """Give each file's name, front matter and body."""
    for file in sorted((root / folder).glob("*")):
        if file.suffix.lower() != ".md" or file.name.lower() == "readme.md":
            continue
        where = f"{folder}/{file.name}"
        try:
            parts = _END_OF_FRONT_MATTER.split(_text(file).lstrip(), maxsplit=2)
            if len(parts) < 3 or parts[0] or not (fields := _yaml(parts[1])).get("id"):
                raise ValueError("it has no front matter with an id")
        except ValueError as error:
            notes.append(f"{where} was left out: {error}.")
        else:
            yield where, fields, parts[2]


def _text(file: Path) -> str:
    return read_source(file).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")


def _yaml(text: str) -> Record:
    """Give the texts and the lists of texts. Nothing is read as a number, so `4.10` stays."""
    import yaml

    try:
        try:
            fields = yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            fields = yaml.load(_BARE_HANDLE.sub(r'"\g<0>"', text), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"it is not valid YAML ({error})") from None
    return {
        key: [each for each in value if isinstance(each, str)] if isinstance(value, list) else value
        for key, value in (fields.items() if isinstance(fields, dict) else ())
        if not isinstance(value, dict) and value not in ("null", "~")
    }


IMPORTER = Importer("backlog", "tasks", "Copy the tasks of Backlog.md.", _locate, _run)
