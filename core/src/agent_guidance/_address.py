"""Where the daemon of this user and installation is found."""

from __future__ import annotations

import os
import stat
import sys
import zlib

from ._errors import GuidanceError

# Git Bash sets HOME for a client's hooks, but not for its server.
HOME = "USERPROFILE" if sys.platform == "win32" else "HOME"
# Callers that differ in one of these see other folders or plugins, so each gets its own daemon.
_IDENTITY = (
    "AGENT_GUIDANCE_HOME",
    HOME,
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "PYTHONPATH",
    "AGENT_GUIDANCE_PLUGINS_DISABLE",
    "AGENT_GUIDANCE_PLUGINS_ONLY",
)
_LONGEST_HOME = 72  # A socket's whole path may have 104 bytes on macOS.


def base() -> str:
    """Give the path to which `.sock`, `.lock`, `.log` and the like are added."""
    if home := os.environ.get("AGENT_GUIDANCE_HOME"):
        # The daemon runs in another folder, and must understand the same by it.
        os.environ["AGENT_GUIDANCE_HOME"] = os.path.abspath(os.path.expanduser(home))
    parts = [sys.prefix, __file__, *(os.environ.get(name, "") for name in _IDENTITY)]
    # The daemon runs git with its own environment, so the folders trusted there must be the same.
    for name, value in sorted(os.environ.items()):
        if name.startswith("GIT_CONFIG_") and "safe.directory" in value.lower():
            parts.append(os.environ.get(name.replace("_KEY_", "_VALUE_"), ""))
    key = os.fsencode("\0".join(map(os.path.normcase, parts)))
    return os.path.join(_folder(), f"{zlib.crc32(key):08x}{zlib.adler32(key):08x}")


def installation_stamp() -> list[int]:
    """Give a value that changes when a package is installed, upgraded or removed."""
    folders = [path for path in sys.path if path.endswith("-packages")]
    return [modified(folder) for folder in folders]


def modified(path: str) -> int:
    """Give a file's time of change, or 0 if it is absent."""
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def uses_loopback() -> bool:
    """Whether to use loopback with a token in place of a Unix socket."""
    return sys.platform == "win32" or os.environ.get("AGENT_GUIDANCE_LOOPBACK") == "1"


def shared_folder() -> str:
    """Give the user's own folder among the temporary files, which a sandbox too can write to."""
    if sys.platform == "win32":
        return _private(os.path.expanduser("~/AppData/Local/Temp/agent-guidance"))
    return _private(f"/tmp/agent-guidance-{os.getuid()}")


def _folder() -> str:
    # Not platformdirs: it takes 25 ms to import, and rests on XDG_RUNTIME_DIR, which Codex drops.
    home = os.environ.get("AGENT_GUIDANCE_HOME")
    if home and (uses_loopback() or len(os.fsencode(home)) <= _LONGEST_HOME):
        return _private(os.path.join(home, "run"))
    return shared_folder()


def _private(folder: str) -> str:
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        status = os.lstat(folder)
    except OSError as error:
        raise GuidanceError("IO_ERROR", f"{folder} cannot be made: {error}.") from error
    if sys.platform != "win32" and (
        not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o077
    ):
        raise GuidanceError(
            "IO_ERROR", f"{folder} must be a folder of yours, mode 0700. Remove it."
        )
    return folder
