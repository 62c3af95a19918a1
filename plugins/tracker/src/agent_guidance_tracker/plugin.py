"""What this plugin contributes."""

from __future__ import annotations

import functools

from agent_guidance import Command, DataSet, Finished, Indexer, Listener, Section, Tool, hookimpl
from agent_guidance_files import Importer

from ._importers import agentic_tools, backlog, beads, task_master
from ._pages import dashboard, related, sections
from ._settings import Settings, locate
from ._state.renewals import keep_alive
from ._tools import lists, projects, tasks
from ._tools.plan import create_tasks
from ._tools.ready import next_task

__all__ = ["Settings"]


@hookimpl
def guidance_tools() -> list[Tool]:
    tool = functools.partial(Tool, camel_case=True, project_argument="workingDirectory")
    return [
        tool(projects.list_projects, read_only=True),
        tool(projects.create_project),
        tool(projects.get_project, read_only=True),
        tool(projects.update_project, destructive=True),
        tool(projects.delete_project, destructive=True),
        tool(lists.list_tasks, read_only=True),
        tool(tasks.create_task),
        tool(create_tasks, tags=["lean"]),
        tool(tasks.get_task, read_only=True),
        tool(tasks.update_task, destructive=True, tags=["lean"]),
        tool(tasks.delete_task, destructive=True, tags=["lean"]),
        tool(
            next_task,
            tags=["lean"],
            aliases={"limit": "maxRecommendations"},
            writes_if=lambda arguments: bool(arguments.get("claim")),
        ),
        tool(lists.list_subtasks, read_only=True),
        tool(tasks.create_subtask),
        tool(tasks.get_subtask, read_only=True),
        tool(tasks.update_subtask, destructive=True),
        tool(tasks.delete_subtask, destructive=True),
        Tool(lists.list_page, "list_tasks_page", read_only=True, internal=True),
        Tool(lists.task_tree, read_only=True, internal=True),
    ]


@hookimpl
def guidance_data_sets() -> list[DataSet]:
    return [DataSet("tasks", Settings, locate)]


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Tasks", sections.briefing, order=400),
        Section("session", "Tasks", sections.session, order=400),
        Section("diagnose", "Tasks", sections.diagnose, order=400),
        Section("doctor", "Secrets in tasks", sections.doctor, order=400),
        Section("status", "Tasks", sections.status, order=400),
        Section("search", "Tasks", sections.search, order=400),
        Section("dashboard", "Tasks", dashboard.panel, order=400),
    ]


@hookimpl(optionalhook=True)
def guidance_importers() -> list[Importer]:
    return [agentic_tools.IMPORTER, beads.IMPORTER, task_master.IMPORTER, backlog.IMPORTER]


@hookimpl
def guidance_indexers() -> list[Indexer]:
    return [Indexer("tasks", related.advance)]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(Finished, keep_alive)]


@hookimpl
def guidance_commands() -> list[Command]:
    target = f"{__package__}._command:tasks"
    return [Command("tasks", target, "Show the tree of tasks.", light=True, group="Everyday work")]
