"""The tracker's parts of the briefings, `status`, `search`, `diagnose` and `doctor`."""

from __future__ import annotations

import heapq
from collections.abc import Iterable

from agent_guidance import GuidanceError, Reply, SectionRequest, Services, counted
from agent_guidance_files import short
from agent_guidance_search import read_task

from .._board.board import Board
from .._board.items import Task
from .._board.render import row, task_data, totals
from .._settings import Settings, has_store, per_user
from .._state.claims import Claims
from .._state.tracker import open_tracker, viewing
from .._tools.ready import Preferences, choose
from .related import find, related

_SHOWN = 5


def session(_: SectionRequest, services: Services) -> str | None:
    """Show the work in progress, or else what to start on."""
    if not has_store(services):
        return None
    with viewing(services) as tracker:
        board = tracker.board
        lines = _in_progress(services, board)
        if not lines and board.by_status["pending"]:
            best, _taken = choose(tracker, Claims(services), Preferences(), 1)
            lines = [row(board, task, "ready next") for task in best]
        if lines:
            lines.append(f"{totals(board.tally(None))}: see next_task.")
        elif not board.tasks and not board.projects:
            lines.append(tracker.import_hint(services))
        return "\n".join([*lines, *tracker.problems.lines(1)]).strip() or None


def briefing(request: SectionRequest, services: Services) -> str | None:
    """Show the open tasks that are related to the agent's, and the work in progress."""
    if not has_store(services):
        return None
    with viewing(services) as tracker:
        board = tracker.board
        found = related(services, tracker, read_task(request.task).gist, _SHOWN)
        claims, lines = Claims(services), []
        for task, words in found:
            details = f": {short(task.summary, 120)}" if task.details else ""
            lines.append(row(board, task, claims.note(task)) + details)
            if request.options.get("explain"):
                lines.append(f"  why: shares {', '.join(words[:5])}")
        for line in _in_progress(services, board, {task.id for task, _ in found}):
            lines.append(line)
            if request.options.get("explain") and line.startswith("- "):
                lines.append("  why: it is in progress")
        lines.append("" if board.tasks or board.projects else tracker.import_hint(services))
        return "\n".join(filter(None, [*lines, *tracker.problems.lines(1)])) or None


def diagnose(_: SectionRequest, services: Services) -> str | None:
    """Show where tasks are kept, and their problems."""
    if not has_store(services):
        return None
    with viewing(services) as tracker:
        board, store = tracker.board, services.get(Settings).store
        scope = "user" if per_user(services) else "project"
        size = f"{counted(len(board.projects), 'project')}, {counted(len(board.tasks), 'task')}"
        problems = [f"! {short(problem, 500)}" for problem in tracker.problems]
        lines = [f"{size}; store {store}, per {scope}", tracker.import_hint(services), *problems]
        return "\n".join(filter(None, lines))


def doctor(_: SectionRequest, services: Services) -> None:
    """Fail if a stored project or task holds a secret."""
    views = open_tracker(services).views.values() if has_store(services) else ()
    if lines := [line for view in views for line in view.secrets()]:
        advice = "Replies redact these, but the store has them. Edit each, and revoke the secret."
        raise GuidanceError("SECRET", "\n- ".join([advice, *lines]))


def status(_: SectionRequest, services: Services) -> Reply | None:
    """Show a person the totals, the work in progress and what is ready."""
    if not has_store(services):
        return None
    with viewing(services) as tracker:
        board, hint = tracker.board, tracker.import_hint(services)
        if not board.tasks:
            return tracker.reply([hint], None) if hint or any(tracker.problems) else None
        best, _taken = choose(tracker, Claims(services), Preferences(), 2 * _SHOWN)
        ready = [task for task in best if task.status == "pending"][:_SHOWN]
        lines = [totals(board.tally(None)), *_in_progress(services, board)]
        lines += [row(board, task, "ready") for task in ready]
        data = {
            "counts": dict(board.tally(None)),
            "in_progress": [task_data(board, task) for task in _started(board)],
            "ready": [task_data(board, task) for task in ready],
        }
        return tracker.reply([*lines, hint], data)


def search(request: SectionRequest, services: Services) -> Reply | None:
    """List the tasks, open or closed, that fit a person's query."""
    if not has_store(services):
        return None
    with viewing(services) as tracker:
        board, limit = tracker.board, int(request.options.get("limit") or _SHOWN)
        tasks = find(services, tracker, request.task, limit)
        data = {"tasks": [task_data(board, task) for task in tasks]}
        return tracker.reply([row(board, task) for task in tasks], data) if tasks else None


def _started(board: Board, without: Iterable[str] = ()) -> list[Task]:
    """Give the latest few tasks that are in progress."""
    tasks = map(board.tasks.__getitem__, board.by_status["in-progress"].difference(without))
    return heapq.nlargest(_SHOWN, tasks, key=lambda task: task.updated_at)


def _in_progress(services: Services, board: Board, shown: Iterable[str] = ()) -> list[str]:
    if not (tasks := _started(board, shown)):
        return []
    claims, left = Claims(services), len(board.by_status["in-progress"].difference(shown)) - _SHOWN
    lines = [row(board, task, claims.note(task)) for task in tasks]
    return [*lines, f"{left:,} more in progress."] if left > 0 else lines
