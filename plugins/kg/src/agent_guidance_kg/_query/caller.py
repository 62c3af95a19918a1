"""Who is calling: where its harness is sought, and as which sink it reads."""

from __future__ import annotations

from pathlib import Path

from agent_guidance import GuidanceError, Services, real_path

from .._config.harness import MANIFEST, Harness, knowledge_path
from .._config.home import Home
from .._config.labels import CLI, DEFAULT, Sink
from .._config.settings import Settings


def home_for(services: Services, *, confined: bool = True) -> Home:
    """Give the home. A caller that is confined to some folders finds no harness outside them."""
    caller = services.caller
    within = tuple(map(real_path, caller.roots)) if confined and caller.confined else None
    return Home(caller.env, services.keep(_Harnesses, _Harnesses).load, within)


def start_folder(services: Services) -> Path:
    """Give where to look for a harness, which may lie below the top of its repository."""
    caller, project = services.caller, services.project
    told = caller.env.get("CLAUDE_PROJECT_DIR")
    folder = real_path(Path(told) if told else caller.cwd)
    if project is None:
        return folder
    chosen = caller.confined or caller.env.get("AGENT_PROJECT_ROOT") or caller.roots
    here = real_path(caller.cwd).is_relative_to(project.root)
    return folder if folder.is_relative_to(project.root) or (here and not chosen) else project.root


def sink_for(services: Services, harness: Harness) -> Sink:
    """Give the sink as which the caller reads, or raise `UNKNOWN_SINK`."""
    caller, chosen, policy = services.caller, services.get(Settings), harness.policy
    name = chosen.sink or chosen.sinks.get(caller.client)
    if harness.plain:
        return policy.top._replace(id=name or DEFAULT)
    if name:
        return policy.sink(name)
    if caller.interface == "cli" and caller.terminal:
        return policy.sink(CLI)
    sink = policy.lowest_agent()
    if sink.id == DEFAULT and all(harness.label(s, {}, sink) is None for s in harness.sources):
        raise GuidanceError(
            "UNKNOWN_SINK",
            f"No source is labelled {policy.levels[sink.level]} or lower, and no sink is declared "
            "for agents. The user can give the sources a label, or add a sink of the kind "
            "agent-session to policy.sinks.",
        )
    return sink


class _Harnesses:
    """Parses a harness again only when its files' bytes change."""

    def __init__(self) -> None:
        self._loaded: dict[Path, tuple[list[bytes], Harness]] = {}

    def load(self, root: Path) -> Harness:
        known = self._loaded.get(root)
        content = _content(known[1]) if known else []
        if known and content and known[0] == content:
            return known[1]
        # The bytes are those from before the parse, so an edit during it is seen next time.
        self._loaded[root] = content, (harness := Harness.load(root))
        return harness


def _content(harness: Harness) -> list[bytes]:
    files = harness.root / MANIFEST, knowledge_path(harness.root, harness.manifest)
    return [file.read_bytes() for file in files] if all(map(Path.is_file, files)) else []
