"""What the search service is told of a file: its chunks, its definitions and a summary."""

from __future__ import annotations

import bisect
import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence

from agent_guidance_search import Document

from .._facts import CALLABLES, Facts, Symbol, last_part
from .files import is_code, role

# Definitions share the index of chunks, under this tag and with fields that `search` leaves out.
DEFINITION = "definition"
CHUNK_FIELDS = {"text": 1.0, "names": 0.3, "path": 0.3, "body": 0.0, "name": 0.0, "owner": 0.0}
FILE_FIELDS = {"stem": 2.0, "folder": 0.5, "names": 0.5, "docs": 0.5}
ROLE_WEIGHTS = {"source": 1.0, "aside": 0.5, "prose": 0.5, "other": 0.5, "test": 0.3, "data": 0.2}
_CHUNK_BYTES = {"source": 750, "aside": 750, "test": 1_500, "prose": 2_000, "other": 2_000}
# Lock files, tables and translations have more distinct words than all the rest together.
DATA_BYTES = 500
_PASSAGE_CHARACTERS = 400
# A longer function, such as one that wraps a whole script, is split into those inside it.
_LONGEST_FUNCTION = 300
# Like those of test files, the definitions in a module of tests, as Rust has, are left out.
_INLINE_TESTS = re.compile(r"(?:^|\.)tests(?:\.|$)")


def stem(path: str) -> str:
    """Give what a file is named after: its folder, if it is that folder's index."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return posixpath.basename(folder) if name in ("__init__", "index", "mod") else name


def chunks(path: str, digest: str, content: bytes, facts: Facts | None) -> Iterator[Document]:
    """Cut a file where definitions start. A chunk's data is its first line and its bytes' range."""
    kind = role(path)
    size = _CHUNK_BYTES.get(kind, DATA_BYTES)
    content = content[:DATA_BYTES] if kind == "data" else content
    symbols = sorted(facts.symbols, key=lambda each: each.first_line) if facts else []
    starts = [each.first_line for each in symbols]
    line = 1
    for start, end in itertools.pairwise(_cuts(content, starts, size)):
        following = line + content.count(b"\n", start, end)
        low = bisect.bisect_left(starts, line)
        high = bisect.bisect_left(starts, following + (end == len(content)))
        fields = {
            "text": content[start:end].decode(errors="replace"),
            "names": " ".join(each.name for each in symbols[low:high]),
            "path": stem(path),
        }
        data = [line, start, end]
        yield Document(
            f"{path}:{start}",
            fields,
            tags=[kind],
            source=path,
            version=digest,
            boost=ROLE_WEIGHTS[kind],
            data=data,
        )
        line = following
    if symbols and kind in ("source", "aside"):
        yield from _definitions(path, digest, content, symbols)


def _definitions(
    path: str, digest: str, content: bytes, symbols: Sequence[Symbol]
) -> Iterator[Document]:
    """Give each definition's own text: a function's with all inside it, a type's without members.

    A document's data is the name, the kind, the line of the name and the last line.
    """
    outer, end = [], 0
    for each in symbols:
        if each.line > end:
            outer.append(each)
            if each.kind in CALLABLES and each.end_line - each.line < _LONGEST_FUNCTION:
                end = each.end_line
    lines = content.decode(errors="replace").split("\n")
    for each in reversed(outer):
        span = slice(each.first_line - 1, each.end_line)
        body, lines[span] = " ".join(lines[span]), [""] * len(lines[span])
        owner, _, name = each.name.rpartition(".")
        if _INLINE_TESTS.search(each.name):
            continue
        yield Document(
            f"{path}:{each.line}:{each.name}",
            {"body": body, "name": name, "owner": owner},
            tags=[DEFINITION],
            source=path,
            version=digest,
            data=[each.name, each.kind, each.line, each.end_line],
        )


def _cuts(content: bytes, lines: Sequence[int], size: int) -> Iterator[int]:
    preferred: list[int] = []
    if lines:
        lengths = list(itertools.accumulate(map(len, content.split(b"\n")), initial=0))
        preferred = [lengths[line - 1] + line - 1 for line in lines if line < len(lengths)]
    start = 0
    while len(content) - start > size * 3 // 2:
        yield start
        near = bisect.bisect_left(preferred, start + size * 2 // 3)
        if near < len(preferred) and preferred[near] < start + 2 * size:
            start = preferred[near]
        else:
            blank = content.find(b"\n\n", start + size, start + 2 * size) + 1
            start = (blank or content.find(b"\n", start + size)) + 1 or len(content)
    if start < len(content):
        yield start
    yield len(content)


def summary(path: str, digest: str, facts: Facts | None) -> Document:
    """Describe a file by its path, its definitions and their documentation."""
    symbols = facts.symbols if facts else ()
    fields = {
        "stem": stem(path),
        "folder": posixpath.dirname(path),
        "names": " ".join(last_part(each.name) for each in symbols),
        "docs": " ".join([facts.doc if facts else "", *(each.doc for each in symbols)]),
    }
    kind = role(path)
    passage = _passage(path, facts) if facts and kind == "source" and is_code(path) else ""
    return Document(
        path, fields, passage=passage, tags=[kind], version=digest, boost=ROLE_WEIGHTS[kind]
    )


def _passage(path: str, facts: Facts) -> str:
    def extent(symbol: Symbol) -> int:
        return symbol.line - symbol.end_line

    largest = sorted(facts.symbols, key=extent)[:20]
    doc = facts.doc or next((each.doc for each in largest[:2] if each.doc), "")
    names = ", ".join(dict.fromkeys(last_part(each.name) for each in largest))
    tail = "/".join(path.split("/")[-3:])
    return f"{tail}: {doc[:160]} {names}"[:_PASSAGE_CHARACTERS] if doc or names else ""
