"""The context of a call, through which a plugin's function gets what it needs."""

from __future__ import annotations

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
        self.notes: dict[str, None] = {}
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
        With `idle` it may also run sooner, between calls, once many other projects have been used.
        """
        return self.app.kept.get(key, build, idle, self.project.root if self.project else None)

    def count(self, fact: str, amount: int = 1) -> None:
        """Add to a count that listeners find in `Finished.facts`."""
        self.facts[fact] = self.facts.get(fact, 0) + amount

    def note(self, text: str) -> None:
        """Send a line beside this call's reply, once however often it is given."""
        if text:
            self.notes[text] = None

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
