"""Where a task will land, as other plugins see it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._index.commits import Commit


class LikelyFile(NamedTuple):
    """A file that a task may change.

    Attributes:
        chance: Its share of the ranking's belief, from 0 to 1.
        reasons: What speaks for it most, in a few words each.
        copies: Its translations and near copies, which are not listed apart.
    """

    path: str
    chance: float
    reasons: Sequence[str] = ()
    copies: Sequence[str] = ()


class LikelyDefinition(NamedTuple):
    """A definition that a task may change. See `Symbol` and `LikelyFile` for most fields.

    Attributes:
        pointed_at: The task is a traceback, or little more than a `path:line`, that points here.
    """

    path: str
    name: str
    kind: str
    line: int
    end_line: int
    signature: str
    chance: float
    reasons: Sequence[str] = ()
    pointed_at: bool = False


class Landing(NamedTuple):
    """The files and definitions that a task will probably change, best first.

    Both are empty if the task is not about this project, or the index is not ready.

    Attributes:
        sure: The first file is right far more often than not.
        ready: The index was up to date in time.
        similar: A commit with much the same subject, which changed the first file.
    """

    files: Sequence[LikelyFile] = ()
    definitions: Sequence[LikelyDefinition] = ()
    sure: bool = False
    ready: bool = True
    similar: Commit | None = None


Locator = Callable[[str, float], Landing]
"""`Code.landing`."""
