"""Says why a call failed without keeping its error message, which may quote arguments or files."""

from __future__ import annotations

import re

from agent_guidance import Finished, Services

_QUOTED_NAME = re.compile(r"'(\w{1,60})'")
_CRASH = re.compile(r" crashed with (\w{1,60}):")
_MEANINGS = {
    "AMBIGUOUS": "The name fits several things.",
    "BUSY": "Another process was doing the same work.",
    "CANCELLED": "The caller stopped waiting.",
    "CLAIMED": "Someone else is working on that task.",
    "CYCLE": "The tasks would have waited for each other.",
    "GATE_FAILED": "A gate crashed, which counts as a refusal.",
    "GIT_FAILED": "git failed.",
    "INDEX_FAILED": "The index could not be built.",
    "INTERNAL": "The tool crashed. `agent-guidance daemon status` names the log.",
    "INVALID_ARGUMENT": "An argument was missing or wrong.",
    "INVALID_CONFIG": "A setting is wrong. `agent-guidance doctor` names it.",
    "IO_ERROR": "A file could not be read or written.",
    "NEWER_FORMAT": "The data was written by a newer release.",
    "NOT_FOUND": "The file, symbol, id or handle does not exist.",
    "NOT_TEXT": "The file is not text.",
    "NO_GRAPH": "The project has no knowledge graph yet.",
    "NO_PROJECT": "The call had no project, or named a folder that cannot be one.",
    "OUTSIDE_PROJECT": "It named a path outside the project.",
    "PLAN_NOT_APPROVED": "The workflow's plan was not approved yet.",
    "PLUGIN_MISSING": "It needs a plugin that is not enabled.",
    "PRIORITY_REQUIRED": "The agent had not asked for its briefing yet.",
    "RATE_LIMITED": "A service had too many requests.",
    "SECRET": "The text held a secret, so it was refused.",
    "SECRET_FILE": "The file may hold secrets, so it was not read.",
    "STORE_UNAVAILABLE": "The store could not be opened or written.",
    "TIMEOUT": "It took too long.",
    "TOO_LARGE": "The input was over a limit.",
    "UNKNOWN_TOOL": "No tool of that name is offered to this client.",
    "UNREADABLE": "A file or record could not be parsed.",
    "WORKFLOW_STAGE_BLOCKED": "The workflow's stage does not allow this call.",
}


def detail_of(event: Finished, services: Services) -> str:
    """Pick from a failure only words of the program's own: a parameter, or an exception's class."""
    text, tool = event.result.text, services.app.registry.tools.get(event.call.tool)
    if event.result.error == "INTERNAL" and (crash := _CRASH.search(text)):
        return f"It raised {crash[1]}."
    if event.result.error != "INVALID_ARGUMENT" or tool is None:
        return ""
    quoted = dict.fromkeys(_QUOTED_NAME.findall(text))
    names = ", ".join(f"`{name}`" for name in quoted if name in tool.schema["properties"])
    if not names:
        return ""
    return f"It lacked {names}." if ": missing '" in text else f"It concerned {names}."


def cause(code: str, detail: str) -> str:
    """Put an error's code and its detail into words; empty for a call that succeeded."""
    if not code:
        return ""
    meaning = _MEANINGS.get(code, f"{code.replace('_', ' ').capitalize()}.")
    return f"{meaning} {detail}".strip()
