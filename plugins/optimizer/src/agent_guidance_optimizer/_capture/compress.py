"""`agent-guidance compress`."""

from __future__ import annotations

import os
import signal
import sys

from .spool import CHUNK_BYTES, Spool

_HELP = """Usage: agent-guidance compress [--command CMD] [--exit N]

  Shrink stdin to stdout. The last line tells how to get the original back.

  --command CMD  The command that printed it, to choose the rules by.
  --exit N       Its exit status."""


def main(argv: list[str]) -> int:
    """Filter stdin."""
    if "--help" in argv:
        print(_HELP)
        return 0
    try:
        command, exit_code = _options(argv)
    except ValueError as error:
        print(f"INVALID_ARGUMENT: {error}\n{_HELP.splitlines()[0]}", file=sys.stderr)
        return 2
    spool = Spool(command)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        while data := os.read(0, CHUNK_BYTES):
            spool.add(data)
    finally:
        spool.finish(exit_code)
    return 0


def _options(argv: list[str]) -> tuple[str, int | None]:
    given, words = {}, iter(argv)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag not in ("--command", "--exit"):
            raise ValueError(f"unknown argument {word!r}.")
        if (found := value if equals else next(words, None)) is None:
            raise ValueError(f"{flag} needs a value.")
        given[flag] = found
    status = given.get("--exit")
    if status is not None and not status.removeprefix("-").isdecimal():
        raise ValueError(f"--exit needs a whole number, not {status!r}.")
    return given.get("--command", ""), None if status is None else int(status)
