"""Brings in the memories of an agentic-tools store."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import attrs
from agent_guidance import Record, RecordFormat, Services, find_secret
from agent_guidance_files import Importer, ImportRequest, read_source, reconcile, short

from . import _render
from ._memory import ID, LIMITS, UNDATED, Memory
from ._notebook import COLLECTION, open_notebook
from ._writing import project_keys

MAX_FILE_BYTES = 20_000_000
_FOLDER = ".agentic-tools-mcp"


@attrs.frozen
class _SourceMemory:
    """A memory's file, as that tool writes it."""

    id: str = ""
    title: str = ""
    details: str = ""
    category: str = ""
    date_created: datetime = UNDATED
    date_updated: datetime | None = None


_SOURCE = RecordFormat(_SourceMemory, camel_case=True)


def _locate(given: Path) -> Path | None:
    # The per-user store lies one level deeper, in a folder of the same name.
    for folder in (given / _FOLDER / _FOLDER, given / _FOLDER, given):
        if folder.name == _FOLDER and folder.is_dir():
            return folder if (folder / "memories").exists() or any(folder.glob("*.json")) else None
    return given if (given / "memories").is_dir() and not (given / ".git").exists() else None


def _run(request: ImportRequest, services: Services) -> str:
    notes: list[str] = []
    incoming = _read_all(request.path, notes)
    notebook, projects = open_notebook(services), project_keys(services)
    with notebook.writing() as transaction:
        present: dict[str, Record | None] = dict.fromkeys(notebook.unreadable)
        present |= {id_: _text(notebook.items[id_]) for id_ in incoming.keys() & notebook.items}
        texts = {id_: _text(memory) for id_, (_, memory) in incoming.items()}
        outcome = reconcile(transaction, request, texts, present)
        for id_ in (*outcome.new, *outcome.updated):
            memory = attrs.evolve(incoming[id_][1], projects=projects)
            if known := notebook.items.get(id_):
                memory = attrs.evolve(memory, metadata=known.metadata, projects=known.projects)
            transaction.put(COLLECTION, id_, memory.to_record())
    for id_ in outcome.edited:
        notes.append(f"{incoming[id_][0]}: differs from {id_} here, which is kept")
    head = f"Memories: {len(outcome.new):,} imported, {outcome.others}."
    return "\n".join([head, *(f"- {short(note, 500)}" for note in notes)])


def _read_all(root: Path, notes: list[str]) -> dict[str, tuple[str, Memory]]:
    """Give each memory with its file's name, by an id that is the same on every run."""
    found: dict[str, tuple[str, Memory]] = {}
    for path in _files(root, notes):
        name = path.relative_to(root).as_posix()
        try:
            memory, remarks = _read(path)
        except (OSError, ValueError, RecursionError) as error:
            notes.append(f"{name}: not imported: {error}")
            continue
        if memory.id in found and _text(found[memory.id][1]) == _text(memory):
            notes.append(f"{name}: a copy of {found[memory.id][0]}, imported once")
            continue
        if memory.id in found or not ID.fullmatch(memory.id):
            fault = "repeated" if memory.id in found else "empty or unusable"
            seed = json.dumps([name, memory.id, memory.created_at.isoformat()]).encode()
            memory = attrs.evolve(memory, id=hashlib.blake2b(seed, digest_size=8).hexdigest())
            remarks.append(f"its id is {fault}, so it is now {memory.id}")
        found[memory.id] = name, memory
        notes += [f"{name}: {remark}" for remark in remarks]
    return found


def _files(root: Path, notes: list[str]) -> Iterator[Path]:
    """Categories `.` and `..` left strays in the two folders above the others."""
    folders = [root]
    for folder in folders:
        for path in sorted(folder.iterdir()):
            wanted = folder != root or path.name == "memories"
            if path.is_symlink() and (wanted or path.suffix.lower() == ".json"):
                notes.append(f"{path.relative_to(root).as_posix()}: a link, not followed")
            elif path.is_dir() and wanted:
                folders.append(path)
            elif path.suffix.lower() == ".json" and path.is_file():
                yield path


def _read(path: Path) -> tuple[Memory, list[str]]:
    try:
        source = json.loads(read_source(path, MAX_FILE_BYTES))
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error})") from None
    if not isinstance(source, dict):
        raise ValueError("it is not a JSON object")
    given = _SOURCE.read({key: source.get(key) or None for key in _SOURCE.keys.values()})
    texts = {key: getattr(given, key).strip() for key in ("title", "details", "category")}
    for key, text in texts.items():
        text.encode()  # Half a surrogate pair cannot be stored.
        if secret := find_secret(text):
            raise ValueError(f"'{key}' holds a secret ({secret[0]}) on line {secret[1]}")
    title, content, category = texts.values()
    if not title and not content:
        raise ValueError("it has neither 'title' nor 'details'")
    remarks = [
        f"its {key} is over {LIMITS[key]} characters, and is kept whole"
        for key in ("title", "category")
        if len(texts[key]) > LIMITS[key]
    ]
    if not title or not content:
        remarks.append("its title or details are blank, so the one stands for the other")
    memory = Memory(
        given.id.strip().lower(),
        title or _render.excerpt(content, LIMITS["title"] - 1),
        content or title,
        "" if category == "general" else category,
        created_at=given.date_created,
        updated_at=given.date_updated or given.date_created,
    )
    return memory, remarks


def _text(memory: Memory) -> Record:
    return {"title": memory.title, "content": memory.content, "category": memory.category}


IMPORTER = Importer(
    "agentic-tools", "memories", "Copy the memories of agentic-tools-mcp.", _locate, _run
)
