"""The `[memory]` table."""

from __future__ import annotations

from typing import Literal

import attrs
from agent_guidance import Project, Services, setting, settings


@settings("memory", strict=True)
@attrs.frozen
class Settings:
    """Where memories are kept, and whether they follow the code."""

    store: str = setting("files", "The back end that holds memories.", project=False)
    scope: Literal["project", "user"] = setting(
        "project", "`user` keeps one store for all projects, outside them.", project=False
    )
    notice_code: bool = setting(
        True, "Mark a memory as stale when a file or symbol that it names changes.", project=False
    )


def scope(services: Services) -> str:
    """Say whose store is used. A caller that is confined to its projects never gets the user's."""
    return "project" if services.caller.confined else services.get(Settings).scope


def owner(services: Services) -> Project | None:
    """Give the project whose store is used; None for the user's own."""
    return services.get(Project) if scope(services) == "project" else None


def has_store(services: Services) -> bool:
    """Whether the caller has anywhere to keep memories. Outside a project it may not."""
    return services.project is not None or scope(services) == "user"
