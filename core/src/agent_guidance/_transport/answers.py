"""Answers the requests of commands and hooks, which use plain JSON in place of MCP."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import attrs

from .._app.app import App
from .._call.values import LARGE_REPLY_BYTES, REPLY_BYTES, Caller
from .client_habits import session_in_environment


def answer(app: App, caller: Caller, request: dict[str, Any]) -> dict[str, Any]:
    """Make the call that a command or a hook asks for."""
    if request["data"]:
        caller = attrs.evolve(caller, limit=None, large_limit=None)
    result = app.call(
        request["tool"],
        request["arguments"],
        caller=caller,
        internal=request["internal"],
    )
    data = result.data if request["data"] else None
    return {"text": result.text, "error": result.error, "notes": list(result.notes), "data": data}


def caller_of(hello: dict[str, Any]) -> Caller:
    """Describe who sent a greeting."""
    env = hello["env"]
    return Caller(
        id=hello["id"],
        interface=hello["interface"],
        client=hello.get("client") or env.get("AGENT_CLIENT_NAME", ""),
        session=hello.get("session") or session_in_environment(env),
        cwd=Path(hello["cwd"]),
        env=env,
        terminal=hello["terminal"],
        limit=REPLY_BYTES,
        large_limit=LARGE_REPLY_BYTES,
    )
