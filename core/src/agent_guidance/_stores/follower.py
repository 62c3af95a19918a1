"""Feeds a view in memory from a store."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from .protocol import Record, Store

T = TypeVar("T")


class Follower(Generic[T]):
    """Turns the changes of one collection into parsed items. Use it under the view's lock.

    Args:
        collection: What it follows.
        parse: Makes an item from an id and its record, or raises `ValueError`.

    Attributes:
        mark: None until it has first caught up.
        unreadable: The cause for each record that the store or `parse` refuses, by id. It is
            replaced, never changed, so it may be read outside the lock.
    """

    def __init__(self, collection: str, parse: Callable[[str, Record], T]) -> None:
        self.mark: str | None = None
        self.unreadable: dict[str, str] = {}
        self._collection = collection
        self._parse = parse
        self._given: set[str] = set()
        self._malformed: dict[str, str] = {}

    def catch_up(self, store: Store) -> dict[str, T | None]:
        """Give the items that changed since last time; None for those gone or now unreadable."""
        changes = store.changes(self._collection, self.mark)
        voided = [*self._given, *self._malformed] if changes.complete else []
        records = {**dict.fromkeys([*voided, *changes.unreadable]), **changes.records}
        updates: dict[str, T | None] = {}
        for id_, record in records.items():
            self._malformed.pop(id_, None)
            try:
                if record is not None:
                    updates[id_] = self._parse(id_, record)
                    continue
            except ValueError as error:
                self._malformed[id_] = f"{self._collection}/{id_}: {error}"
            if id_ in self._given:
                updates[id_] = None
        for id_, item in updates.items():
            (self._given.discard if item is None else self._given.add)(id_)
        self.mark, self.unreadable = changes.mark, {**changes.unreadable, **self._malformed}
        return updates
