"""Worker processes. A file that crashes or hangs the parser costs that file alone."""

from __future__ import annotations

import collections
import contextlib
import marshal
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from agent_guidance import GuidanceError

from .._facts import Facts
from .._languages import LANGUAGES, MAX_SOURCE_BYTES, language_of

Batch = list[tuple[str, bytes]]
WORKERS = min(os.cpu_count() or 1, 4)
CRASHED = "the parser crashed or ran out of time"
PARSE_SECONDS = 20.0
_BATCH_BYTES = 200_000
_BATCH_FILES = 64
# One worker stays for the next edit; the others were for a burst.
_IDLE_SECONDS = 300.0
_SPARE_IDLE_SECONDS = 2.0


class _Worker:
    def __init__(self) -> None:
        # -P keeps the current folder, which may be a cloned repository, out of the import path.
        argv = [sys.executable, "-P", "-m", f"{__package__}.worker"]
        self._process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def parse(self, batch: Batch) -> list[bytes] | None:
        """Give None if the process died or ran out of time."""
        process = self._process
        assert process.stdin and process.stdout
        # The worker loads no plugins, so it is told the languages that it needs.
        languages = pickle.dumps([LANGUAGES[name] for name in dict(batch) if name in LANGUAGES])
        with contextlib.closing(_Alarm(PARSE_SECONDS, process.kill)):
            try:
                marshal.dump((languages, batch), process.stdin)
                process.stdin.flush()
                return list(marshal.load(process.stdout))
            except (EOFError, OSError, ValueError):
                self.close()
                return None

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            pass


class _Alarm(threading.Timer):
    def __init__(self, seconds: float, function: Callable[[], object]) -> None:
        super().__init__(seconds, function)
        self.daemon = True
        self.start()

    def close(self) -> None:
        self.cancel()


class Pool:
    """Starts workers as they are needed, so that a small job never waits behind a large one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[_Worker, _Alarm] = {}
        self._closed = False

    def parse(self, files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
        """Give each path with its dumped facts, in order."""
        running: collections.deque[tuple[list[str], Future[list[bytes]]]] = collections.deque()
        with ThreadPoolExecutor(WORKERS, "code-parser") as threads:
            for paths, batch in _batches(files):
                running.append((paths, threads.submit(self._parse, batch)))
                if len(running) > 4 * WORKERS:
                    oldest, done = running.popleft()
                    yield from zip(oldest, done.result(), strict=True)
            for paths, done in running:
                yield from zip(paths, done.result(), strict=True)

    def close(self) -> None:
        """End the idle workers now, and the others when they finish."""
        self._closed = True
        for worker in list(self._idle):
            self._retire(worker)

    def _parse(self, batch: Batch) -> list[bytes]:
        if (dumped := self._try(batch)) is not None:
            return dumped
        if len(batch) > 1:
            return [dumped for each in batch for dumped in self._parse([each])]
        language = batch[0][0]
        if self._try([(language, b"")]) is None:
            raise GuidanceError(
                "PARSER_FAILED",
                f"The parser for {language} does not start. Reinstall the plugin that adds it.",
            )
        failed = Facts(language, problem=CRASHED)
        return [failed.dump()]

    def _try(self, batch: Batch) -> list[bytes] | None:
        with self._lock:
            worker = next(iter(self._idle), None)
            if worker:
                self._idle.pop(worker).cancel()
        if worker and not worker.alive:
            worker.close()
            worker = None
        worker = worker or _Worker()
        if (dumped := worker.parse(batch)) is None:
            return None
        with self._lock:
            seconds = _SPARE_IDLE_SECONDS if self._idle else _IDLE_SECONDS
            self._idle[worker] = _Alarm(seconds, lambda: self._retire(worker))
        if self._closed:
            self._retire(worker)
        return dumped

    def _retire(self, worker: _Worker) -> None:
        with self._lock:
            alarm = self._idle.pop(worker, None)
        if alarm:
            alarm.cancel()
            worker.close()


def _batches(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[list[str], Batch]]:
    paths: list[str] = []
    batch: Batch = []
    size = 0
    for path, content in files:
        paths.append(path)
        batch.append((language_of(path) or "", content[: MAX_SOURCE_BYTES + 1]))
        size += len(content)
        if size > _BATCH_BYTES or len(batch) >= _BATCH_FILES:
            yield paths, batch
            paths, batch, size = [], [], 0
    if batch:
        yield paths, batch
