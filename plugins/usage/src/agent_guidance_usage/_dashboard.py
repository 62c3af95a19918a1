"""`agent-guidance dashboard`."""

from __future__ import annotations

import contextlib
import secrets
import socket

import click
import uvicorn
from agent_guidance import App, GuidanceError

from ._pages import Pages
from ._sections import start_daemon
from ._site import make_site


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="By default, the last one if it is free.",
)
@click.pass_obj
def dashboard(app: App, port: int) -> None:
    """Serve a live page of tasks, sessions, memories and usage, to this machine, until Ctrl-C."""
    pages = Pages(app)
    try:
        listening = _listen(port) if port else _listen_as_before(app)
    except OSError as error:
        raise GuidanceError(
            "IO_ERROR", f"Cannot listen on port {port}: {error.strerror}. Choose another --port."
        ) from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.suppress(GuidanceError, OSError):  # The page says if it is not running.
        start_daemon()
    token = secrets.token_urlsafe(24)
    config = uvicorn.Config(
        make_site(pages, token), log_level="warning", lifespan="off", timeout_graceful_shutdown=1
    )
    # Browsers never send the fragment, so the token reaches no log and no Referer.
    click.echo(f"http://127.0.0.1:{listening.getsockname()[1]}/#token={token}")
    click.echo("Open that address; it holds the key to the page. Ctrl-C stops it.", err=True)
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listening])


def _listen(port: int) -> socket.socket:
    return socket.create_server(("127.0.0.1", port))


def _listen_as_before(app: App) -> socket.socket:
    """Take the last port again if it is free: a browser keeps a page's choices by its port."""
    file = app.folders.cache / "dashboard.port"
    with contextlib.suppress(OSError, ValueError, OverflowError):
        return _listen(int(file.read_text()))
    listening = _listen(0)
    # A second dashboard leaves the port to the first.
    with contextlib.suppress(OSError):
        app.folders.private(app.folders.cache)
        with file.open("x") as written:
            written.write(str(listening.getsockname()[1]))
    return listening
