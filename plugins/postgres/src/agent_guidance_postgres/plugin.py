"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import (
    Command,
    Location,
    Section,
    SectionRequest,
    Services,
    Store,
    StoreBackend,
    hookimpl,
)

from ._driver import require_driver
from ._settings import Settings


def _open(location: Location, services: Services) -> Store:
    require_driver()
    from ._opening import open_store

    return open_store(location, services)


def _diagnose(_: SectionRequest, services: Services) -> str | None:
    if not services.get(Settings).url:
        return None
    require_driver()
    from ._opening import report

    return report(services)


@hookimpl
def guidance_stores() -> list[StoreBackend]:
    return [StoreBackend("postgres", _open, shared=True)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [Section("diagnose", "PostgreSQL", _diagnose)]


@hookimpl
def guidance_commands() -> list[Command]:
    target = f"{__package__}._command:postgres"
    return [Command("postgres", target, "Let a clone use its team's records.", group="Set up")]
