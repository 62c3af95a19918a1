"""Tells listeners, such as the `usage` plugin, what shrinking a command's output saved.

An agent that misses something may run the command again in place of calling `more`. Such a
*rerun* is marked, so that it counts against the saving.
"""

from __future__ import annotations

import time

import attrs
from agent_guidance import Services

# A rerun ends within this time of the run before, and with no edit or other command between.
_STRAIGHT_AFTER_SECONDS = 120
_MOST_REMEMBERED = 200


@attrs.frozen
class _ShrunkRun:
    """A command whose output was shrunk. `size` is that of the original, in bytes."""

    command: str
    exit_code: int | None
    size: int
    session: str | None
    ended: float


def count(command: str, exit_code: int | None, raw: int, shown: int, services: Services) -> None:
    """Report the bytes that a command printed, and those that were shown of them."""
    _report(raw, shown, services, rerun=bool(_repeated(command, exit_code, services)))
    if shown < raw:
        if len(runs := _last_runs(services)) >= _MOST_REMEMBERED:
            runs.clear()
        session, now = services.caller.session, time.monotonic()
        runs[_place(services)] = _ShrunkRun(command, exit_code, raw, session, now)


def count_unfiltered(
    command: str, exit_code: int | None, size: int | None, services: Services
) -> None:
    """Report a command that was left alone, if it is a rerun. `size` is None if unknown."""
    if earlier := _repeated(command, exit_code, services):
        size = earlier.size if size is None else size
        _report(size, size, services, rerun=True)


def note_edit(services: Services) -> None:
    """Note an edit, after which the same command has something new to tell."""
    _last_runs(services).pop(_place(services), None)


def _report(raw: int, shown: int, services: Services, *, rerun: bool) -> None:
    services.count("raw_size", raw)
    services.count("filtered_size", shown)
    if rerun:
        services.count("rerun")


def _repeated(command: str, exit_code: int | None, services: Services) -> _ShrunkRun | None:
    """Give the run that this command repeats, if any. Either way, that run is forgotten."""
    last = _last_runs(services).pop(_place(services), None)
    if last is None or time.monotonic() - last.ended > _STRAIGHT_AFTER_SECONDS:
        return None
    # Another status shows that something has changed; another session is another agent.
    statuses = {exit_code, last.exit_code} - {None}
    sessions = {services.caller.session, last.session} - {None, ""}
    work = _work(command)
    same = work and work == _work(last.command) and len(statuses) < 2 and len(sessions) < 2
    return last if same else None


def _last_runs(services: Services) -> dict[tuple[str, str], _ShrunkRun]:
    """Give the last command of each user in each project, where its output was shrunk."""
    return services.keep(_ShrunkRun, dict)


def _place(services: Services) -> tuple[str, str]:
    caller = services.caller
    return caller.owner, str(services.project.root if services.project else caller.cwd)


def _work(command: str) -> list[str]:
    """Give a command line without what only chooses how it is shown, such as `2>&1 | tail`."""
    from ._rules import programs

    return [each.partition(" |")[0] for each in programs(command)]
