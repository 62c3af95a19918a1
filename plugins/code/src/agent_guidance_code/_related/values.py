"""The values that go into and come out of the search for related files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Edit(NamedTuple):
    """What changes in one file.

    Attributes:
        names: The qualified names of the symbols that change.
        text: The lines that are added or removed, if they are known.
    """

    path: str
    names: Sequence[str] = ()
    text: str = ""


class RelatedTest(NamedTuple):
    """A test file that reaches a change.

    Attributes:
        chance: That it is the one in which the change would be tested.
        reason: The strongest evidence, such as `uses Cart.total`.
    """

    path: str
    chance: float
    reason: str


class Companion(NamedTuple):
    """A file that is usually changed with another.

    Attributes:
        together: How many recent commits changed both.
        commits: How many recent commits changed the `other`.
    """

    path: str
    chance: float
    other: str
    together: int
    commits: int

    @property
    def evidence(self) -> str:
        """The counts, in words."""
        return f"in {self.together} of {self.commits} commits that changed {self.other}"
