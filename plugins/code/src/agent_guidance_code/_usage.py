"""The values that the `Code` service gives about a project's symbols."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ._facts import Role
from ._signatures import Arguments


class Definition(NamedTuple):
    """A symbol and its file."""

    path: str
    name: str
    kind: str
    line: int
    end_line: int
    signature: str


class Usage(NamedTuple):
    """A line that uses a symbol, or may.

    Attributes:
        caller: The symbol that the line is in; empty at the top of a file, and for `text`.
        role: `text` is a string, comment or file in which the name stands.
        certainty: A use of a method that this one overrides is `possible`, too.
        arguments: What a call passes, if that is known.
    """

    path: str
    line: int
    caller: str
    role: Role
    certainty: Literal["resolved", "possible"]
    arguments: Arguments | None = None
