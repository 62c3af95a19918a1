"""Drives the installed program as its users do: by command line, and over MCP on stdio."""

from __future__ import annotations

import contextlib
import itertools
import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

PROGRAM = (sys.executable, "-P", "-m", "agent_guidance")


class McpClient:
    """A plain, blocking client of the 2025-11-25 protocol, with no cost of its own to speak of."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        name: str,
        capabilities: Mapping[str, Any] | None = None,
    ) -> None:
        assert process.stdin and process.stdout
        self.process = process
        self._input, self._output = process.stdin, process.stdout
        self._ids = itertools.count(1)
        opening = {"protocolVersion": "2025-11-25", "capabilities": capabilities or {}}
        self.server = self.request(
            "initialize", opening | {"clientInfo": {"name": name, "version": "1"}}
        )
        self.send({"method": "notifications/initialized"})

    def send(self, message: Mapping[str, Any]) -> None:
        """Write one message."""
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def receive(self) -> dict[str, Any]:
        """Read one message."""
        return dict(json.loads(self._output.readline()))

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Give a request's result, or `{"error": …}`."""
        id_ = next(self._ids)
        self.send({"id": id_, "method": method, "params": params or {}})
        while (message := self.receive()).get("id") != id_:
            pass
        return dict(message.get("result") or {"error": message.get("error")})

    def call(self, tool: str, /, **arguments: Any) -> str:
        """Give a tool's text. That of a failure starts with its code."""
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if "error" in result:
            return str(result["error"]["message"])
        return "\n".join(block["text"] for block in result["content"])

    def close(self) -> None:
        """Hang up and wait for the relay to exit."""
        with contextlib.suppress(OSError):
            self._input.close()
        self.process.wait(30)
        self._output.close()


class Cli:
    """The program, in one environment and folder."""

    def __init__(self, env: Mapping[str, str], cwd: Path) -> None:
        self.env = dict(env)
        self.cwd = cwd
        self._clients: list[McpClient] = []

    def __call__(
        self, *words: str, stdin: str = "", cwd: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Run `agent-guidance <words>` to its end."""
        return subprocess.run(
            [*PROGRAM, *words],
            input=stdin,
            env=self.env,
            cwd=cwd or self.cwd,
            capture_output=True,
            encoding="utf-8",
            timeout=900,
            check=False,
        )

    def mcp(
        self,
        *flags: str,
        client: str = "test",
        cwd: Path | None = None,
        capabilities: Mapping[str, Any] | None = None,
    ) -> McpClient:
        """Start `agent-guidance serve` and shake hands with it."""
        pipe = subprocess.PIPE
        argv = [*PROGRAM, "serve", *flags]
        process = subprocess.Popen(argv, env=self.env, cwd=cwd or self.cwd, stdin=pipe, stdout=pipe)
        self._clients.append(McpClient(process, client, capabilities))
        return self._clients[-1]

    def daemon_pid(self) -> int | None:
        """Give the running daemon's process id."""
        status = self("daemon", "status")
        return None if status.returncode else int(status.stdout.split()[2].rstrip(","))

    def close(self) -> None:
        """End the clients and the daemon."""
        while self._clients:
            self._clients.pop().close()
        self("daemon", "stop", cwd=Path(sys.prefix))
