"""`guidance` list and get, and the `standards://` resources."""

from __future__ import annotations

import collections
import itertools
import os
from pathlib import Path
from typing import Annotated, Any

import attrs
from agent_guidance import (
    Clamp,
    GuidanceError,
    Next,
    Reply,
    Services,
    __version__,
    is_secret_file,
    redact,
)

from ._library.lines import line, unreadable_lines
from ._library.service import Library
from ._reading.entry import Entry, read

Limit = Annotated[int, Clamp(1, 100)]
_FILES_LISTED, _MOST_SCOPES = 40, 20


def list_entries(
    services: Services, category: str | None = None, kind: str | None = None, limit: Limit = 10
) -> Reply:
    """skills and documents"""
    return list_page(services, 0, category, kind, limit)


def list_page(
    services: Services,
    start: int,
    category: str | None = None,
    kind: str | None = None,
    limit: Limit = 100,
) -> Reply:
    """List the entries from the position `start` on."""
    library = services.get(Library)
    category, kind = valid_filters(library, category, kind)

    def wanted(entries: list[Entry]) -> list[Entry]:
        return [e for e in entries if category in (None, e.category) and kind in (None, e.kind)]

    # What the user and the project added comes first, as it would drown among the catalog's.
    entries = sorted(wanted(library.entries), key=lambda entry: entry.origin == "catalog")
    page, shadowed, lines = entries[start : start + limit], wanted(library.shadowed), []
    if not start:
        counts = collections.Counter(entry.category for entry in entries)
        lines.append(
            f"{len(entries):,} entries. " + ", ".join(f"{c} {n}" for c, n in sorted(counts.items()))
        )
        lines += [f"Shadowed: {entry.id} ({entry.origin}) at {entry.path}" for entry in shadowed]
        lines += unreadable_lines(library)
    left = len(entries) - start - len(page)
    rest = {"start": start + limit, "category": category, "kind": kind}
    data = {"total": len(entries), "entries": [_data(entry) for entry in page]}
    return Reply(
        "\n".join([*lines, *map(line, page)]),
        data | {"shadowed": shadowed, "unreadable": library.unreadable},
        next=Next(f"{left:,} more entries", "skills_page", rest) if left > 0 else None,
    )


def valid_filters(
    library: Library, category: str | None, kind: str | None
) -> tuple[str | None, str | None]:
    """Fold the letter case, and refuse a value that no entry has."""
    given = {"category": (category or "").strip().lower(), "kind": (kind or "").strip().lower()}
    for key, value in given.items():
        if value and value not in (known := library.values(key)):
            raise GuidanceError(
                "INVALID_ARGUMENT",
                f"No entry has the {key} {value[:60]!r}. Use one of {', '.join(known)}.",
            )
    return given["category"] or None, given["kind"] or None


def get(
    identifier: str,
    services: Services,
    include_content: bool = False,
    resolve_dependencies: bool = False,
) -> Reply:
    """one entry; `id/path` gives a bundled file"""
    library = services.get(Library)
    name = identifier.removeprefix("standards://skill/").removeprefix("standards://document/")
    entry, inner = _locate(library, name)
    if inner:
        text = _bundled_file(entry, inner, library)
        data = {"id": identifier, "content": text}
        return Reply(f"id: {identifier}\n\n{text}", data, kind="document", large=True)
    needed, faults = _dependencies(library, entry) if resolve_dependencies else ([], [])
    parts = [_record(each, include_content, library) for each in (entry, *needed)]
    ending = [] if include_content else ["Pass include_content=true for the text."]
    return Reply(
        "\n\n".join([*(text for text, _ in parts), *faults, *ending]),
        parts[0][1] | {"resolved": [data for _, data in parts[1:]], "faults": faults},
        kind="document",
        large=True,
        facts={"skills": [each.id for each in (entry, *needed)]},
    )


def manifest(services: Services) -> dict[str, Any]:
    """Every skill and document."""
    return {"entries": [_data(entry) for entry in services.get(Library).entries]}


def version(services: Services) -> dict[str, Any]:
    """The server's version and how many entries it has."""
    return {
        "server": "agent-guidance",
        "version": __version__,
        "entries": len(services.get(Library).entries),
    }


def skill(name: str, services: Services) -> str:
    """A skill's text."""
    return document(name, services)


def document(identifier: str, services: Services) -> str:
    """A document's text."""
    entry, inner = _locate(library := services.get(Library), identifier)
    return _bundled_file(entry, inner, library) if inner else entry.body()


def _locate(library: Library, identifier: str) -> tuple[Entry, str]:
    """Give the entry that an identifier starts with, and the path of a bundled file after it."""
    parts = identifier.split("/", _MOST_SCOPES)
    for count in range(len(parts), 1, -1):
        if entry := library.find("/".join(parts[:count])):
            return entry, "/".join(parts[count:])
    return library.get(parts[0]), "/".join(parts[1:])


def _data(entry: Entry) -> dict[str, Any]:
    return attrs.asdict(entry, filter=attrs.filters.exclude("digest")) | {"uri": entry.uri}


def _record(entry: Entry, with_body: bool, library: Library) -> tuple[str, dict[str, Any]]:
    home = os.path.dirname(entry.path)
    files = [name for name in _bundled_files(entry) if not library.hides(f"{home}/{name}")]
    shown = files[:_FILES_LISTED]
    if len(files) > _FILES_LISTED:
        shown.append("and more")
    pin = library.pins.get(entry.origin)
    facts = {
        "id": entry.id,
        "source": entry.origin if entry.origin == "catalog" else f"{entry.origin}, {entry.path}",
        "library": pin and f"{pin.source} at {pin.commit[:12]}",
        "licence": pin and pin.licences.get(entry.id),
        "kind": f"{entry.kind}, {entry.category}, {entry.phase} phase",
        "description": entry.description,
        "frameworks": ", ".join(entry.frameworks),
        "versions": entry.versions,
        "dependencies": ", ".join(entry.dependencies),
        f"files (get {entry.id}/<path>)": ", ".join(shown),
    }
    text = "\n".join(f"{key}: {value}" for key, value in facts.items() if value)
    data: dict[str, Any] = {**_data(entry), "files": files}
    if with_body:
        data["content"] = entry.body()
        text += "\n\n" + data["content"].rstrip("\n")
    return text, data


def _dependencies(library: Library, top: Entry) -> tuple[list[Entry], list[str]]:
    """Give all that an entry needs, and a line for each that is missing or closes a cycle."""
    found, faults = {top.id: top}, []
    pending: list[tuple[Entry, tuple[str, ...]]] = [(top, (top.id,))]
    for entry, trail in pending:
        for name in entry.dependencies:
            if (needed := library.find(name)) is None:
                faults.append(f"Missing: {entry.id} depends on {name}.")
            elif needed.id in trail:
                faults.append(f"Cycle: {' → '.join([*trail, needed.id])}.")
            elif needed.id not in found:
                found[needed.id] = needed
                pending.append((needed, (*trail, needed.id)))
    return list(found.values())[1:], faults


def _bundled_files(entry: Entry) -> list[str]:
    if entry.kind != "skill":
        return []
    home = Path(entry.path).parent
    walked = itertools.islice(os.walk(home), 200)
    paths = (Path(folder, name).relative_to(home) for folder, _, names in walked for name in names)
    shown = (path.as_posix() for path in paths if not any(p.startswith(".") for p in path.parts))
    return sorted(name for name in shown if name.lower() != "skill.md" and not is_secret_file(name))


def _bundled_file(entry: Entry, inner: str, library: Library) -> str:
    home = Path(entry.path).parent.resolve()
    try:
        path = (home / inner).resolve()
        is_bundled = entry.kind == "skill" and path.is_relative_to(home) and path.exists()
        if not is_bundled or library.hides(str(path)):
            raise GuidanceError(
                "NOT_FOUND", f"{entry.id} bundles no file {inner[:200]!r}. Get it to list them."
            )
        if is_secret_file(path.relative_to(home)):
            raise GuidanceError("SECRET_FILE", f"{inner} may hold secrets and is never returned.")
        return redact(read(path))
    except (OSError, ValueError, RuntimeError) as error:
        raise GuidanceError("UNREADABLE", f"{entry.id}/{inner[:200]}: {error}.") from error
