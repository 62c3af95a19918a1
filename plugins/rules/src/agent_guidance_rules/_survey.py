"""Keeps what was read of one project, until a file that it rests on changes."""

from __future__ import annotations

import functools
import posixpath
import threading

from agent_guidance import Listing, Project
from agent_guidance_stack import Stack

from ._commands.choosing import Commands
from ._prose.documents import RuleFile, read_rule_file
from ._prose.kinds import rule_files
from ._reading import Files

MOST_RULE_FILES = 500


class Survey:
    """The rule files and commands of a project at one moment. Use it under `Surveyor.lock`."""

    def __init__(self, project: Project, listing: Listing) -> None:
        self.files = Files(project, frozenset(listing.files))
        self._commands: Commands | None = None

    @functools.cached_property
    def rule_files(self) -> list[RuleFile]:
        """The rule files, nearest to the root first."""
        found = sorted(rule_files(self.files.paths), key=lambda f: (f[0].count("/"), f[0]))
        read = []
        for path, kind, folder in found[:MOST_RULE_FILES]:
            try:
                read.append(read_rule_file(path, kind, folder, self.files.text(path)))
            except ValueError as error:
                self.files.problems[path] = str(error)
        for path, *_ in found[MOST_RULE_FILES:]:
            self.files.problems[path] = f"only the topmost {MOST_RULE_FILES} rule files are read"
        return read

    def commands(self, stack: Stack) -> Commands:
        """Give the project's checks."""
        if self._commands is None:
            documented = [
                (f"{file.path}:{line}", file.folder or ".", code)
                for file in self.rule_files
                for line, code in file.code
                if not file.kind.is_history and " " in code
            ]
            packages = (posixpath.dirname(each.manifest) or "." for each in stack.packages)
            self._commands = Commands(self.files, documented, packages)
        return self._commands


class Surveyor:
    """Gives the current survey of one project."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._last: tuple[Listing, Survey] | None = None

    def current(self, project: Project) -> Survey:
        """Give the last survey if no file was added or removed, and none that it read changed."""
        listing = project.listing()
        if self._last:
            before, survey = self._last
            if listing is before or (
                listing.files.keys() == before.files.keys()
                and all(listing.files[path] == before.files[path] for path in survey.files.opened)
            ):
                self._last = listing, survey
                return survey
        self._last = listing, Survey(project, listing)
        return self._last[1]
