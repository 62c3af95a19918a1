"""Says each file or folder once in search hits and listings. Nothing is lost."""

from __future__ import annotations

import itertools
import re

from .._limits import RULE_CHARACTERS
from .._lines import is_error, is_warning

_HIT = re.compile(r"(?=[^\s:]*[./])([^\s:]++):\d++:")
_NAME = re.compile(r"[\w.@+-]++")
_NAMES_IN_A_LINE = 30


def are_matches(lines: list[str]) -> bool:
    """Whether nearly all lines have the form `path:line:text`."""
    sample = lines[:200]
    return sum(bool(_HIT.match(line)) for line in sample) > 0.9 * len(sample)


def matches(lines: list[str]) -> list[str]:
    """Put the hits of `path:line:text` under their file's name."""
    short = []
    for path, run in itertools.groupby(lines, lambda line: (hit := _HIT.match(line)) and hit[1]):
        hits = list(run)
        if path and len(hits) > 1:
            hits = [f"{path}:", *(f" {hit[len(path) + 1 :]}" for hit in hits)]
        short += hits
    return short


def paths(lines: list[str], *, listing: bool) -> list[str]:
    """Write neighbours that differ only in a file's name as `folder/{a,b,c}`.

    Outside a `listing`, that takes a longer run, and spares errors and warnings.
    """
    short = []
    for frame, run in itertools.groupby(lines, _frame):
        entries = list(run)
        if frame and len(entries) >= (3 if listing else 6):
            before, after = frame
            if listing or not (is_error(entries[0]) or is_warning(entries[0])):
                names = [entry[len(before) : len(entry) - len(after)] for entry in entries]
                entries = [
                    f"{before}{{{','.join(names[n : n + _NAMES_IN_A_LINE])}}}{after}"
                    for n in range(0, len(names), _NAMES_IN_A_LINE)
                ]
        short += entries
    return short


def _frame(line: str) -> tuple[str, str] | None:
    """Give what stands before and after the last part of the last path."""
    start = line.rfind("/") + 1
    if not start or len(line) > RULE_CHARACTERS or "{" in line or line.endswith("similar]"):
        return None
    name = _NAME.match(line, start)
    return (line[:start], line[name.end() :]) if name else None
