"""The briefing's section. For a task that is not about UI, it reads no file."""

from __future__ import annotations

from agent_guidance import SectionRequest, Services
from agent_guidance_search import read_task

from . import _stacks
from ._index import find
from ._topics import cued, is_ui_work

_CHARACTERS_READ, _SHORT_TASK = 2_000, 300
_RULES, _FITS = 3, 0.5


def section(request: SectionRequest, services: Services) -> str | None:
    """Give the few rules that bear on a UI task, and the way to more."""
    read, focus = read_task(request.task), request.options.get("focus")
    task = read.gist[:_CHARACTERS_READ]
    # Somewhere in a page of prose there is always a button or a table.
    telling = task if len(task) <= _SHORT_TASK else read.title
    wanted = request.options.get("include_ui", True) and focus != "backend"
    if not wanted or not (focus == "frontend" or is_ui_work(telling)):
        return None
    stacks = _stacks.implied(task, services)
    domains = ["ux", "web", *cued(task), *(["react"] if stacks else [])]
    limit = min(_RULES, request.options.get("limit", _RULES))
    found = find(services, _stacks.without_names(task), _stacks.tables(domains, stacks), limit)
    matched, lines = {hit.id: hit.matched for hit in found.hits}, []
    for row in found.rows(_FITS):
        lines.append(f"- {row.id}: {row.fields.get('do', row['name'])}")
        if request.options.get("explain"):
            words = ", ".join(matched[row.id][:3])
            lines.append(f"  why: {f'matches {words}' if words else 'close in meaning'}")
    if "ui_ux" in services.app.tools(services.caller):
        lines.append(
            "ui_ux: `search` for rules and code, `design_system` for a new product's look."
        )
    return "\n".join(lines) or None
