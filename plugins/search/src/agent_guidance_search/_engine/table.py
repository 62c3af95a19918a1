"""Every document's BM25 score as arrays, for a plugin that ranks with a model of its own."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Collection, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from .._bm25 import saturated
from .corpus import Corpus
from .ranking import Scores, rarity_of
from .segments import Ints, key


@attrs.frozen
class TermScores:
    """A sparse matrix of BM25 scores. It has an entry for each term that a row holds.

    Attributes:
        term: Each entry's term, as its place in the terms asked for.
        row: Each entry's row: the number of a document, or of a source.
        score: Each entry's score.
        rarity: Each term's inverse document frequency.
        size: The number of rows.
    """

    term: Ints
    row: Ints
    score: Scores
    rarity: Scores
    size: int

    def total(self, weights: Scores) -> Scores:
        """Give each row's score for a query that has these weights of the terms."""
        sums = np.bincount(self.row, self.score * weights[self.term], self.size)
        return sums.astype(np.float64, copy=False)


class Table:
    """One state of an index; see `Index.table`. Documents and sources are numbered from 0.

    Attributes:
        sources: Each source's name.
        numbers: Each source's number.
        starts: Each source's first document. Its others follow at once.
        owners: Each document's source.
    """

    def __init__(self, corpus: Corpus, db: sqlite3.Connection) -> None:
        self._corpus, self._db = corpus, db
        self.sources, self.numbers, self.starts, self.owners = corpus.layout(db)

    def tagged(self, *tags: str) -> NDArray[np.bool_]:
        """Mark the documents that have any of the tags."""
        return self._corpus.tagged(tags) & self._corpus.alive

    def lengths(self, field: str) -> NDArray[np.float32]:
        """Give the number of terms that each document has in a field."""
        return self._corpus.lengths[:, self._corpus.fields.index(field)] * self._corpus.alive

    def by_document(self, terms: Sequence[str], field: str) -> TermScores:
        """Score a field by document only; see `scores`."""
        return _scored(len(terms), *self._matches(terms, field), self.lengths(field))

    def scores(self, terms: Sequence[str], field: str) -> tuple[TermScores, TermScores]:
        """Score a field by document; and by source, as if its documents were one text.

        Args:
            terms: As `terms` gives them.
            field: Documents with no text in it have no effect on any figure.
        """
        term, document, repeats = self._matches(terms, field)
        lengths = self.lengths(field)
        width = len(self.sources) or 1
        cells = term * width + self.owners[document]
        order = cells.argsort(kind="stable")  # Fast, as each segment's run is sorted already.
        cells = cells[order]
        firsts = np.flatnonzero(np.diff(cells, prepend=-1))
        summed = np.add.reduceat(repeats[order], firsts)
        whole_lengths = np.bincount(self.owners, lengths, width)[: len(self.sources)]
        return (
            _scored(len(terms), term, document, repeats, lengths),
            _scored(
                len(terms), cells[firsts] // width, cells[firsts] % width, summed, whole_lengths
            ),
        )

    def data(self, documents: Collection[int]) -> dict[int, Any]:
        """Give the data of some documents, by number."""
        query = """SELECT json_group_object(n, json(data)) FROM documents
            WHERE n IN (SELECT value FROM json_each(?))"""
        (found,) = self._db.execute(query, [json.dumps(list(documents))]).fetchone()
        return {int(number): data for number, data in json.loads(found).items()}

    def cosines(self, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        """Give each document's cosine to what `Index.embed` gave; NaN where it has no vector."""
        cosines = self._corpus.vectors.cosines(vector, len(self.owners))
        cosines[~self._corpus.alive] = np.nan
        return cosines

    def _matches(self, terms: Sequence[str], field: str) -> tuple[Ints, Ints, Scores]:
        place = self._corpus.fields.index(field)
        keys = np.array([key(term) | place for term in terms], np.uint64)
        return self._corpus.matches(keys, self._corpus.alive)


def _scored(
    terms: int, term: Ints, row: Ints, repeats: Scores, lengths: NDArray[Any]
) -> TermScores:
    count = max(int(np.count_nonzero(lengths)), 1)
    rarity = rarity_of(np.bincount(term, minlength=terms), count)
    relative = lengths * (count / max(float(lengths.sum()), 1e-9))
    score = rarity[term] * saturated(repeats, relative[row])
    return TermScores(term, row, score, rarity, len(lengths))
