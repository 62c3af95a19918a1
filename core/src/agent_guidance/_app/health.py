"""The tools `health_check` and `diagnose`."""

from __future__ import annotations

import logging
import os
import platform
import sys
from collections.abc import Collection
from typing import Any

from .. import __version__
from .._call.services import Services
from .._call.values import Reply
from .._errors import GuidanceError, describe
from .._plugins.contributions import SectionRequest
from .._stores.protocol import DataSet, Stores

log = logging.getLogger(__name__)


def health_check(services: Services) -> Reply:
    """Say whether the server works."""
    text, data = _health(services)
    return Reply(text, data, error="STORE_UNAVAILABLE" if data["status"] == "failing" else None)


def diagnose(services: Services) -> Reply:
    """Report on plugins, settings, indexes and the model."""
    sections, failed = gather("diagnose", services)
    headline, data = _health(services, failed)
    parts = {"System": Reply(_system(services))} | sections
    texts = {name: part.text for name, part in parts.items()}
    return Reply(
        "\n\n".join([headline, *(f"## {name}\n{text}" for name, text in texts.items())]),
        data | {"sections": texts},
        kind="record",
        private=any(part.private for part in parts.values()),
        checks=tuple(check for part in parts.values() for check in part.checks),
    )


def gather(place: str, services: Services) -> tuple[dict[str, Reply], list[str]]:
    """Run the sections of a page. Give their replies by heading, and the headings that failed."""
    parts, failed = {}, []
    for section in services.app.sections(place):
        try:
            part = section.function(SectionRequest(), services)
        except Exception as error:
            log.debug("section %s failed", section.name, exc_info=True)
            part = describe(error)
            if not _lacks_project(error):
                failed.append(section.name)
        if part:
            parts[section.name] = part if isinstance(part, Reply) else Reply(part)
    return parts, failed


def store_faults(services: Services) -> dict[str, str]:
    """Read from the store of each data set. Give what is wrong by its name; "" if it answers."""
    faults = {}
    for data_set in services.app.registry.all(DataSet):
        try:
            backend = services.get(data_set.settings).store
            services.get(Stores).open(data_set.locate(services), backend).get("health", "check")
            faults[data_set.name] = ""
        except Exception as error:
            # Bad settings are among the app's problems already.
            if not _lacks_project(error) and not _is_named_elsewhere(error, services):
                faults[data_set.name] = describe(error)
    return faults


def _health(services: Services, failed: Collection[str] = ()) -> tuple[str, dict[str, Any]]:
    app, faults = services.app, store_faults(services)
    down = [
        f"{', '.join(name for name in faults if faults[name] == cause)}: {cause}"
        for cause in dict.fromkeys(filter(None, faults.values()))
    ]
    problems = [*down, *app.problems(services)]
    if failed and not problems:
        problems.append(f"See {', '.join(failed)} below.")
    data: dict[str, Any] = {
        "status": "failing" if down else "degraded" if problems else "ok",
        "server": "agent-guidance",
        "version": __version__,
        "plugins": [p.name for p in app.registry.plugins[1:] if p.state == "enabled"],
        "tools": len(app.tools(services.caller)),
        "problems": problems,
    }
    head = f"{data['status']}: agent-guidance {__version__}, {len(data['plugins'])} plugins"
    lines = [f"{head}, {data['tools']} tools", *(f"- {problem}" for problem in problems)]
    if (caller := services.caller).projects:
        data["projects"] = list(caller.projects)
        access = " (read-only)" if caller.read_only else ""
        lines.append(f"projects{access}: {', '.join(caller.projects)}")
    return "\n".join(lines), data


def _system(services: Services) -> str:
    app = services.app
    project = f"project: {services.project.root if services.project else 'none'}"
    plugins = "plugins: " + ", ".join(
        p.name if p.state == "enabled" else f"{p.name} ({p.state})"
        for p in app.registry.plugins[1:]
    )
    if services.caller.confined:
        return f"{project}\n{plugins}"
    return "\n".join(
        [
            f"Python {platform.python_version()} on {sys.platform}, process {os.getpid()}",
            project,
            f"settings: {app.config.user_file}",
            f"data: {app.folders.data}",
            f"cache: {app.folders.cache}",
            plugins,
        ]
    )


def _lacks_project(error: Exception) -> bool:
    return isinstance(error, GuidanceError) and error.code == "NO_PROJECT"


def _is_named_elsewhere(error: Exception, services: Services) -> bool:
    return isinstance(error, GuidanceError) and error.message in services.app.problems(services)
