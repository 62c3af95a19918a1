"""Tells which files may hold a word, so that a search for it reads only those.

Each file gets a Bloom filter of its words: a few bits for each, set at places that its hash picks.
A file that lacks one of a word's bits lacks the word. About one file in 5,000 has them by chance.
The bits lie in two cells of 64, so that a search looks at one number of most files.
A word here is a run of ASCII letters, digits and underscores.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping

import numpy as np

_BITS_A_WORD = 24
_MOST_WORDS = 6
# A word's hash is multiplied by each. The high half picks a cell, and these shifts its bits.
_MIXERS = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F
_SHIFTS = 8, 14, 20, 26
_TO_SPACES = bytes(b if b < 128 and (chr(b).isalnum() or chr(b) == "_") else 32 for b in range(256))


def words_of(content: bytes) -> set[bytes]:
    """Give the distinct words of a text."""
    return set(content.translate(_TO_SPACES).split())


def word_filter(content: bytes) -> bytes:
    """Give the filter of a text. It is never empty."""
    words = words_of(content)
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    mixed = np.multiply.outer(hashes, np.array(_MIXERS, np.uint64)).reshape(-1, 1)
    cells = _BITS_A_WORD * len(words) // 64 + 2
    bits = np.zeros(64 * cells, bool)
    bits[((mixed >> 32) * cells >> 32 << 6) + (mixed >> np.array(_SHIFTS, np.uint64) & 63)] = True
    return np.packbits(bits, bitorder="little").tobytes()


class Filters:
    """The filters of many files, laid end to end so that all are probed at once."""

    def __init__(self, by_path: Mapping[str, bytes]) -> None:
        self._paths = list(by_path)
        self._cells = np.frombuffer(b"".join(by_path.values()), "<u8")
        self._sizes = np.fromiter(map(len, by_path.values()), np.int64, len(by_path)) // 8
        self._starts = np.cumsum(self._sizes) - self._sizes

    def holding(self, words: Iterable[bytes]) -> list[str]:
        """Give the paths of the files that may hold all the words."""
        files, starts, sizes = np.arange(len(self._paths)), self._starts, self._sizes
        # The longest words are the rarest, and a few of them leave next to nothing.
        for word in sorted(words, key=len, reverse=True)[:_MOST_WORDS]:
            for mixer in _MIXERS:
                mixed = zlib.crc32(word) * mixer % (1 << 64)
                bits = np.uint64(sum({1 << (mixed >> shift & 63) for shift in _SHIFTS}))
                cells = self._cells.take(starts + (sizes * (mixed >> 32) >> 32))
                (kept,) = (cells & bits == bits).nonzero()
                files, starts, sizes = files[kept], starts[kept], sizes[kept]
        return [self._paths[file] for file in files.tolist()]
