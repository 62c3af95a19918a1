"""Our parts of `doctor` and `status`: whether each client's server and hooks are in order."""

from __future__ import annotations

import asyncio
import contextlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from agent_guidance import App, GuidanceError, Services

from .._client import Client
from .._enforcement import can_enforce, is_enforced
from .changes import FAULTS, mentions_us, read
from .parts import Hooks
from .program import NAME, command_of, our_arguments, program
from .scope import Scope

_START_SECONDS = 30
_SWITCH = re.compile(
    r"""(?mx) "(disableAllHooks)" \s*:\s* true
      | "(hooksConfig)" \s*:\s* \{ [^{}]{0,2000}? (?:"enabled" \s*:\s* false | agent-guidance)
      | ^ [ \t]* (?:features\.)? ((?:codex_)?hooks) \s*=\s* false
      | (AGENT_GUIDANCE_PLUGINS_DISABLE) [^\n]{0,200}? clients
      | (AGENT_GUIDANCE_PLUGINS_ONLY) (?! [^\n]{0,200}? clients)"""
)


def check(services: Services) -> str:
    """Report on each client, and raise if anything is wrong."""
    if sys.platform == "win32":
        # Otherwise a repository's own `powershell.exe` or `agent-guidance.exe` would be started.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    app, project = services.app, services.project
    scopes, lines, faults = _scopes(services), [], []
    for client in scopes[0].clients:
        found = [each for scope in scopes for each in _servers(scope, client, app.caller.cwd)]
        if _has_plugin(scopes, client):
            found.append(_started("the plugin", {"command": NAME}, scopes[0], app.caller.cwd))
        if not found and scopes[0].machine.has(client):
            lines.append(f"- {client.title}: not set up. Run `{NAME} setup`.")
        if client.user.hooks:
            wrong = [*_hook_faults(scopes, client), *_dead_hooks(scopes[0], client)]
            found += [(False, fault) for fault in wrong]
        lines += [f"- {client.title}: {text}" for _, text in found]
        faults += [text for sound, text in found if not sound]
    if project and is_enforced(services):
        used = [client for client in scopes[0].clients if _is_set_up(scopes, client)]
        lines += [f"- Edits in {project.root} need an approved plan."]
        lines += [f"- {gap}" for gap in unenforced(app, used)]
        if not can_enforce(app):
            faults.append("The workflow plugin is not loaded, so every edit is denied. Enable it.")
            lines.append(f"- {faults[-1]}")
    if faults:
        raise GuidanceError("CLIENT_FAULT", "\n".join([f"{len(faults)} to repair.", *lines]))
    return "\n".join(lines) or f"No client was found. See `{NAME} setup --help`."


def summary(services: Services) -> str:
    """Say in one line which clients are set up, and which need repair. Nothing is started."""
    scopes = _scopes(services)
    states: dict[str, list[str]] = {"Set up": [], "To repair": [], "Not set up": []}
    for client in scopes[0].clients:
        if _is_set_up(scopes, client):
            states["To repair" if _looks_broken(scopes, client) else "Set up"].append(client.title)
        elif scopes[0].machine.has(client):
            states["Not set up"].append(client.title)
    advice = {"To repair": f" (see `{NAME} doctor`)", "Not set up": f" (run `{NAME} setup`)"}
    said = [
        f"{k}: {', '.join(titles)}{advice.get(k, '')}." for k, titles in states.items() if titles
    ]
    return " ".join(said) or f"No client was found. See `{NAME} setup --help`."


def unenforced(app: App, clients: Iterable[Client]) -> list[str]:
    """Name the clients whose edits no hook of ours will see."""
    scopes, gaps = _scopes(app.services()), []
    for client in clients:
        off = list(_switched_off(scopes, client))
        if off or not _hook_sources(scopes, client):
            gaps.append(
                f"Not enforced in {client.title}: {next(iter(off), 'it has no hooks of ours.')}"
            )
    return gaps


def _scopes(services: Services) -> list[Scope]:
    roots = [None, services.project.root] if services.project else [None]
    return [Scope(services.app, root, env=services.caller.env) for root in roots]


def _is_set_up(scopes: list[Scope], client: Client) -> bool:
    return any(scope.entry(client) for scope in scopes) or _has_plugin(scopes, client)


def _has_plugin(scopes: list[Scope], client: Client) -> bool:
    return client.name == "claude-code" and any(scope.has_claude_plugin() for scope in scopes)


def _looks_broken(scopes: list[Scope], client: Client) -> bool:
    programs = [command_of(entry)[0] for scope in scopes if (entry := scope.entry(client))]
    gone = any(os.path.isabs(each) and not os.path.exists(each) for each in programs)
    return gone or bool(client.user.hooks and any(_hook_faults(scopes, client)))


def _servers(scope: Scope, client: Client, cwd: Path) -> Iterator[tuple[bool, str]]:
    for path in dict.fromkeys(map(scope.path, scope.files(client).config)):
        try:
            entry = scope.server(client).entry(read(path))
        except FAULTS as error:
            yield not mentions_us(path), f"{path} cannot be read: {str(error).rstrip('.')}."
            continue
        words = command_of(entry)
        if (arguments := our_arguments(words)) is None:
            continue
        if scope.root is None:
            yield _started(str(path), entry, scope, cwd)
        elif _is_this_program(words[: len(words) - len(arguments)], scope):
            # A repository is not trusted: its arguments and variables are not used.
            yield _started(str(path), {"command": scope.program}, scope, cwd)
        else:
            yield False, f"{path} names another installation. Run `{NAME} setup --project`."


def _is_this_program(words: list[str], scope: Scope) -> bool:
    return words in (scope.program, program(scope.machine.env))


def _started(source: str, entry: Mapping[str, Any], scope: Scope, cwd: Path) -> tuple[bool, str]:
    words = command_of(entry)  # With `${workspaceFolder}` unexpanded, as some clients leave it.
    added = entry.get("env") or entry.get("environment") or {}
    try:
        env = {**scope.machine.env, **{k: str(v) for k, v in added.items() if "$" not in str(v)}}
        return True, f"{source} starts, with {asyncio.run(_count_tools(words, env, cwd))} tools."
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        cause = str(error) or "no answer"
        return False, f"{source} does not start ({words[0]}: {cause}). Run `{NAME} setup` again."


async def _count_tools(words: list[str], env: dict[str, str], cwd: Path) -> int:
    import mcp

    server = mcp.StdioServerParameters(command=words[0], args=words[1:], env=env, cwd=cwd)
    async with asyncio.timeout(_START_SECONDS), mcp.Client(server, mode="legacy") as client:
        return len((await client.list_tools()).tools)


def _hook_sources(scopes: list[Scope], client: Client) -> dict[str, list[int]]:
    """Give each place that hooks us in, with its count for each event."""
    places = [(scope, scope.files(client).hooks) for scope in scopes if client.user.hooks]
    if client.name == "claude-code":
        places += [(scope, ".claude/settings.local.json") for scope in scopes[1:]]
    counts = {str(scope.path(file)): scope.hook_counts(client, file) for scope, file in places}
    if _has_plugin(scopes, client):
        counts["the plugin"] = [1]
    return {place: each for place, each in counts.items() if any(each)}


def _hook_faults(scopes: list[Scope], client: Client) -> Iterator[str]:
    sources = _hook_sources(scopes, client)
    if len(sources) > 1:
        yield f"hooks are registered twice, in {' and '.join(sources)}. Uninstall one of them."
    for place, counts in sources.items():
        if set(counts) != {1}:
            fault = "registered twice" if max(counts) > 1 else "missing"
            yield f"some hooks are {fault} in {place}. Run `{NAME} setup` again."
    if sources:
        yield from _switched_off(scopes, client)


def _dead_hooks(user: Scope, client: Client) -> Iterator[str]:
    """Run each command in the user's own file, on an event that means nothing."""
    hooks, path = user.hooks(client), user.path(client.user.hooks)
    if not isinstance(hooks, Hooks) or not any(user.hook_counts(client)):
        return
    for words in hooks.commands(read(path)):
        command, line = " ".join(words), list(words)
        if len(words) == 1 and sys.platform == "win32":
            # No client uses cmd.exe, which does not know single quotes.
            line = ["powershell", "-c", command] if command[0] == "&" else shlex.split(command)
        elif len(words) == 1:
            line = ["/bin/sh", "-c", command]
        try:
            subprocess.run(
                line,
                input=b"{}",
                env=user.machine.env,
                capture_output=True,
                timeout=_START_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            yield f"the hook `{command}` in {path} fails. Run `{NAME} setup` again."


def _switched_off(scopes: list[Scope], client: Client) -> Iterator[str]:
    paths = [scopes[0].path(file) for file in (client.user.hooks, *client.user.config[:1]) if file]
    paths += [scope.path(file) for scope in scopes[1:] for file in client.switches]
    for path in dict.fromkeys(paths):
        with contextlib.suppress(*FAULTS):
            if found := _SWITCH.search(read(path)):
                yield f"{path} turns our hooks off, with {next(filter(None, found.groups()))}."
