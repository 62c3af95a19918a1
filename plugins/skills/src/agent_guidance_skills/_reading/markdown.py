"""The structure of a skill's text."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")


def blocks(text: str) -> list[Token]:
    """Parse a text as far as its blocks. A token's `map` counts lines of `text.split("\\n")`."""
    return _parser().parse(text)


def opening(text: str) -> tuple[str, str]:
    """Give the first top-level heading, and the first paragraph that is no image or link."""
    heading = paragraph = ""
    for token, inner in itertools.pairwise(blocks(text)):
        if token.type == "heading_open" and token.tag == "h1":
            heading = heading or inner.content
        elif token.type == "paragraph_open" and not token.level and inner.content[:1] not in "![<":
            paragraph = paragraph or inner.content
    return heading, paragraph


@functools.lru_cache(64)
def sections(text: str) -> Sequence[str]:
    """Cut a text before each heading of the first three levels."""
    lines = text.split("\n")
    starts = [
        token.map[0]
        for token in blocks(text)
        if token.type == "heading_open" and token.tag <= "h3" and token.map and not token.level
    ]
    parts = ("\n".join(lines[a:b]).strip() for a, b in itertools.pairwise([0, *starts, len(lines)]))
    return list(filter(None, parts))


@functools.lru_cache(256)
def code_blocks(text: str) -> Sequence[tuple[str, range]]:
    """Give each fenced block's language, in lowercase, and the numbers of its lines."""
    return [
        (language_of(token), range(*token.map))
        for token in blocks(text)
        if token.type == "fence" and token.map
    ]


def language_of(fence: Token) -> str:
    """Give the language that a fenced block names, without the options that may follow it."""
    return next(iter(fence.info.lower().replace(",", " ").replace("{", " ").split()), "")
