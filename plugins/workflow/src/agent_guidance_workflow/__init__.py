"""Stages, plan approval and saved sessions."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_guidance import Services

__all__ = ["current_stage"]


def current_stage(services: Services) -> str | None:
    """Give the stage of the caller's workflow in its project; None if none is under way."""
    from ._state import load

    return load(services).stage
