"""What an agent does between two runs of a failing command."""

from __future__ import annotations

import difflib
import fnmatch
import os
import re
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, Project, is_secret_file, real_path

from .._shell import Command, known

_LARGEST_FILE = 200_000
_MOST_STEPS = 30
# Comparing takes quadratic time, and a longer change is no small diff anyway.
_MOST_COMPARED = 400
_DEFINITION = re.compile(r"(?:async |export )?+(?:def|class|function|fn) ")


@attrs.frozen
class Edit:
    """The change to one file.

    Attributes:
        path: Relative to the project.
        readable: False if the change is not known, as for a secret or very large file.
    """

    path: str
    removed: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    readable: bool = True

    @property
    def is_configuration(self) -> bool:
        """Whether the file says how the project is built, run or set up."""
        if any(map(_DEFINITION.match, self.added)):
            return False  # Code is being written, if in a file such as conftest.py.
        name = self.path.rpartition("/")[2].lower()
        return any(fnmatch.fnmatchcase(name, pattern) for pattern in known()["configuration"])


@attrs.define
class Steps:
    """Collects the steps. Not thread-safe.

    Attributes:
        commands: Those that passed and may have changed something, in order.
        untraceable: Too much was done, or the source was changed in a way that cannot be followed.
    """

    commands: list[Command] = attrs.Factory(list)
    untraceable: bool = False
    _before: dict[Path, str | None] = attrs.Factory(dict)

    def ran(self, command: Command) -> None:
        """Note a command that passed."""
        if command.is_one("rewriting") or len(self.commands) >= _MOST_STEPS:
            self.untraceable = True
        elif not (command.only_looks or command.edits or command.is_one("checking")):
            self.commands.append(command)

    def editing(self, file: Path, project: Project, *, done: bool = False) -> None:
        """Keep a file's text before its first edit. If that is `done`, the text is not known."""
        file = real_path(file)
        if file in self._before or not file.is_relative_to(project.root):
            return
        if len(self._before) >= _MOST_STEPS or project.hides(file):
            self.untraceable = True
        else:
            self._before[file] = None if done else _text(file, project)

    def edits(self, project: Project) -> list[Edit]:
        """Compare the edited files with what they were."""
        edits = [_compare(file, before, project) for file, before in self._before.items()]
        return [edit for edit in edits if edit.removed or edit.added or not edit.readable]


def _text(file: Path, project: Project) -> str | None:
    """Give a file's text, which is empty if there is no such file; None if it may not be read."""
    try:
        if is_secret_file(file.relative_to(project.root)):
            return None
        if not os.path.lexists(file):
            return ""
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return None
        return project.resolve(file).read_text("utf-8-sig", "replace")
    except (OSError, GuidanceError):
        return None


def _compare(file: Path, before: str | None, project: Project) -> Edit:
    path, after = file.relative_to(project.root).as_posix(), _text(file, project)
    if before is None or after is None:
        return Edit(path, readable=False)
    old, new = before.splitlines(), after.splitlines()
    start = _alike(old, new)
    old, new = old[start:], new[start:]
    end = _alike(old[::-1], new[::-1])
    old, new = old[: len(old) - end], new[: len(new) - end]
    if len(old) + len(new) > _MOST_COMPARED:
        return Edit(path, readable=False)
    removed: list[str] = []
    added: list[str] = []
    for kind, *spans in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            removed += filter(str.strip, old[spans[0] : spans[1]])
            added += filter(str.strip, new[spans[2] : spans[3]])
    return Edit(path, tuple(removed), tuple(added))


def _alike(old: list[str], new: list[str]) -> int:
    """Count the lines with which two texts both start."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(old), len(new)))
