"""The context of a call, through which a plugin's function gets what it needs."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import attrs

from .._errors import GuidanceError
from .._project.project import Project
from .._settings.declare import table_of
from .access import CallAccess
from .values import Caller

if TYPE_CHECKING:
    from .._app.app import App

T = TypeVar("T")
log = logging.getLogger(__name__)
_UNBUILT = object()


@attrs.define
class _Slot:
    idle: float | None
    value: Any = _UNBUILT
    used: float = attrs.Factory(time.monotonic)
    lock: threading.Lock = attrs.Factory(threading.Lock)


class Kept:
    """Holds the objects that calls share, for `Services.keep`."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, _Slot] = {}

    def get(self, key: Hashable, build: Callable[[], T], idle: float | None) -> T:
        """Give a key's object, building it once. Threads that ask for other keys do not wait."""
        slot = self._slots.get(key) or self._slots.setdefault(key, _Slot(idle))
        with slot.lock:
            if slot.value is _UNBUILT:
                slot.value = build()
                # Closing goes in reverse order of completion, so users close before what they use.
                self._slots[key] = self._slots.pop(key, slot)
            slot.used = time.monotonic()
            return cast("T", slot.value)

    def release(self, *, everything: bool = False) -> None:
        """Close what has been idle too long, or everything."""
        for key, slot in reversed(list(self._slots.items())):
            if everything or (slot.idle is not None and time.monotonic() - slot.used > slot.idle):
                self._slots.pop(key, None)
                try:
                    if hasattr(slot.value, "close"):
                        slot.value.close()
                except Exception:
                    log.exception("closing %r failed", key)


class Services:
    """The context of one call. Declare a parameter of this type to be handed it.

    Attributes:
        app: The `App` that runs the call.
        caller: The `Caller`.
        project: None when the caller has none; `get(Project)` raises `NO_PROJECT` instead.
        started: When the call began, by `time.monotonic()`; None outside a call.
    """

    def __init__(self, app: App, caller: Caller, project: Project | None) -> None:
        self.app = app
        self.caller = caller
        self.started: float | None = None
        self.project = project
        self.facts: dict[str, Any] = {}
        self._built: dict[type[Any], Any] = {type(app): app, Caller: caller}
        self._built.update(app.overrides)

    @property
    def project(self) -> Project | None:
        """The project, as this caller may see it."""
        return self._project

    @project.setter
    def project(self, project: Project | None) -> None:
        data, access = self.app.folders.data, CallAccess(self)
        self._project = project and attrs.evolve(project, data=data, access=access)

    def get(self, kind: type[T]) -> T:
        """Give a plugin's service, a settings class, `Project`, `Folders`, `Stores` or `Pager`."""
        if kind not in self._built:
            self._built[kind] = self._build(kind)
        return cast("T", self._built[kind])

    def keep(self, key: Hashable, build: Callable[[], T], *, idle: float | None = None) -> T:
        """Give an object that all calls share, building it on first use.

        Start the key with your own class. The object must be thread-safe and hold on to no
        caller. Its `close()`, if any, runs when the app closes or after `idle` seconds unasked.
        """
        return self.app.kept.get(key, build, idle)

    def count(self, fact: str, amount: int = 1) -> None:
        """Add to a count that listeners find in `Finished.facts`."""
        self.facts[fact] = self.facts.get(fact, 0) + amount

    def check_cancelled(self) -> None:
        """Raise `CANCELLED` if the client has cancelled the call, or hung up.

        Call it in each round of a long loop; it costs next to nothing. Do not call it between
        writes that belong together, or in background work that other calls share.
        """
        if self.caller.cancelled.is_set():
            raise GuidanceError("CANCELLED", "The caller cancelled this call.")

    def _build(self, kind: type[Any]) -> object:
        if kind is Project:
            if self.project is None:
                raise GuidanceError(
                    "NO_PROJECT",
                    f"{self.caller.cwd} is not a project. Pass the project's absolute folder as "
                    "project_path, or start with --project-path.",
                )
            return self.project
        if table_of(kind):
            return self.app.config.load(kind, self.caller.env, self.project)
        if service := self.app.registry.services.get(kind):
            return service.factory(self)
        raise GuidanceError(
            "PLUGIN_MISSING",
            f"No enabled plugin provides {kind.__module__}.{kind.__name__}. "
            "See `agent-guidance plugins list`, and install or enable it.",
        )
