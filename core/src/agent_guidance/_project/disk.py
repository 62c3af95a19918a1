"""The user's folders, and how to write a file safely."""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import attrs

from .._address import HOME
from .._errors import GuidanceError


@attrs.frozen
class Folders:
    """Where the user's own files go. `data` is the truth; deleting `cache` loses nothing."""

    config: Path
    data: Path
    cache: Path

    @classmethod
    def locate(cls, env: Mapping[str, str]) -> Folders:
        """Use the platform's folders, or those under `AGENT_GUIDANCE_HOME`."""
        if home := env.get("AGENT_GUIDANCE_HOME"):
            root = Path(home).expanduser().absolute()
            return cls(root / "config", root / "data", root / "cache")
        import platformdirs

        dirs = platformdirs.PlatformDirs("agent-guidance", appauthor=False)
        return cls(dirs.user_config_path, dirs.user_data_path, dirs.user_cache_path)

    @staticmethod
    def private(folder: Path) -> Path:
        """Make a folder, and any missing above it, that only the user can enter."""
        if not folder.is_dir():
            Folders.private(folder.parent)
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder


def home_of(env: Mapping[str, str]) -> Path:
    """Give the home folder of the user with this environment, such as a caller's."""
    return Path(env.get(HOME) or Path.home())


def real_path(path: Path) -> Path:
    """Give the one spelling of a path: links resolved and, on macOS, letter case as on disk."""
    try:
        real = Path(os.path.realpath(path))
    except ValueError as error:
        raise GuidanceError("INVALID_ARGUMENT", f"{str(path)!r} is no path: {error}") from error
    if sys.platform == "darwin":
        import fcntl

        folder = next(filter(os.path.isdir, (real, *real.parents)))
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            spelt = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")
            real = Path(os.fsdecode(spelt), real.relative_to(folder))
    return real


def is_link(path: str | os.PathLike[str]) -> bool:
    """Whether a path is a symlink or, on Windows, a junction, which `os.walk` would enter."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    # Other reparse points, such as OneDrive's folders, are no links.
    junction = sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return junction or stat.S_ISLNK(status.st_mode)


def write_atomic(path: Path, content: str | bytes, *, mode: int = 0o666) -> None:
    """Replace a file durably, so that readers see the old content or the new.

    An existing file keeps its mode, and a symlink its target; `mode` is for a new file.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    flush_folder(path.parent)


def _replace(draft: Path, path: Path) -> None:
    # Windows refuses while a reader, such as a virus scanner, has the file open.
    for _ in range(20 if sys.platform == "win32" else 0):
        try:
            return os.replace(draft, path)
        except PermissionError:
            time.sleep(0.1)
    return os.replace(draft, path)


def flush_folder(folder: Path) -> None:
    """Make a rename or deletion in a folder survive a power cut, where the system allows."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
