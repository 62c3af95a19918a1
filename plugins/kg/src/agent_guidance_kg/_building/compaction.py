"""`kg compact`: erases the text of replaced and deleted items, and gives the space back."""

from __future__ import annotations

import contextlib
import sqlite3
from pathlib import Path
from typing import Any

from agent_guidance import GuidanceError
from agent_guidance_code import Code

from .._config.harness import Harness
from .._config.home import lock
from .._config.host import Host
from .._graph import store
from .._sync.log import Log
from .builder import build


def compact(host: Host, harness: Harness) -> dict[str, Any]:
    """Build, so that the graph holds nothing older than the log, and then compact both."""
    built = build(host, harness)
    if built["status"] != "ok":
        cause = built["errors"][0]
        raise GuidanceError("BUILD_FAILED", f"Nothing was compacted, as the build fails: {cause}")
    folder = host.home.folder(harness.project)
    before = _size(folder)
    with (
        lock(folder / "locks/build"),
        contextlib.closing(Log(folder)) as log,
    ):
        erased = log.compact(sources=harness.sources)
        host.services.get(Code).forget_parses()
        for file in (log.database.path, folder / store.FILE):
            _vacuum(file)
    return {"erased": erased, "bytes_before": before, "bytes_after": _size(folder)}


def _vacuum(file: Path) -> None:
    """Rewrite a database without its free pages, and empty its write-ahead log."""
    try:
        with contextlib.closing(sqlite3.connect(file, timeout=30)) as db:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process is still reading it")
    except sqlite3.Error as error:
        raise GuidanceError("STORE_UNAVAILABLE", f"{file}: {error}. Try again.") from error


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*.sqlite"))
