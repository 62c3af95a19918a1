"""Finds plugins and collects what they contribute; a broken one costs only itself."""

from __future__ import annotations

import contextlib
import json
import logging
import re
import sys
from collections.abc import Callable, Collection, Iterable
from importlib import metadata
from typing import Any, Literal, TypeVar, get_args, get_type_hints

import attrs
import pluggy

from .._errors import describe
from .._project.disk import Folders, write_atomic
from .._settings.declare import table_of
from .._settings.tables import PluginSettings
from .._tools.served import Operation, ServedTool
from .._tools.signature import Signature
from .._tools.tool import Tool
from .._wording import near_miss
from .contributions import Command, Filter, Gate, Listener, Section, Service
from .hookspecs import GROUP, Hooks

T = TypeVar("T")
log = logging.getLogger(__name__)
HOOKS: dict[str, type[Any]] = {
    name: get_args(get_type_hints(spec)["return"])[0]
    for name, spec in vars(Hooks).items()
    if name.startswith("guidance_")
}


@attrs.frozen
class PluginInfo:
    """An installed plugin, and what became of it."""

    name: str
    distribution: str = ""
    version: str = ""
    state: Literal["enabled", "disabled", "failed"] = "enabled"
    cause: str = ""


class Registry:
    """Everything that the enabled plugins contribute."""

    def __init__(self) -> None:
        self.plugins: list[PluginInfo] = []
        self.problems: list[str] = []
        self.settings: list[type[Any]] = []
        self.guarded_tables: set[str] = set()
        self.tools: dict[str, ServedTool] = {}
        self.services: dict[type[Any], Service] = {}
        self._items: dict[type[Any], list[Any]] = {kind: [] for kind in HOOKS.values()}
        self._owners: dict[object, str] = {}
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(Hooks)

    def all(self, kind: type[T]) -> list[T]:
        """List the contributions of one type, by their `order` where they have one."""
        return self._items[kind]

    def add_installed(self, chosen: PluginSettings) -> None:
        """Load the entry points; a disabled one is never imported."""
        # Sorting by distribution puts ours first, so a stranger cannot take over one of our names.
        points = [(p, p.dist.name if p.dist else "") for p in metadata.entry_points(group=GROUP)]
        points.sort(key=lambda each: (not each[1].startswith("agent-guidance-"), each[0].name))
        for point, distribution in points:
            info = PluginInfo(point.name, distribution, point.dist.version if point.dist else "")
            if point.name in chosen.disable or (chosen.only and point.name not in chosen.only):
                self.plugins.append(attrs.evolve(info, state="disabled"))
            else:
                self.add(info, point.load)

    def add(self, info: PluginInfo, load: Callable[[], object]) -> None:
        """Import a plugin and take all that it contributes, or none of it."""
        try:
            if twin := next((p for p in self.plugins if p.name == info.name), None):
                raise ValueError(f"{twin.distribution} has a plugin of the same name")
            plugin = load()
            items = self._collect(plugin, info.name)
            operations = [
                Operation(item, Signature(item.function, camel_case=item.camel_case))
                for item in items
                if isinstance(item, Tool)
            ]
        except (Exception, SystemExit) as error:
            log.warning("plugin %s failed to load", info.name, exc_info=True)
            self.plugins.append(attrs.evolve(info, state="failed", cause=describe(error)))
            self.problems.append(
                f"Plugin '{info.name}' ({info.distribution or 'unpackaged'}) failed to load, so "
                f"its tools and gates are off: {describe(error)}. Repair it, or run "
                f"`agent-guidance plugins disable {info.name}`."
            )
            return
        self.plugins.append(info)
        classes = [cls for name in dir(plugin) if table_of(cls := getattr(plugin, name, None))]
        self.settings += [cls for cls in classes if cls and cls not in self.settings]
        if any(isinstance(item, Gate) for item in items):
            self.guarded_tables |= {info.name, *(table_of(cls) or "" for cls in classes)}
        for operation in operations:
            self._add_operation(operation, info.name)
        for item in items:
            if not isinstance(item, Tool) and self._claim(item, info.name):
                self._items[type(item)].append(item)
                if isinstance(item, Service):
                    self.services[item.type] = item
        for kind in (Filter, Section, Listener, Command):
            self._items[kind].sort(key=lambda i: (getattr(i, "order", 0), getattr(i, "name", "")))

    def _collect(self, plugin: object, name: str) -> list[Any]:
        self._manager.register(plugin, name)
        items = []
        for hook in self._manager.get_hookcallers(plugin) or ():
            if hook.name not in HOOKS:
                raise ValueError(
                    f"no hook is called {hook.name}; try {near_miss(hook.name, HOOKS)}"
                )
            for implementation in hook.get_hookimpls():
                if implementation.plugin is plugin:
                    returned: Any = implementation.function()
                    for item in returned or ():
                        if type(item) is not HOOKS[hook.name]:
                            raise TypeError(
                                f"{hook.name} gave {item!r}, no {HOOKS[hook.name].__name__}"
                            )
                        if isinstance(item, Tool) and not re.fullmatch(
                            r"[\w.-]{1,64}", item.name, re.A
                        ):
                            raise ValueError(f"{item.name!r} is no valid tool name")
                        items.append(item)
        return items

    def _add_operation(self, operation: Operation, owner: str) -> None:
        tool = operation.tool
        served = self.tools.get(tool.name)
        if served and (served.selector is None or tool.operation is None):
            self._clash(f"tool '{tool.name}'", self._owners[Tool, tool.name], owner)
        elif served and tool.operation in served.operations:
            first = self._owners[Tool, tool.name, tool.operation]
            self._clash(f"operation '{tool.operation}' of '{tool.name}'", first, owner)
        else:
            self._owners.setdefault((Tool, tool.name), owner)
            self._owners[Tool, tool.name, tool.operation] = owner
            others = served.operations.values() if served else ()
            self.tools[tool.name] = ServedTool([*others, operation])
            self._items[Tool].append(tool)

    def _claim(self, item: Any, owner: str) -> bool:
        # Dropping a gate for its name would turn a clash into a permission.
        if isinstance(item, Gate | Listener):
            return True
        key = type(item), item.name, getattr(item, "place", None)
        if key in self._owners:
            self._clash(f"{type(item).__name__.lower()} '{item.name}'", self._owners[key], owner)
            return False
        self._owners[key] = owner
        return True

    def _clash(self, what: str, first: str, second: str) -> None:
        self.problems.append(
            f"Plugins '{first}' and '{second}' both claim the {what}; that of '{first}' is used. "
            "Rename it, or disable one of them."
        )

    def owner(self, tool: str) -> str:
        """Name the plugin that first contributed a tool."""
        return self._owners[Tool, tool]


class Origins:
    """Remembers where configured plugins came from, as an upgrade can drop one in silence."""

    def __init__(self, folders: Folders) -> None:
        self._file = folders.cache / "plugin-origins-1.json"

    def record(self, plugins: Iterable[PluginInfo], configured: Collection[str]) -> None:
        """Note the requirement that would install each configured plugin again."""
        known = self._read()
        found = {
            p.name: _requirement(p) for p in plugins if p.name in configured and p.distribution
        }
        if known | found != known:
            with contextlib.suppress(OSError):
                Folders.private(self._file.parent)
                write_atomic(self._file, json.dumps(known | found))

    def advice(self, name: str) -> str:
        """Say how to restore a plugin that has settings but is not installed."""
        source = self._read().get(name, f"<folder or URL of agent-guidance-{name}>")
        return (
            f"[{name}] configures a plugin that is not installed. Restore it with "
            f'`{sys.executable} -m pip install "{source}"`, or remove the table.'
        )

    def _read(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._file.read_bytes()))
        except (OSError, ValueError):
            return {}


def _requirement(plugin: PluginInfo) -> str:
    recorded = metadata.distribution(plugin.distribution).read_text("direct_url.json")
    if not recorded:
        return f"{plugin.distribution}=={plugin.version}"
    origin = json.loads(recorded)
    scheme = f"{origin['vcs_info']['vcs']}+" if "vcs_info" in origin else ""
    inner = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"{plugin.distribution} @ {scheme}{origin['url']}{inner}"
