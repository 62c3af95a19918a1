"""Cuts Markdown into kg/1 fragments."""

from __future__ import annotations

import re
from typing import Any

PREAMBLE = "_preamble"
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")


def front_matter(text: str) -> tuple[str, str]:
    """Split a document into its YAML front matter, if any, and the rest."""
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def lines_of(text: str) -> list[str]:
    """Split at line feeds alone, as editors count lines, keeping the ends."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def fragments(text: str) -> list[dict[str, Any]]:
    """Give a fragment for each heading outside code fences, and one for the leading text."""
    lines = lines_of(text)
    skipped = len(lines) - len(lines_of(front_matter(text)[1]))
    starts = [
        (number, found)
        for number, (line, fenced) in enumerate(zip(lines, _fenced(lines), strict=True))
        if number >= skipped and not fenced and (found := _HEADING.match(line))
    ]
    ends = [number for number, _ in starts] + [len(lines)]
    made = []
    if (leading := "".join(lines[: ends[0]])).strip():
        made.append({"anchor": PREAMBLE, "text": leading, "span": f"lines 1-{ends[0]}"})
    taken = {PREAMBLE: 0}
    above: list[dict[str, Any]] = []
    for (start, found), end in zip(starts, ends[1:], strict=True):
        title, level = _title(found[2]), len(found[1])
        fragment: dict[str, Any] = {
            "anchor": unique(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"), taken),
            "title": title,
            "level": level,
            "text": "".join(lines[start:end]),
            "span": f"lines {start + 1}-{end}",
        }
        above = [each for each in above if each["level"] < level]
        if above:
            fragment["parent"] = above[-1]["anchor"]
        above.append(fragment)
        made.append(fragment)
    return made


def unique(anchor: str, taken: dict[str, int]) -> str:
    """Number an anchor that is taken, and take it."""
    base = anchor = anchor or "section"
    while anchor in taken:
        taken[base] += 1
        anchor = f"{base}-{taken[base]}"
    taken[anchor] = 0
    return anchor


def prose(text: str) -> str:
    """Drop fenced code."""
    if "```" not in text and "~~~" not in text:
        return text
    lines = lines_of(text)
    return "".join(line for line, fenced in zip(lines, _fenced(lines), strict=True) if not fenced)


def _title(written: str) -> str:
    title = written.rstrip()
    bare = title.rstrip("#")
    return bare.rstrip() if bare.endswith((" ", "\t")) else title


def _fenced(lines: list[str]) -> list[bool]:
    marks, opening = [], ""
    for line in lines:
        fence = _FENCE.match(line)
        marks.append(bool(opening or fence))
        if fence and not opening:
            opening = fence[1]
        elif fence and fence[1].startswith(opening) and line.strip() == fence[1]:
            opening = ""
    return marks
