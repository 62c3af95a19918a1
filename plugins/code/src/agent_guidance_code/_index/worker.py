"""The parsing process: it reads batches of (language, content) and writes their dumped facts."""

from __future__ import annotations

import contextlib
import gc
import marshal
import signal
import sys

from agent_guidance import redact

from .._extract import TooDeepError, extract
from .._facts import Facts
from .._languages import LANGUAGES, MANIFEST
from .text import decode, encoding_fault, unfit, with_line_feeds


def parse(language: str, content: bytes) -> Facts:
    """Give the facts of one file."""
    content = with_line_feeds(content)
    if problem := unfit(content):
        return Facts(language, problem=problem)
    text = redact(decode(content).replace("\r\n", "\n"))
    if language == MANIFEST:
        from .._manifests import read_manifest

        return read_manifest(text)
    if language not in LANGUAGES:
        return Facts(language, problem="no parser for this kind of file")
    try:
        facts = extract(language, text.encode())
    except TooDeepError as error:
        return Facts(language, problem=str(error))
    return facts._replace(problem=encoding_fault(content) or facts.problem)


def main() -> None:
    """Serve until the parent closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A file's objects all live until it is done, so collecting sooner is wasted.
    gc.disable()
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            batch = marshal.load(sys.stdin.buffer)
            marshal.dump([parse(*each).dump() for each in batch], sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect(0)


if __name__ == "__main__":
    main()
