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
from ._identity import Identity
from ._pattern import Pattern
from ._settings import Settings

COLLECTION = "patterns"
LOCATION = Location("patterns")


def open_library(services: Services) -> PatternLibrary:
    """Give the library of the caller's store."""
    return _open(services.get(Settings).store, services)


def open_local_library(services: Services) -> PatternLibrary:
    """Give the library in the user's data folder. Observed fixes go there, and to no team."""
    return _open("sqlite", services)


def observed_elsewhere(services: Services) -> PatternLibrary | None:
    """Give the local library, if the caller's store is another and so has no observed fixes."""
    if services.get(Settings).store == "sqlite" or services.caller.confined:
        return None
    return open_local_library(services)


def library_with(id_: str, services: Services) -> PatternLibrary:
    """Give the library that has a pattern, or else the caller's."""
    library, local = open_library(services), observed_elsewhere(services)
    return local if local and not library.some([id_]) and local.some([id_]) else library


def _open(backend: str, services: Services) -> PatternLibrary:
    store = services.get(Stores).open(LOCATION, backend)
    return services.keep((PatternLibrary, id(store)), lambda: PatternLibrary(store), idle=1800)


class PatternLibrary(View[Pattern]):
    """The patterns of one store. Reads give them redacted; writes keep the stored text."""

    def __init__(self, store: Store) -> None:
        super().__init__(
            store, COLLECTION, lambda _, record: Pattern.from_record(record).redacted(), self._index
        )
        # Ids by one word of their signature, so that an output is compared with few.
        self._fixes: dict[str, set[str]] = collections.defaultdict(set)

    def add(
        self, patterns: Iterable[Pattern], only: Identity | None = None
    ) -> list[tuple[str, Pattern | None]]:
        """Store all or none. Give each one's id, and the duplicate that it was merged into.

        With `only`, nothing merges into another project's pattern, which would tell of that one.
        """
        named = [(pattern.derive_id(), pattern) for pattern in patterns]
        outcomes = []
        with self.store.transaction() as transaction:
            for common_id, pattern in named:
                id_ = _own_id(transaction, pattern, only) if only else common_id
                known = _read(transaction, id_)
                if (merged := known.merged(pattern) if known else pattern) != known:
                    transaction.put(COLLECTION, id_, merged.to_record())
                outcomes.append((id_, known))
        return outcomes

    def rate(
        self,
        id_: str,
        success: bool,
        visible: Callable[[Pattern], object],
        replacing: bool | None = None,
    ) -> Pattern:
        """Apply feedback, perhaps in place of the last, whose outcome is given as `replacing`."""
        # Reading inside the transaction lets no other writer's feedback be lost.
        with self.store.transaction() as transaction:
            pattern = _require(transaction, id_, visible)
            pattern = (pattern if replacing is None else pattern.unrated(replacing)).rated(success)
            transaction.put(COLLECTION, id_, pattern.to_record())
        return pattern

    def delete(self, ids: Collection[str]) -> None:
        """Delete all or none."""
        with self.store.transaction() as transaction:
            for id_ in ids:
                _require(transaction, id_)
                transaction.delete(COLLECTION, id_)

    def prune(self, counted: Callable[[Pattern], bool], most: int) -> None:
        """Delete the observed fixes that have expired, and the least used beyond a number."""
        observed = {id_: each for id_, each in self.all().items() if each.observed}
        ours = sorted((each.last_used, id_) for id_, each in observed.items() if counted(each))
        spent = {id_ for id_, each in observed.items() if each.expired}
        if spent := spent | {id_ for _, id_ in ours[:-most]}:
            with self.store.transaction() as transaction:
                for id_ in spent:
                    if (pattern := _read(transaction, id_)) and pattern.observed:
                        transaction.delete(COLLECTION, id_)

    def all(self) -> dict[str, Pattern]:
        """Give every pattern by id."""
        with self.reading() as patterns:
            return dict(patterns)

    def is_empty(self) -> bool:
        """Whether it holds no pattern."""
        with self.reading() as patterns:
            return not patterns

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
            if output.words.issuperset(fix.signature) and not fix.expired
            # What mended one missing file is no fix for another, unless someone has said so.
            if output.holds(fix.headline, files=fix.observed)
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


def _own_id(transaction: Transaction, pattern: Pattern, here: Identity) -> str:
    for id_ in map(pattern.derive_id, ("", *here.keys)):
        if (known := _read(transaction, id_)) and here.own(known):
            return id_
    return pattern.derive_id(here.keys[0])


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
