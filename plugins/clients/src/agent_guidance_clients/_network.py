"""Asks the person before an operation uses the network, where their client will not.

Codex can only approve a tool as a whole. `guidance` mostly reads local skills, but its `docs` sends
a query to Context7. Setup approves the tool, so that Codex does not stop at every skill, and this
gate puts the question that Codex would have put.
"""

from __future__ import annotations

import attrs
from agent_guidance import App, Call, Deny, Services, Tool, setting, settings

from ._client import Client


@settings("clients")
@attrs.frozen
class Settings:
    """What agents may do without asking."""

    allow_network: tuple[str, ...] = setting(
        (),
        "Operations that may use the network unasked in Codex, such as `guidance.docs`.",
        project=False,
    )


def partly_local_tools(app: App) -> list[str]:
    """Name the tools of which some operations use the network and others do not."""
    tools = [tool for tool in app.registry.all(Tool) if not tool.internal]
    local = {tool.name for tool in tools if not tool.open_world}
    return sorted({tool.name for tool in tools if tool.open_world} & local)


def ask_first(call: Call, services: Services) -> Deny | None:
    """Refuse an operation that uses the network, until the person has allowed it."""
    app, caller = services.app, services.caller
    if caller.interface != "mcp" or not call.operation or not _is_unasked(call, services):
        return None
    name, allowed = f"{call.tool}.{call.operation}", services.get(Settings).allow_network
    if name in allowed:
        return None
    if caller.ask(f"Allow {name}, which sends the agent's query over the network, from now on?"):
        app.config.set("clients", {"allow_network": [*allowed, name]})
        return None
    return Deny(
        f"{name} sends its query over the network, which the user has not allowed. They can add "
        f'"{name}" to allow_network under [clients] in {app.config.user_file}. Go on without it.',
        "NETWORK_NOT_ALLOWED",
    )


def _is_unasked(call: Call, services: Services) -> bool:
    registry, caller = services.app.registry, services.caller
    # A server for a team is not registered by setup, and its settings are not this person's.
    if caller.confined or not any(
        client.approves_whole_tools
        for client in registry.all(Client)
        if client.name == caller.client
    ):
        return False
    reaching = {(tool.name, tool.operation) for tool in registry.all(Tool) if tool.open_world}
    return (call.tool, call.operation) in reaching and call.tool in partly_local_tools(services.app)
