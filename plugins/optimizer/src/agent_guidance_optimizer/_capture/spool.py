"""Holds output until it is due, has the daemon filter it, and prints the result."""

from __future__ import annotations

import os
import sys

from .._limits import SHORT_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

CHUNK_BYTES = 1 << 20
_MOST_BYTES = 1_500_000_000  # An endless stream must not fill the disk.
_PATIENCE_SECONDS = 30
_SLOWEST_BYTES_A_SECOND = 2e6


def optimizing() -> bool:
    """Whether `--no-optimize` was not given."""
    return os.environ.get("AGENT_GUIDANCE_FILTERS_ENABLED") != "false"


def write(data: bytes) -> None:
    """Print bytes at once."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def cannot_start(program: str, error: Exception) -> int:
    """Say why a command did not start, and give the status that a shell would."""
    cause = getattr(error, "strerror", None) or error
    print(f"agent-guidance run: cannot start {program!r}: {cause}.", file=sys.stderr)
    return 127 if isinstance(error, FileNotFoundError) else 126


def ask_daemon(tool: str, arguments: dict[str, object], seconds: float) -> dict[str, Any]:
    """Call one of this plugin's tools and give its data; or the `failure`, if there is none."""
    from agent_guidance.remote import GuidanceError, Remote

    try:
        with Remote(timeout=seconds) as remote:
            answer = remote.call(tool, arguments, data=True)
    except (GuidanceError, OSError, ValueError) as error:
        return {"failure": str(error)}
    except KeyboardInterrupt:
        return {}
    return {"failure": answer.text} if answer.error else dict(answer.data)


class Spool:
    """Output not yet printed: in memory while it is short, then in a private file.

    Attributes:
        size: Bytes that wait.
    """

    def __init__(self, command: str) -> None:
        self.size = 0
        self._command = command
        self._start = b""
        self._file: BinaryIO | None = None
        self._path = ""
        self._direct = not optimizing()
        # The bytes of the parts that were flushed, as they came and as they were printed.
        self._raw_before = self._shown_before = 0
        self._at_line_start = True

    def add(self, data: bytes) -> None:
        """Take more output. If it cannot be stored, it is printed from here on."""
        if self._direct:
            self._print(data)
            return
        self.size += len(data)
        self._start += data
        if self.size <= SHORT_BYTES:
            return
        try:
            if self._file is None:
                import tempfile

                descriptor, self._path = tempfile.mkstemp(prefix="agent-guidance-output-")
                self._file = os.fdopen(descriptor, "w+b", buffering=0)
            while self._start:
                self._start = self._start[self._file.write(self._start) :]
        except OSError:
            self._direct = True
        if self._direct or self.size > _MOST_BYTES:
            self.flush()

    def flush(self) -> None:
        """Print what waits, as one part of an output that goes on."""
        self._print_part(None, last=False)

    def finish(self, exit_code: int | None) -> None:
        """Print the last part, and have the whole output counted as one call."""
        was_shrunk = self._shown_before < self._raw_before
        asks_daemon = self._file is not None and not self._direct
        if self._print_part(exit_code, last=True) or not was_shrunk:
            return
        # An earlier part ended with a summary, which could not yet tell of the failure.
        if exit_code:
            self._print(b"" if self._at_line_start else b"\n")
            self._print(f"… FAILED, exit {exit_code}\n".encode())
        if not asks_daemon:
            ask_daemon("compress_output", self._about(exit_code), _PATIENCE_SECONDS)

    def _print_part(self, exit_code: int | None, *, last: bool) -> bool:
        """Print what waits: shrunk if it is long and all goes well. Tell whether it was shrunk."""
        text = None
        try:
            if self._file and not self._direct:
                text = self._filtered(exit_code, last=last)
            if text is not None:
                self._print(text.encode())
            elif self._file:
                self._file.seek(0)
                while data := self._file.read(CHUNK_BYTES):
                    self._print(data)
            self._print(self._start)
        finally:
            if self._file:
                self._file.close()
                try:
                    os.unlink(self._path)
                except OSError:
                    pass  # It was moved to be held; or, on Windows, the daemon still reads it.
            self._raw_before += self.size
            self.size, self._start, self._file = 0, b"", None
        return text is not None

    def _print(self, data: bytes) -> None:
        if data:
            write(data)
            self._shown_before += len(data)
            self._at_line_start = data.endswith(b"\n")

    def _about(self, exit_code: int | None) -> dict[str, object]:
        sizes = {"raw_size": self._raw_before, "shown_size": self._shown_before}
        return {"command": self._command, "exit_code": exit_code, **sizes}

    def _filtered(self, exit_code: int | None, *, last: bool) -> str | None:
        arguments = self._about(exit_code) | {"file": self._path, "last": last}
        seconds = _PATIENCE_SECONDS + self.size / _SLOWEST_BYTES_A_SECOND
        answer = ask_daemon("compress_output", arguments, seconds)
        if "failure" in answer:
            print(f"note: the output is not filtered. {answer['failure']}", file=sys.stderr)
        for problem in answer.get("problems", ()):
            print(f"note: {problem}", file=sys.stderr)
        return answer.get("text")
