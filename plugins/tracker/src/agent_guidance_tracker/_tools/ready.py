"""`next_task`: the work that is ready, best first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import attrs
from agent_guidance import Clamp, Reply, Services, counted

from .._board.board import Board
from .._board.items import Task, fold, timestamp
from .._board.ranking import Scoring
from .._board.render import row, task_data, totals
from .._board.waits import can_start
from .._state.claims import Claim, Claims
from .._state.tracker import Tracker, editing_status, viewing
from .tasks import describe

_TAKEN_SHOWN = 5


@attrs.frozen
class Preferences:
    """What to choose among, and what to favour."""

    project_id: str | None = None
    scoring: Scoring = attrs.Factory(Scoring)
    blocked: bool = False


def next_task(
    services: Services,
    project_id: str | None = None,
    claim: bool = False,
    max_recommendations: Annotated[int, Clamp(1, 10)] = 3,
    preferred_tags: list[str] | None = None,
    consider_complexity: bool = True,
    exclude_blocked: bool = True,
) -> Reply:
    """List ready tasks, best first. claim=true starts the best, so no other agent takes it."""
    scoring = Scoring(frozenset(map(fold, preferred_tags or ())), consider_complexity)
    wanted = Preferences(project_id, scoring, not exclude_blocked)
    if claim:
        return _claim(services, wanted)
    with viewing(services) as tracker:
        board, claims = tracker.board, Claims(services)
        chosen, taken = choose(tracker, claims, wanted, max_recommendations)
        lines = [] if chosen else _nothing(services, tracker, wanted)
        for task in chosen:
            lines += [row(board, task, *_reasons(board, task, wanted))]
            lines += [task.details and f"  {task.summary}"]
        data = [task_data(board, task) | {"score": scoring.score(board, task)} for task in chosen]
        return tracker.reply([*lines, *_taken(claims, taken, not chosen)], {"tasks": data})


def choose(
    tracker: Tracker, claims: Claims, wanted: Preferences, limit: int
) -> tuple[list[Task], dict[str, Claim]]:
    """Give the best ready tasks that nobody holds, and the claims on those passed over."""
    chosen, taken = [], {}
    for task in _ready(tracker, wanted):
        claim = claims.on(task)
        if claim and not claim.status == task.status == "blocked":
            taken[task.id] = claim
            continue
        chosen.append(task)
        if len(chosen) == limit:
            break
    return chosen, taken


def _claim(services: Services, wanted: Preferences) -> Reply:
    with editing_status(services) as (edit, claims):
        assert claims is not None
        board = edit.board
        chosen, taken = choose(edit.tracker, claims, wanted, 1)
        if not chosen:
            lines = [*_nothing(services, edit.tracker, wanted), *_taken(claims, taken, stuck=True)]
            return edit.reply(lines, {"tasks": []})
        task = attrs.evolve(chosen[0], status="in-progress", updated_at=timestamp())
        edit.save(task)
        claims.take(None, task)
        note = f"{claims.describe(claims.on(task))}; each call of yours renews it"
        return edit.reply(describe(board, task, note), {"tasks": [task_data(board, task)]})


def _ready(tracker: Tracker, wanted: Preferences) -> Iterator[Task]:
    board = tracker.board
    project_id = board.project(wanted.project_id).id if wanted.project_id else None
    for task in tracker.ranking.best_first(wanted.scoring):
        offered = task.status in ("pending", "in-progress") or (
            task.status == "blocked" and wanted.blocked
        )
        if offered and project_id in (None, task.project_id) and can_start(board, task):
            yield task


def _reasons(board: Board, task: Task, wanted: Preferences) -> list[str]:
    waiting = board.open_dependents(task.id)
    return [
        f"complexity {task.complexity}" if task.complexity else "",
        f"needed by {counted(waiting, 'open task')}" if waiting else "",
        "preferred tag" if any(fold(tag) in wanted.scoring.tags for tag in task.tags) else "",
        f"under {task.parent_id}" if task.parent_id else "",
        f"score {wanted.scoring.score(board, task)}",
    ]


def _nothing(services: Services, tracker: Tracker, wanted: Preferences) -> list[str]:
    board, hint = tracker.board, tracker.import_hint(services)
    tally = board.tally(board.project(wanted.project_id).id if wanted.project_id else None)
    if not tally.total():
        return [f"No tasks. {hint or 'Plan some with create_tasks.'}"]
    finished = tally["done"] + tally["cancelled"] == tally.total()
    why = "" if finished else " The open ones are blocked, deferred, waiting or taken."
    return [f"No task is ready ({totals(tally)}).{why}", hint]


def _taken(claims: Claims, taken: dict[str, Claim], stuck: bool) -> list[str]:
    """Name the held tasks, the caller's own first; with nothing else to do, say how to get on."""
    ids = sorted(taken, key=lambda id_: not claims.is_mine(taken[id_]))
    named = [f"{id_} is {claims.describe(taken[id_])}" for id_ in ids[:_TAKEN_SHOWN]]
    if len(ids) > _TAKEN_SHOWN:
        named.append(f"{len(ids) - _TAKEN_SHOWN:,} more")
    advice = {_advice(claims, claim): None for claim in map(taken.__getitem__, ids) if stuck}
    return [" ".join([f"Taken: {'; '.join(named)}.", *advice])] if taken else []


def _advice(claims: Claims, claim: Claim) -> str:
    if claims.is_mine(claim):
        return "Finish yours, and set it to done."
    if claim.status != "in-progress":
        return "Merge that branch to see it here."
    if claims.is_near(claim):
        return "To resume an earlier session's task, set it to in-progress."
    if claim.owner:
        return "It is offered again if its holder stops calling."
    return "If its agent has stopped, set it to pending to free it."
