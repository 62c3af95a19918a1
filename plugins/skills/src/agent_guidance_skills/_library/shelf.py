"""Keeps one source's entries, and the index, in step with its folder."""

from __future__ import annotations

import os
import secrets
import threading

import attrs
from agent_guidance import GuidanceError, Watch
from agent_guidance_search import Document, Index

from .._reading.entry import Entry, parse
from .._reading.folders import Source, check_target, scan

_BATCH = 500


class Shelf:
    """The entries of one source. All sources share an index, so that their scores compare.

    Attributes:
        tag: Selects this source's documents in the index.
        entries: By document id. The object is replaced when anything changes.
        unreadable: Causes, by path.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        # A library keeps its tag across updates, so that its old documents leave the index.
        place = "" if source.library else str(source.folder)
        self.tag = f"{place!a} {source.package!a} {source.origin}\n"
        self.entries: dict[str, Entry] = {}
        self.unreadable: dict[str, str] = {}
        self._versions: dict[str, str] = {}
        self._watch = Watch(source.folder)
        self._lock = threading.Lock()
        # The index's mark at the last whole scan. Another mark means that it was made anew.
        self._epoch: str | None = None

    def close(self) -> None:
        """Stop watching."""
        with self._lock:
            self._watch.close()

    def refresh(self, index: Index) -> None:
        """Take in what changed."""
        with self._lock:
            changed, epoch = self._watch.drain(), index.mark
            if epoch is None:
                index.update(mark=(epoch := secrets.token_hex(8)))
            if epoch == self._epoch and changed == set():
                return
            if epoch != self._epoch:
                stored = index.contents(self.tag)
                self._versions = {id_: version for id_, version, _ in stored}
                self.entries = {id_: Entry(**data) for id_, _, data in stored}
            self._epoch = None  # Until the scan has gone through.
            self._rescan(index)
            self._epoch = epoch

    def _rescan(self, index: Index) -> None:
        entries, versions, unreadable = {}, {}, {}
        batch: list[Document] = []
        paths: list[str] = []
        try:
            paths.extend(scan(self.source, self._watch))
        except GuidanceError as error:
            unreadable[f"part of the {self.source.origin} skills"] = error.message.rstrip(".")
        for path in paths:
            id_ = self.tag + ascii(path)
            try:
                status = os.stat(path)
                version = (
                    f"{status.st_ctime_ns} {status.st_mtime_ns} {status.st_size} {status.st_ino}"
                )
                if self._versions.get(id_) == version:
                    entries[id_] = self.entries[id_]
                else:
                    check_target(self.source, path)
                    entries[id_], body = parse(path, self.source.origin, self.source.scope_of(path))
                    batch.append(self._document(id_, version, entries[id_], body))
                versions[id_] = version
            except (OSError, ValueError) as error:
                unreadable[path] = getattr(error, "strerror", None) or str(error)
            if len(batch) == _BATCH:
                index.update(batch)
                batch = []
        if versions != self._versions:
            index.update(batch, remove=self._versions.keys() - versions.keys())
            self.entries, self._versions = entries, versions
        self.unreadable = unreadable

    def _document(self, id_: str, version: str, entry: Entry, body: str) -> Document:
        name = entry.id.replace("-", " ")
        about = " ".join([entry.description, *entry.triggers])
        return Document(
            id_,
            {"description": f"{name} {about}", "body": f"{name} {about}\n{body}"},
            passage=f"{name}: {entry.description}",
            tags=[self.tag, id_, f"kind:{entry.kind}", f"category:{entry.category}"],
            version=version,
            data=attrs.asdict(entry),
        )
