"""Tells, at the moment of a call, what has changed on disk since the last one."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
import threading
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

# On others, such as network shares and folders shared with a virtual machine, events go missing.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "f2fs", "zfs", "tmpfs", "overlay"}
# Past this, a scan is quicker than going through the changes, and they only take up memory.
_MOST_PENDING = 10_000


class _Inbox:
    """What one `Watch` has asked for, and what has come for it.

    Attributes:
        numbers: The kernel's number for each folder.
        changed: None once events were lost.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self.numbers: dict[str, int] = {}
        self.changed: set[str] | None = set()


class _Queue:
    """The one inotify instance of this process: Linux gives a user only 128 for all programs.

    Whoever reads it sorts the events into everyone's inboxes. Use it under its lock.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        # A watch may be collected while the lock is held, so its inbox only gets in line here.
        self.abandoned: list[_Inbox] = []
        self._inotify: Any = None
        self._listeners: dict[int, list[tuple[_Inbox, str]]] = {}

    def add(self, inbox: _Inbox, folder: str) -> None:
        from inotify_simple import INotify, flags

        self._inotify = self._inotify or INotify()
        wanted = flags.CREATE | flags.DELETE | flags.MODIFY | flags.ATTRIB | flags.MOVED_FROM
        wanted |= flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR
        wanted |= flags.CLOSE_WRITE  # The only sign of a write through a memory map.
        number = self._inotify.add_watch(folder, wanted)
        if inbox.numbers.get(folder) != number:
            self._listeners.setdefault(number, []).append((inbox, folder))
            self.discard(inbox, folder)
            inbox.numbers[folder] = number

    def discard(self, inbox: _Inbox, folder: str) -> None:
        if (number := inbox.numbers.pop(folder, None)) is None:
            return
        self._listeners[number].remove((inbox, folder))
        if not self._listeners[number]:
            del self._listeners[number]
            with contextlib.suppress(OSError):
                self._inotify.rm_watch(number)

    def release(self) -> None:
        """Give back the watches of abandoned inboxes, and the instance if none is left."""
        while self.abandoned:
            inbox = self.abandoned.pop()
            for folder in list(inbox.numbers):
                self.discard(inbox, folder)
            # Each removal queues an event, and a full queue would cost everyone a scan.
            self.deliver()
        if self._inotify and not self._listeners:
            self._inotify.close()
            self._inotify = None

    def deliver(self) -> None:
        from inotify_simple import flags

        for event in self._inotify.read(timeout=0) if self._inotify else ():
            if event.mask & flags.Q_OVERFLOW:
                for listeners in self._listeners.values():
                    for inbox, _ in listeners:
                        inbox.changed = None
            ended = event.mask & flags.IGNORED
            for inbox, folder in self._listeners.get(event.wd, ()):
                if ended:
                    del inbox.numbers[folder]
                if inbox.changed is not None:
                    inbox.changed.add(os.path.join(folder, event.name) if event.name else folder)
                    # A new root may well get the inode of the deleted one.
                    if len(inbox.changed) > _MOST_PENDING or (ended and folder == inbox.root):
                        inbox.changed = None
            if ended:
                self._listeners.pop(event.wd, None)


_QUEUES: dict[int, _Queue] = {}


def _queue() -> _Queue:
    """Give this process's queue. A forked child must not read its parent's events."""
    return _QUEUES.get(os.getpid()) or _QUEUES.setdefault(os.getpid(), _Queue())


class Watch:
    """Reads the kernel's event queue on demand: no thread, no delay, so no change is late.

    That takes Linux and a local disk. Elsewhere `drain` always says that it cannot tell, and its
    owner scans. It is not thread-safe: use it under the lock of whatever it keeps fresh. All the
    watches of a process share one inotify instance.

    Args:
        root: The topmost folder. It need not exist, and may be replaced.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._identity: object = None
        self._inbox: _Inbox | None = None
        self._abandon: Callable[[], object]  # Set with the inbox.
        self._queue = _queue()

    @property
    def exact(self) -> bool:
        """Whether it is able to tell what changes."""
        return self._inbox is not None

    def add(self, folder: str | Path) -> None:
        """Watch a folder's own entries. Call it before you list them, so that none is lost."""
        if self._inbox is None:
            return
        try:
            with self._queue.lock:
                self._queue.add(self._inbox, str(folder))
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM, errno.EMFILE, errno.ENFILE):
                self.close()

    def discard(self, folder: str | Path) -> None:
        """Stop watching a folder that was added."""
        if self._inbox:
            with self._queue.lock:
                self._queue.discard(self._inbox, str(folder))

    def drain(self) -> set[str] | None:
        """Give the paths of entries that changed; a folder's path stands for all that is in it.

        None means that anything may have changed: scan, and `add` each folder again as you go.
        """
        identity = _identify(self._root)
        if identity == self._identity:
            if self._inbox is None:
                return None
            with self._queue.lock:
                self._queue.deliver()
                self._queue.release()
                changed, self._inbox.changed = self._inbox.changed, set()
            if changed is not None:
                return changed
        self._identity = identity
        self.close()
        self._queue = _queue()
        if sys.platform == "linux" and identity and _is_local(self._root):
            self._inbox = _Inbox(str(self._root))
            self._abandon = weakref.finalize(self, self._queue.abandoned.append, self._inbox)
            self.add(self._root)
        return None

    def close(self) -> None:
        """Stop watching."""
        if self._inbox:
            self._inbox = None
            self._abandon()
            if self._queue is _queue():
                with self._queue.lock:
                    self._queue.release()


def _identify(folder: Path) -> object:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, os.getpid()


def _is_local(folder: Path) -> bool:
    real = folder.resolve()
    mounts = [
        line.split() for line in os.fsdecode(Path("/proc/self/mounts").read_bytes()).splitlines()
    ]
    kinds = {point.replace("\\040", " "): kind for _, point, kind, *_ in mounts}
    return next((kinds[str(p)] for p in (real, *real.parents) if str(p) in kinds), "") in _LOCAL
