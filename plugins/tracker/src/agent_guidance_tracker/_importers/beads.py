"""Reads the JSON Lines export of beads: an issue on each line."""

from __future__ import annotations

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from agent_guidance import GuidanceError, Record, Services, counted
from agent_guidance_files import Importer, ImportRequest, read_source

from .links import mend_links
from .storing import import_tasks, listed, priority, sections, unreadable, word

_PROJECT = {"id": "beads", "name": "Beads", "description": "Imported from beads."}
_STATUSES = {
    "open": "pending",
    "in_progress": "in-progress",
    "hooked": "in-progress",
    "blocked": "blocked",
    "deferred": "deferred",
    "pinned": "deferred",
    "closed": "done",
}
_PRIORITIES = {"0": 10, "1": 8, "2": 5, "3": 3, "4": 1}  # There, 0 is the highest.
_BLOCKING = "blocks", "conditional-blocks", "waits-for"


def _locate(given: Path) -> Path | None:
    if given.is_file():
        return given
    folder = given if given.name == ".beads" else given / ".beads"
    for name in ("issues.jsonl", "beads.jsonl"):
        if os.path.lexists(folder / name):
            return folder / name
    return folder if (folder / "metadata.json").is_file() else None


def _run(request: ImportRequest, services: Services) -> str:
    if request.path.is_dir():
        raise GuidanceError(
            "NOT_FOUND",
            f"{request.path} has a database but no export. Run `bd export -o .beads/issues.jsonl`, "
            "and import again.",
        )
    try:
        lines = [line.decode("utf-8-sig") for line in read_source(request.path).splitlines()]
    except ValueError as error:
        raise unreadable(request.path, error) from None
    issues: dict[str, Record] = {}
    notes = []
    for number, line in enumerate(lines, 1):
        if line.startswith("<<<<<<< "):
            raise unreadable(request.path, f"line {number} is a merge conflict marker")
        try:
            issue = json.loads(line, parse_constant=str) if line.strip() else None
        except (ValueError, RecursionError) as error:
            notes.append(f"Line {number} is not JSON ({error}), and was left out.")
            continue
        if isinstance(issue, dict) and isinstance(issue.get("id"), str):
            issues[issue["id"]] = issue  # A merge can leave an issue twice; the later line counts.
        elif issue is not None:
            notes.append(f"Line {number} is no issue, and was left out.")
    if notes and not issues:
        raise unreadable(request.path, "it is not JSON Lines with an issue on each line")
    tasks = {id_: _task(it) for id_, it in issues.items() if word(it.get("status")) != "tombstone"}
    if deleted := len(issues) - len(tasks):
        notes.append(f"Left out: {counted(deleted, 'issue')} that beads marks as deleted.")
    notes += mend_links(tasks.values())
    return import_tasks(request, services, projects={"beads": _PROJECT}, tasks=tasks, notes=notes)


def _task(issue: Record) -> Record:
    parent, needed, other_links = None, [], []
    for link in _objects(issue.get("dependencies")):
        target, kind = str(link.get("depends_on_id")), word(link.get("type")) or "blocks"
        if kind == "parent-child" and parent is None:
            parent = target
        elif kind in _BLOCKING:
            needed.append(target)
        else:
            other_links.append(f"- {kind}: {target}")
    comments = [
        f"{each.get('author', '')}, {each.get('created_at', '')}:\n{each.get('text', '')}"
        for each in _objects(issue.get("comments"))
    ]
    parts = {
        "Design": issue.get("design"),
        "Acceptance criteria": issue.get("acceptance_criteria"),
        "Notes": issue.get("notes"),
        "Why it was closed": issue.get("close_reason"),
        "Links": "\n".join(other_links),
        "Comments": "\n\n".join(comments),
    }
    status, minutes = word(issue.get("status")) or "open", issue.get("estimated_minutes")
    tags = listed(issue.get("labels"))[:]
    if issue.get("issue_type") not in (None, "", "task"):
        tags.append(issue["issue_type"])
    if status not in _STATUSES:
        tags.append(f"status:{status}")
    return {
        "id": issue["id"],
        "name": issue.get("title"),
        "details": sections(issue.get("description"), parts),
        "projectId": _PROJECT["id"],
        "parentId": parent,
        "status": _status(issue, status),
        "priority": priority(issue.get("priority"), _PRIORITIES),
        "tags": tags,
        "dependsOn": needed,
        "estimatedHours": round(minutes / 60, 2) if isinstance(minutes, int) else None,
        "createdAt": issue.get("created_at"),
        "updatedAt": issue.get("updated_at"),
        "assignee": issue.get("assignee"),
        "externalRef": issue.get("external_ref"),
        "closedAt": issue.get("closed_at"),
        "dueAt": issue.get("due_at"),
        "deferUntil": issue.get("defer_until"),
        "metadata": issue.get("metadata") or None,
    }


def _status(issue: Record, status: str) -> str:
    """An open issue that beads would never offer as work is set aside here too."""
    postponed = str(issue.get("defer_until") or "") > datetime.now(UTC).isoformat()
    if status == "open" and (postponed or issue.get("pinned") or issue.get("is_template")):
        return "deferred"
    return _STATUSES.get(status, "pending")


def _objects(value: object) -> list[Record]:
    return [each for each in listed(value) if isinstance(each, dict)]


IMPORTER = Importer("beads", "tasks", "Copy the issues of beads.", _locate, _run)
