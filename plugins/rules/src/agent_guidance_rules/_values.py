"""What the service gives."""

from __future__ import annotations

import shlex
import sys
import textwrap
from collections.abc import Iterable

import attrs

EVERYDAY = "format", "lint", "types", "generated", "test", "docs", "schema"
"""The purposes of the checks that any change calls for, in the order in which to run them."""

_QUOTED_CHARACTERS = 420


@attrs.frozen
class Passage:
    """A paragraph or list item of a rule file.

    Attributes:
        line: Its first line.
        heading: The heading that it stands under, or else the file's description.
        why: Why it was chosen, such as "applies to src/api.py".
    """

    path: str
    line: int
    heading: str
    text: str
    why: str = ""

    def __str__(self) -> str:
        """Quote it as a hit of a list. A long one is cut at a line's end, with a count."""
        lines = self.text.splitlines()
        while len(lines) > 1 and sum(map(len, lines)) > _QUOTED_CHARACTERS:
            lines.pop()
        if left := self.text.count("\n") + 1 - len(lines):
            lines.append(f"(and {left} more, from line {self.line + len(lines)})")
        head = f"- {self.path}:{self.line} {self.heading}".rstrip()
        return head + "\n" + textwrap.indent("\n".join(lines), "  > ", lambda _: True)


@attrs.frozen(kw_only=True)
class Check:
    """A command with which the repository checks itself.

    Attributes:
        command: As the repository writes it, to be run in `folder`.
        purposes: What it checks: some of `EVERYDAY`, or `build`, `browser`, `audit`, `security`
            and `deploy`.
        source: The `path:line` that gives it; empty if it is only usual for the project's tools.
        tools: The programs that it ends up running, such as `pytest` for `make test`.
        suffixes: The kinds of file that it looks at; empty for all.
        filters: The path patterns to which CI limits it. One that starts with `!` excludes.
        needs: The builds that CI runs before it, and without which it fails or sees old code.
    """

    command: str
    folder: str = "."
    purposes: frozenset[str]
    source: str = ""
    tools: tuple[str, ...] = ()
    suffixes: frozenset[str] = frozenset()
    filters: tuple[str, ...] = ()
    needs: tuple[Check, ...] = ()

    def __str__(self) -> str:
        """Give the command as it is run from the project's root.

        Windows' three shells share no way to change the folder for one command, so there the
        folder is named in words.
        """
        if self.folder == ".":
            return self.command
        folder = shlex.quote(f"./{self.folder}")
        if sys.platform == "win32":
            return f"in {folder}: {self.command}"
        return f"(cd {folder} && {self.command})"


def in_turn(checks: Iterable[Check]) -> str:
    """Give one line that runs some commands, each if the one before it passes."""
    return (", then " if sys.platform == "win32" else " && ").join(map(str, checks))
