"""Loads plugins and collects what they contribute. A broken one costs only itself."""

from __future__ import annotations

import contextlib
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from typing import Any, Literal, TypeVar, get_args, get_type_hints

import attrs
import pluggy

from .._errors import describe
from .._settings.declare import table_of
from .._settings.tables import PluginSettings
from .._tools.served import Operation, ServedTool
from .._tools.signature import Signature
from .._tools.tool import Tool
from .._wording import near_miss
from .contributions import Command, Filter, Gate, Hook, Listener, Section, Service
from .hookspecs import GROUP, Hooks

T = TypeVar("T")
log = logging.getLogger(__name__)
CORE_HOOKS: dict[str, type[Any]] = {
    name: get_args(get_type_hints(spec)["return"])[0]
    for name, spec in vars(Hooks).items()
    if name.startswith("guidance_")
}


@attrs.frozen
class PluginInfo:
    """An installed plugin, and what became of it.

    Attributes:
        name: The name of its entry point.
        cause: Why it failed to load.
    """

    name: str
    distribution: str = ""
    version: str = ""
    state: Literal["enabled", "disabled", "failed"] = "enabled"
    cause: str = ""


Candidate = tuple[PluginInfo, Callable[[], object]]


def installed_plugins(chosen: PluginSettings) -> Iterator[Candidate]:
    """Give each entry point with the function that imports it."""
    # Sorting by distribution puts ours first, so a stranger cannot take over one of our names.
    points = [(p, p.dist.name if p.dist else "") for p in metadata.entry_points(group=GROUP)]
    points.sort(key=lambda each: (not each[1].startswith("agent-guidance-"), each[0].name))
    for point, distribution in points:
        info = PluginInfo(point.name, distribution, point.dist.version if point.dist else "")
        if point.name in chosen.disable or (chosen.only and point.name not in chosen.only):
            info = attrs.evolve(info, state="disabled")
        yield info, point.load


class Registry:
    """Everything that the enabled plugins contribute. It is `app.registry`, and is read-only.

    Attributes:
        plugins: Every installed plugin with its state. The first is the core itself.
        tools: Every tool by name, also those that are internal or hidden from a client.
    """

    def __init__(self, candidates: Iterable[Candidate]) -> None:
        self.plugins: list[PluginInfo] = []
        self.tools: dict[str, ServedTool] = {}
        self.problems: list[str] = []
        self.settings: list[type[Any]] = []
        self.guarded_tables: set[str] = set()
        self._hooks = dict(CORE_HOOKS)
        self._items: dict[type[Any], list[Any]] = {}
        self._owners: dict[object, str] = {}
        self._manager = pluggy.PluginManager(GROUP)
        self._manager.add_hookspecs(Hooks)

        # All hooks are declared before any is called, so the order of plugins does not matter.
        imported = {}
        for position, (info, load) in enumerate(candidates):
            self.plugins.append(info)
            if info.state == "enabled":
                with self._guard(position):
                    imported[position] = self._import(info, load)
        for position, plugin in imported.items():
            with self._guard(position):
                self._take(plugin, self.plugins[position].name)
        for kind in (Filter, Section, Listener, Command):
            self.all(kind).sort(key=lambda each: getattr(each, "name", ""))
        for items in self._items.values():
            items.sort(key=_order)
        self.services = {service.type: service for service in self.all(Service)}

    def all(self, kind: type[T]) -> list[T]:
        """List what all plugins contributed of one type, lowest `order` first if it has one.

        The type may be that of a plugin's own `Hook`. The list is empty if no hook returns it.
        """
        return self._items.get(kind, [])

    def is_enabled(self, plugin: str) -> bool:
        """Whether a plugin is installed, enabled and loaded. Ask before you use an optional one."""
        return any(each.name == plugin and each.state == "enabled" for each in self.plugins)

    def tagged(self, tag: str) -> list[str]:
        """Name the tools that have a tag. Use it in place of a list of other plugins' tools."""
        return [name for name, tool in self.tools.items() if tag in tool.tags]

    def owner(self, kind: type[Any], name: str) -> str:
        """Name the plugin that contributed something, as in `owner(Tool, "more")`."""
        return self._owners[kind, name, None]

    @contextlib.contextmanager
    def _guard(self, position: int) -> Iterator[None]:
        """Turn any failure of a plugin into a problem to report."""
        try:
            yield
        except (Exception, SystemExit) as error:
            info = self.plugins[position]
            log.warning("plugin %s failed to load", info.name, exc_info=True)
            self.plugins[position] = attrs.evolve(info, state="failed", cause=describe(error))
            self.problems.append(
                f"Plugin '{info.name}' ({info.distribution or 'unpackaged'}) failed to load, so "
                f"its tools and gates are off: {describe(error)}. Repair it, or run "
                f"`agent-guidance plugins disable {info.name}`."
            )

    def _import(self, info: PluginInfo, load: Callable[[], object]) -> object:
        """Import a plugin, and learn which hooks it declares."""
        if twin := next((p for p in self.plugins[:-1] if p.name == info.name), None):
            raise ValueError(f"{twin.distribution} has a plugin of the same name")
        plugin = load()
        self._manager.register(plugin, info.name)
        hooks = dict(self._hooks)
        declared = [
            hook
            for name, implementation in self._implementations(plugin)
            if name == "guidance_hooks"
            for hook in self._call(name, implementation)
        ]
        for hook in declared:
            if not hook.name.startswith("guidance_"):
                raise ValueError(f"the name of the hook {hook.name} must start with guidance_")
            if hook.name in hooks or hook.type in hooks.values():
                raise ValueError(f"another hook has the name or the type of {hook.name}")
            hooks[hook.name] = hook.type
        self._hooks = hooks
        for hook in declared:
            self._add(Hook, hook, info.name)
        return plugin

    def _take(self, plugin: object, owner: str) -> None:
        """Take all that a plugin contributes, or raise and take none of it."""
        items: list[tuple[type[Any], Any]] = []
        for name, implementation in self._implementations(plugin):
            if name not in self._hooks:
                if not implementation.optionalhook:
                    raise ValueError(self._unknown_hook(name))
            elif name != "guidance_hooks":
                items += [(self._hooks[name], item) for item in self._call(name, implementation)]
        operations = [_operation(item) for kind, item in items if kind is Tool]
        classes = [cls for name in dir(plugin) if table_of(cls := getattr(plugin, name, None))]

        self.settings += [cls for cls in classes if cls and cls not in self.settings]
        if any(kind is Gate for kind, _ in items):
            self.guarded_tables |= {owner, *(table_of(cls) or "" for cls in classes)}
        for operation in operations:
            self._add_operation(operation, owner)
        for kind, item in items:
            if kind is not Tool:
                self._add(kind, item, owner)

    def _implementations(self, plugin: object) -> Iterator[tuple[str, pluggy.HookImpl]]:
        for caller in self._manager.get_hookcallers(plugin) or ():
            for implementation in caller.get_hookimpls():
                if implementation.plugin is plugin:
                    yield caller.name, implementation

    def _call(self, hook: str, implementation: pluggy.HookImpl) -> list[Any]:
        returned: Any = implementation.function()
        items = list(returned or ())
        for item in items:
            if not isinstance(item, self._hooks[hook]):
                raise TypeError(f"{hook} gave {item!r}, no {self._hooks[hook].__name__}")
        return items

    def _unknown_hook(self, name: str) -> str:
        endings = [hook.removeprefix("guidance_") for hook in self._hooks]
        if meant := near_miss(name.removeprefix("guidance_"), endings):
            return f"no hook is called {name}; try guidance_{meant}"
        return (
            f"no enabled plugin declares the hook {name}; if yours works without it, "
            "use @hookimpl(optionalhook=True)"
        )

    def _add_operation(self, operation: Operation, owner: str) -> None:
        tool = operation.tool
        served = self.tools.get(tool.name)
        if served and (served.selector is None or tool.operation is None):
            self._clash(f"tool '{tool.name}'", self.owner(Tool, tool.name), owner)
        elif served and tool.operation in served.operations:
            first = self._owners[Tool, tool.name, tool.operation]
            self._clash(f"operation '{tool.operation}' of '{tool.name}'", first, owner)
        else:
            self._owners.setdefault((Tool, tool.name, None), owner)
            self._owners[Tool, tool.name, tool.operation] = owner
            others = served.operations.values() if served else ()
            self.tools[tool.name] = ServedTool([*others, operation])
            self._items.setdefault(Tool, []).append(tool)

    def _add(self, kind: type[Any], item: Any, owner: str) -> None:
        name = getattr(item, "name", None)
        # Dropping a gate for its name would turn a clash into a permission.
        if isinstance(name, str) and kind is not Gate:
            key = kind, name, item.place if kind is Section else None
            if key in self._owners:
                self._clash(f"{kind.__name__.lower()} '{name}'", self._owners[key], owner)
                return
            self._owners[key] = owner
        self._items.setdefault(kind, []).append(item)

    def _clash(self, what: str, first: str, second: str) -> None:
        self.problems.append(
            f"Plugins '{first}' and '{second}' both claim the {what}; that of '{first}' is used. "
            "Rename it, or disable one of them."
        )


def _order(item: object) -> float:
    order = getattr(item, "order", 0)
    return order if isinstance(order, int | float) else 0


def _operation(tool: Tool) -> Operation:
    if not re.fullmatch(r"[\w.-]{1,64}", tool.name, re.ASCII):
        raise ValueError(f"{tool.name!r} is no valid tool name")
    signature = Signature(tool.function, camel_case=tool.camel_case, read_only=tool.read_only)
    return Operation(tool, signature)
