"""The vectors of one index, filled from the cache and by the embedder's worker."""

from __future__ import annotations

import collections
import sqlite3
import threading
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .._model.embedder import Embedder

Floats = NDArray[np.float32]
_BLOCK_ROWS = 1024
_LOOKED_UP_AT_ONCE = 500


class Vectors:
    """Rows are kept in blocks, so that growing never copies them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Forget everything, as the documents have new numbers."""
        with self._lock:
            self._embedder: Embedder | None = None
            self._seen = -1
            self._numbers: list[NDArray[np.int64]] = []
            self._blocks: list[Floats] = []
            self.ready = 0
            self._typical: tuple[object, Floats] | None = None
            self._waiting: collections.OrderedDict[int, str] = collections.OrderedDict()

    @property
    def waiting(self) -> int:
        """How many passages have no vector yet."""
        return len(self._waiting)

    def catch_up(self, db: sqlite3.Connection, embedder: Embedder) -> None:
        """Take in the documents added since last time, and queue those that are not cached."""
        if embedder is not self._embedder:
            self.reset()
            self._embedder = embedder
        query = "SELECT n, passage FROM documents WHERE n > ? AND passage NOT NULL ORDER BY n"
        cursor = db.execute(query, [self._seen])
        while rows := cursor.fetchmany(_LOOKED_UP_AT_ONCE):
            cached = embedder.cached([passage for _, passage in rows])
            with self._lock:
                for (n, passage), vector in zip(rows, cached, strict=True):
                    if vector is None:
                        self._waiting[n] = passage
                    else:
                        self._put(n, vector)
                self._seen = rows[-1][0]
        if self._waiting:
            embedder.enlist(self.step)

    def step(self) -> bool:
        """Embed the newest passage that waits; give False if there was none."""
        with self._lock:
            waiting, embedder = self._waiting, self._embedder
            if not waiting or embedder is None:
                return False
            n, passage = next(reversed(waiting.items()))
        vector = embedder.passage(passage)
        with self._lock:
            if waiting is self._waiting and waiting.pop(n, None) is not None:
                self._put(n, vector)
        return True

    def cosines(self, query: Floats, size: int) -> Floats:
        """Give each document's cosine to the query; NaN where it has no vector."""
        cosines = np.full(size, np.nan, np.float32)
        with self._lock:
            for number, (block, rows) in enumerate(zip(self._blocks, self._numbers, strict=True)):
                used = self.ready - number * _BLOCK_ROWS
                cosines[rows[:used]] = block[:used] @ query
        return cosines

    def typicality(self, among: NDArray[np.bool_]) -> Floats:
        """Give each document's mean cosine to the marked ones; NaN where it has no vector."""
        with self._lock:
            key = self.ready, among.tobytes()
            if self._typical and self._typical[0] == key:
                return self._typical[1]
            total, count = np.zeros(self._blocks[0].shape[1] if self._blocks else 0, np.float32), 0
            for number, (block, rows) in enumerate(zip(self._blocks, self._numbers, strict=True)):
                marked = among[rows[: self.ready - number * _BLOCK_ROWS]].astype(np.float32)
                total += marked @ block[: len(marked)]
                count += int(marked.sum())
        typical = self.cosines(total / np.float32(count or 1), len(among))
        self._typical = key, typical
        return typical

    def _put(self, n: int, vector: Floats) -> None:
        row = self.ready % _BLOCK_ROWS
        if row == 0:
            self._blocks.append(np.empty((_BLOCK_ROWS, len(vector)), np.float32))
            self._numbers.append(np.empty(_BLOCK_ROWS, np.int64))
        self._blocks[-1][row], self._numbers[-1][row] = vector, n
        self.ready += 1
