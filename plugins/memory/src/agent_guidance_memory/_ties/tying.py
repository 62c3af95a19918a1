"""Makes the ties between a memory's words and the code."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Iterator
from datetime import datetime

import attrs
from agent_guidance import RecordFormat

from .mentions import is_identifier
from .trees import Tree

COLLECTION = "ties"
_SAMPLED_LINES = 24
_MOST_NAMESAKES = 3
_NOT_WORDS = re.compile(rb"[^\w\x80-\xff\n]+")


@attrs.frozen
class Tie:
    """A file, folder or symbol that a memory names, as it was when the memory was written.

    Attributes:
        mention: The memory's word for it.
        path: A folder's ends with a slash.
        symbol: Its qualified name within the file; empty for a whole file or folder.
        lines: A sample of hashes of its lines, which tells how much of it is left.
    """

    mention: str
    path: str
    symbol: str = ""
    lines: str = ""

    @property
    def subject(self) -> str:
        """What it is tied to, such as "Cart.total in shop/cart.py"."""
        return f"{self.symbol} in {self.path}" if self.symbol else self.path

    def share_left_in(self, source: bytes) -> float:
        """Give the share of its lines that a text still has."""
        sample = self.lines.split()
        return len(_line_hashes(source).intersection(sample)) / len(sample) if sample else 1.0


@attrs.frozen
class Ties:
    """All ties of one memory, stored beside it under the same id.

    Attributes:
        written_at: They hold for the memory as it was written then.
        with_symbols: Symbols were looked for, which takes the `code` plugin.
    """

    written_at: datetime
    with_symbols: bool
    ties: tuple[Tie, ...] = ()


RECORDS = RecordFormat(Ties, camel_case=True)


def tie(mentions: Collection[str], tree: Tree) -> Iterator[Tie]:
    """Tie each mention that clearly means one file, folder or symbol of the tree."""
    paths = {mention: _path(mention, tree) for mention in mentions}
    for mention, path in paths.items():
        if path:
            yield Tie(mention, path, lines="" if path.endswith("/") else _sample(tree.read(path)))
        elif is_identifier(mention):
            found = tree.find(mention)
            found = [each for each in found if each[0] in paths.values()] or found
            for file, symbol in found if len(found) <= _MOST_NAMESAKES else ():
                yield Tie(mention, file, symbol, _sample(tree.definitions_in(file)[symbol]))


def _path(mention: str, tree: Tree) -> str | None:
    mention = mention.removeprefix(f"{tree.project.root.as_posix()}/")
    if mention in tree.files:
        return mention
    if "/" in mention and tree.has_folder(folder := mention.rstrip("/") + "/"):
        return folder
    if "." not in mention:
        return None
    ending = f"/{mention}"
    matches = [path for path in tree.files if path.endswith(ending)]
    return matches[0] if len(matches) == 1 else None


def _sample(source: bytes) -> str:
    """The lowest hashes are a random sample that is the same on every machine."""
    return " ".join(sorted(_line_hashes(source))[:_SAMPLED_LINES])


def _line_hashes(source: bytes) -> set[str]:
    """Spacing, quotes, punctuation and line ends do not count, so a formatter changes little."""
    lines = _NOT_WORDS.sub(b"", source.removeprefix(b"\xef\xbb\xbf")).split()
    return {f"{zlib.crc32(line):08x}" for line in lines}
