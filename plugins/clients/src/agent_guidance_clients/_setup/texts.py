"""The rules and the skill that setup installs.

Plugins contribute their sentences as sections of the places `client-rules` and `client-skill`. A
section is named after the tool or command that it is about, and is left out if that is not listed.
"""

from __future__ import annotations

from agent_guidance import App, Command, SectionRequest, Services

from .parts import OWNED

_HEAD = "Use the tools of the `agent-guidance` MCP server, and follow the steps that they name."
_PAGING = "A reply that ends in `handle=…` goes on with `more(handle)`."
_UNLISTED = (
    "If a reply names a tool that you lack, run it as `agent-guidance call TOOL key=value`; "
    "`agent-guidance call --help` lists them all."
)
_SKILL = f"""---
name: agent-guidance
description: How to use the agent-guidance MCP server. Use at the start of a coding task to get \
its skills, code, tasks, memories and known fixes, to run tests with less output, or when a \
workflow stage or a denied edit stops you.
---
<!-- {OWNED}, which overwrites changes. Remove this line to keep yours. -->

# Using agent-guidance
"""


def rules(app: App, profile: str) -> str:
    """Give the block for a client's rules file."""
    return f"## agent-guidance\n\n{_rules(app, profile)}"


def skill(app: App, profile: str) -> str:
    """Give our SKILL.md."""
    return "\n".join([_SKILL, *(f"{part}\n" for part in _skill_parts(app, profile))])


def _skill_parts(app: App, profile: str) -> list[str]:
    return [_rules(app, profile), *_sections(app, "client-skill", profile)]


def _rules(app: App, profile: str) -> str:
    lines = [*_sections(app, "client-rules", profile), _PAGING]
    if profile == "lean":
        lines.append(_UNLISTED)
    return "\n".join([_HEAD, "", *(f"- {line}" for line in lines)])


def _sections(app: App, place: str, profile: str) -> list[str]:
    # With no project, as the texts must hold wherever they are read.
    services = Services(app, app.caller, None)
    listed = app.lean_tools(services) if profile == "lean" else set(app.tools())
    listed |= {command.name for command in app.registry.all(Command)}
    sections = [section for section in app.sections(place) if section.name in listed]
    return [text for each in sections if (text := each.function(SectionRequest(), services))]
