"""Reduces progress bars to their last state."""

from __future__ import annotations

import re

from .._lines import is_error, is_warning

_MOVING = re.compile(r"\d ?%|\d ?/ ?\d|[⠀-⣿]|\d ?[kMG]i?B\b")
_BAR = re.compile(r"[█-▏━░▒▓]{2}|\[[=#>. -]{10,200}+\]|\d%\|")
_PERCENT = re.compile(r"(?<![\d.])(\d{1,3})(?:\.\d{1,3})? ?%")
_BAR_PARTS = re.compile(r"[\s█-▏━╸╺░▒▓⠀-⣿=#>.-]+")
_CHANGING = re.compile(r"[\d\s█-▏━╸╺░▒▓⠀-⣿=#>.|/\\?-]+")


def settle(lines: list[str]) -> tuple[list[str], int]:
    """Give the lines without superseded progress updates, and how many those were."""
    text = "\n".join(lines)
    if "\r" not in text and "%" not in text:
        return [line if line.strip() else "" for line in lines], 0
    settled: list[str] = []
    dropped, bar = 0, None
    for line in lines:
        *drawn, last = [part for part in line.split("\r") if part.strip()] or [""]
        for part, following in zip(drawn, [*drawn, last][1:], strict=True):
            if (_MOVING.search(part) or _label(part) == _label(following)) and not _alarms(part):
                dropped += 1
            else:
                settled.append(part)
        previous, bar = bar, _label(last) if "%" in last and _BAR.search(last) else None
        if bar is not None and bar == previous and not drawn and _advances(settled[-1], last):
            settled.pop()
            dropped += 1
        settled.append(re.sub("[█━]{8,}", "━━", last) if bar is not None else last)
    return settled, dropped


def _advances(earlier: str, later: str) -> bool:
    """Whether a bar is a later state of the one above it, and not the next row of a table."""
    old, new = _PERCENT.search(earlier), _PERCENT.search(later)
    if not old or not new or _alarms(earlier):
        return False
    names = {_BAR_PARTS.sub("", found.string[: found.start()]) for found in (old, new)}
    return len(names) == 1 and int(old[1]) <= int(new[1]) and int(old[1]) < 100


def _label(line: str) -> str:
    return _CHANGING.sub("", line)


def _alarms(line: str) -> bool:
    return is_error(line) or is_warning(line)
