"""The folders that skills come from, in order of precedence."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

import agent_guidance_catalog
from agent_guidance import (
    Folders,
    GuidanceError,
    Listing,
    Project,
    Services,
    home_of,
)

from .._outside.record import Outside
from .._reading.folders import Source
from .._settings import Settings

_CLIENTS = ".agents", ".claude", ".opencode", ".codex", ".gemini", ".cursor"
_IN_PROJECT = ".agent-guidance", *_CLIENTS, ".github"
_IN_HOME = *_CLIENTS, ".config/opencode", ".copilot"
_IN_PACKAGE = re.compile(f"/({'|'.join(map(re.escape, _IN_PROJECT))})/(?:skills/|$)")


def sources(services: Services) -> list[Source]:
    """List those that exist: the project's, the user's, the libraries, then the catalog."""
    chosen, env, project = services.get(Settings), services.caller.env, services.project
    home = home_of(env)

    def named(folder: str) -> Path:
        path = home / folder[2:] if folder[:2] in ("~/", "~\\") else services.caller.cwd / folder
        if not path.is_dir():
            raise GuidanceError(
                "INVALID_CONFIG", f"The skills folder {path} does not exist. Correct the setting."
            )
        return path

    found = []
    if project and project.readable:
        places = [*(("", client) for client in _IN_PROJECT), *_packages(project, services)]
        for package, client in places:
            if os.path.isdir(folder := os.path.join(project.root, package, client, "skills")):
                found.append(Source("project", Path(folder), project.root, package=package))
    own = [services.get(Folders).config / "skills", *map(named, chosen.folders)]
    own += map(Path, filter(os.path.isdir, (f"{home}/{client}/skills" for client in _IN_HOME)))
    found += [Source("user", folder) for folder in own]
    outside = Outside(services)
    # A damaged record costs only the libraries; `Library.unreadable` names it.
    with contextlib.suppress(GuidanceError):
        found += [Source(n, outside.folder(p), library=True) for n, p in outside.pins().items()]
    found.append(
        Source("catalog", named(chosen.root) if chosen.root else agent_guidance_catalog.ROOT)
    )
    return [source for source in found if os.path.isdir(source.folder)]


def _packages(project: Project, services: Services) -> list[tuple[str, str]]:
    """Find folders like `apps/shop/.claude/skills`; give the package and the client's folder."""
    listing = project.listing()
    key = Source, project.root, project.view
    kept: dict[Listing, list[tuple[str, str]]] = services.keep(key, dict, idle=3600)
    if (found := kept.get(listing)) is None:
        # People often have git ignore a client's folder, and still expect its skills to work.
        ignored = [path for path, reason in listing.left_out.items() if reason == "ignored"]
        hits = (_IN_PACKAGE.search(path) for path in (*listing.files, *ignored) if "/." in path)
        found = sorted({(hit.string[: hit.start()], hit[1]) for hit in hits if hit})
        kept.clear()
        kept[listing] = found
    return found
