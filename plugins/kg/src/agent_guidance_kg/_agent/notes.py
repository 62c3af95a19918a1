"""Notes for a client's events. They hold ids and counts, never an item's text."""

from __future__ import annotations

import json
import re
import time
from pathlib import Path

from agent_guidance import ClientEvent, GuidanceError, Services, real_path, split_shell

from .._config.settings import Settings
from .._graph.view import Node
from .._query.access import Access
from .._query.answer import as_text, label_text
from .._query.search import named
from .._query.status import Status

_MOST_HINTS = 5
_HINT_SECONDS = 1.5
_UNHINTED = ("Symbol", "File", "Source", "Commit")
_LITERAL = re.compile(
    r"(?:\\b|\^|\*\*/|\*)*+((?:[\w /-]|\\?\.(?![*+?])){3,200}?)(?:\\b|\$|\*\.\w+|/?\*)*+"
)
# Options of grep and rg that take the next word.
_VALUED = re.compile(
    r"-[a-zA-Z]*[ABCmgtTfdDjM]|--(?:glob|iglob|type|type-not|include|exclude|exclude-dir|context"
    r"|after-context|before-context|max-count|max-depth|file|color|sort)"
)


def note(event: ClientEvent, services: Services) -> str:
    """Give what to add to the agent's context, if anything."""
    try:
        if event.kind == "session_start":
            return _session_note(Access.of(services))
        pattern, paths = event.pattern, list(event.paths)
        if event.tool == "shell":
            pattern, *paths = _grep_arguments(event.command)
        literal = _LITERAL.fullmatch(pattern)
        if literal and services.get(Settings).grep_hints:
            folders = [real_path(services.caller.cwd / path) for path in paths or ["."]]
            return _hints(Access.of(services), literal[1].replace("\\", ""), folders)
    except GuidanceError:
        pass
    return ""


def _session_note(access: Access) -> str:
    status = Status(access, thorough=False)
    if not status.data["graph"]["ready"]:
        return ""
    lines = [
        f"Project graph {status.shown().data['summary']}",
        "Find with kg_search or kg_context; check kg_impact before a change.",
    ]
    if label := access.session.label():
        lines.append(f"Session label: {label_text(label)}.")
    return as_text(lines)


def _hints(access: Access, text: str, folders: list[Path]) -> str:
    deadline = time.monotonic() + _HINT_SECONDS
    with access.answering() as answer:
        found = answer.view.nodes(named(answer.view, text.strip())).values()
        nodes = [node for node in found if node.kind not in _UNHINTED]
        if not 0 < len(nodes) <= _MOST_HINTS or time.monotonic() > deadline:
            return ""

        def outside(node: Node) -> bool:
            source = access.harness.sources[answer.view.groups[node.origins[0].g].source]
            props, top = json.loads(node.props), access.harness.folder(source)
            path = props.get("path") or str(props.get("item", "")).partition(":file:")[2]
            return not (top and path and any(map((top / str(path)).is_relative_to, folders)))

        nodes.sort(key=lambda node: (outside(node), node.id))
        answer.labels.update(node.label for node in nodes)
        lines = [f"- {node.id} {node.kind}" for node in nodes]
        return as_text(["The project graph has nodes named like this; see kg_node:", *lines])


def _grep_arguments(command: str) -> list[str]:
    """Give the pattern and paths of an rg or grep that heads a pipeline; else an empty pattern."""
    first = next(split_shell(command[:2000]), None)
    words = iter(first.words if first else ())
    if Path(next(words, "")).name not in ("rg", "grep", "egrep", "fgrep"):
        return [""]
    patterns, rest = [], []
    for word in words:
        if word in ("-e", "--regexp"):
            patterns.append(next(words, ""))
        elif _VALUED.fullmatch(word):
            next(words, None)
        elif not word.startswith("-"):
            rest.append(word)
    return [""] if patterns[1:] else [*patterns, *rest] or [""]
