"""Finds every line on which some text stands, in any of the project's files.

It never waits for the index. Where the index has an up-to-date word filter of a file, that may
spare reading it; every other file is read.
"""

from __future__ import annotations

import collections
import itertools
import threading
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
from agent_guidance import Listing, Services, counted, is_link, redact

from .._index.files import Files, is_code, role
from .._index.index import CodeIndex, open_index
from .._index.sieve import Sieve
from .._index.text import BINARY, HEAD_BYTES, encoding_fault, is_binary
from .._index.words import words_of
from .._languages import MAX_SOURCE_BYTES
from .lines import Line, excerpt

MAX_LINES = 20_000
MAX_FILE_BYTES = 64_000_000
# Of the files that are too large for a word filter, a search reads so much in all.
MAX_LARGE_BYTES = 512_000_000
# The latest result is remembered even if it is larger.
_REMEMBERED_LINES = 5_000
_NAMED = 3
_LINK = "link"
_WORD_BYTES = frozenset(b for b in range(128) if chr(b).isalnum() or chr(b) in "_$")


@attrs.frozen
class Mentions:
    """Where some text stands.

    Attributes:
        lines: By path and line; at most `MAX_LINES`.
        total: How many lines there are.
        files: How many files hold them.
        note: One line that counts what was not searched, for any reply that gives a total or says
            that there is none. Empty if everything was.
    """

    lines: Sequence[Line]
    total: int
    files: int
    note: str


class _Searched(NamedTuple):
    """A sieve and what was found with it, which hold while the listing and index are the same."""

    listing: Listing
    version: int
    sieve: Sieve
    results: dict[tuple[str, bool], Mentions]


_SEARCHED: weakref.WeakKeyDictionary[CodeIndex, _Searched] = weakref.WeakKeyDictionary()
_LOCK = threading.Lock()


def _searched(index: CodeIndex) -> _Searched:
    listing, version = index.listing(), index.version
    with _LOCK:
        kept = _SEARCHED.get(index)
    if kept is None or kept[:2] != (listing, version):
        sieve = Sieve(listing, index.known, kept.sieve if kept else None)
        kept = _Searched(listing, version, sieve, {})
        with _LOCK:
            _SEARCHED[index] = kept
    return kept


def find_mentions(services: Services, text: str, *, word: bool = True) -> Mentions:
    """Find the lines that hold some text: as a whole word, or else anywhere."""
    reader = _Reader(services)
    results = reader.results
    if found := results.get((text, word)):
        return found
    lines: list[Line] = []
    total = files = 0
    for path in reader.candidates(text, word=word):
        of_file = reader.lines(path, text, word=word)
        before = total
        lines += itertools.islice(of_file, MAX_LINES - len(lines))
        total = max(total, len(lines)) + sum(1 for _ in of_file)
        files += total > before
    found = Mentions(lines, total, files, reader.note(found=bool(total)))
    remembered = sum(len(each.lines) + 10 for each in list(results.values()))
    if remembered + total > _REMEMBERED_LINES:
        results.clear()
    results[text, word] = found
    return found


def find_unranked(services: Services, text: str, most: int) -> tuple[list[Line], str]:
    """Look for text in the files that are not ranked in full, such as data and minified code.

    Give the first line of each of so many files, and a note for a reply that has found nothing.
    """
    reader = _Reader(services)
    lines = reader.first_lines(reader.candidates(text, unranked=True), text, most)
    return lines, "" if lines else reader.note(found=False)


def find_users(services: Services, name: str, most: int, besides: Collection[str]) -> list[Line]:
    """Give the first line with a name in each of so many files: source, tests, then the rest."""
    reader = _Reader(services)
    paths = [path for path in reader.candidates(name) if path not in besides]
    # Each is a pass of its own, since of a common name's many files only the first few are judged.
    source = (path for path in paths if is_code(path) and role(path) == "source")
    code = (path for path in paths if is_code(path) and role(path) != "source")
    rest = (path for path in paths if not is_code(path))
    return reader.first_lines(itertools.chain(source, code, rest), name, most)


class _Reader:
    """Reads files for one search, and counts those that it cannot."""

    def __init__(self, services: Services) -> None:
        index = open_index(services)
        self._listing, _, self._sieve, self.results = _searched(index)
        self._check_cancelled: Callable[[], None] = services.check_cancelled
        self._root = index.project.root
        self._files, self._room = Files(self._root), MAX_LARGE_BYTES
        self._skipped: dict[str, list[str]] = collections.defaultdict(list)

    def candidates(self, text: str, *, word: bool = True, unranked: bool = False) -> list[str]:
        """Give the files that may hold the text."""
        needle = text.encode(errors="replace")
        # Unless the text is a whole word, its first and last words may be parts of longer ones.
        words = words_of(needle) if word else words_of(needle) - _ends(needle)
        return self._sieve.candidates(words, unranked=unranked)

    def lines(self, path: str, text: str, *, word: bool = True) -> Iterator[Line]:
        """Give the lines of one file that hold the text."""
        self._check_cancelled()
        content = self._read(path)
        if "\n" in text:
            content = content.replace(b"\r\n", b"\n")
        if not text.isascii() and encoding_fault(content):
            self._skipped["not in UTF-8"].append(path)
        return _lines(path, content, text.encode(errors="replace"), word=word)

    def first_lines(self, paths: Iterable[str], text: str, most: int) -> list[Line]:
        """Give the first such line of each file, until there are enough."""
        firsts = (next(self.lines(path, text), None) for path in paths)
        return list(itertools.islice(filter(None, firsts), most))

    def note(self, *, found: bool) -> str:
        """Binary files and links are worth a word only when nothing was found."""
        skipped = {cause: list(paths) for cause, paths in self._sieve.skipped.items()}
        for cause, paths in self._skipped.items():
            skipped.setdefault(cause, []).extend(paths)
        minor = _counted_only(skipped.pop(BINARY, ()), skipped.pop(_LINK, ()))
        parts = [*_named(skipped), *([] if found else minor)]
        unsearched = f"Not searched: {'; '.join(parts)}." if parts else ""
        return " ".join(filter(None, [unsearched, self._listing.note()]))

    def _read(self, path: str) -> bytes:
        size = self._listing.files[path][0]
        if size > MAX_SOURCE_BYTES:
            if is_binary(self._files.read(path, size=HEAD_BYTES) or b""):
                return self._skip(BINARY, path)
            if size > min(MAX_FILE_BYTES, self._room):
                return self._skip("too large", path)
            self._room -= size
        content = self._files.read(path, size=MAX_FILE_BYTES)
        if content is None:
            return self._skip(_LINK if is_link(self._root / path) else "that cannot be read", path)
        return self._skip(BINARY, path) if is_binary(content) else content

    def _skip(self, cause: str, path: str) -> bytes:
        self._skipped[cause].append(path)
        return b""


def _named(skipped: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for cause, paths in sorted(skipped.items()):
        names = ", ".join([*sorted(paths)[:_NAMED], *(["…"] if len(paths) > _NAMED else [])])
        yield f"{counted(len(paths), 'file')} {cause} ({names})"


def _counted_only(binary: Sequence[str], links: Sequence[str]) -> Iterable[str]:
    counts = {"binary file": len(binary), "link": len(links)}
    return [counted(count, noun) for noun, count in counts.items() if count]


def _ends(needle: bytes) -> set[bytes]:
    """Give the words that touch either end of some text."""
    return {w for w in words_of(needle) if needle.startswith(w) or needle.endswith(w)}


def _lines(path: str, content: bytes, needle: bytes, *, word: bool) -> Iterator[Line]:
    at = content.find(needle)
    if at >= 0 and b"PRIVATE KEY" in content:
        # No line inside a key tells by itself that it is one.
        content = redact(content.decode(errors="replace")).encode()
        at = content.find(needle)
    line, counted_to, size, find = 1, 0, len(needle), content.find
    while at >= 0:
        if word and not _stands_alone(content, at, at + size):
            at = find(needle, at + 1)
            continue
        start, end = content.rfind(b"\n", 0, at) + 1, find(b"\n", at + 1)
        end = len(content) if end < 0 else end
        line, counted_to = line + content.count(b"\n", counted_to, start), start
        yield tuple.__new__(Line, (path, line, excerpt(content, start, end, at)))
        at = find(needle, end + 1)


def _stands_alone(content: bytes, start: int, end: int) -> bool:
    """Whether no letter, digit, `_` or `$` touches a range of a UTF-8 text."""
    before = content[start - 1] if start else 32
    after = content[end] if end < len(content) else 32
    if before in _WORD_BYTES or after in _WORD_BYTES:
        return False
    if before < 128 and after < 128:
        return True
    left = content[max(start - 4, 0) : start].decode(errors="replace")[-1:]
    right = content[end : end + 4].decode(errors="replace")[:1]
    return not left.isalnum() and not right.isalnum()
