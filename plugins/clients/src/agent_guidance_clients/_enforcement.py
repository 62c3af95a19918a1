"""Which projects are enforced: those in which a client's edits need an approved plan.

`setup --enforce` leaves a mark in the user's data folder: a file named by the project's key, which
follows the repository when it moves. That the file exists is all that counts, so a hook can tell
without the daemon, and a damaged one still holds.
What is allowed in such a project is up to the plugin that has a tool tagged `enforces`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
from agent_guidance import Project, real_path

if TYPE_CHECKING:
    from agent_guidance import App, Services


def is_enforced(services: Services) -> bool:
    """Whether `setup --enforce` holds for the call's project."""
    return services.project is not None and Marks(services.app.folders.data).has(services.project)


def can_enforce(app: App) -> bool:
    """Whether a plugin that judges edits is loaded."""
    return bool(app.registry.tagged("enforces"))


def cannot_decide(cause: str) -> str:
    """Word the denial of an edit that the gate could not judge."""
    return (
        f"GATE_FAILED: Edits in this project need approval, which cannot be checked: {cause} "
        "Try once more, then ask the user to run `agent-guidance doctor`, or "
        "`agent-guidance setup --no-enforce`."
    )


class Marks:
    """The marks in one data folder."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self.folder = data / "enforced"

    def of(self, project: Project) -> list[Path]:
        """Give a project's marks: one for its folder, and one that its worktrees share."""
        return [self.folder / key for key in sorted({project.key, project.shared_key})]

    def has(self, project: Project) -> bool:
        """Whether a project is enforced."""
        return self.folder.is_dir() and any(map(Path.exists, self.of(project)))

    def holding(self, paths: Iterable[str]) -> list[Project]:
        """Give the enforced projects that hold these paths, or what they link to."""
        if not self.folder.is_dir():
            return []
        forms = [form for p in paths for form in (Path(os.path.abspath(p)), real_path(Path(p)))]
        found = filter(None, map(self._innermost, dict.fromkeys(forms)))
        return list({project.root: project for project in found}.values())

    def _innermost(self, path: Path) -> Project | None:
        folders = filter(os.path.isdir, [path, *path.parents])
        projects = (attrs.evolve(Project.at(folder), data=self._data) for folder in folders)
        return next(filter(self.has, projects), None)
