"""Folds a log that does not fit: one entry stands for all that differ from it only in numbers."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict

from .._lines import shapes, with_count
from .similar import SimilarEntries, outliers

_STAMP = re.compile(
    r".{0,48}?\d\d:\d\d:\d\d|\[?(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR)\b|\[ *+\d++\.\d{6}\]"
)
_NUMBER = re.compile(rb"\d{1,15}(\.\d{1,15})?([a-z]{0,3})")
_FEWEST = 5
_LAST_ENTRIES = 2


def fold(lines: list[str], room: int) -> list[str]:
    """Keep the first entry of each shape with a count, and the entries that stand out.

    An entry starts at a line with a time or a level, so it includes its stack trace. Output with
    neither may be a table: it folds only if it is mostly repeats, and its first `room` bytes stay.
    """
    block = "\n".join(lines).encode()
    keys = shapes(block)
    if max(Counter(keys).values()) < _FEWEST:
        return lines
    starts = [n for n, stamp in enumerate(map(_STAMP.match, lines)) if stamp]
    spared = 0
    if len(starts) < max(_FEWEST, len(lines) / 5):
        if len(set(keys)) > len(keys) / 3:
            return lines
        starts = [n for n, line in enumerate(lines) if line[:1].strip()]
        if len(starts) < len(lines) / 5:  # The rows themselves are indented, as psql's are.
            starts = list(range(len(lines)))
        spared = block.count(b"\n", 0, room) if len(set(lines)) > len(lines) / 2 else 0
    raw = block.split(b"\n")
    ends = dict(itertools.pairwise([*starts, len(lines)]))
    groups = defaultdict(list)
    for start, end in ends.items():
        groups[keys[start] if end == start + 1 else b"\n".join(keys[start:end])].append(start)
    folded: list[str | None] = list(lines)
    for group in groups.values():
        if len(group) < _FEWEST:
            continue
        entries = [b"\n".join(raw[start : ends[start]]) for start in group]
        similar = SimilarEntries(entries[0])
        standing_out = [n for column in similar.add(entries) for n in _extremes(column)]
        kept = {group[n] for n in (0, *standing_out, *similar.examples())}
        kept.update(starts[-_LAST_ENTRIES:])
        hidden = [start for start in group if start not in kept and start >= spared]
        for start in hidden:
            folded[start : ends[start]] = [None] * (ends[start] - start)
        if hidden:
            first = with_count(lines[group[0]], len(hidden))
            folded[group[0]] = "\n".join([first, *similar.tallies()])
    return "\n".join(line for line in folded if line is not None).split("\n")


def _extremes(column: list[bytes]) -> set[int]:
    """Find the least and greatest of measurements such as `0.93`, or the outliers of counts."""
    if not (number := _NUMBER.fullmatch(column[0])):
        return set()
    fraction, unit = number.groups()
    try:
        values = list(map(float, [cell.removesuffix(unit) for cell in column] if unit else column))
    except ValueError:
        return set()
    return {values.index(min(values)), values.index(max(values))} if fraction else outliers(values)
