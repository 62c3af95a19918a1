"""The commands of a CI step, task or code block, each with the folder that it runs in."""

from __future__ import annotations

import itertools
import posixpath
import re
from collections.abc import Iterator

import attrs
from agent_guidance import split_shell

HOUSEKEEPING = {"echo", "git", "exit", "fi", "set", "printf", "cat", "test", "[", "[[", "true"}
"""Programs that steer a script or report on it, and do none of its work."""

_LONGEST_COMMAND = 400
_OPENING = re.compile(r"(?:(?:if|then|else|do|!|\{|time|exec|\$|>)(?:\s++|$)|[@-]++)*+")
_ENDING = re.compile(r"""\s(?:[\d&]?>|"?\$[@*]).*""")
_PREFIX = re.compile(r"\A\$\{\w++\}(?=\w)")
_VARIABLE = re.compile(r"[A-Za-z_]\w*+=")


@attrs.frozen
class ScriptCommand:
    """One simple command.

    Attributes:
        text: As written, without a comment or redirection.
        words: The program and its arguments, without leading variables.
        folder: Where it runs, after any `cd`.
        variables: The leading variables, such as `TZ=UTC`.
    """

    text: str
    words: tuple[str, ...]
    folder: str
    variables: tuple[str, ...] = ()

    @property
    def is_whole(self) -> bool:
        """Whether it can be run as it stands, with no variable or placeholder to fill in."""
        text = self.text.replace("$HOME", "").replace("$PATH", "")
        return not any(mark in text for mark in ("$", "{{", "<", "`", "[redacted:"))


def split(script: str, folder: str = ".") -> Iterator[ScriptCommand]:
    """Give the commands of a script that starts in a folder."""
    folders = {0: folder}  # By subshell, since a `cd` ends with the one that it is in.
    for written in split_shell(script, by_line=True):
        text = _ENDING.sub("", " " + _OPENING.sub("", written.text, count=1)).strip()
        trimmed = next(split_shell(text), None) if len(text) <= _LONGEST_COMMAND else None
        every = trimmed.words if trimmed else ()
        variables = tuple(itertools.takewhile(_VARIABLE.match, every))
        if not (words := list(every[len(variables) :])):
            continue
        # As in `${PREFIX}pytest`, where the prefix is a folder or nothing.
        words[0] = _PREFIX.sub("", words[0])
        here = folders.get(written.subshell, folders[0])
        if words[0] not in ("cd", "pushd") or len(words) == 1:
            yield ScriptCommand(text, tuple(words), here, variables)
        # A script that computes its folder nearly always goes to the project's root.
        elif "$" not in words[1]:
            folders[written.subshell] = join(here, words[1])


def join(folder: str, path: str) -> str:
    """Give a path that is written relative to a folder, relative to the project's root."""
    return posixpath.normpath(posixpath.join(folder, path))


def holds(folder: str, path: str) -> bool:
    """Whether a path is a folder, which is `.` for the root, or lies under it."""
    return folder == "." or f"{path}/".startswith(f"{folder}/")
