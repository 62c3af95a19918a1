"""Chooses the lines that matter most when there is no room for all."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from .._formats.similar import FEW_VALUES, SimilarEntries
from .._lines import (
    ERROR_STEMS,
    TALLY,
    TOTAL,
    TOTAL_STEMS,
    WARNING_STEMS,
    gap,
    is_error,
    is_warning,
    lines_with,
    shapes,
    weight,
)

_MARKER_BYTES = 85
_EXPLAINING_LINES = 8
_PLACE = re.compile(r"\w\.\w{1,5}(?:[:(]|\", line )\d")
_ERRORS_CUT = re.compile(r"… [\d,]+ lines, ([\d,]{1,15}) with errors|  same error at (\d+) more")


class _Selection:
    """The lines chosen so far, and what they cost with the markers between them."""

    def __init__(self, lines: list[str], most_bytes: int, most_lines: int) -> None:
        self.kept: set[int] = set()
        self._lines = lines
        self._most_bytes, self._most_lines = most_bytes, most_lines
        self._bytes, self._gaps = 0, 1
        # An indented line brings its heading, lest it be read under another's.
        flush_left = (n if line[:1].strip() else 0 for n, line in enumerate(lines))
        self._headings = list(itertools.accumulate(flush_left, max))

    def take(self, numbers: Iterable[int], share: float) -> None:
        """Add lines, in order, until that share of the room is used."""
        for number in numbers:
            if 0 <= number < len(self._lines) and number not in self.kept:
                new = {number, self._headings[number]} - self.kept
                size = self._bytes + sum(len(self._lines[n].encode()) + 1 for n in new)
                gaps = self._gaps + len(new)
                if (
                    size + gaps * _MARKER_BYTES > share * self._most_bytes
                    or len(self.kept) + len(new) + gaps > share * self._most_lines
                ):
                    return
                self._bytes = size
                for n in new:
                    closed = [m in self.kept or m in (-1, len(self._lines)) for m in (n - 1, n + 1)]
                    self._gaps += 1 - sum(closed)
                    self.kept.add(n)


def select(
    lines: list[str],
    most_bytes: int,
    most_lines: int,
    keep: re.Pattern[str],
    marker: Callable[[str, int, int], str],
    *,
    quoted: bool,
) -> list[str]:
    """Fit lines into the room: totals and errors first, then what explains them, then the ends.

    Args:
        keep: Matches lines that rank with errors.
        marker: Writes a gap's line from its description and its range of bytes.
        quoted: The lines are someone's text, in which the word "error" reports nothing.
    """
    count = len(lines)
    choice = _Selection(lines, most_bytes, most_lines)
    raw = [line.encode() for line in lines]
    errors = [] if quoted else [n for n in lines_with(raw, ERROR_STEMS) if is_error(lines[n])]
    wanted = [n for n, line in enumerate(lines) if keep.match(line)]
    backwards = range(count - 1, -1, -1)
    choice.take(backwards[:4], 0.25)
    choice.take(range(2), 0.35)
    if quoted:
        choice.take(range(count), 0.6)
        choice.take(wanted, 1)
    else:
        keys = shapes(b"\n".join(raw))
        counts = Counter(keys)
        totals = (n for n in reversed(lines_with(raw, TOTAL_STEMS)) if TOTAL.search(lines[n]))
        choice.take(itertools.islice(totals, 6), 0.4)
        firsts = sorted({keys[n]: n for n in reversed(errors)}.values())
        choice.take(_around(firsts[:1], lines), 0.4)
        choice.take(wanted, 0.75)
        choice.take(_around(firsts[:2], lines), 0.6)
        choice.take(_from_both_ends(firsts), 0.8)
        choice.take((n for n, line in enumerate(lines) if line.startswith(TALLY)), 0.85)
        choice.take(_around(_variants(errors, keys, raw), lines), 0.85)
        choice.take(_around(firsts, lines), 0.85)
        choice.take(errors, 0.9)
        choice.take((n for n in lines_with(raw, WARNING_STEMS) if is_warning(lines[n])), 0.9)
        if len(odd := [n for n in range(count) if counts[keys[n]] == 1]) < count / 4:
            choice.take(odd, 0.9)
        choice.take(_unusual_rows(raw), 0.9)
        choice.take(_from_both_ends(range(count)), 1)
    choice.take(range(count), 1)
    return _join(lines, choice.kept, set(errors), marker)


def _variants(errors: list[int], keys: list[bytes], raw: list[bytes]) -> Iterable[int]:
    """Among errors and the lines below them, find each other value, as `was 500` by `was 403`."""
    groups = defaultdict(list)
    near = {n for error in errors for n in range(error, min(error + _EXPLAINING_LINES, len(raw)))}
    for n in sorted(near):
        groups[keys[n]].append(n)
    for group in groups.values():
        if len(group) > 1:
            similar = SimilarEntries(raw[group[0]])
            similar.add([raw[n] for n in group])
            yield from (group[at] for at in similar.examples(alarms=False))


def _unusual_rows(raw: list[bytes]) -> Iterable[int]:
    """In a table, give the rows with a rare value in a column that has few, rarest first."""
    widths = list(map(len, map(bytes.split, raw)))
    [(width, count)] = Counter(widths).most_common(1)
    if count <= 0.8 * len(raw):
        return
    numbers = [n for n, each in enumerate(widths) if each == width]
    cells, found = b" ".join(map(raw.__getitem__, numbers)).split(), []
    for column in (cells[n::width] for n in range(width)):
        most = FEW_VALUES + 1  # One more, for the column's heading.
        if len(set(column[:100])) > most or not 1 < len(times := Counter(column)) <= most:
            continue
        if rare := {value for value in times if times[value] * 10 <= count}:
            found += [(times[v], n) for v, n in zip(column, numbers, strict=True) if v in rare]
    yield from (n for _, n in sorted(found))


def _from_both_ends(numbers: list[int] | range) -> Iterable[int]:
    return itertools.chain.from_iterable(zip(numbers, reversed(numbers), strict=True))


def _around(errors: Iterable[int], lines: list[str]) -> Iterable[int]:
    """Give each error with its neighbours, and the stack trace or excerpt on either side."""
    for error in errors:
        yield error
        for side in (range(error + 1, len(lines))[:12], range(error - 1, -1, -1)[:8]):
            for n in side:
                if abs(n - error) > 2 and lines[n][:1].strip() and not _PLACE.search(lines[n]):
                    break
                yield n


def _join(
    lines: list[str], kept: set[int], errors: set[int], marker: Callable[[str, int, int], str]
) -> list[str]:
    joined, start = [], 0
    for shown, run in itertools.groupby(range(len(lines)), kept.__contains__):
        numbers = list(run)
        part = lines[numbers[0] : numbers[-1] + 1]
        size = len("\n".join(part).encode()) + 1
        if shown or (size < _MARKER_BYTES and len(part) == 1):
            joined += part
        else:
            failures = sum(_errors_in(lines[n]) for n in numbers if n in errors)
            joined.append(marker(gap(sum(map(weight, part)), failures), start, start + size))
        start += size
    return joined


def _errors_in(line: str) -> int:
    found = _ERRORS_CUT.match(line)
    return int((found[1] or found[2]).replace(",", "") or 0) if found else weight(line)
