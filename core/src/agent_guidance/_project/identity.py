"""Recognises a repository after it has moved, and tells it from a newcomer at its old path.

State is stored under a hash of a name. A repository's name is the path at which it was first
seen, or a variant of that path if an earlier repository has taken it.

What marks a repository is the time, in nanoseconds, at which git wrote a file that it never
writes again. A move keeps that time, a clone or `git init` gets a new one, and nothing that a
repository can commit has any say in it. Nothing is written in the repository.

The register is the folder `repositories/` in the user's data folder. `<place>` is an empty file,
which says that a path's own name is taken. `<place>-<time>` holds the name of the repository at
that path.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from pathlib import Path

from .._errors import GuidanceError
from .disk import Folders, write_atomic
from .repository import pointed_at

_FORMAT = 1
_SECOND = 1_000_000_000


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
        return entry[1]
    # The order matters: another process may register the same repository at any moment, and it
    # writes `own` before it changes anything that is read here.
    taken = os.path.exists(register / place)
    former, name = _former_entry(register, place, created)
    if entry := _read(own):
        return entry[1]
    name = name or (_variant(marker, str(created)) if taken else marker)
    if remember:
        # On a full or read-only disk the same name is worked out again next time.
        with contextlib.suppress(OSError):
            Folders.private(register)
            record = {"format": _FORMAT, "path": str(marker), "name": str(name)}
            write_atomic(own, json.dumps(record), mode=0o600)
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
        if candidate and (entry := _read(file)) and _created(entry[0]) != int(time):
            return file, entry[1]
    return None, None


def _read(file: Path) -> tuple[Path, Path] | None:
    """Give an entry's path and name."""
    try:
        record = json.loads(file.read_bytes())
        if record["format"] == _FORMAT:
            return Path(record["path"]), Path(record["name"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        message = f"{file} cannot be read: {error}. Restore it, or delete it."
        raise GuidanceError("STORE_UNAVAILABLE", message) from error
    raise GuidanceError("NEWER_FORMAT", f"{file} is from a newer release. Upgrade agent-guidance.")


def _variant(marker: Path, label: str) -> Path:
    return Path(f"{marker.parent}\0{label}", marker.name)
