"""Keeps the cache folder bounded, by deleting the indexes that were used longest ago."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

MAX_BYTES = 2_000_000_000
MAX_UNUSED_SECONDS = 30 * 24 * 3600
# What is in use would only be built again at once.
_SPARED_SECONDS = 3600
_PARTS = "", "-wal", "-shm"


def trim_cache(folder: Path) -> None:
    """Delete the databases that were not used for 30 days, and the oldest beyond the size."""
    found = []
    for pattern in ("*.sqlite", "*/*.sqlite"):
        for file in folder.glob(pattern):
            parts = [Path(f"{file}{part}") for part in _PARTS]
            with contextlib.suppress(OSError, ValueError):
                stats = [part.stat() for part in parts if part.exists()]
                found.append((max(s.st_mtime for s in stats), sum(s.st_size for s in stats), parts))
    total, now = 0, time.time()
    for used, size, parts in sorted(found, reverse=True):
        total += size
        if now - used > (_SPARED_SECONDS if total > MAX_BYTES else MAX_UNUSED_SECONDS):
            with contextlib.suppress(OSError):
                for part in parts:
                    part.unlink(missing_ok=True)
