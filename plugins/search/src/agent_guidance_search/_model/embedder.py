"""One model's life in the app: getting it, caching its vectors, and embedding in the background."""

from __future__ import annotations

import collections
import functools
import hashlib
import importlib.util
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from agent_guidance import Database, Folders
from numpy.typing import NDArray

from .._settings import DEFAULT_MODEL
from .encoder import Meaning, Model

log = logging.getLogger(__name__)
RETRY_SECONDS = 300.0
# Of the built model, and so of its vectors. The second reads a model's own pooling and prefixes,
# which changes nothing for the default model.
_FORMAT, _FORMAT_OF_DEFAULT = 2, 1
_LIBRARIES = "onnxruntime", "onnx", "tokenizers", "safetensors", "huggingface_hub"
_VECTORS_KEPT = 500_000
_SCHEMA = "CREATE TABLE vectors (hash BLOB NOT NULL UNIQUE, vector BLOB NOT NULL);"


class Embedder:
    """Never makes a call wait for the network.

    Attributes:
        fault: Why the last attempt to get the model failed.
        missing: The libraries that the model needs and that are not installed, as some platforms
            have no wheel of them. Then nothing is downloaded, and keywords answer.
    """

    def __init__(self, name: str, revision: str, models: Path, cache: Path) -> None:
        self.name = name
        self.fault = ""
        self._revision = revision
        self.missing = ", ".join(n for n in _LIBRARIES if not importlib.util.find_spec(n))
        version = _FORMAT_OF_DEFAULT if name == DEFAULT_MODEL else _FORMAT
        identity = hashlib.sha256(os.fsencode(f"{version} {name}@{revision}")).hexdigest()[:12]
        self._folder = models / f"{Path(name).name}-{identity}"
        self._cache = Database(cache / f"vectors-{self._folder.name}.sqlite", [_SCHEMA], cache=True)
        self._model: Model | None = None
        self._lock = threading.Lock()
        self._building = False
        self._failed_at = float("-inf")
        self._steps: collections.deque[Callable[[], bool]] = collections.deque()
        self._worker: threading.Thread | None = None
        self._closed = False
        self._asking = [threading.Lock() for _ in range(4)]
        self._remembered = functools.lru_cache(64)(self._meaning)

    @property
    def state(self) -> str:
        """A few words for `diagnose`."""
        if self.missing:
            return (
                f"not used, as this installation lacks {self.missing}; searches use keywords. "
                "Where there is no wheel for this platform, set search.model to none."
            )
        if self._model or self.fault:
            return "loaded" if self._model else f"unavailable: {self.fault}"
        if self._building:
            return "being downloaded"
        return "built, loads on first use" if self._folder.exists() else "downloads on first use"

    def available(self, env: Mapping[str, str], retry_after: float = RETRY_SECONDS) -> bool:
        """Load the model if it is built; otherwise see that it is being built."""
        if self.missing:
            return False
        with self._lock:
            if self._model or self._building or time.monotonic() - self._failed_at < retry_after:
                return self._model is not None
            if not self._load():
                self.fault, self._building = "", True
                threading.Thread(target=self._build, args=[dict(env)], daemon=True).start()
            return self._model is not None

    def meaning(self, query: str) -> Meaning:
        """Embed a query; the sections of a briefing, which all ask at once, share the work."""
        # Equal queries wait for each other. Others may run on another core meanwhile.
        with self._asking[hash(query) % len(self._asking)]:
            return self._remembered(query)

    def cached(self, passages: Sequence[str]) -> list[NDArray[np.float32] | None]:
        """Give the vectors that were computed before."""
        hashes = [_hash(passage) for passage in passages]
        with self._cache.read() as db:
            marks = ",".join("?" * len(hashes))
            found = dict(db.execute(f"SELECT * FROM vectors WHERE hash IN ({marks})", hashes))
        return [_vector(found[each]) if each in found else None for each in hashes]

    def passage(self, text: str) -> NDArray[np.float32]:
        """Embed a passage and cache it."""
        if (known := self.cached([text])[0]) is not None:
            return known
        assert self._model
        packed = self._model.passage(text).astype(np.float16).tobytes()
        with self._cache.write() as db:
            row = db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", [_hash(text), packed])
            db.execute(
                "DELETE FROM vectors WHERE rowid <= ?", [(row.lastrowid or 0) - _VECTORS_KEPT]
            )
        return _vector(packed)

    def enlist(self, step: Callable[[], bool]) -> None:
        """Have the worker call `step` until it gives False, taking turns with other indexes."""
        with self._lock:
            if step not in self._steps:
                self._steps.append(step)
            self._wake()

    def close(self) -> None:
        """Stop the worker, which must not be inside the model when the interpreter exits."""
        self._closed = True
        if worker := self._worker:
            worker.join()
        self._cache.close()

    def _meaning(self, text: str) -> Meaning:
        assert self._model
        return self._model.meaning(text)

    def _load(self) -> bool:
        if self._folder.exists() and not self._closed:
            try:
                self._model, self.fault = Model(self._folder), ""
            except ImportError as error:
                self.fault = f"onnxruntime does not load: {error}"
            except Exception as error:
                log.warning("the built model is damaged, and is built again: %s", error)
                self.fault = f"the built model was damaged: {error}"[:200]
                shutil.rmtree(self._folder, ignore_errors=True)
        self._wake()
        return self._model is not None

    def _build(self, env: Mapping[str, str]) -> None:
        argv = [sys.executable, "-P", "-m", f"{__package__}.build"]
        argv += [self.name, self._revision, str(self._folder)]
        quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        try:
            Folders.private(self._folder.parent)
            # A file, not a pipe: the download goes on if this process ends first.
            with tempfile.TemporaryFile("w+", errors="replace") as output:
                status = subprocess.call(
                    argv,
                    env={**env, **quiet},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                )
                output.seek(0)
                last = output.read().strip().rpartition("\n")[2][:240]
            fault = (last or f"the build ended with status {status}") if status else ""
        except OSError as error:
            fault = str(error)
        with self._lock:
            self.fault, self._building = fault, False
            if not self._load():
                self._failed_at = time.monotonic()

    def _wake(self) -> None:
        if self._model and self._steps and not self._worker and not self._closed:
            self._worker = threading.Thread(target=self._work, name="embedder", daemon=True)
            self._worker.start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._closed or not self._steps:
                    self._worker = None
                    return
                step = self._steps.popleft()
            try:
                if step():
                    self.enlist(step)
            except Exception:
                log.exception("embedding failed")


def _hash(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _vector(packed: bytes) -> NDArray[np.float32]:
    return np.frombuffer(packed, np.float16).astype(np.float32)
