"""The operations on the whole project: `tree`, `snapshot` and `architecture`."""

from __future__ import annotations

import collections
import contextlib
import json
import os
import posixpath
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_guidance import (
    Folders,
    GuidanceError,
    Listing,
    Project,
    Reply,
    Services,
    counted,
    redact,
    write_atomic,
)
from agent_guidance_stack import Stack

from .._index.files import Files, is_code, is_entry_point, role, scan_order
from .._index.graph import Graph
from .._index.text import decode, encoding_fault, unfit
from .._languages import language_of
from .definitions import complete_graph
from .replies import first

MAX_ENTRIES = 2_000
MAX_MODULES = 50
SNAPSHOT_FORMAT = 1
_SNAPSHOT_SECONDS = 30 * 24 * 3600
_TOP = 5
_DEVICE = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d) *\.")


def relative(project: Project, path: str) -> str:
    """Give a path as the listing has it; empty for the project itself."""
    try:
        real = project.resolve(path.strip())
    except GuidanceError as error:
        if error.code != "NOT_FOUND":
            raise
        # It is hidden, so nothing is listed under it, as for a path that does not exist.
        real = Path(os.path.normpath(project.root / path.strip()))
    if not real.is_relative_to(project.root):
        raise GuidanceError("OUTSIDE_PROJECT", f"{path} is outside. Pass it as project_path.")
    return "" if real == project.root else real.relative_to(project.root).as_posix()


def _listed(project: Project, under: str) -> tuple[dict[str, int], str]:
    """Give the files under a path with their sizes, and a note on what is left out there."""
    listing, start = project.listing(), f"{under}/" if under else ""
    sizes = {
        path: stamp[0]
        for path, stamp in sorted(listing.files.items())
        if f"{path}/".startswith(start) and path.isprintable()
    }
    near = {
        path: cause
        for path, cause in listing.left_out.items()
        if path.startswith(start) or (path.endswith("/") and start.startswith(path))
    }
    note = Listing({}, near).note()
    if under and not sizes:
        advice = f" {note} To look inside such a folder, pass it as project_path." if near else ""
        raise GuidanceError("NOT_FOUND", f"{under} holds none of the project's files.{advice}")
    return sizes, note


def tree(services: Services, path: str, max_depth: int) -> Reply:
    """List files and folders, to the greatest depth at which all entries fit."""
    project = services.get(Project)
    under = relative(project, path)
    sizes, note = _listed(project, under)
    files = list(sizes)
    base = under.count("/") + 1 if under and files != [under] else under.count("/")
    held: collections.Counter[str] = collections.Counter()
    for holder, count in collections.Counter(each.rpartition("/")[0] for each in files).items():
        folder = holder
        while folder and folder.count("/") >= base:
            held[folder] += count
            folder = folder.rpartition("/")[0]
    levels = collections.Counter(each.count("/") - base + 1 for each in (*files, *held))
    depth = 1
    while depth < max_depth and sum(levels[n] for n in range(depth + 2)) <= MAX_ENTRIES:
        depth += 1
    shown = [each for each in (*files, *held) if each.count("/") - base < depth]
    shown.sort(key=lambda each: each.split("/"))
    entries, lines = [], []
    for each in shown:
        indent, name = " " * (each.count("/") - base), posixpath.basename(each)
        if each in held:
            entries.append({"path": each, "type": "directory", "files": held[each]})
            lines.append(f"{indent}{name}/ {counted(held[each], 'file')}")
        else:
            size, language = sizes[each], language_of(each) if is_code(each) else None
            entries.append({"path": each, "type": "file", "language": language, "size": size})
            lines.append(
                f"{indent}{name} {size}" if size < 1000 else f"{indent}{name} {size // 1000}k"
            )
    lines, capped = first(services, lines, MAX_ENTRIES, "line"), len(entries) > MAX_ENTRIES
    deeper = len(files) + len(held) - len(shown)
    head = f"{under or '.'}: {counted(len(files), 'file')}, sizes in bytes"
    if deeper:
        head += f"; {deeper:,} entries below depth {depth} are left out: give relative_path"
    data = {"entries": entries[:MAX_ENTRIES], "files": len(files), "capped": capped or deeper > 0}
    return Reply("\n".join(filter(None, [head, note, *lines])), data, kind="source")


def snapshot(services: Services, name: str, path: str, file_bytes: int, total_bytes: int) -> Reply:
    """Write the listing and the text of files, as JSON, to the user's own folder."""
    project = services.get(Project)
    given = Path(name.replace("\\", "/"))
    if (
        given.parent.as_posix() not in (".", ".agent-context", ".agent-guidance")
        or given.suffix != ".json"
        or _DEVICE.match(given.name)
    ):
        raise GuidanceError(
            "INVALID_ARGUMENT",
            "'output_path' is a file name ending in .json, and no device such as nul.json. "
            "Snapshots go to the cache folder.",
        )
    sizes, note = _listed(project, relative(project, path))
    paths, files = list(sizes), Files(project.root)
    contents, skipped, room = {}, {}, total_bytes
    for each in sorted(paths, key=scan_order):
        size = sizes[each]
        if size > min(file_bytes, room):
            skipped[each] = "over max_file_bytes" if size > file_bytes else "over max_total_bytes"
        elif (content := files.read(each)) is None:
            skipped[each] = "a link, or unreadable"
        elif problem := unfit(content) or encoding_fault(content):
            skipped[each] = problem
        else:
            contents[each] = redact(decode(content))
            room -= len(content)
    folder = Folders.private(
        services.get(Folders).cache / "snapshots" / f"{project.view}{project.key}"
    )
    for old in folder.parent.glob("*/*.json"):
        with contextlib.suppress(OSError):
            if time.time() - old.stat().st_mtime > _SNAPSHOT_SECONDS:
                old.unlink()
    whole = {"format": SNAPSHOT_FORMAT, "tree": paths, "files": contents, "skipped": skipped}
    try:
        write_atomic(folder / given.name, json.dumps(whole, ensure_ascii=False), mode=0o600)
    except (OSError, ValueError) as error:
        raise GuidanceError(
            "INVALID_ARGUMENT", f"The snapshot was not written: {error}."
        ) from error
    causes = collections.Counter(skipped.values())
    lines = [f"Wrote {folder / given.name}: {len(contents):,} of {counted(len(paths), 'file')}."]
    lines += [f"Skipped {count:,}: {cause}" for cause, count in causes.most_common()]
    data = {"path": str(folder / given.name), "files": len(contents), "bytes": total_bytes - room}
    return Reply("\n".join([*lines, note]).strip(), data | {"skipped": dict(causes)})


def architecture(services: Services) -> Reply:
    """Sum up the languages, modules, entry points and busiest symbols."""
    stack, listing = services.get(Stack), services.get(Project).listing()
    with complete_graph(services) as graph:
        return _architecture(graph, stack, listing)


def _architecture(graph: Graph, stack: Stack, listing: Listing) -> Reply:
    files = graph.rows("SELECT path, lines FROM files")
    code = {path: lines for path, lines in files if is_code(path)}
    source = {path: lines for path, lines in code.items() if role(path) == "source"} or code
    languages = collections.Counter(language_of(path) for path in code).most_common()
    modules = _modules(source)
    uses: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for path, target in graph.rows(
        "SELECT f.path, i.path FROM imports i JOIN files f ON id = file"
    ):
        if path in modules and target in modules and modules[path] != modules[target]:
            uses[modules[path]][modules[target]] += 1
    sizes = collections.Counter(modules.values()).most_common()
    listed: list[dict[str, Any]] = [
        {
            "path": name or ".",
            "files": count,
            "uses": [m or "." for m, _ in uses[name].most_common(3)],
        }
        for name, count in sizes[:MAX_MODULES]
    ]
    entries = sorted(filter(is_entry_point, source), key=lambda path: (path.count("/"), path))
    called, calling = _busiest(graph, source)
    totals = {
        "files": len(listing.files),
        "code files": len(code),
        "lines of code": sum(code.values()),
    }
    totals["symbols"] = graph.rows("SELECT count(*) FROM symbols")[0][0]
    lines = [
        ", ".join(f"{count:,} {name}" for name, count in totals.items()),
        "Files by language: " + ", ".join(f"{name} {count:,}" for name, count in languages),
        str(stack),
        listing.note(),
        f"Entry points ({len(entries)}): {', '.join(entries[:10]) or 'none by name'}",
        f"## Modules ({len(listed)} of {len(sizes)}, without tests), and those they import most",
        *(
            f"{m['path']}/ {m['files']} → {', '.join(m['uses'])}".removesuffix(" → ")
            for m in listed
        ),
        "## Most called, by number of callers outside tests",
        *_ranked(called),
        "## Most calling, by number of callees",
        *_ranked(calling),
    ]
    data = {
        "totals": totals,
        "languages": dict(languages),
        "frameworks": [each.name for each in stack.frameworks],
        "modules": listed,
        "entry_points": entries,
        "most_called": called,
        "most_calling": calling,
    }
    return Reply("\n".join(filter(None, lines)), data, kind="source")


def _modules(paths: Iterable[str]) -> dict[str, str]:
    """Give each file's folder, cut to the greatest depth at which there are few enough."""
    folders = {path: path.split("/")[:-1] for path in paths}
    depth = 1
    while (
        depth < 12 and len({tuple(parts[: depth + 1]) for parts in folders.values()}) <= MAX_MODULES
    ):
        depth += 1
    return {path: "/".join(parts[:depth]) for path, parts in folders.items()}


def _busiest(graph: Graph, paths: Iterable[str]) -> tuple[dict[str, int], dict[str, int]]:
    edges = graph.edges(paths)
    called = collections.Counter(target for _, target in edges)
    calling = collections.Counter(caller for caller, _ in edges if not caller.endswith("::"))
    return dict(called.most_common(_TOP)), dict(calling.most_common(_TOP))


def _ranked(counts: dict[str, int]) -> Iterator[str]:
    return (f"{name} {count}" for name, count in counts.items())
