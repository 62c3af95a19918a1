"""Runs every search for what a change left behind, and keeps one finding for each line."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING

from agent_guidance import counted

from .._change import Change
from .contracts import find_unimplemented
from .imports import find_early_imports, find_lost_imports, find_unexported
from .languages import same_family
from .leftovers import find_leftovers
from .modules import across_modules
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
        *find_unimplemented(removals, worlds),
        *find_misfits(removals, worlds),
        *find_lost_imports(worlds),
        *find_early_imports(worlds),
        *find_unexported(worlds),
    ]
    found = [across_modules(each, worlds) for each in found]
    if text:
        found += [*search.names(removals), *search.paths()]
    by_line: dict[tuple[str, int], Finding] = {}
    for each in sorted(found, key=lambda each: _LEVELS.index(each.level)):
        by_line.setdefault(each[:2], each)
    broken, possible, named = (
        sorted(each for each in by_line.values() if each.level == level) for level in _LEVELS
    )
    notes = [*_unchecked(change), _unjudged(worlds, by_line) if text else "", search.note]
    return Findings(broken, possible, named, [each for each in notes if each])


def _unjudged(worlds: Worlds, listed: Collection[tuple[str, int]]) -> str:
    """Count the lines that use a changed method's name, where it could as well be another's."""
    counts = {}
    for cause, word, is_private in sorted(worlds.shared_names):
        lines = worlds.index.unresolved(word).difference(listed)
        lines = {each for each in lines if each[0] == cause or not is_private}
        if count := sum(same_family(path, cause) for path, _ in lines):
            counts[word] = count
    if not counts:
        return ""
    names = ", ".join([*counts][:_NAMED]) + (", …" if len(counts) > _NAMED else "")
    lines_with = f"{counted(sum(counts.values()), 'line')} with {names}"
    return f"Not checked: {lines_with} on a receiver of unknown type. `references` lists them."


def _unchecked(change: Change) -> Iterator[str]:
    """Say which of the changed files could not be read as code."""
    unknown, faulty = [], []
    for path, file in change.files.items():
        old, new = file.old.facts, file.new.facts
        suffix = posixpath.splitext(path)[1].lower()
        if not old.language and not new.language and suffix and suffix not in _NO_CODE:
            unknown.append(path)
        elif problem := new.problem or old.problem:
            # The parser's own gaps, as with C's macros, are not for the agent to mend.
            before = (
                " (it did not parse before the change either)"
                if new.problem and old.problem
                else ""
            )
            faulty.append(f"{path}: {problem}{before}")
    for names, what in (
        (unknown, "Not checked, for want of a parser"),
        (faulty, "Checked in part"),
    ):
        if names:
            more = (
                f"; and {counted(len(names) - _NAMED, 'more file')}" if len(names) > _NAMED else ""
            )
            yield f"{what}: {'; '.join(names[:_NAMED])}{more}."
