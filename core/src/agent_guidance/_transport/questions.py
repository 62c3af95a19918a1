"""What the server asks of an MCP client: its folders ("roots"), and a yes or no of the person.

Before protocol version 2026-07-28 the server sends a request of its own. From then on (the modern
era) it answers a call with `input_required`, and the client repeats the call with the answers.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import hashlib
import re
import time
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit
from urllib.request import url2pathname

import mcp.types as t
from mcp import MCPError
from mcp.server.context import ServerRequestContext

from .._call.values import Caller

Context = ServerRequestContext[Any, Any]

_MODERN = "2026-07-28"
_ROOTS_SECONDS = 2
_ANSWER_SECONDS = 600
_YES_OR_NO = {"type": "object", "properties": {"yes": {"type": "boolean"}}, "required": ["yes"]}
_FORMS = t.ClientCapabilities(
    elicitation=t.ElicitationCapability(form=t.FormElicitationCapability())
)


class InputNeeded(BaseException):
    """Unwinds a tool, past every guard, to ask a modern client; which then calls again."""

    def __init__(self, key: str, request: t.InputRequest) -> None:
        self.result = t.InputRequiredResult(input_requests={key: request})


class Roots:
    """The folders that the client of one connection has open.

    Attributes:
        folders: Its latest answer; None until there is one.
    """

    def __init__(self) -> None:
        self.folders: tuple[Path, ...] | None = None
        self._asking: asyncio.Task[None] | None = None
        self._patience_ends = 0.0

    def changed(self) -> None:
        """Ask again at the next call. The old folders hold until the answer comes."""
        if self._asking:
            self._asking.cancel()
        self._asking = None

    async def fetch(self, ctx: Context) -> None:
        """Ask a client of the older era, once. If it is slow, later calls get its answer."""
        if is_modern(ctx) or not has_roots(ctx):
            return
        if self._asking is None:
            self._asking = asyncio.create_task(self._ask(ctx))
            self._patience_ends = time.monotonic() + _ROOTS_SECONDS
        if not self._asking.done():
            await asyncio.wait([self._asking], timeout=self._patience_ends - time.monotonic())

    def take(self, answer: object, first: tuple[Path, ...] = ()) -> None:
        """Keep the folders of an answer, after those that must stay `first`."""
        listed = answer.roots if isinstance(answer, t.ListRootsResult) else []
        uris = [urlsplit(str(root.uri)) for root in listed]
        self.folders = (*first, *(_folder(uri) for uri in uris if uri.scheme == "file"))

    async def _ask(self, ctx: Context) -> None:
        with contextlib.suppress(MCPError, ValueError):
            self.take(await ctx.session.send_request(t.ListRootsRequest(), t.ListRootsResult))


def is_modern(ctx: Context) -> bool:
    """Whether the client must repeat a call to answer a question."""
    return ctx.protocol_version >= _MODERN


def has_roots(ctx: Context) -> bool:
    """Whether the client can be asked for its folders."""
    able = ctx.session.client_capabilities
    return able is not None and able.roots is not None


def ask_person(
    ctx: Context,
    answers: t.InputResponses,
    loop: asyncio.AbstractEventLoop,
    caller: Caller,
    question: str,
) -> bool | None:
    """Put a yes-or-no question from a worker thread; give None if nobody answers."""
    if not ctx.session.check_client_capability(_FORMS):
        return None
    # Keyed by the question, so that an answer never counts for another one.
    key = hashlib.sha256(question.encode()).hexdigest()[:16]
    answer: object = answers.get(key)
    if not is_modern(ctx):
        request = ctx.session.elicit_form(question, _YES_OR_NO, ctx.request_id)
        asking = asyncio.run_coroutine_threadsafe(request, loop)
        for _ in range(_ANSWER_SECONDS):
            if concurrent.futures.wait([asking], 1).done or caller.cancelled.is_set():
                break
        if asking.cancel() or caller.cancelled.is_set():
            return None
        with contextlib.suppress(MCPError):
            answer = asking.result()
    elif answer is None:
        form = t.ElicitRequestFormParams(message=question, requested_schema=_YES_OR_NO)
        raise InputNeeded(key, t.ElicitRequest(params=form))
    if not isinstance(answer, t.ElicitResult) or answer.action == "cancel":
        return None
    return answer.action == "accept" and (answer.content or {}).get("yes") is True


def _folder(uri: SplitResult) -> Path:
    """Some clients write a drive as `c%3A`, which `url2pathname` does not take for one."""
    host = f"//{uri.netloc}" if uri.netloc not in ("", "localhost") else ""
    return Path(url2pathname(host + re.sub("(?i)%3a", ":", uri.path)))
