"""Follows each failing command until it passes, then keeps its fix or rates the one offered."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from pathlib import Path

import attrs
from agent_guidance import ClientEvent, Project, Services
from agent_guidance_patterns import Fixes, Offer, error_in, shows

from .._record.session import Session
from .._resume import has_failed
from .._settings import Settings
from .._shell import Command, covers, main_command, read_line
from .judging import fix_for, words_of
from .steps import Edit, Steps

# After this long, too much may have happened that no hook saw.
_EPISODE_SECONDS = 3_600
_MOST_EPISODES, _MOST_ERRORS = 8, 5


@attrs.frozen
class Attempt:
    """An error, and what was done before the command was run again.

    Attributes:
        offer: The fix that was offered for the error, if it has not been rated yet.
    """

    error: str
    offer: Offer | None
    commands: Sequence[Command]
    edits: Sequence[Edit]
    traceable: bool

    @property
    def took_the_offer(self) -> bool:
        """Whether the offered fix was tried, as far as can be told."""
        if self.offer is None or not (self.commands or self.edits or not self.traceable):
            return False
        if not self.offer.observed:
            return True  # It may be advice in words, which no step can be compared with.
        texts = [each.text for each in self.commands]
        texts += [line for edit in self.edits for line in (edit.path, *edit.removed, *edit.added)]
        lines = [line for line in self.offer.code.splitlines() if not line.startswith("# ")]
        wanted = words_of(lines)
        return 3 * len(wanted & words_of(texts)) >= 2 * len(wanted)


@attrs.define
class Episode:
    """A command that fails.

    Attributes:
        line: The commands of the line in which it last failed.
        overcome: Earlier errors, each of which gave way to another.
        blamed: The offered fixes that have been counted as failed, which happens once each.
    """

    line: list[Command]
    main: Command
    error: str
    offer: Offer | None
    failed_at: float = attrs.Factory(time.monotonic)
    steps: Steps = attrs.Factory(Steps)
    overcome: list[Attempt] = attrs.Factory(list)
    blamed: frozenset[str] = frozenset()

    def attempt(self, line: list[Command], main: Command, project: Project) -> Attempt:
        """Sum up what was done, now that a line has run the command again."""
        usual = {each.text for each in self.line}
        for command in line[: line.index(main)]:
            if command.text not in usual:
                self.steps.ran(command)
        commands = list(self.steps.commands)
        if main.launch != self.main.launch:
            commands.append(attrs.evolve(main, starts_anew=True))
        edits = self.steps.edits(project)
        return Attempt(self.error, self.offer, commands, edits, not self.steps.untraceable)


class Episodes:
    """The open episodes of one session, by the identity of their command."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.open: dict[tuple[str, ...], Episode] = {}

    def expire(self) -> None:
        """Give up on those that are too old, or too many."""
        oldest = time.monotonic() - _EPISODE_SECONDS
        recent = [(key, each) for key, each in self.open.items() if each.failed_at > oldest]
        self.open = dict(recent[-_MOST_EPISODES:])


def follow(event: ClientEvent, services: Services) -> None:
    """Hear of an edit or a shell command."""
    project, caller, chosen = services.get(Project), services.caller, services.get(Settings)
    if not (chosen.learn or chosen.rate):
        return
    key = Episodes, project.root, caller.owner, caller.client, caller.session
    episodes = services.keep(key, Episodes, idle=_EPISODE_SECONDS)
    line = read_line(event.command, caller.cwd) if event.tool == "shell" else []
    files = [*map(Path, event.paths), *(c.folder / name for c in line for name in c.edits)]
    with episodes.lock:
        episodes.expire()
        for episode in episodes.open.values():
            for file in files:
                episode.steps.editing(project.root / file, project, done=event.kind == "after_tool")
        if event.kind == "after_tool" and (main := main_command(line)):
            failed = has_failed(event, main, services)
            if failed:
                _failed(episodes, line, main, event, services)
            elif failed is False:
                _passed(episodes, line, services)
            else:
                # Such as a server that was started in the background.
                for episode in episodes.open.values():
                    for command in line:
                        episode.steps.ran(command)


def _failed(
    episodes: Episodes, line: list[Command], main: Command, event: ClientEvent, services: Services
) -> None:
    offer = services.get(Fixes).offered
    now = Episode(line, main, error_in(event.output), offer)
    if before := episodes.open.pop(main.identity, None):
        attempt = before.attempt(line, main, services.get(Project))
        now.blamed = before.blamed
        now.overcome = [each for each in before.overcome if not shows(event.output, each.error)]
        if not shows(event.output, before.error):
            # With a new step in the line, that step may be what failed.
            if {each.text for each in line} <= {each.text for each in before.line} | {main.text}:
                now.overcome = [*now.overcome, attempt][-_MOST_ERRORS:]
        elif attempt.offer and attempt.took_the_offer and attempt.offer.id not in now.blamed:
            _rate(attempt.offer, False, services)
            now.blamed |= {attempt.offer.id}
    episodes.open[main.identity] = now


def _passed(episodes: Episodes, line: list[Command], services: Services) -> None:
    last = main_command(line)
    sure = [each for each in line if each is last or not each.hides_status]
    for identity, episode in list(episodes.open.items()):
        main = next((each for each in sure if covers(each.identity, identity)), None)
        if main is None:
            for command in line:
                episode.steps.ran(command)
            continue
        del episodes.open[identity]
        for attempt in (*episode.overcome, episode.attempt(line, main, services.get(Project))):
            if attempt.offer and attempt.took_the_offer and attempt.offer.id not in episode.blamed:
                _rate(attempt.offer, True, services)
            else:
                _learn(attempt, services)


def _rate(offer: Offer, success: bool, services: Services) -> None:
    if services.get(Settings).rate and services.get(Fixes).rate(offer, success):
        outcome = "worked" if success else "failed"
        services.get(Session).add("fix_rated", "after_tool", outcome, about=offer.id)


def _learn(attempt: Attempt, services: Services) -> None:
    if not (services.get(Settings).learn and attempt.error and attempt.traceable):
        return
    fix = fix_for(attempt.error, attempt.commands, attempt.edits, services.get(Project))
    if not fix or _as_any_agent(services).hides_any_in(f"{attempt.error}\n{fix}"):
        return
    if id_ := services.get(Fixes).learn(attempt.error, fix):
        services.get(Session).add("fix_learned", "after_tool", f"{attempt.error}\n{fix}", about=id_)


def _as_any_agent(services: Services) -> Project:
    """Give the project as a client with no clearance of its own sees it, for it may get the fix."""
    caller = attrs.evolve(services.caller, client="")
    return services.app.services(caller, services.project).get(Project)
