"""Searches that read the files themselves: for exact text, and while there is no index."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agent_guidance import redact
from agent_guidance_search import terms

from .._index.files import Files, role, scan_order
from .._index.text import unfit
from .replies import redact_excerpt

SCANNED_FILES = 400
_ALWAYS_SCANNED = 100
_SNIPPET = 160


class Line(NamedTuple):
    """A line of a file, shortened and with tokens redacted."""

    path: str
    line: int
    snippet: str


def snippet(raw: bytes, around: bytes = b"") -> str:
    """Give a line as a reply shows it."""
    text = redact_excerpt(raw.decode("utf-8-sig", "replace")).strip()
    if len(text) <= _SNIPPET:
        return text
    start = max(0, text.find(around.decode(errors="replace")) - _SNIPPET // 3)
    return "…" * bool(start) + text[start : start + _SNIPPET] + "…" * (start + _SNIPPET < len(text))


def find_text(files: Files, paths: Iterable[str], text: str, *, word: bool) -> Iterator[Line]:
    """Give each line that holds the text, as a whole word if asked."""
    needle = text.encode(errors="replace")
    edges = re.compile(rf"(?<![\w$]){re.escape(text)}(?![\w$])") if word else None
    for path in paths:
        content = files.read(path) or b""
        at = content.find(needle)
        if at < 0 or unfit(content):
            continue
        if b"PRIVATE KEY" in content:
            content = redact(content.decode(errors="replace")).encode()
            at = content.find(needle)
        line, counted = 1, 0
        while at >= 0:
            start, end = content.rfind(b"\n", 0, at) + 1, content.find(b"\n", at)
            raw = content[start : end if end >= 0 else None]
            line, counted = line + content.count(b"\n", counted, start), start
            if not edges or edges.search(raw.decode(errors="replace")):
                yield Line(path, line, snippet(raw, needle))
            at = content.find(needle, end + 1) if end >= 0 else -1


def stems(query: str) -> list[bytes]:
    """Give what a line in lower case holds if it has a word of the query."""
    found = (term.removesuffix("i") if len(term) > 4 else term for term in terms(query[:2_000]))
    return [term.encode() for term in dict.fromkeys(found) if len(term) > 1][:24]


def best_line(content: bytes, wanted: list[bytes]) -> tuple[int, bytes]:
    """Give the offset, in lines, and the text of the line with most of the stems."""
    lowered = content.lower()
    scores: dict[int, float] = {}
    for each in wanted:
        at, weight = lowered.find(each), len(each) / math.sqrt(lowered.count(each) or 1)
        while at >= 0:
            start, end = lowered.rfind(b"\n", 0, at) + 1, lowered.find(b"\n", at)
            scores[start] = scores.get(start, 0) + weight
            at = lowered.find(each, end) if end >= 0 else -1
    start = max(scores, key=lambda start: (scores[start], -start), default=0)
    return content.count(b"\n", 0, start), content[start:].partition(b"\n")[0]


def scan(files: Files, paths: Iterable[str], query: str, deadline: float) -> tuple[list[Line], int]:
    """Rank some files by the query's words; give their best lines, and how many were read.

    Within each tier of `scan_order`, and ahead of other source, come paths that hold a word.
    """
    wanted = stems(query)
    words = [each.decode() for each in wanted]

    def in_path(path: str) -> int:
        return sum(word in path.lower() for word in words)

    def order(path: str) -> tuple[int, int, int, str]:
        tier, depth = scan_order(path)
        return tier, -in_path(path), depth, path

    counts: dict[str, tuple[list[int], int]] = {}
    for path in sorted(paths, key=order)[:SCANNED_FILES]:
        if len(counts) >= _ALWAYS_SCANNED and time.monotonic() > deadline:
            break
        content = (files.read(path) or b"").lower()
        counts[path] = [0 if unfit(content) else content.count(w) for w in wanted], len(content)
    holders = [sum(bool(found[n]) for found, _ in counts.values()) for n in range(len(wanted))]
    rarity = [math.log1p(len(counts) / (each or 1)) for each in holders]

    def score(path: str) -> float:
        found, size = counts[path]
        text = sum(r * n / (n + 1 + size / 10_000) for r, n in zip(rarity, found, strict=True))
        return text * (1 + in_path(path) / 2) * (1 if role(path) == "source" else 0.5)

    lines = []
    for path in sorted(filter(score, counts), key=score, reverse=True)[:30]:
        offset, raw = best_line(files.read(path) or b"", wanted)
        lines.append(Line(path, offset + 1, snippet(raw)))
    return lines, len(counts)
