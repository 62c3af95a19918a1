"""Immutable pieces of the inverted index, as flat arrays."""

from __future__ import annotations

import functools
import hashlib
import itertools
from array import array
from collections import defaultdict
from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from .._values import Document
from .._words import analyse, tokens

Ints = NDArray[np.int64]
MAX_DOCUMENTS = 1 << 24
TAG_FIELD = 15
_TYPES = np.uint64, np.uint32, np.uint32, np.float32, np.float32


def key(term: str) -> int:
    """Hash a term, leaving the low four bits for the field."""
    digest = hashlib.blake2b(term.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) & ~15


@functools.lru_cache(12_000)
def _keys(token: bytes) -> bytes:
    return array("Q", map(key, analyse(token))).tobytes()


def spans(starts: Ints, counts: Ints) -> Ints:
    """Give `range(start, start + count)` for each pair, end to end."""
    shifts: Ints = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    return shifts + np.arange(len(shifts))


@attrs.frozen(eq=False)
class Segment:
    """The postings of a run of documents, numbered from 0.

    Attributes:
        keys: Sorted hashes of term and field.
        offsets: Where each key's postings start, and where the last end.
        postings: A document's number in the high 24 bits, the term's count in the low 8.
        lengths: Terms by document and field, flat.
        boosts: By document.
    """

    keys: NDArray[np.uint64]
    offsets: NDArray[np.uint32]
    postings: NDArray[np.uint32]
    lengths: NDArray[np.float32]
    boosts: NDArray[np.float32]

    @classmethod
    def build(cls, documents: Sequence[Document], fields: Sequence[str]) -> Segment:
        """Index documents, with no Python code run per word."""
        vocabulary: dict[bytes, int] = defaultdict(itertools.count().__next__)
        numbers: list[int] = []
        sizes = []
        for document in documents:
            for field in fields:
                found = tokens(document.fields.get(field, ""))
                numbers += map(vocabulary.__getitem__, found)
                sizes.append(len(found))
        meanings = list(map(_keys, vocabulary))
        counts = np.fromiter(map(len, meanings), np.int64, len(meanings)) // 8
        hashes, terms = np.unique(np.frombuffer(b"".join(meanings), np.uint64), return_inverse=True)
        used = np.array(numbers, np.int64)
        cells = np.repeat(np.repeat(np.arange(len(sizes)), sizes), counts[used])
        terms = terms[spans((np.cumsum(counts) - counts)[used], counts[used])]
        packed = terms << 28 | cells % len(fields) << 24 | cells // len(fields)
        packed, repeats = np.unique(packed, return_counts=True)
        tagged = [
            (key(tag) | TAG_FIELD, n) for n, each in enumerate(documents) for tag in set(each.tags)
        ]
        tags = np.array(tagged, np.uint64).reshape(-1, 2)
        return cls._sorted(
            np.concatenate(
                [hashes[packed >> 28] | (packed >> 24 & 15).astype(np.uint64), tags[:, 0]]
            ),
            np.concatenate(
                [(packed & 0xFFFFFF) << 8 | repeats.clip(max=255), tags[:, 1].astype(np.int64) << 8]
            ),
            np.bincount(cells, minlength=len(sizes)).astype(np.float32),
            np.array([document.boost for document in documents], np.float32),
        )

    @classmethod
    def from_blobs(cls, blobs: Sequence[bytes]) -> Segment:
        """Read what `blobs` wrote, without copying."""
        return cls(*map(np.frombuffer, blobs, _TYPES))

    def blobs(self) -> list[memoryview]:
        """Give the arrays' bytes."""
        return [each.data for each in attrs.astuple(self, recurse=False)]

    def __len__(self) -> int:
        return len(self.boosts)

    def find(self, keys: NDArray[np.uint64]) -> tuple[Ints, Ints]:
        """Give where each key's postings start, and how many it has."""
        starts = self.offsets[self.keys.searchsorted(keys)].astype(np.int64)
        return starts, self.offsets[self.keys.searchsorted(keys, "right")] - starts

    def joined(self, later: Segment) -> Segment:
        """Append another segment's documents."""
        return self._sorted(
            np.concatenate([self._spread_keys(), later._spread_keys()]),
            np.concatenate([self.postings, later.postings + np.uint32(len(self) << 8)]),
            np.concatenate([self.lengths, later.lengths]),
            np.concatenate([self.boosts, later.boosts]),
        )

    def only(self, alive: NDArray[np.bool_]) -> Segment:
        """Drop documents, and number the rest from 0."""
        documents = self.postings >> 8
        postings = (np.cumsum(alive) - 1)[documents] << 8 | self.postings & 255
        kept = alive[documents]
        lengths = self.lengths.reshape(len(self), -1)[alive].ravel()
        return self._sorted(self._spread_keys()[kept], postings[kept], lengths, self.boosts[alive])

    def _spread_keys(self) -> NDArray[np.uint64]:
        return np.repeat(self.keys, np.diff(self.offsets))

    @classmethod
    def _sorted(
        cls,
        keys: NDArray[np.uint64],
        postings: NDArray[np.integer],
        lengths: NDArray[np.float32],
        boosts: NDArray[np.float32],
    ) -> Segment:
        order = keys.argsort(kind="stable")  # Linear on runs that are sorted already.
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)])
        offsets = np.append(starts, len(keys)).astype(np.uint32)
        return cls(keys[starts], offsets, postings[order].astype(np.uint32), lengths, boosts)
