"""What the search for broken code gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import attrs


class Finding(NamedTuple):
    """A line that a change has left behind.

    Attributes:
        problem: What is wrong, in paths and names only, so that a hook may say it unasked.
        cause: The changed file that it is due to.
        level: `named` is a doc or comment, which breaks nothing.
    """

    path: str
    line: int
    problem: str
    cause: str
    level: Literal["broken", "possible", "named"]

    def __str__(self) -> str:
        return f"- {self.path}:{self.line} {self.problem}"


@attrs.frozen
class Findings:
    """The findings by level, and notes on what could not be checked."""

    broken: Sequence[Finding] = ()
    possible: Sequence[Finding] = ()
    named: Sequence[Finding] = ()
    notes: Sequence[str] = ()


def judged(path: str, line: int, problem: str, cause: str, doubt: str) -> Finding:
    """Make a finding that is certain unless there is a doubt, which it then states."""
    if doubt:
        return Finding(path, line, f"{problem}; {doubt}", cause, "possible")
    return Finding(path, line, problem, cause, "broken")
