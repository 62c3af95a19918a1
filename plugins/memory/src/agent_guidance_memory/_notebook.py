"""The memories of one store, held in memory and kept in step with it."""

from __future__ import annotations

import bisect
from collections.abc import Mapping
from datetime import datetime

from agent_guidance import GuidanceError, Location, Services, Store, Stores, View

from ._memory import ID, Memory, fold
from ._settings import Settings, owner

COLLECTION = "memories"
Place = tuple[datetime, str]


def locate(services: Services) -> Location:
    """Say whose the memories are: the project's or the user's."""
    return Location("memories", owner(services))


def open_notebook(services: Services) -> Notebook:
    """Give the notebook of the caller's store."""
    store = services.get(Stores).open(locate(services), services.get(Settings).store)
    return services.keep((Notebook, id(store)), lambda: Notebook(store), idle=1800)


class Notebook(View[Memory]):
    """The memories by id, by text and by age. Use it within `reading` or `writing`."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, COLLECTION, Memory.from_record, self._index)
        self._by_text: dict[int, list[str]] = {}
        # Oldest first, for each folded category and, under None, for all.
        self._orders: dict[str | None, list[Place]] = {}

    def newest_first(self) -> list[Memory]:
        """Give every memory as it is now. This one may be called at any time."""
        with self.reading() as memories:
            return [memories[id_] for _, id_ in reversed(self._orders.get(None, ()))]

    def require(self, id_: str) -> Memory:
        """Give a memory, or say why there is none."""
        key = id_.strip() if id_.strip() in self.items else id_.strip().lower()
        if key in self.unreadable:
            raise GuidanceError(
                "UNREADABLE", f"{self.unreadable[key].rstrip('.')}. It is left as it is: repair it."
            )
        if key not in self.items:
            shown = key if ID.fullmatch(key) else repr(id_[:60])
            raise GuidanceError("NOT_FOUND", f"No memory has the id {shown}. See list_memories.")
        return self.items[key]

    def same_text(self, memory: Memory) -> Memory | None:
        """Give the oldest other memory with this text."""
        key = memory.text_key()
        others = (self.items[id_] for id_ in self._by_text.get(hash(key), ()))
        return next((o for o in others if o.id != memory.id and o.text_key() == key), None)

    def repeats(self) -> list[list[str]]:
        """Give the groups of ids with one text, as a merge or an import may leave."""
        if len(self._by_text) == len(self.items):
            return []
        return [ids[:] for ids in self._by_text.values() if len(ids) > 1]

    def categories(self) -> dict[str, int]:
        """Count the memories of each category, the largest first."""
        counts = [
            (self.items[order[0][1]].shown.category, len(order))
            for key, order in self._orders.items()
            if key and order
        ]
        return dict(sorted(counts, key=lambda each: (-each[1], each[0])))

    def page(self, category: str, limit: int, before: Place | None) -> tuple[list[Memory], int]:
        """Give the newest memories before a place, and how many older ones are left."""
        order = self._orders.get(fold(category) or None, [])
        end = bisect.bisect_left(order, before) if before else len(order)
        start = max(0, end - limit)
        return [self.items[id_] for _, id_ in reversed(order[start:end])], start

    def _index(self, changes: Mapping[str, tuple[Memory | None, Memory | None]]) -> None:
        for old, _ in changes.values():
            if old:
                self._forget(old)
        for memory in sorted((new for _, new in changes.values() if new), key=place):
            self._by_text.setdefault(hash(memory.text_key()), []).append(memory.id)
            for category in (None, fold(memory.category)):
                bisect.insort(self._orders.setdefault(category, []), place(memory))

    def _forget(self, memory: Memory) -> None:
        same = self._by_text[key := hash(memory.text_key())]
        same.remove(memory.id)
        if not same:
            del self._by_text[key]
        for category in (None, fold(memory.category)):
            order = self._orders[category]
            del order[bisect.bisect_left(order, place(memory))]


def place(memory: Memory) -> Place:
    """Give a memory's place in lists."""
    return memory.created_at, memory.id
