"""What goes into an index and what comes out."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import attrs


@attrs.frozen
class Document:
    """Something to find. Its fields are indexed, not stored.

    Attributes:
        id: Unique in the index.
        fields: Text by field name.
        passage: What the model reads, the gist first; empty for keywords alone.
        tags: Exact strings that searches filter and boost by.
        source: Documents of one source, such as a file's chunks, are replaced and removed together.
        version: The source's, such as a time of change; see `Index.versions`.
        boost: Multiplies its score.
        data: Any small JSON value, returned with each hit.
    """

    id: str
    fields: Mapping[str, str]
    passage: str = attrs.field(default="", kw_only=True)
    tags: Collection[str] = attrs.field(default=(), kw_only=True)
    source: str = attrs.field(
        default=attrs.Factory(lambda self: self.id, takes_self=True), kw_only=True
    )
    version: str = attrs.field(default="", kw_only=True)
    boost: float = attrs.field(default=1.0, kw_only=True)
    data: Any = attrs.field(default=None, kw_only=True)


@attrs.frozen(kw_only=True)
class Hit:
    """A document that was found.

    Attributes:
        score: Positive; it orders the hits of one search and means nothing beyond it.
        relevance: From 0 to 1, comparable between searches. Below `Search.FITS` the document is
            most likely not about the query.
        keywords: The weighted sum of BM25 over the fields.
        coverage: The share of the query's words that it holds, rare words counting more.
        cosine: None where the model had no part.
        matched: The query's words that it holds, rarest first.
    """

    id: str
    source: str
    data: Any
    score: float
    relevance: float
    keywords: float
    coverage: float
    cosine: float | None
    matched: tuple[str, ...]


@attrs.frozen
class Results:
    """The best hits, best first.

    Attributes:
        total: How many documents that pass the filters hold a word of the query.
        note: One line to show if the model should have had a part and did not.
    """

    hits: Sequence[Hit]
    total: int = 0
    note: str = ""


@attrs.frozen
class Query:
    """The arguments of `Index.search`."""

    text: str
    limit: int
    weights: Sequence[float]
    where: Sequence[Collection[str]]
    without: Collection[str]
    boosts: Mapping[str, float]
    centring: float
