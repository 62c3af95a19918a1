"""`agent-guidance setup` and `uninstall`."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import click
from agent_guidance import App, GuidanceError, Project, real_path

from .._client import Client
from .._enforcement import Marks, can_enforce
from . import texts
from .changes import FAULTS, FileChange, mentions_us
from .doctor import unenforced
from .parts import END, START
from .program import NAME
from .scope import Scope

_clients_option = click.option(
    "--clients",
    "names",
    multiple=True,
    metavar="A,B",
    help="Only these, installed or not, such as claude-code,codex; or all.",
)
_project_option = click.option(
    "--project", is_flag=True, help="Use this project's files in place of your own."
)
_dry_option = click.option(
    "--dry-run", is_flag=True, help="Show our own changes, and write nothing."
)


class _Plan:
    """The edits of one run, by file: several clients may share one."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._changes: dict[Path, FileChange] = {}
        self.failed: list[Path] = []

    def add(self, path: Path, label: str, edit: Callable[[str], str], *, own: bool = False) -> None:
        """Note an edit. A file of our `own` lies outside the project, whatever the scope."""
        change = FileChange(path, None if own else self._scope.root, own)
        self._changes.setdefault(real_path(path), change).edits.append((label, edit))

    def carry_out(self, *, dry_run: bool) -> bool:
        """Write or show each change, and say whether there was any."""
        machine, changed = self._scope.machine, False
        signs = [machine.path(sign) for client in self._scope.clients for sign in client.signs]
        keep = {machine.home, self._scope.root or machine.home, *signs}
        for change in self._changes.values():
            try:
                if not change.work_out():
                    continue
                said = f"{change.path} ({', '.join(change.labels)})"
                if dry_run:
                    click.echo(f"would {change.verb} {said}\n{change.diff()}\n")
                else:
                    verb = change.verb
                    change.write(keep)
                    click.echo(f"{verb}d {said}")
                changed = True
            except FAULTS as error:
                click.echo(f"left alone {change.path}: {str(error).rstrip('.')}.", err=True)
                self.failed.append(change.path)
        if not changed and not self.failed:
            click.echo("Nothing to change.")
        return changed


@click.command()
@_clients_option
@_project_option
@click.option(
    "--enforce/--no-enforce",
    default=None,
    help="In this project, deny the client's edits until you approve a plan; or stop that.",
)
@click.option(
    "--profile",
    type=click.Choice(["lean", "full"]),
    help="List only the main tools, which is the default, or all of them.",
)
@_dry_option
@click.option(
    "--print", "show", is_flag=True, help="Print the entry and rules for any other client."
)
@click.pass_obj
def setup(
    app: App,
    names: tuple[str, ...],
    project: bool,
    enforce: bool | None,
    profile: str | None,
    dry_run: bool,
    show: bool,
) -> None:
    """Register the server, rules, a usage skill and hooks with the installed clients."""
    scope = _scope(app, project, profile or "")
    if show:
        profile = profile or "lean"
        program, *arguments = *scope.program, "serve", "--profile", profile
        entry = {"command": program, "args": arguments}
        click.echo(json.dumps({"mcpServers": {NAME: entry}}, indent=2))
        click.echo(
            f"\nFor its rules file:\n\n{START}\n{texts.rules(app, profile)}\n{END}", err=True
        )
        return
    clients = _named(names, scope) or list(filter(scope.machine.has, scope.clients))
    # Lifting enforcement must always work, and should bring back nothing that was uninstalled.
    if enforce is False and not names:
        clients = []
    elif not clients:
        raise GuidanceError(
            "NO_CLIENT", "No client was found. Name yours with --clients, or use --print."
        )
    plan, notes = _Plan(scope), []
    if enforce is not None:
        _plan_enforcement(app, plan, clients, on=enforce)
    if clients:
        click.echo(f"Clients: {', '.join(client.title for client in clients)}")
    for client in clients:
        skipped, why = _provided_elsewhere(app, scope, client)
        notes += [*why, *_gaps(scope, client)]
        for placement in scope.placements(client):
            if placement.label not in skipped:
                plan.add(placement.path, placement.label, placement.part.add)
                for path in filter(Path.exists, placement.repeats):
                    plan.add(path, placement.label, placement.part.remove)
    if plan.carry_out(dry_run=dry_run) and not dry_run:
        notes += _to_do(scope, clients)
    if enforce and not dry_run:
        click.echo(f"Edits in {app.services().get(Project).root} now need an approved plan.")
        notes += unenforced(app, clients)
    for note in notes:
        click.echo(f"- {note}")
    raise SystemExit(1 if plan.failed else 0)


@click.command()
@_clients_option
@_project_option
@_dry_option
@click.pass_obj
def uninstall(app: App, names: tuple[str, ...], project: bool, dry_run: bool) -> None:
    """Take out what setup put in. Your tasks, memories and settings stay."""
    scope = _scope(app, project)
    leaving, plan = _named(names, scope) or scope.clients, _Plan(scope)
    staying = [client for client in scope.clients if client not in leaving and scope.entry(client)]
    shared = {real_path(each.path) for client in staying for each in scope.placements(client)}
    for placement in (each for client in leaving for each in scope.placements(client)):
        for path in placement.paths + placement.repeats:
            if path.exists() and real_path(path) not in shared and mentions_us(path):
                plan.add(path, placement.label, placement.part.remove)
    if not staying:
        marks = Marks(app.folders.data)
        for mark in marks.of(app.services().get(Project)) if project else marks.folder.glob("*"):
            plan.add(mark, "enforcement", lambda _: "", own=True)
    if plan.carry_out(dry_run=dry_run) and not dry_run:
        click.echo(f"Restart your clients. Your data stays, in {app.folders.data} and in projects.")
    if scope.has_claude_plugin():
        click.echo(f"- Claude Code still has the plugin: `claude plugin uninstall {NAME}`.")
    raise SystemExit(1 if plan.failed else 0)


def _scope(app: App, project: bool, profile: str = "") -> Scope:
    return Scope(app, app.services().get(Project).root if project else None, profile)


def _named(names: Iterable[str], scope: Scope) -> list[Client]:
    clients = scope.clients
    known = {_folded(name): c.name for c in clients for name in (c.name, c.title, *c.aliases)}
    asked = [word.strip() for name in names for word in name.split(",") if word.strip()]
    if "all" in map(_folded, asked):
        return list(clients)
    if unknown := [word for word in asked if _folded(word) not in known]:
        raise GuidanceError(
            "INVALID_ARGUMENT",
            f"No client is called {unknown[0]!r}. Use {', '.join(c.name for c in clients)}; "
            "for any other, `setup --print`.",
        )
    return [client for client in clients if client.name in {known[_folded(w)] for w in asked}]


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _plan_enforcement(app: App, plan: _Plan, clients: list[Client], *, on: bool) -> None:
    project = app.services().get(Project)
    if on and not can_enforce(app):
        raise GuidanceError("PLUGIN_MISSING", "--enforce needs the workflow plugin. Enable it.")
    if on and not any(client.user.hooks for client in clients):
        able = ", ".join(client.name for client in app.registry.all(Client) if client.user.hooks)
        raise GuidanceError("NO_CLIENT", f"--enforce needs a client with hooks: {able}.")
    content = json.dumps({"version": 1, "root": str(project.root)}) + "\n" if on else ""
    for mark in Marks(app.folders.data).of(project):
        plan.add(mark, "enforcement", lambda _: content, own=True)


def _provided_elsewhere(app: App, scope: Scope, client: Client) -> tuple[set[str], list[str]]:
    """Give the parts that would run twice if we added them here, and why."""
    user = Scope(app)
    if client.name == "claude-code" and (user.has_claude_plugin() or scope.has_claude_plugin()):
        return {"server", "hooks", "skill"}, ["Claude Code has our plugin, so it got only rules."]
    if scope.root and any(user.hook_counts(client)) and not any(scope.hook_counts(client)):
        return {"hooks"}, [f"{client.title} already has the hooks in your own settings."]
    return set(), []


def _gaps(scope: Scope, client: Client) -> list[str]:
    files = scope.files(client)
    if not files.config:
        return [f"{client.title} takes no server from a project: run setup without --project."]
    if not files.rules and client.project.rules:
        return [f"{client.title} takes rules only from a project: run `setup --project` there."]
    return []


def _to_do(scope: Scope, clients: list[Client]) -> list[str]:
    notes = []
    for client in clients:
        steps = ["restart it", client.project_to_do if scope.root else "", client.to_do]
        notes.append(f"{client.title}: {'; '.join(filter(None, steps))}.")
    if clients and not shutil.which(NAME, path=scope.machine.env.get("PATH")):
        notes.append(f"Put {Path(scope.program[0]).parent} on your PATH: the rules name `{NAME}`.")
    return notes
