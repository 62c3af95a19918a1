"""The one way to run git in a repository that is not trusted."""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
from pathlib import Path

from .._errors import GuidanceError

_OVERRIDES = {
    "core.fsmonitor": "false",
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
_PLAIN_LISTING = {"ls-files", "-z", "--cached", "--others", "--exclude-standard"}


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
        listed = git(folder, "config", "-z", "--show-scope", "--name-only", "--list").split(b"\0")
        for scope, name in zip(listed[::2], listed[1::2], strict=False):
            if name.startswith(b"filter.") and scope not in (b"global", b"system"):
                driver = os.fsdecode(name).rpartition(".")[0]
                overrides |= {f"{driver}.{step}": "" for step in ("clean", "smudge", "process")}
                overrides[f"{driver}.required"] = "false"
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "none",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_CONFIG_COUNT": str(len(overrides)),
        "LC_ALL": "C",
    }
    for number, (key, value) in enumerate(overrides.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    command, *rest = arguments
    return ["git", "--no-pager", "-C", str(folder), command, *_OPTIONS.get(command, ()), *rest], env


def git(folder: Path, *arguments: str, stdin: bytes = b"", timeout: float = 60) -> bytes:
    """Run `git <subcommand> …` safely and give its output, or raise `GIT_FAILED`."""
    argv, env = git_command(folder, *arguments)
    try:
        done = subprocess.run(
            argv, env=env, input=stdin, capture_output=True, timeout=timeout, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GuidanceError("GIT_FAILED", f"git {arguments[0]} did not run: {error}") from error
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[:500]
        raise GuidanceError("GIT_FAILED", f"git {arguments[0]} failed in {folder}: {cause}")
    return done.stdout
