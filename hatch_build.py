"""Gives the core one extra per plugin, `plugins` for all, and `no-model` for all but the model."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement


class SiblingExtras(MetadataHookInterface):
    """Extras name the checkout's folders, or exact versions when `AGENT_GUIDANCE_RELEASE=1`."""

    def update(self, metadata: dict[str, Any]) -> None:
        """Fill in `optional-dependencies`."""
        root = Path(self.root)
        release = os.environ.get("AGENT_GUIDANCE_RELEASE") == "1"
        parts = {}
        for file in [root / "catalog/pyproject.toml", *root.glob("plugins/*/pyproject.toml")]:
            project = tomllib.loads(file.read_text("utf-8"))["project"]
            parts[project["name"]] = file.parent, project

        def closure(name: str) -> Iterator[str]:
            # A sibling left out here would be sought on the index.
            folder, project = parts[name]
            yield f"{name}=={project['version']}" if release else f"{name} @ {folder.as_uri()}"
            for need in map(Requirement, project.get("dependencies", [])):
                if need.name in parts:
                    yield from closure(need.name)

        extras = {name.removeprefix("agent-guidance-"): set(closure(name)) for name in parts}
        extras["plugins"] = everything = set().union(*extras.values())
        # No marker tells musl, where the model's runtime has no wheel, from other Linuxes.
        search = "agent-guidance-search"
        model = parts[search][1]["optional-dependencies"]["model"]
        extras = {
            name: needs.union(model) if next(closure(search)) in needs else needs
            for name, needs in extras.items()
        }
        extras["no-model"] = everything
        metadata["optional-dependencies"] = {name: sorted(needs) for name, needs in extras.items()}
