"""Shortens a pytest report that does not fit."""

from __future__ import annotations


def without_passed_source(lines: list[str]) -> list[str]:
    """Drop the source that ran without fault: the lines above each one that pytest marks `>`."""
    kept: list[str] = []
    for line in lines:
        if line.startswith(">   "):
            while kept and (not kept[-1] or kept[-1].startswith("    ")):
                kept.pop()
        kept.append(line)
    return kept
