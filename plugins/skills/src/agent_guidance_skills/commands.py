"""`agent-guidance skills`, `update` and `auto-update`."""

from __future__ import annotations

import collections
import datetime
from pathlib import Path

import click
from agent_guidance import App, GuidanceError, counted, printable

from ._library.sources import sources
from ._outside.record import Outside, Pin
from ._outside.snapshot import locate
from ._reading.folders import Source, scan
from ._settings import Settings

_DEEPEST = 20
_WELL_KNOWN = {
    "anthropics/skills": "documents, design, MCP servers; some skills are proprietary",
    "obra/superpowers": "planning, test-driven work, debugging",
    "wshobson/agents": "many languages, clouds and domains",
    "addyosmani/agent-skills": "engineering practice, from spec to release",
}


@click.group()
def skills() -> None:
    """Add outside libraries of skills, and check your own."""


@skills.command()
@click.argument("source")
@click.option("--name", help="What to call it; by default owner-repo, or the folder's name.")
@click.option("--ref", default="HEAD", help="A branch or tag to follow, or a full commit to keep.")
@click.pass_obj
def add(app: App, source: str, name: str | None, ref: str) -> None:
    """Copy in the skills of SOURCE: a git URL, a GitHub owner/repo, or a folder.

    Of a repository, only what is committed is taken. Nothing in it is ever run.
    """
    source, usual = locate(source, app.caller.cwd)
    pin = Outside(app.services()).add(Pin(name=(name or usual).lower(), source=source, ref=ref))
    _say(f"Added {_describe(pin)}")


@skills.command("list")
@click.pass_obj
def list_(app: App) -> None:
    """Show the libraries, with source, commit and licences."""
    services = app.services()
    pins = Outside(services).pins()
    for pin in pins.values():
        _say(_describe(pin))
    if pins:
        _say(f"Automatic updates: {services.get(Settings).auto_update}.")
    else:
        _say("No libraries. Well-known ones, for `agent-guidance skills add`:")
        for name, about in _WELL_KNOWN.items():
            _say(f"  {name:24} {about}")
    _say("For the skills themselves: agent-guidance call guidance operation=list")


@skills.command()
@click.argument("name")
@click.pass_obj
def remove(app: App, name: str) -> None:
    """Remove a library and delete its copy."""
    Outside(app.services()).remove(name)
    _say(f"Removed {name}.")


@skills.command()
@click.argument("names", nargs=-1)
@click.pass_obj
def update(app: App, names: tuple[str, ...]) -> None:
    """Bring the libraries, or those named, to their newest commit."""
    outside = Outside(app.services())
    chosen = [outside.get(name) for name in names] or list(outside.pins().values())
    if not chosen:
        _say("No libraries to update. See `agent-guidance skills list`.")
    failed = False
    for old in chosen:
        new = outside.update(old.name)
        failed |= bool(new.fault)
        if new.fault:
            _say(f"{old.name}: kept at {old.commit[:12]}. {new.fault}", err=True)
        elif new.commit == old.commit:
            _say(f"{old.name}: up to date at {old.commit[:12]}.")
        else:
            _say(f"Updated {_describe(new)}\n  was: {old.commit[:12]}, {_licences(old)}")
    raise SystemExit(int(failed))


@skills.command("auto-update")
@click.argument(
    "interval",
    type=click.Choice(["weekly", "monthly", "off"], case_sensitive=False),
    default="weekly",
    envvar="AGENT_AUTO_UPDATE_INTERVAL",
)
@click.pass_obj
def auto_update(app: App, interval: str) -> None:
    """Have the server update the libraries in the background when they are due."""
    app.config.set("skills", {"auto_update": interval})
    _say(f"Automatic updates: {interval}.")
    if (in_force := app.services().get(Settings).auto_update) != interval:
        _say(f"A variable in this environment overrides that with {in_force}.")


@skills.command()
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.pass_obj
def lint(app: App, paths: tuple[Path, ...], strict: bool) -> None:
    """Check skills: the files or folders given, or else the project's and your own."""
    from ._lint.rules import check
    from ._reading.entry import id_of

    installed = sources(app.services())
    files = (
        [] if paths else [f for s in installed if s.origin in ("project", "user") for f in scan(s)]
    )
    for path in paths:
        found = (
            [str(path)] if path.is_file() else list(scan(Source("user", path), deepest=_DEEPEST))
        )
        if not found:
            raise GuidanceError("NOT_FOUND", f"There is no SKILL.md in {path}.")
        files += found
    files = list({Path(file).resolve(): file for file in files}.values())
    findings = check(files, {id_of(file) for source in installed for file in scan(source)}, app)
    for finding in findings:
        _say(str(finding))
    errors = sum(finding.severity == "error" for finding in findings)
    _say(f"{len(files)} checked: {errors} errors, {len(findings) - errors} warnings.")
    raise SystemExit(int(bool(findings if strict else errors)))


def _describe(pin: Pin) -> str:
    checked = datetime.datetime.fromtimestamp(pin.checked, datetime.UTC).date()
    lines = [
        f"{pin.name}: {counted(len(pin.licences), 'skill')}",
        f"  source: {pin.source}" if pin.ref == "HEAD" else f"  source: {pin.source} ({pin.ref})",
        f"  pinned: {pin.commit[:12]}, checked {checked}",
        f"  licence: {_licences(pin)}",
    ]
    if pin.fault:
        lines.append(f"  last update failed: {pin.fault}")
    return "\n".join(lines)


def _licences(pin: Pin) -> str:
    groups = collections.defaultdict(list)
    for skill, licence in pin.licences.items():
        groups[licence].append(skill)
    return "; ".join(
        f"{licence} ({', '.join(ids) if len(ids) <= 5 and len(groups) > 1 else len(ids)})"
        for licence, ids in sorted(groups.items(), key=lambda group: -len(group[1]))
    )


def _say(text: str, *, err: bool = False) -> None:
    """Print text that may quote a library, which must not steer the terminal."""
    click.echo(printable(text, "?"), err=err)
