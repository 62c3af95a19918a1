"""Asks the daemon, which has the model and the indexes, for plugins' sections."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

import attrs
from agent_guidance import App, GuidanceError, Reply, SectionRequest, Services
from agent_guidance.remote import Remote, daemon_state

_PATIENCE_SECONDS = 20


def dashboard_section(
    place: Literal["dashboard", "diagnose"],
    name: str,
    services: Services,
    options: dict[str, str] | None = None,
) -> Reply:
    """Give one plugin's section. This is the daemon's end of `ask`."""
    for section in services.app.sections(place):
        if section.name == name:
            part = section.function(SectionRequest(options=options or {}), services)
            return Reply("", {"section": part.text if isinstance(part, Reply) else part})
    raise GuidanceError("NOT_FOUND", f"No enabled plugin has a section called {name[:80]!r}.")


def ask(app: App, place: str, name: str, project: str, options: dict[str, str]) -> Any:
    """Give a section's data for a project's folder. A daemon that has stopped stays stopped."""
    arguments = {"place": place, "name": name, "options": options}
    env = dict(app.caller.env)
    if project:
        env["AGENT_PROJECT_ROOT"] = project
    cwd = Path(project or app.caller.cwd)
    if daemon_state() == "off":
        caller = attrs.evolve(app.caller, env=env, cwd=cwd)
        result = app.call("dashboard_section", arguments, caller=caller, internal=True)
        error, data = result.error, result.data
    else:
        with Remote(timeout=_PATIENCE_SECONDS, attach=True, env=env, cwd=str(cwd)) as remote:
            answer = remote.call("dashboard_section", arguments, data=True)
        error, data = answer.error, answer.data
    if error:
        raise GuidanceError(error, data["message"])
    return data["section"]


def start_daemon() -> None:
    """Start the daemon if it is stopped, and wait until it answers."""
    if daemon_state() == "stopped":
        with Remote(start=_PATIENCE_SECONDS):
            pass
