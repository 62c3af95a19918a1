"""Helpers for the paths that imports lead to."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable


def ancestors(path: str) -> list[str]:
    """Give the folders above a path, nearest first."""
    parts = path.split("/")
    return ["/".join(parts[:count]) for count in reversed(range(len(parts)))]


def join(*parts: str) -> str:
    """Join and normalise. The top of the project is the empty path."""
    joined = posixpath.normpath(posixpath.join(*parts))
    return "" if joined == "." else joined


def nearest(path: str, others: Iterable[str]) -> list[str]:
    """Sort paths by how many folders they share with one."""
    here = path.split("/")

    def shared(other: str) -> int:
        return len(posixpath.commonprefix([here, other.split("/")]))

    return sorted(others, key=lambda other: (-shared(other), other.count("/"), other))
