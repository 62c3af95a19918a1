"""What describes a client, and where its files lie on this machine."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import attrs


@attrs.frozen
class Files:
    """Where a client keeps its files, for the user or for a project. Leave out what it lacks.

    A user's path starts with a folder of `Machine`, as in `{home}/.acme/mcp.json`. A project's is
    relative to its root. Of several paths, the first that exists is used, or else the last.

    Attributes:
        config: The list of MCP servers: JSON, with or without comments, or TOML as Codex has it.
        rules: The Markdown file of standing instructions.
        skills: The folder of skills.
        hooks: The file of hooks.
        other_skills: Further folders of skills that the client reads. Our skill is taken out of
            them, as the client would warn of two.
    """

    config: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    skills: str = ""
    hooks: str = ""
    other_skills: tuple[str, ...] = ()


@attrs.frozen
class Client:
    """How to find a coding client and register with it.

    Attributes:
        name: What `--clients` takes, and what tools see as `Caller.client`.
        title: Its name in messages.
        user: Its files for all of the user's projects.
        project: Its files in a project.
        aliases: Other names that `--clients` takes.
        programs: Any of these on the PATH shows that it is installed.
        signs: So does any of these paths.
        folders: Gives further folders, by the names that its paths use.
        key: The key of the config's table of servers.
        entry: Further keys of our entry. A value that the user changed stays; a list is added to.
        full_entry: Keys that our entry has only with the full profile.
        flags: Further flags for `serve`, in the user's config.
        joined: The entry's `command` is a list that holds the arguments too.
        approves_whole_tools: It would ask before every call of a tool that has one operation that
            uses the network. So setup approves such a tool, and we ask about that operation.
        dialect: `module:Class` of the `Dialect` of its hooks; empty if it has none.
        hook_style: How its file of hooks is laid out: `nested` as Claude Code's, `flat` as
            Cursor's, or a `script` of our own.
        hook_script: Gives that script. `[/*COMMAND*/]` in it becomes our command as a JSON list,
            and it must hold the words "Written by `agent-guidance setup`".
        hook_timeout: In the client's own unit; 30 seconds is enough.
        hook_arguments: A hook may be given as `command` and `args`, to run with no shell.
        switches: A project's files that can turn hooks off, or change their environment.
        to_do: What is left to the user after setup, besides a restart.
        project_to_do: The same, after `setup --project`.
    """

    name: str
    title: str
    user: Files
    project: Files = Files()
    aliases: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()
    folders: Callable[[Machine], Mapping[str, Path]] | None = None
    key: str = "mcpServers"
    entry: Mapping[str, Any] = attrs.field(factory=dict)
    full_entry: Mapping[str, Any] = attrs.field(factory=dict)
    flags: tuple[str, ...] = ()
    joined: bool = False
    approves_whole_tools: bool = False
    dialect: str = ""
    hook_style: Literal["nested", "flat", "script"] = "nested"
    hook_script: Callable[[], str] = str
    hook_timeout: int = 30
    hook_arguments: bool = False
    switches: tuple[str, ...] = ()
    to_do: str = ""
    project_to_do: str = ""


class Machine:
    """The folders that clients' paths start with, in one environment.

    Attributes:
        platform: As `sys.platform`.
        home: `{home}`, the user's home folder.
        xdg: `{xdg}`: `$XDG_CONFIG_HOME` or `~/.config`, on every platform.
        app: `{app}`: `~/Library/Application Support`, `%APPDATA%`, or on Linux the same as `xdg`.
    """

    def __init__(
        self, env: Mapping[str, str], clients: Iterable[Client], platform: str = sys.platform
    ) -> None:
        self.env, self.platform = env, platform
        self.home = self.folder("USERPROFILE" if platform == "win32" else "HOME", Path.home())
        self.xdg = self.folder("XDG_CONFIG_HOME", self.home / ".config")
        self.app = {
            "darwin": self.home / "Library/Application Support",
            "win32": self.folder("APPDATA", self.home / "AppData/Roaming"),
        }.get(platform, self.xdg)
        self._folders = {"home": self.home, "xdg": self.xdg, "app": self.app}
        for client in clients:
            if client.folders:
                self._folders = {**client.folders(self), **self._folders}

    def folder(self, variable: str, default: Path) -> Path:
        """Give the folder that an environment variable names, or else the default."""
        named = self.env.get(variable)
        return Path(named).expanduser().absolute() if named else default

    def path(self, template: str) -> Path:
        """Fill in a path of the user's `Files`."""
        return Path(template.format_map(self._folders))

    def has(self, client: Client) -> bool:
        """Whether the client is installed."""
        return any(os.path.exists(self.path(sign)) for sign in client.signs) or any(
            shutil.which(program, path=self.env.get("PATH")) for program in client.programs
        )
