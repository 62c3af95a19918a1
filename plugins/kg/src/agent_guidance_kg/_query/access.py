"""Opens a caller's project at the caller's clearance. No tool argument has a say in that."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
from agent_guidance import GuidanceError, Services

from .._config.harness import Harness
from .._config.home import Home
from .._config.labels import Sink
from .._graph import store
from .._graph.text_index import catch_up
from .._graph.view import View, groups_for
from .answer import Answer, as_text
from .caller import home_for, sink_for, start_folder
from .freshness import IDLE_SECONDS, Freshness, withheld
from .search import Finder
from .session import Session

_VIEWS_KEPT = 4
_STEPS_BETWEEN_CHECKS = 20_000
_CACHE_KILOBYTES = 8_000


@attrs.frozen
class Access:
    """The graph project that a call is about, and the sink as which the caller reads it."""

    services: Services
    home: Home
    harness: Harness
    sink: Sink

    @classmethod
    def of(cls, services: Services) -> Access:
        """Find the caller's project and sink."""
        caller = services.caller
        home = home_for(services)
        try:
            harness = home.find(start_folder(services))
        except GuidanceError as error:
            if error.code != "INVALID_CONFIG" or caller.terminal:
                raise
            # The fault may quote a hidden source.
            advice = "Run `agent-guidance harness validate`."
            raise GuidanceError(error.code, f"The harness has errors. {advice}") from error
        if not harness.plain:  # A plain repository is given a name that is its own.
            home.check_owner(harness)
        return cls(services, home, harness, sink_for(services, harness))

    @property
    def advice(self) -> str:
        """How to get a graph. A harness may be a stranger's, so an agent is not to sync it."""
        command = "`agent-guidance kg sync --build`"
        if self.harness.plain or self.services.caller.terminal:
            return f"Run {command}."
        return f"Ask the user to run {command}, which runs the commands that the harness names."

    @property
    def folder(self) -> Path:
        """Where the project's data is."""
        return self.home.folder(self.harness.project)

    @property
    def session(self) -> Session:
        """The caller's session."""
        return Session(self.home, self.services.caller)

    @contextlib.contextmanager
    def view(self) -> Iterator[View]:
        """Open what the caller may see of the latest build, or raise `NO_GRAPH`."""
        if not (self.folder / store.FILE).exists():
            raise self._no_graph()
        # A plain graph knows no labels, so it may hold files that another harness now hides.
        if self.harness.plain and self.services.project and self.services.project.view:
            raise self._no_graph()
        graph = self.services.keep(
            (_Graph, self.folder), lambda: _Graph(self.folder), idle=IDLE_SECONDS
        )
        with graph.database.read() as db:
            about = store.about(db)
            if not about.get("build_id"):
                raise self._no_graph()
            # SQLite ends a long query as soon as the call is cancelled.
            db.set_progress_handler(self.services.caller.cancelled.is_set, _STEPS_BETWEEN_CHECKS)
            try:
                self.services.check_cancelled()
                yield graph.view(db, about, self.harness, self.sink)
            except sqlite3.OperationalError:
                self.services.check_cancelled()
                raise
            finally:
                db.set_progress_handler(None, 0)

    def freshness(self, view: View) -> Freshness:
        """Compare a view's build with the sources as they are now."""
        readings = store.about(view.db).get("read", {})
        return Freshness(self.services, self.home, self.harness, self.sink, readings, self.advice)

    @contextlib.contextmanager
    def answering(self) -> Iterator[Answer]:
        """Compose an answer; whatever it shows raises the session's label."""
        with self.view() as view:
            freshness = self.freshness(view)
            answer = Answer(self.harness, view, freshness.notes())
            answer.labels.update(map(self.harness.source_label, {*freshness.lags, *freshness.gaps}))
            try:
                yield answer
            except GuidanceError as error:
                if error.code not in ("NOT_FOUND", "AMBIGUOUS") or not answer.notes:
                    raise
                raise GuidanceError(error.code, as_text([error.message, *answer.notes])) from error
        if answer.labels:
            self.session.add(self.harness, answer.label)

    def finder(self, view: View) -> Finder:
        """Give what searches a view by words."""
        return Finder(view, catch_up(self.services, self.folder / store.FILE, view.db))

    def _no_graph(self) -> GuidanceError:
        return GuidanceError("NO_GRAPH", f"{self.harness.project} has no graph yet. {self.advice}")


def has_graph(services: Services) -> bool:
    """Whether a graph has been built for the caller's project."""
    try:
        return (Access.of(services).folder / store.FILE).exists()
    except GuidanceError:
        return was_synced(services)


def was_synced(services: Services) -> bool:
    """Whether the caller is in a folder of a synced project, even one whose harness is faulty."""
    return bool(home_for(services).holders(start_folder(services)))


class _Graph:
    """An open graph, with the views of its present build."""

    def __init__(self, folder: Path) -> None:
        self.database = store.open_graph(folder)
        self._views: dict[object, View] = {}
        self._building: object = None

    def close(self) -> None:
        self.database.close()

    def view(
        self, db: sqlite3.Connection, about: dict[str, Any], harness: Harness, sink: Sink
    ) -> View:
        build = about["build_id"]
        if self._building != (self.database.generation, build) or len(self._views) > _VIEWS_KEPT:
            self._building, self._views = (self.database.generation, build), {}
            db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        held_back = withheld(harness, sink, about.get("read", {}))
        groups = {
            g: group
            for g, group in groups_for(db, harness, sink).items()
            if group.source not in held_back
        }
        key = tuple(groups.items())
        if key not in self._views:
            self._views[key] = View(db, groups)
        return self._views[key]
