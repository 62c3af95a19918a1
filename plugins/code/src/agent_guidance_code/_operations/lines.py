"""Single lines of files, and how replies show them: shortened, and with secrets redacted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from agent_guidance_search import terms

from .replies import redact_excerpt

_SNIPPET = 160
# Redaction needs to see a secret whole, with the name before it.
_CONTEXT_BYTES = 2_000


class Line(NamedTuple):
    """A line of a file.

    Attributes:
        raw: Its bytes; of a very long line, those around the match. It may hold a secret, so show
            `text`. If it gives a value to a name on the line above, that line comes first.
    """

    path: str
    line: int
    raw: bytes

    @property
    def text(self) -> str:
        """The line as a reply shows it. For many lines, `snippets` is quicker."""
        return snippets([self])[0]


def excerpt(content: bytes, start: int, end: int, at: int) -> bytes:
    """Give `Line.raw` for the line from `start` to `end`, in which `at` is the place to show."""
    if end - start > 2 * _CONTEXT_BYTES:
        return content[max(start, at - _CONTEXT_BYTES) : min(end, at + _CONTEXT_BYTES)]
    raw = content[start:end]
    if start and b"value:" in raw:
        above = content[max(start - _CONTEXT_BYTES, 0) : start - 1].rpartition(b"\n")[2]
        return above + b"\n" + raw
    return raw


def snippets(lines: Sequence[Line], around: str = "") -> list[str]:
    """Give each line as a reply shows it. A long one is cut to the part that holds `around`."""
    joined = b"\n".join([line.raw for line in lines]).decode(errors="replace")
    texts, shown, place = redact_excerpt(joined).split("\n"), [], -1
    for line in lines:
        place += 1 + line.raw.count(b"\n")
        text = texts[place].strip().removeprefix("\ufeff")
        if len(text) > _SNIPPET:
            start = max(0, text.find(around) - _SNIPPET // 3)
            before, after = "…" if start else "", "…" if start + _SNIPPET < len(text) else ""
            text = before + text[start : start + _SNIPPET] + after
        shown.append(text)
    return shown


def stems(query: str) -> list[bytes]:
    """Give what a line in lower case holds if it has a word of the query."""
    found = (term.removesuffix("i") if len(term) > 4 else term for term in terms(query[:2_000]))
    return [term.encode() for term in dict.fromkeys(found) if len(term) > 1][:24]


def best_line(
    path: str, content: bytes, wanted: Sequence[bytes], start: int = 0, end: int | None = None
) -> Line:
    """Give the line with most of the stems, within a range of a file's content."""
    lowered = content[start:end].lower()
    scores: dict[int, float] = {}
    places: dict[int, int] = {}
    for each in wanted:
        at, weight = lowered.find(each), len(each) / math.sqrt(lowered.count(each) or 1)
        while at >= 0:
            first, last = lowered.rfind(b"\n", 0, at) + 1, lowered.find(b"\n", at)
            scores[first] = scores.get(first, 0) + weight
            places.setdefault(first, at)
            at = lowered.find(each, last) if last >= 0 else -1
    first = max(scores, key=lambda first: (scores[first], -first), default=0)
    at, first = start + places.get(first, 0), start + first
    last = content.find(b"\n", first)
    raw = excerpt(content, first, last if last >= 0 else len(content), at)
    return Line(path, content.count(b"\n", 0, first) + 1, raw)
