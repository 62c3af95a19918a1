"""Splits a shell script into its commands, as far as naming them takes."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator

import attrs

HOUSEKEEPING = {"echo", "git", "exit", "fi", "set", "printf", "cat", "test", "[", "[[", "true"}
"""Programs that steer a script or report on it, and do none of its work."""

_LONGEST_COMMAND = 400
_COMMAND = re.compile(
    r"""(?:"[^"\n]*+"|'[^'\n]*+'|\d?>&\d|(?<!\S)\#[^\n]*+|\$\([^()\n]*+\)|[^\n;&|()])++"""
)
_HEREDOC = re.compile(r"""<<-?\s?["']?(\w++)""")
_OPENING = re.compile(r"(?:(?:if|then|else|do|!|\{|time|exec|\$|>)(?:\s++|$)|[@-]++)*+")
_ENDING = re.compile(r"""\s(?:\#|\d?>|"?\$[@*]).*""")
_PREFIX = re.compile(r"\A\$\{\w++\}(?=\w)")
_VARIABLE = re.compile(r"[A-Za-z_]\w*+=")


@attrs.frozen
class ShellCommand:
    """One simple command.

    Attributes:
        text: As written, without a comment or redirection.
        words: The program and its arguments, without leading variables.
        folder: Where it runs, after any `cd`.
    """

    text: str
    words: tuple[str, ...]
    folder: str

    @property
    def is_whole(self) -> bool:
        """Whether it can be run as it stands, with no variable or placeholder to fill in."""
        text = self.text.replace("$HOME", "").replace("$PATH", "")
        return not any(mark in text for mark in ("$", "{{", "<", "`", "[redacted:"))


def split(script: str, folder: str = ".") -> Iterator[ShellCommand]:
    """Give the commands of a script that starts in a folder."""
    for line in _lines(script):
        here = folder
        for found in _COMMAND.finditer(line):
            text = found[0].strip()
            text = _ENDING.sub("", " " + _OPENING.sub("", text, count=1)).strip()
            try:
                words = shlex.split(text) if len(text) <= _LONGEST_COMMAND else []
            except ValueError:
                continue
            while words and _VARIABLE.match(words[0]):
                words.pop(0)
            if words:  # As in `${PREFIX}pytest`, where the prefix is a folder or nothing.
                words[0] = _PREFIX.sub("", words[0])
            if words[:1] in (["cd"], ["pushd"]) and len(words) > 1:
                # A script that computes its folder nearly always goes to the project's root.
                here = here if "$" in words[1] else join(here, words[1])
            elif words:
                yield ShellCommand(text, tuple(words), here)
        if not line.lstrip().startswith("("):
            folder = here


def join(folder: str, path: str) -> str:
    """Give a path that is written relative to a folder, relative to the project's root."""
    return posixpath.normpath(posixpath.join(folder, path))


def holds(folder: str, path: str) -> bool:
    """Whether a path is a folder, which is `.` for the root, or lies under it."""
    return folder == "." or f"{path}/".startswith(f"{folder}/")


def _lines(script: str) -> Iterator[str]:
    """Give the logical lines, without comments and the text of here-documents."""
    awaited = None
    for line in re.sub(r"\\\n[ \t]*+", "", script).splitlines():
        if awaited:
            awaited = None if line.strip() == awaited else awaited
        elif not line.lstrip().startswith("#") and len(line) <= 5 * _LONGEST_COMMAND:
            awaited = opened[1] if (opened := _HEREDOC.search(line)) else None
            yield line
