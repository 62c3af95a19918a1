"""Sums up entries that differ only in numbers and hex ids, so that one can stand for all."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from .._lines import TALLY, is_error, is_warning

# A field with up to this many values is a status of some kind, and every value is reported.
FEW_VALUES = 12
_SEPARATORS = bytes(b if re.match(rb"[A-Za-z0-9.]", bytes([b])) else ord(" ") for b in range(256))
_TIME = re.compile(rb"\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d(?:[.,]\d{1,9})?")
_LABEL_BYTES = 24
_VALUES_WITH_EXAMPLES = 4
_ALARMS_OF_A_LOG, _ALARMS_WITH_TRACES, _ALARMS_OF_A_REPORT = 10, 3, 100


class SimilarEntries:
    """Entries of one shape (see `shapes`), taken in any number of batches in bounded memory.

    A *field* is a run of letters, digits and dots. Entries of one shape have the same
    separators, so their fields line up in columns.

    Attributes:
        count: How many entries were added.
    """

    def __init__(self, first: bytes) -> None:
        self.count = 0
        self._first = first
        # Splitting is most of the work, so marks that occur only in times do not split.
        self._separators = bytearray(_SEPARATORS)
        for mark in set(b"-/:") - set(_TIME.sub(b"", first)):
            self._separators[mark] = mark
        self._fields = first.translate(self._separators).split(b" ")
        self._starts = [0, *itertools.accumulate(len(field) + 1 for field in self._fields)]
        in_times = {at for time in _TIME.finditer(first) for at in range(*time.span())}
        # The columns that have had few values so far, and the first entry with each value.
        self._values: dict[int, Counter[bytes]] = {
            n: Counter() for n, start in enumerate(self._starts[:-1]) if start not in in_times
        }
        self._firsts: dict[tuple[int, bytes], tuple[int, bytes]] = {}
        self._alarms: dict[bytes, tuple[int, bytes]] = {}
        self._most_alarms = 0
        if is_error(text := first[:2_000].decode(errors="replace")) or is_warning(text):
            # An error with no time is no event in a log. It may well name a failing test.
            self._most_alarms = _ALARMS_OF_A_LOG if in_times else _ALARMS_OF_A_REPORT
            self._most_alarms = _ALARMS_WITH_TRACES if b"\n" in first else self._most_alarms

    def add(self, entries: Sequence[bytes]) -> list[list[bytes]]:
        """Count more entries. Give the columns that turned out to have many values."""
        fields = b" ".join(entries).translate(self._separators).split(b" ")
        varied = []
        for n, values in list(self._values.items()):
            column = fields[n :: len(self._fields)]
            if column.count(column[0]) == len(column):
                counts = {column[0]: len(column)}
            else:
                counts = Counter(column)
            if len(counts) > FEW_VALUES or len(counts.keys() | values.keys()) > FEW_VALUES:
                del self._values[n]
                varied.append(column)
                continue
            for value in counts.keys() - values.keys():
                at = column.index(value)
                self._firsts[n, value] = self.count + at, entries[at]
            values.update(counts)
        # Looking through the start of each batch is enough for examples, and bounds the work.
        for at, entry in enumerate(entries[: 10 * self._most_alarms]):
            if len(self._alarms) < self._most_alarms:
                self._alarms.setdefault(_TIME.sub(b"", entry), (self.count + at, entry))
        self.count += len(entries)
        return varied

    def examples(self, *, alarms: bool = True) -> dict[int, bytes]:
        """Give the entries to show besides the first, by their position.

        They are the first entry with each value that is rare or is one of very few; and, with
        `alarms`, some errors and warnings that differ in any way.
        """
        chosen = dict(self._alarms.values() if alarms else ())
        for n, values in self._values.items():
            chosen.update(
                self._firsts[n, value]
                for value, count in values.items()
                if len(values) <= _VALUES_WITH_EXAMPLES or count * 4 * len(values) <= self.count
            )
        return {at: chosen[at] for at in sorted(chosen) if at}

    def tallies(self) -> list[str]:
        """Give a line for each field with few values, which counts each value."""
        lines = []
        for n, values in self._values.items():
            # In a small group even a timing has few values, but none of them repeats.
            measured = len(values) == self.count and all(b"." in value for value in values)
            if len(values) > 1 and not measured:
                before, after = self._label(n)
                counts = (
                    f"{(before + value + after).decode(errors='ignore')} ×{count:,}"
                    for value, count in values.most_common()
                )
                lines.append(f"{TALLY}{self.count:,}: {', '.join(counts)}")
        return lines

    def _label(self, n: int) -> tuple[bytes, bytes]:
        """Give the unchanging text around a field that tells which it is, as in `ready 1/3`."""
        start, end = self._starts[n], self._starts[n + 1] - 1
        left = right = n
        while left and self._is_constant(left - 1) and start - self._starts[left] < _LABEL_BYTES:
            left -= 1
        while self._is_constant(right + 1) and self._starts[right + 1] - end < _LABEL_BYTES:
            right += 1
        before = self._first[max(0, self._starts[left] - 1) : start].rpartition(b"\n")[2]
        after = self._first[end : self._starts[right + 1] - 1]
        word = before.rstrip().rpartition(b" ")[2]
        return before[before.rfind(word) :].lstrip(), re.split(rb"[\s,]", after)[0]

    def _is_constant(self, n: int) -> bool:
        return len(self._values.get(n, ())) == 1


def outliers(values: Sequence[float]) -> set[int]:
    """Give the positions of the largest and the smallest value, if they lie far from most."""
    ranked = sorted(values)
    low, high = ranked[len(ranked) // 10], ranked[-1 - len(ranked) // 10]
    reach = 5 * (high - low)
    ends = ranked[0], ranked[-1]
    return {values.index(end) for end in ends if not low - reach <= end <= high + reach}
