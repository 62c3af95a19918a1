"""`agent-guidance store`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs
import click

from .._app.app import App
from .._call.services import Services
from .._errors import GuidanceError
from .._project.project import Project
from .._settings.declare import table_of
from .._stores import moved
from .._stores.copying import OnConflict, Original, copy_to, read_original
from .._stores.protocol import DataSet, Location, Stores

_target = click.option("--to", "target", metavar="BACK_END", required=True, help="It is added to.")


def _on_conflict(default: OnConflict) -> Callable[..., Any]:
    return click.option(
        "--on-conflict",
        type=click.Choice(["stop", "keep", "overwrite"]),
        default=default,
        show_default=True,
        help="What to do where the target has another record with the same id.",
    )


@click.group()
def store() -> None:
    """Work on stores, whatever their back end."""


@store.command()
@click.argument("names", metavar="DATA_SET...", nargs=-1, required=True)
@click.option("--from", "source", metavar="BACK_END", required=True, help="It is left as it is.")
@_target
@click.option("--user", is_flag=True, help="Copy what is kept across projects, not this project's.")
@_on_conflict("stop")
@click.option(
    "--restore", is_flag=True, help="Also copy what was deleted or changed since an earlier copy."
)
@click.pass_obj
def copy(
    app: App,
    names: tuple[str, ...],
    source: str,
    target: str,
    user: bool,
    on_conflict: OnConflict,
    restore: bool,
) -> None:
    """Copy data sets to another back end, each whole or not at all, and verify them."""
    source, target = source.lower(), target.lower()
    if source == target:
        raise click.UsageError("--from and --to name the same back end.")
    services = app.services()
    stores, project = services.get(Stores), None if user else services.get(Project)
    originals = []
    for name in dict.fromkeys(each.lower() for each in names):
        if not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789_-"):
            raise click.UsageError(f"{name!r} is no data set's name, which is of a-z0-9_-.")
        originals.append(read_original(stores, Location(name, project), source))
        if not originals[-1].records:
            other = "this project's, leave out" if user else "what is kept across projects, add"
            raise GuidanceError(
                "NOT_FOUND",
                f"{source} holds no {name} of {project.root if project else 'the user'}. "
                f"For {other} --user.",
            )
    for original in originals:
        _bring(original, target, on_conflict, services, restore=restore)
    click.echo(f'{source} is unchanged. To use the copy, set store = "{target}" for its plugin.')


@store.command()
@click.argument("names", metavar="[DATA_SET]...", nargs=-1)
@_target
@_on_conflict("keep")
@click.pass_obj
def move(app: App, names: tuple[str, ...], target: str, on_conflict: OnConflict) -> None:
    """Copy this project's records to another back end, and use that from now on.

    It takes every data set unless you name some, and is safe to repeat from any clone.
    """
    services, target = app.services(), target.lower()
    project = services.get(Project)
    known = {each.name: each for each in app.registry.all(DataSet)}
    if unknown := {name.lower() for name in names} - known.keys():
        choice = ", ".join(known) or "none"
        raise click.UsageError(f"No data set is called {min(unknown)!r}. There are: {choice}.")
    chosen = [known[name] for name in dict.fromkeys(map(str.lower, names or known))]
    # Everything is read before anything is written, so that a bad record stops the whole move.
    originals = [_project_part(each, target, services) for each in chosen]
    back = {each.name for each in chosen if _moves_back(each.name, target, services)}
    for original in originals:
        _bring(original, target, on_conflict, services, restore=original.location.name in back)
    for each in chosen:
        table = table_of(each.settings) or ""
        app.config.set(table, {"store": target})
        if (used := app.services().get(each.settings).store) != target:
            click.echo(f"! A variable of your environment still sets {table}.store to {used}.")
        if each.name in back:
            moved.note_path(project, each.name).unlink()
    click.echo(
        f"{app.config.user_file} now chooses {target}, for all your projects. Run this in each of "
        "your others that has records."
    )


def _project_part(data_set: DataSet, target: str, services: Services) -> Original:
    """Read the project's records from where they are kept, or were before an earlier move."""
    location, source = data_set.locate(services), services.get(data_set.settings).store
    if location.project is None and data_set.part is None:
        raise GuidanceError(
            "INVALID_ARGUMENT",
            f"Your {data_set.name} are kept across all your projects, so they are not this "
            "project's to move. Name the other data sets, or use `store copy --user`.",
        )
    source = data_set.settings().store if source == target else source
    if source == target:
        return Original(location, {}, frozenset())
    original = read_original(services.get(Stores), location, source)
    if data_set.part is None:
        return original
    parts = {key: data_set.part(record, services) for key, record in original.records.items()}
    own = {key: part for key, part in parts.items() if part is not None}
    return attrs.evolve(original, records=own, deleted=frozenset())


def _moves_back(name: str, target: str, services: Services) -> bool:
    """Whether the team's records return to the repository, where no old copy may be in the way."""
    stores, project = services.get(Stores), services.get(Project)
    if not stores.backend(target, name).tracked or not moved.moved_to(project, name):
        return False
    if stores.open(Location(name, project), target).collections():
        raise GuidanceError(
            "CONFLICT",
            f"{project.own_folder / name} is an old copy, whose deleted records would come back. "
            "Delete that folder, and move again.",
        )
    return True


def _bring(
    original: Original,
    target: str,
    on_conflict: OnConflict,
    services: Services,
    *,
    restore: bool = False,
) -> None:
    stores, name, project = services.get(Stores), original.location.name, original.location.project
    declared = next((it for it in services.app.registry.all(DataSet) if it.name == name), None)
    shared, records = stores.backend(target, name).shared, original.records
    if shared and declared and declared.personal:
        records = {key: it for key, it in records.items() if not declared.personal(it)}
    public = attrs.evolve(original, records=records)
    outcome = copy_to(stores, public, target, on_conflict, restore=restore)
    click.echo(f"{name}: {outcome.describe(target)}")
    if personal := len(original.records) - len(records):
        click.echo(f"  Left out as personal: {personal:,}.")
    if declared and declared.copied and records:
        declared.copied(target, services)
    if project and shared and moved.leave_note(project, name, target):
        path = moved.note_path(project, name).relative_to(project.root).as_posix()
        click.echo(f"  Commit {path}: it tells other clones where the {name} are.")
