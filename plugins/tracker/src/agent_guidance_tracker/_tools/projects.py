"""The tools for projects."""

from __future__ import annotations

import attrs
from agent_guidance import Reply, Services, counted, redact
from agent_guidance_files import new_id, short

from .._board.items import TaskProject, timestamp
from .._board.render import project_data, project_progress
from .._board.rules import clean, invalid, require_confirmation
from .._state.tracker import editing, viewing
from .tasks import remove


def list_projects(services: Services) -> Reply:
    """List projects."""
    with viewing(services) as tracker:
        board = tracker.board
        projects = sorted(board.projects.values(), key=lambda project: project.rank)
        lines = [
            counted(len(projects), "project"),
            "" if projects else tracker.import_hint(services),
        ]
        for project in projects:
            lines.append(
                f"- {project.id} {short(project.name)} ({project_progress(board, project)})"
            )
            lines.append(project.description and f"  {short(project.description, 150)}")
        return tracker.reply(lines, {"projects": [project_data(board, each) for each in projects]})


def create_project(services: Services, name: str, description: str) -> Reply:
    """Create a project to hold tasks."""
    values, now = clean(TaskProject, name=name, description=description), timestamp()
    project = TaskProject(id=new_id(), created_at=now, updated_at=now, **values)
    with editing(services) as edit:
        edit.save(project)
        lines = [f"id: {project.id}", f"Created the project {short(project.name)!r}."]
        return edit.reply(lines, project_data(edit.board, project))


def get_project(services: Services, id: str) -> Reply:
    """Show a project."""
    with viewing(services) as tracker:
        project = tracker.board.project(id)
        lines = [
            f"id: {project.id}",
            f"name: {short(project.name, 1000)}",
            f"progress: {project_progress(tracker.board, project)}",
            project.created_at and f"created: {project.created_at}",
            project.updated_at and f"updated: {project.updated_at}",
            project.description and f"description:\n{redact(project.description)}",
        ]
        return tracker.reply(lines, project_data(tracker.board, project))


def update_project(
    services: Services, id: str, name: str | None = None, description: str | None = None
) -> Reply:
    """Edit a project."""
    if not (values := clean(TaskProject, name=name, description=description)):
        raise invalid("give a name or a description.")
    with editing(services) as edit:
        project = attrs.evolve(edit.board.project(id), updated_at=timestamp(), **values)
        edit.save(project)
        lines = [f"id: {project.id}", f"Updated {', '.join(values)} of {short(project.name)!r}."]
        return edit.reply(lines, project_data(edit.board, project))


def delete_project(services: Services, id: str, confirm: bool) -> Reply:
    """Delete a project and its tasks."""
    require_confirmation(confirm)
    with editing(services) as edit:
        board = edit.board
        project = board.project(id)
        tasks, subtasks = (board.tally(project.id, nested).total() for nested in (False, True))
        unlinked = remove(edit, board.members.get(project.id, ()))
        edit.force(TaskProject, {project.id: None})
        lines = [
            f"id: {project.id}",
            f"Deleted the project {short(project.name)!r}, with {counted(tasks, 'task')} and "
            f"{counted(subtasks, 'subtask')}.",
            unlinked,
        ]
        return edit.reply(lines, {"id": project.id, "tasks": tasks, "subtasks": subtasks})
