"""The app's end of a connection, whether it runs in the daemon or in the caller's process."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import gc
import json
import logging
import os
import socket
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._app.app import App
from .._call.values import Caller
from .answers import answer, caller_of
from .link import MAX_LINE_BYTES

log = logging.getLogger(__name__)
STREAM_LIMIT = 2 * MAX_LINE_BYTES
WORKERS = 64


class Host:
    """Reads each connection's greeting, then serves it MCP or a command's requests.

    Args:
        app: What is served.
        admit: Gives the answer to a greeting; the connection goes on if it holds `ready`.
    """

    def __init__(self, app: App, admit: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        self._app = app
        self._admit = admit
        self._preloading = threading.Timer(1, _load_sdk)
        self._preloading.daemon = True
        use_workers()

    def preload(self) -> None:
        """Import the MCP SDK soon, off the path of the first command or hook."""
        self._preloading.start()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Serve one connection to its end."""

        async def send(message: dict[str, Any]) -> None:
            writer.write(json.dumps(message).encode() + b"\n")
            await writer.drain()

        try:
            hello = json.loads(await reader.readline() or "{}")
            await send(welcome := self._admit(hello))
            interface = hello["interface"] if welcome.get("ready") else None
            if interface == "mcp":
                serve_lines = await asyncio.to_thread(_load_sdk)
                await serve_lines(self._app, caller_of(hello), reader, writer)
            elif interface == "control":
                await reader.read()  # `daemon stop` waits for the end of the connection.
            elif interface:
                await self._answer_requests(caller_of(hello), reader, send)
        except* ConnectionError:
            log.debug("a caller hung up")
        except* Exception:
            log.exception("a connection failed")
        finally:
            writer.close()

    async def _answer_requests(
        self,
        caller: Caller,
        reader: asyncio.StreamReader,
        send: Callable[[dict[str, Any]], Awaitable[None]],
    ) -> None:
        """Serve a command or a hook. If it hangs up, as on Ctrl-C, its call is cancelled."""

        async def next_request() -> bytes:
            with contextlib.suppress(ConnectionError):
                if line := await reader.readline():
                    return line
            caller.cancelled.set()
            return b""

        line = await next_request()
        while line:
            reading = asyncio.create_task(next_request())
            await send(await asyncio.to_thread(answer, self._app, caller, json.loads(line)))
            line = await reading


@functools.cache
def _load_sdk() -> Callable[..., Awaitable[None]]:
    """Import the MCP SDK, which is two thirds of a cold start.

    Importing makes no garbage, so the garbage collector is paused for it.
    """
    gc.disable()
    try:
        from .mcp import serve_lines
    finally:
        gc.freeze()
        gc.enable()
    return serve_lines


def use_workers() -> None:
    """Give the running loop enough threads that slow calls do not hold up the others."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(WORKERS))


def tune_process() -> None:
    """Set up a process that is ours alone and serves many clients."""
    # Vectors are multiplied one query at a time, where BLAS threads only spin and take memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A call beside background indexing waits this long each time it wants the interpreter back.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    if sys.platform != "win32":
        import resource

        # macOS starts with 256 descriptors, and each project's databases take some thirty.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def host_one(connection: socket.socket) -> None:
    """Run an app for one connection, in this thread."""

    async def run(app: App) -> None:
        host = Host(app, lambda _: {"ready": True})
        await host.serve(*await asyncio.open_connection(sock=connection, limit=STREAM_LIMIT))

    with contextlib.closing(connection), App() as app:
        asyncio.run(run(app))
