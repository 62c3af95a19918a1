"""From a caller's greeting and request to the app's answer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._app.app import App
from .._call.values import LARGE_REPLY_BYTES, REPLY_BYTES, Caller


def answer(app: App, hello: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    """Make the call that a command or a hook asks for."""
    result = app.call(
        request["tool"],
        request["arguments"],
        caller=caller_of(hello, capped=not request["data"]),
        internal=request["internal"],
    )
    data = result.data if request["data"] else None
    return {"text": result.text, "error": result.error, "notes": list(result.notes), "data": data}


def caller_of(hello: dict[str, Any], *, capped: bool = True) -> Caller:
    """Describe who sent a greeting."""
    env = hello["env"]
    return Caller(
        id=hello["id"],
        interface=hello["interface"],
        client=hello.get("client") or env.get("AGENT_CLIENT_NAME", ""),
        session=hello.get("session") or env.get("CLAUDE_CODE_SESSION_ID", ""),
        cwd=Path(hello["cwd"]),
        env=env,
        terminal=hello["terminal"],
        limit=REPLY_BYTES if capped else None,
        large_limit=LARGE_REPLY_BYTES if capped else None,
    )
