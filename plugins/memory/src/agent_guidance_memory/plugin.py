"""What this plugin contributes."""

from __future__ import annotations

import functools

from agent_guidance import Indexer, Progress, Section, Services, Tool, hookimpl
from agent_guidance_files import IMPORT_TAG

from . import _reading, _writing
from ._importer import import_agentic_tools_memories
from ._notebook import open_notebook, scope
from ._recall import open_index
from ._settings import Settings

__all__ = ["Settings"]


def _advance(services: Services) -> Progress:
    if services.project is None and scope(services) == "project":
        return Progress(0, 0)
    return open_index(services, open_notebook(services)).progress()


@hookimpl
def guidance_tools() -> list[Tool]:
    tool = functools.partial(Tool, project_argument="workingDirectory")
    return [
        tool(_writing.create_memory, tags=["lean"]),
        tool(_reading.search_memories, tags=["lean"], read_only=True),
        tool(_reading.get_memory, read_only=True),
        tool(_reading.list_memories, read_only=True),
        tool(_writing.update_memory, destructive=True),
        tool(_writing.delete_memory, destructive=True),
        Tool(_reading.older_memories, read_only=True, internal=True),
        Tool(import_agentic_tools_memories, tags=[IMPORT_TAG], internal=True),
    ]


@hookimpl
def guidance_sections() -> list[Section]:
    rule = "Keep decisions and lasting facts with `create_memory`."
    return [
        Section("client-rules", "create_memory", lambda *_: rule, order=60),
        Section("briefing", "Memories", _reading.briefing, order=500),
        Section("diagnose", "Memories", _reading.diagnose, order=500),
    ]


@hookimpl
def guidance_indexers() -> list[Indexer]:
    return [Indexer("memories", _advance)]
