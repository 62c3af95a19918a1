"""The outside libraries that the user added: their record, and how each is swapped."""

from __future__ import annotations

import contextlib
import json
import logging
import re
import secrets
import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs
from agent_guidance import Folders, GuidanceError, Services, write_atomic

log = logging.getLogger(__name__)
FORMAT = 1
DAYS = {"weekly": 7, "monthly": 30}
RETRY_SECONDS = 3600
_LOCK_SECONDS = 600
_NAME = re.compile(r"(?!(?:project|user|catalog)$)[a-z0-9][a-z0-9._-]{0,63}")


@attrs.frozen(kw_only=True)
class Pin:
    """One library, as it was last fetched.

    Attributes:
        ref: The branch, tag or commit that updates follow.
        commit: For a plain folder, a digest of what was copied.
        copy: The folder under `copies/` that is in force.
        licences: By skill id.
        checked: When the source last answered.
        tried: When it was last asked.
        fault: Why that failed, if it did.
    """

    name: str
    source: str
    ref: str = "HEAD"
    commit: str = ""
    copy: str = ""
    licences: Mapping[str, str] = attrs.field(factory=dict)
    checked: float = 0
    tried: float = 0
    fault: str = ""


class Outside:
    """A copy is never changed: an update makes a new one, then replaces the record in one step."""

    def __init__(self, services: Services) -> None:
        self._home = services.get(Folders).data / "skill-libraries"
        self._record = self._home / "libraries.json"
        self._env = services.caller.env
        self._updating = services.keep((Outside, self._home), threading.Lock)

    def pins(self) -> dict[str, Pin]:
        """Give the libraries by name, in the order in which they were added."""
        try:
            stored = json.loads(self._record.read_text("utf-8-sig"))
            if stored["format"] != FORMAT:
                raise ValueError(f"its format is {stored['format']}, not {FORMAT}")
            return {each["name"]: Pin(**each) for each in stored["libraries"]}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise GuidanceError(
                "UNREADABLE", f"{self._record}: {error}. Upgrade, or repair or delete the file."
            ) from error

    def get(self, name: str) -> Pin:
        """Give one library, or raise `NOT_FOUND`."""
        pins = self.pins()
        if name.lower() not in pins:
            known = ", ".join(pins) or "none"
            raise GuidanceError("NOT_FOUND", f"No library is called {name!r}. You have {known}.")
        return pins[name.lower()]

    def folder(self, pin: Pin) -> Path:
        """Give where a library's files are. It bears the name, the id of a skill at its top."""
        return self._home / "copies" / pin.copy / pin.name

    def add(self, pin: Pin) -> Pin:
        """Fetch a new library."""
        if not _NAME.fullmatch(pin.name):
            raise GuidanceError(
                "INVALID_ARGUMENT",
                f"{pin.name!r} cannot name a library. Give --name up to 64 of a-z, 0-9, '.', '_' "
                "and '-', other than project, user and catalog.",
            )
        with self._changing() as pins:
            if pin.name in pins:
                raise GuidanceError(
                    "ALREADY_EXISTS",
                    f"{pin.name} is already added, from {pins[pin.name].source}. Update or remove "
                    "it, or give another --name.",
                )
            pins[pin.name] = self._fetch(pin)
        return pins[pin.name]

    def remove(self, name: str) -> None:
        """Forget a library and delete its copy."""
        with self._changing() as pins:
            del pins[self.get(name).name]

    def update(self, name: str) -> Pin:
        """Move to the source's newest commit. A failure keeps the copy, and is noted in `fault`."""
        with self._changing() as pins:
            old = self.get(name)
            try:
                pins[old.name] = self._fetch(old)
            except GuidanceError as error:
                pins[old.name] = attrs.evolve(old, tried=time.time(), fault=error.message)
        return pins[old.name]

    def update_in_background(self, interval: str) -> None:
        """Start on those that are due, and return at once."""
        if interval in DAYS and self._due(interval) and self._updating.acquire(blocking=False):
            threading.Thread(target=self._update_due, args=[interval], daemon=True).start()

    def _due(self, interval: str) -> list[str]:
        now = time.time()
        return [
            name
            for name, pin in self.pins().items()
            if now - pin.checked > DAYS[interval] * 86_400 and now - pin.tried > RETRY_SECONDS
        ]

    def _update_due(self, interval: str) -> None:
        try:
            for name in self._due(interval):
                self.update(name)
        except (GuidanceError, OSError) as error:
            log.warning("skill libraries were not updated: %s", error)
        finally:
            self._updating.release()

    def _fetch(self, old: Pin) -> Pin:
        from .snapshot import is_current, take

        now = time.time()
        new = attrs.evolve(old, checked=now, tried=now, fault="")
        intact = bool(old.copy) and self.folder(old).is_dir()
        if intact and is_current(old.source, old.ref, old.commit, self._home, self._env):
            return new
        fresh = attrs.evolve(new, copy=secrets.token_hex(4))
        try:
            commit, licences = take(old.source, old.ref, self.folder(fresh), self._env)
        except OSError as error:
            raise GuidanceError("IO_ERROR", f"{old.source} was not copied: {error}.") from error
        if intact and commit == old.commit:
            return new
        return attrs.evolve(fresh, commit=commit, licences=licences)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[dict[str, Pin]]:
        import filelock

        copies = Folders.private(self._home / "copies")
        try:
            lock = filelock.FileLock(self._home / "lock").acquire(timeout=_LOCK_SECONDS)
        except filelock.Timeout:
            raise GuidanceError("BUSY", "Another process is changing the libraries.") from None
        with lock:
            before = self.pins()
            try:
                yield (pins := dict(before))
                libraries = [attrs.asdict(pin) for pin in pins.values()]
                write_atomic(self._record, json.dumps({"format": FORMAT, "libraries": libraries}))
            finally:
                # A call in flight may still read the copy just replaced, so that goes next time.
                now = self.pins()
                kept = {pin.copy for pin in (*now.values(), *before.values()) if pin.name in now}
                for copy in copies.iterdir():
                    if copy.name not in kept:
                        shutil.rmtree(copy, ignore_errors=True)
