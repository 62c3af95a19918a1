"""Joins a call's project to the app: to the shared scanner, and to the plugins' file rules."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from .._project.listing import Hidden
    from .._project.project import Project
    from .._project.scanner import Scanner
    from .services import Services

_IDLE_SECONDS = 900


@attrs.frozen
class FileRule:
    """Takes files out of what `Project` lists.

    Attributes:
        folders: Names of folders that hold your plugin's records and no code. They are not listed,
            wherever they are, but their files can be read by name.
        hide: Gives the files that the caller may not know of, or None. `Project` then treats them
            as absent. It runs once in a call that reads files, and itself sees every file.
    """

    name: str
    folders: Collection[str] = attrs.field(default=(), kw_only=True)
    hide: Callable[[Services], Hidden | None] | None = attrs.field(default=None, kw_only=True)


@attrs.frozen
class CallAccess:
    """The `Access` of one call. Without `hiding`, no file is hidden."""

    services: Services
    hiding: bool = True

    @property
    def started(self) -> float | None:
        """When the call began."""
        return self.services.started

    @property
    def confined(self) -> bool:
        """Whether the caller is a guest of a shared server."""
        return self.services.caller.confined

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
