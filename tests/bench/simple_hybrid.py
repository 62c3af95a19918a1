"""The baseline for our rankings: SQLite's BM25 and the model's cosine, standardised and summed."""

import contextlib
import re
import sqlite3
import time

import numpy as np
from agent_guidance import App
from agent_guidance_search import Document, Search, plugin, terms

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def simple_hybrid(cli, documents, queries, semantic):
    """Give the ids of the best ten documents for each query.

    Args:
        cli: Lends its model, and the vectors that it has cached.
        documents: By id, the passage that the model reads and then some texts. Keywords score the
            mean of the texts' BM25.
        semantic: The model's share of the score.
    """
    ids, (passages, *fields) = list(documents), zip(*documents.values(), strict=True)
    keywords = np.mean([_bm25(texts, queries) for texts in fields], axis=0)
    cosines = _cosines(cli, passages, queries)
    scores = (1 - semantic) * _standardised(keywords) + semantic * _standardised(cosines)
    return [[ids[n] for n in np.argsort(-row, kind="stable")[:10]] for row in scores]


def _bm25(texts, queries):
    scores = np.zeros((len(queries), len(texts)))
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=porter)")
        rows = enumerate(" ".join(_words(text)) for text in texts)
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", rows)
        for row, query in zip(scores, queries, strict=True):
            words = " OR ".join(f'"{word}"' for word in dict.fromkeys(_words(query))) or '""'
            for number, score in db.execute("SELECT rowid, -rank FROM texts(?)", [words]):
                row[number] = score
    return scores


def _words(text):
    """Split identifiers, and drop stop words."""
    return [word.lower() for word in _WORD.findall(text) if terms(word)]


def _cosines(cli, passages, queries):
    with App([plugin], env=cli.env, cwd=cli.cwd) as app:
        index = app.services().get(Search).index("simple-hybrid", {"none": 1}, semantic=1)
        index.update(Document(str(n), {}, passage=text) for n, text in enumerate(passages))
        while (progress := index.progress()).done < progress.total:
            time.sleep(0.2)
        vectors = [index.embed(query) for query in queries]
        with index.table() as table:
            places = [table.starts[table.numbers[str(n)]] for n in range(len(passages))]
            return np.array([table.cosines(vector)[places] for vector in vectors])


def _standardised(scores):
    spread = np.maximum(scores.std(axis=1, keepdims=True), 1e-9)
    return (scores - scores.mean(axis=1, keepdims=True)) / spread
