"""`agent-guidance store`."""

from __future__ import annotations

import json

import click

from .._app.app import App
from .._errors import GuidanceError
from .._project.project import Project
from .._stores.protocol import Location, Record, Store, Stores

Records = dict[tuple[str, str], Record]


@click.group()
def store() -> None:
    """Work on stores, whatever their back end."""


@store.command()
@click.argument("names", metavar="DATA_SET...", nargs=-1, required=True)
@click.option("--from", "source", metavar="BACK_END", required=True, help="It is left as it is.")
@click.option("--to", "target", metavar="BACK_END", required=True, help="It is added to.")
@click.option("--user", is_flag=True, help="Copy what is kept across projects, not this project's.")
@click.option(
    "--on-conflict",
    type=click.Choice(["stop", "keep", "overwrite"]),
    default="stop",
    show_default=True,
    help="What to do where the target has another record with the same id.",
)
@click.pass_obj
def copy(
    app: App, names: tuple[str, ...], source: str, target: str, user: bool, on_conflict: str
) -> None:
    """Copy data sets to another back end, each whole or not at all, and verify them."""
    source, target = source.lower(), target.lower()
    if source == target:
        raise click.UsageError("--from and --to name the same back end.")
    services = app.services()
    stores, project = services.get(Stores), None if user else services.get(Project)
    work = []
    for name in dict.fromkeys(each.lower() for each in names):
        if not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789_-"):
            raise click.UsageError(f"{name!r} is no data set's name, which is of a-z0-9_-.")
        origin = stores.open(Location(name, project), source)
        if not origin.collections():
            other = "this project's, leave out" if user else "what is kept across projects, add"
            raise GuidanceError(
                "NOT_FOUND",
                f"{source} holds no {name} of {project.root if project else 'the user'}. "
                f"For {other} --user.",
            )
        # The lock makes the collections agree with each other.
        with origin.transaction():
            records = _read(origin, source)
        work.append((name, records, stores.open(Location(name, project), target)))
    for name, records, destination in work:
        written, kept = _write(name, records, destination, target, on_conflict)
        stored = _read(destination, target)
        wrong = [key for key in records if key not in kept and _differ(records, stored, key)]
        if wrong:
            raise GuidanceError(
                "VERIFY_FAILED",
                f"{name}: {target} does not give back what was written: {_some(wrong)}. "
                f"Go on using {source}, which is unchanged.",
            )
        counts = f"{written:,} copied, {len(records) - written - len(kept):,} already there"
        skipped = f" Kept as {target} had them: {_some(list(kept))}." if kept else ""
        click.echo(f"{name}: {counts}; verified in {target}.{skipped}")
    click.echo(f'{source} is unchanged. To use the copy, set store = "{target}" for its plugin.')


def _read(store: Store, backend: str) -> Records:
    records: Records = {}
    for collection in store.collections():
        changes = store.changes(collection)
        if changes.unreadable:
            raise GuidanceError(
                "UNREADABLE",
                f"{backend} cannot read {len(changes.unreadable):,} of its {collection}. Repair "
                f"them, and copy again. The first is {next(iter(changes.unreadable.values()))}",
            )
        found = changes.records.items()
        records |= {(collection, id_): record for id_, record in found if record is not None}
    return records


def _write(
    name: str, records: Records, store: Store, backend: str, on_conflict: str
) -> tuple[int, Records]:
    """Give how many records were written, and the conflicting ones that were kept."""
    with store.transaction() as transaction:
        present = _read(store, backend)
        conflicts = {
            key: present[key]
            for key in records
            if key in present and _differ(records, present, key)
        }
        if conflicts and on_conflict == "stop":
            raise GuidanceError(
                "CONFLICT",
                f"{name}: {backend} has other records with these ids: {_some(list(conflicts))}. "
                f"No {name} were copied. Choose with --on-conflict keep or overwrite.",
            )
        replaced = conflicts if on_conflict == "overwrite" else {}
        wanted = [key for key in records if key not in present or key in replaced]
        for key in wanted:
            transaction.put(*key, records[key])
    return len(wanted), {} if replaced else conflicts


def _differ(ours: Records, theirs: Records, key: tuple[str, str]) -> bool:
    # As JSON, since Python takes 1, 1.0 and True for equal.
    return json.dumps(ours[key], sort_keys=True) != json.dumps(theirs.get(key), sort_keys=True)


def _some(keys: list[tuple[str, str]]) -> str:
    rest = f" and {len(keys) - 5:,} more" if len(keys) > 5 else ""
    return ", ".join(f"{collection}/{id_}" for collection, id_ in keys[:5]) + rest
