"""Loads grammars and compiles queries, each once in a process."""

from __future__ import annotations

import functools
import importlib
from pathlib import Path

import tree_sitter

from .syntax import UnreadableError

_DEEPEST = 500
Captures = dict[str, list[tree_sitter.Node]]


@functools.cache
def _grammar(name: str) -> tree_sitter.Language:
    module, function = name.split(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@functools.cache
def parser(grammar: str) -> tree_sitter.Parser:
    """Give the parser of a grammar, which is named as `module:function`."""
    return tree_sitter.Parser(_grammar(grammar))


@functools.cache
def query(grammar: str, files: tuple[Path, ...]) -> tree_sitter.Query:
    """Give the query that some files make up."""
    try:
        text = "".join(each.read_text("utf-8") for each in files)
        return tree_sitter.Query(_grammar(grammar), text)
    except (OSError, tree_sitter.QueryError) as error:
        raise UnreadableError(f"not parsed, because {files[-1].name} is faulty: {error}") from None


def matches(compiled: tree_sitter.Query, root: tree_sitter.Node) -> list[tuple[int, Captures]]:
    """Give the number of the pattern and the captures of each match."""
    cursor = tree_sitter.QueryCursor(compiled)
    # Its time grows with the square of the depth. What lies deeper is still found as text.
    cursor.set_max_start_depth(_DEEPEST)
    return cursor.matches(root)


def is_too_deep(root: tree_sitter.Node) -> bool:
    """Whether a tree has nodes that `matches` does not reach."""
    level = [root]
    for left in range(_DEEPEST, -1, -1):
        level = [each for node in level for each in node.children if each.descendant_count > left]
        if not level:
            return False
    return True
