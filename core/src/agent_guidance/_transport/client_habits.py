"""How MCP clients differ from one another, so that the rest of the transport names none.

A client that is not listed gets the defaults, which suit any that follows the protocol.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs


@attrs.frozen
class Habits:
    """What one client does in its own way.

    Attributes:
        name: What `Caller.client` calls it.
        takes_large_replies: It shows the model a reply of `Caller.large_limit` bytes whole.
        project_variable: The environment variable in which it names the project's folder.
        session_variable: The variable in which it gives its session id, also to shell commands.
        always_load_key: Set if it keeps tools out of the model's context until they are searched
            for. This is the `_meta` key that exempts a tool from that.
    """

    name: str
    takes_large_replies: bool = False
    project_variable: str = ""
    session_variable: str = ""
    always_load_key: str = ""


# By the name that the client gives in the handshake.
_KNOWN = {
    "claude-code": Habits(
        "claude-code",
        takes_large_replies=True,
        project_variable="CLAUDE_PROJECT_DIR",
        session_variable="CLAUDE_CODE_SESSION_ID",
        always_load_key="anthropic/alwaysLoad",
    ),
    "codex-mcp-client": Habits("codex"),
    "cursor-vscode": Habits("cursor"),
    "gemini-cli-mcp-client": Habits("gemini", takes_large_replies=True),
    "opencode": Habits("opencode", takes_large_replies=True),
}
# Variables that describe the client which started a process.
VARIABLE_PREFIXES = ("CLAUDE_",)


def habits_of(name: str) -> Habits:
    """Look a client up by the name in its handshake."""
    return _KNOWN.get(name) or Habits(name)


def session_in_environment(env: Mapping[str, str]) -> str:
    """Give the session id of the client that started a process, if it tells one."""
    return next(filter(None, (env.get(each.session_variable) for each in _KNOWN.values())), "")


def session_in_request(meta: Mapping[str, Any]) -> str:
    """Give the session id that Codex sends with each request."""
    return str(meta.get("sessionId", ""))


def folders_in_request(meta: Mapping[str, Any]) -> tuple[Path, ...]:
    """Give the folders that Codex, which has no MCP roots, sends with each request."""
    turn = meta.get("x-codex-turn-metadata")
    workspaces = turn.get("workspaces") if isinstance(turn, dict) else None
    return tuple(map(Path, workspaces)) if isinstance(workspaces, dict) else ()
