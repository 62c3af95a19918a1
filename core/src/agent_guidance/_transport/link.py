"""A connection to the app: the daemon's, started if need be, or else one in this process.

The caller sends a line of JSON that says who it is, and the app answers whether it will serve.
Lines of MCP follow, or one request and its answer.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import time

from .. import _address as address
from .._errors import GuidanceError
from .terminal import at_terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess
    import threading
    from typing import Any

START_SECONDS = 20.0
MAX_LINE_BYTES = 16 << 20
# Without these, glibc keeps some 40 MB of buffers that NumPy and the model have freed.
_RETURN_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "131072", "MALLOC_ARENA_MAX": "2"}


class Link:
    """An open connection to the app, which carries one JSON message a line.

    Attributes:
        welcome: The app's answer to the greeting.
    """

    def __init__(self, connection: socket.socket, host: threading.Thread | None = None) -> None:
        self.socket = connection
        self.lines = connection.makefile("rb")
        self.welcome: dict[str, Any] = {}
        self._host = host

    def send(self, message: object) -> None:
        """Write a line of JSON."""
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> dict[str, Any]:
        """Read a line of JSON."""
        line = self.lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError("the daemon closed the connection")
        message: dict[str, Any] = json.loads(line)
        return message

    def close(self) -> None:
        """Hang up, and let an app in this process finish writing."""
        try:
            self.socket.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass  # Already hung up. contextlib.suppress would cost an import.
        self.socket.close()
        if self._host:
            self._host.join(5)


def greeting(interface: str, **details: object) -> dict[str, object]:
    """Make a connection's first message, which says who calls, from where and with what."""
    try:
        cwd = os.getcwd()
    except OSError:
        cwd = os.path.abspath(os.sep)
    who = {"interface": interface, "id": os.urandom(8).hex(), "cwd": cwd, "env": dict(os.environ)}
    return {**who, "terminal": at_terminal(), **details}


def dial(hello: dict[str, object], timeout: float = START_SECONDS) -> Link | None:
    """Reach the daemon, if one runs and is up to date."""
    base, token = address.base(), ""
    target: str | tuple[str, int] = f"{base}.sock"
    try:
        if address.uses_loopback():
            with open(f"{base}.port", encoding="ascii") as file:
                port, _, token = file.read().partition(" ")
            target = "127.0.0.1", int(port)
    except (OSError, ValueError):
        return None
    if sys.platform == "win32" or address.uses_loopback():
        link = Link(socket.socket(socket.AF_INET))
    else:
        link = Link(socket.socket(socket.AF_UNIX))
    try:
        link.socket.settimeout(timeout)
        link.socket.connect(target)
        # On loopback a stranger may hold a dead daemon's port, so each side shows half the token.
        if not token or link.receive().get("token") == token[:32]:
            link.send({**hello, "token": token[32:]})
            link.welcome = link.receive()
            if link.welcome.get("ready"):
                link.socket.settimeout(None)
                return link
    except TimeoutError:
        link.close()
        raise GuidanceError("DAEMON_UNAVAILABLE", "The daemon does not answer.") from None
    except PermissionError:
        link.close()
        raise
    except (OSError, ValueError):
        pass
    link.close()
    return None


def daemon_is_wanted() -> bool:
    """Whether the environment lets this process use a daemon."""
    return os.environ.get("AGENT_EMBEDDING_DAEMON", "").lower() not in ("0", "false", "no", "off")


def connect(
    hello: dict[str, object], timeout: float = START_SECONDS, start: float | None = None
) -> Link | None:
    """Reach the daemon, starting it if need be; give None if the app must run in this process.

    With `start`, wait only that long for a new daemon, and raise if there is none to be had.
    """
    if daemon_is_wanted():
        try:
            return _reach_daemon(hello, timeout, timeout if start is None else start)
        except PermissionError:
            pass  # A client's sandbox allows no sockets. That is no fault, and not worth a line.
        except (GuidanceError, OSError) as error:
            if start is not None:
                raise
            print(f"agent-guidance: running without the daemon. {error}", file=sys.stderr)
    return None


def spawn() -> subprocess.Popen[bytes]:
    """Start a daemon. It exits at once, with status 0, if another holds the lock."""
    import subprocess

    base = address.base()
    with open(f"{base}.err", "wb") as errors:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.daemon"],
            env={**_RETURN_FREED_MEMORY, **os.environ},
            cwd=os.path.dirname(base),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
            # Windows: a hidden console, which its children inherit in place of opening windows.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )


def _reach_daemon(hello: dict[str, object], timeout: float, start: float) -> Link:
    deadline = time.monotonic() + start
    child, spawned = None, 0.0
    status: int | None = 0
    while not (link := dial(hello, timeout)):
        status = child.poll() if child else 0
        if status or (child and time.monotonic() > deadline):
            break
        # Ours may have lost the lock to a daemon that was on its way out.
        if status == 0 and time.monotonic() - spawned > 0.5:
            child, spawned = spawn(), time.monotonic()
        time.sleep(0.005)
    if child and child.poll() is None:
        child.returncode = 0  # It outlives us; this keeps Popen from warning of that.
    if link is None and not start and not status:
        raise GuidanceError("DAEMON_UNAVAILABLE", "It was not running, and is being started.")
    if link is None:
        raise GuidanceError("DAEMON_UNAVAILABLE", f"It has not started: see {address.base()}.err")
    return link
