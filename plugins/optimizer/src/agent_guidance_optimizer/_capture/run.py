"""`agent-guidance run`."""

from __future__ import annotations

import os
import stat
import sys

from .spool import ask_daemon, optimizing

_HELP = """Usage: agent-guidance run -- CMD [ARG]...

  Run a command and shrink its output (stdout and stderr, merged). Its stdin, signals and exit
  status are kept. For a pipeline, use: run -- sh -c '...'
  If only stdout is redirected to a file, that file gets the exact output."""
_NOT_SHRUNK = "agent-guidance run: stdout is a file, so it is not shrunk. Add 2>&1 to shrink it."
_COUNTING_SECONDS = 2


def main(argv: list[str]) -> int:
    """Run a command."""
    words = argv[1:] if argv[:1] == ["--"] else argv
    if not words or (words is argv and words[0].startswith("-")):
        asked = argv == ["--help"]
        print(_HELP, file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    command = " ".join(_quote(word) for word in words)
    if sys.platform == "win32":
        from .windows import run, run_unfiltered
    else:
        from .posix import run, run_unfiltered
    if not optimizing():
        ask_daemon("compress_output", {"command": command}, _COUNTING_SECONDS)
        return run_unfiltered(words)
    # A client's own capture file usually takes stderr too, and the user's file does not.
    if not _is_file(1) or (_is_file(2) and os.path.sameopenfile(1, 2)):
        return run(words, command)
    if _is_file(2):  # It may be a client with a file for each, whose agent expects short output.
        print(_NOT_SHRUNK, file=sys.stderr, flush=True)
    return run_unfiltered(words)


def _is_file(descriptor: int) -> bool:
    try:
        return stat.S_ISREG(os.fstat(descriptor).st_mode)
    except OSError:
        return False


def _quote(word: str) -> str:
    # shlex would import re, which costs more than the rest of this module.
    plain = word and not any(character in word for character in " \t\n'\"\\;&|()#")
    return word if plain else "'" + word.replace("'", "'\\''") + "'"
