"""The hook `guidance_importers`, by which a plugin brings in another tool's records."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, Services, Store

LEDGERS = "imports"
MAX_SOURCE_BYTES = 200_000_000


@attrs.frozen
class ImportRequest:
    """One run of an importer.

    Attributes:
        source: The other tool's name.
        path: What the importer's `locate` gave.
        restore: Also bring back what was imported earlier and has been deleted since.
    """

    source: str
    path: Path
    restore: bool = False


@attrs.frozen
class Importer:
    """Adds the command `agent-guidance import SOURCE`.

    Attributes:
        source: The other tool's name. If several importers share it, all of them run.
        data_set: What it imports into, such as `tasks`.
        description: A sentence for `--help`.
        locate: Given a project's folder, or the path that the person typed, gives the other tool's
            file or folder, or None. It must be quick: it is also asked in order to suggest an
            import.
        run: Imports, and gives a report. It must not change the other tool's files.
    """

    source: str
    data_set: str
    description: str
    locate: Callable[[Path], Path | None]
    run: Callable[[ImportRequest, Services], str]

    @property
    def name(self) -> str:
        """What no two importers share."""
        return f"{self.data_set} of {self.source}"


def import_hint(services: Services, data_set: str, store: Store) -> str:
    """Suggest each importer whose files are in the project and were never imported to the store."""
    project = services.project
    if project is None or not project.readable:
        return ""
    hints = []
    for importer in services.app.registry.all(Importer):
        with contextlib.suppress(GuidanceError, OSError):
            path = importer.locate(project.root) if importer.data_set == data_set else None
            if path and store.get(LEDGERS, importer.source) is None:
                shown = path.relative_to(project.root).as_posix()
                command = f"agent-guidance import {importer.source}"
                hints.append(f"{shown} holds {data_set}: `{command}` brings them in.")
    return " ".join(hints)


def read_source(file: Path, most_bytes: int = MAX_SOURCE_BYTES) -> bytes:
    """Read one of the other tool's files, or raise a `ValueError` that names the cause.

    A link is refused, since a cloned repository could point it at any file on this machine.
    """
    try:
        if file.resolve() != file or not file.is_file():
            raise ValueError("it is a link or a folder, not a plain file")
        if file.stat().st_size > most_bytes:
            raise ValueError(f"it is over {most_bytes:,} bytes")
        return file.read_bytes()
    except OSError as error:
        raise ValueError(error.strerror) from error


def import_records(name: str, path: str, restore: bool = False, *, services: Services) -> str:
    """Run one importer on what its `locate` gave."""
    for importer in services.app.registry.all(Importer):
        if importer.name == name:
            if (source := Path(path)).resolve() != source:
                raise GuidanceError(
                    "OUTSIDE_PROJECT", f"{path} lies behind a link. To follow it, give it as DIR."
                )
            return importer.run(ImportRequest(importer.source, source, restore), services)
    raise GuidanceError("PLUGIN_MISSING", f"No enabled plugin imports {name}.")
