"""`agent-guidance doctor`."""

from __future__ import annotations

import click

from .._app.app import App
from .._app.builtin import gather
from ..remote import call


@click.command()
@click.pass_obj
def doctor(app: App) -> None:
    """Check the daemon, the plugins and the settings. Exits with 1 if anything is wrong."""
    report = call("diagnose", data=True)
    if report.error:
        raise SystemExit(report.show())
    click.echo(report.text)
    parts, sound = gather("doctor", app.services())
    for name, part in parts.items():
        click.echo(f"\n## {name}\n{part.text}")
    raise SystemExit(0 if sound and report.data["status"] == "ok" else 1)
