"""What this plugin contributes."""

from __future__ import annotations

import collections
import functools

from agent_guidance import (
    Command,
    Indexer,
    Prompt,
    Resource,
    Section,
    SectionRequest,
    Service,
    Services,
    Tool,
    hookimpl,
)

from . import _browse, _find
from ._advice import operations, workflows
from ._briefing import section
from ._library.lines import unreadable_lines
from ._library.service import Library
from ._settings import Settings

__all__ = ["Settings"]


def _report(_: SectionRequest, services: Services) -> str:
    library = services.get(Library)
    counts = collections.Counter(entry.origin for entry in library.entries)
    lines = [", ".join(f"{origin} {count}" for origin, count in counts.items()) or "none"]
    lines += [f"Shadowed: {entry.id} at {entry.path}" for entry in library.shadowed]
    lines += [f"Not updated: {n}: {pin.fault}" for n, pin in library.pins.items() if pin.fault]
    return "\n".join([*lines, *unreadable_lines(library, len(library.unreadable))])


@hookimpl
def guidance_tools() -> list[Tool]:
    operation = functools.partial(
        Tool,
        name="guidance",
        summary="Skills and standards.",
        project_argument="project_path",
        tags=("gated", "lean"),
        read_only=True,
    )
    return [
        operation(_browse.list_entries, operation="list"),
        operation(_browse.get, operation="get", aliases={"id": "identifier"}),
        operation(_find.search, operation="search"),
        operation(_find.recommend, operation="recommend", aliases={"task": "query"}),
        operation(operations.reason, operation="reason", aliases={"task": "query"}),
        operation(
            operations.precode,
            operation="precode",
            aliases={"task": "query"},
            tags=("gated", "lean", "precode"),
        ),
        operation(
            operations.verify,
            operation="verify",
            aliases={"changes": "query"},
            tags=("gated", "lean", "verify"),
        ),
        operation(
            workflows.workflow,
            operation="workflow",
            aliases={"mode": "identifier", "subject": "query"},
        ),
        operation(_find.feedback, operation="feedback", aliases={"task": "query"}, read_only=False),
        Tool(_browse.list_page, "skills_page", internal=True),
    ]


@hookimpl
def guidance_resources() -> list[Resource]:
    return [
        Resource("standards://manifest", _browse.manifest, mime_type="application/json"),
        Resource("standards://version", _browse.version, mime_type="application/json"),
        Resource("standards://skill/{name}", _browse.skill),
        Resource("standards://document/{identifier}", _browse.document),
    ]


@hookimpl
def guidance_prompts() -> list[Prompt]:
    return [
        Prompt(name, functools.partial(workflows.prompt, mode=name), mode.description)
        for name, mode in workflows.modes().items()
    ]


@hookimpl
def guidance_commands() -> list[Command]:
    home = f"{__package__}.commands"
    command = functools.partial(Command, group="Manage knowledge")
    return [
        command("skills", f"{home}:skills", "Add libraries of skills, and check your own."),
        command("update", f"{home}:update", "Update the libraries of skills."),
        command(
            "auto-update", f"{home}:auto_update", "Update the libraries of skills on a schedule."
        ),
    ]


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(Library, Library)]


@hookimpl
def guidance_sections() -> list[Section]:
    rule = "Look up standards and skills with `guidance` before you write or review code."
    return [
        Section("client-rules", "guidance", lambda *_: rule, order=30),
        Section("briefing", "Skills", section.section, order=900, share=1.5),
        Section("search", "Skills", section.search_section, order=900),
        Section("diagnose", "Skills", _report, order=200),
    ]


@hookimpl
def guidance_indexers() -> list[Indexer]:
    return [Indexer("skills", lambda services: services.get(Library).index.progress())]
