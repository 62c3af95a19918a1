"""`agent-guidance daemon`."""

from __future__ import annotations

import contextlib
from typing import Any

import click

from .._transport import link


@click.group()
def daemon() -> None:
    """The background process. It starts and stops by itself."""


@daemon.command()
def run() -> None:
    """Be the daemon, in the foreground."""
    from .._transport.daemon import main

    if not main():
        raise click.ClickException("A daemon is running already. See `daemon status`.")


@daemon.command()
def status() -> None:
    """Say whether it runs. Exits with 1 if not."""
    if not (state := _control("status")):
        click.echo("not running")
        raise SystemExit(1)
    click.echo(
        f"running: pid {state['pid']}, version {state['version']}, {state['clients']} clients, "
        f"up {state['seconds']} s\nlog: {state['log']}"
    )


@daemon.command()
def stop() -> None:
    """Stop it. Clients that are connected start another with their next call."""
    state = _control("stop")
    click.echo(f"stopped pid {state['pid']}" if state else "not running")


def _control(action: str) -> dict[str, Any] | None:
    if not (connection := link.dial({"interface": "control", "action": action})):
        return None
    with contextlib.closing(connection):
        if action == "stop":
            connection.socket.settimeout(30)
            with contextlib.suppress(OSError):
                connection.lines.read()  # It ends when the process does.
        return connection.welcome
