"""`agent-guidance import` and `agent-guidance resolve`."""

from __future__ import annotations

from pathlib import Path

import click
from agent_guidance import App, GuidanceError, Project
from agent_guidance.remote import Remote

from ._conflicts import resolve_conflicts
from ._importing import Importer

_HELP = """

DIR is the other tool's folder or the folder that holds it; by default, the project. The source is
only read. Running this again brings in what is new or changed there, and keeps what you have edited
or deleted here."""


class _Sources(click.Group):
    """Has a command for each source that an enabled plugin can import."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({importer.source for importer in _importers(ctx)})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        importers = [each for each in _importers(ctx) if each.source == cmd_name]
        if not importers and not ctx.resilient_parsing:
            known = ", ".join(self.list_commands(ctx)) or "none"
            raise GuidanceError(
                "PLUGIN_MISSING",
                f"No enabled plugin imports {cmd_name!r}; the sources are: {known}. "
                "Importers come with the plugins tracker and memory.",
            )
        return _import_command(cmd_name, importers) if importers else None


@click.group("import", cls=_Sources)
def import_() -> None:
    """Bring in another tool's records."""


@click.command()
@click.pass_obj
def resolve(app: App) -> None:
    """Mend the merge conflicts in record files where two branches changed different fields."""
    report, finished = resolve_conflicts(app.services().get(Project))
    click.echo(report or "No record has a merge conflict.")
    raise SystemExit(0 if finished else 1)


def _importers(ctx: click.Context) -> list[Importer]:
    app = ctx.find_object(App)
    return list(app.registry.all(Importer)) if app else []


def _import_command(source: str, importers: list[Importer]) -> click.Command:
    @click.command(source, help=" ".join(each.description for each in importers) + _HELP)
    @click.argument("given", metavar="[DIR]", required=False, type=click.Path(exists=True))
    @click.option("--restore", is_flag=True, help="Also bring back what you have deleted here.")
    @click.pass_obj
    def command(app: App, given: str | None, restore: bool) -> None:
        start = Path(given).resolve() if given else app.services().get(Project).root
        found = {each.name: path for each in importers if (path := each.locate(start))}
        if not found:
            raise GuidanceError(
                "NOT_FOUND", f"{start} holds no records of {source}. Give the folder that does."
            )
        with Remote() as remote:
            answers = (
                remote.call(
                    "import_records",
                    {"name": name, "path": str(path), "restore": restore},
                    data=True,
                )
                for name, path in found.items()
            )
            raise SystemExit(max(answer.show() for answer in answers))

    return command
