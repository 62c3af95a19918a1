"""`run` where there is a fork.

This process stands in for the command: it passes signals on and ends as the command did. The
output is collected by a fork in a session of its own, which a SIGKILL on a time-out misses.
"""

from __future__ import annotations

import os
import select
import signal
import sys

from .pacing import TICK_SECONDS, Pacer
from .spool import CHUNK_BYTES, Spool, cannot_start, write

assert sys.platform != "win32"


def run(words: list[str], command: str) -> int:
    """Run a command to its end, and give its status or die of its signal."""
    passed_on = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM}
    passed_on |= {signal.SIGUSR1, signal.SIGUSR2}
    # Without a terminal the command gets its own group, so that a signal to ours reaches it
    # once. With one it must stay in the foreground group, where the keys signal it directly.
    terminal = _has_terminal()
    output, outlet = os.pipe()
    status_in, status_out = os.pipe()
    printed_in, printed_out = os.pipe()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, passed_on)
    # The collector is out of reach before the command starts, so that no kill comes too early.
    if not (between := os.fork()):
        try:
            os.setsid()
            os.close(status_out)
            os.close(outlet)
            # The second fork leaves our tree of processes, which some clients kill as a whole.
            if not os.fork() and (named := os.read(status_in, 8)):
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                _collect(
                    output,
                    status_in,
                    printed_out,
                    int.from_bytes(named, signed=True),
                    Pacer(Spool(command)),
                )
        finally:
            os._exit(0)
    os.waitpid(between, 0)
    if not (child := os.fork()):
        try:
            if not terminal:
                os.setpgid(0, 0)
            os.write(status_out, (os.getpid() * (1 if terminal else -1)).to_bytes(8, signed=True))
            os._exit(_become(words, outlet, mask))
        finally:
            os._exit(126)
    if not terminal:
        try:
            os.setpgid(child, child)  # Whichever of the two comes first makes the group.
        except OSError:
            pass
    target = child if terminal else -child
    for descriptor in (output, outlet, printed_out):
        os.close(descriptor)
    for number in passed_on:
        signal.signal(number, lambda number, _: _send(target, number))
    if terminal and any(map(os.isatty, (0, 1, 2))):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGQUIT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = code if code >= 0 else 128 - code
    os.write(status_out, bytes([status]))
    os.read(printed_in, 1)
    if code < 0:
        _die_of(-code)
    return status


def run_unfiltered(words: list[str]) -> int:
    """Become the command. Give an exit status only if it cannot start."""
    return _become(words, None, signal.pthread_sigmask(signal.SIG_BLOCK, ()))


def _become(words: list[str], outlet: int | None, mask: set[int | signal.Signals]) -> int:
    """Turn this process into the command; give the exit status if that fails."""
    errors = os.dup(2)
    if outlet is not None:
        os.dup2(outlet, 1)
        os.dup2(outlet, 2)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        os.execvp(words[0], words)
    except (OSError, ValueError) as error:
        os.dup2(errors, 2)
        return cannot_start(words[0], error)


def _collect(output: int, status: int, printed: int, target: int, pacer: Pacer) -> None:
    """Gather output until the command's status comes, or the waiting process is killed."""
    sources = [output, status]
    while True:
        ready = select.select(sources, [], [], TICK_SECONDS if pacer.waiting else None)[0]
        if status in ready:
            break
        if ready and (data := os.read(output, CHUNK_BYTES)):
            pacer.add(data)
        elif ready:
            sources.remove(output)
        pacer.tick()
    if not (told := os.read(status, 1)):
        _send(target, signal.SIGKILL)
    if select.select([output], [], [], 0)[0]:
        pacer.add(os.read(output, CHUNK_BYTES))
    pacer.finish(told[0] if told else 128 + signal.SIGKILL)
    os.close(printed)
    # What the command left running in the background may print on.
    while data := os.read(output, CHUNK_BYTES):
        write(data)


def _send(target: int, number: int) -> None:
    try:
        os.kill(target, number)
    except OSError:
        pass  # It has ended.


def _die_of(number: int) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Ours would replace the command's core.
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _has_terminal() -> bool:
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True
