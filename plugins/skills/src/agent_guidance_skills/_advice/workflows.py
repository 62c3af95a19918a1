"""The workflow modes, for `guidance` workflow and as MCP prompts."""

from __future__ import annotations

import functools
import re

import agent_guidance_catalog
import attrs
from agent_guidance import GuidanceError, Reply, Services, redact

from .._briefing.offer import offer
from .._reading.entry import split
from .operations import check_lines, skill_lines, stack_lines

_TOOL_LINE = re.compile(r"^- `(\w+)`.*\n", re.MULTILINE)
_SKILLS_OFFERED = 3


@attrs.frozen
class Mode:
    """One way of working.

    Attributes:
        next: The mode that usually follows.
        checks: The purposes of the project's commands that it needs.
        tools: A line for each tool that helps, which starts with the tool's name.
    """

    description: str
    next: str
    checks: list[str]
    steps: str
    tools: str


@functools.cache
def modes() -> dict[str, Mode]:
    """Read the bundled modes. This runs when the plugin loads, so it does without YAML."""
    found = {}
    for file in sorted((agent_guidance_catalog.ROOT / "workflows").glob("*.md")):
        front, body = split(file.read_text("utf-8"))
        keys = dict(line.split(": ", 1) for line in front.splitlines())
        steps, _, tools = body.partition("\n## Tools\n")
        checks = keys.get("checks", "").split()
        found[file.stem] = Mode(keys["description"], keys["next"], checks, steps.strip(), tools)
    return found


def workflow(services: Services, identifier: str = "", query: str = "") -> Reply:
    """steps of a mode (plan, code, debug, review, help…) for the subject in query"""
    name = re.sub(r"[ -]", "_", identifier.strip().lstrip("/").lower()) or "plan"
    if (mode := modes().get(name)) is None:
        raise GuidanceError(
            "NOT_FOUND", f"No mode is called {identifier[:60]!r}. Use one of {', '.join(modes())}."
        )
    query, offered = query.strip(), services.app.tools(services.caller)
    tools = [found[0].strip() for found in _TOOL_LINE.finditer(mode.tools) if found[1] in offered]
    matches = offer(services, query, _SKILLS_OFFERED).found if query else []
    parts = [
        [f"id: {name}", *([f"Subject: {redact(query)}"] if query else []), *stack_lines(services)],
        [mode.steps],
        [f"- {n}: {each.description}" for n, each in modes().items() if name == "help"],
        ["Tools that help:", *tools] if tools else [],
        check_lines(services, mode.checks, query) if mode.checks else [],
        skill_lines("Skills", matches),
        [f"suggested_next: {mode.next}"],
    ]
    text = "\n\n".join("\n".join(part) for part in parts if part)
    data = {"mode": name, "prompt": text, "suggested_next": mode.next}
    return Reply(text, data | {"skills": [match.entry.id for match in matches]}, kind="document")


def prompt(services: Services, subject: str = "", *, mode: str) -> str:
    """Give a mode's prompt.

    Args:
        subject: What to work on.
    """
    return workflow(services, mode, subject).text.partition("\n")[2].strip()
