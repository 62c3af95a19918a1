"""`agent-guidance serve` with options, and `agent-guidance tokens`."""

from __future__ import annotations

import os
import socket
from pathlib import Path

import click

from .._app.app import App
from .._errors import GuidanceError
from .._project.project import Project
from .._transport.tokens import Tokens
from .serve import PROFILE_VARIABLE, main

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@click.command()
@click.option(
    "--transport", type=click.Choice(["stdio", "http"]), default="stdio", show_default=True
)
@click.option(
    "--profile",
    type=click.Choice(["lean", "full"]),
    help="`lean` lists only the tools that matter most. By default as in the settings.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True)
@click.option(
    "--project",
    "folders",
    type=_FOLDER,
    multiple=True,
    help="A project to serve; repeat for more. By default this one.",
)
@click.option("--allow-host", "hosts", multiple=True, help="A name by which clients address it.")
def serve(
    transport: str,
    profile: str | None,
    host: str,
    port: int,
    folders: tuple[Path, ...],
    hosts: tuple[str, ...],
) -> None:
    """Serve MCP on stdin and stdout, or over HTTP.

    --host, --port, --project and --allow-host are for HTTP.
    """
    if profile:
        os.environ[PROFILE_VARIABLE] = profile
    if transport == "stdio":
        if folders or hosts:
            raise click.UsageError("--project and --allow-host need --transport http.")
        raise SystemExit(main([]))
    from .._transport.http import serve_http

    with App() as app:
        projects = list(folders) or [app.services().get(Project).root]
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listening = socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            raise GuidanceError("IO_ERROR", f"Cannot listen on {host}:{port}: {error}.") from error
        # Accepted sockets inherit this; without it each small reply waits 40 ms for an ACK.
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not (known := Tokens(app)).names():
            click.echo(f"The token of client 'default', shown only now: {known.add('default')}")
        name = f"[{host}]" if ":" in host else host
        click.echo(
            f"Serving {', '.join(map(str, projects))} at http://{name}:{listening.getsockname()[1]}/mcp"
        )
        if host not in ("0.0.0.0", "::"):
            hosts += (name,)
        serve_http(app, listening, projects, hosts)


@click.group()
def tokens() -> None:
    """The bearer tokens of `serve --transport http`, one for each client."""


@tokens.command()
@click.argument("name")
@click.pass_obj
def add(app: App, name: str) -> None:
    """Make a client's token and print it, this once."""
    click.echo(Tokens(app).add(name))


@tokens.command()
@click.argument("name")
@click.pass_obj
def remove(app: App, name: str) -> None:
    """Withdraw a client's token, at once."""
    Tokens(app).remove(name)
    click.echo(f"Removed the token of {name}.")


@tokens.command("list")
@click.pass_obj
def list_(app: App) -> None:
    """Name the clients that have a token."""
    click.echo("\n".join(Tokens(app).names()) or "No tokens. Make one with `tokens add NAME`.")
