"""Orders the ancestors of a type that has several bases, as Python does (C3 linearisation)."""

from __future__ import annotations

from collections.abc import Iterator

from .values import Defined


def merged(lines: list[list[Defined]]) -> Iterator[Defined]:
    """Merge lineages so that each class precedes its bases; where none can, the first goes on."""
    while lines := [line for line in lines if line]:
        heads = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        head = next(heads, lines[0][0])
        yield head
        lines = [[each for each in line if each != head] for line in lines]
