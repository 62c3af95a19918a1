"""What an agent is given unasked: only ever patterns of its own project."""

from __future__ import annotations

import re
import textwrap

from agent_guidance import ClientEvent, Reaction, SectionRequest, Services
from agent_guidance_search import read_task
from agent_guidance_stack import Stack

from . import _errors, _stacks
from ._finding import find
from ._identity import identify
from ._library import observed_elsewhere, open_library
from ._observed import Fixes, Offer
from ._pattern import Pattern

_DISCREDITED = 0.3  # Five failures in a row take a new pattern below it.
_TRIMMED = re.compile(r"2>&1 ?\| ?(?:tail|head|tee)\b")
_BRIEFED = 3
_LEAST_RELEVANCE = 0.5  # Text that nobody asked for must clear a higher bar than a search's.


def briefing(request: SectionRequest, services: Services) -> str | None:
    """List the patterns for this stack and task."""
    if not request.task.strip() or open_library(services).is_empty():
        return None
    if not (here := identify(services)).keys:
        return None
    stack = _stacks.detected(services.get(Stack))
    found, _ = find(
        services,
        read_task(request.task).text,
        stack,
        3 * _BRIEFED,
        where=[_stacks.any_shared(stack)] if stack else [],
        floor=_LEAST_RELEVANCE,
        only=here,
    )
    usable = (each for each in found if not each.pattern.expired)
    sound = [each for each in usable if each.pattern.success_rate >= _DISCREDITED][:_BRIEFED]
    explain = request.options.get("explain")
    lines = [_entry(each.id, each.pattern, 300, each.reason if explain else "") for each in sound]
    return "\n".join(lines) or None


def offer_fix(event: ClientEvent, services: Services) -> Reaction | None:
    """Answer a failed shell command with the fix that was stored for its error."""
    if event.kind != "after_tool" or event.tool != "shell" or services.project is None:
        return None
    failed = bool(event.exit_code) if event.exit_code is not None else None
    failed = failed if event.failed is None else event.failed
    if failed is False and _TRIMMED.search(event.command[-500:]):
        failed = None  # The status is not the command's own.
    if failed is False:
        return None
    output = _errors.ends(event.output)
    fixes = open_library(services).fixes_for(output)
    if local := observed_elsewhere(services):
        fixes = {id_: fix for id_, fix in local.fixes_for(output).items() if fix.observed} | fixes
    if not fixes or not (failed or _errors.shows_error(output)):
        return None
    here = identify(services)
    ours = [
        (fix.success_rate, len(fix.signature), fix.created_at, id_, own)
        for id_, fix in fixes.items()
        if fix.success_rate >= _DISCREDITED and (own := here.own(fix))
    ]
    if not ours:
        return None
    *_, id_, best = max(ours)
    services.get(Fixes).offered = Offer(id_, best.code, best.observed)
    if best.observed:
        return Reaction(context=f"Earlier, this mended that error here:\n{_entry(id_, best, 1200)}")
    return Reaction(
        context=f"This project has a stored fix for that error:\n{_entry(id_, best, 1200)}\n"
        f'If you try it, call add_feedback(pattern_id="{id_}", success=true or false).'
    )


def _entry(id_: str, pattern: Pattern, room: int, reason: str = "") -> str:
    about = f"fix for: {pattern.headline[:160]}" if pattern.error else "pattern"
    code = textwrap.dedent(pattern.code).strip("\r\n")
    if len(code) > room:
        head = code[:room].rpartition("\n")[0] or code[:room]
        code = f"{head}\n… {len(code) - len(head):,} more characters: find_patterns"
    why = f"  why: {reason}\n" if reason else ""
    head = f"- {id_} ({pattern.standing}) {about}"
    return f"{head}\n{why}{textwrap.indent(code, '    ')}"
