"""Notices a command that is run again straight after its output was shrunk.

That is the agent's other way to get back what was left out, so it counts against the saving.
"""

from __future__ import annotations

import time

import attrs
from agent_guidance import Services

# A rerun ends within this time of the run before, and with no edit or other command between.
_STRAIGHT_AFTER_SECONDS = 120
_MOST_REMEMBERED = 200


@attrs.frozen
class ShrunkRun:
    """A command whose output was shrunk. `size` is that of the original, in bytes."""

    command: str
    exit_code: int | None
    size: int
    session: str | None
    ended: float


class Reruns:
    """Remembers the last command in each project, if its output was shrunk."""

    def __init__(self) -> None:
        self._last: dict[tuple[str, str], ShrunkRun] = {}

    @staticmethod
    def of(services: Services) -> Reruns:
        """Give the one that all calls share."""
        return services.keep(Reruns, Reruns)

    def remember(self, command: str, exit_code: int | None, size: int, services: Services) -> None:
        """Note a command whose output was just shrunk."""
        if len(self._last) >= _MOST_REMEMBERED:
            self._last.clear()
        session, now = services.caller.session, time.monotonic()
        self._last[_place(services)] = ShrunkRun(command, exit_code, size, session, now)

    def forget(self, services: Services) -> None:
        """Note an edit, after which the same command has something new to tell."""
        self._last.pop(_place(services), None)

    def repeated(self, command: str, exit_code: int | None, services: Services) -> ShrunkRun | None:
        """Give the run that this command repeats, if any. Either way, that run is forgotten."""
        last = self._last.pop(_place(services), None)
        if last is None or time.monotonic() - last.ended > _STRAIGHT_AFTER_SECONDS:
            return None
        # Another status shows that something has changed; another session is another agent.
        statuses = {exit_code, last.exit_code} - {None}
        sessions = {services.caller.session, last.session} - {None, ""}
        work = _work(command)
        same = work and work == _work(last.command) and len(statuses) < 2 and len(sessions) < 2
        return last if same else None


def _place(services: Services) -> tuple[str, str]:
    caller = services.caller
    return caller.owner, str(services.project.root if services.project else caller.cwd)


def _work(command: str) -> list[str]:
    """Give a command line without what only chooses how it is shown, such as `2>&1 | tail`."""
    from ._rules import programs

    return [each.partition(" |")[0].partition(" 2>")[0] for each in programs(command)]
