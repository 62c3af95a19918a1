"""The hook formats of the clients that we know."""

from __future__ import annotations

import json
import os
import re

from .dialect import Dialect
from .prompts import as_hook_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .dialect import Json

_TRANSCRIPT_TAIL = 3_000_000


def _by_name(**kinds: str) -> dict[str, str]:
    """Turn `edit="Write Edit"` into `{"Write": "edit", "Edit": "edit"}`."""
    return {name: kind for kind, names in kinds.items() for name in names.split()}


def _exited(output: str, code: object) -> Json:
    known = {"exit_code": code, "failed": code != 0} if isinstance(code, int) else {}
    return {"output": output, **known}


class ClaudeCode(Dialect):
    """Its `cwd` follows the agent into a worktree, while its servers stay where it started."""

    events = {**Dialect.events, "PostToolUseFailure": "after_tool"}  # noqa: RUF012
    tools = _by_name(
        edit="Write Edit MultiEdit NotebookEdit", shell="Bash PowerShell", search="Grep Glob"
    )
    # The prefixes of our own tools: as `setup` registers them, and as our plugin does.
    _OURS = ("mcp__agent-guidance__", "mcp__plugin_agent-guidance_ag__")

    @classmethod
    def matched_tools(cls, event: str) -> list[str]:
        ours = [f"{prefix}.*" for prefix in cls._OURS] if event == "PreToolUse" else []
        return super().matched_tools(event) + ours

    @property
    def launch_folder(self) -> str:
        return os.environ.get("CLAUDE_PROJECT_DIR", "")

    @property
    def calls_us(self) -> bool:
        """Whether the agent is about to call a tool of ours, and names no project."""
        ours = str(self.payload.get("tool_name")).startswith(self._OURS)
        named = any(map(self.arguments.get, ("project_path", "workingDirectory")))
        return self.kind == "before_tool" and ours and not named

    def redirect(self, folder: str) -> Json | None:
        """Give the answer that makes this call act on another folder."""
        return self._specific(updatedInput=self.arguments | {"project_path": folder})

    def outcome(self) -> Json:
        if "error" in self.payload:
            told = re.match(r"Exit code (\d+)\n?", self.payload["error"])
            output = self.payload["error"][told.end() if told else 0 :]
            return {"output": output, "exit_code": told and int(told[1]), "failed": True}
        response = self.payload.get("tool_response")
        if not isinstance(response, dict):
            return super().outcome()
        output = "\n".join(filter(None, [response.get("stdout"), response.get("stderr")]))
        if response.get("interrupted") or response.get("backgroundTaskId"):
            return {"output": output}
        partial = response.get("isImage") or response.get("persistedOutputPath")
        code = None if response.get("returnCodeInterpretation") else 0
        return {"output": output, "exit_code": code, "failed": False, "replaceable": not partial}

    def write(self, reaction: Json) -> Json | None:
        if self.kind == "stop":
            # A "block" would work too, but is shown to the person as an error.
            return self._specific(additionalContext=reaction.get("context"))
        if reaction.get("output") is None:
            return super().write(reaction)
        output = self.payload["tool_response"] | {"stdout": reaction["output"], "stderr": ""}
        return self._specific(additionalContext=reaction["context"], updatedToolOutput=output)


class Codex(Dialect):
    """It tells a command's exit status only to its transcript."""

    tools = _by_name(edit="apply_patch", shell="Bash")

    def outcome(self) -> Json:
        return _exited(super().outcome()["output"], self._exit_code())

    def _exit_code(self) -> object:
        try:
            with open(self.payload["transcript_path"], "rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL))
                tail = file.read()
            item = f'"type":"CommandExecution","id":{json.dumps(self.payload["tool_use_id"])}'
            at = tail.rindex(item.encode())
            line = tail[tail.rfind(b"\n", 0, at) + 1 : tail.index(b"\n", at)]
            return json.loads(line)["payload"]["item"]["exit_code"]
        except (OSError, ValueError, LookupError, TypeError):
            return None


class Gemini(Dialect):
    """It has no event for a subagent, but starts one with a tool whose prompt a hook may extend."""

    events = _by_name(
        session_start="SessionStart",
        prompt="BeforeAgent",
        before_tool="BeforeTool",
        after_tool="AfterTool",
        stop="AfterAgent",
    )
    tools = _by_name(
        edit="write_file replace", shell="run_shell_command", search="grep_search glob"
    )
    no_context = ("BeforeTool",)
    # PreCompress is no use: it fires before every request to the model, compaction or none.
    compaction_trace = '"text":"Got it. Thanks for the additional context!"'
    _DELEGATE = "invoke_agent"

    @classmethod
    def matched_tools(cls, event: str) -> list[str]:
        return super().matched_tools(event) + ([cls._DELEGATE] if event == "BeforeTool" else [])

    @property
    def kind(self) -> str | None:
        if (self.name, self.payload.get("tool_name")) == ("BeforeTool", self._DELEGATE):
            return "subagent_start"
        return super().kind

    def outcome(self) -> Json:
        response = self.payload.get("tool_response") or {}
        text = str(response.get("llmContent", ""))
        text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        lines, told = text.removeprefix("Output: ").split("\n"), {}
        # These follow the output, each only if it applies, and are taken off from the last.
        for label in ("Process Group PGID", "Background PIDs", "Signal", "Exit Code"):
            if lines and lines[-1].startswith(f"{label}: "):
                told[label] = lines.pop().removeprefix(f"{label}: ")
        output = "\n".join(lines)
        if told.get("Exit Code", "").isdecimal():
            return _exited(output, int(told["Exit Code"]))
        if response.get("error") or "Signal" in told:
            return {"output": output, "failed": True}
        ended = text.startswith("Output: ") and "Exit Code" not in told
        return _exited(output, 0 if ended else None)

    def write(self, reaction: Json) -> Json | None:
        context = reaction.get("context")
        if denial := reaction.get("denial"):
            return {"decision": "deny", "reason": denial}
        if context and self.kind == "stop":
            return {"decision": "deny", "reason": as_hook_text(context)}
        if context and self.kind == "subagent_start":
            prompt = f"{self.arguments.get('prompt', '')}\n\n{as_hook_text(context)}"
            return self._specific(tool_input=self.arguments | {"prompt": prompt})
        return super().write(reaction)


class Cursor(Dialect):
    """It takes context only at a session's start, after a tool, and as a message at the end."""

    events = _by_name(
        session_start="sessionStart preCompact",
        subagent_start="subagentStart",
        prompt="beforeSubmitPrompt",
        before_tool="preToolUse",
        after_tool="postToolUse postToolUseFailure",
        stop="stop",
    )
    tools = _by_name(edit="Write Delete", shell="Shell", search="Grep")
    no_context = ("preCompact", "beforeSubmitPrompt", "preToolUse", "postToolUseFailure")
    # "allow" could skip a question to the person, whereas a hook that fails is passed over.
    silence_blocks = ("preToolUse", "PreToolUse", "subagentStart", "SubagentStart")

    def read(self) -> Json | None:
        if self.name == "preCompact":
            return {"kind": "session_start", "source": "compact"}
        if self.kind == "stop" and self.payload.get("status", "completed") != "completed":
            return None
        return super().read()

    def outcome(self) -> Json:
        if self.name == "postToolUseFailure":
            return {"output": str(self.payload.get("error_message", "")), "failed": True}
        text = self.payload.get("tool_output") or ""
        try:
            parts = dict(json.loads(text))
        except (ValueError, TypeError):
            return {"output": str(text)}
        output = "\n".join(filter(None, map(parts.get, ("output", "stdout", "stderr"))))
        return _exited(output, parts.get("exitCode"))

    def write(self, reaction: Json) -> Json | None:
        context = reaction.get("context")
        if denial := reaction.get("denial"):
            return {"permission": "deny", "agent_message": denial, "user_message": denial}
        if self.kind == "prompt":
            return {"continue": True}
        if not context or self.kind == "subagent_start":
            return None
        if self.kind == "stop":
            return {"followup_message": as_hook_text(context)}
        return {"additional_context": context}


class OpenCode(Dialect):
    """It has no command hooks: this is what our own plugin for it sends and takes."""

    events = {kind: kind for kind in Dialect.events.values()}  # noqa: RUF012
    tools = _by_name(
        edit="write edit multiedit patch apply_patch", shell="bash", search="grep glob"
    )
    no_context = ("before_tool",)

    def outcome(self) -> Json:
        whole = {"replaceable": not self.payload.get("truncated")}
        return _exited(self.payload.get("output") or "", self.payload.get("exit_code")) | whole

    def write(self, reaction: Json) -> Json | None:
        return reaction


class Copilot(Dialect):
    """VS Code and Copilot CLI run Claude Code's hooks; the CLI with Claude Code's tool names."""

    tools = ClaudeCode.tools | _by_name(
        edit="create_file replace_string_in_file multi_replace_string_in_file apply_patch "
        "insert_edit_into_file edit_notebook_file",
        shell="run_in_terminal",
    )

    def read(self) -> Json | None:
        event = super().read()
        return event | {"source": "startup"} if event and event.get("source") == "new" else event

    def write(self, reaction: Json) -> Json | None:
        answer = super().write(reaction)
        if answer and self.kind == "stop":
            # The CLI reads the decision at the top, and VS Code one level down.
            return answer | (self._specific(**answer) or {})
        return answer


# What `hook --client NAME` speaks when no `--dialect` is given.
DIALECTS: dict[str, type[Dialect]] = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "gemini": Gemini,
    "cursor": Cursor,
    "opencode": OpenCode,
    "vscode": Copilot,
}


def guest(payload: Json) -> str | None:
    """Name the client that sent this to Claude Code's hook, if it is not Claude Code."""
    if "cursor_version" in payload:
        return "cursor"
    tool = payload.get("tool_name")
    foreign_tool = tool in Copilot.tools and tool not in ClaudeCode.tools
    if foreign_tool or payload.keys() & {"timestamp", "sessionId", "hookEventName"}:
        return "vscode"
    return None
