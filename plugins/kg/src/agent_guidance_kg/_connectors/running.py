"""Finds a source's connector and runs it, with its credentials and within its time."""

from __future__ import annotations

import contextlib
import functools
import json
import queue
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import attrs
from agent_guidance import Connector, GuidanceError, describe, redact

from .._config.harness import Source
from .._config.host import Host
from ..protocol import Context
from .built_in import BuiltIn
from .exec_connector import Program
from .reader import Reader

ENTRY_POINTS = "evo_agents.kg.connectors"
TIMEOUT_SECONDS = 1800
_CREDENTIAL_SECONDS = 30
_WAITING_BYTES = 32 << 20
Run = Callable[[Context], Iterable[Any]]


@attrs.define
class Ending:
    """How the program of an `exec` source ended."""

    returncode: int | None = None
    stderr_tail: list[str] = attrs.Factory(list)

    def stop(self, program: Program) -> None:
        """End a program, and note its exit status and the last lines that it logged."""
        program.stop()
        self.returncode, self.stderr_tail = program.returncode, program.stderr_tail


def drive(
    host: Host,
    context: Context,
    reader: Reader,
    *,
    run: Run | None = None,
    tap: list[bytes] | None = None,
) -> Ending:
    """Feed one run to a reader. Whatever goes wrong fails that run and nothing else.

    Args:
        run: The connector, if it is not the one that the source names.
        tap: Receives every line.
    """
    ending, secrets = Ending(), list[str]()

    def stream() -> Iterator[Any]:
        name, seconds = context.source["connector"], context.source.get("timeout")
        connector = Connector(name, run) if run else find(host, name, context.harness_root)
        found = _credentials(host, context.source)
        secrets.extend(found.values())
        given = attrs.evolve(context, env={**context.env, **found}, services=host.services)
        output = connector.run(given) if isinstance(connector, BuiltIn) else None
        with contextlib.ExitStack() as stack:
            if isinstance(output, Program):
                stack.callback(ending.stop, output)
                lines = output.lines()
            elif output is not None and tap is None:
                yield from output
                return
            else:
                stack.enter_context(contextlib.redirect_stdout(sys.stderr))
                lines = _as_lines(connector.run, given)
            for line in _within(lines, seconds or TIMEOUT_SECONDS):
                if tap is not None:
                    tap.append(line)
                yield line

    def tidy(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "[redacted:credential]")
        return " ".join(redact(text).split())[:400].encode(errors="backslashreplace").decode()

    with contextlib.closing(stream()) as messages:  # type: ignore[type-var]
        reader.read(messages)
    reader.issues = list(map(tidy, reader.issues))
    reader.exception = reader.exception and tidy(reader.exception)
    return Ending(ending.returncode, list(map(tidy, ending.stderr_tail)))


def find(host: Host, name: str, root: Path) -> Connector:
    """Give a connector: a plugin's, `python:module[:function]`, or an entry point's."""
    from importlib import metadata

    if name.startswith("python:"):
        return Connector(name, functools.partial(_run_module, name, root))
    for connector in host.services.app.registry.all(Connector):
        if connector.name == name:
            return connector
    for entry in metadata.entry_points(group=ENTRY_POINTS, name=name):
        return Connector(name, functools.partial(_run_module, entry.value, root))
    raise GuidanceError("UNKNOWN_CONNECTOR", f"No enabled plugin has the connector {name!r}.")


def _run_module(name: str, root: Path, context: Context) -> Iterable[Any]:
    import pkgutil

    module, _, function = name.removeprefix("python:").partition(":")
    sys.path.append(str(root))
    try:
        found: Run = pkgutil.resolve_name(f"{module}:{function or 'run'}")
    finally:
        sys.path.remove(str(root))
    return found(context)


def _as_lines(run: Run, context: Context) -> Iterator[bytes]:
    """Python connectors get the same checks as programs, by way of the same lines."""
    for message in run(context):
        try:
            yield json.dumps(message).encode()
        except (TypeError, ValueError, RecursionError):
            yield b"(a value that JSON cannot hold)"


def _within(lines: Iterator[bytes], seconds: float) -> Iterator[bytes]:
    """Read in a thread, so that a connector that hangs can be left behind."""
    waiting: queue.SimpleQueue[bytes | BaseException | None] = queue.SimpleQueue()
    deadline, over = time.monotonic() + seconds, threading.Event()
    taken = 0

    def pump() -> None:
        given = 0
        try:
            for line in lines:
                waiting.put(line)
                given += len(line) + 100
                while given - taken > _WAITING_BYTES and not over.wait(0.01):
                    pass
                if over.is_set():
                    return
            waiting.put(None)
        except BaseException as error:
            waiting.put(error)

    threading.Thread(target=pump, daemon=True).start()
    try:
        while (left := deadline - time.monotonic()) > 0:
            try:
                line = waiting.get(timeout=min(left, 60))
            except queue.Empty:
                continue
            if line is None:
                return
            if isinstance(line, BaseException):
                own = type(line).__module__.startswith("agent_guidance")
                raise line if own else RuntimeError(describe(line))
            taken += len(line) + 100
            yield line
        raise TimeoutError(f"timed out after {seconds:g} s")
    finally:
        over.set()


def _credentials(host: Host, source: Source) -> dict[str, str]:
    found = {}
    for entry in source.get("credentials") or ():
        key, name = (entry, None) if isinstance(entry, str) else (entry["key"], entry.get("env"))
        name = name or re.sub(r"[^A-Z0-9]", "_", key.upper())
        found[name] = host.env.get(name, "").strip() or _ask(host, key)
        if not found[name]:
            raise GuidanceError(
                "NO_CREDENTIAL",
                f"The credential {key!r} has no value. Set {name}, or kg.credential_command.",
            )
    return found


def _ask(host: Host, key: str) -> str:
    from .._config.settings import Settings

    command = host.services.get(Settings).credential_command
    if not command or key.startswith("-"):
        return ""
    done = subprocess.run(
        [*command, key],
        env=host.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        timeout=_CREDENTIAL_SECONDS,
        check=False,
    )
    return "" if done.returncode else done.stdout.strip()
