"""The `[optimizer]` table, and the form of a rule."""

from __future__ import annotations

import re
from typing import Any, Literal

import attrs
from agent_guidance import setting, settings


def _patterns(_: object, field: attrs.Attribute[Any], value: str | tuple[str, ...]) -> None:
    for pattern in [value] if isinstance(value, str) else value:
        try:
            re.compile(f"(?:{pattern})")
        except re.error as error:
            raise ValueError(f"{field.name}: {pattern!r} is no regex: {error.msg}") from None


@attrs.frozen
class Replacement:
    """A rewrite within a line, in the terms of `re.sub`."""

    pattern: str = attrs.field(validator=_patterns)
    by: str = ""


@attrs.frozen
class Rule:
    """What is known of one tool's output. Every pattern is matched at the start of a line.

    Attributes:
        command: The rule applies to commands that start like this.
        shape: It also applies to output that has such a line.
        unless: It does not apply, even by shape, to a command that has this anywhere in it.
        passed: Lines that report a passing test; dropped and counted.
        noise: Routine lines; dropped and counted unless they speak of an error or a warning.
        keep: Lines that are never dropped, and are the last to be cut.
        success: If the command succeeded with no warning, these lines stand for all the output.
        layout: Which structure the output has.
        build: The command builds, tests or installs, so a client's hook may replace its output.
    """

    name: str
    command: str = attrs.field(default="", validator=_patterns)
    shape: str = attrs.field(default="", validator=_patterns)
    unless: str = attrs.field(default="", validator=_patterns)
    passed: tuple[str, ...] = attrs.field(default=(), validator=_patterns)
    noise: tuple[str, ...] = attrs.field(default=(), validator=_patterns)
    keep: tuple[str, ...] = attrs.field(default=(), validator=_patterns)
    success: tuple[str, ...] = attrs.field(default=(), validator=_patterns)
    replace: tuple[Replacement, ...] = ()
    layout: Literal["", "source", "diff", "commits", "matches", "paths"] = ""
    build: bool = False


@settings("optimizer")
@attrs.frozen
class Settings:
    """How command output is shrunk."""

    level: Literal["none", "minimal", "aggressive"] = setting(
        "minimal",
        "`none` turns the built-in stages off; `aggressive` has a third of the room, and drops "
        "the source excerpts of warnings.",
        project=False,
    )
    max_bytes: int = setting(
        8_000, "Room for one output; source and diffs get three times as much.", project=False
    )
    max_lines: int = setting(400, "The same, in lines.", project=False)
    hook: bool = setting(True, "Let client hooks replace the output of builds, tests and installs.")
    # A repository's patterns could hide a failure, or take for ever to match.
    rules: tuple[Rule, ...] = setting((), "Rules for more tools.", project=False)
