"""The `[code]` table."""

import attrs
from agent_guidance import setting, settings


@settings("code")
@attrs.frozen
class Settings:
    """How the code index follows changes, and how the briefing ranks code."""

    watcher: bool = setting(
        True,
        "Hear of changes from the system. If false, each call checks every file's time and size.",
        env="AGENT_WATCHER_ENABLED",
    )
    watcher_interval: float = setting(
        30.0,
        "Seconds between the checks for changes that are made without a call.",
        env="AGENT_WATCHER_INTERVAL",
        project=False,
    )
    briefing_weights: str = setting(
        "",
        "A file from `nox -s fit -- briefing`, to rank code by in place of the built-in weights.",
        project=False,
    )
