"""One briefing from every plugin's section. `gather` makes any other such page."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._gather import gather

__all__ = ["gather"]


def __getattr__(name: str) -> Any:
    # `agent-guidance brief` imports this package too, and must start without the core's classes.
    if name == "gather":
        from ._gather import gather

        return gather
    raise AttributeError(name)
