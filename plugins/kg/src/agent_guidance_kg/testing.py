"""`kg connector test`, for a connector's own test suite."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ._config.harness import Harness
from ._config.host import Host
from ._sync.conformance import Check, Trial
from .protocol import Context

__all__ = ["Check", "check_connector"]


def check_connector(
    connector: Callable[[Context], Iterable[Mapping[str, Any]]] | Sequence[str],
    *,
    config: Mapping[str, Any] | None = None,
    level: str | None = None,
    source_id: str = "test",
    root: Path | None = None,
    golden: Path | None = None,
    update_golden: bool = False,
) -> list[Check]:
    """Run the conformance checks, and raise `AssertionError` naming those that fail.

    Args:
        connector: A function `run(context)`, or the argv of a program.
        level: The source's declared level, below which no item may be labelled.
        root: The harness root, in which a program runs; by default the current folder.
        golden: A summary to compare with; it is written if absent.
    """
    __tracebackhide__ = True
    source: dict[str, Any] = {"id": source_id, "connector": "python", "config": dict(config or {})}
    source |= {"label": {"level": level}} if level else {}
    source |= {} if callable(connector) else {"connector": "exec", "command": list(connector)}
    harness = Harness.for_repository(root or Path.cwd())
    with contextlib.closing(Host(os.environ)) as host:
        trial = Trial(host, harness, source, connector if callable(connector) else None)
        checks = trial.checks(golden, update_golden)
    if failed := [str(check) for check in checks if check.result == "FAIL"]:
        raise AssertionError("\n".join(failed))
    return checks
