"""Loads the plugins only when a command needs them, so that an idle sync ends quickly."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .home import Home

if TYPE_CHECKING:
    from agent_guidance import App, Services


class Host:
    """What sync and build run in: the caller's environment, and the plugins on demand."""

    def __init__(self, env: Mapping[str, str], app: App | None = None) -> None:
        self.env = env
        self.home = Home(env)
        self._app = app

    @functools.cached_property
    def services(self) -> Services:
        """Services with no project, as nothing of a repository's own config applies here."""
        from agent_guidance import App, Services

        app = self._app or App(env=self.env)
        return Services(app, app.caller, None)

    def close(self) -> None:
        """Close the app, if it was loaded here."""
        if self._app is None and "services" in vars(self):
            self.services.app.close()
