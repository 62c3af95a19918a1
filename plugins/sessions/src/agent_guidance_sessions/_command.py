"""`agent-guidance sessions`."""

from __future__ import annotations

import json
import textwrap
from typing import Any

import attrs
import click
from agent_guidance import (
    App,
    GuidanceError,
    Project,
    SectionRequest,
    Services,
    at_terminal,
    counted,
    printable,
)

from ._record import reports

_only_here = click.option("--here", is_flag=True, help="Only those of this worktree.")
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group()
def sessions() -> None:
    """See what your agents were told, or delete that record."""


@sessions.command("list")
@_only_here
@_as_json
@click.pass_obj
def list_(app: App, here: bool, as_json: bool) -> None:
    """Show the recorded sessions, the latest first."""
    services = _services(app, here)
    data = _report(services, here=here)
    found = data["sessions"]
    while len(found) < data["total"] and (
        more := _report(services, here=here, offset=len(found))["sessions"]
    ):
        found += more
    lines = [
        f"- {each['id']} {each['seen']} {each['client']} {each['project']} {each['task']}".rstrip()
        for each in found
    ]
    _show(found, "\n".join(lines) or data["empty"], as_json)


@sessions.command()
@click.argument("session", type=int)
@_as_json
@click.pass_obj
def show(app: App, session: int, as_json: bool) -> None:
    """Show all that the agent of a session was given."""
    data = _report(_services(app, here=False), session=session)
    if (entries := data.get("entries")) is None:
        raise GuidanceError("NOT_FOUND", f"No session has the id {session}. See `sessions list`.")
    blocks = [
        f"- {each['at']} {each['kind']} via {each['via']}: {each['about']}".removesuffix(": ")
        + f"\n{textwrap.indent(each['text'], '    ')}"
        for each in entries
    ]
    if withheld := data["opened"]["withheld"]:
        note = f"{withheld:,} of its entries were recorded at another clearance, and are left out."
        click.echo(f"note: {note}", err=True)
    nothing = "Nothing to show." if withheld else "Its agent was given nothing."
    _show(entries, "\n".join(blocks) or nothing, as_json)


@sessions.command()
@_only_here
@click.pass_obj
def forget(app: App, here: bool) -> None:
    """Delete the record. Learned fixes stay: see `patterns delete`."""
    click.echo(f"Deleted {counted(reports.forget(_services(app, here), here=here), 'session')}.")


def _services(app: App, here: bool) -> Services:
    services = app.services(attrs.evolve(app.caller, interface="cli", terminal=at_terminal()))
    if here:
        services.get(Project)
    return services


def _report(services: Services, **options: object) -> dict[str, Any]:
    return reports.dashboard(SectionRequest(options=options), services)


def _show(data: object, text: str, as_json: bool) -> None:
    click.echo(json.dumps(data, indent=1) if as_json else printable(text))
