"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import (
    GuidanceError,
    Indexer,
    Progress,
    Section,
    SectionRequest,
    Service,
    Services,
    hookimpl,
)

from ._index import Search, find_embedder
from ._settings import Settings

__all__ = ["Settings"]
_RETRY_SECONDS = 10


def _await_model(services: Services) -> Progress:
    embedder = find_embedder(services)
    if embedder and embedder.missing:
        return Progress(1, 1, unused=embedder.state)
    if embedder is None or embedder.available(services.caller.env, _RETRY_SECONDS):
        return Progress(1, 1)
    if embedder.fault:
        raise GuidanceError(
            "MODEL_UNAVAILABLE",
            f"{embedder.name}: {embedder.fault.rstrip('.')}. Searches use keywords meanwhile. "
            "Try again, or set search.model to a folder or to none.",
        )
    return Progress(0, 1)


def _report(_: SectionRequest, services: Services) -> str:
    embedder = find_embedder(services)
    if embedder is None:
        return "model: none, keywords only"
    return f"model: {embedder.name}, {embedder.state}"


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(Search, Search)]


@hookimpl
def guidance_indexers() -> list[Indexer]:
    return [Indexer("model", _await_model)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [Section("diagnose", "Search", _report, order=100)]
