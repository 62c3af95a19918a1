"""The CLI's shell: a click group whose commands all come from plugins."""

from __future__ import annotations

import gc
import pkgutil

import click

from .. import __version__
from .._app.app import App
from .._errors import GuidanceError, describe
from .._plugins.contributions import Command
from .launch import remember_light_commands, run_light

_HELP = """Skills, code, tasks and memories for coding agents, in one small reply.

\b
Any command takes:
  --project-path DIR  The project, if it is not the one you are in.
  --client-name NAME  The client to act for.
  --no-optimize       Skip the filters.
"""


class _Commands(click.Group):
    def __init__(self, commands: dict[str, Command]) -> None:
        super().__init__("agent-guidance", help=_HELP)
        self._contributed = commands

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._contributed)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._contributed:
            return None
        try:
            command: click.Command = pkgutil.resolve_name(self._contributed[cmd_name].target)
        except Exception as error:
            raise GuidanceError(
                "INTERNAL", f"'{cmd_name}' failed to load: {describe(error)}"
            ) from error
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(each.name, each.help) for each in self._contributed.values()])


def run(words: list[str]) -> int:
    """Run a command. A click command finds the `App` as its context's `obj`."""
    with App() as app:
        gc.freeze()
        gc.enable()
        commands = {command.name: command for command in app.registry.all(Command)}
        light = {name: command.target for name, command in commands.items() if command.light}
        remember_light_commands(light, str(app.config.user_file))
        if words[0] in light:
            return run_light(light[words[0]], words)
        if words[0] not in commands:
            for problem in app.registry.problems:
                click.echo(f"note: {problem}", err=True)
        group = click.version_option(__version__, prog_name="agent-guidance")(_Commands(commands))
        try:
            group.main(words, "agent-guidance", obj=app)
        except SystemExit as stop:
            if isinstance(stop.code, str):
                raise
            # Clients take a hook's status 2 as "block", so a command whose plugin is off gives 1.
            return min(stop.code or 0, 255 if words[0] in commands else 1)
    return 0
