"""The service that other plugins use. NumPy and the model load when an index is first used."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
from agent_guidance import Folders, GuidanceError, Progress, Record, Services, Store, redact

from ._engine.relevance import FITS
from ._settings import REVISIONS, Settings
from ._values import Document, Query, Results

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ._engine.corpus import Corpus
    from ._engine.table import Table
    from ._model.embedder import Embedder

MAX_QUERY_CHARACTERS = 20_000
_FORMAT = "1"  # Of the tables, the segments and the terms.
_IDLE_SECONDS = 1800
_BATCH_CHARACTERS = 1_000_000
_EMBEDDED_IN_CALL = 16


class Search:
    """Opens indexes."""

    FITS = FITS

    def __init__(self, services: Services) -> None:
        self._services = services

    def index(
        self, name: str, fields: Mapping[str, float], *, partition: str = "", semantic: float = 0.0
    ) -> Index:
        """Open an index, which is a cache: it may be found empty at any time, and is then refilled.

        Args:
            name: Of `a-z0-9-`. Give it a new one when what you index changes.
            fields: Up to 15 names, each with its weight. `search` skips those with 0.
            partition: Keeps apart the indexes of one name, such as by `Project.key`.
            semantic: The model's share of the score, from 0 to 1. With 0 it is never loaded.
        """
        if not 0 < len(fields) <= 15:
            raise ValueError("an index has 1 to 15 fields")
        identity = hashlib.sha256(
            os.fsencode("\0".join([_FORMAT, partition, *fields]))
        ).hexdigest()[:16]
        path = self._services.get(Folders).cache / f"search-1/{name}-{identity}.sqlite"
        return Index(self._services, path, fields, semantic)


@attrs.frozen
class Index:
    """A light, thread-safe handle, which a background thread may keep beyond the call.

    `update` and `search` raise `CACHE_LOST` if the index has vanished since this thread last
    looked at it; the core then runs a read-only tool again.
    """

    _services: Services
    _path: Path
    _fields: Mapping[str, float]
    _semantic: float
    _seen: threading.local = attrs.field(factory=threading.local, init=False, eq=False)

    def update(
        self,
        documents: Iterable[Document] = (),
        *,
        remove: Collection[str] = (),
        mark: str | None = None,
    ) -> None:
        """Replace the documents' sources and remove others, in one step.

        The text is analysed before the index is locked, so searches go on meanwhile. Passages are
        embedded in the background, from the next `search` or `progress` on.
        """
        from ._engine.segments import Segment

        corpus = self._corpus()
        batches = [
            ([attrs.evolve(each, fields={}) for each in batch], Segment.build(batch, corpus.fields))
            for batch in _batches(documents)
        ]
        with corpus.writing() as db:
            self._require_same(corpus)
            corpus.remove(db, {*remove, *(each.source for batch, _ in batches for each in batch)})
            for batch, segment in batches:
                corpus.add(db, batch, segment)
            if mark is not None:
                db.execute("UPDATE state SET mark = ?", [mark])

    def copy_from(self, other: Index) -> None:
        """Become a copy of another partition of this index: far quicker than being filled."""
        self._corpus().copy_from(other._path)
        self._seen.identity = None

    def follow(
        self, store: Store, collection: str, describe: Callable[[str, Record], Iterable[Document]]
    ) -> Mapping[str, str]:
        """Catch up with a store's collection; give its unreadable records, with the causes.

        `describe(id, record)` gives a record's documents, whose source must be that id.
        """
        since = self.mark
        changes = store.changes(collection, since)
        if changes.mark != since or changes.records:
            with self._corpus().writing():
                if self.mark != since:
                    changes = store.changes(collection, self.mark)
                gone = [
                    *changes.records,
                    *changes.unreadable,
                    *(self.versions() if changes.complete else ()),
                ]
                records = (
                    (id_, record) for id_, record in changes.records.items() if record is not None
                )
                documents = (each for id_, record in records for each in describe(id_, record))
                self.update(documents, remove=gone, mark=changes.mark)
        return changes.unreadable

    @property
    def mark(self) -> str | None:
        """What `update` was last given as its mark; None in a new index."""
        with self._looking() as db:
            mark: str | None = db.execute("SELECT mark FROM state").fetchone()[0]
        return mark

    def versions(self) -> dict[str, str]:
        """Give the version of every source that has documents."""
        with self._looking() as db:
            return dict(db.execute("SELECT source, version FROM sources"))

    def contents(self, prefix: str = "") -> list[tuple[str, str, Any]]:
        """Give the id, version and data of every document whose source starts with the prefix."""
        query = "SELECT id, version, data FROM documents JOIN sources USING (source)"
        with self._looking() as db:
            rows = db.execute(
                f"{query} WHERE source BETWEEN ? AND ?", [prefix, prefix + "\U0010ffff"]
            )
            return [(id_, version, json.loads(data)) for id_, version, data in rows]

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        where: Iterable[str | Collection[str]] = (),
        without: Collection[str] = (),
        boosts: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
        centring: float = 0.0,
    ) -> Results:
        """Rank the documents that pass the filters. The others have no effect on any figure.

        Args:
            query: Plain text, with no operators.
            limit: The most hits to give.
            where: Tags that a document must all have; a collection among them means any of these.
            without: Tags that it must not have.
            boosts: Factors for the score, by tag.
            weights: Other weights of some fields, for this search.
            centring: From 0 to 1: how much of what all the documents have in common is taken out of
                the query's vector. It helps where most are on one subject, as a project's notes.
        """
        from ._engine.ranking import rank

        text = query[:MAX_QUERY_CHARACTERS]
        needs = [[tags] if isinstance(tags, str) else tags for tags in where]
        shares = [(weights or {}).get(name, weight) for name, weight in self._fields.items()]
        asked = Query(text, max(limit, 1), shares, needs, without, boosts or {}, centring)
        corpus = self._corpus()
        embedder, note = self._prepare(corpus)
        meaning = embedder.meaning(text) if embedder and text.strip() else None
        if meaning:
            self._services.count("embed_queries")
        with corpus.reading() as db:
            self._require_same(corpus)
            if embedder:
                corpus.vectors.catch_up(db, embedder)
            return attrs.evolve(rank(corpus, db, asked, meaning, self._semantic), note=note)

    @contextlib.contextmanager
    def table(self) -> Iterator[Table]:
        """Give all scores as NumPy arrays, to rank with a model of your own.

        The index is locked meanwhile. Give `update` the documents of a source one after another.
        """
        from ._engine.table import Table

        with (corpus := self._corpus()).reading() as db:
            self._require_same(corpus)
            yield Table(corpus, db)

    def embed(self, query: str) -> NDArray[np.float32] | None:
        """Give a query's vector for `Table.cosines`; None if the model has no part in searches."""
        embedder, _ = self._prepare(self._corpus())
        if not (embedder and query.strip()):
            return None
        self._services.count("embed_queries")
        return embedder.meaning(query[:MAX_QUERY_CHARACTERS]).vector

    def progress(self) -> Progress:
        """Start embedding, and say how far it is. With no model to be had, nothing is awaited."""
        corpus = self._corpus()
        embedder = self._catch_up(corpus)
        if embedder is None or embedder.missing:
            return Progress(0, 0)
        if not embedder.available(self._services.caller.env) and embedder.fault:
            return Progress(0, 0)
        return Progress(corpus.vectors.ready, corpus.vectors.ready + corpus.vectors.waiting)

    @contextlib.contextmanager
    def _looking(self) -> Iterator[sqlite3.Connection]:
        """Read what the index holds, and note which file that was."""
        with (corpus := self._corpus()).reading() as db:
            self._seen.identity = corpus.identity
            yield db

    def _require_same(self, corpus: Corpus) -> None:
        """An index that was emptied after its owner looked would give a wrong answer."""
        seen, self._seen.identity = getattr(self._seen, "identity", None), corpus.identity
        if seen not in (None, corpus.identity):
            raise GuidanceError("CACHE_LOST", "The cache was deleted during this call. Call again.")

    def _catch_up(self, corpus: Corpus) -> Embedder | None:
        embedder = find_embedder(self._services) if self._semantic else None
        if embedder:
            with corpus.reading() as db:
                corpus.vectors.catch_up(db, embedder)
        return embedder

    def _prepare(self, corpus: Corpus) -> tuple[Embedder | None, str]:
        """Give the embedder if it should have a part in this search, and else the reason."""
        embedder, vectors = self._catch_up(corpus), corpus.vectors
        if embedder is None or not vectors.ready + vectors.waiting:
            return None, ""
        if embedder.missing:
            return None, f"Keywords only: this installation lacks {embedder.missing}."
        if not embedder.available(self._services.caller.env):
            cause = embedder.fault.partition(":")[0][:60]
            state = f"is unavailable ({cause}; see diagnose)" if cause else "is being downloaded"
            return None, f"Keywords only: the model {embedder.name} {state}."
        # What was just written is embedded here, so that the very next search finds it by meaning.
        if vectors.waiting <= _EMBEDDED_IN_CALL:
            while vectors.step():
                pass
        if vectors.waiting > vectors.ready // 20:
            total = vectors.ready + vectors.waiting
            return None, f"Keywords only: {vectors.ready:,} of {total:,} vectors are ready."
        return embedder, ""

    def _corpus(self) -> Corpus:
        from ._engine.corpus import Corpus

        return self._services.keep(
            (Corpus, self._path), lambda: Corpus(self._path, list(self._fields)), idle=_IDLE_SECONDS
        )


def find_embedder(services: Services) -> Embedder | None:
    """Give the embedder of the caller's model, unless that is `none`."""
    chosen = services.get(Settings)
    if chosen.model.strip().lower() in ("none", ""):
        return None
    from ._model.embedder import Embedder

    name, revision = chosen.model, chosen.revision or REVISIONS.get(chosen.model, "main")
    if name.startswith(("~", ".")) or os.path.isabs(name):
        name = str((services.caller.cwd / os.path.expanduser(name)).resolve())
        weights = Path(name, "model.safetensors")
        revision = str(weights.exists() and weights.stat().st_mtime_ns)
    cache = services.get(Folders).cache / "search-1"
    models = Path(chosen.models_folder).expanduser() if chosen.models_folder else cache / "models"
    return services.keep(
        (Embedder, name, revision, models), lambda: Embedder(name, revision, models, cache)
    )


def _batches(documents: Iterable[Document]) -> Iterator[Sequence[Document]]:
    batch, size = [], 0
    for document in documents:
        # Terms are stored as hashes, so the passage is the only text that could keep a token.
        batch.append(
            attrs.evolve(document, passage=redact(document.passage))
            if document.passage
            else document
        )
        size += sum(map(len, document.fields.values()))
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
