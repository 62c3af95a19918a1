"""Holds an agent to a release freeze."""

import itertools
import re

import attrs
from agent_guidance import (
    Call,
    Connector,
    Deny,
    Filter,
    Gate,
    Reply,
    Services,
    Tool,
    hookimpl,
    setting,
    settings,
)

from .connector import run

_PROGRESS = re.compile(r"Uploading \d{1,3}%$")


@settings("example")
@attrs.frozen
class Settings:
    """The `[example]` table."""

    frozen: bool = setting(False, "Whether a release freeze is on.")
    contact: str = setting("the release manager", "Who can lift it.")


def example_status(services: Services, branch: str = "main") -> str:
    """Say whether a branch may be released right now.

    Args:
        branch: The branch to release.
    """
    chosen = services.get(Settings)
    return f"{branch} is frozen. Ask {chosen.contact}." if chosen.frozen else f"{branch} is open."


def check_freeze(call: Call, services: Services) -> Deny | None:
    """Refuse deploys and pushes during a freeze."""
    chosen = services.get(Settings)
    releases = "deploy" in call.tags or re.search(
        r"\bgit\s+push\b", call.arguments.get("command", "")
    )
    if chosen.frozen and releases:
        return Deny(f"Releases are frozen. Ask {chosen.contact}.", code="FROZEN")
    return None


def fold_progress(reply: Reply, services: Services) -> str:
    """Keep only the last of each run of lines such as `Uploading 40%`."""
    lines = reply.text.splitlines(keepends=True)
    kept = []
    for is_progress, group in itertools.groupby(lines, lambda line: bool(_PROGRESS.match(line))):
        *earlier, last = group
        if is_progress and earlier:
            kept += [f"[{len(earlier)} earlier lines of progress]\n", last]
        else:
            kept += [*earlier, last]
    return "".join(kept)


@hookimpl
def guidance_tools() -> list[Tool]:
    return [Tool(example_status, read_only=True)]


@hookimpl
def guidance_gates() -> list[Gate]:
    return [Gate("example", check_freeze, tools=["client:shell"], tags=["deploy"])]


@hookimpl
def guidance_filters() -> list[Filter]:
    return [Filter("example", fold_progress, kinds=["output"], order=100)]


@hookimpl
def guidance_connectors() -> list[Connector]:
    return [Connector("example", run)]
