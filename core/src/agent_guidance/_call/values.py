"""The values of a call: who makes it, what it asks, what gates say, and what comes back."""

from __future__ import annotations

import os
import secrets
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import attrs

from .._project.project import Project

REPLY_BYTES = 8_000
LARGE_REPLY_BYTES = 24_000

Kind = Literal["text", "output", "source", "diff", "document", "record", "json"]


@attrs.frozen(kw_only=True)
class Caller:
    """Who is calling. Tools run in a shared daemon, so they read `env` and `cwd` here.

    Attributes:
        id: Identifies the connection. It stays the same when the daemon restarts.
        interface: How the call came: from an MCP client, a command, a client's hook, or Python.
        client: The client's name, such as `claude-code`; empty when unknown.
        session: The client's own session id, where it tells one.
        owner: The name of the caller's token on a shared server; empty for the local user. A later
            token of the same name gets a suffix, as in `ann#3f9a1c`. Keep private state by it.
        store: The back end for what belongs to the `owner`, which a team's servers may share.
        roots: The folders that the client has open. The first is its project.
        confined: The caller is a guest of a shared server. Only `roots` may be used as projects,
            and it must see nothing that the user keeps across projects. To choose a local
            caller's project, pass a `Project` to `App.services` instead.
        projects: A guest's `roots`, by the short names that it may use for them.
        read_only: The caller may change nothing that others see.
        terminal: A person is at a terminal.
        limit: Bytes that a reply may hold; None for no cap.
        large_limit: Bytes that a reply marked `large` may hold.
        ask: Puts a yes-or-no question to the person; gives None when nobody can answer. The
            tool may be run again from the top to receive the answer, so ask before you write.
        cancelled: Set once nobody waits for the answer. See `Services.check_cancelled`; to pause,
            use its `wait(seconds)` in place of `time.sleep`.
    """

    id: str = attrs.field(factory=lambda: secrets.token_hex(8))
    interface: Literal["mcp", "cli", "hook", "api"] = "api"
    client: str = ""
    session: str = ""
    owner: str = ""
    store: str = "sqlite"
    cwd: Path = attrs.field(factory=Path.cwd)
    env: Mapping[str, str] = attrs.field(factory=lambda: dict(os.environ), repr=False)
    roots: tuple[Path, ...] = ()
    confined: bool = False
    projects: Mapping[str, Path] = attrs.field(factory=dict)
    read_only: bool = False
    terminal: bool = False
    limit: int | None = None
    large_limit: int | None = None
    ask: Callable[[str], bool | None] = attrs.field(default=lambda _: None, repr=False)
    cancelled: threading.Event = attrs.field(factory=threading.Event, repr=False, eq=False)


@attrs.frozen
class Call:
    """One use of a tool, as gates and listeners see it.

    A client's own tools appear as `client:edit`, `client:shell` and `client:search`, with the
    arguments `paths`, `command` and `pattern`.

    Attributes:
        arguments: Checked and converted, under their public names. Defaults are left out.
        operation: Which operation, for a tool that has several.
        tags: The tags of the tool, or of that operation.
    """

    tool: str
    arguments: Mapping[str, Any] = attrs.field(factory=dict)
    operation: str | None = None
    tags: frozenset[str] = frozenset()
    project: Project | None = None


@attrs.frozen
class Deny:
    """A gate's refusal. The reason should name the next step."""

    reason: str
    code: str = "DENIED"


@attrs.frozen
class Verdict:
    """What all the gates together say of a call."""

    denials: tuple[Deny, ...] = ()

    @property
    def allowed(self) -> bool:
        """Whether no gate refused."""
        return not self.denials

    @property
    def reason(self) -> str:
        """Every refusal, a line each."""
        return "\n".join(f"{deny.code}: {deny.reason}" for deny in self.denials)


@attrs.frozen
class Next:
    """The call that gives the rest of a list too long to render in one go.

    The agent is shown a handle. When it passes that to the tool `more`, this call is made.

    Attributes:
        left: What remains, counted, such as "9,950 more tasks".
        tool: May be an internal tool. It runs in the same project.
    """

    left: str
    tool: str
    arguments: Mapping[str, Any]


@attrs.frozen
class Reply:
    """What a tool returns when a plain string, or data to send as JSON, is not enough.

    Attributes:
        data: What `call --json` and the Python API give: JSON values or attrs objects.
        kind: Decides which filters apply. Only `text` and `output` are rewritten by default.
        large: The agent asked for exactly this text, such as a file, so the caller's larger
            limit applies.
        next: The rest of the list, reached through `more`.
        private: Only the same client may fetch the further pages of this reply.
        checks: Calls of internal tools that decide who may fetch further pages. They are made for
            whoever calls `more`, in this reply's project. If one raises, the page is refused.
        facts: For filters and listeners, never sent: a command's exit status, a skill's id.
        error: A code that makes the call count as failed, though it has a text and data.
    """

    text: str
    data: Any = None
    kind: Kind = attrs.field(default="text", kw_only=True)
    large: bool = attrs.field(default=False, kw_only=True)
    next: Next | None = attrs.field(default=None, kw_only=True)
    private: bool = attrs.field(default=False, kw_only=True)
    checks: tuple[Call, ...] = attrs.field(default=(), kw_only=True)
    facts: Mapping[str, Any] = attrs.field(factory=dict, kw_only=True)
    error: str | None = attrs.field(default=None, kw_only=True)


@attrs.frozen
class Result:
    """The outcome of a call.

    Attributes:
        text: The reply as an agent gets it, or `CODE: message`.
        error: The error's code; None on success.
        notes: Problems of the installation or settings, given once to each caller, and what was
            added with `Services.note`.
    """

    text: str
    error: str | None = None
    notes: tuple[str, ...] = ()
    _data: Any = attrs.field(default=None, repr=False)

    @property
    def ok(self) -> bool:
        """Whether the call succeeded."""
        return self.error is None

    @property
    def data(self) -> Any:
        """The reply as JSON values, unfiltered and uncapped."""
        from .._convert import plain

        return plain(self._data)
