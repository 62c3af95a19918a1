"""Projects and tasks as lines of a reply, and as data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

from agent_guidance import Record, first_few, redact_record
from agent_guidance_files import short

from .board import Board
from .items import STATUSES, Status, Task, TaskProject, to_record
from .waits import blockers


def some(ids: Iterable[str]) -> str:
    """List the first few ids, each once, and count the rest."""
    return first_few(dict.fromkeys(ids))


def ring(names: Sequence[str]) -> str:
    """Show a cycle, back to its start."""
    gap = [f"{len(names) - 8:,} more"] if len(names) > 8 else []
    return " → ".join([*names[:8], *gap, names[0]])


def totals(tally: Counter[Status]) -> str:
    """Write "3/9 done, 1 in-progress". Cancelled tasks are not among the nine."""
    others = (each for each in STATUSES if each not in ("pending", "done"))
    rest = [f"{tally[each]:,} {each}" for each in others if tally[each]]
    return ", ".join([f"{tally['done']:,}/{tally.total() - tally['cancelled']:,} done", *rest])


def project_name(board: Board, id_: str) -> str:
    """Name a project, which a merge may have removed."""
    return short(board.projects[id_].name) if id_ in board.projects else "Missing project"


def project_progress(board: Board, project: TaskProject) -> str:
    """Say how far a project's tasks and subtasks are."""
    tasks, subtasks = board.tally(project.id, False), board.tally(project.id, True)
    return f"tasks {totals(tasks)}; subtasks {totals(subtasks)}"


def notes(board: Board, task: Task) -> list[str]:
    """Give what is worth saying of a task besides its name and status."""
    done, children = board.progress(task.id)
    waits = some(blockers(board, task)) if task.is_open else ""
    found = [
        f"priority {task.priority}" if task.priority != 5 else "",
        f"{done:,}/{children:,} subtasks done" if children else "",
        f"waits for {waits}" if waits else "",
        short(" ".join(f"#{tag}" for tag in islice(task.tags, 50))) if task.tags else "",
    ]
    return [note for note in found if note]


def row(board: Board, task: Task, *more: str, depth: int = 0) -> str:
    """Give a task's line in a list, with a `>` for each level of depth."""
    about = "; ".join(filter(None, [*notes(board, task), *more]))
    line = f"- {task.id} {'>' * depth}{' ' if depth else ''}[{task.status}] {task.title}"
    return f"{line} ({about})" if about else line


def task_data(board: Board, task: Task) -> Record:
    """Give a task's record with what is derived from it."""
    derived = {"completed": task.status == "done", "level": board.outline.level(task.id)}
    return task.shown | {"id": task.id} | derived


def project_data(board: Board, project: TaskProject) -> Record:
    """Give a project's record with its counts by status."""
    counts = {"tasks": board.tally(project.id, False), "subtasks": board.tally(project.id, True)}
    return redact_record(to_record(project)) | {"id": project.id} | counts
