"""Reduces huge output in one pass and bounded memory: `python -m … ROOM [FILE]`.

Prints a JSON list of lines, and of `[description, start, end]` for each range of bytes that was
cut. It runs in a process of its own, so it imports nothing outside this plugin and the standard
library.
"""

from __future__ import annotations

import io
import itertools
import json
import sys
from collections.abc import Iterator
from typing import BinaryIO

from .._formats.records import tabulate
from .._formats.similar import SimilarEntries
from .._lines import ERROR_STEMS, ESCAPE, clip, gap, is_error, lines_with, shapes, with_count

Piece = str | tuple[str, int, int]

_BLOCK_BYTES = 1 << 19
_TAIL_BYTES = 6_000
_JSON_BYTES = 8_000_000
_LINE_CHARACTERS = 1_000
_ORDINARY_BYTES = 150_000
_ALL_BYTES = 400_000
_TRACE_LINES = 30
_BATCH_LINES = 200
_WAITING_BYTES = 8_000_000


class _Sieve:
    """Keeps the first line of each shape and sums up the rest; once full, keeps only errors."""

    def __init__(self) -> None:
        # Each kept line, with its shape if it is the first of that shape.
        self._kept: list[tuple[str, bytes | None]] = []
        self._shown: dict[bytes, int] = {}
        self._similar: dict[bytes, SimilarEntries] = {}
        # Lines wait here to be summed up in batches, which is many times faster.
        self._waiting: dict[bytes, list[bytes]] = {}
        self._kept_bytes = self._summed_to = 0
        self._cut_lines = self._cut_errors = self._cut_start = self._cut_end = 0

    def feed(self, block: bytes, start: int, end: int) -> None:
        """Take whole lines, without the last line feed, and the range that they come from."""
        if b"\x1b" in block:
            block = ESCAPE.sub("", block.decode("latin-1")).encode("latin-1")
        keys, lines = shapes(block), block.split(b"\n")
        waiting, new = self._waiting, []
        for n, batch in enumerate(map(waiting.get, keys)):
            if batch is None:
                new.append(n)
            else:
                batch.append(lines[n])
        if new:
            error_shapes = self._keep_firsts(lines, keys, new)
            for n in new:
                if keys[n] in waiting:
                    waiting[keys[n]].append(lines[n])
                else:
                    self._cut_start = self._cut_start if self._cut_lines else start
                    self._cut_end = end
                    self._cut_lines += 1
                    self._cut_errors += keys[n] in error_shapes
        overdue = end - self._summed_to > _WAITING_BYTES
        self._sum_up(1 if overdue else _BATCH_LINES)
        self._summed_to = end if overdue else self._summed_to

    def pieces(self) -> list[Piece]:
        """Give what was kept, each first line with what is known of those like it."""
        self._sum_up(1)
        pieces: list[Piece] = []
        for line, key in self._kept:
            if key is None:
                pieces.append(line)
                continue
            similar = self._similar[key]
            # A further line of this shape that is shown in a stack trace is example enough.
            examples = similar.examples().values() if self._shown[key] == 1 else ()
            hidden = similar.count - self._shown[key] - len(examples)
            pieces += [with_count(line, hidden), *(similar.tallies() if hidden else ())]
            pieces += map(_text, examples)
        if self._cut_lines:
            pieces.append((gap(self._cut_lines, self._cut_errors), self._cut_start, self._cut_end))
        return pieces

    def _keep_firsts(self, lines: list[bytes], keys: list[bytes], new: list[int]) -> set[bytes]:
        """Keep the first of each new shape while there is space. Give the shapes of errors."""
        firsts = sorted({keys[n]: n for n in reversed(new)}.values())
        suspects = (firsts[n] for n in lines_with([lines[n] for n in firsts], ERROR_STEMS))
        errors = {n for n in suspects if is_error(_text(lines[n]))}
        shown: set[int] = set()
        for n in firsts if self._kept_bytes < _ORDINARY_BYTES else sorted(errors):
            if self._kept_bytes < (_ALL_BYTES if n in errors else _ORDINARY_BYTES):
                for m in _trace(lines, n) if n in errors else [n]:
                    if m not in shown:
                        shown.add(m)
                        self._keep(lines[m], keys[m])
        return {keys[n] for n in errors}

    def _keep(self, line: bytes, key: bytes) -> None:
        self._kept.append((text := _text(line), None if key in self._shown else key))
        self._shown[key] = self._shown.get(key, 0) + 1
        self._waiting.setdefault(key, [])
        self._kept_bytes += max(len(text), len(key) // 4) + 20

    def _sum_up(self, fewest: int) -> None:
        for key, batch in self._waiting.items():
            if len(batch) >= fewest:
                if key not in self._similar:
                    self._similar[key] = SimilarEntries(batch[0])
                self._similar[key].add(batch)
                batch.clear()


def sift(file: BinaryIO, room: int) -> list[Piece]:
    """Give the pieces that stand for a file."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if size <= _JSON_BYTES and file.read(100).lstrip()[:1] in (b"[", b"{"):
        file.seek(0)
        table = tabulate(file.read().decode(errors="backslashreplace"), room)
        if table and sum(map(len, table)) < _ALL_BYTES:
            return list(table)
    # The last lines hold the totals, so they are kept as they are.
    file.seek(max(0, size - _TAIL_BYTES))
    tail = file.read().partition(b"\n")[2]
    tail_lines = tail.removesuffix(b"\n").split(b"\n")[-30:] if tail else []
    kept = b"\n".join(tail_lines) + (b"\n" if tail.endswith(b"\n") else b"")
    sieve = _Sieve()
    for block, start, end in _blocks(file, size - len(kept)):
        sieve.feed(block, start, end)
    return [*sieve.pieces(), *map(_text, tail_lines)]


def _blocks(file: BinaryIO, size: int) -> Iterator[tuple[bytes, int, int]]:
    """Read whole lines. Of a line that is longer than a block, give the ends."""
    start = file.seek(0)
    while start < size:
        block = file.read(min(_BLOCK_BYTES, size - start))
        if cut := block.rfind(b"\n") + 1 or block.rfind(b"\r") + 1:
            block, end = block[: cut - 1], file.seek(start + cut)
        else:
            last = b""
            while not last.endswith(b"\n") and (more := file.readline(_BLOCK_BYTES)):
                last = (last + more)[-200:]
            end = file.tell()
            if last:
                skipped = f" …[a line of {end - start:,} bytes]… ".encode()
                block = block[:400] + skipped + last.removesuffix(b"\n")
        if b"\r" in block:
            block = block.removesuffix(b"\r").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block, start, end
        start = end


def _trace(lines: list[bytes], error: int) -> range:
    """Give an error's line with the indented lines on either side."""

    def indented(numbers: range) -> int:
        near = (lines[n][:1].isspace() for n in numbers[:_TRACE_LINES])
        return sum(itertools.takewhile(bool, near))

    above, below = range(error - 1, -1, -1), range(error + 1, len(lines))
    return range(error - indented(above), error + 1 + indented(below))


def _text(line: bytes) -> str:
    return clip(ESCAPE.sub("", line.decode(errors="backslashreplace")), _LINE_CHARACTERS)


if __name__ == "__main__":
    source = open(sys.argv[2], "rb") if sys.argv[2:] else io.BytesIO(sys.stdin.buffer.read())  # noqa: SIM115
    with source:
        json.dump(sift(source, int(sys.argv[1])), sys.stdout)
