"""Tells which packages or namespaces a file's symbols are in."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

_MOST_CHARACTERS = 400


class Packages:
    """Takes a file's package declarations and outermost symbols, in the order of the source."""

    def __init__(self) -> None:
        self._open: list[tuple[float, str]] = []
        self._first = ""
        self._filled: dict[str, None] = {}

    @property
    def names(self) -> list[str]:
        """Those that hold a symbol, or else the first one. The global one, "", comes last."""
        return sorted(self._filled, key=lambda name: not name) or [self._first]

    def declare(self, name: str, whole: Node) -> None:
        """Take a declaration. One with a body may be nested; one without lasts until the next."""
        self._first = self._first or name
        if whole.child_by_field_name("body"):
            full = f"{self._at(whole.start_byte)}.{name}".lstrip(".")
            self._open.append((whole.end_byte, full[:_MOST_CHARACTERS]))
        else:
            self._open = [(math.inf, name)]

    def fill(self, position: int) -> None:
        """Note that a symbol is defined at a position."""
        self._filled[self._at(position)] = None

    def _at(self, position: int) -> str:
        while self._open and self._open[-1][0] <= position:
            self._open.pop()
        return self._open[-1][1] if self._open else ""
