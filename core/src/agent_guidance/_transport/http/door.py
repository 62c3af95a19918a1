"""What every request passes before the SDK sees it."""

from __future__ import annotations

import asyncio
import collections
from concurrent.futures import ThreadPoolExecutor

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..._errors import GuidanceError
from .guests import VISIT, Guests, Visit
from .healthz import Healthz
from .log import Entry
from .tokens import Tokens, digest

SESSIONS_PER_TOKEN = 200
_SESSION = "mcp-session-id"
_METHODS = "GET", "POST", "DELETE", "HEAD", "OPTIONS"
_REFUSALS = {
    "NO_TOKEN": (401, "Send a token, as `Authorization: Bearer <token>`."),
    "BAD_TOKEN": (401, "The token is unknown, or has been removed."),
    "NO_PROJECT": (403, "None of this token's projects is served here."),
    "NOT_FOUND": (404, "MCP is served at /mcp."),
    "TOO_MANY": (429, "This token has too many requests open. Wait for their answers."),
    "STORE_UNAVAILABLE": (503, "The store of tokens does not answer. Try again."),
}


class Door:
    """The ASGI app: checks the token, limits what it may have open, and logs the request.

    Attributes:
        stopping: Set it to fail `/healthz`, and to close each connection after its next answer.
    """

    def __init__(
        self, site: ASGIApp, tokens: Tokens, guests: Guests, healthz: Healthz, most_open: int
    ) -> None:
        self.stopping = False
        self._site = site
        self._tokens = tokens
        self._guests = guests
        self._healthz = healthz
        self._most_open = most_open
        # By a token's digest, and by whether they are streams, which stay open with no work.
        self._open: collections.Counter[tuple[str, bool]] = collections.Counter()
        self._sessions: dict[str, dict[str, None]] = collections.defaultdict(dict)
        # Threads of its own, so that a busy app does not delay a refusal.
        self._checkers = ThreadPoolExecutor(4)

    @property
    def is_busy(self) -> bool:
        """Whether any request still waits for its answer."""
        return any(not is_stream for _, is_stream in self._open)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one request."""
        if scope["type"] != "http":
            return await self._site(scope, receive, send)
        entry, headers = Entry(scope["client"][0] if scope["client"] else "-"), Headers(scope=scope)
        entry.request = scope["method"] if scope["method"] in _METHODS else "other"

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                entry.status = message["status"]
                if self.stopping:
                    message["headers"] = [*message["headers"], (b"connection", b"close")]
            await send(message)

        try:
            if scope["path"] == "/healthz":
                entry.request = "healthz"
                stopping = JSONResponse({"status": "stopping"}, 503)
                response = stopping if self.stopping else await self._healthz.answer()
                await response(scope, receive, answer)
            elif refusal := await self._admit(scope, receive, answer, headers, entry):
                entry.result = refusal
                await _refusal(refusal)(scope, receive, answer)
        finally:
            entry.write()

    async def _admit(
        self, scope: Scope, receive: Receive, send: Send, headers: Headers, entry: Entry
    ) -> str | None:
        """Pass the request on, or give the code of its refusal."""
        if scope["path"].rstrip("/") != "/mcp":
            return "NOT_FOUND"
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token.strip():
            return "NO_TOKEN"
        hashed = digest(token.strip())
        is_stream = scope["method"] == "GET" or headers.get("mcp-method") == "subscriptions/listen"
        key = hashed, is_stream
        if self._open[key] >= (SESSIONS_PER_TOKEN if is_stream else self._most_open):
            entry.holder = self._tokens.last_name(hashed)
            return "TOO_MANY"
        self._open[key] += 1
        try:
            loop = asyncio.get_running_loop()
            try:
                holder = await loop.run_in_executor(self._checkers, self._tokens.holder, hashed)
            except GuidanceError:
                return "STORE_UNAVAILABLE"
            if holder is None:
                return "BAD_TOKEN"
            entry.holder = holder.name
            if (caller := self._guests.caller(holder, headers.get(_SESSION, ""))) is None:
                return "NO_PROJECT"
            # By this the SDK keeps a session for the token that opened it.
            user = AuthenticatedUser(AccessToken(token="", client_id=holder.owner, scopes=[]))
            scope = {**scope, "user": user, VISIT: Visit(caller, entry)}
            await self._pass_on(scope, receive, send, self._sessions[holder.owner])
            return None
        finally:
            self._open[key] -= 1
            if not self._open[key]:
                del self._open[key]

    async def _pass_on(
        self, scope: Scope, receive: Receive, send: Send, sessions: dict[str, None]
    ) -> None:
        """End a token's least used session once it has too many: the SDK's limit is for all."""

        async def watch(message: Message) -> None:
            starts = message["type"] == "http.response.start" and message["status"] == 200
            if starts and (session := Headers(raw=message["headers"]).get(_SESSION)):
                sessions.pop(session, None)
                if scope["method"] != "DELETE":
                    sessions[session] = None
            await send(message)

        await self._site(scope, receive, watch)
        if len(sessions) > SESSIONS_PER_TOKEN:
            del sessions[oldest := next(iter(sessions))]
            host = Headers(scope=scope).get("host", "")
            ending = {"method": "DELETE", "headers": Headers({"host": host, _SESSION: oldest}).raw}
            await self._site({**scope, **ending}, _no_body, _ignore)


def _refusal(code: str) -> JSONResponse:
    status, message = _REFUSALS[code]
    headers = {"WWW-Authenticate": 'Bearer error="invalid_token"'} if status == 401 else {}
    if status in (429, 503):
        headers["Retry-After"] = "1"
    return JSONResponse({"error": code, "error_description": message}, status, headers)


async def _no_body() -> Message:
    return {"type": "http.request", "body": b"", "more_body": False}


async def _ignore(_message: Message) -> None:
    pass
