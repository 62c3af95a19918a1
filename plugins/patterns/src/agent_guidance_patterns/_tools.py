"""The tools `store_pattern`, `find_patterns` and `add_feedback`."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection
from typing import Annotated, Any

from agent_guidance import Clamp, GuidanceError, Pager, Services

from . import _stacks
from ._finding import Match, find, open_index
from ._identity import identify, share
from ._library import open_library
from ._observed import Fixes
from ._pattern import Pattern, check_stack, check_text
from ._settings import Settings

_ERROR_SHOWN = 600
_CODE_SHOWN = 500
_RESERVED_BYTES = 1000
_PARAPHRASE = 0.01  # The relevance of an answer that shares no word with the query can be this low.


def store_pattern(code: str, tech_stack: str, error: str = "", *, services: Services) -> Any:
    """Save code that worked, or an error's fix. tech_stack is like django@5+python."""
    here, library = identify(services), open_library(services)
    pattern = Pattern(code, error.strip(), (here.origin(tech_stack.strip()),)).checked()
    share(services.get(Settings).store, services)
    [(id_, duplicate)] = library.add([pattern], here if here.confined and here.keys else None)
    # The write is done, so the call must not fail now. The next search catches up.
    with contextlib.suppress(GuidanceError):
        open_index(services, library).progress()
    return {"pattern_id": id_, "success": True} | ({"merged": True} if duplicate else {})


def find_patterns(
    query: str, tech_stack: str, limit: Annotated[int, Clamp(1, 50)] = 5, *, services: Services
) -> Any:
    """Find saved code, or the fix for an error."""
    check_text("query", query, stored=False)
    stack = check_stack(tech_stack)
    only = identify(services) if services.caller.confined else None
    where: list[Collection[str]] = [_stacks.compatible(stack)]
    found, note = find(services, query, stack, limit, where=where, floor=_PARAPHRASE, only=only)
    reply: dict[str, Any] = {"patterns": [_fitted(_shown(each), services) for each in found]}
    if found and not any(each.sure for each in found):
        note = f"No sure match; these are the nearest. {note}".strip()
    if note:
        reply["note"] = note
    if not only and (unreadable := open_library(services).unreadable):
        reply["unreadable"] = dict(list(unreadable.items())[:3])
        reply["unreadable_count"] = len(unreadable)
    return reply


def add_feedback(pattern_id: str, success: bool, *, services: Services) -> Any:
    """Say whether a pattern worked."""
    pattern = services.get(Fixes).feedback(pattern_id.strip().lower(), success)
    return {"updated": True, "success_rate": round(pattern.success_rate, 6)}


def _fitted(shown: dict[str, Any], services: Services) -> dict[str, Any]:
    """Put code behind a handle if it is too long for any page, so that the list stays a list."""
    limit, code = services.caller.limit, shown["code"]
    size = len(json.dumps(shown, ensure_ascii=False).encode())
    if limit is None or size <= limit - _RESERVED_BYTES or len(code) <= _CODE_SHOWN:
        return shown
    end = code.rfind("\n", 0, _CODE_SHOWN) + 1 or _CODE_SHOWN
    handle = services.get(Pager).hold(code[end:])
    rest = f"{len(code) - end:,} more characters of code: handle={handle}"
    return shown | {"code": code[:end], "more": rest}


def _shown(found: Match) -> dict[str, Any]:
    pattern = found.pattern
    shown = {
        "id": found.id,
        "type": pattern.type,
        "code": pattern.code,
        "success_rate": round(pattern.success_rate, 6),
        "tech_stack": found.tech_stack,
    }
    if len(pattern.error) > _ERROR_SHOWN:
        shown |= {"error": pattern.headline, "error_lines": len(pattern.error.splitlines())}
    elif pattern.error:
        shown["error"] = pattern.error
    if pattern.observed:
        shown["observed"] = True
    if names := [each.name for each in pattern.origins if each.name]:
        shown["project"] = ", ".join(dict.fromkeys(names))
    return shown
