"""Which tools a caller may use, and what to say of a name that is not among them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._call.services import Services
from .._call.values import Caller
from .._errors import GuidanceError
from .._project.project import own_project
from .._settings.tables import ToolSettings
from .._tools.served import ServedTool
from .._wording import near_miss

if TYPE_CHECKING:
    from .app import App


def offered(app: App, names: list[str], caller: Caller) -> list[str]:
    """Leave out the tools that settings hide from an MCP client."""
    if caller.interface != "mcp":
        return names
    chosen = app.config.load(ToolSettings, caller.env)
    names = [name for name in names if name not in chosen.disable]
    # Most calls are of tools tagged `lean`, which need no look at the project.
    if chosen.profile == "full" or set(names) <= set(app.registry.tagged("lean")):
        return names
    lean = app.lean_tools(Services(app, caller, own_project(caller)))
    return [name for name in names if name in lean]


def find_tool(app: App, name: str, caller: Caller, internal: bool) -> ServedTool:
    """Give the tool of a name, or raise `UNKNOWN_TOOL` with the likeliest remedy."""
    served = app.registry.tools.get(name)
    if served and internal:
        return served
    if served and not served.internal:
        if offered(app, [name], caller):
            return served
        hint = "It is hidden by `disable` or `profile` in the [tools] settings."
    elif advice := app.how_to_get("tools", name):
        hint = advice
    elif meant := near_miss(name, app.tools(caller)):
        hint = f"Did you mean '{meant}'?"
    else:
        hint = "See `agent-guidance call --help`."
    raise GuidanceError("UNKNOWN_TOOL", f"No tool is called {name[:80]!r}. {hint}")
