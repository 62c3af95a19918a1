"""The `exec` connector: any program that prints kg/1."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator

from agent_guidance import GuidanceError

from ..protocol import Context, Message
from .reader import MAX_LINE_BYTES, LimitExceeded

MAX_STDERR_BYTES = 256 << 20
# Linux starts no program with a variable of over 128 KiB.
MAX_CURSOR_BYTES = 128_000
_EXIT_SECONDS = 5


class Program:
    """One run of a source's command.

    Attributes:
        returncode: None unless it ended by itself.
    """

    def __init__(self, context: Context) -> None:
        env = {name: value for name, value in context.env.items() if name != "KG_STATE"}
        env |= {"KG_PROJECT": context.project, "KG_SOURCE": json.dumps(context.source)}
        if context.cursor is not None:
            env["KG_STATE"] = json.dumps(context.cursor)
        if len(env.get("KG_STATE", "")) > MAX_CURSOR_BYTES:
            raise GuidanceError(
                "CURSOR_TOO_LARGE",
                f"The last cursor has over {MAX_CURSOR_BYTES:,} bytes, too many for KG_STATE. "
                "Have the connector send a smaller one, then sync with --force.",
            )
        self.returncode: int | None = None
        self._stderr: deque[bytes] = deque(maxlen=10)
        self._flooded = False
        program, *arguments = context.source["command"]
        if sys.platform == "win32":
            # There, Popen seeks the program from our folder and not `cwd`, and finds no `.cmd`.
            named = context.harness_root / program if os.path.dirname(program) else program
            program = shutil.which(named, path=env.get("PATH")) or program
        self._process = subprocess.Popen(
            [program, *arguments],
            cwd=context.harness_root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        self._drain = threading.Thread(target=self._read_stderr, daemon=True)
        self._drain.start()

    def __iter__(self) -> Iterator[Message]:
        """Give the messages, for a plugin whose connector builds on this one."""
        try:
            yield from (json.loads(line) for line in self.lines() if line.strip())
        finally:
            self.stop()

    @property
    def stderr_tail(self) -> list[str]:
        """The last lines that it logged."""
        return [line.decode(errors="replace").rstrip() for line in list(self._stderr)]

    def lines(self) -> Iterator[bytes]:
        """Give its output; a line over the limit is cut just past it."""
        assert self._process.stdout
        with self._process.stdout as output:
            while line := output.readline(MAX_LINE_BYTES + 1):
                yield line
        if self._flooded:
            raise LimitExceeded(f"{MAX_STDERR_BYTES:,} bytes on stderr")
        try:
            self.returncode = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            pass

    def stop(self) -> None:
        """End it and whatever it started."""
        self._kill()
        self._process.wait()
        self._drain.join(1)

    def _kill(self) -> None:
        try:
            if sys.platform != "win32":
                os.killpg(self._process.pid, signal.SIGKILL)
            elif self._process.poll() is None:
                taskkill = os.path.expandvars(r"%SYSTEMROOT%\System32\taskkill.exe")
                tree = [taskkill, "/T", "/F", "/PID", str(self._process.pid)]
                subprocess.run(tree, capture_output=True, check=False)
            self._process.kill()
        except (ProcessLookupError, PermissionError):
            pass

    def _read_stderr(self) -> None:
        assert self._process.stderr
        size, rest = 0, b""
        with self._process.stderr as log:
            while chunk := os.read(log.fileno(), 1 << 16):
                *lines, rest = (rest[-2000:] + chunk).rsplit(b"\n", 11)
                self._stderr.extend(line[-2000:] for line in lines)
                size += len(chunk)
                if size > MAX_STDERR_BYTES:
                    self._flooded = True
                    self._kill()
                    return
        self._stderr.extend([rest[-2000:]] if rest else [])


def run(context: Context) -> Program:
    """Start the source's command."""
    return Program(context)
