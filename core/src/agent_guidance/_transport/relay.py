"""`agent-guidance serve`: passes lines of MCP between the client's stdio and the daemon.

It reads no more of them than it needs to outlive the daemon: which requests are still open, and
the handshake, which it repeats to a new daemon.
"""

from __future__ import annotations

import io
import json
import os
import socket
import sys
import threading

from .link import MAX_LINE_BYTES, Link, connect, greeting

DRAIN_SECONDS = 5.0
_REPEATED = "agent-guidance-handshake"


class Relay:
    """Reconnects when the daemon dies. Calls that were in flight fail and are never replayed."""

    def __init__(self, output: io.BufferedWriter) -> None:
        self._output = output
        self._hello = greeting("mcp")
        self._handshake: list[dict[str, object]] = []
        self._open: dict[object, Link] = {}
        self._streams: set[object] = set()  # Requests that stay open, and are not waited for.
        self._changed = threading.Condition()
        self._link: Link | None = None

    def run(self, lines: io.BufferedReader) -> None:
        """Serve until the client closes its end."""
        self._connect()
        while line := lines.readline(MAX_LINE_BYTES):
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                self._refuse(line, lines)
            elif line.strip():
                self._forward(line.removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n")
        with self._changed:
            self._changed.wait_for(lambda: self._open.keys() <= self._streams, DRAIN_SECONDS)
        if link := self._link:
            link.close()

    def _refuse(self, head: bytes, lines: io.BufferedReader) -> None:
        import re

        tail = head[-200:]
        while not tail.endswith(b"\n") and (chunk := lines.readline(MAX_LINE_BYTES)):
            tail = (tail + chunk)[-200:]
        # Clients put the id before the parameters or last of all.
        value = rb'"id"\s*:\s*(\d{1,18}|"[\w-]*")'
        found = re.match(rb"\s*\{[^{]*?" + value, head[:200]) or re.search(
            value + rb"[^{}]*\}\s*$", tail
        )
        message = f"TOO_LARGE: a message may hold {MAX_LINE_BYTES:,} bytes. Send less at a time."
        self._fail(json.loads(found[1]) if found else None, -32600, message)

    def _forward(self, line: bytes) -> None:
        message = _parse(line)
        method, id_ = message.get("method"), message.get("id")
        is_request = bool(method) and isinstance(id_, int | str)
        if is_request and method == "subscriptions/listen":
            self._streams.add(id_)
        params = message.get("params")
        if method == "notifications/cancelled" and isinstance(params, dict):
            self._settle(params.get("requestId"))
        for last_try in (False, True):
            link = self._link or self._connect()
            with self._changed:
                try:
                    link.socket.send(b"")
                except OSError:
                    # Nothing of this message has left, so a new daemon may have it.
                    self._link = None
                    if not last_try:
                        continue
                if is_request:
                    self._open[id_] = link
            try:
                link.socket.sendall(line)
            except OSError:
                self._lose(link)
            break
        if method in ("initialize", "notifications/initialized"):
            self._handshake = [message] if is_request else [*self._handshake[:1], message]

    def _connect(self) -> Link:
        """Give a new link; a closed one if the daemon died during the handshake."""
        link = connect(self._hello) or _host_here(self._hello)
        try:
            for message in self._handshake:
                if "id" in message:
                    link.send({**message, "id": _REPEATED})
                    link.receive()
                else:
                    link.send(message)
        except OSError:
            link.close()
            return link
        self._link = link
        threading.Thread(target=self._listen, args=[link], daemon=True).start()
        return link

    def _listen(self, link: Link) -> None:
        try:
            for line in link.lines:
                if line.endswith(b"\n"):
                    message = _parse(line)
                    self._write(line)
                    if "method" not in message:
                        self._settle(message.get("id"))
        except OSError:
            pass
        self._lose(link)

    def _lose(self, link: Link) -> None:
        with self._changed:
            if self._link is link:
                self._link = None
            link.close()
            for id_ in [id_ for id_, sent_on in self._open.items() if sent_on is link]:
                self._fail(
                    id_,
                    -32603,
                    "DAEMON_LOST: the server stopped during this call, which may or may not have "
                    "taken effect. Check, then call again.",
                )
                self._settle(id_)

    def _settle(self, id_: object) -> None:
        with self._changed:
            if isinstance(id_, int | str):
                self._open.pop(id_, None)
                self._streams.discard(id_)
            self._changed.notify_all()

    def _fail(self, id_: object, code: int, message: str) -> None:
        error = {"jsonrpc": "2.0", "id": id_, "error": {"code": code, "message": message}}
        self._write(json.dumps(error).encode() + b"\n")

    def _write(self, line: bytes) -> None:
        with self._changed:
            try:
                self._output.write(line)
                self._output.flush()
            except OSError:
                os._exit(0)  # The client is gone, and the main thread is blocked on its stdin.


def _host_here(hello: dict[str, object]) -> Link:
    """Run the app on a thread of this process."""
    from .host import host_one

    ours, theirs = socket.socketpair()
    thread = threading.Thread(target=host_one, args=[theirs], daemon=True)
    thread.start()
    link = Link(ours, thread)
    link.send(hello)
    link.receive()
    return link


def _parse(line: bytes) -> dict[str, object]:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def relay() -> None:
    """Serve this process's stdio. Whatever a plugin in process prints goes to stderr."""
    lines, output = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    Relay(output).run(lines)
