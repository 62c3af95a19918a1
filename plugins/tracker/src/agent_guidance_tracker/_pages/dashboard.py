"""The data behind the dashboard's view of the tasks."""

from __future__ import annotations

import heapq
from collections import Counter
from itertools import islice
from typing import Any

from agent_guidance import Record, SectionRequest, Services
from agent_guidance_files import short
from agent_guidance_search import fold

from .._board.board import Board
from .._board.items import Task
from .._board.render import project_name, some, task_data, totals
from .._board.waits import blockers, can_start
from .._settings import has_store
from .._state.claims import Claims
from .._state.tracker import viewing
from .._tools.ready import Preferences

_CARDS = 30
# A task's status, except that `pending` is split by whether it can be started.
_STATES = "ready", "in-progress", "waiting", "blocked", "deferred", "done", "cancelled"


def panel(request: SectionRequest, services: Services) -> dict[str, Any] | None:
    """Give every task in the order of the tree, with its links by name and whether it is ready.

    Three options ask for less. `task` gives one task with all of its details, `query` the ids of
    those that hold all of its words, and `version` (from an earlier answer) only `unchanged` while
    nothing has changed.
    """
    if not has_store(services):
        return None
    with viewing(services) as tracker:
        board, claims, options = tracker.board, Claims(services), request.options
        if id_ := options.get("task"):
            task = board.task(str(id_))
            return {"task": task_data(board, task) | _entry(board, claims, task)}
        if query := options.get("query"):
            words = fold(str(query)).split()
            return {"matches": [task.id for task in board.tasks.values() if _holds(task, words)]}
        problems = list(islice(tracker.problems, _CARDS))
        if not board.tasks and not problems:
            advice = tracker.import_hint(services) or "Ask your agent to plan with create_tasks."
            return {"empty": f"No tasks yet. {advice}"}
        held = [claims.note(task) for task in board.tasks.values() if task.is_open]
        version = f"{tracker.version}-{hash((*held, *problems)):x}"
        if options.get("version") == version:
            return {"version": version, "unchanged": True}
        tasks = [_entry(board, claims, board.tasks[path[-1]]) for path in board.outline.order]
        counts = Counter(task["state"] for task in tasks)
        table = {"title": "Problems", "columns": ["Problem"], "rows": [[p] for p in problems]}
        return {
            "version": version,
            "stats": {state: counts[state] for state in _STATES if counts[state]},
            "board": {state: _cards(tasks, state) for state in _STATES if counts[state]},
            "tables": [table] if problems else [],
            "projects": [
                {"id": id_, "name": project_name(board, id_), "progress": totals(board.tally(id_))}
                for id_ in sorted(board.members, key=board.outline.root)
            ],
            "tasks": tasks,
        }


def _holds(task: Task, words: list[str]) -> bool:
    shown = task.shown
    text = fold(
        " ".join([task.id, shown["name"], shown.get("details", ""), *shown.get("tags", ())])
    )
    return all(word in text for word in words)


def _entry(board: Board, claims: Claims, task: Task) -> Record:
    def link(id_: str) -> Record:
        other = board.tasks.get(id_)
        return {"id": id_, "name": other.title if other else id_, "status": other and other.status}

    state: str = task.status
    if state == "pending":
        state = "ready" if can_start(board, task) and not claims.on(task) else "waiting"
    parent = board.outline.parent(task.id)
    return {
        "id": task.id,
        "name": task.title,
        "summary": task.summary,
        "projectId": task.project_id,
        "level": board.outline.level(task.id),
        "status": task.status,
        "state": state,
        "priority": task.priority,
        "score": Preferences().scoring.score(board, task),
        "tags": list(map(short, task.tags)),
        "claim": claims.note(task),
        "parent": parent and link(parent),
        "subtasks": dict(zip(("done", "total"), board.progress(task.id), strict=True)),
        "dependsOn": list(map(link, task.depends_on)),
        "waitsFor": list(map(link, dict.fromkeys(blockers(board, task)))) if task.is_open else [],
        "updatedAt": task.updated_at,
    }


def _cards(tasks: list[Record], state: str) -> list[dict[str, str]]:
    """Give a column of the plain board: the best open tasks, or the latest closed ones."""
    chosen = [task for task in tasks if task["state"] == state]
    key = "updatedAt" if state in ("done", "cancelled") else "score"
    cards = []
    for task in heapq.nlargest(_CARDS, chosen, key=lambda task: task[key]):
        waits = some(each["name"] for each in task["waitsFor"])
        notes = [
            task["parent"] and f"under {task['parent']['name']}",
            waits and f"waits for {waits}",
        ]
        detail = "; ".join(filter(None, [*notes, task["claim"], task["summary"]]))
        cards.append({"id": task["id"], "title": task["name"], "detail": detail})
    if len(chosen) > _CARDS:
        cards.append({"id": "", "title": f"{len(chosen) - _CARDS:,} more", "detail": ""})
    return cards
