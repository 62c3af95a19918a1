"""The `[kg]` settings. A repository's own config can set none of them."""

import attrs
from agent_guidance import setting, settings


@settings("kg", strict=True)
@attrs.frozen
class Settings:
    """Who reads the graph with what clearance, and where credentials come from."""

    sinks: dict[str, str] = setting(
        attrs.Factory(dict),
        "The sink of each client, by the client's name. Any other client gets the lowest "
        "clearance among the agent-session sinks.",
        project=False,
    )
    sink: str = setting("", "One sink for every caller; `--sink` sets it.", project=False)
    credential_command: tuple[str, ...] = setting(
        (),
        "A command that prints the credential whose key is appended to it, for credentials that "
        "are not in the environment.",
        project=False,
    )
    follow_head: bool = setting(
        True,
        "Keep the graph of a repository with no harness at its `HEAD`, in the background.",
        project=False,
    )
    grep_hints: bool = setting(
        True,
        "Before a search, name the graph's nodes that are called like its pattern.",
        env="EVO_KG_GREP_HINTS",
        project=False,
    )
