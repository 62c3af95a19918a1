"""The files of a project, and an account of those that were left out."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Mapping

import attrs

from .._secrets import is_secret_file
from .._wording import counted
from .foreign import BOOKKEEPING, Folder, foreign_kind

IGNORED = "ignored"
SECRET = "secret"
Stamp = tuple[int, ...]
_NAMED = 3


@attrs.frozen
class Hidden:
    """The files that one caller may not know of.

    Attributes:
        key: Names this choice of files. Callers with the same key share indexes.
        test: Takes a file's absolute path, with forward slashes, and says whether it is hidden.
    """

    key: str
    test: Callable[[str], bool]


@attrs.frozen(eq=False)
class Listing:
    """A project's own files at one moment. Paths are relative, with forward slashes.

    Attributes:
        files: Each path with a stamp, which differs whenever the file may have changed. The
            stamp's first number is the file's size.
        left_out: The reason for each file, or folder (ending in `/`), that is not among them:
            `ignored`, `secret`, `virtual environment`, `dependencies`, `build output`,
            `other checkout`, `not checked out` or `unreadable`.
        watched: The system reports changes, so that no file had to be looked at.
    """

    files: Mapping[str, Stamp]
    left_out: Mapping[str, str]
    watched: bool = attrs.field(default=False, kw_only=True)

    @classmethod
    def of(
        cls,
        paths: Iterable[str],
        read: Callable[[str], bytes | None] | None = None,
        folders: Collection[str] = (),
    ) -> Listing:
        """Apply the same rule to committed files, such as those of a git tree. Stamps are empty.

        Args:
            paths: Relative, with forward slashes.
            read: Gives a file's content. With it, `tsconfig.json` can tell build output.
            folders: Names of further folders to pass over, as in `FileRule.folders`.
        """
        entries = _entries_by_folder(paths)
        unlisted = BOOKKEEPING | {f"{name}/" for name in folders}
        files: dict[str, Stamp] = {}
        left_out: dict[str, str] = {}

        def text(folder: str, name: str) -> str:
            return ((read and read(folder + name)) or b"").decode(errors="replace")

        pending = [""]
        while pending:
            folder = pending.pop()
            beside, read_beside = entries[folder], functools.partial(text, folder)
            for name in beside - unlisted:
                path = folder + name
                if not name.endswith("/"):
                    if is_secret_file(path):
                        left_out[path] = SECRET
                    else:
                        files[path] = ()
                elif kind := foreign_kind(Folder(name, entries[path], beside, True, read_beside)):
                    left_out[path] = kind
                else:
                    pending.append(path)
        return cls(dict(sorted(files.items())), left_out)

    def note(self) -> str:
        """Count what was left out, in one line for a reply; empty if nothing was."""
        return self._note

    @functools.cached_property
    def _note(self) -> str:
        groups: dict[tuple[bool, str], list[str]] = {}
        for path, reason in self.left_out.items():
            groups.setdefault((not path.endswith("/"), reason), []).append(path)
        parts = [_group(reason, paths) for (_, reason), paths in sorted(groups.items())]
        return f"Left out: {'; '.join(parts)}." if parts else ""


def _group(reason: str, paths: list[str]) -> str:
    """Word one kind, as in `2 ignored folders (out/, tmp/)` or `1 folder of dependencies`."""
    noun = "folder" if paths[0].endswith("/") else "file"
    if reason in (IGNORED, SECRET, "unreadable"):
        count = counted(len(paths), f"{reason} {noun}")
    elif reason in ("virtual environment", "other checkout"):
        count = counted(len(paths), reason)
    else:
        count = f"{counted(len(paths), noun)} {'' if reason.startswith('not') else 'of '}{reason}"
    if noun == "file":
        return count
    nearest = sorted(filter(str.isprintable, paths), key=lambda path: (path.count("/"), path))
    return f"{count} ({', '.join(nearest[:_NAMED])}{', …' if len(paths) > _NAMED else ''})"


def _entries_by_folder(paths: Iterable[str]) -> dict[str, set[str]]:
    entries: dict[str, set[str]] = {"": set()}
    for path in paths:
        folder, name = split(path)
        while folder not in entries:
            entries[folder] = {name}
            folder, name = split(folder)
        entries[folder].add(name)
    return entries


def split(path: str) -> tuple[str, str]:
    """Part `a/b/c` into `a/b/` and `c`, and the folder `a/b/` into `a/` and `b/`."""
    cut = path.rfind("/", 0, -1) + 1
    return path[:cut], path[cut:]
