"""Settles which skill gets an id that several claim."""

from __future__ import annotations

import fnmatch
from collections.abc import Callable, Sequence

import attrs

from .._reading.entry import Entry


class Precedence:
    """The entries of several shelves, of which the earlier win.

    Attributes:
        entries: Those in force, by their id in lowercase.
        by_document: The same, by their id in the search index.
        qualified: The same, by `scope:name`.
        shadowed: Those that lost their id to a different skill. Mere copies are not among them.
        left_out: The ids in the search index of all that are not in force.
    """

    def __init__(
        self,
        shelves: Sequence[dict[str, Entry]],
        exclude: Sequence[str],
        is_hidden: Callable[[Entry], bool],
    ) -> None:
        self.shelves = shelves
        self.entries: dict[str, Entry] = {}
        self.by_document: dict[str, Entry] = {}
        self.qualified: dict[str, Entry] = {}
        self.shadowed: list[Entry] = []
        self.left_out: list[str] = []
        self._values: dict[str, list[str]] = {}
        for shelf in shelves:
            # A skill wins over a document, and an outer skill over a nested one.
            ordered = sorted(shelf.items(), key=lambda it: (it[1].kind != "skill", it[1].scope))
            for document, entry in ordered:
                names = entry.id.lower(), _qualified(entry).lower()
                excluded = any(fnmatch.fnmatchcase(n, p.lower()) for p in exclude for n in names)
                if excluded or is_hidden(entry) or not (placed := self._place(entry)):
                    self.left_out.append(document)
                else:
                    self.by_document[document] = placed

    def values(self, key: str) -> list[str]:
        """Give the categories, or the kinds, that are in use."""
        if key not in self._values:
            self._values[key] = sorted({getattr(entry, key) for entry in self.entries.values()})
        return self._values[key]

    def _place(self, entry: Entry) -> Entry | None:
        """Give the entry under the id that it gets, if it gets one."""
        full = _qualified(entry)
        holder = self.entries.get(entry.id.lower())
        is_sibling = holder and holder.origin == entry.origin and holder.scope != entry.scope
        if holder and is_sibling and holder.digest != entry.digest:
            entry, holder = attrs.evolve(entry, id=full), self.entries.get(full.lower())
        if holder is None:
            holder = self.entries[entry.id.lower()] = entry
        elif holder.digest != entry.digest:
            self.shadowed.append(entry)
            return None
        self.qualified.setdefault(full.lower(), holder)
        return entry if holder is entry else None


def _qualified(entry: Entry) -> str:
    return f"{entry.scope}:{entry.id}" if entry.scope else entry.id
