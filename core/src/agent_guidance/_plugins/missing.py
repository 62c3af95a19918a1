"""Says how to get a plugin that is not there.

`known.json` lists what each of the project's own plugins contributes. `nox -s docs` writes it from
the plugins themselves, so the core's code names none of them.
"""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Collection, Iterable
from importlib import metadata
from pathlib import Path
from typing import Literal

from .._project.disk import Folders, write_atomic
from .hookspecs import GROUP
from .registry import PluginInfo

KNOWN_FILE = Path(__file__).with_name("known.json")
Contributed = Literal["commands", "tools", "stores"]
_CORE = "agent-guidance"


def how_to_get(kind: Contributed, name: str, plugins: Iterable[PluginInfo]) -> str:
    """Say which of our plugins has a command, tool or store, and how to get it; or give ""."""
    owner = next((plugin for plugin, has in _known().items() if name in has.get(kind, ())), None)
    found = next((plugin for plugin in plugins if plugin.name == owner), None)
    if owner is None or (found and found.state == "enabled"):
        return ""
    start = f"It comes with the plugin '{owner}', which"
    if found is None:
        return f"{start} is not installed. {how_to_install(owner)}"
    if found.state == "failed":
        return f"{start} failed to load: {found.cause}."
    return f"{start} is disabled. Run `agent-guidance plugins enable {owner}`."


def how_to_install(plugin: str) -> str:
    """Say how to add one of our plugins, from where the core came; give "" for any other."""
    if plugin not in _known():
        return ""
    if Path(sys.prefix, "uv-receipt.toml").exists():
        # `uv tool install` replaces the environment, so it must name all that is there.
        present = {point.name for point in metadata.entry_points(group=GROUP)}
        wanted = _requirement(_CORE, sorted({plugin, *(present & _known().keys())}))
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        return f'Run `uv tool install --python {python} "{wanted}"`, with any `--with` as before.'
    wanted = _requirement(_CORE, [plugin])
    wheels = "" if " @ " in wanted else ", with any `--find-links` as before"
    return f"Run `{_install_command(wanted)}`{wheels}."


class Origins:
    """Remembers where configured plugins came from, as an upgrade can drop one in silence."""

    def __init__(self, folders: Folders) -> None:
        self._file = folders.cache / "plugin-origins-1.json"

    def record(self, plugins: Iterable[PluginInfo], configured: Collection[str]) -> None:
        """Note the requirement that would install each configured plugin again."""
        known = self._read()
        found = {
            plugin.name: _requirement(plugin.distribution)
            for plugin in plugins
            if plugin.name in configured and plugin.distribution
        }
        if known | found != known:
            with contextlib.suppress(OSError):
                Folders.private(self._file.parent)
                write_atomic(self._file, json.dumps(known | found))

    def advice(self, name: str) -> str:
        """Say how to restore a plugin that has settings but is not installed."""
        source = self._read().get(name, f"<folder or URL of agent-guidance-{name}>")
        remedy = how_to_install(name) or f"Run `{_install_command(source)}`."
        return f"[{name}] configures a plugin that is not installed. {remedy} Or remove the table."

    def _read(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._file.read_bytes()))
        except (OSError, ValueError):
            return {}


def _known() -> dict[str, dict[str, list[str]]]:
    return dict(json.loads(KNOWN_FILE.read_bytes()))


def _install_command(requirement: str) -> str:
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if (metadata.distribution(_CORE).read_text("INSTALLER") or "").strip() == "uv":
        return f'uv pip install "{requirement}" --python {python}'
    return f'{python} -m pip install "{requirement}"'


def _requirement(name: str, extras: Collection[str] = ()) -> str:
    """Write the requirement that gets an installed distribution from where it came."""
    distribution = metadata.distribution(name)
    name += f"[{','.join(extras)}]" if extras else ""
    if not (recorded := distribution.read_text("direct_url.json")):
        return f"{name}=={distribution.version}"
    origin = json.loads(recorded)
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision")
        url = f"{vcs['vcs']}+{url}" + (f"@{revision}" if revision else "")
    inner = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"{name} @ {url}{inner}"
