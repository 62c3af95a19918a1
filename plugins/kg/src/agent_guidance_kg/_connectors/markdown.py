"""Cuts Markdown into kg/1 fragments: one for each `#` heading, with the text below it."""

from __future__ import annotations

import functools
import itertools
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

PREAMBLE = "_preamble"
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)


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
        (skipped + token.map[0], len(token.markup), content.content)
        for token, content in itertools.pairwise(_blocks("".join(lines[skipped:])))
        if token.type == "heading_open" and token.map and token.level == 0 and content.content
    ]
    ends = [number for number, _, _ in starts] + [len(lines)]
    made = []
    if (leading := "".join(lines[: ends[0]])).strip():
        made.append({"anchor": PREAMBLE, "text": leading, "span": f"lines 1-{ends[0]}"})
    taken = {PREAMBLE: 0}
    above: list[dict[str, Any]] = []
    for (start, level, title), end in zip(starts, ends[1:], strict=True):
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
    for token in reversed(_blocks(text)):
        if token.type == "fence" and token.map:
            del lines[token.map[0] : token.map[1]]
    return "".join(lines)


def _blocks(text: str) -> list[Token]:
    # The parser would count a lone carriage return as a line, and `lines_of` does not.
    return _parser().parse(text.replace("\r", " "))


@functools.cache
def _parser() -> MarkdownIt:
    """Give a parser of blocks alone, which is several times faster than a whole one."""
    from markdown_it import MarkdownIt

    blocks = ["heading", "fence", "code", "list", "blockquote", "html_block"]
    return MarkdownIt("zero", {"html": True}).enable(blocks).disable(["inline", "text_join"])
