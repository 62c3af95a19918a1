"""Puts the HTTP server together, runs it, and lets its calls finish when it is told to stop."""

from __future__ import annotations

import asyncio
import socket
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import FrameType

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings

from ..._app.app import App
from ..._settings.tables import HttpSettings
from ..host import tune_process, use_workers
from .door import Door
from .guests import GuestAdapter, Guests
from .healthz import Healthz
from .log import log, start_log
from .tokens import Tokens

FINISH_SECONDS = 30
_LOOPBACK = "127.0.0.1", "localhost", "[::1]"


class _Server(uvicorn.Server):
    """Once uvicorn knows of a signal, the SDK cuts its streams, and with them pending answers."""

    def __init__(self, door: Door) -> None:
        options = {"timeout_graceful_shutdown": 3, "timeout_keep_alive": 75}
        super().__init__(uvicorn.Config(door, log_config=None, access_log=False, **options))  # type: ignore[arg-type]
        self._door = door
        self._deadline: float | None = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Start to stop. At a second signal, wait no longer."""
        self._deadline = 0 if self._door.stopping else time.monotonic() + FINISH_SECONDS
        self._door.stopping = True

    async def on_tick(self, counter: int) -> bool:
        """Take no new connections while stopping, and end when the open calls have."""
        if self._deadline is not None:
            if any(listener.is_serving() for listener in self.servers):
                log.info("stopping")
                for listener in self.servers:
                    listener.close()
            elif not self._door.is_busy or time.monotonic() > self._deadline:
                self.should_exit = True
        return await super().on_tick(counter)


def serve_http(
    app: App, listening: socket.socket, projects: Mapping[str, Path], hosts: Sequence[str]
) -> None:
    """Serve `/mcp` and `/healthz` until SIGTERM or SIGINT.

    Args:
        app: What is served.
        listening: The bound socket.
        projects: The only folders in reach, by short name; the first is the default.
        hosts: Names by which clients may address it, besides those of loopback.
    """
    tokens = Tokens(app)
    guests = Guests(app, projects, tokens.backend)
    names = [f"{name}{port}" for name in (*_LOOPBACK, *hosts) for port in ("", ":*")]
    origins = [f"{scheme}://{name}" for scheme in ("http", "https") for name in names]
    # Left to itself, the SDK checks Host and Origin only when bound to loopback. The door limits
    # the sessions of each token, so that none can use up a limit for all.
    site = GuestAdapter(app, guests.anyone).server.streamable_http_app(
        transport_security=TransportSecuritySettings(allowed_hosts=names, allowed_origins=origins),
        max_sessions=None,
    )
    most_open = max(1, app.config.load(HttpSettings, app.caller.env).requests_per_token)
    door = Door(site, tokens, guests, Healthz(app, guests.anyone, tokens), most_open)

    async def tidy() -> None:
        while True:
            await asyncio.sleep(60)
            await asyncio.to_thread(app.tidy)

    async def serve() -> None:
        use_workers()
        tidying = asyncio.create_task(tidy())
        await _Server(door).serve([listening])
        tidying.cancel()

    start_log()
    tune_process()
    asyncio.run(serve())
