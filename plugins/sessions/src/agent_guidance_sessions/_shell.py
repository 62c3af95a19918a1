"""Reads a shell command line, as far as telling that two lines run the same thing takes."""

from __future__ import annotations

import functools
import os
import re
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any

import attrs
from agent_guidance import ShellCommand, split_shell

_LONGEST_LINE = 20_000
_VARIABLE = re.compile(r"[A-Za-z_]\w*+=")
_VERSIONED = re.compile(r"(python|pip)[\d.]*+")


@functools.cache
def known() -> dict[str, Any]:
    """Give what `programs.toml` says of programs and files."""
    return tomllib.loads((resources.files(__package__) / "programs.toml").read_text("utf-8"))


@attrs.frozen
class Command:
    """One simple command of a line.

    Attributes:
        text: As it was written, without any pipe that only trims its output.
        launch: The variables and programs that start it, such as `DEBUG=1 uv run`.
        words: The program's bare name and its arguments, without those that only set verbosity.
        folder: Where it runs.
        writes: The files that it redirects output to.
        hides_status: Something after it decides the line's exit status, as `| tail` does.
        starts_anew: It has another `launch` than when it failed.
    """

    text: str
    launch: tuple[str, ...]
    words: tuple[str, ...]
    folder: Path
    writes: tuple[str, ...] = ()
    hides_status: bool = False
    starts_anew: bool = False

    @property
    def identity(self) -> tuple[str, ...]:
        """Equal for commands that do the same, however they are started."""
        return str(self.folder), *self.words

    def is_one(self, kind: str) -> bool:
        """Whether it starts with the words of an entry in that list of `programs.toml`."""
        return any(" ".join(self.words[:length]) in _names(kind) for length in (1, 2, 3))

    @property
    def edits(self) -> tuple[str, ...]:
        """The files that it writes by hand, as `echo … >> file` and `sed -i` do."""
        program, *arguments = self.words
        in_place = any(word.startswith(("-i", "--in-place", "-pi")) for word in arguments)
        if program == "tee" or (program in ("sed", "perl") and in_place):
            named = [word for word in arguments if not word.startswith("-")]
            return tuple(w for w in named if program == "tee" or os.path.isfile(self.folder / w))
        return self.writes if self.is_one("looking") else ()

    @property
    def only_looks(self) -> bool:
        """Whether it changes nothing, and its failure is an answer and not a fault."""
        openings = {word.split(" ", 1)[0].lower() for word in self.words[1:]}
        asks = not openings.isdisjoint(known()["asking"])
        return (asks or self.is_one("looking")) and not self.edits


def read_line(line: str, cwd: Path) -> list[Command]:
    """Give the commands of a line that was run in a folder. A very long line gives its first."""
    commands: list[Command] = []
    folders = {0: cwd}  # By subshell, since a `cd` ends with the one that it is in.
    for written in split_shell(line[:_LONGEST_LINE]):
        folder = folders.get(written.subshell, folders[0])
        command = _read(written, folder)
        if command and command.words[0] in ("cd", "pushd"):
            # Some clients report the folder that the line ended in, so the step may be taken.
            target = Path(os.path.normpath(folder / command.words[-1]))
            folders[written.subshell] = target if os.path.isdir(target) else folder
        elif command:
            if commands and written.joint != "&&":
                commands[-1] = attrs.evolve(commands[-1], hides_status=True)
            if written.joint != "|" or command.words[0] == "tee" or not command.only_looks:
                commands.append(command)
    return commands


def main_command(commands: list[Command]) -> Command | None:
    """Give the command that a line is about: the last that does any work."""
    working = [each for each in commands if not each.only_looks and not each.edits]
    return working[-1] if working else None


def covers(passed: tuple[str, ...], failed: tuple[str, ...]) -> bool:
    """Whether one identity runs all that another does, as `pytest` does for `pytest a.py`."""
    folder = passed[-1].rstrip("/")
    inside = failed[-1].startswith((f"{folder}/", f"{folder}::"))
    if len(passed) > 2 and passed[:-1] == failed[:-1] and inside:
        return True
    narrowing = failed[len(passed) :]
    if failed[: len(passed)] != passed or (narrowing and passed[-1] in known()["interpreters"]):
        return False
    selects = any(word in known()["selecting"] for word in narrowing[:1])
    return selects or all(word[:1] != "-" and not set(word).isdisjoint("/.") for word in narrowing)


@functools.cache
def _names(kind: str) -> frozenset[str]:
    return frozenset(known()[kind])


def _read(written: ShellCommand, folder: Path) -> Command | None:
    text = written.text
    launch, words = _unwrap(list(written.words))
    if not words:
        # A line of variables alone sets them in the shell.
        return Command(text, (), ("export", *launch), folder) if launch else None
    quiet = known()["verbosity"]
    arguments = [word for word in words[1:] if word.partition("=")[0] not in quiet]
    text = text.removesuffix("2>&1").strip()
    return Command(text, tuple(launch), (words[0], *arguments), folder, written.writes)


def _unwrap(words: list[str]) -> tuple[list[str], list[str]]:
    """Split off what only starts a program. What makes no difference to it is dropped."""
    launch: list[str] = []
    start = 0
    while start < len(words):
        word = words[start]
        if _VARIABLE.match(word):
            launch.append(word)
            start += 1
            continue
        name = _bare(word)
        openings = (" ".join([name, *words[start + 1 : start + n]]) for n in (4, 2, 1))
        if not (found := next((each for each in openings if _starts_another(each)), "")):
            return [*launch, word], [name, *words[start + 1 :]]
        end = start + len(found.split())
        while end < len(words) and (words[end].startswith("-") or words[end][:1].isdigit()):
            end += 2 if words[end] in known()["valued"] else 1
        if found in _names("launchers"):
            launch += words[start:end]
        start = end
    return launch, []


def _starts_another(opening: str) -> bool:
    return opening in _names("launchers") or opening in _names("transparent")


def _bare(program: str) -> str:
    name = re.split(r"[/\\]", program)[-1].removesuffix(".exe")
    return versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else name
