"""`agent-guidance doctor`."""

from __future__ import annotations

import click

from .._app.app import App
from .._app.health import gather
from ..remote import call


@click.command()
@click.pass_obj
def doctor(app: App) -> None:
    """Check the daemon, the plugins, the settings and the stores. Exits with 1 on any fault."""
    report = call("diagnose", data=True)
    if report.error:
        raise SystemExit(report.show())
    parts, failed = gather("doctor", app.services())
    status, text = report.data["status"], report.text
    if failed and status == "ok":
        headline, _, rest = text.removeprefix(status).partition("\n")
        status, text = "degraded", f"degraded{headline}\n- See {', '.join(failed)} below.\n{rest}"
    click.echo(text)
    for name, part in parts.items():
        click.echo(f"\n## {name}\n{part.text}")
    for note in report.notes:
        if note not in report.data["problems"] and note not in text:
            click.echo(f"note: {note}", err=True)
    raise SystemExit(0 if status == "ok" else 1)
