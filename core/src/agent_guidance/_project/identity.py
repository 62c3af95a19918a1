"""Recognises a repository after it has moved, and tells it from a newcomer at its old path.

State is stored under a hash of a name. A repository's name is the path at which it was first
seen, or a variant of that path if an earlier repository has taken it.

What marks a repository is the time, in nanoseconds, at which git wrote a file that it never
writes again. A move keeps that time, a clone or `git init` gets a new one, and nothing that a
repository can commit has any say in it. Nothing is written in the repository.

A repository with a new mark is still the same one if it lies at the same path and has the same
first commit: it was cloned again, or restored from a backup that kept no times.

The register is the folder `repositories/` in the user's data folder. `<place>` is an empty file,
which says that a path's own name is taken. `<place>-<time>` holds the name and first commit of
the repository at that path.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from .._errors import GuidanceError
from .disk import Folders, write_atomic
from .git import git
from .repository import pointed_at

_FORMAT = 1
_SECOND = 1_000_000_000


class _Entry(NamedTuple):
    path: Path
    name: Path
    first_commit: str


def key_of(path: Path) -> str:
    """Give a short file name that stands for a path."""
    return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()


def lasting_name(marker: Path, data: Path, *, remember: bool) -> Path:
    """Give the name under which a repository or worktree keeps its state.

    Args:
        marker: Its `.git`, or the folder of a bare repository. It need not exist.
        data: The user's data folder.
        remember: Enter it in the register if it is new there, or has moved.
    """
    register, place, created = data / "repositories", key_of(marker), _created(marker)
    if not created:
        return _variant(marker, "plain") if os.path.exists(register / place) else marker
    own = register / f"{place}-{created}"
    if entry := _read(own):
        return entry.name
    # The order matters: another process may register the same repository at any moment, and it
    # writes `own` before it changes anything that is read here.
    taken = os.path.exists(register / place)
    former, name = _former_entry(register, place, created)
    if entry := _read(own):
        return entry.name
    first_commit = _first_commit(marker)
    name = name or _name_of_earlier_clone(register, place, first_commit)
    name = name or (_variant(marker, str(created)) if taken else marker)
    if remember:
        # On a full or read-only disk the same name is worked out again next time.
        with contextlib.suppress(OSError):
            Folders.private(register)
            record = {"format": _FORMAT, "path": str(marker), "name": str(name)}
            write_atomic(own, json.dumps(record | {"first_commit": first_commit}), mode=0o600)
            (register / place).touch(0o600)
            if former:
                former.unlink(missing_ok=True)
    return name


def _created(marker: Path) -> int:
    """Give the time that marks a repository or worktree, or 0 if there is none."""
    with contextlib.suppress(OSError):
        folder = pointed_at(marker) or marker
        for name in ("commondir", "description"):
            with contextlib.suppress(OSError):
                return os.stat(folder / name).st_mtime_ns
    return 0


def _first_commit(marker: Path) -> str:
    """Give the id of the commit that a repository's history starts with; nothing for a worktree."""
    if marker.is_dir():
        with contextlib.suppress(GuidanceError):
            roots = git(marker, "rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=10)
            return roots.decode().strip()
    return ""


def _name_of_earlier_clone(register: Path, place: str, first_commit: str) -> Path | None:
    """Give the name of the last repository at this path that had the same history."""
    for file in sorted(register.glob(f"{place}-*"), reverse=True) if first_commit else ():
        if (entry := _read(file)) and entry.first_commit == first_commit:
            return entry.name
    return None


def _former_entry(register: Path, place: str, created: int) -> tuple[Path | None, Path | None]:
    """Find the entry that a repository had before it was moved or restored, and its name."""
    for file in sorted(register.glob("*-*")):
        at, _, time = file.name.partition("-")
        if not time.isdecimal():
            continue
        if created % _SECOND:
            candidate = int(time) == created
        else:
            # Archives keep whole seconds only. Those may be anyone's, so the path must match too.
            candidate = at == place and int(time) // _SECOND == created // _SECOND
        # While the original is still in its place, this is a copy, which starts afresh.
        if candidate and (entry := _read(file)) and _created(entry.path) != int(time):
            return file, entry.name
    return None, None


def _read(file: Path) -> _Entry | None:
    """Give an entry of the register, if it is there."""
    try:
        record = json.loads(file.read_bytes())
        if record["format"] == _FORMAT:
            return _Entry(
                Path(record["path"]), Path(record["name"]), record.get("first_commit", "")
            )
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        message = f"{file} cannot be read: {error}. Restore it, or delete it."
        raise GuidanceError("STORE_UNAVAILABLE", message) from error
    raise GuidanceError("NEWER_FORMAT", f"{file} is from a newer release. Upgrade agent-guidance.")


def _variant(marker: Path, label: str) -> Path:
    return Path(f"{marker.parent}\0{label}", marker.name)
