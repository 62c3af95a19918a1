"""The operations on one file: `read`, `symbols` and `structure`. They need no index."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
from agent_guidance import GuidanceError, Next, Project, Reply, Services, counted, redact

from .._facts import CALLABLES, Facts, Symbol
from .._index.files import is_code
from .._index.parser import Parser
from .._index.text import (
    NOT_UTF8,
    UTF16_MARKS,
    decode,
    encoding_fault,
    is_binary,
    split_lines,
    with_line_feeds,
)
from .definitions import complete_graph, find_definitions, names

MAX_LINES = 300
MAX_READ_BYTES = 50_000_000
_SHORT_CONSTANT = 3


@attrs.frozen
class _Source:
    """A file's text, and what a reader should know of how it is stored."""

    path: str
    content: bytes
    lines: list[str]
    notes: list[str]

    @classmethod
    def open(cls, project: Project, asked: str) -> _Source:
        real, path = _find(project, asked.strip())
        try:
            with real.open("rb") as file:
                stored = file.read(MAX_READ_BYTES + 1)
        except OSError as error:
            raise GuidanceError("UNREADABLE", f"{path}: {error.strerror}.") from error
        if len(stored) > MAX_READ_BYTES:
            raise GuidanceError("TOO_LARGE", f"{path} is over {MAX_READ_BYTES:,} bytes.")
        if is_binary(content := with_line_feeds(stored)):
            raise GuidanceError("NOT_TEXT", f"{path} is binary, and is not shown.")
        notes = {
            "CRLF": b"\r\n" in content,
            "UTF-16": stored.startswith(UTF16_MARKS),
            f"{NOT_UTF8}: \ufffd marks other bytes": encoding_fault(content),
        }
        lines = split_lines(decode(content))
        return cls(path, content, lines, [note for note, holds in notes.items() if holds])

    def facts(self, services: Services) -> Facts:
        parser = Parser(services)
        if not is_code(self.path):
            raise GuidanceError(
                "NO_PARSER", f"{self.path} is in no language that has symbols. Read it by lines."
            )
        [(_, dumped)] = parser.parse([(self.path, self.content)])
        return Facts.load(dumped)

    def numbered(self, first: int, last: int) -> list[str]:
        return [f"{n}\t{line}" for n, line in enumerate(self.lines[first - 1 : last], first)]

    def reply(
        self, title: str, lines: list[str], data: dict[str, object], rest: Next | None
    ) -> Reply:
        head = "; ".join([f"{self.path} {title} of {len(self.lines):,}", *self.notes])
        data = {"path": self.path, "total_lines": len(self.lines), **data}
        facts = {"source_size": len(self.content)}
        return Reply(
            "\n".join([head, *lines]), data, kind="source", large=True, next=rest, facts=facts
        )


def _find(project: Project, asked: str) -> tuple[Path, str]:
    """Give a file's real path and its name in replies. A hidden file is told of as absent."""
    if os.sep == "/" and not os.path.lexists(project.root / asked):
        asked = asked.replace("\\", "/")
    try:
        real, hidden = project.resolve(asked), False
    except GuidanceError as error:
        if error.code != "NOT_FOUND":
            raise
        real, hidden = Path(os.path.normpath(project.root / asked)), True
    inside = real.is_relative_to(project.root)
    path = real.relative_to(project.root).as_posix() if inside else str(real)
    if os.path.isfile(real) and not hidden:
        return real, path
    files = project.listing().files
    if os.path.isdir(real) and (not project.view or any(p.startswith(f"{path}/") for p in files)):
        raise GuidanceError("INVALID_ARGUMENT", f"{path} is a folder. List it with `tree`.")
    alike = sorted(each for each in files if each.lower().rpartition("/")[2] == real.name.lower())
    alike = difflib.get_close_matches(path[:300], alike[:500], 3, 0)
    hint = f"Files of that name: {', '.join(alike)}." if alike else "Try `search`."
    raise GuidanceError("NOT_FOUND", f"There is no file {path[:300]}. {hint}")


def read(
    services: Services, path: str, symbol: str, start: int, count: int, *, skeleton: bool
) -> Reply:
    """Give lines, a symbol or a skeleton."""
    if "::" in path and not symbol:
        path, _, symbol = path.partition("::")
    if not path and not symbol:
        raise GuidanceError("INVALID_ARGUMENT", "Give 'relative_path' or 'target_symbol'.")
    if not path:
        with complete_graph(services) as graph:
            found = find_definitions(graph, symbol)
        if len(found) > 1:
            raise _ambiguous(symbol, [f"{each.path}::{each.name}" for each in found])
        path, symbol = found[0][:2]
    source = _Source.open(services.get(Project), path)
    if not symbol and not skeleton:
        if start > max(len(source.lines), 1):
            size = counted(len(source.lines), "line")
            raise GuidanceError("INVALID_ARGUMENT", f"{source.path} has only {size}.")
        return _lines(source, start, len(source.lines), count)
    facts = source.facts(services)
    first, last = _span(source.path, facts, symbol) if symbol else (1, len(source.lines))
    if skeleton:
        return _skeleton(source, facts, first, last)
    return _lines(source, start if first < start <= last else first, last, count, symbol)


def _ambiguous(symbol: str, choices: Sequence[str]) -> GuidanceError:
    listed = ", ".join([*choices[:20], "…"] if len(choices) > 20 else choices)
    return GuidanceError(
        "AMBIGUOUS", f"'{symbol}' has {len(choices)} definitions: {listed}. Name one."
    )


def _span(path: str, facts: Facts, symbol: str) -> tuple[int, int]:
    """Give the lines of a symbol, from its first overload to its last."""
    symbol = symbol.strip().removeprefix(f"{path}::")
    found = [each for each in facts.symbols if each.name == symbol]
    found = found or [each for each in facts.symbols if names(each.name, symbol)]
    if not found:
        known = list(dict.fromkeys(each.name for each in facts.symbols))
        similar = difflib.get_close_matches(symbol[:100], known, 5, 0.4)
        hint = f" Suggestions, not matches: {', '.join(similar)}." if similar else ""
        cause = f" ({facts.problem})" if facts.problem else ""
        raise GuidanceError("NOT_FOUND", f"{path}{cause} does not define '{symbol[:200]}'.{hint}")
    if len(distinct := list(dict.fromkeys(each.name for each in found))) > 1:
        raise _ambiguous(symbol, distinct)
    return min(each.first_line for each in found), max(each.end_line for each in found)


def _lines(source: _Source, first: int, last: int, count: int, symbol: str = "") -> Reply:
    end = min(last, first + count - 1)
    rest = None
    if end < last:
        again = {"operation": "read", "relative_path": source.path, "target_symbol": symbol}
        arguments = again | {"start_line": end + 1, "max_lines": count}
        rest = Next(counted(last - end, "more line"), "project_context", arguments)
    content = "\n".join(source.lines[first - 1 : end])
    data = {"start_line": first, "end_line": end, "truncated": end < last, "content": content}
    return source.reply(f"lines {min(first, end)}-{end}", source.numbered(first, end), data, rest)


def _visible(symbols: Sequence[Symbol]) -> Iterator[Symbol]:
    """Leave out what is local to a function."""
    hidden_until = 0
    for each in symbols:
        if each.line > hidden_until:
            yield each
            if each.kind in CALLABLES and each.end_line > each.line:
                hidden_until = each.end_line


def _skeleton(source: _Source, facts: Facts, first: int, last: int) -> Reply:
    symbols = list(_visible(facts.symbols))
    bodies = {n for s in symbols if s.kind in CALLABLES for n in range(s.line, s.end_line + 1)}
    kept = {n for start, end, _ in facts.imports for n in range(start, end + 1)} - bodies
    for each in symbols:
        short = each.kind == "constant" and each.end_line - each.line < _SHORT_CONSTANT
        kept.update(range(each.line, (each.end_line if short else each.head_line) + 1))
    # Only an exact read gives secrets. A skeleton is asked for without knowing what it holds.
    redacted = redact("\n".join(source.lines)).split("\n")
    source = attrs.evolve(source, lines=redacted[: len(source.lines)])
    lines, gaps, previous = [], [], first - 1
    for number in [*sorted(n for n in kept if first <= n <= last), last + 1]:
        if any(line.strip() for line in source.lines[previous : number - 1]):
            gaps.append((previous + 1, number - 1))
            lines.append(f"…{previous + 1}-{number - 1}")
        lines += source.numbered(number, min(number, last))
        previous = number
    if facts.problem:
        lines.append(f"Partial: {facts.problem}.")
    data: dict[str, object] = {"content": "\n".join(lines), "gaps": gaps}
    return source.reply(f"skeleton, lines {first}-{last}", lines, data, None)


def symbols(services: Services, path: str, *, nested: bool) -> Reply:
    """List a file's definitions: all of them, or as a tree without the local ones."""
    source = _Source.open(services.get(Project), path)
    facts = source.facts(services)
    found = list(_visible(facts.symbols) if nested else facts.symbols)
    lines = [f"{source.path}: {facts.language}, {counted(len(found), 'symbol')}"]
    if facts.problem:
        lines.append(f"Partial: {facts.problem}.")
    data = [
        {"name": each.name, "kind": each.kind, "parent": each.name.rpartition(".")[0] or None}
        | {"line": each.line, "end_line": each.end_line, "signature": each.signature}
        for each in found
    ]
    if nested:
        lines += _tree(found)
    else:
        lines += [
            f"- {source.path}:{s.line} [{s.kind} {s.name}, to {s.end_line}] {s.signature}"
            for s in found
        ]
    whole = {"path": source.path, "problem": facts.problem, "symbols": data}
    return Reply("\n".join(lines), whole, kind="source")


def _tree(symbols: Sequence[Symbol]) -> Iterator[str]:
    """Put members under their types, even where the source does not, as in Go and Rust."""
    known = {each.name for each in symbols}
    members: dict[str, list[Symbol]] = {}
    for each in symbols:
        owner = each.name.rpartition(".")[0]
        members.setdefault(owner if owner in known else "", []).append(each)

    def under(owner: str, depth: int) -> Iterator[str]:
        for each in members.pop(owner, ()):
            yield f"{'  ' * depth}{each.line}-{each.end_line} {each.signature}"
            yield from under(each.name, depth + 1)

    return under("", 0)
