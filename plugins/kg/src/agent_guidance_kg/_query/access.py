"""Opens a caller's project at the caller's clearance. No tool argument has a say in that."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
from agent_guidance import GuidanceError, Services, real_path

from .._config.harness import MANIFEST, Harness, knowledge_path
from .._config.home import Home
from .._config.labels import CLI, DEFAULT, Sink
from .._config.settings import Settings
from .._graph import tables
from .._graph.text_index import catch_up
from .._graph.view import View, groups_for
from .answer import Answer, as_text
from .freshness import IDLE_SECONDS, Freshness, withheld
from .search import Finder
from .session import Session

_VIEWS_KEPT = 4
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
        home = _home(services)
        try:
            harness = home.find(_start(services))
        except GuidanceError as error:
            if error.code != "INVALID_CONFIG" or caller.terminal:
                raise
            # The fault may quote a hidden source.
            advice = "Run `agent-guidance harness validate`."
            raise GuidanceError(error.code, f"The harness has errors. {advice}") from error
        home.check_owner(harness)
        return cls(services, home, harness, _sink(services, harness))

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
        if not (self.folder / tables.FILE).exists():
            raise self._no_graph()
        graph = self.services.keep(
            (_Graph, self.folder), lambda: _Graph(self.folder), idle=IDLE_SECONDS
        )
        with graph.database.read() as db:
            about = tables.about(db)
            if not about.get("build_id"):
                raise self._no_graph()
            yield graph.view(db, about, self.harness, self.sink)

    def freshness(self, view: View) -> Freshness:
        """Compare a view's build with the sources as they are now."""
        readings = tables.about(view.db).get("read", {})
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
        return Finder(view, catch_up(self.services, self.folder / tables.FILE, view.db))

    def _no_graph(self) -> GuidanceError:
        return GuidanceError("NO_GRAPH", f"{self.harness.project} has no graph yet. {self.advice}")


def has_graph(services: Services) -> bool:
    """Whether a graph has been built for the caller's project."""
    try:
        return (Access.of(services).folder / tables.FILE).exists()
    except GuidanceError:
        return was_synced(services)


def was_synced(services: Services) -> bool:
    """Whether the caller is in a folder of a synced project, even one whose harness is faulty."""
    return bool(_home(services).holders(_start(services)))


def _home(services: Services) -> Home:
    caller = services.caller
    within = tuple(map(real_path, caller.roots)) if caller.confined else None
    return Home(caller.env, services.keep(_Harnesses, _Harnesses).load, within)


def _start(services: Services) -> Path:
    """A harness may lie below the top of its repository, so the caller's folder comes first."""
    caller, project = services.caller, services.project
    told = caller.env.get("CLAUDE_PROJECT_DIR")
    folder = real_path(Path(told) if told else caller.cwd)
    if project is None:
        return folder
    chosen = caller.confined or caller.env.get("AGENT_PROJECT_ROOT") or caller.roots
    here = real_path(caller.cwd).is_relative_to(project.root)
    return folder if folder.is_relative_to(project.root) or (here and not chosen) else project.root


def _sink(services: Services, harness: Harness) -> Sink:
    caller, chosen, policy = services.caller, services.get(Settings), harness.policy
    name = chosen.sink or chosen.sinks.get(caller.client)
    if harness.plain:
        return policy.top._replace(id=name or DEFAULT)
    if name:
        return policy.sink(name)
    if caller.interface == "cli" and caller.terminal:
        return policy.sink(CLI)
    sink = policy.lowest_agent()
    if sink.id == DEFAULT and all(harness.label(s, {}, sink) is None for s in harness.sources):
        raise GuidanceError(
            "UNKNOWN_SINK",
            f"No source is labelled {policy.levels[sink.level]} or lower, and no sink is declared "
            "for agents. The user can give the sources a label, or add a sink of the kind "
            "agent-session to policy.sinks.",
        )
    return sink


class _Harnesses:
    """Parses a harness again only when its files' bytes change."""

    def __init__(self) -> None:
        self._loaded: dict[Path, tuple[list[bytes], Harness]] = {}

    def load(self, root: Path) -> Harness:
        known = self._loaded.get(root)
        content = _content(known[1]) if known else []
        if known and content and known[0] == content:
            return known[1]
        # The bytes are those from before the parse, so an edit during it is seen next time.
        self._loaded[root] = content, (harness := Harness.load(root))
        return harness


def _content(harness: Harness) -> list[bytes]:
    files = harness.root / MANIFEST, knowledge_path(harness.root, harness.manifest)
    return [file.read_bytes() for file in files] if all(map(Path.is_file, files)) else []


class _Graph:
    """An open graph, with the views of its present build."""

    def __init__(self, folder: Path) -> None:
        self.database = tables.open_graph(folder)
        self._views: dict[object, View] = {}
        self._build: object = None

    def close(self) -> None:
        self.database.close()

    def view(
        self, db: sqlite3.Connection, about: dict[str, Any], harness: Harness, sink: Sink
    ) -> View:
        build = about["build_id"]
        if self._build != (self.database.generation, build) or len(self._views) > _VIEWS_KEPT:
            self._build, self._views = (self.database.generation, build), {}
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
