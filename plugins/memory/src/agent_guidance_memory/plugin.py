"""What this plugin contributes."""

from __future__ import annotations

import functools

from agent_guidance import Command, DataSet, Indexer, Progress, Section, Services, Tool, hookimpl
from agent_guidance_files import Importer

from . import _browsing, _reading, _sections, _writing
from ._importer import IMPORTER
from ._notebook import locate, open_notebook
from ._recall import open_index
from ._settings import Settings, has_store
from ._ties.freshness import Freshness

__all__ = ["Settings"]
_CLIENT_RULE = "Keep decisions and lasting facts with `create_memory`."


def _advance(services: Services) -> Progress:
    """Work on the search index, and on the ties of memories that were stored without any."""
    if not has_store(services):
        return Progress(0, 0)
    notebook = open_notebook(services)
    freshness = Freshness(services, notebook.store)
    for memory in notebook.newest_first():
        freshness.ties(memory)
    embedded = open_index(services, notebook).progress()
    return Progress(embedded.done, embedded.total + len(freshness.unchecked))


@hookimpl
def guidance_tools() -> list[Tool]:
    tool = functools.partial(Tool, project_argument="workingDirectory")
    return [
        tool(_writing.create_memory, tags=["lean"]),
        tool(_reading.search_memories, tags=["lean"], read_only=True),
        tool(_reading.get_memory, read_only=True),
        tool(_reading.list_memories, read_only=True),
        tool(_writing.update_memory, destructive=True, tags=["lean"]),
        tool(_writing.delete_memory, destructive=True, tags=["lean"]),
        Tool(_reading.older_memories, read_only=True, internal=True),
        Tool(_browsing.browse_memories, read_only=True, internal=True),
        Tool(_browsing.review_memories, read_only=True, internal=True),
        Tool(_writing.confirm_memory, internal=True),
    ]


@hookimpl
def guidance_data_sets() -> list[DataSet]:
    return [DataSet("memories", Settings, locate)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Memories", _sections.briefing, order=500),
        Section("edit", "Memories", _sections.edit, order=500),
        Section("check", "Stale memories", _sections.check, order=500),
        Section("status", "Memories", _sections.status, order=500),
        Section("search", "Memories", _sections.search, order=350),
        Section("dashboard", "Memories", _sections.dashboard, order=500),
        Section("diagnose", "Memories", _sections.diagnose, order=500),
        Section("doctor", "Secrets in memories", _sections.doctor, order=500),
        Section("client-rules", "create_memory", lambda *_: _CLIENT_RULE, order=60),
    ]


@hookimpl
def guidance_indexers() -> list[Indexer]:
    return [Indexer("memories", _advance)]


@hookimpl(optionalhook=True)
def guidance_importers() -> list[Importer]:
    return [IMPORTER]


@hookimpl
def guidance_commands() -> list[Command]:
    target, about = (
        f"{__package__}._command:memories",
        "List, show, edit, delete or review memories.",
    )
    return [Command("memories", target, about, light=True, group="Manage knowledge")]
