"""A project's index, which one background thread builds and keeps up to date."""

from __future__ import annotations

import functools
import hashlib
import itertools
import logging
import secrets
import threading
from collections.abc import Iterator

from agent_guidance import Folders, GuidanceError, Progress, Project, Services, describe
from agent_guidance_search import Index, Search

from .._facts import FORMAT, Facts
from .._graph import Entry, Graph
from .._languages import language_of
from .._resolver import Resolver
from .._settings import Settings
from .documents import CHUNK_FIELDS, FILE_FIELDS, chunks, summary
from .files import Files, is_code
from .pool import Pool
from .survey import Survey
from .text import encoding_fault, unfit

log = logging.getLogger(__name__)
LINK = "a link, or unreadable"
_IDLE_SECONDS = 1800
_BATCH_BYTES = 900_000
_BATCH_FILES = 500
_LINKED_AT_ONCE = 40
_SEMANTIC = 0.5
_MOST_FILES_A_SECOND = 2_000


class _OvertakenError(Exception):
    """The cache was deleted, or another process wrote to it."""


def open_index(services: Services) -> CodeIndex:
    """Give the index of the caller's project, and start building it if need be."""
    project, settings = services.get(Project), services.get(Settings)
    if not project.readable:
        project.files()
    return services.keep(
        (CodeIndex, project.root), lambda: CodeIndex(services, settings), idle=_IDLE_SECONDS
    )


def search_indexes(services: Services) -> tuple[Index, Index]:
    """Give the indexes of chunks and of whole files, with the caller's model."""
    search, key = services.get(Search), services.get(Project).key
    return (
        search.index(f"code-chunks-{FORMAT}", CHUNK_FIELDS, partition=key),
        search.index(f"code-files-{FORMAT}", FILE_FIELDS, partition=key, semantic=_SEMANTIC),
    )


class CodeIndex:
    """The graph and the two search indexes. Each batch gives all three the same new mark.

    A mark starts with its origin, which is new whenever one of the three had to be refilled.

    Attributes:
        built: It has been complete once, so what remains is only to catch up.
    """

    def __init__(self, services: Services, settings: Settings) -> None:
        self.project = services.get(Project)
        folder = services.get(Folders).cache / f"code-{FORMAT}"
        self.graph = Graph(folder / f"{self.project.key}.sqlite")
        self.survey = Survey(self.project, watch=settings.watcher)
        self.built = False
        self.progress = Progress(0, 1)
        self._chunks, self._files = search_indexes(services)
        self._pool = services.keep(Pool, Pool)
        self._interval = max(settings.watcher_interval, 1.0)
        self._stamps: dict[str, str] = {}
        self._digests: dict[str, str] = {}
        self._parsed: set[str] = set()
        self._mark = self._searchable_mark = self._linked_mark = ""
        self._turn = threading.Condition()
        self._asked, self._searchable, self._linked = 1, 0, 0
        self._unread = 0
        self._fault: GuidanceError | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="code-index", daemon=True)
        self._thread.start()

    def catch_up(self, seconds: float, *, links: bool = True, impatient: bool = False) -> str:
        """Wait until every change made before now is in the index; give its mark, if in time.

        An impatient caller gives up at once if far more files are new than can be read in time.
        """
        with self._turn:
            self._asked += 1
            ticket = self._asked
            self._turn.notify_all()

            def done() -> bool:
                return (self._linked if links else self._searchable) >= ticket

            def hopeless() -> bool:
                return impatient and self._unread > seconds * _MOST_FILES_A_SECOND

            self._turn.wait_for(lambda: done() or hopeless(), max(seconds, 0))
            if not done():
                return ""
            if self._fault:
                raise self._fault
            return self._linked_mark if links else self._searchable_mark

    def confirm(self, mark: str) -> None:
        """Raise `CACHE_LOST` unless what was read since `catch_up` gave the mark was whole."""
        if any(_origin(each) != _origin(mark) for each in self._marks()):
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
            ticket, fault = self._asked, None
            try:
                self._update()
            except _OvertakenError:
                self._mark = ""
                continue
            except Exception as error:
                self._mark = ""
                if isinstance(error, GuidanceError):
                    if error.code == "CACHE_LOST":
                        continue
                    fault = error
                else:
                    log.exception("indexing %s failed", self.project.root)
                    fault = GuidanceError(
                        "INDEX_FAILED", f"The code index failed: {describe(error)}."
                    )
            with self._turn:
                self._linked = self._searchable = max(ticket, self._searchable)
                self._fault, self._linked_mark = fault, self._mark
                self._turn.notify_all()
                self._turn.wait_for(
                    lambda: self._closed or self._asked > self._linked, self._interval
                )
        self.survey.close()
        self.graph.database.close()

    def _update(self) -> None:
        """Read what changed and link it, looking again whenever a new call waits."""
        if reloaded := not self._mark:
            self._reload()
        linking: Iterator[bool] = iter(())
        ticket = None
        while True:
            if ticket != self._asked:
                ticket = self._asked
                self._check()
                if self._read(self.survey.look(self._stamps, everything=reloaded)) or reloaded:
                    linking, reloaded = self._link(), False
                with self._turn:
                    self._fault, self._searchable, self._searchable_mark = None, ticket, self._mark
                    self._turn.notify_all()
            if not next(linking, False):
                break
        self.progress = Progress(len(self._stamps), len(self._stamps))
        self.built = True

    def _marks(self) -> set[str]:
        return {self.graph.mark, self._chunks.mark or "", self._files.mark or ""}

    def _check(self) -> None:
        if self._closed or self._marks() != {self._mark}:
            raise _OvertakenError

    def _reload(self) -> None:
        """Trust what the graph and both search indexes agree on; the rest is read again."""
        marks = self._marks()
        with self.graph.database.read():
            self._mark = self.graph.mark
            rows = self.graph.rows("SELECT path, stamp, digest, lines FROM files")
        chunked, summed = self._chunks.versions(), self._files.versions()
        self._stamps = dict.fromkeys([*chunked, *summed], "")
        self._digests = {}
        for path, stamp, digest, lines in rows:
            whole = not lines or chunked.get(path) == summed.get(path) == digest
            self._stamps[path], self._digests[path] = (stamp, digest) if whole else ("", "")
        self._parsed = set(filter(language_of, self._digests))
        self.built = self.built and any(self._digests.values())
        if not self._mark or marks != {self._mark}:
            self._write([], [], {}, origin=secrets.token_hex(8))

    def _read(self, suspects: set[str]) -> bool:
        """Bring these files up to date, and say if any had changed."""
        if gone := sorted(suspects - self.survey.paths):
            self._write([], gone, {})
        paths = sorted(suspects & self.survey.paths)
        total = len(paths) + sum(map(is_code, paths)) + 1
        done = 0
        with self._turn:
            self._unread = sum(path not in self._digests for path in paths)
            self._turn.notify_all()
        for batch in self._batches(paths):
            self._check()
            sources = ((e.path, content) for e, content in batch if language_of(e.path))
            parsed = dict(self._pool.parse(sources))
            entries = [_with_facts(entry, parsed.get(entry.path)) for entry, _ in batch]
            self._write(entries, [], {entry.path: content for entry, content in batch})
            done += len(batch)
            self.progress, self._unread = Progress(done, total), self._unread - len(batch)
        return bool(gone or done)

    def _batches(self, paths: list[str]) -> Iterator[list[tuple[Entry, bytes]]]:
        """Read the files, and give those whose content is new."""
        files = Files(self.project.root)
        batch: list[tuple[Entry, bytes]] = []
        size = 0
        touched = {}
        for path in paths:
            stamp = self.survey.stamp(path)
            content = files.read(path)
            digest = "-" if content is None else hashlib.sha1(content).hexdigest()[:16]
            if digest == self._digests.get(path):
                if stamp != self._stamps[path]:
                    touched[path] = stamp
                continue
            problem = LINK if content is None else unfit(content)
            content = content if content and not problem else b""
            problem = problem or encoding_fault(content)
            lines = content.count(b"\n") + (content[-1:] not in b"\n")
            batch.append((Entry(path, stamp, digest, lines, problem), content))
            size += len(content)
            if size > _BATCH_BYTES or len(batch) >= _BATCH_FILES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch
        if touched:
            self.graph.restamp(touched)
            self._stamps |= touched

    def _write(
        self, entries: list[Entry], gone: list[str], contents: dict[str, bytes], origin: str = ""
    ) -> None:
        if not origin:
            self._check()
        mark = f"{origin or _origin(self._mark)} {secrets.token_hex(8)}"
        texts = [entry for entry in entries if entry.lines]
        remove = [*gone, *(entry.path for entry in entries if not entry.lines)]
        pieces = (chunks(e.path, e.digest, contents[e.path], e.facts) for e in texts)
        if not self.graph.store(entries, gone, self._mark, mark):
            raise _OvertakenError
        self._chunks.update(itertools.chain.from_iterable(pieces), remove=remove, mark=mark)
        self._files.update(
            [summary(e.path, e.digest, e.facts) for e in texts], remove=remove, mark=mark
        )
        self._mark = mark
        for path in gone:
            self._stamps.pop(path, None)
            self._digests.pop(path, None)
            self._parsed.discard(path)
        for entry in entries:
            self._stamps[entry.path], self._digests[entry.path] = entry.stamp, entry.digest
        self._parsed.update(entry.path for entry in entries if entry.facts)

    def _link(self) -> Iterator[bool]:
        """Resolve the files that need it, pausing after each few."""
        paths = self.graph.unlinked()
        load = functools.lru_cache(4)(self.graph.facts)
        resolver = Resolver(self._parsed, load, self.graph.declaring, self.graph.ending)
        total = len(self._stamps) + len(paths) + 1
        for start in range(0, len(paths), _LINKED_AT_ONCE):
            self._check()
            links = {p: resolver.resolve(p) for p in paths[start : start + _LINKED_AT_ONCE]}
            if not self.graph.link(links, self._mark):
                raise _OvertakenError
            self.progress = Progress(len(self._stamps) + start, total)
            yield True


def _origin(mark: str) -> str:
    return mark.partition(" ")[0]


def _with_facts(entry: Entry, dumped: bytes | None) -> Entry:
    if dumped is None:
        return entry
    facts = Facts.load(dumped)
    return entry._replace(problem=entry.problem or facts.problem, facts=facts, dumped=dumped)
