"""The core's own settings."""

from __future__ import annotations

from typing import Literal

import attrs

from .declare import setting, settings


@settings("plugins")
@attrs.frozen
class PluginSettings:
    """Which installed plugins load."""

    disable: tuple[str, ...] = setting((), "Plugins that are not loaded.", project=False)
    only: tuple[str, ...] = setting((), "If not empty, no other plugin is loaded.", project=False)


@settings("tools")
@attrs.frozen
class ToolSettings:
    """Which tools MCP clients are offered."""

    disable: tuple[str, ...] = setting((), "Tools to hide.", project=False)
    profile: Literal["full", "lean"] = setting(
        "full",
        "`lean` lists only the main tools. Claude Code gets all, and loads only those.",
        project=False,
    )


@settings("filters")
@attrs.frozen
class FilterSettings:
    """Whether replies are filtered."""

    enabled: bool = setting(True, "False, like `--no-optimize`, skips every filter.")


@settings("daemon")
@attrs.frozen
class DaemonSettings:
    """The background process."""

    idle_seconds: float = setting(600.0, "It exits after this long with no client.", project=False)
    log_level: Literal["debug", "info", "warning", "error"] = setting(
        "info", "What its log file holds.", project=False
    )


@settings("http", strict=True)
@attrs.frozen
class HttpSettings:
    """`serve --transport http`."""

    tokens: dict[str, str] = setting(  # noqa: RUF009
        attrs.Factory(dict), "Tokens by client name, besides those of `tokens add`.", project=False
    )
    store: str = setting(
        "sqlite",
        "The back end for tokens, and for their holders' workflows, sessions and ratings.",
        project=False,
    )
    requests_per_token: int = setting(
        64, "How many requests one token may have open. More are refused with 429.", project=False
    )
