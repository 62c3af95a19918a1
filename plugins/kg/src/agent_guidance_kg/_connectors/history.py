"""Asks git for blobs, and for what commits changed."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from agent_guidance import GuidanceError, git_command

_LOG = "log", "-z", "--name-only", "--no-renames", "--relative", "--root", "--format=/%H %ct"
_NAMED_PATHS = 50


def timestamp(seconds: float) -> str:
    """Write a kg/1 time."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def blobs(folder: Path, ids: Sequence[str]) -> Iterator[bytes]:
    """Give the content of each blob, one at a time."""
    if not ids:
        return
    with _running(folder, ["cat-file", "--batch", "--buffer"], ids) as output:
        for id_ in ids:
            header = output.readline().split()
            if len(header) != 3:
                raise GuidanceError("GIT_FAILED", f"{folder} lacks the blob {id_}.")
            yield output.read(int(header[2]) + 1)[:-1]


def last_changes(folder: Path, commit: str, paths: Collection[str]) -> dict[str, str]:
    """Give the time of the last commit that touched each path, reading no further back."""
    wanted, times = set(paths), dict[str, str]()
    if wanted:
        named = [f":(literal){path}" for path in wanted] if len(wanted) <= _NAMED_PATHS else []
        with _running(folder, [*_LOG, commit, "--", *named]) as output:
            for _, time, changed in _commits(output):
                times |= dict.fromkeys(wanted.intersection(changed), time)
                wanted.difference_update(changed)
                if not wanted:
                    break
    return times


def changes(folder: Path, commits: Sequence[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Give the id, time and changed paths of each commit."""
    if commits:
        with _running(folder, [*_LOG, "--no-walk=unsorted", "--stdin"], commits) as output:
            yield from _commits(output)


def _commits(output: IO[bytes]) -> Iterator[tuple[str, str, list[str]]]:
    """A header is told from a path by its leading slash."""
    commit, rest = None, b""
    while chunk := output.read(8192):
        *words, rest = (rest + chunk).split(b"\0")
        for word in (os.fsdecode(each.lstrip(b"\n")) for each in words):
            if word.startswith("/"):
                if commit:
                    yield commit
                id_, _, seconds = word[1:].partition(" ")
                commit = id_, timestamp(int(seconds or 0)), list[str]()
            elif commit and word:
                commit[2].append(word)
    if commit:
        yield commit


@contextlib.contextmanager
def _running(folder: Path, arguments: list[str], lines: Sequence[str] = ()) -> Iterator[IO[bytes]]:
    argv, env = git_command(folder, *arguments)
    with tempfile.TemporaryFile() as given:
        given.write("".join(f"{line}\n" for line in lines).encode())
        given.seek(0)
        with subprocess.Popen(
            argv, env=env, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            try:
                yield process.stdout
            finally:
                process.kill()
