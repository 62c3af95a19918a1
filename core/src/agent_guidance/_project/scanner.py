"""Keeps a project's listing up to date, at the least cost for each call.

It walks the project once, without entering what is left out. After that it reads only the folders
that changed, and asks git only about names that it has not met. A `Watch` tells what changed.
Where that cannot tell, every file and folder is compared with its stamp.
"""

from __future__ import annotations

import contextlib
import functools
import operator
import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path

import attrs

from .._errors import GuidanceError
from .._secrets import is_secret_file
from .disk import is_link
from .foreign import BOOKKEEPING, JUDGED_BY_NEIGHBOURS, Folder, foreign_kind
from .ignoring import Checkout, is_other_checkout
from .listing import IGNORED, SECRET, Hidden, Listing, Stamp, split
from .repository import repository_of
from .watch import Watch

MAX_FILES = 500_000
_NOT_CHECKED_OUT = "not checked out"
_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 10
_MOST_VIEWS = 8
_RULE_CHANGERS = frozenset({".gitignore", ".git", ".git/"})
_stamp_of = operator.attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


@attrs.define
class _Seen:
    """A folder as it was last read. The names of folders end with a slash.

    Attributes:
        checkout: Whose ignore rules apply in it.
        ignored: What the rules said of each untracked name.
        taken: The names that are listed, left out or read as folders in turn.
    """

    checkout: Checkout
    entries: frozenset[str] = frozenset()
    ignored: Mapping[str, bool] = {}
    taken: Collection[str] = ()


class Scanner:
    """Tracks the files of one project. Thread-safe.

    Args:
        root: The project's folder.
        repository: The top of the worktree that holds it, if any.
        folders: Names of folders to pass over, wherever they are.
        watch: Hear of changes from the system, where it can tell.
    """

    def __init__(
        self, root: Path, repository: Path | None, folders: Iterable[str], *, watch: bool
    ) -> None:
        self._root, self._repository = root, repository
        self._prefix = os.path.join(root, "")
        self._unlisted = BOOKKEEPING | {f"{name}/" for name in folders}
        self._lock = threading.Lock()
        self._watch = Watch(root) if watch else None
        self._listing = Listing({}, {})
        self._views: dict[str, tuple[Listing, Listing]] = {}
        self._looked = float("-inf")
        self._files: dict[str, Stamp] = {}
        self._left_out: dict[str, str] = {}
        self._folders: dict[str, _Seen] = {}
        self._folder_stamps: dict[str, Stamp] = {}
        # Files changed so lately that a further change might leave their times as they are.
        self._unsettled: set[str] = set()
        # By folder: the files that decide how it and all below it are read, with their stamps.
        self._rule_files: dict[str, dict[str, Stamp]] = {}
        self._indexes: dict[str, Stamp] = {}

    def look(
        self, since: float, hidden: Hidden | None = None, watch: bool | None = None
    ) -> Listing:
        """Give a listing that holds every change made before `since`, a `time.monotonic()`."""
        with self._lock:
            if watch is not None and watch != bool(self._watch):
                self._set_watch(Watch(self._root) if watch else None)
            if self._looked <= since:
                started = time.monotonic()
                try:
                    self._refresh()
                except BaseException:
                    self._drop("")
                    raise
                self._looked = started
            return self._view(hidden) if hidden else self._listing

    def close(self) -> None:
        """Stop watching. It can still be asked, and then compares stamps."""
        with self._lock:
            self._set_watch(None)

    def _set_watch(self, watch: Watch | None) -> None:
        if self._watch:
            self._watch.close()
        self._watch, self._looked = watch, float("-inf")

    def _view(self, hidden: Hidden) -> Listing:
        source, view = self._views.get(hidden.key, (None, self._listing))
        if source is not self._listing:
            source, top = self._listing, self._root.as_posix()
            files = {p: s for p, s in source.files.items() if not hidden.test(f"{top}/{p}")}
            left_out = {p: r for p, r in source.left_out.items() if not hidden.test(f"{top}/{p}")}
            view = Listing(files, left_out, watched=source.watched)
            if len(self._views) >= _MOST_VIEWS:
                self._views.clear()
            self._views[hidden.key] = source, view
        return view

    def _refresh(self) -> None:
        heard = self._watch.drain() if self._watch else None
        files, folders = self._compare_stamps() if heard is None else self._sort_events(heard)
        folders |= self._check_git_and_rules()
        files |= self._unsettled
        self._unsettled = set()
        for path in files & self._files.keys():
            self._note(path)
        if "" not in self._folders:
            folders.add("")
        watched = bool(self._watch and self._watch.exact)
        if not files and not folders and watched == self._listing.watched:
            return
        while folders:
            folders = self._read(folders)
            if len(self._files) > MAX_FILES:
                message = f"{self._root} has over {MAX_FILES:,} files. Name a folder inside it."
                raise GuidanceError("TOO_LARGE", message)
        left_out = dict(self._left_out)
        for top in self._indexes:
            left_out |= dict.fromkeys(self._folders[top].checkout.absent, _NOT_CHECKED_OUT)
        old = self._listing
        if (self._files, left_out, watched) != (old.files, old.left_out, old.watched):
            self._listing = Listing(dict(self._files), left_out, watched=watched)

    def _sort_events(self, heard: Iterable[str]) -> tuple[set[str], set[str]]:
        """Give the files and the folders that the system's events are about."""
        files, folders = set(), set()
        for full in heard:
            path = f"{full}{os.sep}".removeprefix(self._prefix)
            if path in self._folders:
                self._drop(path)
            if path:
                files.add(path[:-1])
                folders.add(split(path)[0])
        return files, folders

    def _compare_stamps(self) -> tuple[set[str], set[str]]:
        """Give the files and the folders whose stamps have changed."""
        if self._watch and self._watch.exact:
            for folder in self._folders:
                self._watch.add(self._full(folder))
        with contextlib.ExitStack() as stack:
            # The system finds a path sooner from an open folder than from the top of the disk.
            descriptor = None
            if os.stat in os.supports_dir_fd:
                with contextlib.suppress(OSError):
                    stack.callback(os.close, descriptor := os.open(self._root, os.O_RDONLY))
            prefix = self._prefix if descriptor is None else ""
            return (
                _changed(self._files, prefix, descriptor),
                _changed(self._folder_stamps, prefix, descriptor),
            )

    def _check_git_and_rules(self) -> set[str]:
        """Give the folders to read again because of what git tracks or ignores."""
        folders = set()
        for folder, stamps in list(self._rule_files.items()):
            if folder in self._folders and any(_stamp(p) != was for p, was in stamps.items()):
                self._drop(folder)
                folders.add(split(folder)[0])
        for top, was in list(self._indexes.items()):
            checkout = self._folders[top].checkout if top in self._folders else None
            if checkout and (now := _stamp(str(checkout.index))) != was:
                self._indexes[top] = now
                changed = checkout.read_index()
                # A repository inside another stands apart only while the outer tracks none of it.
                self._drop_entries("", (changed - {top}) & self._rule_files.keys())
                # The top is read in any case, so that the listing learns what is not checked out.
                folders |= {top, *changed, *(split(path)[0] for path in changed)}
        return folders

    def _read(self, folders: Iterable[str]) -> set[str]:
        """Read the folders of the least depth, and give those that are still to be read.

        Going level by level puts all of a level's questions to git at once.
        """
        folders = {each for each in folders if each in self._folders or self._is_due(each)}
        depth = min((each.count("/") for each in folders), default=0)
        level = [each for each in folders if each.count("/") == depth]
        rest = folders.difference(level)
        entered = [folder for folder in level if self._enter(folder, rest)]
        questions: dict[Checkout, list[str]] = {}
        for folder in entered:
            seen = self._folders[folder]
            for name in self._untracked(folder):
                if name not in seen.ignored:
                    questions.setdefault(seen.checkout, []).append(folder + name)
        ignored = {path for asked, paths in questions.items() for path in asked.ignored(paths)}
        for folder in entered:
            seen = self._folders[folder]
            seen.ignored = {
                name: seen.ignored.get(name) or folder + name in ignored
                for name in self._untracked(folder)
            }
            rest.update(self._take_entries(folder))
        return rest

    def _is_due(self, folder: str) -> bool:
        """Whether a folder that has not been read is one to read."""
        parent, name = split(folder)
        around = self._folders.get(parent)
        wanted = around and name.endswith("/") and name in around.taken
        return not folder or bool(wanted and folder not in self._left_out)

    def _untracked(self, folder: str) -> list[str]:
        seen = self._folders[folder]
        tracked = seen.checkout.tracked
        names = [name for name in seen.entries - self._unlisted if folder + name not in tracked]
        # Git tracks a submodule as it does a file, with no slash.
        return [name for name in names if folder + name.removesuffix("/") not in tracked]

    def _enter(self, folder: str, pending: set[str]) -> bool:
        """Read a folder's names, and say whether what it holds is the project's own."""
        if self._watch:
            self._watch.add(self._full(folder))
        stamp = _stamp(self._full(folder))
        entries, reason = _entries(self._full(folder))
        seen = self._folders.get(folder)
        if seen and not _RULE_CHANGERS.isdisjoint(entries ^ seen.entries):
            self._drop(folder)
            return self._enter(folder, pending)
        if seen is None:
            seen = self._folders[folder] = _Seen(self._checkout_of(folder, entries))
        elif entries != seen.entries:
            pending.update(folder + name for name in entries & JUDGED_BY_NEIGHBOURS)
        seen.entries, self._folder_stamps[folder] = entries, stamp
        if ".gitignore" in entries:
            self._depend(folder, f"{self._prefix}{folder}.gitignore")
        if reason := reason or (folder and self._foreign(folder)):
            self._drop_entries(folder, seen.taken)
            seen.taken, self._left_out[folder or "./"] = (), reason
            return False
        self._left_out.pop(folder or "./", None)
        return True

    def _checkout_of(self, folder: str, entries: Collection[str]) -> Checkout:
        """Give the checkout that a new folder is in, which may start at that folder."""
        full, top = self._root / folder, self._repository
        if folder:
            around = self._folders[split(folder)[0]].checkout
            if ".git" not in entries and ".git/" not in entries:
                return around
            self._depend(folder, f"{full}/.git" if ".git" in entries else f"{full}/.git/config")
            if folder in around.tracked or (top := repository_of(full)) != full:
                return around
        checkout = Checkout(self._root, folder, top)
        if top and not self._is_other_checkout(folder):
            for file in checkout.rule_files():
                self._depend(folder, str(file))
            self._indexes[folder] = _stamp(str(checkout.index))
            checkout.read_index()
        return checkout

    def _is_other_checkout(self, folder: str) -> bool:
        return bool(folder) and is_other_checkout(self._root / folder, self._root, self._repository)

    def _foreign(self, folder: str) -> str:
        """Say why a folder is left out, if it is."""
        parent, name = split(folder)
        seen, around = self._folders[folder], self._folders[parent]
        if seen.checkout is not around.checkout and folder not in self._indexes:
            return "other checkout"
        is_submodule = folder[:-1] in around.checkout.tracked
        if is_submodule and not seen.entries:
            return _NOT_CHECKED_OUT
        tracked = is_submodule or folder in around.checkout.tracked
        read = functools.partial(self._read_beside, folder)
        return foreign_kind(Folder(name, seen.entries, around.entries, tracked, read))

    def _read_beside(self, folder: str, name: str) -> str:
        file = self._prefix + split(folder)[0] + name
        self._depend(folder, file)
        with contextlib.suppress(OSError), open(file, encoding="utf-8", errors="replace") as opened:
            return opened.read(100_000)
        return ""

    def _take_entries(self, folder: str) -> list[str]:
        """List a folder's files, and give its new subfolders."""
        seen = self._folders[folder]
        names = seen.entries - self._unlisted
        self._drop_entries(folder, [name for name in seen.taken if name not in names])
        seen.taken = seen.entries if len(names) == len(seen.entries) else names
        subfolders = []
        for name in names:
            path = folder + name
            if seen.ignored.get(name):
                self._drop_entries(folder, [name])
                self._left_out[path] = IGNORED
            elif path in self._files or path in self._folders:
                continue
            elif name.endswith("/"):
                self._left_out.pop(path, None)
                subfolders.append(path)
            elif is_secret_file(path):
                self._left_out[path] = SECRET
            else:
                self._left_out.pop(path, None)
                self._note(path)
        return subfolders

    def _note(self, path: str) -> None:
        stamp = self._files[path] = _stamp(self._prefix + path, os.lstat)
        if stamp[2] < 0:
            self._unsettled.add(path)

    def _depend(self, folder: str, file: str) -> None:
        self._rule_files.setdefault(folder, {}).setdefault(file, _stamp(file))

    def _drop(self, folder: str) -> None:
        """Forget a folder and all that is in it."""
        pending = [folder]
        while pending:
            path = pending.pop()
            self._left_out.pop(path, None)
            self._files.pop(path, None)
            if seen := self._folders.pop(path, None):
                pending += [path + name for name in seen.taken]
                seen.checkout.forget_rules()
                for known in (self._folder_stamps, self._rule_files, self._indexes):
                    known.pop(path, None)
                if self._watch and path:
                    self._watch.discard(self._full(path))

    def _drop_entries(self, folder: str, names: Iterable[str]) -> None:
        for name in names:
            self._drop(folder + name)

    def _full(self, folder: str) -> str:
        return self._prefix + folder[:-1] if folder else str(self._root)


def _entries(folder: str) -> tuple[frozenset[str], str]:
    """Give the names of a folder's files and real subfolders, or why there are none."""
    names = []
    try:
        with os.scandir(folder) as found:
            for entry in found:
                with contextlib.suppress(OSError):
                    if entry.is_file():
                        names.append(entry.name)
                    elif entry.is_dir(follow_symlinks=False) and not (
                        os.name == "nt" and is_link(entry)
                    ):
                        names.append(f"{entry.name}/")
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError:
        return frozenset(), "unreadable"
    return frozenset(names), ""


def _stamp(path: str, stat: Callable[[str], os.stat_result] = os.stat) -> Stamp:
    """Give a file's size, times and inode. If it changed a moment ago, no later stamp is equal."""
    try:
        size, modified, changed, inode = stamp = _stamp_of(stat(path))
    except OSError:
        return 0, 0, 0, 0
    # Two writes within one tick of the file system's clock leave the same times.
    tick = _FINE_TICK if modified % _SECOND else 2 * _SECOND
    now = time.time_ns()
    if abs(now - changed) < tick or abs(now - modified) < tick:
        return size, modified, -time.perf_counter_ns(), inode
    return stamp


def _changed(stamps: Mapping[str, Stamp], prefix: str, descriptor: int | None) -> set[str]:
    """Give the paths whose stamps differ. Without a watch, this loop is most of a call's time."""
    changed, lstat = set(), os.lstat
    for path, stamp in stamps.items():
        try:
            if _stamp_of(lstat(prefix + path or ".", dir_fd=descriptor)) != stamp:
                changed.add(path)
        except OSError:
            changed.add(path)
    return changed
