"""The one process per user and installation that holds the plugins, the model and the indexes."""

from __future__ import annotations

import asyncio
import contextlib
import gc
import logging.handlers
import os
import secrets
import signal
import socket
import sys
import time
from pathlib import Path
from typing import Any

import filelock

from .. import __version__
from .. import _address as address

log = logging.getLogger("agent_guidance.daemon")
_TICK_SECONDS = 0.25


class Daemon:
    """Serves until it is idle or stopped. Once out of date it only finishes its connections."""

    def __init__(self, base: str, lock: filelock.BaseFileLock) -> None:
        self._base = base
        self._lock = lock
        self._stamp = address.installation_stamp()
        self._token = secrets.token_hex(32) if address.uses_loopback() else ""
        self._file = Path(f"{base}.port" if self._token else f"{base}.sock")
        # Listening before the slow imports lets callers queue, where they would start rivals.
        self._socket = self._listen()
        self._inode = self._file.stat().st_ino
        self._started = self._last_busy = time.monotonic()
        self._connections = 0
        self._stopping = False

        from .._app.app import App
        from .._settings.tables import DaemonSettings

        self._app = App()
        self._chosen = self._chosen_plugins()
        self._settings = self._app.config.load(DaemonSettings, os.environ)
        logging.getLogger().setLevel(self._settings.log_level.upper())

    async def run(self) -> None:
        """Serve connections until it is time to stop, then end the process."""
        from .host import STREAM_LIMIT, Host, tune_process

        self._host = Host(self._app, self._admit)
        self._host.preload()
        self._server = await asyncio.start_server(
            self._serve, sock=self._socket, limit=STREAM_LIMIT
        )
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: setattr(self, "_stopping", True))
        log.info("started, version %s", __version__)
        tune_process()
        while not self._stopping:
            await asyncio.sleep(_TICK_SECONDS)
            # On Windows, asyncio closes the socket if a caller is killed while it is queued.
            deaf = self._socket.fileno() < 0
            if self._lock.is_locked and (deaf or not self._reachable()):
                self._retire()
            idle = time.monotonic() - self._last_busy > self._settings.idle_seconds
            if not self._connections and (idle or not self._lock.is_locked):
                break
            await asyncio.to_thread(self._app.tidy)
        self._retire()
        self._app.close()
        log.info("stopped")
        # Workers still in a call would keep the interpreter waiting; stores survive this exit.
        os._exit(0)

    def _listen(self) -> socket.socket:
        if sys.platform != "win32" and not self._token:
            self._file.unlink(missing_ok=True)
            return socket.create_server(str(self._file), family=socket.AF_UNIX, backlog=512)
        listening = socket.create_server(("127.0.0.1", 0), backlog=512)
        self._file.write_text(f"{listening.getsockname()[1]} {self._token}", "ascii")
        return listening

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections += 1
        try:
            if self._token:
                writer.write(b'{"token":"%s"}\n' % self._token[:32].encode())
            await self._host.serve(reader, writer)
        finally:
            self._connections -= 1
            self._last_busy = time.monotonic()

    def _admit(self, hello: dict[str, Any]) -> dict[str, Any]:
        if not secrets.compare_digest(str(hello.get("token")).encode(), self._token[32:].encode()):
            return {}
        if hello["interface"] == "control":
            self._stopping = self._stopping or hello["action"] == "stop"
            return {
                "ready": True,
                "pid": os.getpid(),
                "version": __version__,
                "clients": self._connections - 1,
                "seconds": round(time.monotonic() - self._started),
                "log": f"{self._base}.log",
            }
        if self._stamp != address.installation_stamp() or self._chosen != self._chosen_plugins():
            log.info("the installation or the choice of plugins changed")
            self._retire()
        return {"ready": self._lock.is_locked and not self._stopping}

    def _chosen_plugins(self) -> object:
        from .._settings.tables import PluginSettings

        return self._app.config.load(PluginSettings, os.environ)

    def _reachable(self) -> bool:
        with contextlib.suppress(OSError):
            return self._file.stat().st_ino == self._inode
        return False

    def _retire(self) -> None:
        """Stop taking connections and free the lock, so that a new daemon can start."""
        if self._lock.is_locked:
            if self._reachable():
                with contextlib.suppress(OSError):
                    self._file.unlink()
            self._server.close()
            self._lock.release()


def main() -> bool:
    """Become the daemon; give False if there is one already."""
    base = address.base()
    lock = filelock.FileLock(f"{base}.lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        return False
    handler = logging.handlers.RotatingFileHandler(f"{base}.log", "a", 1 << 20, 1, "utf-8")
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(process)d %(name)s: %(message)s")
    logging.captureWarnings(True)
    gc.disable()  # Until the plugins are loaded.
    asyncio.run(Daemon(base, lock).run())
    return True


if __name__ == "__main__":
    main()
