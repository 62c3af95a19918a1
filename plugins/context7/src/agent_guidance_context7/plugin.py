"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import Reply, Section, SectionRequest, Services, Tool, hookimpl

from ._key import api_key
from ._settings import Settings

__all__ = ["Settings"]


def docs(identifier: str, query: str, services: Services) -> Reply:
    """a library's docs, from Context7"""
    from ._lookup import look_up

    return look_up(identifier, query, services)


def _report(_: SectionRequest, services: Services) -> str:
    from ._cache import Cache

    has_key = api_key(services.caller.env)
    key = "Key set." if has_key else "No key, so lower limits."
    if services.caller.confined:  # The last request may be another token holder's.
        return key
    return f"{key} Last request: {Cache(services).last_outcome() or 'none'}."


@hookimpl
def guidance_tools() -> list[Tool]:
    return [
        Tool(
            docs,
            "guidance",
            operation="docs",
            project_argument="project_path",
            aliases={"library": "identifier", "libraryId": "identifier", "topic": "query"},
            tags=("gated", "lean"),
            read_only=True,
            open_world=True,
        )
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    return [Section("diagnose", "Context7", _report, order=850)]
