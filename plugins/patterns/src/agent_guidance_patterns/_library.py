"""The user's patterns: writes to their store, and a copy in memory that follows it."""

from __future__ import annotations

import collections
from collections.abc import Callable, Collection, Iterable, Mapping

from agent_guidance import (
    GuidanceError,
    Location,
    Services,
    Store,
    Stores,
    Transaction,
    View,
    redact,
)

from ._errors import Output, is_telling
from ._pattern import Pattern
from ._settings import Settings

COLLECTION = "patterns"


def open_library(services: Services) -> Library:
    """Give the library of the caller's store."""
    store = services.get(Stores).open(Location("patterns"), services.get(Settings).store)
    return services.keep((Library, id(store)), lambda: Library(store), idle=1800)


class Library(View[Pattern]):
    """The patterns of one store. Reads give them redacted; writes keep the stored text."""

    def __init__(self, store: Store) -> None:
        super().__init__(
            store, COLLECTION, lambda _, record: Pattern.from_record(record).redacted(), self._index
        )
        # Ids by one word of their signature, so that an output is compared with few.
        self._fixes: dict[str, set[str]] = collections.defaultdict(set)

    def add(self, patterns: Iterable[Pattern]) -> list[tuple[str, Pattern | None]]:
        """Store all or none. Give each one's id, and the duplicate that it was merged into."""
        named = [(pattern.derive_id(), pattern) for pattern in patterns]
        outcomes = []
        with self.store.transaction() as transaction:
            for id_, pattern in named:
                known = _read(transaction, id_)
                if (merged := known.merged(pattern) if known else pattern) != known:
                    transaction.put(COLLECTION, id_, merged.to_record())
                outcomes.append((id_, known))
        return outcomes

    def rate(self, id_: str, success: bool, visible: Callable[[Pattern], object]) -> Pattern:
        """Apply feedback. Reading inside the transaction lets no other writer's be lost."""
        with self.store.transaction() as transaction:
            pattern = _require(transaction, id_, visible).rated(success)
            transaction.put(COLLECTION, id_, pattern.to_record())
        return pattern

    def delete(self, ids: Collection[str]) -> None:
        """Delete all or none."""
        with self.store.transaction() as transaction:
            for id_ in ids:
                _require(transaction, id_)
                transaction.delete(COLLECTION, id_)

    def all(self) -> dict[str, Pattern]:
        """Give every pattern by id."""
        with self.reading() as patterns:
            return dict(patterns)

    def some(self, ids: Iterable[str]) -> dict[str, Pattern]:
        """Give those of the patterns that still exist."""
        with self.reading() as patterns:
            return {id_: patterns[id_] for id_ in ids if id_ in patterns}

    def fixes_for(self, text: str) -> dict[str, Pattern]:
        """Give the fixes, of any project, whose error the text shows."""
        with self.reading() as patterns:
            if not self._fixes:
                return {}
            output = Output(redact(text))
            near = {
                id_: patterns[id_] for word in output.words for id_ in self._fixes.get(word, ())
            }
        return {
            id_: fix
            for id_, fix in near.items()
            if output.words.issuperset(fix.signature) and output.holds(fix.headline)
        }

    def _index(self, changes: Mapping[str, tuple[Pattern | None, Pattern | None]]) -> None:
        for id_, (old, new) in changes.items():
            if old and old.signature:
                self._fixes[_anchor(old)].discard(id_)
            if new and is_telling(new.signature):
                self._fixes[_anchor(new)].add(id_)


def _anchor(fix: Pattern) -> str:
    """Pick a word that few other errors have: a long one, and not the name of an error's class."""
    return max(
        fix.signature, key=lambda word: (not word.endswith(("error", "exception")), len(word))
    )


def _read(transaction: Transaction, id_: str) -> Pattern | None:
    record = transaction.get(COLLECTION, id_)
    try:
        return None if record is None else Pattern.from_record(record)
    except ValueError as error:
        raise GuidanceError("UNREADABLE", f"Pattern {id_} is left as it is: {error}.") from None


def _require(
    transaction: Transaction, id_: str, visible: Callable[[Pattern], object] = bool
) -> Pattern:
    if not id_.isalnum() or not (pattern := _read(transaction, id_)) or not visible(pattern):
        raise GuidanceError(
            "NOT_FOUND", f"No pattern has the id {id_[:60]!r}. Take one from find_patterns."
        )
    return pattern
