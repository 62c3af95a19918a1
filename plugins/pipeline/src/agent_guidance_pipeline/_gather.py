"""Runs every plugin's section under one deadline, and fits them into one budget."""

from __future__ import annotations

import collections
import contextlib
import logging
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

from agent_guidance import Pager, Reply, Section, SectionRequest, Services, describe

log = logging.getLogger(__name__)
_MARKER_BYTES = 60
# Most tasks leave some sections empty, so each is offered more than its strict share.
_OVERBOOKING = 1.3
# Quick sections cost least in one thread. Each time this passes, another takes up the rest.
_IN_TURN_SECONDS = 0.025


def gather(
    place: str,
    task: str,
    options: Mapping[str, Any],
    services: Services,
    *,
    budget: int,
    seconds: float,
) -> Reply:
    """Run the sections of a place side by side, and join them into one page.

    A section that is late or broken is named, and not waited for. The reply's data holds
    `sections` (each one's `text` and `data`, by name), `late` and `broken`.

    Args:
        place: Which sections to run, such as `briefing`.
        task: Given to each section as `SectionRequest.task`.
        options: Given to each section as `SectionRequest.options`.
        services: The context of the call.
        budget: The bytes that all sections share. What is cut gets a handle for `more`.
        seconds: How long to wait for them.
    """
    sections = services.app.sections(place)
    deadline = time.monotonic() + seconds
    shares = sum(section.share for section in sections)
    outcomes: dict[str, Reply | Exception | None] = {}

    def run(section: Section) -> None:
        offer = min(budget, int(budget * _OVERBOOKING * section.share / shares))
        # Asked to be done a little early, so that its partial answer arrives in time.
        request = SectionRequest(
            task=task, budget=offer, deadline=deadline - seconds / 8, options=options
        )
        try:
            part = section.function(request, services)
            if not isinstance(part, str | Reply | None):
                raise TypeError(f"it gave a {type(part).__name__}, not text")
            outcomes[section.name] = Reply(part) if isinstance(part, str) else part
        except Exception as error:
            log.warning("section %s failed", section.name, exc_info=True)
            outcomes[section.name] = error

    waiting = collections.deque(sections)

    def run_waiting() -> None:
        with contextlib.suppress(IndexError):
            while True:
                run(waiting.popleft())

    def start() -> threading.Thread:
        (thread := threading.Thread(target=run_waiting, daemon=True)).start()
        return thread

    threads = []
    while waiting:
        threads.append(start())
        threads[-1].join(min(_IN_TURN_SECONDS, seconds / 32))
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    return _assemble(sections, dict(outcomes), budget, services)


def _assemble(
    sections: Sequence[Section],
    outcomes: Mapping[str, Reply | Exception | None],
    budget: int,
    services: Services,
) -> Reply:
    late = [section.name for section in sections if section.name not in outcomes]
    broken = {
        name: describe(error)[:300]
        for name, error in outcomes.items()
        if isinstance(error, Exception)
    }
    parts = {
        s.name: part
        for s in sections
        if isinstance(part := outcomes.get(s.name), Reply) and part.text.strip()
    }
    ending = [f"Not ready in time: {', '.join(late)}. Ask again in a moment."] if late else []
    ending += [f"{name} failed: {cause}" for name, cause in broken.items()]
    texts = {
        name: f"## {name}\n{part.text.strip()}".encode(errors="backslashreplace")
        for name, part in parts.items()
    }
    if services.caller.limit is not None:
        shares = {section.name: section.share for section in sections if section.name in texts}
        room = budget - len("\n".join(ending).encode(errors="backslashreplace")) - 2 * len(texts)
        # The modest go first, so that what they leave is shared among the rest.
        for name in sorted(texts, key=lambda name: len(texts[name]) / shares[name]):
            fair = int(room * shares[name] / sum(shares.values()))
            texts[name] = _trim(texts[name], fair, parts[name], services)
            room -= len(texts[name])
            del shares[name]
    blocks = [*(text.decode() for text in texts.values()), "\n".join(ending)]
    data = {name: {"text": part.text, "data": part.data} for name, part in parts.items()}
    return Reply(
        "\n\n".join(filter(None, blocks)),
        {"sections": data, "late": late, "broken": broken},
        kind="document",
        private=any(part.private for part in parts.values()),
        checks=tuple(check for part in parts.values() for check in part.checks),
        facts={key: value for part in parts.values() for key, value in part.facts.items()},
    )


def _trim(text: bytes, room: int, part: Reply, services: Services) -> bytes:
    if len(text) <= room:
        return text
    end = max(text.rfind(b"\n", 0, max(0, room - _MARKER_BYTES)), text.index(b"\n")) + 1
    handle = services.get(Pager).hold(text[end:], private=part.private, checks=part.checks)
    left = text.count(b"\n", end) + 1
    return text[:end] + Pager.marker(f"{left:,} more lines", handle).encode()
