"""`session_continuity`: tasks in hand, kept for a later session. A saved task grants nothing."""

from __future__ import annotations

import hashlib
import json
from datetime import UTC, datetime
from typing import Any, Literal

import attrs
from agent_guidance import GuidanceError, Record, Reply, Services, Store, refuse_secret

from ._state import open_store, owned

VERSION = 1
MAX_CHARACTERS = 100_000
_OTHERS_NAMED = 20
_FIELDS = ("task", "checklist", "current_step_index", "metadata", "saved_at")
# A session may also lie here, alone. It is the local user's, and older than all others.
_SINGLE = "state", "session"

Place = tuple[str, str]


@attrs.frozen
class Step:
    """An item of a checklist."""

    title: str
    status: str = "pending"


def session_continuity(
    operation: Literal["save", "load", "clear"],
    services: Services,
    task: str = "",
    checklist: list[Step] | None = None,
    current_step_index: int = 0,
    metadata: dict[str, Any] | None = None,
) -> Reply:
    """Keep a task's progress across sessions. save needs task; load and clear take the newest, or
    the task that you name.
    """
    if operation == "save":
        return _save(task, checklist or [], current_step_index, metadata or {}, services)
    return _clear(task, services) if operation == "clear" else _load(task, services)


def saved_sessions(services: Services) -> list[Record]:
    """Give the caller's saved sessions in this worktree, the newest first."""
    return [_checked(record) for record in _stored(open_store(services), services).values()]


def describe(saved: Record, first_step: int = 0) -> list[str]:
    """Give the task and its checklist as lines."""
    lines = [f"task: {saved['task']}", f"saved_at: {saved['saved_at']}"]
    for index, step in list(enumerate(saved["checklist"]))[first_step:]:
        current = " (current step)" if index == saved["current_step_index"] else ""
        lines.append(f"- {index} [{step['status']}] {step['title']}{current}")
    return lines


def title(saved: Record) -> str:
    """Give the start of a saved task, on one line."""
    start = " ".join(saved["task"].split())
    return start if len(start) <= 100 else f"{start[:99]}…"


def _save(
    task: str, steps: list[Step], index: int, metadata: dict[str, Any], services: Services
) -> Reply:
    if not task.strip():
        raise GuidanceError("INVALID_ARGUMENT", "missing 'task'.")
    if index < 0 or (steps and index > len(steps)):
        raise GuidanceError(
            "INVALID_ARGUMENT", f"'current_step_index' must be from 0 to {len(steps)}."
        )
    saved = {
        "task": task,
        "checklist": [attrs.asdict(step) for step in steps],
        "current_step_index": index,
        "metadata": metadata,
        "saved_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    texts = {name: json.dumps(value, ensure_ascii=False) for name, value in saved.items()}
    if sum(map(len, texts.values())) > MAX_CHARACTERS:
        raise GuidanceError("TOO_LARGE", f"A session holds {MAX_CHARACTERS:,} characters at most.")
    for name, text in texts.items():
        refuse_secret(name, text.replace("\\n", "\n"))
    store, others = open_store(services), []
    with store.transaction() as transaction:
        stored = _stored(store, services)
        for place, record in stored.items():
            if _folded(_checked(record)["task"]) == _folded(task):
                transaction.delete(*place)
            else:
                others.append(record)
        number = max((record.get("number", 0) for record in stored.values()), default=0) + 1
        id_ = hashlib.sha256(_folded(task).encode()).hexdigest()[:16]
        record = {"version": VERSION, "number": number, **saved}
        transaction.put(owned("sessions", services), id_, record)
    lines = [f"Saved, with {len(steps)} steps.", *_naming(others)]
    return Reply("\n".join(lines), {"session_active": True, **saved})


def _load(task: str, services: Services) -> Reply:
    sessions = saved_sessions(services)
    if not sessions:
        return Reply("session_active: false", {"session_active": False})
    matches = _matching(task, sessions)
    saved = (matches or sessions)[0]
    lines = ["session_active: true", *describe(saved)]
    if saved["metadata"]:
        lines.append(f"metadata: {json.dumps(saved['metadata'], ensure_ascii=False)}")
    if not matches:
        lines.append("No saved task has the words that you gave. This is the newest.")
    others = [each for each in sessions if each is not saved]
    data = {"session_active": True, **saved, "other_tasks": [each["task"] for each in others]}
    return Reply("\n".join([*lines, *_naming(others)]), data, kind="record", large=True)


def _clear(task: str, services: Services) -> Reply:
    store = open_store(services)
    with store.transaction() as transaction:
        stored = _stored(store, services)
        readable = [record for record in stored.values() if _is_readable(record)]
        matches = _matching(task, readable)
        if task.strip() and readable and len(matches) != 1:
            fault = "Several saved tasks have" if matches else "No saved task has"
            lines = [f"{fault} those words, so nothing was cleared.", *_naming(matches or readable)]
            raise GuidanceError("AMBIGUOUS" if matches else "NOT_FOUND", "\n".join(lines))
        damaged = [record for record in stored.values() if record not in readable]
        gone = damaged if damaged and not task.strip() else matches[:1]
        for place, record in stored.items():
            if record in gone:
                transaction.delete(*place)
    left = [record for record in readable if record not in gone]
    data = {"session_active": False, "other_tasks": [record["task"] for record in left]}
    return Reply("\n".join(["session_active: false", *_naming(left)]), data)


def _stored(store: Store, services: Services) -> dict[Place, Record]:
    """Give the caller's records by their place in the store, the newest first."""
    collection = owned("sessions", services)
    records = {(collection, id_): it for id_, it in store.changes(collection).records.items() if it}
    if not services.caller.owner and (single := store.get(*_SINGLE)):
        records[_SINGLE] = single
    return dict(sorted(records.items(), key=lambda item: -item[1].get("number", 0)))


def _matching(task: str, sessions: list[Record]) -> list[Record]:
    """Give the session of that very task, or else those whose task holds the words."""
    wanted = _folded(task).removesuffix("…")
    same = [each for each in sessions if _folded(each["task"]) == wanted]
    return same or [each for each in sessions if wanted in _folded(each["task"])]


def _naming(sessions: list[Record]) -> list[str]:
    lines = [f"- {title(each)} ({each['saved_at'][:10]})" for each in sessions[:_OTHERS_NAMED]]
    if len(sessions) > _OTHERS_NAMED:
        lines.append(f"and {len(sessions) - _OTHERS_NAMED} older ones")
    return ["Also saved; load or clear one by its task:", *lines] if lines else []


def _folded(task: str) -> str:
    return " ".join(task.casefold().split())


def _is_readable(record: Record) -> bool:
    return record.get("version") == VERSION and record.keys() >= set(_FIELDS)


def _checked(record: Record) -> Record:
    if not _is_readable(record):
        raise GuidanceError(
            "SESSION_CORRUPT",
            f"A saved session (version {record.get('version')}) cannot be read. Upgrade "
            "agent-guidance, or discard it with operation=clear.",
        )
    return {name: record[name] for name in _FIELDS}
