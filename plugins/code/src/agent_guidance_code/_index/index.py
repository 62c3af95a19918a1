"""A project's index, which one background thread builds and keeps up to date."""

from __future__ import annotations

import contextlib
import functools
import gc
import itertools
import logging
import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence

import attrs
from agent_guidance import GuidanceError, Listing, Progress, Project, Services, describe

from .._languages import add_languages, language_of
from .._resolver import Resolver
from .._settings import Settings
from .backlog import Backlog, taking
from .caches import Caches
from .caches import search_indexes as search_indexes
from .contents import ContentCache
from .documents import DATA_BYTES, chunks, summary
from .files import Files
from .graph import Entry, StoredLinks
from .known import Known, examine, filter_key, recall
from .parser import Parser

log = logging.getLogger(__name__)
IDLE_SECONDS = 900
_BATCH_BYTES = 900_000
_BATCH_FILES = 500
_LINKED_AT_ONCE = 40
_STORED_AT_ONCE = 10_000
_MANY_FILES = 200
_MOST_FILES_A_SECOND = 2_000
_CANCEL_SECONDS = 0.2


class _OvertakenError(Exception):
    """The cache was deleted, or another process wrote to it."""


def open_index(services: Services) -> CodeIndex:
    """Give the index of the caller's project, and start building it if need be.

    A caller from whom files are hidden gets an index of its own, which never holds them.
    """
    project = services.get(Project)
    if not project.readable:
        project.files()
    key = CodeIndex, project.root, project.repository, project.key, project.view
    index = services.keep(key, lambda: CodeIndex(services), idle=IDLE_SECONDS)
    index.serve(services)
    return index


class CodeIndex:
    """The graph and the two search indexes. Each batch of files gives all three the same new mark.

    A mark starts with its origin, which is new whenever one of the three had to be refilled.

    Attributes:
        built: It has been searchable once, so what remains is only to catch up.
        known: By path. The thread changes it, so other threads may only look paths up.
        version: Rises with each change of `known`.
    """

    def __init__(self, services: Services) -> None:
        settings = services.get(Settings)
        self.project = services.get(Project)
        add_languages(services)
        self._caches = Caches(services)
        self.graph = self._caches.graph
        self.built = False
        self.progress = Progress(0, 1)
        self.known: dict[str, Known] = {}
        self.version = 0
        self._parser, self._contents = Parser(services), ContentCache.of(services)
        self._watch, self._interval = settings.watcher, max(settings.watcher_interval, 1.0)
        self._since = services.started or time.monotonic()
        self._calls = threading.local()
        self._listing: Listing | None = None
        self._backlog = Backlog()
        self._linking: Iterator[int] | None = None
        self._parsed: set[str] = set()
        self._mark = ""
        self._finished: tuple[Listing | None, str] = None, ""
        self._turn = threading.Condition()
        # Each wait takes a ticket. A stage that is reached serves all tickets taken before the
        # files were last listed, and gives them the mark of that moment.
        self._asked = 1
        self._reached = dict.fromkeys(("searchable", "linked", "complete"), (0, ""))
        self._links_wanted = self._unread = 0
        self._fault: GuidanceError | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="code-index", daemon=True)
        self._thread.start()

    def serve(self, services: Services) -> None:
        """Note the call that is about to wait: when it began, and whether it gets cancelled."""
        self._calls.cancelled = services.caller.cancelled
        with self._turn:
            self._since = max(self._since, services.started or time.monotonic())

    def listing(self) -> Listing:
        """Give the project's files, with every change made before the latest call began."""
        return self.project.listing(self._since, watch=self._watch)

    def catch_up(
        self, seconds: float, *, links: bool = True, impatient: bool = False, whole: bool = False
    ) -> str:
        """Wait until the changes made before the call are in the index; give its mark, if in time.

        Args:
            seconds: How long to wait.
            links: Wait for the call graph. If false, wait until code and prose can be searched.
            impatient: Give up at once if far more files are new than can be read in time.
            whole: Wait for everything, data files included.
        """
        listing, mark = self._finished
        # Usually nothing has changed, and waking the thread to say so would take most of the call.
        if listing and listing is self.listing() and self._caches.marks() == {mark}:
            return mark
        stage = "complete" if whole else "linked" if links else "searchable"
        deadline, cancelled = time.monotonic() + seconds, getattr(self._calls, "cancelled", None)
        with self._turn:
            ticket = self._asked = self._asked + 1
            if stage == "linked":
                self._links_wanted = ticket
            self._turn.notify_all()
            while self._reached[stage][0] < ticket:
                if cancelled and cancelled.is_set():
                    raise GuidanceError("CANCELLED", "The caller cancelled this call.")
                if self._closed:
                    raise GuidanceError("CACHE_LOST", "The index was just closed. Call again.")
                left = deadline - time.monotonic()
                if left <= 0 or (impatient and self._unread > seconds * _MOST_FILES_A_SECOND):
                    return ""
                self._turn.wait(min(left, _CANCEL_SECONDS))
            if self._fault:
                raise self._fault
            return self._reached[stage][1]

    def confirm(self, mark: str) -> None:
        """Raise `CACHE_LOST` unless what was read since `catch_up` gave the mark was whole."""
        if any(_origin(each) != _origin(mark) for each in self._caches.marks()):
            raise GuidanceError("CACHE_LOST", "The cache was deleted during this call. Call again.")

    @property
    def state(self) -> str:
        """How far it is, in words."""
        percent = 100 * self.progress.done // max(self.progress.total, 1)
        return f"the code index is still being built ({min(percent, 99)}%)"

    def close(self) -> None:
        """Stop after the batch at hand."""
        with self._turn:
            self._closed = True
            self._turn.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed:
            ticket = self._asked
            try:
                self._update()
            except Exception as error:
                self._mark, self._finished = "", (None, "")
                if isinstance(error, _OvertakenError) or getattr(error, "code", "") == "CACHE_LOST":
                    continue
                if not isinstance(error, GuidanceError):
                    log.exception("indexing %s failed", self.project.root)
                    cause = describe(error)
                    error = GuidanceError("INDEX_FAILED", f"The code index failed: {cause}.")
                self._announce(ticket, list(self._reached), error)
            with self._turn:
                while not self._turn.wait_for(self._is_wanted, self._interval):
                    if self._is_in_place():
                        self._since = time.monotonic()
                        break
        self._finished = None, ""
        self.graph.database.close()

    def _is_wanted(self) -> bool:
        return self._closed or self._asked > self._reached["complete"][0]

    def _is_in_place(self) -> bool:
        """After a move, the caches belong to the repository at its new path."""
        with contextlib.suppress(GuidanceError):
            return attrs.evolve(self.project).key == self.project.key
        return False

    def _announce(self, ticket: int, stages: list[str], fault: GuidanceError | None = None) -> None:
        with self._turn:
            self._fault = fault
            for stage in stages:
                self._reached[stage] = max(ticket, self._reached[stage][0]), self._mark
            self._turn.notify_all()

    def _update(self) -> None:
        """Work off the backlog a batch at a time, listing the files again for each new call."""
        if not self._mark:
            self._reload()
        backlog, ticket = self._backlog, 0
        while True:
            if ticket != self._asked:
                ticket = self._asked
                self._check()
                self._plan(self.listing())
            searchable = not backlog.code and not backlog.text
            linked = not backlog.code and self._linking is None
            complete = linked and not backlog
            self.built = self.built or searchable
            if complete:
                self.progress = Progress(len(self.known), len(self.known))
            self._finished = self._listing if complete else None, self._mark
            stages = {"searchable": searchable, "linked": linked, "complete": complete}
            self._announce(ticket, [stage for stage, reached in stages.items() if reached])
            if complete:
                return
            self._check()
            wanted = self._links_wanted > self._reached["linked"][0]
            if self._linking and not backlog.code and (wanted or not backlog.text):
                if next(self._linking, None) is None:
                    self._linking = None
            else:
                self._read(backlog.code or backlog.text or backlog.data)

    def _check(self) -> None:
        if self._closed or self._caches.marks() != {self._mark}:
            raise _OvertakenError

    def _reload(self) -> None:
        """Start from what the caches hold."""
        self._caches.prepare()
        marks = self._caches.marks()
        self._mark, known, stored = recall(self._caches, self._contents)
        self.known, self._listing, self._linking = known, None, self._link()
        self.version += 1
        self._parsed = set(filter(language_of, stored))
        self.built = self.built and any(each.digest for each in known.values())
        if not self._mark or marks != {self._mark}:
            self._write([], [], {}, origin=secrets.token_hex(8))

    def _plan(self, listing: Listing) -> None:
        """Remove the files that are gone, and queue those that may have changed."""
        if listing is self._listing:
            return
        known, unknown = self.known, Known(())
        if gone := sorted(known.keys() - listing.files.keys()):
            self._write([], gone, {})
        due = [
            path
            for path, stamp in listing.files.items()
            if known.get(path, unknown).stamp != stamp and path.isprintable()
        ]
        self._backlog.replace(due, listing.files)
        self._listing = listing
        self._count_backlog()

    def _count_backlog(self) -> None:
        assert self._listing
        files, backlog = len(self._listing.files), self._backlog
        self._unread = sum(path not in self.known for path in (*backlog.code, *backlog.text))
        # The last fifth stands for linking.
        self.progress = Progress(files - len(backlog), files + files // 4 + 1)

    def _read(self, queue: list[str]) -> None:
        """Bring a batch of a queue's files up to date."""
        assert self._listing
        files, stamps, size = Files(self.project.root), self._listing.files, 0
        fresh: dict[str, Known] = {}
        contents: dict[str, bytes] = {}
        for path in taking(queue):
            fresh[path], content = examine(files, path, stamps[path], self.known.get(path))
            if content is not None:
                contents[path] = content[:DATA_BYTES] if path in self._backlog.in_part else content
                size += len(contents[path]) + len(fresh[path].words)
            if (
                size > _BATCH_BYTES
                or len(contents) >= _BATCH_FILES
                or len(fresh) >= 10 * _BATCH_FILES
            ):
                break
        new = {path: each for path, each in fresh.items() if each.words}
        old = {path: self.known[path].words for path in new if path in self.known}
        self._contents.put(
            {filter_key(e.digest): e.words for path, e in new.items() if old.get(path) != e.words}
        )
        if contents:
            parsed = dict(
                self._parser.parse(each for each in contents.items() if language_of(each[0]))
            )
            entries = [fresh[p].entry(p, text, parsed.get(p)) for p, text in contents.items()]
            self._write(entries, [], contents)
        if touched := {p: each.stamp_text for p, each in fresh.items() if p not in contents}:
            self.graph.restamp(touched)
        self.known.update(fresh)
        self.version += 1
        self._count_backlog()

    def _write(
        self,
        entries: Sequence[Entry],
        gone: list[str],
        texts: Mapping[str, bytes],
        origin: str = "",
    ) -> None:
        if not origin:
            self._check()
        mark = f"{origin or _origin(self._mark)} {secrets.token_hex(8)}"
        ranked = [entry for entry in entries if entry.lines]
        remove = [*gone, *(entry.path for entry in entries if not entry.lines)]
        pieces = (chunks(e.path, e.digest, texts[e.path], e.facts) for e in ranked)
        if not self.graph.store(entries, gone, self._mark, mark):
            raise _OvertakenError
        self._caches.chunks.update(itertools.chain.from_iterable(pieces), remove=remove, mark=mark)
        summaries = [summary(e.path, e.digest, e.facts) for e in ranked]
        self._caches.files.update(summaries, remove=remove, mark=mark)
        self._mark = mark
        for path in gone:
            del self.known[path]
        self.version += 1
        parsed = {entry.path for entry in entries if entry.facts}
        if parsed or not self._parsed.isdisjoint(gone):
            self._parsed = self._parsed.difference(gone) | parsed
            self._linking = self._link()

    def _link(self) -> Iterator[int]:
        """Resolve the files that need it, pausing after each few."""
        paths = self.graph.unlinked()
        load = functools.lru_cache(4)(self.graph.facts)
        resolver = Resolver(self._parsed, load, self.graph.declaring, self.graph.ending)
        links: dict[str, StoredLinks] = {}
        for start in range(0, len(paths), _LINKED_AT_ONCE):
            if start:
                yield start
            for path in paths[start : start + _LINKED_AT_ONCE]:
                links[path] = StoredLinks.of(resolver.resolve(path))
            # Each commit rewrites most pages of the table's index, so there are few.
            if (
                paths[-1] in links
                or sum(len(each.uses) for each in links.values()) > _STORED_AT_ONCE
            ):
                if not self.graph.link(links, self._mark):
                    raise _OvertakenError
                links.clear()
            files = len(self.known)
            self.progress = Progress(files + files // 4 * start // len(paths), self.progress.total)
        if len(paths) > _MANY_FILES:
            # A resolver refers to itself, so what it has loaded would stay until a full collection.
            del resolver
            gc.collect()


def _origin(mark: str) -> str:
    return mark.partition(" ")[0]
