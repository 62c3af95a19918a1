"""Says where the work stands: the branch, uncommitted files, the last task and what still fails."""

from __future__ import annotations

import json
import time

from agent_guidance import (
    ClientEvent,
    GuidanceError,
    Project,
    SectionRequest,
    Services,
    counted,
    redact,
)

from . import _prompts
from ._record.session import Session, one_line
from ._settings import Settings
from ._shell import Command, covers, main_command, read_line
from ._status import read_quickly

HEADING = "Where the work stands"
_FILES_SHOWN, _FILES_CHARACTERS = 8, 360
_GIT_SECONDS = 20.0
_NOT_FOUND = 127
_UNITS = ("day", 86_400), ("hour", 3_600), ("minute", 60)


def standing(request: SectionRequest, services: Services) -> str | None:
    """Give the facts, a line each."""
    if services.project is None or not services.get(Settings).resume:
        return None
    lines = [*_checkout(services, request.deadline), *_recorded(services)]
    return "\n".join(lines) or None


def in_briefing(request: SectionRequest, services: Services) -> str | None:
    """Add the facts to the briefing for a task that is taken up again."""
    return standing(request, services) if _prompts.mentions_resuming(request.task) else None


def route(request: SectionRequest, services: Services) -> str | None:
    """Answer "continue where we left off" with a session's opening page, and search for nothing."""
    wanted = services.project and services.get(Settings).resume
    resumes = wanted and _prompts.intent_of(request.task, under_way=False) == "resume"
    return "session" if resumes else None


def follow_commands(event: ClientEvent, services: Services) -> None:
    """Keep track of the commands that have failed and not passed since."""
    if (event.kind, event.tool) != ("after_tool", "shell") or services.project is None:
        return
    if not services.get(Settings).resume:
        return
    commands = read_line(redact(event.command), services.caller.cwd)
    if (main := main_command(commands)) is None:
        return
    session, failed = services.get(Session), has_failed(event, main, services)
    if failed:
        code = None if main.hides_status else event.exit_code
        text = _as_run(main, commands, services.project)
        session.add_failure(json.dumps(main.identity), text, code)
    elif failed is False:
        sure = [each for each in commands if each is main or not each.hides_status]
        session.clear_failures(
            failure
            for failure in session.failures()
            if any(_mends(each, failure["identity"], failure["exit_code"]) for each in sure)
        )


def has_failed(event: ClientEvent, main: Command, services: Services) -> bool | None:
    """Whether a line's main command failed; None if that cannot be told."""
    told = event.failed
    if told is None and event.exit_code is not None:
        told = event.exit_code != 0
    if not main.hides_status:
        return told
    if told is None or not services.app.registry.is_enabled("patterns"):
        return None
    from agent_guidance_patterns import shows_error

    # The status is that of `tail` or the like, so only the output can tell.
    return shows_error(event.output) or (False if event.output.strip() else None)


def _mends(passed: Command, identity: str, exit_code: int | None) -> bool:
    failed = tuple(json.loads(identity))
    # A program that was not found is mended by another that takes the same arguments.
    renamed = exit_code == _NOT_FOUND and failed[2:] and failed[2:] == passed.identity[2:]
    return covers(passed.identity, failed) or bool(renamed)


def _as_run(main: Command, commands: list[Command], project: Project) -> str:
    """Give the part of a line that may have failed, so that it can be run from the root."""
    texts = [each.text for each in commands if not each.only_looks and not each.edits]
    if main.folder != project.root and main.folder.is_relative_to(project.root):
        texts.insert(0, f"cd {main.folder.relative_to(project.root).as_posix()}")
    return " && ".join(texts)


def _checkout(services: Services, deadline: float) -> list[str]:
    project = services.get(Project)
    seconds = max(0.01, min(deadline - time.monotonic(), _GIT_SECONDS))
    try:
        checkout = read_quickly(project, services.app.folders, seconds)
    except GuidanceError:
        return ["The branch and the uncommitted files could not be read: see `git status`."]
    if checkout is None:
        return []
    branch = one_line(checkout.branch or f"none; HEAD is at {checkout.commit[:10]}")
    changes = [
        path if state == "changed" else f"{path} ({state})"
        for path, state in checkout.uncommitted.items()
    ]
    return [f"Branch: {branch}", _listed(changes)]


def _listed(changes: list[str]) -> str:
    if not changes:
        return "Uncommitted: nothing"
    shown = [one_line(each) for each in changes[:_FILES_SHOWN]]
    while len(shown) > 1 and len(", ".join(shown)) > _FILES_CHARACTERS:
        shown.pop()
    more = f" and {len(changes) - len(shown):,} more" if changes[len(shown) :] else ""
    return f"Uncommitted: {', '.join(shown)}{more}"


def _recorded(services: Services) -> list[str]:
    try:
        session = services.get(Session)
        worked, failures = session.last_worked(), session.failures()
    except GuidanceError as error:
        return [f"The record of sessions cannot be read: {error.message}"]
    lines = []
    if worked:
        whose = "" if worked["id"] == session.id else ", in another session"
        lines.append(f'Last task ({_ago(worked["task_at"])}{whose}): "{worked["task"]}"')
        # What failed before that session began belongs to older work.
        failures = [each for each in failures if each["at"] >= worked["started"]]
    if failures:
        last = min(failures, key=lambda each: each["session"] != session.id)
        code = f"exit code {last['exit_code']}, " if last["exit_code"] else ""
        lines.append(f"Still failing ({code}{_ago(last['at'])}): `{last['command']}`")
    return lines


def _ago(then: float) -> str:
    age = time.time() - then
    spans = (counted(int(age // length), unit) for unit, length in _UNITS if age >= length)
    return f"{next(spans, 'a moment')} ago"
