"""What this plugin contributes. Each operation imports its code when it first runs."""

import functools
import threading
from typing import Annotated, Literal

from agent_guidance import (
    Clamp,
    FileRule,
    Hook,
    Indexer,
    Progress,
    Reply,
    Section,
    SectionRequest,
    Service,
    Services,
    Tool,
    hookimpl,
)

from ._languages import BUILT_IN
from ._resolve.language import Language
from ._service import Code
from ._settings import Settings as Settings

Limit = Annotated[int, Clamp(1, 100)]
Bytes = Annotated[int, Clamp(1, 100_000_000)]
_WARM_SECONDS = 0.02


def search(services: Services, query: str, limit: Limit = 20) -> Reply:
    """words, a name or "exact text"."""
    from ._operations.search import search

    return search(services, query, limit)


def read(
    services: Services,
    relative_path: str = "",
    target_symbol: str = "",
    view_mode: Literal["full", "skeleton"] | None = None,
    start_line: Annotated[int, Clamp(1, 1 << 40)] = 1,
    max_lines: Annotated[int, Clamp(1, 300)] = 300,
) -> Reply:
    """lines, one symbol or a skeleton."""
    from ._operations.read import read

    skeleton = view_mode == "skeleton"
    return read(services, relative_path, target_symbol, start_line, max_lines, skeleton=skeleton)


def symbols(services: Services, relative_path: str) -> Reply:
    """a file's definitions."""
    from ._operations.read import symbols

    return symbols(services, relative_path, nested=False)


def structure(services: Services, relative_path: str) -> Reply:
    """the same as a tree."""
    from ._operations.read import symbols

    return symbols(services, relative_path, nested=True)


def references(services: Services, query: str, limit: Limit = 20) -> Reply:
    """lines with a word."""
    from ._operations.search import references

    return references(services, query, limit)


def callers(services: Services, query: str, relative_path: str = "", limit: Limit = 20) -> Reply:
    """of name, Class.name or path::name."""
    from ._operations.callers import callers

    return callers(services, query, relative_path, limit)


def callees(services: Services, query: str, relative_path: str = "", limit: Limit = 20) -> Reply:
    """what it calls."""
    from ._operations.callers import callees

    return callees(services, query, relative_path, limit)


def tree(
    services: Services, relative_path: str = "", max_depth: Annotated[int, Clamp(1, 64)] = 8
) -> Reply:
    """list files."""
    from ._operations.overview import tree

    return tree(services, relative_path, max_depth)


def diff(services: Services, relative_path: str = "") -> Reply:
    """changes since HEAD."""
    from ._operations.diff import diff

    return diff(services, relative_path)


def snapshot(
    services: Services,
    relative_path: str = "",
    output_path: str = "",
    max_file_bytes: Bytes | None = None,
    max_total_bytes: Bytes | None = None,
) -> Reply:
    """files as JSON."""
    from ._operations.overview import snapshot

    name = output_path or "code-snapshot.json"
    sizes = max_file_bytes or 200_000, max_total_bytes or 2_000_000
    return snapshot(services, name, relative_path, *sizes)


def architecture(services: Services) -> Reply:
    """modules, entry points."""
    from ._operations.overview import architecture

    return architecture(services)


def check_sample(services: Services, language: str, text: str) -> dict[str, int | None]:
    """Find the line of a syntax error in a sample of code."""
    from ._index.parser import Parser
    from ._operations.samples import faulty_line

    return {"line": faulty_line(Parser(services), language.lower(), text)}


_OPERATIONS = (search, read, symbols, structure, references, callers, callees, tree, diff)
# What each operation shows, as a tag by which a gate can select it.
_SHOWS = dict.fromkeys(("read", "search", "references", "callers", "callees"), "source") | {
    "structure": "outline",
    "symbols": "outline",
    "diff": "changes",
    "architecture": "architecture",
}
_CLIENT_RULE = (
    "Find and read code with `project_context` (search, symbols, callers, read) before you open "
    "whole files."
)
_ALIASES = {"path": "relative_path", "file_path": "relative_path", "symbol": "query"}
_READ_ALIASES = {"symbol": "target_symbol", "query": "target_symbol"}


@hookimpl
def guidance_tools() -> list[Tool]:
    return [Tool(check_sample, read_only=True, internal=True)] + [
        Tool(
            function,
            "project_context",
            operation=function.__name__,
            summary="Find and read code in fewer tokens than grep and whole files.",
            project_argument="project_path",
            aliases=_ALIASES | (_READ_ALIASES if function is read else {}),
            tags=("gated", "lean", _SHOWS.get(function.__name__, "files")),
            read_only=True,
        )
        for function in (*_OPERATIONS, snapshot, architecture)
    ]


@hookimpl
def guidance_hooks() -> list[Hook]:
    return [Hook("guidance_languages", Language, "Languages that `code` parses and resolves.")]


@hookimpl
def guidance_languages() -> list[Language]:
    return BUILT_IN


@hookimpl
def guidance_services() -> list[Service]:
    return [Service(Code, Code)]


def _section(name: str, request: SectionRequest, services: Services) -> object:
    from ._operations import status

    return getattr(status, name)(request, services)


def _warm(request: SectionRequest, services: Services) -> None:
    """Start the indexes. The session does not wait while a new daemon loads the code for that."""
    thread = threading.Thread(target=_section, args=["warm", request, services], daemon=True)
    thread.start()
    thread.join(_WARM_SECONDS)


def _landing(name: str, request: SectionRequest, services: Services) -> object:
    from ._briefing import section

    return getattr(section, name)(request, services, services.get(Code).landing)


def _advance(services: Services) -> Progress:
    from ._operations.status import advance

    return advance(services)


@hookimpl
def guidance_sections() -> list[Section]:
    return [
        Section("briefing", "Code", functools.partial(_landing, "briefing"), order=200, share=4),
        Section("prompt", "Code", functools.partial(_landing, "prompt"), order=200, share=2),
        Section("session", "Code", _warm, order=300),
        Section("search", "Code", functools.partial(_section, "found"), order=200, share=2),
        Section("diagnose", "Code", functools.partial(_section, "diagnose"), order=300),
        Section("client-rules", "project_context", lambda *_: _CLIENT_RULE, order=20),
    ]


@hookimpl
def guidance_file_rules() -> list[FileRule]:
    # These tasks and memories repeat a task's words, so they would outrank the code for it.
    return [FileRule("code", folders=[".agentic-tools-mcp"])]


@hookimpl
def guidance_indexers() -> list[Indexer]:
    return [Indexer("code", _advance)]
