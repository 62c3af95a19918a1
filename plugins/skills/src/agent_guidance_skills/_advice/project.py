"""What the project itself says of a change: its checks and its rules, from the `rules` plugin."""

from __future__ import annotations

import functools
import tomllib
from collections.abc import Collection
from importlib import resources
from typing import Any

from agent_guidance import GuidanceError, Project, Services, read_checkout
from agent_guidance_rules import Rules


@functools.cache
def table(name: str) -> dict[str, Any]:
    """Read one of this package's TOML files."""
    return tomllib.loads(resources.files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))


def changed_paths(project: Project | None) -> list[str]:
    """List the files that differ from the last commit, from the project's root."""
    try:
        checkout = read_checkout(project, timeout=10) if project else None
    except GuidanceError:
        return []
    return list(checkout.uncommitted) if checkout else []


def commands(services: Services, purposes: Collection[str], paths: Collection[str]) -> list[str]:
    """Give the project's commands that check these paths, or else the whole project."""
    if not services.app.registry.is_enabled("rules"):
        return []
    return [str(check) for check in services.get(Rules).checks(paths, purposes)]


def rule_lines(services: Services, task: str, paths: list[str] | None = None) -> list[str]:
    """Quote the project's rules that bear on a task, and name its other rule files."""
    if not services.app.registry.is_enabled("rules"):
        return []
    rules = services.get(Rules)
    lines = [str(passage) for passage in rules.passages(task, paths)]
    if unread := rules.unread_files():
        lines.append(f"  Rules for all work here: {', '.join(unread)}")
    if note := rules.note():
        lines.append(f"  {note}")
    return ["This repository's rules:", *lines] if lines else []
