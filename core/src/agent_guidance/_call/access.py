"""Joins a call's project to the app: to the shared scanner, and to the plugins' file rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs

from .._plugins.contributions import FileRule

if TYPE_CHECKING:
    from .._project.listing import Hidden
    from .._project.project import Project
    from .._project.scanner import Scanner
    from .services import Services

_IDLE_SECONDS = 900


@attrs.frozen
class CallAccess:
    """The `Access` of one call. Without `hiding`, no file is hidden."""

    services: Services
    hiding: bool = True

    @property
    def started(self) -> float | None:
        """When the call began."""
        return self.services.started

    def scanner(self, project: Project) -> Scanner:
        """Give the scanner that all calls share."""
        from .._project.scanner import Scanner

        def build() -> Scanner:
            rules = self.services.app.registry.all(FileRule)
            folders = [name for rule in rules for name in rule.folders]
            return Scanner(project.root, project.repository, folders, watch=True)

        key = Scanner, project.root, project.repository
        return self.services.keep(key, build, idle=_IDLE_SECONDS)

    def hidden(self, project: Project) -> Hidden | None:
        """Ask every rule what it hides from the caller."""
        from .._project.listing import Hidden

        rules = [rule for rule in self.services.app.registry.all(FileRule) if rule.hide]
        if not rules or not self.hiding:
            return None
        # A rule may read the project's files to decide, so it gets a project that hides none.
        unhidden = type(self.services)(self.services.app, self.services.caller, None)
        unhidden._project = attrs.evolve(project, access=CallAccess(self.services, hiding=False))
        found = {rule.name: each for rule in rules if rule.hide and (each := rule.hide(unhidden))}
        if not found:
            return None
        key = repr(sorted((name, each.key) for name, each in found.items()))
        return Hidden(key, lambda path: any(each.test(path) for each in found.values()))
