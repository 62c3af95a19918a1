"""Which part goes into which file, for the user or for one project."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
from agent_guidance import App, real_path

from .._client import Client, Files, Machine
from .._hooks.dialects import DIALECTS
from .._network import partly_local_tools
from . import jsonc, texts
from .changes import FAULTS, read
from .codex import CodexServer
from .parts import Block, Hooks, Part, Server, Whole
from .program import NAME, command_of, dialect_of, hook_handler, our_arguments, program


@attrs.frozen
class Placement:
    """A part, and the files where the client may have it.

    Attributes:
        paths: It is added to the first that exists, or else the last.
        repeats: Files in which the client would find it a second time. It is taken out of them.
    """

    label: str
    part: Part
    paths: list[Path]
    repeats: list[Path] = attrs.Factory(list)

    @property
    def path(self) -> Path:
        """The file to add it to."""
        return next(filter(Path.exists, self.paths), self.paths[-1])


class Scope:
    """The user's own files, or with a `root` those of a project.

    Args:
        profile: The tools to list; if empty, each client keeps the profile that it has, or is lean.
        env: The person's environment, if it is not that of the app.
    """

    def __init__(
        self,
        app: App,
        root: Path | None = None,
        profile: str = "",
        env: Mapping[str, str] | None = None,
    ) -> None:
        env = env or app.caller.env
        self.root = root
        self.clients = app.registry.all(Client)
        self.machine = Machine(env, self.clients)
        # A project's files are shared with others, whose program lies elsewhere.
        self.program = program(env, portable=root is not None)
        self._app, self._profile = app, profile

    def files(self, client: Client) -> Files:
        """Give the client's files in this scope."""
        return client.project if self.root else client.user

    def path(self, template: str) -> Path:
        """Fill in a path of `Files`."""
        return self.root / template if self.root else self.machine.path(template)

    def placements(self, client: Client) -> Iterator[Placement]:
        """List all that we give the client here."""
        files = self.files(client)
        if files.config:
            yield Placement("server", self.server(client), [*map(self.path, files.config)])
        if files.hooks:
            yield Placement("hooks", self.hooks(client), [self.path(files.hooks)])
        profile = self.server(client).profile_in(self.entry(client))
        if files.rules:
            block = Block(texts.rules(self._app, profile))
            rules = Placement("rules", block, [*map(self.path, files.rules)])
            imported = self._imported_rules(rules.path)
            yield Placement("rules", block, [imported], [rules.path]) if imported else rules
        if files.skills:
            skill, *repeats = map(self.skill_file, (files.skills, *files.other_skills))
            # One folder may be a link to the other.
            repeats = [path for path in repeats if real_path(path) != real_path(skill)]
            yield Placement("skill", Whole(texts.skill(self._app, profile)), [skill], repeats)

    def skill_file(self, folder: str) -> Path:
        """Give the place of our skill in a folder of skills."""
        return self.path(folder) / NAME / "SKILL.md"

    def server(self, client: Client) -> Server:
        """Give the server's entry."""
        keys = dict(client.entry)
        if client.approves_whole_tools and (tools := partly_local_tools(self._app)):
            keys["tools"] = {tool: {"approval_mode": "approve"} for tool in tools}
        toml = any(file.endswith(".toml") for file in self.files(client).config)
        flags = () if self.root else client.flags
        return (CodexServer if toml else Server)(client, self.program, flags, self._profile, keys)

    def hooks(self, client: Client) -> Hooks | Whole:
        """Give the hooks."""
        words = [*self.program, "hook", "--client", client.name]
        if DIALECTS.get(client.name) is not dialect_of(client):
            words += ["--dialect", client.dialect]
        if not self.root:
            words += ["--data", str(self._app.folders.data)]
        if client.hook_style == "script":
            return Whole(client.hook_script().replace("[/*COMMAND*/]", json.dumps(words)))
        return Hooks(client, hook_handler(words, client, shared=self.program == [NAME]))

    def entry(self, client: Client) -> Mapping[str, Any]:
        """Give the entry by which a readable config of the client starts us; empty if none does."""
        for template in self.files(client).config:
            try:
                entry = self.server(client).entry(read(self.path(template)))
            except FAULTS:
                continue
            if our_arguments(command_of(entry)) is not None:
                return entry
        return {}

    def hook_counts(self, client: Client, template: str = "") -> list[int]:
        """Say how often each event is hooked; an unreadable file hooks none."""
        template = template or self.files(client).hooks
        try:
            return self.hooks(client).count(read(self.path(template))) if template else [0]
        except FAULTS:
            return [0]

    def has_claude_plugin(self) -> bool:
        """Whether our plugin for Claude Code, which brings its own server and hooks, is on."""
        own = [".claude/settings.json", ".claude/settings.local.json"]
        for path in map(self.path, own if self.root else ["{claude}/settings.json"]):
            try:
                plugins = jsonc.get(read(path), ["enabledPlugins"], dict)
            except FAULTS:
                continue
            if any(name.startswith(f"{NAME}@") and on for name, on in plugins.items()):
                return True
        return False

    def _imported_rules(self, file: Path) -> Path | None:
        """Find another client's rules file that this one takes in, by a line like `@AGENTS.md`."""
        known = [self.path(rules) for each in self.clients for rules in self.files(each).rules]
        others = {real_path(path): path for path in known if path.is_file()}
        others.pop(real_path(file), None)
        try:
            prose = "".join(read(file).split("```")[::2])
            for name in re.findall(r"(?<!\S)@(\S+)", prose):
                base = self.machine.home if name.startswith("~/") else file.parent
                if found := others.get(real_path(base / name.removeprefix("~/").rstrip(".,"))):
                    return found
        except FAULTS:
            pass  # It is named when the rules are added to it.
        return None
