"""Tells a local client when its lean list of tools has changed, as when a project gains a graph."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable

from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from .questions import Context, is_modern

log = logging.getLogger(__name__)
# The causes lie in other processes, such as `setup --enforce`, so they have to be looked for.
_LOOK_SECONDS = 3


class ListChanges:
    """Watches the list that one connection was last given.

    Attributes:
        listen: Serves `subscriptions/listen`, by which a client of protocol 2026-07-28 hears.
    """

    def __init__(self) -> None:
        self._bus = InMemorySubscriptionBus()
        self.listen = ListenHandler(self._bus)
        self._watching: asyncio.Task[None] | None = None

    def watch(self, ctx: Context, given: object, list_again: Callable[[], object]) -> None:
        """Notify the client once `list_again`, which may block, no longer gives what it has."""
        self.close()
        self._watching = asyncio.create_task(self._watch(ctx, given, list_again))

    def close(self) -> None:
        """Stop watching."""
        if self._watching:
            self._watching.cancel()

    async def _watch(self, ctx: Context, given: object, list_again: Callable[[], object]) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            try:
                if (now := await asyncio.to_thread(list_again)) == given:
                    continue
                given = now
                if is_modern(ctx):
                    await self._bus.publish(ToolsListChanged())
                else:
                    await ctx.session.send_tool_list_changed()
            except Exception:
                log.exception("a change of the tool list could not be told")
                return
