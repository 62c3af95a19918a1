"""audit.jsonl: a line for each run and each build, with counts and no content."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agent_guidance import __version__

_COMMON = "status started_at finished_at"
_KEYS = {
    "sync": f"{_COMMON} run_id source connector connector_version",
    "build": f"{_COMMON} build_id content_hash units nodes edges verified rebuilt_from exception",
}
_COUNTS = {
    "sync": "items errors issues tombstones removals rejected held redactions",
    "build": "items errors issues",
}


def now() -> str:
    """Give the time, in UTC."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def age(then: str) -> float:
    """Give the seconds since a time."""
    return time.time() - datetime.fromisoformat(then).timestamp()


def run_id(at: float | None = None) -> str:
    """Give a UUID of version 7, which sorts by its time: now, or else `at`."""
    random = os.urandom(10).hex()
    variant = "89ab"[int(random[3], 16) % 4]
    millis = f"{int((time.time() if at is None else at) * 1000):012x}"
    return f"{millis[:8]}-{millis[8:]}-7{random[:3]}-{variant}{random[4:7]}-{random[7:19]}"


def is_scheduled(env: Mapping[str, str]) -> bool:
    """Whether the schedule started this process."""
    return env.get("EVO_KG_TRIGGER") == "schedule"


def append(
    folder: Path, env: Mapping[str, str], project: str, event: str, report: Mapping[str, Any]
) -> None:
    """Record a report's harmless fields. A failure to write only warns."""
    line: dict[str, Any] = {"v": 1, "event": event, "project": project, "evo_agents": __version__}
    trigger = env.get("EVO_KG_TRIGGER")
    line["trigger"] = trigger if trigger in ("schedule", "follow") else "manual"
    line |= {key: report.get(key) for key in _KEYS[event].split()}
    for key in _COUNTS[event].split():
        value = report.get(key, 0)
        line[key] = len(value) if isinstance(value, list) else value
    path = folder / "audit.jsonl"
    try:
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(json.dumps(line).encode() + b"\n")
    except OSError as error:
        print(f"warning: {path} was not written: {error.strerror}", file=sys.stderr)
