"""What this plugin contributes."""

from __future__ import annotations

from agent_guidance import (
    ClientEvent,
    Command,
    Hook,
    Listener,
    Location,
    Services,
    Store,
    StoreBackend,
    Tool,
    hookimpl,
)

from ._conflicts import resolve_after_merge
from ._importing import Importer, import_records


def _open(location: Location, services: Services) -> Store:
    from ._sparse import SparseGuard
    from ._store import FileStore

    folders, project, name = services.app.folders, location.project, location.name
    root = project.own_folder / name if project else folders.private(folders.data / "files") / name
    key = f"{project.key if project else 'user'}-{name}"
    private, cache = folders.data / "file-locks" / key, folders.cache / "files" / f"{key}.sqlite"

    def build() -> FileStore:
        return FileStore(root, private, cache, SparseGuard(project, root) if project else None)

    return services.keep((FileStore, root, key), build, idle=3600)


@hookimpl
def guidance_hooks() -> list[Hook]:
    doc = "Ways to bring in another tool's records, each a command of `agent-guidance import`."
    return [Hook("guidance_importers", Importer, doc)]


@hookimpl
def guidance_tools() -> list[Tool]:
    return [Tool(import_records, internal=True)]


@hookimpl
def guidance_listeners() -> list[Listener]:
    return [Listener(ClientEvent, resolve_after_merge)]


@hookimpl
def guidance_stores() -> list[StoreBackend]:
    return [StoreBackend("files", _open, tracked=True)]


@hookimpl
def guidance_commands() -> list[Command]:
    here = f"{__package__}._command"
    imports = "Bring in another tool's tasks and memories."
    resolves = "Mend merge conflicts in task and memory files."
    return [
        Command("import", f"{here}:import_", imports, group="Set up"),
        Command("resolve", f"{here}:resolve", resolves, group="Manage knowledge"),
    ]
