"""Tells which files may hold a word, so that a search for it reads only those.

Each file gets a Bloom filter of its words: a few bits for each, set at places that its hash picks.
A file that lacks one of a word's bits lacks the word. About one file in 300 has them by chance.
A word here is a run of ASCII letters, digits and underscores.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping

import numpy as np

_BYTES_A_WORD = 2
_MOST_WORDS = 6
_MIXERS = 0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F
_TO_SPACES = bytes(b if b < 128 and (chr(b).isalnum() or chr(b) == "_") else 32 for b in range(256))


def words_of(content: bytes) -> set[bytes]:
    """Give the distinct words of a text."""
    return set(content.translate(_TO_SPACES).split())


def word_filter(content: bytes) -> bytes:
    """Give the filter of a text. It is never empty."""
    words = words_of(content)
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    bits = np.zeros(8 * (_BYTES_A_WORD * len(words) + 8), bool)
    bits[(np.multiply.outer(hashes, np.array(_MIXERS, np.uint64)) >> 24) % len(bits)] = True
    return np.packbits(bits, bitorder="little").tobytes()


class Filters:
    """The filters of many files, laid end to end so that all are probed at once."""

    def __init__(self, by_path: Mapping[str, bytes]) -> None:
        self._paths = list(by_path)
        self._bytes = np.frombuffer(b"".join(by_path.values()), np.uint8)
        self._sizes = np.fromiter(map(len, by_path.values()), np.int64, len(by_path))
        self._starts = np.cumsum(self._sizes) - self._sizes

    def holding(self, words: Iterable[bytes]) -> list[str]:
        """Give the paths of the files that may hold all the words."""
        files = np.arange(len(self._paths))
        # The longest words are the rarest, and a few of them leave next to nothing.
        for word in sorted(words, key=len, reverse=True)[:_MOST_WORDS]:
            for mixer in _MIXERS:
                place = zlib.crc32(word) * mixer >> 24
                probed = self._bytes[self._starts[files] + (place >> 3) % self._sizes[files]]
                files = files[probed & 1 << (place & 7) != 0]
        return [self._paths[file] for file in files.tolist()]
