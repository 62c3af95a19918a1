"""Call tools in the daemon from a command. Imports only the standard library."""

from __future__ import annotations

import sys

from ._errors import GuidanceError
from ._transport import link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal, Self

__all__ = ["Answer", "GuidanceError", "Remote", "call", "daemon_state"]
# A daemon in good health greets at once, however busy its workers are.
_GREETING_SECONDS = 0.5


class Answer:
    """A call's outcome, with the attributes of `Result`; `data` only if it was asked for."""

    def __init__(self, message: Mapping[str, Any]) -> None:
        self.text: str = message["text"]
        self.error: str | None = message["error"]
        self.notes: list[str] = message["notes"]
        self.data: Any = message["data"]

    def show(self, *, as_json: bool = False) -> int:
        """Print it as `agent-guidance call` does, and give the exit status."""
        import json

        for note in self.notes:
            print(f"note: {note}", file=sys.stderr)
        if as_json:
            print(json.dumps(self.data, ensure_ascii=False, indent=2))
        else:
            stream = sys.stderr if self.error else sys.stdout
            print(self.text, end="" if self.text.endswith("\n") else "\n", file=stream)
        return 1 if self.error else 0


class Remote:
    """A connection for several calls. It starts the daemon, or else runs the app in process.

    Args:
        interface: What tools see as `Caller.interface`.
        timeout: Seconds to wait for each answer of the daemon; then `DAEMON_LOST` is raised.
        start: Seconds to wait for a daemon to start. If given, a daemon that is not ready by then
            or does not answer raises `DAEMON_UNAVAILABLE`, and the app is not run in process.
        attach: Use only a daemon that is already running, or raise `DAEMON_UNAVAILABLE`.
        details: `client`, `session`, `cwd` or `env`, where they differ from this process's.
    """

    def __init__(
        self,
        interface: Literal["cli", "hook"] = "cli",
        timeout: float | None = None,
        start: float | None = None,
        *,
        attach: bool = False,
        **details: object,
    ) -> None:
        self._hello = link.greeting(interface, **details)
        patience = timeout or link.START_SECONDS
        if start is not None:
            patience = min(patience, max(start, _GREETING_SECONDS))
        if not attach:
            self._link = link.connect(self._hello, patience, start)
        elif running := link.dial(self._hello, patience):
            self._link = running
        else:
            raise GuidanceError("DAEMON_UNAVAILABLE", "The daemon is not running.")
        if self._link:
            self._link.socket.settimeout(timeout)
        else:
            from ._app.app import App

            self._app = App()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        (self._link or self._app).close()

    def call(
        self,
        tool: str,
        arguments: Mapping[str, object] | None = None,
        *,
        data: bool = False,
        internal: bool = True,
    ) -> Answer:
        """Run a tool. With `data`, the answer holds the reply's data and is not capped."""
        request = {
            "tool": tool,
            "arguments": dict(arguments or {}),
            "data": data,
            "internal": internal,
        }
        if self._link is None:
            from ._transport.answers import answer, caller_of

            return Answer(answer(self._app, caller_of(self._hello), request))
        try:
            self._link.send(request)
            return Answer(self._link.receive())
        except OSError as error:
            raise GuidanceError(
                "DAEMON_LOST",
                f"{tool} got no answer ({error}) and may or may not have taken effect.",
            ) from error


def daemon_state(timeout: float = 3) -> Literal["running", "stopped", "hung", "off"]:
    """Look at the daemon without starting one. `off` means that this process may not use any."""
    if not link.daemon_is_wanted():
        return "off"
    try:
        running = link.dial(link.greeting("cli"), timeout)
    except PermissionError:
        return "off"
    except GuidanceError:
        return "hung"
    if running is None:
        return "stopped"
    running.close()
    return "running"


def call(tool: str, arguments: Mapping[str, object] | None = None, *, data: bool = False) -> Answer:
    """Make one call on a connection of its own."""
    with Remote() as remote:
        return remote.call(tool, arguments, data=data)
