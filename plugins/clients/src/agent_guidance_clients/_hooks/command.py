"""`agent-guidance hook`. Clients read exit status 2 as "block", so nothing here exits with it."""

from __future__ import annotations

import json
import os
import sys

from agent_guidance.remote import GuidanceError, Remote

from .dialects import DIALECTS, ClaudeCode, guest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .dialect import Dialect, Json

_ANSWER_SECONDS, _BRIEFING_SECONDS = 1, 1.5
# For a new daemon, where one has to be waited for.
_START_SECONDS = 3
# Waited for at most twice. A client lets the edit through if it must kill us, after 30 s.
_ENFORCED_SECONDS = 8
_HELP = f"""Usage: agent-guidance hook --client NAME [--dialect MODULE:CLASS] [--data FOLDER]

  Answer the event that a client writes to stdin. `setup` registers this command.
  NAME is one of {", ".join(DIALECTS)}; any other needs --dialect.
  FOLDER is the data folder that setup saw: what is enforced there holds in any environment."""


def main(argv: list[str]) -> int:
    """Answer one event."""
    if "--help" in argv:
        print(_HELP)
        return 0
    words = [part for word in argv for part in word.split("=", word.startswith("--"))]
    options = dict(zip(words[::2], words[1::2], strict=False))
    client, dialect, data = (options.pop(flag, "") for flag in ("--client", "--dialect", "--data"))
    if options or not (client in DIALECTS or (client and dialect)):
        print(_HELP, file=sys.stderr)
        return 1
    return answer_hook(client, dialect=dialect, data=data)


def answer_hook(
    client: str, *, dialect: str = "", data: str = "", tool: str = "", assume: Json | None = None
) -> int:
    """Read a client's event from stdin, print the answer, and give the exit status.

    Args:
        client: The client that the hook was registered with.
        dialect: `module:Class` of its `Dialect`, if it is not one of ours.
        data: The data folder that setup saw.
        tool: An internal tool to ask in place of all gates and listeners. Its argument `event` is
            the JSON of a `ClientEvent`, and its text is the context to add.
        assume: Fields to take for those that the client's JSON lacks.
    """
    status = 0
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
        payload = (assume or {}) | dict(json.loads(text))
        speaker = (guest(payload) if client == "claude-code" else None) or client
        module, _, name = dialect.partition(":")
        kind = getattr(__import__(module, fromlist=[name]), name) if dialect else DIALECTS[speaker]
        heard: Dialect = kind(payload)
        status = int(heard.name in heard.silence_blocks)
        if speaker == "cursor" != client:
            return status  # Cursor runs Claude Code's hooks beside its own, which answer it.
        if answer := _answer(speaker, heard, data, tool):
            print(json.dumps(answer))
            return 0
    except Exception as error:
        print(f"agent-guidance hook: the event was passed over: {error!r}", file=sys.stderr)
    return status


def _answer(client: str, heard: Dialect, data: str, tool: str) -> Json | None:
    if isinstance(heard, ClaudeCode) and heard.calls_us:
        return _follow_into_worktree(client, heard)
    if (event := heard.read()) is None:
        return None
    guarded = event["kind"] == "before_tool" and event["tool"] != "search"
    starting = event["kind"] == "session_start"
    if tool:
        # Such a hook has no later event at which to make up a session's start.
        limits = (_START_SECONDS, _START_SECONDS) if starting else (_ANSWER_SECONDS, 0)
        context = _ask(client, heard, tool, {"event": json.dumps(event)}, *limits)["text"]
        return heard.write({"context": context})
    arguments = {
        "event": json.dumps(event),
        "data": data,
        "launch_folder": heard.launch_folder,
        "hold": heard.name in heard.no_context,
        "transcript": str(heard.payload.get("transcript_path") or ""),
        "compaction_trace": heard.compaction_trace,
    }
    try:
        seconds = _BRIEFING_SECONDS if starting else _ANSWER_SECONDS
        return heard.write(_ask(client, heard, "client_event", arguments, seconds, 0))
    except Exception as error:
        print(f"agent-guidance hook: {error}", file=sys.stderr)
    if starting:
        from .later import tell_later

        tell_later(_who(client, heard), arguments)
    places = event.get("paths") or [heard.cwd]
    enforced = (guarded or event["kind"] == "prompt") and _enforced(places, data)
    if not enforced and not (guarded and _has_other_plugins()):
        return heard.write({})
    # Enforcement must hear of edits and of the person's answer, however long that takes.
    start = None if enforced else _START_SECONDS
    try:
        seconds = _ENFORCED_SECONDS if enforced else _START_SECONDS
        return heard.write(_ask(client, heard, "client_event", arguments, seconds, start))
    except Exception as error:
        from .._enforcement import cannot_decide

        editing = enforced and event.get("tool") == "edit"
        return heard.write({"denial": cannot_decide(str(error))} if editing else {})


def _ask(
    client: str,
    heard: Dialect,
    tool: str,
    arguments: Json,
    seconds: float,
    start: float | None = None,
) -> Any:
    """Call a tool. With no `start`, it runs in this process if the daemon cannot be had."""
    if start is not None and (chosen := os.environ.get("AGENT_GUIDANCE_HOOK_SECONDS")):
        seconds = start = float(chosen)
    with Remote("hook", seconds, start, **_who(client, heard)) as remote:
        answer = remote.call(tool, arguments, data=True)
    if answer.error:
        raise GuidanceError(answer.error, answer.data["message"])
    return answer.data


def _who(client: str, heard: Dialect) -> Json:
    return {"client": client, "session": heard.session, "cwd": heard.cwd}


def _has_other_plugins() -> bool:
    """Whether a third party's plugin is installed. Its gate may refuse in any project."""
    from importlib import metadata

    ours = metadata.metadata("agent-guidance").get_all("Provides-Extra") or ()
    return not metadata.entry_points(group="agent_guidance").names <= set(ours)


def _enforced(paths: list[str], data: str) -> bool:
    from pathlib import Path

    from agent_guidance import Folders

    from .._enforcement import Marks

    return bool(Marks(Path(data) if data else Folders.locate(os.environ).data).holding(paths))


def _follow_into_worktree(client: str, heard: ClaudeCode) -> Json | None:
    """Point a call of ours at the worktree that the agent has entered.

    It is done call by call, because subagents in several worktrees share one connection.
    """
    launched = heard.launch_folder
    if not launched or _checkout(heard.cwd) == _checkout(launched):
        return None
    found = _ask(client, heard, "entered_worktree", {"launch_folder": launched}, _ENFORCED_SECONDS)
    return heard.redirect(found["text"]) if found["text"] else None


def _checkout(folder: str) -> str:
    while not os.path.exists(f"{folder}/.git") and os.path.dirname(folder) != folder:
        folder = os.path.dirname(folder)
    return folder
