"""Checks imported rows, stores them, and reports all that was amiss."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agent_guidance import (
    GuidanceError,
    Record,
    Services,
    counted,
    find_secret,
    redact_record,
    secrets_in,
)
from agent_guidance_files import ImportRequest, reconcile, short

from .._board.items import COLLECTIONS, FIELDS, FORMATS, ID, Task, TaskProject, parse, to_record
from .._board.render import some
from .._board.rules import MAX_CHARACTERS
from .._state.tracker import editing


def import_tasks(
    request: ImportRequest,
    services: Services,
    *,
    projects: Mapping[str, Record],
    tasks: Mapping[str, Record],
    notes: Iterable[str] = (),
    redact: bool = True,
) -> str:
    """Store another tracker's projects and tasks, all in one step, and give the report.

    A row is a record as the tracker stores it (`name`, `projectId`, `dependsOn`, …) with its `id`,
    which must be the same on every run. A row that breaks a rule is kept and reported. A
    secret is never stored, and its line is reported.

    Args:
        request: What the importer was given.
        services: Likewise.
        projects: The rows, each under a label that says where it stands in the source.
        tasks: Likewise.
        notes: More lines for the report.
        redact: Import a row that holds a secret without it. Otherwise the row is left out.
    """
    rows = _Rows(list(notes), redact)
    for kind, given in ((TaskProject, projects), (Task, tasks)):
        for where, row in given.items():
            rows.add(where, kind, row)
    # One ledger covers both kinds, whose ids may be the same.
    items = {
        f"{COLLECTIONS[kind]}/{id_}": item
        for kind, each in rows.items.items()
        for id_, item in each.items()
    }
    with editing(services) as edit:
        present: dict[str, Record | None] = {}
        for key, item in items.items():
            if ours := edit.board.items(type(item)).get(item.id):
                present[key] = to_record(ours)
            elif item.id in edit.board.unreadable[type(item)]:
                present[key] = None
        incoming = {key: to_record(item) for key, item in items.items()}
        outcome = reconcile(edit.transaction, request, incoming, present)
        for kind in (TaskProject, Task):
            wanted = (items[key] for key in (*outcome.new, *outcome.updated))
            edit.force(kind, {item.id: item for item in wanted if isinstance(item, kind)})
        problems = list(edit.tracker.problems)
    new = sum(isinstance(items[key], Task) for key in outcome.new)
    lines = [
        f"Tasks: imported {counted(len(outcome.new) - new, 'project')} and "
        f"{counted(new, 'task')}; {outcome.others}."
    ]
    if outcome.edited:
        lines.append(f"Edited here, and kept: {some(items[key].id for key in outcome.edited)}.")
    return "\n".join([*lines, *(f"! {short(line, 500)}" for line in (*rows.notes, *problems))])


def unreadable(file: Path, cause: object) -> GuidanceError:
    """Make the error for a source that cannot be read at all."""
    return GuidanceError(
        "UNREADABLE", f"No task was imported from {file}: {cause}. Repair it and run this again."
    )


def sections(body: object, parts: Mapping[str, object]) -> str:
    """Join a task's texts into its details, each part that is not empty under its heading."""
    texts = [f"## {heading}\n{str(text).strip()}" for heading, text in parts.items() if text]
    return "\n\n".join([str(body or "").strip(), *texts]).strip()


def word(value: object) -> str:
    """Give a status, priority or id as it is compared: `" Done"` is `done`, and `3.0` is `3`."""
    whole = isinstance(value, float) and value.is_integer()
    return "" if value is None else str(value).strip().lower().removesuffix(".0" if whole else "")


def priority(value: object, scale: Mapping[str, int], default: int = 5) -> int | str:
    """Translate a priority. An unknown one stays text, so that it is set aside and reported."""
    return scale.get(word(value), word(value) or default)


def listed(value: object) -> list[Any]:
    """Give a field that should be a list as one."""
    return value if isinstance(value, list) else [value] if value else []


class _Rows:
    """The rows as projects and tasks. What breaks our rules is kept, and noted."""

    def __init__(self, notes: list[str], redact: bool) -> None:
        self._redact = redact
        self.items: dict[type, dict[str, Any]] = {TaskProject: {}, Task: {}}
        self.notes = notes

    def add(self, where: str, kind: type, row: Record) -> None:
        record = self._record(where, kind, row)
        for key, text in secrets_in(record):
            if found := find_secret(text):
                cause = f"'{key}' holds a secret ({found[0]}) on line {found[1]}"
                if not self._redact:
                    self.notes.append(f"{where} was left out: {cause}.")
                    return
                self.notes.append(f"{where}: {cause}, which was refused; it reads [redacted] here.")
                record = redact_record(record)
        id_, items = row.get("id"), self.items[kind]
        if not isinstance(id_, str) or not ID.fullmatch(id_) or id_ in items:
            # Made of what does not change, so that a second run finds the row imported.
            origin = json.dumps([id_, *map(record.get, ("createdAt", "projectId", "name"))])
            fault = "repeats the id" if isinstance(id_, str) and id_ in items else "has the bad id"
            given, id_ = id_, "x" + hashlib.sha256(origin.encode()).hexdigest()[:11]
            while id_ in items:
                id_ = "x" + hashlib.sha256(id_.encode()).hexdigest()[:11]
            self.notes.append(f"{where} {fault} {short(repr(given), 60)}, and is now {id_}.")
        items[id_] = parse(kind, id_, record)

    def _record(self, where: str, kind: type, row: Record) -> Record:
        record = {key: value for key, value in row.items() if key != "id" and value is not None}
        for key, attribute in FIELDS[kind].items():
            if (value := record.get(key)) in (None, ""):
                continue
            try:
                FORMATS[kind].read_field(attribute, value)
            except ValueError as error:
                record[f"imported {key}"] = record.pop(key)
                self.notes.append(f"{where}: {error}; it is kept as 'imported {key}'.")
            else:
                if isinstance(value, str) and len(value) > MAX_CHARACTERS.get(key, len(value)):
                    self.notes.append(f"{where}: '{key}' is over the limit, and is kept whole.")
        for key, stand_in in {"name": "Untitled", "projectId": "unknown"}.items():
            if key in FIELDS[kind]:
                if not (text := (record.get(key) or "").strip()):
                    self.notes.append(f"{where} has no '{key}', and got '{stand_in}'.")
                record[key] = text or stand_in
        return record
