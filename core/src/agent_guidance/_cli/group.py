"""The command line with every plugin loaded: a click group of the contributed commands."""

from __future__ import annotations

import gc
import pkgutil
from collections.abc import Callable, Iterable
from typing import Any

import click
from click.shell_completion import CompletionItem, shell_complete

from .. import __version__
from .._app.app import App
from .._errors import GuidanceError, describe
from .._plugins.contributions import Command
from .._wording import near_miss
from .light import COMPLETION_VARIABLE, remember_light_commands, run_light

_PROGRAM = "agent-guidance"
_HELP = """Context for coding agents, from the installed plugins.

--project-path, --client-name and --no-optimize work with any command.
"""
# A plugin's own headings come after these, and then the commands that name none.
_GROUPS = "Set up", "Everyday work", "Manage knowledge", "Run the server", "For clients and scripts"


class _Commands(click.Group):
    def __init__(self, app: App) -> None:
        # `launch` takes these flags out first. They are declared here for help and completion.
        shared: list[click.Parameter] = [
            click.Option(
                ["--project-path"],
                type=click.Path(file_okay=False),
                help="The project, if it is not the one you are in.",
            ),
            click.Option(["--client-name"], metavar="NAME", help="The client to act for."),
            click.Option(["--no-optimize"], is_flag=True, help="Skip the filters."),
        ]
        super().__init__(_PROGRAM, help=_HELP, params=shared)
        click.version_option(__version__, prog_name=_PROGRAM)(self)
        self._app = app
        self.contributed = {command.name: command for command in app.registry.all(Command)}

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (command := self.contributed.get(cmd_name)):
            if ctx.resilient_parsing:
                return None
            meant = near_miss(cmd_name, self.contributed)
            hint = f"Did you mean '{meant}'?" if meant else f"See `{_PROGRAM} --help`."
            hint = self._app.how_to_get("commands", cmd_name) or hint
            raise GuidanceError("UNKNOWN_COMMAND", f"No command is called {cmd_name!r}. {hint}")
        # Only completion asks for a light command here; to run one needs no click.
        target = _load(cmd_name, (command.light and command.completion) or command.target)
        if isinstance(target, click.Command):
            return target
        return _completing(cmd_name, target if command.completion else None)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Offer the commands without importing them, as click would."""
        matching = [each for each in self.contributed.values() if each.name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(each.name, help=each.help) for each in matching), *options]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = sorted({each.group for each in self.contributed.values()} - {*_GROUPS, ""})
        width = max(map(len, self.contributed))
        for group in (*_GROUPS, *own, ""):
            members = [each for each in self.contributed.values() if each.group == group]
            if members:
                with formatter.section(group or "Other commands"):
                    formatter.write_dl([(each.name.ljust(width), each.help) for each in members])


def _load(name: str, target: str) -> Any:
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        raise GuidanceError("INTERNAL", f"'{name}' failed to load: {describe(error)}") from error


def _completing(name: str, following: Callable[[list[str]], Iterable[str]] | None) -> click.Command:
    """Stand in for a `main(argv)` during completion. Where it offers no word, offer files."""

    class Plain(click.Command):
        def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
            words = list(following(ctx.meta["words"])) if following else []
            words += ["--help"] if incomplete.startswith("-") else []
            matching = [CompletionItem(w) for w in dict.fromkeys(words) if w.startswith(incomplete)]
            return matching or [CompletionItem(incomplete, type="file")]

        def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
            ctx.meta["words"] = list(args)
            return []

    return Plain(name)


def complete(instruction: str) -> int:
    """Answer a shell that asks for completions."""
    with App() as app:
        group = _Commands(app)
        return shell_complete(group, {"obj": app}, _PROGRAM, COMPLETION_VARIABLE, instruction)


def run(words: list[str]) -> int:
    """Run a command. A click command finds the `App` as its context's `obj`."""
    with App() as app:
        gc.freeze()
        gc.enable()
        group = _Commands(app)
        light = {name: each.target for name, each in group.contributed.items() if each.light}
        remember_light_commands(light, str(app.config.user_file))
        if words[0] in light:
            return run_light(light[words[0]], words)
        if words[0] not in group.contributed:
            for problem in app.registry.problems:
                click.echo(f"note: {problem}", err=True)
        try:
            group.main(words, _PROGRAM, obj=app)
        except SystemExit as stop:
            if isinstance(stop.code, str):
                raise
            # Clients take a hook's status 2 as "block", so a word that is no command gives 1.
            return min(stop.code or 0, 255 if words[0] in group.contributed else 1)
    return 0
