"""`kg query`, `status`, `serve` and `hook`, which ask the daemon."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace

from agent_guidance.remote import GuidanceError, call

from .main import exit_status

_TEXT_FILLS = {
    "kg_search": "query",
    "kg_context": "query",
    "kg_node": "id",
    "kg_impact": "id",
    "kg_path": "from",
    "kg_more": "handle",
    "kg_status": "",
}
_HOOK_EVENTS = {
    "session-start": {"hook_event_name": "SessionStart"},
    "pre-search": {"hook_event_name": "PreToolUse", "tool_name": "Grep"},
}


def query(asked: Namespace) -> int:
    """Call a tool, with no cap on its answer."""
    tool = "kg_" + asked.tool.removeprefix("kg_")
    if tool not in _TEXT_FILLS:
        raise GuidanceError(
            "UNKNOWN_TOOL", f"{asked.tool!r} is not one of {', '.join(_TEXT_FILLS)}."
        )
    arguments = dict(map(_argument, asked.arg))
    if asked.text is not None and _TEXT_FILLS[tool]:
        arguments[_TEXT_FILLS[tool]] = asked.text
    _choose(asked)
    answer = call(tool, arguments, data=True)
    answer.show(as_json=asked.json)
    return exit_status(answer.error)


def status(asked: Namespace) -> int:
    """Fail if a visible source failed, never ran or has holds."""
    _choose(asked)
    answer = call("kg_status", data=True)
    if asked.brief and not answer.error:
        answer.text = answer.text.partition("\n")[0]
    answer.show(as_json=asked.json)
    return exit_status(answer.error) or int(not answer.data["ok"])


def serve(asked: Namespace) -> int:
    """Serve MCP with the project and sink fixed."""
    from agent_guidance import main

    _choose(asked)
    return main(["serve"])


def hook(asked: Namespace) -> int:
    """Answer a Claude Code event on stdin as `agent-guidance hook` does, with this note alone."""
    from agent_guidance_clients import answer_hook

    if asked.name not in _HOOK_EVENTS:
        sys.stdin.buffer.read()
        return 0  # Such as `post-tool`: the tools raise the session's label themselves.
    _choose(asked)
    return answer_hook("claude-code", tool="kg_note", assume=_HOOK_EVENTS[asked.name])


def _choose(asked: Namespace) -> None:
    """Choices reach the daemon in the environment, which no tool call can set."""
    if named := asked.project:
        is_path = bool(os.path.dirname(named)) or named.startswith((".", "~"))
        os.environ["EVO_KG_PROJECT"] = (
            os.path.abspath(os.path.expanduser(named)) if is_path else named
        )
    if sink := getattr(asked, "sink", None):
        os.environ["AGENT_GUIDANCE_KG_SINK"] = sink


def _argument(written: str) -> tuple[str, object]:
    key, equals, value = written.partition("=")
    if not equals:
        raise GuidanceError("INVALID_ARGUMENT", f"--arg {written!r} is not of the form KEY=JSON.")
    try:
        return key, json.loads(value)
    except (ValueError, RecursionError):
        return key, value
