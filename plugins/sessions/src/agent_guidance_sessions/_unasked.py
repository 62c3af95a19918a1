"""What hooks add unasked: to a prompt, at a subagent's start, and at a file's first edit."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from agent_guidance import (
    ClientEvent,
    Finished,
    Project,
    Reaction,
    SectionRequest,
    Services,
    counted,
    real_path,
    redact,
)
from agent_guidance_pipeline import gather
from agent_guidance_search import read_task

from . import _resume
from ._prompts import intent_of, mentions_resuming
from ._record.keeping import from_agent
from ._record.session import Session
from ._settings import Settings

# Paths and signatures take about three bytes a token, so this is under 400 tokens.
_BYTES = 1_100
_LONGEST_PROMPT = 100_000
# The person has asked for this, and git has to look at every file.
_RESUME_SECONDS = 0.7
_HIT = re.compile(r"(?m)^- (\S++)")
_LEAD = "agent-guidance"


def at_prompt(event: ClientEvent, services: Services) -> Reaction | None:
    """Note the task that a prompt states, and give what is surely known about it."""
    if event.kind != "prompt" or services.project is None:
        return None
    prompt, session = redact(event.prompt[:_LONGEST_PROMPT]), services.get(Session)
    intent, parts = intent_of(prompt, under_way=bool(session.task)), []
    if intent == "resume" or (intent == "task" and mentions_resuming(prompt)):
        parts.append(_standing(session, services))
    if intent == "task":
        session.set_task(read_task(prompt).text)
        if services.get(Settings).brief:
            pages, _ = _gather("prompt", prompt, {}, services)
            parts.append(_news(pages, session, "", _BYTES - len("".join(parts).encode())))
    text = "\n\n".join(filter(None, parts))
    return Reaction(context=f"{_LEAD}:\n{text}") if text else None


def at_subagent(event: ClientEvent, services: Services) -> Reaction | None:
    """Tell a subagent what its work is part of."""
    if event.kind != "subagent_start" or services.project is None:
        return None
    if not services.get(Settings).subagents or not (task := services.get(Session).task):
        return None
    return Reaction(context=f'{_LEAD}: your work is part of a session whose task is "{task}"')


def before_edit(event: ClientEvent, services: Services) -> Reaction | None:
    """Name the rules and memories that are tied to files which this agent has not yet edited."""
    if (event.kind, event.tool) != ("before_tool", "edit") or services.project is None:
        return None
    if not services.get(Settings).edits or not services.app.sections("edit"):
        return None
    session = services.get(Session)
    marks = {f"edit {path}": path for path in _relative(event.paths, services.project)}
    if not (first := session.untold(marks, event.agent)):
        return None
    paths = [marks[mark] for mark in first]
    pages, whole = _gather("edit", "", {"paths": paths}, services)
    if whole:  # Otherwise the next edit tries again.
        session.mark_told(first, event.agent)
    if not (text := _news(pages, session, event.agent, _BYTES)):
        return None
    subject = paths[0] if len(paths) == 1 else "these files"
    return Reaction(context=f"{_LEAD}: tied to {subject}:\n{text}")


def after_briefing(event: Finished, services: Services) -> None:
    """Take from a briefing that was asked for what need not be said again, and the task."""
    if "briefing" not in event.call.tags or not event.result.ok or not from_agent(services):
        return
    session, task = services.get(Session), str(event.call.arguments.get("task", ""))
    session.mark_told(_HIT.findall(event.result.text))
    # The person's own words are better than an agent's, or a subagent's, version of them.
    if not (session.hooked and session.task) and intent_of(task, under_way=False) == "task":
        session.set_task(read_task(redact(task)).text)


def _standing(session: Session, services: Services) -> str:
    request = SectionRequest(deadline=time.monotonic() + _RESUME_SECONDS)
    facts = _resume.standing(request, services)
    if not facts or not session.untold([facts]):
        return ""
    session.mark_told([facts])
    return f"## {_resume.HEADING}\n{facts}"


def _gather(
    place: str, task: str, options: Mapping[str, Any], services: Services
) -> tuple[dict[str, str], bool]:
    """Give the text of each section that answered in time, and whether none was late."""
    seconds = services.get(Settings).seconds
    data = gather(place, task, options, services, budget=_BYTES, seconds=seconds).data
    return {name: part["text"] for name, part in data["sections"].items()}, not data["late"]


def _news(pages: Mapping[str, str], session: Session, agent: str, room: int) -> str:
    """Join the sections that have a hit which is new to the agent, and mark those as told."""
    blocks, told, left_out = [], [], 0
    room -= 150  # For the first and the last line.
    for name, text in pages.items():
        opening, hits, closing = _cut(text)
        new = session.untold(hits, agent)
        frame = [f"## {name}", *opening, *closing]
        kept: list[str] = []
        for id_ in new:
            if len("\n".join([*frame, *map(hits.__getitem__, [*kept, id_])]).encode()) < room:
                kept.append(id_)
        left_out += len(new) - len(kept)
        if kept:
            blocks.append(
                "\n".join([f"## {name}", *opening, *map(hits.__getitem__, kept), *closing])
            )
            room -= len(blocks[-1].encode()) + 1
            told += kept
    if not told:
        return ""
    session.mark_told(told, agent)
    if left_out:
        blocks.append(f"task_pipeline has {counted(left_out, 'more hit')}.")
    return "\n".join(blocks)


def _cut(text: str) -> tuple[list[str], dict[str, str], list[str]]:
    """Cut a section into the lines before its hits, the hits by id, and the lines after them."""
    opening: list[str] = []
    closing: list[str] = []
    hits: dict[str, str] = {}
    for line in text.strip().splitlines():
        if hit := _HIT.match(line):
            hits[hit[1]] = line
        elif hits and line.startswith(" "):
            hits[next(reversed(hits))] += f"\n{line}"
        else:
            (closing if hits else opening).append(line)
    # A section with no list is one hit.
    return (opening, hits, closing) if hits else ([], {text: text.strip()}, [])


def _relative(paths: tuple[str, ...], project: Project) -> Iterator[str]:
    for path in paths:
        real = real_path(project.root / Path(path))
        if real.is_relative_to(project.root) and not project.hides(real):
            yield real.relative_to(project.root).as_posix()
