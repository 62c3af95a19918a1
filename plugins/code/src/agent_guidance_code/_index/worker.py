"""The parsing process: it reads batches of (language, content) and writes their dumped facts."""

from __future__ import annotations

import contextlib
import faulthandler
import gc
import marshal
import os
import pickle
import signal
import sys
from collections.abc import Iterator

from .._facts import Facts
from .._languages import LANGUAGES, MANIFEST
from .._parse.extract import extract
from .._parse.syntax import Syntax, UnreadableError
from .text import decode, encoding_fault, unfit, with_line_feeds

_ORPHAN_SECONDS = 25


def parse(language: str, content: bytes) -> Facts:
    """Give the facts of one file."""
    content = with_line_feeds(content)
    if problem := unfit(content):
        return Facts(language, problem=problem)
    text = decode(content).replace("\r\n", "\n")
    if language == MANIFEST:
        from .._parse.manifests import read_manifest

        return read_manifest(language, text)
    if not (known := LANGUAGES.get(language)):
        return Facts(language, problem="no parser for this kind of file")
    if missing := known.missing:
        return Facts(language, problem=f"not parsed, because {missing} is not installed")
    try:
        syntax = known.syntax
        facts = (
            extract(language, syntax, text)
            if isinstance(syntax, Syntax)
            else syntax(language, text)
        )
    except UnreadableError as error:
        return Facts(language, problem=str(error))
    return facts._replace(problem=encoding_fault(content) or facts.problem)


@contextlib.contextmanager
def _ending_with_parent() -> Iterator[None]:
    """End this process if the parent ends meanwhile, even inside a parser that never returns.

    No Python thread or signal handler would get to run then. On Linux the closing of the pipe
    raises a signal that is fatal by default. Elsewhere a timer in C ends it a little later.
    """
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        faulthandler.dump_traceback_later(_ORPHAN_SECONDS, file=nowhere, exit=True)
        _signal_on_input(True)
        try:
            yield
        finally:
            _signal_on_input(False)
            faulthandler.cancel_dump_traceback_later()


def _signal_on_input(on: bool) -> None:
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC if on else 0)


def main() -> None:
    """Serve until the parent closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A file's objects all live until it is done, so collecting sooner is wasted.
    gc.disable()
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            languages, batch = marshal.load(sys.stdin.buffer)
            LANGUAGES.add(pickle.loads(languages))
            with _ending_with_parent():
                dumped = [parse(*each).dump() for each in batch]
            marshal.dump(dumped, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect(0)


if __name__ == "__main__":
    main()
