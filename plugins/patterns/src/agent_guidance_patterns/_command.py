"""`agent-guidance patterns`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, BinaryIO

import attrs
import click
from agent_guidance import (
    App,
    GuidanceError,
    Project,
    Services,
    at_terminal,
    counted,
    printable,
    write_atomic,
)

from ._identity import Identity, identify, share
from ._library import library_with, observed_elsewhere, open_library, open_local_library
from ._pattern import FORMAT, Pattern
from ._settings import Settings

MAX_FILE_BYTES = 200_000_000
_only_here = click.option("--here", is_flag=True, help="Only this project's.")


@click.group()
def patterns() -> None:
    """List, export, import or delete your patterns."""


@patterns.command("list")
@_only_here
@click.pass_obj
def list_(app: App, here: bool) -> None:
    """Show patterns, the newest first."""
    person = attrs.evolve(app.caller, interface="cli", terminal=at_terminal())
    chosen = _chosen(app.services(person), here)
    for id_, pattern in reversed(chosen.items()):
        origins = ", ".join(f"{each.tech_stack} {each.name}".strip() for each in pattern.origins)
        rate = f"{pattern.success_rate:.0%} ({pattern.successes}/{pattern.votes})"
        kind = f"observed {pattern.type}" if pattern.observed else pattern.type
        line = f"- {id_} {kind} {rate} [{origins}] {pattern.headline[:80]}"
        if pattern.error:
            line += f" => {pattern.code_summary}"
        click.echo(printable(" ".join(line.splitlines())))
    if not chosen:
        click.echo("No patterns yet. Agents save them with store_pattern.")


@patterns.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@_only_here
@click.pass_obj
def export(app: App, file: Path | None, here: bool) -> None:
    """Write patterns as JSON, to FILE or to standard output."""
    records = [each.to_record() for each in _chosen(app.services(), here).values()]
    for line in open_library(app.services()).secrets():
        click.echo(f"note: {line}; an export has it redacted.", err=True)
    text = json.dumps({"format": FORMAT, "patterns": records}, ensure_ascii=False, indent=1) + "\n"
    if file is None or str(file) == "-":
        click.echo(text.encode(), nl=False)
        return
    try:
        write_atomic(file, text, mode=0o600)
    except OSError as error:
        raise GuidanceError("IO_ERROR", f"{file} cannot be written: {error.strerror}.") from error
    click.echo(f"Exported {counted(len(records), 'pattern')} to {file}.")


@patterns.command("import")
@click.argument("file", type=click.File("rb"))
@click.option("--here", is_flag=True, help="Also count them as this project's.")
@click.pass_obj
def import_(app: App, file: BinaryIO, here: bool) -> None:
    """Add the patterns of an export, all or none. Duplicates merge."""
    services = app.services()
    identity = _identity(services) if here else None
    incoming = []
    for number, record in enumerate(_records(file), 1):
        try:
            pattern = Pattern.from_record(record).checked()
        except (ValueError, GuidanceError) as error:
            raise _refusal(file, f"pattern {number}: {str(error).rstrip('.')}") from None
        if identity:
            own = tuple(identity.origin(each.tech_stack) for each in pattern.origins)
            pattern = pattern.merged(attrs.evolve(pattern, origins=own))
        incoming.append(pattern)
    if here:
        share(services.get(Settings).store, services)
    duplicates = [known for _, known in open_library(services).add(incoming) if known]
    # With --here, a pattern that was known only for other projects is new to this one.
    known = sum(not identity or identity.own(each) is not None for each in duplicates)
    imported = counted(len(incoming) - known, "pattern") + (" into this project" if here else "")
    click.echo(f"Imported {imported}; {known:,} known already.")


@patterns.command()
@click.argument("ids", nargs=-1, required=True)
@click.pass_obj
def delete(app: App, ids: tuple[str, ...]) -> None:
    """Delete patterns by id, all or none."""
    chosen = dict.fromkeys(each.strip().lower() for each in ids)
    services = app.services()
    library = open_library(services)
    elsewhere = [id_ for id_ in chosen if library_with(id_, services) is not library]
    library.delete([id_ for id_ in chosen if id_ not in elsewhere])
    if elsewhere:
        open_local_library(services).delete(elsewhere)
    click.echo(f"Deleted {', '.join(chosen)}.")


def _identity(services: Services) -> Identity:
    services.get(Project)
    return identify(services)


def _chosen(services: Services, here: bool) -> dict[str, Pattern]:
    """Give patterns oldest first, and warn of those that cannot be read."""
    library = open_library(services)
    shown = _identity(services).own if here else identify(services).visible
    local = observed_elsewhere(services)
    observed = {id_: each for id_, each in local.all().items() if each.observed} if local else {}
    ordered = sorted(
        (observed | library.all()).items(), key=lambda item: (item[1].created_at, item[0])
    )
    for id_, cause in library.unreadable.items():
        click.echo(f"note: {id_} is unreadable and left out: {cause}", err=True)
    return {id_: part for id_, pattern in ordered if (part := shown(pattern))}


def _records(file: BinaryIO) -> list[Any]:
    raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise _refusal(file, f"it is over {MAX_FILE_BYTES:,} bytes")
    try:
        export = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise _refusal(file, f"it is not JSON ({error})") from None
    if not isinstance(export, dict) or not isinstance(export.get("patterns"), list):
        raise _refusal(file, "it has no list 'patterns', as `patterns export` writes")
    if export.get("format") != FORMAT:
        raise _refusal(file, f"its format is {export.get('format')!r}; this release reads {FORMAT}")
    return list(export["patterns"])


def _refusal(file: BinaryIO, cause: str) -> GuidanceError:
    return GuidanceError("INVALID_ARGUMENT", f"Nothing was imported from {file.name}: {cause}.")
