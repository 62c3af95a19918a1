"""Pytest fixtures for plugin authors. Installing agent-guidance makes them available."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from .processes import Cli, McpClient

if TYPE_CHECKING:
    from .._app.app import App

__all__ = ["Cli", "McpClient", "commit", "write_files"]

_NOT_INHERITED = ("AGENT_", "XDG_", "CLAUDE", "CODEX_", "GEMINI_", "CLINE_", "EVO_KG_", "CONTEXT7_")


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> Path:
    """Write files by relative path, byte for byte, and give the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def commit(folder: Path, message: str = "Change") -> None:
    """Commit everything in a folder, making it a repository if need be."""
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "gc.auto=0"]
    for step in (
        ["init", "-qb", "main"],
        ["add", "-A"],
        ["commit", "--allow-empty", "-qm", message],
    ):
        subprocess.run(["git", *who, *step], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def guidance_env(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """An environment with a scratch home. Change it before you make an app or run a command.

    It asks for no embedding model, so that no test downloads one by accident, and gives a
    briefing or hook ample time, so that no test depends on the machine's speed.
    """
    home = tmp_path_factory.mktemp("home")
    env = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    return env | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "APPDATA": str(home / "AppData/Roaming"),
        "LOCALAPPDATA": str(home / "AppData/Local"),
        "AGENT_GUIDANCE_HOME": str(home / "ag"),
        "AGENT_GUIDANCE_SEARCH_MODEL": "none",
        "AGENT_GUIDANCE_PIPELINE_SECONDS": "30",
        "AGENT_GUIDANCE_SESSIONS_SECONDS": "30",
        "AGENT_GUIDANCE_HOOK_SECONDS": "30",
    }


@pytest.fixture
def project(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An empty git repository, in which apps and commands start."""
    folder = tmp_path_factory.mktemp("project").resolve()
    if shutil.which("git"):
        subprocess.run(["git", "init", "-qb", "main"], cwd=folder, check=True, capture_output=True)
    else:
        write_files(folder, {".git/HEAD": "ref: refs/heads/main\n"})
    return folder


@pytest.fixture
def make_app(guidance_env: dict[str, str], project: Path) -> Iterator[Callable[..., App]]:
    """Build isolated apps: `make_app(plugin, "search", services=[…], env={…}, cwd=…)`.

    A plugin is a module, an object with hooks, or the name of an installed one.
    """
    from importlib import metadata

    from .._app.app import App
    from .._plugins.hookspecs import GROUP

    apps: list[App] = []

    def make(
        *plugins: object,
        services: Iterable[object] = (),
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
    ) -> App:
        loaded = [
            metadata.entry_points(group=GROUP)[p].load() if isinstance(p, str) else p
            for p in plugins
        ]
        apps.append(
            App(loaded, services=services, env={**guidance_env, **(env or {})}, cwd=cwd or project)
        )
        return apps[-1]

    yield make
    for app in apps:
        app.close()


@pytest.fixture
def make_cli(guidance_env: dict[str, str], project: Path) -> Iterator[Callable[..., Cli]]:
    """Run the real program: `make_cli("search", "skills")` has just those installed plugins.

    With no names it has all of them. Its daemon is stopped when the test ends.
    """
    made: list[Cli] = []

    def make(*plugins: str, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> Cli:
        only = {"AGENT_GUIDANCE_PLUGINS_ONLY": ",".join(plugins)}
        made.append(Cli({**guidance_env, **only, **(env or {})}, cwd or project))
        return made[-1]

    yield make
    for cli in made:
        cli.close()
