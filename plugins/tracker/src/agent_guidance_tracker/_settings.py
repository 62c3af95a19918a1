"""The `[tracker]` table."""

from __future__ import annotations

from typing import Literal

import attrs
from agent_guidance import Location, Project, Services, Store, Stores, setting, settings


@settings("tracker", strict=True)
@attrs.frozen
class Settings:
    """Where tasks are kept, and how long a claim holds."""

    store: str = setting(
        "files", "The back end: `files`, `sqlite`, or one from another plugin.", project=False
    )
    scope: Literal["project", "user"] = setting(
        "project", "`user` keeps one set of tasks for all of your folders.", project=False
    )
    claim_minutes: float = setting(
        60.0, "A claim expires this long after its agent's last call.", project=False
    )


def per_user(services: Services) -> bool:
    """Whether the caller uses the user's tasks. One that is confined to its roots never does."""
    return services.get(Settings).scope == "user" and not services.caller.confined


def has_store(services: Services) -> bool:
    """Whether the caller has anywhere to keep tasks. Outside a project it may not."""
    return services.project is not None or per_user(services)


def locate(services: Services, name: str = "tasks", *, private: bool = False) -> Location:
    """Say whose a data set is: the project's or the user's."""
    return Location(name, None if per_user(services) else services.get(Project), private=private)


def open_store(services: Services, name: str, *, private: bool = False) -> Store:
    """Open a data set where the caller's settings keep it."""
    location = locate(services, name, private=private)
    return services.get(Stores).open(location, services.get(Settings).store)
