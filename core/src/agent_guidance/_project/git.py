"""The one way to run git in a repository that is not trusted."""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from .._errors import GuidanceError

_OVERRIDES = {
    # Empty, since git before 2.35 takes `false` for the name of a program.
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.longpaths": "true",
    "core.quotePath": "false",
    "color.ui": "false",
    "log.showSignature": "false",
    "submodule.recurse": "false",
    "diff.submodule": "short",
    "diff.autoRefreshIndex": "true",
    "gc.auto": "0",
}
_NO_DRIVERS = ["--no-ext-diff", "--no-textconv"]
_OPTIONS = {
    "diff": [*_NO_DRIVERS, "--ignore-submodules=dirty"],
    "diff-files": [*_NO_DRIVERS, "--ignore-submodules=dirty"],
    "diff-index": [*_NO_DRIVERS, "--ignore-submodules=dirty"],
    "log": _NO_DRIVERS,
    "show": _NO_DRIVERS,
    "blame": ["--no-textconv"],
    "status": ["--ignore-submodules=dirty"],
}
# These never pass a file through a clean or smudge filter, so they skip the look-up of those.
_UNFILTERED = {"rev-parse", "rev-list", "ls-tree", "log", "config", "merge-base", "for-each-ref"}
_UNFILTERED |= {"check-ignore", "check-attr"}
_PLAIN_LISTING = {"ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"}


def git_command(folder: Path, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """Give the argv and environment for `git <subcommand> …`, for callers that stream.

    So run, git starts no program that the repository names, and reaches no remote.
    """
    if sys.platform == "win32":
        # Read by the process that starts a program; without it a repository's `git.exe` would run.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    overrides = dict(_OVERRIDES)
    options = itertools.takewhile(lambda word: word != "--", arguments)
    if arguments[0] not in _UNFILTERED and not _PLAIN_LISTING.issuperset(options):
        for driver in own_filters(folder):
            overrides |= {f"filter.{driver}.{step}": "" for step in ("clean", "smudge", "process")}
            overrides[f"filter.{driver}.required"] = "false"
    # The user's own settings stay, such as `safe.directory`. What points git elsewhere goes.
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG_")
    }
    env |= {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "none",
        "GIT_NO_LAZY_FETCH": "1",
        "LC_ALL": "C",
    }
    # Not `GIT_CONFIG_COUNT`, which git before 2.31 passes over in silence.
    settings = [word for key, value in overrides.items() for word in ("-c", f"{key}={value}")]
    command, *rest = arguments
    start = ["git", "--no-pager", *settings, "-C", str(folder)]
    return [*start, command, *_OPTIONS.get(command, ()), *rest], env


def own_filters(folder: Path) -> set[str]:
    """Name the clean and smudge filters that a repository defines. `git` runs none of them."""
    listed = git(folder, "config", "-z", "--show-scope", "--name-only", "--list").split(b"\0")
    drivers = {
        os.fsdecode(name).removeprefix("filter.").rpartition(".")[0]
        for scope, name in zip(listed[::2], listed[1::2], strict=False)
        if name.startswith(b"filter.") and scope not in (b"global", b"system", b"command")
    }
    if odd := [driver for driver in drivers if "=" in driver]:
        raise GuidanceError(
            "GIT_FAILED",
            f"{folder} defines the filter {odd[0][:80]!r}, which cannot be turned off because of "
            "the '=' in its name. Rename it in .git/config.",
        )
    return drivers


def git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    timeout: float = 60,
    ok: Collection[int] = (0,),
    index: Path | None = None,
) -> bytes:
    """Run `git <subcommand> …` safely and give its output.

    It raises `GIT_FAILED` unless the exit status is among `ok`. `index` is your own copy of the
    repository's index, which git then uses and may refresh.
    """
    argv, env = git_command(folder, *arguments)
    if index:
        # A split index would put its shared part into the repository.
        argv[1:1] = "-c", "core.untrackedCache=true", "-c", "core.splitIndex=false"
        env |= {"GIT_INDEX_FILE": str(index), "GIT_OPTIONAL_LOCKS": "1"}
    try:
        done = subprocess.run(
            argv, env=env, input=stdin, capture_output=True, timeout=timeout, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GuidanceError("GIT_FAILED", f"git {arguments[0]} did not run: {error}") from error
    if done.returncode not in ok:
        cause = done.stderr.decode(errors="replace").strip()[:500]
        raise GuidanceError("GIT_FAILED", f"git {arguments[0]} failed in {folder}: {cause}")
    return done.stdout


def find_commit(folder: Path, name: str) -> str:
    """Give the id of the commit that a name such as `main` or `HEAD~2` stands for; "" if none."""
    if name.startswith("-") or not name.isprintable():
        return ""
    # Git fails outright on some names, such as `@{upstream}`. For HEAD that means a broken clone.
    ok = (0, 1) if name == "HEAD" else (0, 1, 128)
    found = git(folder, "rev-parse", "-q", "--verify", f"{name}^{{commit}}", ok=ok).decode().strip()
    return found if found.isalnum() else ""


def read_blobs(folder: Path, ids: Collection[str]) -> Iterator[bytes]:
    """Give the content of git objects, one at a time, from one process.

    It raises `GIT_FAILED` at one that the repository lacks, as a partial clone may.
    """
    import tempfile  # Slow to import, and most callers of `git` never need it.

    if not ids:
        return
    argv, env = git_command(folder, "cat-file", "--batch", "--buffer")
    with tempfile.TemporaryFile() as asked:
        asked.write("".join(f"{id_}\n" for id_ in ids).encode())
        asked.seek(0)
        with subprocess.Popen(
            argv, env=env, stdin=asked, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            try:
                for id_ in ids:
                    header = process.stdout.readline().split()
                    if len(header) != 3:
                        raise GuidanceError("GIT_FAILED", f"{folder} lacks the object {id_}.")
                    yield process.stdout.read(int(header[2]) + 1)[:-1]
            finally:
                process.kill()
