"""`kg query`, `status`, `serve` and `hook`, which ask the daemon."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace

from agent_guidance.remote import GuidanceError, Remote, call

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
    """Print a note for the event on stdin, if there is one. It never blocks the client."""
    names = {"session-start": "SessionStart", "pre-search": "PreToolUse"}
    try:
        event = json.loads(sys.stdin.buffer.read())
        given = event.get("tool_input") or {}
        arguments = {key: given.get(key) for key in ("pattern", "path", "command")}
        arguments["starting"] = asked.name == "session-start"
        session, cwd = str(event.get("session_id") or ""), str(event.get("cwd") or os.getcwd())
        _choose(asked)
        if asked.name in names:
            with Remote("hook", 5, client="claude-code", session=session, cwd=cwd) as remote:
                answer = remote.call("kg_note", arguments)
            if answer.text and not answer.error:
                output = {"hookEventName": names[asked.name], "additionalContext": answer.text}
                print(json.dumps({"hookSpecificOutput": output}))
    except (ValueError, AttributeError, RecursionError, GuidanceError) as error:
        print(f"kg hook: {error}", file=sys.stderr)
    return 0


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
