"""The background process that brings a plain repository's graph up to `HEAD`.

The daemon starts it as `python -m agent_guidance_kg._building.catch_up ROOT`. It never syncs a
harness, whose sources may run commands, and never makes a graph where there is none.
"""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from pathlib import Path

from .._config.home import lock
from .._config.host import Host
from .._graph import store
from .._sync.syncer import Options, sync
from .builder import build


def main(root: Path) -> int:
    """Sync and build; give 0 if both went well or there was nothing to follow."""
    with contextlib.closing(Host(os.environ)) as host:
        harness = host.home.at(root)
        folder = host.home.folder(harness.project)
        if not harness.plain or not (folder / store.FILE).exists():
            return 0
        with lock(folder / "locks/follow"):
            runs = list(sync(host, harness, Options(unattended=True)))
            reports = [*runs, build(host, harness)]
    return int(any(report["status"] != "ok" for report in reports))


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)
    gc.set_threshold(100_000)  # As in `kg sync`: a build makes millions of tuples and no cycles.
    sys.exit(main(Path(sys.argv[1])))
