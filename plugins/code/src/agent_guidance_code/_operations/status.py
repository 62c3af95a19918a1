"""The sections of `diagnose` and `search`, and what starts and follows the indexing."""

from __future__ import annotations

import contextlib

from agent_guidance import GuidanceError, Progress, Reply, SectionRequest, Services, counted

from .._index.files import is_code
from .._index.history import open_history
from .._index.index import open_index, search_indexes
from .._index.text import BINARY
from .._languages import LANGUAGES, resolves_calls
from .replies import first
from .search import search

_NAMED_PROBLEMS = 4


def advance(services: Services) -> Progress:
    """Say how far the index is, and then its vectors."""
    if not (services.project and services.project.readable):
        return Progress(0, 0)
    index, history = open_index(services), open_history(services)
    if not (index.catch_up(0.25, whole=True) and history.wait(0.25)):
        return Progress(min(index.progress.done, index.progress.total - 1), index.progress.total)
    vectors = search_indexes(services)[1].progress()
    return Progress(index.progress.done + vectors.done, index.progress.total + vectors.total)


def warm(_: SectionRequest, services: Services) -> None:
    """Start indexing when a session starts, so that its first task finds the index ready."""
    if services.project and services.project.readable:
        with contextlib.suppress(GuidanceError):  # The first call that needs them says why.
            open_index(services)
            open_history(services)


def found(request: SectionRequest, services: Services) -> Reply | None:
    """List the code that fits a person's query. With none, only say what was not searched."""
    if not (services.project and services.project.readable):
        return None
    reply = search(services, request.task, int(request.options.get("limit") or 5))
    return None if reply.text == "No match." else reply


def diagnose(_request: SectionRequest, services: Services) -> str | None:
    """Describe the index, and name the files that it holds only in part or not at all."""
    if not (services.project and services.project.readable):
        return None
    index = open_index(services)
    if not index.catch_up(1.0, whole=True):
        return f"{index.state.capitalize()}."
    graph, listing = index.graph, index.listing()
    files, symbols = (graph.rows(f"SELECT count(*) FROM {t}")[0][0] for t in ("files", "symbols"))
    how = "watched" if listing.watched else "checked on each call"
    by_name = [name for name in LANGUAGES if not resolves_calls(name)]
    lines = [
        f"Up to date: {counted(files, 'file')}, {counted(symbols, 'symbol')}; {how}.",
        f"Calls resolved in {', '.join(filter(resolves_calls, LANGUAGES))}; "
        f"by name in {', '.join(by_name)}.",
    ]
    causes: dict[str, list[str]] = {}
    for path, problem in graph.rows("SELECT path, problem FROM files WHERE problem != ''"):
        cause, _, line = problem.partition(" at line ")
        causes.setdefault(cause, []).append(f"{path}:{line}" if line else path)
    if misnamed := [ascii(path) for path in listing.files if not path.isprintable()]:
        causes["unprintable name"] = misnamed
    for cause, paths in sorted(causes.items()):
        paths.sort(key=lambda path: (not is_code(path.partition(":")[0]), path))
        named = first(services, paths, 2 if cause == BINARY else _NAMED_PROBLEMS, "file")
        lines.append(f"{cause} ({len(paths):,}): {', '.join(named)}")
    return "\n".join(filter(None, [*lines, listing.note()]))
