"""Keeps the list of a project's files, and tells which of them may have changed."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterable, Mapping

from agent_guidance import Project, Watch

# A file written again within one tick of a coarse clock keeps its time.
_TICK_NS = 2_000_000_000
_MOST_EMPTY_FOLDERS = 2_000
_FEW_NEW = 50
_MOST_IGNORED = 10_000
_UNWATCHED = frozenset({".git", ".agent-guidance", "node_modules", "__pycache__"})


class Survey:
    """For one thread.

    Attributes:
        paths: The listed files. It is replaced, never changed, so other threads may read it.
        misnamed: Those left out because a reply could not show their names.
    """

    def __init__(self, project: Project, *, watch: bool) -> None:
        self.paths: frozenset[str] = frozenset()
        self.misnamed: list[str] = []
        self._project = project
        self._prefix = f"{project.root}{os.sep}"
        self._wanted = watch
        self._watch = Watch(project.root)
        self._folders: dict[str, str] = {}
        self._ignored: set[str] = set()
        self._excludes = (project.repository or project.root) / ".git/info/exclude"
        self._excluded: object = None

    @property
    def watching(self) -> bool:
        """Whether the system reports changes."""
        return self._watch.exact

    def look(self, stamps: Mapping[str, str], *, everything: bool = False) -> set[str]:
        """Give the paths that may differ from those stamped: edited, new or gone."""
        events = self._watch.drain() if self._wanted else None
        heard = {f"{path}{os.sep}".removeprefix(self._prefix)[:-1] for path in events or ()}
        suspects = heard & self.paths
        if not self.watching:
            suspects = self._sweep(stamps)
            if self._rules_changed(suspects) or everything or self._sweep(self._folders):
                self._list()
            return suspects | (self.paths ^ stamps.keys())
        new = {p for p in heard - suspects - self._ignored if os.path.lexists(self._prefix + p)}
        moved = any(path in self._folders or os.path.isdir(self._prefix + path) for path in heard)
        if self._rules_changed(heard) or events is None or everything or moved:
            self._list()
            suspects |= self._sweep(stamps)
            suspects |= self.paths ^ stamps.keys()
        elif len(new) > _FEW_NEW or not all(map(str.isprintable, new)):
            self._list_files()
            suspects |= self.paths ^ stamps.keys()
        else:
            gone = {path for path in suspects if not os.path.isfile(self._prefix + path)}
            added = set(self._project.files(among=new)) if new else set()
            if gone or added:
                self.paths = self.paths ^ (gone | added)
            suspects |= added
        if len(self._ignored) > _MOST_IGNORED:
            self._ignored.clear()
        self._ignored |= {path for path in new - self.paths if os.path.isfile(self._prefix + path)}
        return suspects

    def stamp(self, path: str) -> str:
        """Give a text that changes when a file does; empty if it is gone or too new to tell."""
        try:
            status = os.lstat(self._prefix + path)
        except OSError:
            return ""
        if abs(time.time_ns() - max(status.st_ctime_ns, status.st_mtime_ns)) < _TICK_NS:
            return ""
        return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"

    def close(self) -> None:
        """Stop watching."""
        self._watch.close()

    def _sweep(self, stamps: Mapping[str, str]) -> set[str]:
        return {path for path, old in stamps.items() if not old or old != self.stamp(path)}

    def _rules_changed(self, paths: Iterable[str]) -> bool:
        before, self._excluded = self._excluded, None
        with contextlib.suppress(OSError):
            self._excluded = self._excludes.stat().st_mtime_ns
        changed = before != self._excluded or any(path.endswith(".gitignore") for path in paths)
        if changed:
            self._ignored.clear()
        return changed

    def _list_files(self) -> None:
        listed = self._project.files()
        self.misnamed = [path for path in listed if not path.isprintable()]
        self.paths = frozenset(listed).difference(self.misnamed)

    def _list(self) -> None:
        """List the files; and again once their folders are watched, to miss none made meanwhile."""
        self._list_files()
        for _ in range(3):
            self._folders = {folder: self.stamp(folder) for folder in self._find_folders()}
            before = self.paths
            if self.watching:
                self._list_files()
            if self.paths == before:
                return

    def _find_folders(self) -> set[str]:
        """Watch and give the folders with listed files, and those where the next could appear."""
        holders = {""}
        for path in self.paths:
            while (path := path.rpartition("/")[0]) not in holders:
                holders.add(path)
        folders: set[str] = set()
        pending = [""]
        while pending:
            folder = pending.pop()
            self._watch.add((self._prefix + folder).removesuffix(os.sep))
            with contextlib.suppress(OSError), os.scandir(self._prefix + folder) as found:
                entries = [(e.name, e.is_dir(follow_symlinks=False)) for e in found]
                folders.add(folder)
                # A folder with files, none of them listed, is most likely ignored as a whole.
                bare = all(is_folder for _, is_folder in entries)
                roomy = len(folders) + len(pending) < len(holders) + _MOST_EMPTY_FOLDERS
                for name, is_folder in entries:
                    inner = f"{folder}/{name}".removeprefix("/")
                    wanted = inner in holders or (roomy and (bare or folder in holders))
                    if is_folder and wanted and name not in _UNWATCHED and name.isprintable():
                        pending.append(inner)
        return folders
