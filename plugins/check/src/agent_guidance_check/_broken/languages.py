"""What the check must know of languages: how strictly each holds a program to its definitions."""

from __future__ import annotations

import re

from agent_guidance_code import Symbol, family_of

from .._change import Version

SCRIPTS = frozenset({"javascript", "vue", "svelte", "astro"})
"""A call may pass any number of arguments."""
TAKES_EXTRA_ARGUMENTS = SCRIPTS | {"php"}
DYNAMIC = SCRIPTS | {"python", "notebook", "php", "ruby", "lua"}
"""An object may get members that its class does not declare."""
DECLARES_EVERYTHING = frozenset({"go", "java"})
"""Neither a string nor a macro can define a name."""
IMPLEMENTS_EXACTLY = frozenset({"csharp", "go", "java", "kotlin", "rust"})
"""An implementation must have as many parameters as the abstract method."""
FIELDS_APART = frozenset({"java", "kotlin", "php", "rust"})
"""A field and a method may share a name."""
CONSTRUCTORS = "__init__", "constructor", "__construct"

_BLOCK = re.compile(rb"(?:pub |unsafe ){0,2}+(?:impl|trait)\b")
_ABSTRACT = re.compile(rb"(?m)^(?:\w++ ){0,3}abstract |^@(?:abc\.)?abstractmethod")
_COMMENT = re.compile(rb"//|/\*|\*(?!\w)|#(?![\w\[])|--\s")


def is_comment(line: bytes) -> bool:
    """Whether a line, without its indentation, starts as a comment does in some language."""
    return bool(_COMMENT.match(line))


def is_inherent(version: Version, symbol: Symbol) -> bool:
    """Whether a Rust method stands in a plain `impl`, so that it is no trait's."""
    if version.facts.language != "rust":
        return False
    above = reversed(version.lines[: symbol.line])
    header = next((line for line in above if _BLOCK.match(line)), b"trait")
    return header.startswith(b"impl") and b" for " not in header and header.endswith(b"{")


def is_marked_override(version: Version, symbol: Symbol) -> bool:
    """Whether a method says that it replaces one of a base."""
    head = version.text(symbol.first_line, symbol.head_line)
    return b"@Override" in head or b"override " in head


def is_abstract(path: str, version: Version, symbol: Symbol) -> bool:
    """Whether a method must be implemented: it says so, or is only a signature."""
    if _ABSTRACT.search(version.text(symbol.first_line, symbol.line)):
        return True
    text = version.text(symbol.line, symbol.end_line).replace(b"interface{}", b"")
    is_bare = not any(mark in text for mark in (b"{", b"=", b"?(", b"?<"))
    return is_bare and family_of(path) != "python"


def same_family(path: str, other: str) -> bool:
    """Whether the code in one file can refer to that in another."""
    return family_of(path) == family_of(other)
