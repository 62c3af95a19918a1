"""One collection of a store, parsed and held in memory."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

from .._secrets import find_secret
from .follower import Follower
from .protocol import Record, Store, Transaction
from .records import secrets_in

T = TypeVar("T")


class View(Generic[T]):
    """A collection's items in memory, kept in step with what any process writes.

    Keep it with `Services.keep`, and use it inside `reading` or `writing`.

    Args:
        store: Where the records are.
        collection: Which of them it holds.
        parse: Makes an item from an id and its record, or raises `ValueError`.
        on_change: Keeps indexes of your own up to date. It is given the old and the new item of
            each id that changed; None stands for no item.

    Attributes:
        items: By id.
        unreadable: Why each of the other records cannot be used, by id. It is replaced, never
            changed, so it may be read at any time.
    """

    def __init__(
        self,
        store: Store,
        collection: str,
        parse: Callable[[str, Record], T],
        on_change: Callable[[Mapping[str, tuple[T | None, T | None]]], None] | None = None,
    ) -> None:
        self.store = store
        self.items: dict[str, T] = {}
        self.unreadable: dict[str, str] = {}
        self._collection = collection
        self._follower = Follower(collection, parse)
        self._on_change = on_change
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def reading(self) -> Iterator[Mapping[str, T]]:
        """Give the items as they are now. They do not change until the block ends."""
        with self._lock:
            self.catch_up()
            yield self.items

    @contextlib.contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Be the store's only writer. `items` shows the state before the block's first write."""
        with self._lock:
            if self._follower.mark is None:
                self.catch_up()  # The first load is slow, and need not hold up other processes.
            with self.store.transaction() as transaction:
                self.catch_up()
                yield transaction

    def catch_up(self) -> bool:
        """Take in what has changed in the store, and say whether any item did."""
        with self._lock:
            updates = self._follower.catch_up(self.store)
            changes = {id_: (self.items.pop(id_, None), new) for id_, new in updates.items()}
            self.items.update((id_, new) for id_, new in updates.items() if new is not None)
            self.unreadable = self._follower.unreadable
            if changes and self._on_change:
                self._on_change(changes)
            return bool(changes)

    def secrets(self) -> list[str]:
        """Say where each stored secret is, without showing it. This reads every record."""
        return [
            f"{id_}: '{key}' holds a secret ({found[0]}) on line {found[1]}"
            for id_, record in self.store.changes(self._collection).records.items()
            for key, text in secrets_in(record)
            if (found := find_secret(text))
        ]
