"""The app over the SDK's streamable HTTP."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Sequence
from pathlib import Path

import attrs
import uvicorn
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend
from mcp.server.auth.provider import AccessToken
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware.authentication import AuthenticationMiddleware

from .._app.app import App
from .._call.values import LARGE_REPLY_BYTES, REPLY_BYTES, Caller
from .client_habits import VARIABLE_PREFIXES
from .host import tune_process, use_workers
from .mcp import Adapter
from .questions import Context
from .tokens import Tokens

_LOOPBACK = "127.0.0.1", "localhost", "[::1]"
# These describe the client that started the server, and no remote one.
_NOT_PASSED_ON = "AGENT_PROJECT_", "AGENT_CLIENT_", *VARIABLE_PREFIXES


@attrs.frozen
class _Verifier:
    tokens: Tokens

    async def verify_token(self, token: str) -> AccessToken | None:
        name = self.tokens.holder(token)
        return AccessToken(token=token, client_id=name, scopes=[]) if name else None


def serve_http(
    app: App, listening: socket.socket, projects: Sequence[Path], hosts: Sequence[str]
) -> None:
    """Serve `/mcp` until interrupted.

    Args:
        app: What is served.
        listening: The bound socket.
        projects: The only folders in reach; the first is the default.
        hosts: Names by which clients may address it, besides those of loopback.
    """
    env = {
        name: value for name, value in app.caller.env.items() if not name.startswith(_NOT_PASSED_ON)
    }
    anyone = Caller(
        interface="mcp",
        cwd=projects[0],
        env=env,
        roots=tuple(projects),
        confined=True,
        limit=REPLY_BYTES,
        large_limit=LARGE_REPLY_BYTES,
    )
    run = anyone.id

    def identify(ctx: Context) -> Caller:
        assert ctx.request is not None
        name = ctx.request.user.username
        # The modern era has no sessions, so there a client is one connection while this runs.
        session = ctx.request.headers.get("mcp-session-id", run)[:64]
        return attrs.evolve(anyone, id=f"{name} {session}", owner=name, client=name)

    names = [f"{name}{port}" for name in (*_LOOPBACK, *hosts) for port in ("", ":*")]
    origins = [f"{scheme}://{name}" for scheme in ("http", "https") for name in names]
    verifier = _Verifier(Tokens(app))
    # Left to itself, the SDK checks Host and Origin only when bound to loopback.
    security = TransportSecuritySettings(allowed_hosts=names, allowed_origins=origins)
    site = Adapter(app, identify, anyone).server.streamable_http_app(
        token_verifier=verifier, transport_security=security
    )
    site.add_middleware(AuthenticationMiddleware, backend=BearerAuthBackend(verifier))
    config = uvicorn.Config(
        site, log_level="warning", timeout_graceful_shutdown=3, timeout_keep_alive=75
    )

    async def tidy() -> None:
        while True:
            await asyncio.sleep(60)
            await asyncio.to_thread(app.tidy)

    async def serve() -> None:
        use_workers()
        tidying = asyncio.create_task(tidy())
        await uvicorn.Server(config).serve([listening])
        tidying.cancel()

    tune_process()
    asyncio.run(serve())
