"""The hooks that a plugin may implement.

Each is called once, when the app starts, and returns a list. Import nothing heavy on the way:
do that inside the functions that you contribute. A plugin whose import or hook raises is left
out whole and named in the next reply. So is one that implements a hook which nobody declares,
unless it says `@hookimpl(optionalhook=True)`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol

import pluggy

from .._call.access import FileRule
from .._stores.protocol import DataSet, StoreBackend
from .._tools.tool import Tool
from .contributions import (
    Command,
    Connector,
    Filter,
    Gate,
    Hook,
    Indexer,
    Listener,
    Prompt,
    Resource,
    Section,
    Service,
)

GROUP = "agent_guidance"
hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


class Hooks(Protocol):
    """Every hook, with what it returns."""

    @hookspec
    def guidance_tools(self) -> Iterable[Tool]:
        """Tools, or operations of a tool. One that crashes answers `INTERNAL`."""

    @hookspec
    def guidance_gates(self) -> Iterable[Gate]:
        """Checks before a call. Any denial wins; one that crashes denies within its scope."""

    @hookspec
    def guidance_filters(self) -> Iterable[Filter]:
        """Steps that rewrite a reply before it is paged. One that crashes is skipped."""

    @hookspec
    def guidance_connectors(self) -> Iterable[Connector]:
        """Sources for the knowledge graph. One that crashes fails only its own sync."""

    @hookspec
    def guidance_stores(self) -> Iterable[StoreBackend]:
        """Back ends of the `Store` protocol, chosen by name in the user's settings."""

    @hookspec
    def guidance_data_sets(self) -> Iterable[DataSet]:
        """Records whose back end the user chooses, for `store move` and for health checks."""

    @hookspec
    def guidance_services(self) -> Iterable[Service]:
        """Objects that other plugins ask for by type. A crash fails the call that asked."""

    @hookspec
    def guidance_resources(self) -> Iterable[Resource]:
        """MCP resources and resource templates. They are neither gated nor capped."""

    @hookspec
    def guidance_prompts(self) -> Iterable[Prompt]:
        """MCP prompts."""

    @hookspec
    def guidance_commands(self) -> Iterable[Command]:
        """Commands of the CLI. They run in the person's own process."""

    @hookspec
    def guidance_sections(self) -> Iterable[Section]:
        """Parts of the briefing, `diagnose` and other shared pages. A broken one is named."""

    @hookspec
    def guidance_listeners(self) -> Iterable[Listener]:
        """Functions that hear finished calls and client events. A crash is logged, no more."""

    @hookspec
    def guidance_indexers(self) -> Iterable[Indexer]:
        """Background work that `agent-guidance index` starts and waits for."""

    @hookspec
    def guidance_file_rules(self) -> Iterable[FileRule]:
        """Rules that take files out of a project. One that crashes fails the call that asked."""

    @hookspec
    def guidance_hooks(self) -> Iterable[Hook]:
        """Hooks of this plugin's own, by which other plugins extend it."""
