"""The operations on one file: `read`, `symbols` and `structure`. They need no index."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterator, Sequence

import attrs
from agent_guidance import GuidanceError, Next, Project, Reply, Services, counted

from .._callgraph import complete_graph, find_definitions, names
from .._facts import CALLABLES, Facts, Symbol
from .._index.files import is_code
from .._index.text import (
    BINARY,
    NOT_UTF8,
    decode,
    encoding_fault,
    split_lines,
    unfit,
    with_line_feeds,
)
from .._service import Code

MAX_LINES = 300
MAX_READ_BYTES = 50_000_000
_SHORT_CONSTANT = 3


@attrs.frozen
class _Source:
    path: str
    content: bytes
    lines: list[str]

    @classmethod
    def open(cls, project: Project, asked: str) -> _Source:
        real = project.resolve(asked.strip())
        if os.sep == "/" and not os.path.exists(real):
            real = project.resolve(asked.strip().replace("\\", "/"))
        inside = real.is_relative_to(project.root)
        path = real.relative_to(project.root).as_posix() if inside else str(real)
        if os.path.isdir(real):
            raise GuidanceError("INVALID_ARGUMENT", f"{path} is a folder. List it with `tree`.")
        if not os.path.isfile(real):
            name = real.name.lower()
            alike = [each for each in project.files() if each.lower().rpartition("/")[2] == name]
            alike = difflib.get_close_matches(path, alike[:500], 3, 0)
            hint = f" Files of that name: {', '.join(alike)}." if alike else " Try `search`."
            raise GuidanceError("NOT_FOUND", f"There is no file {path[:300]}.{hint}")
        try:
            with real.open("rb") as file:
                content = with_line_feeds(file.read(MAX_READ_BYTES + 1))
        except OSError as error:
            raise GuidanceError("UNREADABLE", f"{path}: {error.strerror}.") from error
        if len(content) > MAX_READ_BYTES:
            raise GuidanceError("TOO_LARGE", f"{path} is over {MAX_READ_BYTES:,} bytes.")
        if (problem := unfit(content)) == BINARY or problem.startswith(NOT_UTF8):
            raise GuidanceError("NOT_TEXT", f"{path} is {problem}, and is not shown.")
        return cls(path, content, split_lines(decode(content)))

    def facts(self, services: Services) -> Facts:
        if not is_code(self.path):
            raise GuidanceError(
                "NO_PARSER", f"{self.path} is in no language that has symbols. Read it by lines."
            )
        [(_, facts)] = services.get(Code).parse([(self.path, self.content)])
        return facts

    def numbered(self, first: int, last: int) -> list[str]:
        return [f"{n}\t{line}" for n, line in enumerate(self.lines[first - 1 : last], first)]

    def reply(
        self, title: str, lines: list[str], data: dict[str, object], rest: Next | None
    ) -> Reply:
        notes = ["CRLF"] * (b"\r\n" in self.content)
        notes += [f"{NOT_UTF8}: \ufffd marks other bytes"] * bool(encoding_fault(self.content))
        head = "; ".join([f"{self.path} {title} of {len(self.lines):,}", *notes])
        data = {"path": self.path, "total_lines": len(self.lines), **data}
        facts = {"source_size": len(self.content)}
        return Reply(
            "\n".join([head, *lines]), data, kind="source", large=True, next=rest, facts=facts
        )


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
    listed = ", ".join(choices[:20]) + ", …" * (len(choices) > 20)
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
    lines, gaps, previous = [], [], first - 1
    for number in [*sorted(n for n in kept if first <= n <= last), last + 1]:
        if any(line.strip() for line in source.lines[previous : number - 1]):
            gaps.append((previous + 1, number - 1))
            lines.append(f"…{previous + 1}-{number - 1}")
        lines += source.numbered(number, min(number, last))
        previous = number
    lines += [f"Partial: {facts.problem}."] * bool(facts.problem)
    data: dict[str, object] = {"content": "\n".join(lines), "gaps": gaps}
    return source.reply(f"skeleton, lines {first}-{last}", lines, data, None)


def symbols(services: Services, path: str, *, nested: bool) -> Reply:
    """List a file's definitions: all of them, or as a tree without the local ones."""
    source = _Source.open(services.get(Project), path)
    facts = source.facts(services)
    found = list(_visible(facts.symbols) if nested else facts.symbols)
    lines = [f"{source.path}: {facts.language}, {counted(len(found), 'symbol')}"]
    lines += [f"Partial: {facts.problem}."] * bool(facts.problem)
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
