"""`kg connector test`."""

from __future__ import annotations

import contextlib
import json
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from agent_guidance import GuidanceError

from .._config.harness import Harness
from .._config.host import Host
from .._sync.conformance import Trial
from .main import show
from .sync import find


def test(asked: Namespace) -> int:
    """Print each check's outcome; fail if any does."""
    if sum(map(bool, (asked.argv, asked.builtin, asked.source))) != 1:
        raise _invalid("Give one of -- COMMAND…, --builtin NAME and --source ID.")
    if asked.update_golden and not asked.golden:
        raise _invalid("--update-golden needs --golden FILE.")
    with contextlib.closing(Host(os.environ)) as host:
        harness, source = _subject(host, asked)
        if asked.config:
            source["config"] = _config(asked.config)
        if asked.label:
            if asked.label not in harness.policy.levels:
                raise _invalid(f"--label must be one of {', '.join(harness.policy.levels)}.")
            source["label"] = {"level": asked.label}
        golden = Path(asked.golden) if asked.golden else None
        checks = Trial(host, harness, source).checks(golden, asked.update_golden)
    ok = all(check.result != "FAIL" for check in checks)
    if asked.json:
        show({"ok": ok, "checks": [c._asdict() | {"ok": c.result != "FAIL"} for c in checks]})
    else:
        print(*checks, sep="\n")
    return 0 if ok else 1


def _subject(host: Host, asked: Namespace) -> tuple[Harness, dict[str, Any]]:
    if asked.source:
        harness = find(host, asked.project)
        if asked.source not in harness.sources:
            raise _invalid(f"No source is called {asked.source!r}.")
        return harness, dict(harness.sources[asked.source])
    source = {"id": asked.id, "connector": asked.builtin or "exec"}
    source |= {"command": asked.argv} if asked.argv else {}
    return Harness.for_repository(Path.cwd()), source


def _config(written: str) -> object:
    try:
        config = json.loads(written)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"--config is not JSON: {error}.") from error
    if not isinstance(config, dict):
        raise _invalid("--config must be a JSON object.")
    return config


def _invalid(message: str) -> GuidanceError:
    return GuidanceError("INVALID_ARGUMENT", message)
