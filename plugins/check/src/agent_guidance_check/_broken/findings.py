"""Runs every search for what a change left behind, and keeps one finding for each line."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from agent_guidance import counted

from .._change import Change
from .imports import find_early_imports, find_lost_imports
from .leftovers import find_leftovers
from .removals import find_removals
from .signatures import find_misfits
from .text import TextSearch
from .values import Finding, Findings
from .worlds import Worlds

if TYPE_CHECKING:
    from agent_guidance_code import IndexedCode

_LEVELS = "broken", "possible", "named"
_NAMED = 3
_NO_CODE = frozenset(
    [
        ".md",
        ".mdc",
        ".mdx",
        ".rst",
        ".txt",
        ".adoc",
        ".json",
        ".yaml",
        ".yml",
        ".toml",
        ".ini",
        ".cfg",
        ".conf",
        ".lock",
        ".sum",
        ".xml",
        ".csv",
        ".po",
        ".css",
        ".scss",
        ".html",
        ".svg",
        ".png",
        ".jpg",
        ".jpeg",
        ".gif",
        ".ico",
        ".pdf",
        ".snap",
        ".properties",
        ".in",
    ]
)


def find_broken(
    change: Change, index: IndexedCode, check_cancelled: Callable[[], None], *, text: bool = True
) -> Findings:
    """Examine a change. Without `text`, search only parsed code, which has all that is certain."""
    worlds, removals = Worlds(change, index, check_cancelled), find_removals(change)
    search = TextSearch(worlds)
    found = [
        *find_leftovers(removals, worlds),
        *find_misfits(removals, worlds),
        *find_lost_imports(worlds),
        *find_early_imports(worlds),
    ]
    if text:
        found += [*search.names(removals), *search.paths()]
    by_line: dict[tuple[str, int], Finding] = {}
    for each in sorted(found, key=lambda each: _LEVELS.index(each.level)):
        by_line.setdefault(each[:2], each)
    broken, possible, named = (
        sorted(each for each in by_line.values() if each.level == level) for level in _LEVELS
    )
    return Findings(broken, possible, named, [*_unchecked(change), *sorted(search.notes - {""})])


def _unchecked(change: Change) -> Iterator[str]:
    """Say which of the changed files could not be read as code."""
    unknown, faulty = [], []
    for path, file in change.files.items():
        old, new = file.old.facts, file.new.facts
        suffix = posixpath.splitext(path)[1].lower()
        if not old.language and not new.language and suffix and suffix not in _NO_CODE:
            unknown.append(path)
        elif problem := new.problem or old.problem:
            faulty.append(f"{path}: {problem}")
    for names, what in (
        (unknown, "Not checked, for want of a parser"),
        (faulty, "Checked in part"),
    ):
        if names:
            more = (
                f"; and {counted(len(names) - _NAMED, 'more file')}" if len(names) > _NAMED else ""
            )
            yield f"{what}: {'; '.join(names[:_NAMED])}{more}."
