"""The one reader of git history."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, NamedTuple

from agent_guidance import GuidanceError, redact

if TYPE_CHECKING:
    from pathlib import Path

# No path starts with a slash, so that tells a commit's header from the paths that follow it.
_HEADER = "--format=/%H %ct"
_MESSAGE = "%n%s%n%b"
# Only trees are read, so a clone without blobs will do.
_LOG = "log", "-z", "--name-only", "--no-renames", "--relative", "--root", "--encoding=UTF-8"


class Commit(NamedTuple):
    """A commit and the files that it changed.

    Attributes:
        time: When it was committed, in seconds since 1970.
        paths: Relative to the folder that was asked about. A merge has none.
        subject: With secrets redacted, like `body`.
    """

    id: str
    time: int
    paths: Sequence[str]
    subject: str = ""
    body: str = ""


def read_commits(
    folder: Path,
    revisions: Iterable[str],
    *,
    walk: bool = True,
    paths: Iterable[str] = (),
    messages: bool = False,
) -> Iterator[Commit]:
    """Stream commits from git, newest first. Git is stopped when the iterator is closed.

    Args:
        folder: A repository or a folder in one.
        revisions: Commits, or ranges such as `main..HEAD`.
        walk: Give their ancestors too. If false, give just these, in this order.
        paths: Give only the commits that changed one of these files.
        messages: Fill in `subject` and `body`.

    Raises:
        GuidanceError: `GIT_FAILED`, after the commits that could be read.
    """
    # Not at the top: each parsing process imports this module, and must start in milliseconds.
    import subprocess
    import tempfile

    from agent_guidance import git_command

    if not (listed := "".join(f"{each}\n" for each in revisions)):
        return
    options = [_HEADER + _MESSAGE if messages else _HEADER, "--stdin"]
    if not walk:
        options.append("--no-walk=unsorted")
    argv, env = git_command(folder, *_LOG, *options, "--", *(f":(literal){p}" for p in paths))
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.write(listed.encode())
        given.seek(0)
        try:
            git = subprocess.Popen(
                argv, env=env, stdin=given, stdout=subprocess.PIPE, stderr=errors
            )
        except OSError as error:
            raise GuidanceError("GIT_FAILED", f"git log did not run: {error}") from error
        with git:
            assert git.stdout
            try:
                yield from _parse(git.stdout)
                failed = git.wait()
            finally:
                git.kill()
        if failed:
            errors.seek(0)
            cause = errors.read(500).decode(errors="replace").strip()
            raise GuidanceError("GIT_FAILED", f"git log failed in {folder}: {cause}")


def _parse(output: IO[bytes]) -> Iterator[Commit]:
    header, paths, rest = b"", list[str](), b""
    while chunk := output.read(8192):
        *words, rest = (rest + chunk).split(b"\0")
        for word in (each.lstrip(b"\n") for each in words):
            if word.startswith(b"/"):
                if header:
                    yield _commit(header, paths)
                header, paths = word, []
            elif word:
                paths.append(os.fsdecode(word))
    if header:
        yield _commit(header, paths)


def _commit(header: bytes, paths: list[str]) -> Commit:
    first, _, message = header[1:].decode(errors="replace").partition("\n")
    id_, _, seconds = first.partition(" ")
    subject, _, body = redact(message).partition("\n")
    return Commit(id_, int(seconds or 0), paths, subject, body)
