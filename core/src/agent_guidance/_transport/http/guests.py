"""Makes a token's holder the caller of the app, confined to the projects in its reach."""

from __future__ import annotations

import asyncio
import collections
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import attrs
import mcp.types as t

from ..._app.app import App
from ..._call.values import LARGE_REPLY_BYTES, REPLY_BYTES, Caller, Result
from ..client_habits import VARIABLE_PREFIXES
from ..mcp import Adapter
from ..questions import Context
from .log import Entry
from .tokens import Holder

T = TypeVar("T")
VISIT = "agent_guidance.visit"
RUNNING_PER_TOKEN = 4
# Threads that compete for the interpreter cost more than they gain, so calls start a few at a
# time. One that takes longer than this probably waits for something, and lets the next start.
_STARTING_AT_ONCE, _QUICK_SECONDS = 2, 0.04
# A briefing only computes: two at once take a third more CPU each, and end no sooner.
_BRIEFINGS_AT_ONCE, _BRIEFING_SECONDS = 1, 0.15
# These describe the client that started the server, and no remote one.
_NOT_PASSED_ON = "AGENT_PROJECT_", "AGENT_CLIENT_", *VARIABLE_PREFIXES


@attrs.frozen
class Visit:
    """What the door knows of a request. It travels in the ASGI scope, under the key `VISIT`."""

    caller: Caller
    entry: Entry


class Guests:
    """Describes callers.

    Attributes:
        anyone: A caller with no token of its own, who may use every project.
    """

    def __init__(self, app: App, projects: Mapping[str, Path], backend: str) -> None:
        env = {k: v for k, v in app.caller.env.items() if not k.startswith(_NOT_PASSED_ON)}
        self.anyone = _within(
            Caller(
                interface="mcp",
                env=env,
                store=backend,
                confined=True,
                limit=REPLY_BYTES,
                large_limit=LARGE_REPLY_BYTES,
            ),
            projects,
        )

    def caller(self, holder: Holder, session: str) -> Caller | None:
        """Give None if none of the holder's projects is served.

        Protocol 2026-07-28 has no sessions. Its client is one connection, whichever server answers.
        """
        served = self.anyone.projects
        spelt = {name.casefold(): name for name in served}
        wanted: Sequence[str] = [name.casefold() for name in holder.projects or served]
        if not (names := [spelt[name] for name in wanted if name in spelt]):
            return None
        return _within(
            self.anyone,
            {name: served[name] for name in names},
            id=f"{holder.owner} {session[:64]}",
            owner=holder.owner,
            client=holder.name,
            read_only=holder.read_only,
        )


class GuestAdapter(Adapter):
    """Runs a few of each token's calls at a time, so that no token takes all the threads."""

    def __init__(self, app: App, anyone: Caller) -> None:
        super().__init__(app, lambda ctx: _visit(ctx).caller, anyone)
        self._starting = asyncio.Semaphore(_STARTING_AT_ONCE)
        self._briefing = asyncio.Semaphore(_BRIEFINGS_AT_ONCE)
        self._turns: dict[str, asyncio.Semaphore] = collections.defaultdict(
            lambda: asyncio.Semaphore(RUNNING_PER_TOKEN)
        )

    async def _call(self, ctx: Context, params: t.CallToolRequestParams, caller: Caller) -> Result:
        entry = _visit(ctx).entry
        entry.tool = params.name if params.name in self._app.registry.tools else "unknown"
        entry.result = "CANCELLED"
        result = await super()._call(ctx, params, caller)
        entry.result = result.error or "ok"
        return result

    async def _work(self, ctx: Context, function: Callable[[Caller], T], caller: Caller) -> T:
        turn, running = self._turns[caller.owner], None
        tool = self._app.registry.tools.get(_visit(ctx).entry.tool)
        if tool and "briefing" in tool.tags:
            lane, seconds = self._briefing, _BRIEFING_SECONDS
        else:
            lane, seconds = self._starting, _QUICK_SECONDS
        await turn.acquire()
        try:
            async with lane:
                running = asyncio.create_task(super()._work(ctx, function, caller))
                # The turn ends with the thread's work, or hanging up would free it for one more.
                running.add_done_callback(lambda _: turn.release())
                await asyncio.wait([running], timeout=seconds)
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            caller.cancelled.set()
            if running is None:
                turn.release()
            raise


def _visit(ctx: Context) -> Visit:
    assert ctx.request is not None
    visit: Visit = ctx.request.scope[VISIT]
    return visit


def _within(caller: Caller, projects: Mapping[str, Path], **changes: object) -> Caller:
    roots = tuple(projects.values())
    return attrs.evolve(caller, cwd=roots[0], roots=roots, projects=projects, **changes)  # type: ignore[arg-type]
