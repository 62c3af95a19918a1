"""Tells, at the moment of a call, what has changed on disk since the last one."""

from __future__ import annotations

import errno
import os
import sys
from pathlib import Path
from typing import Any

# On others, such as network shares and folders shared with a virtual machine, events go missing.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "f2fs", "zfs", "tmpfs", "overlay"}


class Watch:
    """Reads the kernel's event queue on demand: no thread, no delay, so no change is late.

    That takes Linux and a local disk. Elsewhere `drain` always says that it cannot tell, and its
    owner scans. It is not thread-safe: use it under the lock of whatever it keeps fresh.

    Args:
        root: The topmost folder. It need not exist, and may be replaced.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._identity: object = None
        self._queue: Any = None
        self._folders: dict[int, set[str]] = {}

    @property
    def exact(self) -> bool:
        """Whether it is able to tell what changes."""
        return self._queue is not None

    def add(self, folder: str | Path) -> None:
        """Watch a folder's own entries. Call it before you list them, so that none is lost."""
        if self._queue is None:
            return
        from inotify_simple import flags

        wanted = flags.CREATE | flags.DELETE | flags.MODIFY | flags.ATTRIB | flags.MOVED_FROM
        wanted |= flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR
        try:
            self._folders.setdefault(self._queue.add_watch(folder, wanted), set()).add(str(folder))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                self.close()

    def drain(self) -> set[str] | None:
        """Give the paths of entries that changed; a folder's path stands for all that is in it.

        None means that anything may have changed: scan, and `add` each folder again as you go.
        """
        identity = _identify(self._root)
        if identity != self._identity:
            self._identity = identity
            self._restart()
            return None
        if self._queue is None:
            return None
        from inotify_simple import flags

        changed = set()
        for event in self._queue.read(timeout=0):
            folders = self._folders.get(event.wd, set())
            # A new root may well get the number of the deleted one.
            if event.mask & flags.Q_OVERFLOW or (
                event.mask & flags.IGNORED and str(self._root) in folders
            ):
                self._restart()
                return None
            changed |= {
                os.path.join(folder, event.name) if event.name else folder for folder in folders
            }
            if event.mask & flags.IGNORED:
                self._folders.pop(event.wd, None)
        return changed

    def close(self) -> None:
        """Stop watching."""
        if self._queue is not None:
            self._queue.close()
        self._queue, self._folders = None, {}

    def _restart(self) -> None:
        self.close()
        if sys.platform == "linux" and self._identity:
            from inotify_simple import INotify

            try:
                self._queue = INotify() if _is_local(self._root) else None
            except OSError:
                return
            self.add(self._root)


def _identify(folder: Path) -> object:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_local(folder: Path) -> bool:
    real = folder.resolve()
    mounts = [
        line.split() for line in os.fsdecode(Path("/proc/self/mounts").read_bytes()).splitlines()
    ]
    kinds = {point.replace("\\040", " "): kind for _, point, kind, *_ in mounts}
    return next((kinds[str(p)] for p in (real, *real.parents) if str(p) in kinds), "") in _LOCAL
