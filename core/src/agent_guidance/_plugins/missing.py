"""Says how to get a plugin that is not there."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Collection, Iterable
from importlib import metadata

from .._project.disk import Folders, write_atomic
from .registry import PluginInfo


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
