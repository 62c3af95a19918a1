"""What the index remembers of each file, so that it reads and parses only those that changed."""

from __future__ import annotations

from typing import NamedTuple

from .._facts import Facts
from .._languages import MAX_SOURCE_BYTES
from .caches import Caches
from .contents import ContentCache, digest_of
from .files import Files
from .graph import Entry
from .text import BINARY, HEAD_BYTES, HUGE, encoding_fault, is_binary, unfit
from .words import word_filter

UNREADABLE = "a link, or unreadable"
_UNFILTERED = UNREADABLE, BINARY, HUGE


class Known(NamedTuple):
    """What the index holds of a file.

    Attributes:
        stamp: The listing's stamp when the file was read; empty if it must be read again.
        words: Its word filter; empty if it has none.
    """

    stamp: tuple[int, ...]
    digest: str = ""
    problem: str = ""
    words: bytes = b""

    @property
    def stamp_text(self) -> str:
        """The stamp as the graph stores it."""
        return " ".join(map(str, self.stamp))

    def entry(self, path: str, content: bytes, dumped: bytes | None) -> Entry:
        """Give what the graph is to store of the file."""
        lines = content.count(b"\n") + (content[-1:] not in b"\n")
        entry = Entry(path, self.stamp_text, self.digest, lines, self.problem)
        if dumped is None:
            return entry
        facts = Facts.load(dumped)
        return entry._replace(problem=entry.problem or facts.problem, facts=facts, dumped=dumped)


def filter_key(digest: str) -> str:
    """Give the key of a content's word filter in the `ContentCache`."""
    return f"words-2 {digest}"


def recall(caches: Caches, contents: ContentCache) -> tuple[str, dict[str, Known], list[str]]:
    """Give the graph's mark, what is known of each file, and the files that the graph has.

    What the graph and both search indexes agree on is trusted. The rest gets an empty stamp.
    """
    with caches.graph.database.read():
        mark = caches.graph.mark
        rows = caches.graph.rows("SELECT path, stamp, digest, lines, problem FROM files")
    chunked, summed = caches.chunks.versions(), caches.files.versions()
    filters = contents.get([filter_key(row[2]) for row in rows])
    known = dict.fromkeys([*chunked, *summed], Known(()))
    for path, stamp, digest, lines, problem in rows:
        words = filters.get(filter_key(digest), b"")
        if lines and not chunked.get(path) == summed.get(path) == digest:
            known[path] = Known(())
        elif words or problem in _UNFILTERED:
            known[path] = Known(tuple(map(int, stamp.split())), digest, problem, words)
        else:
            known[path] = Known((), digest, problem)
    return mark, known, [row[0] for row in rows]


def examine(
    files: Files, path: str, stamp: tuple[int, ...], old: Known | None
) -> tuple[Known, bytes | None]:
    """Read a file. If its content is new, also give what there is to parse and rank of it."""
    huge = stamp[0] > MAX_SOURCE_BYTES
    content = files.read(path, size=HEAD_BYTES if huge else MAX_SOURCE_BYTES + 1)
    if content is None or huge:
        problem = UNREADABLE if content is None else BINARY if is_binary(content) else HUGE
        return Known(stamp, problem, problem), None if old and old.digest == problem else b""
    digest = digest_of(content)
    if old and old.digest == digest and (old.words or old.problem in _UNFILTERED):
        return old._replace(stamp=stamp), None
    problem = unfit(content)
    words = b"" if problem in _UNFILTERED else word_filter(content)
    known = Known(stamp, digest, problem or encoding_fault(content), words)
    if old and old.digest == digest:
        return known, None
    return known, b"" if problem else content
