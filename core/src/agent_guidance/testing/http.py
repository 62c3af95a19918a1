"""Runs the program's HTTP server on loopback, and calls it as a token's holder does."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any, Self

from .processes import PROGRAM, Cli

_VERSION = "2026-07-28"
_META = {
    "io.modelcontextprotocol/protocolVersion": _VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class HttpClient:
    """A plain, blocking client of the 2026-07-28 protocol, on one connection."""

    def __init__(self, connection: HTTPConnection, token: str) -> None:
        self.connection = connection
        self.token = token

    def send(self, method: str, params: Mapping[str, Any] | None = None) -> None:
        """Send a request, without waiting for its answer."""
        params = {**(params or {}), "_meta": _META}
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": _VERSION,
            "Mcp-Method": method,
        }
        if name := params.get("name") or params.get("uri"):
            headers["Mcp-Name"] = name
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.connection.request("POST", "/mcp", json.dumps(message).encode(), headers)

    def receive(self) -> dict[str, Any]:
        """Give the result, or `{"error": …}`. A refusal's message starts with its HTTP status."""
        response: HTTPResponse = self.connection.getresponse()
        body = response.read().decode()
        if "event-stream" in response.getheader("Content-Type", ""):
            body = [line[5:] for line in body.splitlines() if line.startswith("data:")][-1]
        if '"jsonrpc"' not in body:
            return {"error": {"message": f"{response.status} {body}"}}
        message = json.loads(body)
        return dict(message.get("result") or {"error": message.get("error")})

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Send a request, and give its result."""
        self.send(method, params)
        return self.receive()

    def call(self, tool: str, /, **arguments: Any) -> str:
        """Give a tool's text, with its notes. That of a failure starts with its code."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if "error" in result:
            return str(result["error"]["message"])
        return "\n".join(block["text"] for block in result["content"])


class HttpServer:
    """`serve --transport http` on a free port, for as long as its `with` block lasts."""

    def __init__(self, cli: Cli, *flags: str, program: Sequence[str] = PROGRAM) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._connections: list[HTTPConnection] = []
        argv = [*program, "serve", "--transport", "http", "--port", "0", *flags]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                argv, env=cli.env, cwd=cli.cwd, stdout=subprocess.PIPE, stderr=log, text=True
            )
        assert self.process.stdout
        with self.process.stdout as said:
            line = next((line for line in said if line.startswith("Serving")), None)
        assert line, self.log
        self.url = line.split()[-1]
        self.port = int(self.url.rpartition(":")[2].partition("/")[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections:
            connection.close()
        self.process.terminate()
        self.process.wait(120)
        self._folder.cleanup()

    @property
    def log(self) -> str:
        """What it has logged so far."""
        return self._log.read_text("utf-8")

    def client(self, token: str) -> HttpClient:
        """Give a client with a connection of its own."""
        self._connections.append(HTTPConnection("127.0.0.1", self.port, timeout=120))
        return HttpClient(self._connections[-1], token)
