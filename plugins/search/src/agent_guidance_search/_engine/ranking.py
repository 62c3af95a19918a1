"""Scores documents. Every statistic is taken over those that pass the filters, and no others."""

from __future__ import annotations

import json
import sqlite3

import attrs
import numpy as np
from numpy.typing import NDArray

from .. import _bm25
from .._bm25 import MAX_TERMS, saturated
from .._model.encoder import Meaning
from .._values import Hit, Query, Results
from .._words import terms, tokens
from .corpus import Corpus
from .relevance import Overlap, relevance
from .segments import key

Scores = NDArray[np.float64]


@attrs.frozen
class _Matches:
    """One row for each term of the query in each field of each visible document."""

    words: list[str]
    rarity: Scores
    term: NDArray[np.int64]
    document: NDArray[np.int64]
    scores: Scores


def rank(
    corpus: Corpus, db: sqlite3.Connection, query: Query, meaning: Meaning | None, semantic: float
) -> Results:
    """Give the best hits."""
    visible = corpus.alive.copy()
    for tags in query.where:
        visible &= corpus.tagged(tags)
    if query.without:
        visible &= ~corpus.tagged(query.without)
    if not visible.any():
        return Results(())
    matches = _match(corpus, query, visible)
    scores, cosines = matches.scores, None
    if meaning is not None:
        cosines = corpus.vectors.cosines(meaning.vector, len(visible))
        distinctive = cosines
        if query.centring:
            distinctive = cosines - query.centring * corpus.vectors.typicality(visible)
        scores = _fuse(scores, distinctive, visible, semantic, meaning)
    scores = scores * corpus.boosts
    for tag, factor in query.boosts.items():
        scores[corpus.tagged([tag])] *= factor
    best = np.flatnonzero(scores)
    if len(best) > query.limit:
        best = best[scores[best] >= np.partition(scores[best], -query.limit)[-query.limit]]
        best = best[np.argsort(-scores[best], kind="stable")[: 4 * query.limit + 200]]
    select = "SELECT n, id, source, data FROM documents WHERE n IN (SELECT value FROM json_each(?))"
    rows = db.execute(select, [json.dumps(best.tolist())]).fetchall()
    # Ties go by id, so that the order does not depend on when documents were added.
    rows = sorted(rows, key=lambda row: (-scores[row[0]], row[1]))[: query.limit]
    held = _terms_held(matches, [row[0] for row in rows], len(visible))
    rarest = np.argsort(-matches.rarity, kind="stable")
    found: list[list[str]] = [[] for _ in rows]
    for place, term in zip(*map(np.ndarray.tolist, held[:, rarest].nonzero()), strict=True):
        found[place].append(matches.words[rarest[term]])
    evidence = (held @ matches.rarity).tolist()
    whole = float(matches.rarity.sum()) or 1.0
    count = int(np.count_nonzero(visible))
    hits = []
    for (n, id_, source, data), words, weight in zip(rows, found, evidence, strict=True):
        cosine = None if cosines is None or np.isnan(cosines[n]) else float(cosines[n])
        closeness = None if cosine is None or meaning is None else meaning.closeness(cosine)
        hits.append(
            Hit(
                id=id_,
                source=source,
                data=json.loads(data),
                score=float(scores[n]),
                relevance=relevance(Overlap(weight, whole, count, closeness)),
                keywords=float(matches.scores[n]),
                coverage=weight / whole,
                cosine=cosine,
                matched=tuple(dict.fromkeys(words)),
            )
        )
    return Results(hits, int(np.count_nonzero(matches.scores)))


def rarity_of(holders: NDArray[np.int64], count: int) -> Scores:
    """Give the inverse document frequency of each term, from how many documents hold it."""
    return np.array([_bm25.rarity(each, count) for each in holders.tolist()], np.float64)


def _match(corpus: Corpus, query: Query, visible: NDArray[np.bool_]) -> _Matches:
    """Run BM25 on each field."""
    words: dict[str, str] = {}
    for token in dict.fromkeys(tokens(query.text)):
        word = token.decode(errors="ignore")
        for term in terms(word):
            if len(words) < MAX_TERMS:
                words.setdefault(term, word)
    fields = np.flatnonzero(query.weights)
    width, count = max(len(fields), 1), int(np.count_nonzero(visible))
    keys = np.array([key(term) | field for term in words for field in fields.tolist()], np.uint64)
    cell, document, repeats = corpus.matches(keys, visible)
    holders = np.bincount(cell, minlength=len(keys))
    usual = np.maximum(visible.astype(np.float64) @ corpus.lengths / count, 1e-9)
    field = np.tile(fields, len(words))
    gain = rarity_of(holders, count) * np.array(query.weights)[field]
    length = corpus.lengths.ravel()[document * len(usual) + field[cell]] / usual[field][cell]
    scores = np.bincount(document, gain[cell] * saturated(repeats, length), len(visible))
    # How telling a word is, from 0 to 1. The prior keeps that sensible among few documents.
    commonest = holders.reshape(-1, width).max(axis=1, initial=0)
    rarity = np.log((count + 20) / (commonest + 1)) / np.log(count + 20)
    return _Matches(
        list(words.values()), rarity, cell // width, document, scores.astype(np.float64)
    )


def _fuse(
    keywords: Scores,
    cosines: NDArray[np.float32],
    visible: NDArray[np.bool_],
    semantic: float,
    meaning: Meaning,
) -> Scores:
    """Standardise both scores and add them, keeping the sum positive so that boosts multiply."""
    embedded = visible & ~np.isnan(cosines)
    if not embedded.any():
        return keywords
    known = cosines[embedded]
    # Among few documents the spread is chance, and would blow up a small difference.
    spread = max(float(known.std()), meaning.span / 10)
    by_meaning = np.where(keywords > 0, 2.0, 0.0)
    by_meaning[embedded] = np.maximum((known - known.mean()) / spread + 2, 0.01)
    by_words = keywords / max(float(keywords[visible].std()), float(keywords.max()) / 25, 1e-9)
    return (1 - semantic) * by_words + semantic * by_meaning


def _terms_held(matches: _Matches, numbers: list[int], size: int) -> NDArray[np.bool_]:
    place = np.full(size, -1, np.int32)
    place[numbers] = np.arange(len(numbers))
    places = place[matches.document]
    chosen = np.flatnonzero(places >= 0)
    held = np.zeros((len(numbers), len(matches.words)), bool)
    held[places[chosen], matches.term[chosen]] = True
    return held
