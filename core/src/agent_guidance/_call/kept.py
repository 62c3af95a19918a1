"""Holds the objects that calls share, and lets go of those that are no longer used."""

from __future__ import annotations

import contextlib
import gc
import logging
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import attrs

T = TypeVar("T")
log = logging.getLogger(__name__)
_UNBUILT = object()
# Past so many more recent projects, a project keeps its objects only so many seconds after a call.
_CROWDING = (8, 60.0), (16, 1.0)


@attrs.define
class _Slot:
    """One object. Its `project` is None unless only calls in that one project have asked for it."""

    idle: float | None
    project: Path | None
    value: Any = _UNBUILT
    used: float = attrs.Factory(time.monotonic)
    lock: threading.Lock = attrs.Factory(threading.Lock)


class Kept:
    """What lies behind `Services.keep`. Only objects with an `idle` time are released early."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, _Slot] = {}
        self._last_calls: dict[Path, float] = {}
        # The project of each call under way. Threads share it, so each use is a single operation.
        self._running: dict[object, Path | None] = {}
        self._untrimmed = False

    def get(
        self, key: Hashable, build: Callable[[], T], idle: float | None, project: Path | None
    ) -> T:
        """Give a key's object, building it once. Threads that ask for other keys do not wait."""
        slot = self._slots.get(key) or self._slots.setdefault(key, _Slot(idle, project))
        with slot.lock:
            if slot.value is _UNBUILT:
                if project:
                    self._last_calls.setdefault(project, time.monotonic())
                slot.value = build()
                # Closing goes in reverse order of completion, so users close before what they use.
                self._slots[key] = self._slots.pop(key, slot)
            if slot.project != project:
                slot.project = None
            slot.used = time.monotonic()
            return cast("T", slot.value)

    @contextlib.contextmanager
    def calling(self, project: Path | None) -> Iterator[None]:
        """Mark a project as in use. Background work does not count, or nothing would ever end."""
        self._running[call := object()] = project
        try:
            yield
        finally:
            if project:
                self._last_calls[project] = time.monotonic()
            del self._running[call]

    def release(self, *, everything: bool = False) -> None:
        """Close what has been idle too long or crowded out by other projects, or everything."""
        crowded, closed = self._crowded_out(), False
        for key, slot in reversed(list(self._slots.items())):
            if not everything:
                if slot.idle is None or (slot.project and self._is_in_use(slot.project)):
                    continue
                since = self._last_calls.get(slot.project, 0) if slot.project else 0
                displaced = slot.project in crowded and since == crowded[slot.project]
                if not displaced and time.monotonic() - slot.used <= slot.idle:
                    continue
            self._slots.pop(key, None)
            closed = True
            try:
                if hasattr(slot.value, "close"):
                    slot.value.close()
            except Exception:
                log.exception("closing %r failed", key)
        if closed:
            self._untrimmed = True
        elif self._untrimmed and not self._running:
            self._untrimmed = False
            _return_memory()

    def _is_in_use(self, project: Path) -> bool:
        return project in self._running.copy().values()

    def _crowded_out(self) -> dict[Path | None, float]:
        """Give the projects that must make room, each with the time of its last call."""
        calls = sorted(self._last_calls.copy().items(), key=lambda each: -each[1])
        holding = {slot.project for slot in list(self._slots.values()) if slot.idle is not None}
        now = time.monotonic()
        for project, _ in calls:
            if project not in holding:
                self._last_calls.pop(project, None)
        return {
            project: last
            for place, (project, last) in enumerate(each for each in calls if each[0] in holding)
            if any(place >= most and now - last > seconds for most, seconds in _CROWDING)
        }


def _return_memory() -> None:
    """Free what was closed, and have glibc, which holds on to freed memory, give it back."""
    gc.collect()
    if sys.platform == "linux":
        import ctypes

        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
