"""`run` where there is no fork. The console sends Ctrl-C to the command directly."""

from __future__ import annotations

import queue
import re
import shutil
import signal
import subprocess
import sys
import threading
import time

from .pacing import TICK_SECONDS, Pacer
from .spool import CHUNK_BYTES, Spool, cannot_start

if sys.platform == "win32":
    from .job import Process
else:
    Process = subprocess.Popen  # So that the rest can be tested anywhere.


def run(words: list[str], command: str) -> int:
    """Run a command to its end, and give its status."""
    try:
        child = _start(words, subprocess.PIPE, subprocess.STDOUT)
    except (OSError, ValueError) as error:
        return cannot_start(words[0], error)
    pacer = Pacer(Spool(command))
    _collect(child, pacer)
    pacer.finish(child.wait())
    return child.returncode


def run_unfiltered(words: list[str]) -> int:
    """Run a command on our own stdout and stderr, and give its status."""
    try:
        return _start(words, None, None).wait()
    except (OSError, ValueError) as error:
        return cannot_start(words[0], error)


def _start(words: list[str], stdout: int | None, stderr: int | None) -> subprocess.Popen[bytes]:
    argv = [shutil.which(words[0]) or words[0], *words[1:]]
    line = batch_line(argv) if argv[0].lower().endswith((".bat", ".cmd")) else argv
    child = Process(line, bufsize=0, stdout=stdout, stderr=stderr)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return child


def batch_line(argv: list[str]) -> str:
    """Quote for a batch file such as `npm.cmd`, whose arguments cmd.exe reads as a command line."""
    if any(re.search(r'["\r\n]|%.*%', word) for word in argv):
        raise ValueError("cmd.exe would act on a quote, line break or %NAME% in an argument")
    return " ".join(
        word
        if re.fullmatch(r"[\w.:/\\@+-]+", word)
        else '"' + word + word[len(word.rstrip("\\")) :] + '"'
        for word in argv
    )


def _collect(child: subprocess.Popen[bytes], pacer: Pacer) -> None:
    """Gather output until the command has ended, though a job that it left may hold the pipe."""
    chunks: queue.Queue[bytes] = queue.Queue(16)

    def read() -> None:
        while child.stdout and (data := child.stdout.read(CHUNK_BYTES)):
            chunks.put(data)
        chunks.put(b"")

    threading.Thread(target=read, daemon=True).start()
    while True:
        ended = child.poll() is not None
        try:
            if not (data := chunks.get(timeout=TICK_SECONDS)):
                break
            pacer.add(data)
        except queue.Empty:
            if ended:
                return
        pacer.tick()
    while pacer.waiting and child.poll() is None:  # It closed its output, and runs on.
        time.sleep(TICK_SECONDS)
        pacer.tick()
