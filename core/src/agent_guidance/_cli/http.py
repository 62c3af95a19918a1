"""`agent-guidance serve` with options, and `agent-guidance tokens`."""

from __future__ import annotations

import os
import socket
from collections.abc import Sequence
from pathlib import Path

import click

from .._app.app import App
from .._errors import GuidanceError
from .._project.project import Project
from .._transport.http.tokens import Tokens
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
    metavar="[NAME=]FOLDER",
    multiple=True,
    help="A project to serve, by default this one; repeat for more. Clients call it NAME, or else "
    "by its folder's name.",
)
@click.option("--allow-host", "hosts", multiple=True, help="A name by which clients address it.")
def serve(
    transport: str,
    profile: str | None,
    host: str,
    port: int,
    folders: tuple[str, ...],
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
    from .._transport.http.server import serve_http

    with App() as app:
        projects = _named(folders or [str(app.services().get(Project).root)])
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listening = socket.create_server((host, port), family=family, backlog=1024)
        except OSError as error:
            raise GuidanceError("IO_ERROR", f"Cannot listen on {host}:{port}: {error}.") from error
        # Accepted sockets inherit this; without it each small reply waits 40 ms for an ACK.
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not (known := Tokens(app)).describe():
            click.echo(f"The token of client 'default', shown only now: {known.add('default')}")
        name = f"[{host}]" if ":" in host else host
        served = ", ".join(f"{folder} as {short}" for short, folder in projects.items())
        click.echo(f"Serving {served} at http://{name}:{listening.getsockname()[1]}/mcp")
        if host not in ("0.0.0.0", "::"):
            hosts += (name,)
        serve_http(app, listening, projects, hosts)


def _named(arguments: Sequence[str]) -> dict[str, Path]:
    """Give each project its short name. Folders of one name become `app`, `app-2` and so on."""
    projects: dict[str, Path] = {}
    for argument in arguments:
        name, _, path = argument.partition("=")
        if os.path.isdir(argument) or not path:
            name, path = "", argument
        folder = _FOLDER.convert(os.path.expanduser(path), None, None)
        assert isinstance(folder, Path)
        taken = {each.casefold() for each in projects}
        if name and (name.casefold() in taken or not _is_short_name(name)):
            raise click.UsageError(f"{name!r} cannot name a project: it is taken, or is a path.")
        if name or folder not in projects.values():
            numbered = (f"{folder.name}-{n}" for n in range(2, len(arguments) + 2))
            free = (each for each in (folder.name, *numbered) if each.casefold() not in taken)
            projects[name or next(free)] = folder
    return projects


def _is_short_name(name: str) -> bool:
    return name.strip(". ") != "" and not set(name) & set("/\\,")


@click.group()
def tokens() -> None:
    """The bearer tokens of `serve --transport http`, one for each person or agent."""


@tokens.command()
@click.argument("name")
@click.option(
    "--project",
    "projects",
    metavar="NAME",
    multiple=True,
    help="Reach only the served project of this short name; repeat for more.",
)
@click.option("--read-only", is_flag=True, help="Change nothing that others see.")
@click.pass_obj
def add(app: App, name: str, projects: tuple[str, ...], read_only: bool) -> None:
    """Make a token and print it, this once."""
    for project in projects:
        if not _is_short_name(project):
            raise click.UsageError(
                f"--project takes one short name, such as 'shop', not {project!r}. The server "
                "prints its projects' names when it starts."
            )
    click.echo(Tokens(app).add(name, projects, read_only=read_only))


@tokens.command()
@click.argument("name")
@click.pass_obj
def remove(app: App, name: str) -> None:
    """Withdraw a token, at once."""
    Tokens(app).remove(name)
    click.echo(f"Removed the token of {name}.")


@tokens.command("list")
@click.pass_obj
def list_(app: App) -> None:
    """List the tokens by name, with their limits."""
    click.echo("\n".join(Tokens(app).describe()) or "No tokens. Make one with `tokens add NAME`.")
