"""The data behind the dashboard's views."""

from __future__ import annotations

import functools
import time
from typing import Any

import attrs
from agent_guidance import App, Command, GuidanceError
from agent_guidance.remote import daemon_state

from ._figures import Figures, Row
from ._history import History
from ._record import METHOD, project_of
from ._sections import ask
from ._settings import Settings

_PERIODS = {"hour": 3_600, "day": 86_400, "week": 7 * 86_400, "all": None}
_CALLS, _SESSIONS, _SKILLS, _SAVINGS = 200, 100, 20, 10
_SHORTEST_CHART_SECONDS = 20 * 60
_MODEL_SECTION = "Search"


class Pages:
    """Answers the page's requests: figures from the history, and panels from the daemon."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._project = project_of(app.services())
        self._history = History.of(app.services())
        self._remembered = functools.lru_cache(8)(self._usage)

    def about(self) -> Row:
        """List the installed panels, commands and tools, and name the starting project."""
        app = self._app
        offered = app.tools(attrs.evolve(app.caller, interface="mcp"))
        return {
            "project": self._project,
            "method": METHOD,
            "panels": [section.name for section in app.sections("dashboard")],
            "commands": [command.name for command in app.registry.all(Command)],
            "tools": [
                {
                    "name": name,
                    "description": tool.description,
                    "parameters": list(tool.schema["properties"]),
                    "required": tool.schema.get("required", []),
                    "read_only": tool.read_only,
                    "offered": name in offered,
                }
                for name, tool in sorted(app.tools().items())
            ],
        }

    def state(self) -> Row:
        """Say whether the daemon runs and calls are recorded, and list the projects."""
        state: Row = {"daemon": daemon_state(), "recording": False, "fault": "", "projects": []}
        try:
            state["projects"] = self._projects()
            state["recording"] = self._app.config.load(Settings, self._app.caller.env).enabled
        except GuidanceError as error:
            state["fault"] = error.message
        return state

    def usage(self, project: str, session: str, period: str) -> Row:
        """Give the figures of a session, or else of a period. An empty project means all."""
        if (period := period or "all") not in _PERIODS:
            raise GuidanceError("INVALID_ARGUMENT", f"period is one of {', '.join(_PERIODS)}.")
        with self._history.read() as db:
            calls = Figures(db, project=project or None).lifetime()["calls"]
        # An open page asks every few seconds, and mostly nothing has happened.
        return self._remembered(project, session, period, calls, int(time.time() // 60))

    def panel(self, name: str, project: str, options: dict[str, str]) -> Any:
        """Give a plugin's panel for a project; None if it has nothing to say."""
        if project not in ("", self._project) and project not in self._projects():
            raise GuidanceError("NOT_FOUND", f"No call is recorded for the project {project}.")
        return ask(self._app, "dashboard", name, project, options)

    def model(self) -> Any:
        """Give the state of the embedding model; None if no plugin has one."""
        known = any(section.name == _MODEL_SECTION for section in self._app.sections("diagnose"))
        return ask(self._app, "diagnose", _MODEL_SECTION, "", {}) if known else None

    def _projects(self) -> list[str]:
        with self._history.read() as db:
            return Figures(db).projects()

    def _usage(self, project: str, session: str, period: str, *_cache_key: int) -> Row:
        now, length = time.time(), None if session else _PERIODS[period]
        with self._history.read() as db:
            whole = Figures(db, project=project or None)
            figures = attrs.evolve(whole, session=session or None, since=length and now - length)
            first, last = figures.span() or (now, now)
            end = last if session else max(now, last)
            return figures.usage() | {
                "timeline": figures.timeline(min(first, end - _SHORTEST_CHART_SECONDS), end),
                "lifetime": whole.lifetime(),
                "skills": figures.skills(_SKILLS),
                "recent": figures.recent(_CALLS),
                "failures": figures.recent(_CALLS, failed=True),
                "savings": figures.recent(_SAVINGS, filtered=True),
                "sessions": whole.sessions(_SESSIONS),
            }
