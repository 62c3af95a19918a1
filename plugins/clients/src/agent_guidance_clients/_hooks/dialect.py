"""The base of every client's hook format."""

from __future__ import annotations

import os
import re

from .prompts import own_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from typing import Any

    Json = dict[str, Any]

_LONGEST_OUTPUT = 2_000_000
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path", "dir_path", "target_file")
_PATCH_PATHS = r"(?m)^[ \t]*+\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)"


class Dialect:
    """One event in a client's hook format: how to read it, and how to word the answer.

    This base speaks the format that Claude Code began and others follow. A subclass lists the
    client's events and tools, and overrides what differs. It is imported for every event, so its
    module should import only the standard library and this class.

    Attributes:
        events: The `ClientEvent.kind` of each event to register for, by the client's name for it.
        tools: `edit`, `shell` or `search`, for each of the client's tools that we listen to.
        no_context: Events at which the client takes no context. It is held, and given with the
            next prompt or tool result.
        compaction_trace: Text that a compaction adds to the transcript, if no event tells of one.
        silence_blocks: Events at which the client may block the tool if a hook succeeds and prints
            nothing. There, a hook with nothing to say exits with 1.
        payload: The JSON that the client sent.
        name: The client's name for this event.
    """

    events: Mapping[str, str] = {
        "SessionStart": "session_start",
        "SubagentStart": "subagent_start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "Stop": "stop",
    }
    tools: Mapping[str, str] = {}
    no_context: Collection[str] = ()
    compaction_trace = ""
    silence_blocks: Collection[str] = ()

    def __init__(self, payload: Json) -> None:
        self.payload = payload
        self.name = str(payload.get("hook_event_name") or payload.get("hookEventName"))

    @classmethod
    def matched_tools(cls, event: str) -> list[str]:
        """Give patterns for the tools about which an event should run our hook; none for all."""
        return list(cls.tools) if cls.events[event].endswith("_tool") else []

    @property
    def kind(self) -> str | None:
        """The `ClientEvent.kind`, or None for an event that does not concern us."""
        return self.events.get(self.name)

    @property
    def arguments(self) -> Json:
        """The arguments of the tool that the event is about."""
        given = self.payload.get("tool_input")
        return given if isinstance(given, dict) else {}

    @property
    def cwd(self) -> str:
        """The folder that the agent works in now."""
        roots = self.payload.get("workspace_roots") or ["."]
        # On Windows a root may be the path of its URI, as in `/c:/app`.
        folder = re.sub(r"^/(?=\w:/)", "", str(self.payload.get("cwd") or roots[0]))
        return os.path.abspath(folder)

    @property
    def launch_folder(self) -> str:
        """Where the session started, for a client whose `cwd` moves while its servers stay."""
        return ""

    @property
    def session(self) -> str:
        """The client's id for the session."""
        ids = map(self.payload.get, ("session_id", "sessionId", "conversation_id"))
        return str(next(filter(None, ids), ""))

    def read(self) -> Json | None:
        """Give the fields of a `ClientEvent`, or None for what does not concern us."""
        agent = str(self.payload.get("agent_id") or "")
        event: Json = {"kind": self.kind, "agent": agent}
        if self.kind == "session_start":
            return event | {"source": self.payload.get("source") or "startup"}
        if self.kind == "subagent_start":
            return event
        if self.kind == "stop":
            again = self.payload.get("stop_hook_active") or self.payload.get("loop_count")
            return event | {"source": "again" if again else ""}
        if self.kind == "prompt":
            words = own_words(self.payload["prompt"])
            # A subagent's prompt is written by an agent.
            return event | {"prompt": words} if words and not agent else None
        tool = self.tools.get(self.payload.get("tool_name", ""))
        if self.kind is None or tool is None:
            return None
        event["tool"] = tool
        if tool != "shell":
            event |= {"paths": self._paths(), "pattern": str(self.arguments.get("pattern", ""))}
            return event | {"failed": True} if self.name.endswith("Failure") else event
        event["command"] = str(self.arguments.get("command", ""))
        if self.kind == "after_tool":
            event |= self.outcome()
            if len(event["output"]) > _LONGEST_OUTPUT:
                event |= {"output": event["output"][-_LONGEST_OUTPUT:], "replaceable": False}
        return event

    def outcome(self) -> Json:
        """Give a finished command's `output`, and if known `exit_code`, `failed`, `replaceable`."""
        response = self.payload.get("tool_response")
        return {"output": response if isinstance(response, str) else ""}

    def write(self, reaction: Json) -> Json | None:
        """Word the fields of a `Reaction` as the JSON to print. Never grant a permission."""
        if denial := reaction.get("denial"):
            return self._specific(permissionDecision="deny", permissionDecisionReason=denial)
        if self.kind == "stop" and reaction.get("context"):
            return {"decision": "block", "reason": reaction["context"]}
        return self._specific(additionalContext=reaction.get("context"))

    def _specific(self, **fields: object) -> Json | None:
        said = {name: value for name, value in fields.items() if value}
        return {"hookSpecificOutput": {"hookEventName": self.name, **said}} if said else None

    def _paths(self) -> list[str]:
        given = self.arguments
        parts = [given, *(each for each in given.get("replacements", ()) if isinstance(each, dict))]
        paths = [part[field] for part in parts for field in _PATH_FIELDS if part.get(field)]
        for field in ("command", "patchText", "input"):
            paths += map(str.strip, re.findall(_PATCH_PATHS, str(given.get(field, ""))))
        whole = [os.path.join(self.cwd, os.path.expanduser(str(path))) for path in paths if path]
        return list(dict.fromkeys(whole))
