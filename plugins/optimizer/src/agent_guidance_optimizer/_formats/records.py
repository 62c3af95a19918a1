"""Writes JSON and JSON Lines compactly, with uniform records as a table."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from typing import Any

from .._lines import clip, is_error, shapes
from .similar import FEW_VALUES, SimilarEntries, outliers

_LINE = 400
_DEEPEST = 5
_FEWEST_ROWS = 5
_FIRST_ROWS, _LAST_ROWS, _ROWS_OF_A_VALUE = 15, 3, 20


class _Verbatim(str):
    """Text to write as it stands: a number as it was spelt, or a line that is not JSON."""


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) != len(pairs):
        raise ValueError("a key is repeated")
    return record


_decode = json.JSONDecoder(
    parse_int=_Verbatim, parse_float=_Verbatim, parse_constant=_Verbatim, object_pairs_hook=_unique
).decode
_encode = json.JSONEncoder(ensure_ascii=False).encode


def tabulate(text: str, room: int) -> list[str] | None:
    """Give the lines that stand for JSON, or None if the text is something else.

    If they exceed `room` bytes, a long table keeps its first, last and odd rows, and counts the
    others.
    """
    try:
        try:
            value = _decode(text.removeprefix("\ufeff"))
        except ValueError:
            value = _records(text)
        if not isinstance(value, dict | list):
            return None
        lines = _render(value, "", room)
        # Several tables may each fit, and yet not fit together.
        too_long = len("\n".join(lines).encode()) > room and isinstance(value, dict)
        return _render(value, "", room // 4) if too_long else lines
    except RecursionError:
        return None


def _records(text: str) -> list[Any] | None:
    if "\n{" not in text:
        return None
    lines = [line for line in text.split("\n") if line.strip()]
    if sum(line.startswith("{") for line in lines) < 0.8 * len(lines):
        return None
    rows = []
    for line in lines:
        try:
            rows.append(_decode(line))
        except ValueError:
            rows.append(_Verbatim(line))
    return rows if _columns(rows) else None


def _compact(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_compact(k)}:{_compact(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_compact, value)) + "]"
    if isinstance(value, _Verbatim):
        return value
    return _encode(value).encode(errors="backslashreplace").decode()


def _render(value: Any, path: str, room: int, depth: int = 0) -> list[str]:
    """Write a value on one line if it is small, and otherwise its parts, under their paths."""
    label = f"{path}: " if path else ""
    if isinstance(value, list) and (columns := _columns(value)):
        return _table(value, columns, label, room)
    whole = _compact(value)
    if len(whole) <= _LINE or not isinstance(value, dict | list) or depth > _DEEPEST:
        return [label + whole]
    lines = []
    for keys in _batches(value):
        if isinstance(value, list) and len(keys) > 1:
            start, end = keys[0], keys[-1] + 1
            lines.append(f"{path}[{start}:{end}]: {_compact(value[start:end])}")
        elif len(keys) > 1:
            lines.append(label + _compact({key: value[key] for key in keys}))
        else:
            step = f".{keys[0]}" if str(keys[0]).isidentifier() else f"[{_compact(keys[0])}]"
            lines += _render(value[keys[0]], path + step, room, depth + 1)
    return lines


def _batches(value: dict[str, Any] | list[Any]) -> list[list[Any]]:
    """Divide the keys or indexes into runs whose values fit one line."""
    batches: list[list[Any]] = []
    used = _LINE
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        size = len(str(key)) + len(_compact(part))
        if used + size > _LINE:
            batches.append([])
            used = 0
        batches[-1].append(key)
        used += size
    return batches


def _columns(rows: list[Any]) -> tuple[str, ...]:
    """Give the keys that most rows have."""
    forms = Counter(tuple(row) for row in rows if isinstance(row, dict))
    columns, count = forms.most_common(1)[0] if forms else ((), 0)
    return columns if count >= max(_FEWEST_ROWS, len(rows) / 2) else ()


def _table(rows: list[Any], columns: tuple[str, ...], label: str, room: int) -> list[str]:
    keys = set(columns)
    regular = [n for n, row in enumerate(rows) if isinstance(row, dict) and row.keys() == keys]
    cells = {key: [_compact(rows[n][key]) for n in regular] for key in columns}
    fixed = [key for key in columns[1:] if len(set(cells[key])) == 1]
    varying = {key: column for key, column in cells.items() if key not in fixed}
    head = [f"{label}{len(rows):,} records; columns {','.join(map(_compact, varying))}"]
    if fixed:
        same = _compact({key: rows[regular[0]][key] for key in fixed})
        head.append(f"all but those written as objects also have {same}")
    written = dict(zip(regular, map(",".join, zip(*varying.values(), strict=True)), strict=True))
    lines = [written.get(n) or _compact(row) for n, row in enumerate(rows)]
    if len("\n".join(head + lines).encode()) < room:
        return head + lines
    kept = {*range(_FIRST_ROWS), *range(len(rows) - _LAST_ROWS, len(rows))}
    kept |= set(range(len(rows))) - set(regular)
    for key, column in varying.items():
        kept |= {regular[n] for n in _odd(column)}
        head += _tallies(_compact(key), column)
    at = 0
    for n in sorted(kept.intersection(range(len(rows)))):
        head += [f"… {n - at:,} records", lines[n]] if n > at else [lines[n]]
        at = n + 1
    return head


def _tallies(name: str, column: list[str]) -> list[str]:
    """Count a column's values if they are few, or else those of the fields within its cells."""
    if len(counts := Counter(column)) <= FEW_VALUES:
        tally = ", ".join(f"{clip(cell, 80)} in {count:,}" for cell, count in counts.most_common())
        return [f"{name} is {tally} of the rows"]
    block, groups = "\n".join(column).encode(), defaultdict(list)
    for key, cell in zip(shapes(block), block.split(b"\n"), strict=True):
        groups[key].append(cell)
    lines = []
    for cells in groups.values():
        if len(cells) > FEW_VALUES:
            similar = SimilarEntries(cells[0])
            similar.add(cells)
            if tallies := similar.tallies():
                lines += [f"{name} is like {clip(cells[0].decode(), 200)}", *tallies]
            elif 1 < len(groups) <= FEW_VALUES:
                lines.append(f"{name} is like {clip(cells[0].decode(), 200)} in {len(cells):,}")
    return lines


def _odd(column: list[str]) -> set[int]:
    """Find the cells that speak of errors, that are rare among repeats, or that lie far out."""
    kinds: list[Any] = column
    odd = set()
    counts: Counter[Any] = Counter(column)
    if len(counts) > FEW_VALUES:
        kinds = shapes("\n".join(column).encode())
        counts = Counter(kinds)
        try:
            odd = outliers(list(map(float, column)))
        except ValueError:
            pass
    repeats = sum(count for count in counts.values() if count * 20 > len(column))
    seen: Counter[Any] = Counter()
    for n, kind in enumerate(kinds):
        seen[kind] += 1
        rare = counts[kind] * 20 <= len(column) and repeats > 0.8 * len(column)
        if seen[kind] <= _ROWS_OF_A_VALUE and (rare or is_error(column[n])):
            odd.add(n)
    return odd
