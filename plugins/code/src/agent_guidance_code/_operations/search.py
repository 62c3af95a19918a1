"""The operations `search` and `references`."""

from __future__ import annotations

import time
from collections.abc import Iterable

import attrs
from agent_guidance import Reply, Services, counted
from agent_guidance_search import terms

from .._facts import CALLABLES
from .._graph import Definition, Graph
from .._index.files import Files, role
from .._index.index import CodeIndex, open_index, search_indexes
from .._index.ranking import Found, rank
from .._world import last_part
from .replies import first, required
from .scan import Line, best_line, find_text, scan, snippet, stems

FIRST_BUILD_SECONDS = 1.2
CATCH_UP_SECONDS = 20.0
_SCAN_SECONDS = 0.5
_MOST_LINES = 20_000
_ORDER = ("source", "aside", "test", "other", "prose", "data")


@attrs.frozen
class Place:
    """A hit: a line, the definition that it is in, and other lines of the file that match."""

    path: str
    line: int
    snippet: str
    score: float = 0.0
    symbol: Definition | None = None
    also: tuple[int, ...] = ()

    def __str__(self) -> str:
        also = f" (also {', '.join(map(str, self.also))})" if self.also else ""
        if not (symbol := self.symbol):
            return f"- {self.path}:{self.line} {self.snippet}{also}"
        span = f"{symbol.name} {symbol.line}-{symbol.end_line}"
        text = symbol.signature if symbol.line == self.line else self.snippet
        return f"- {self.path}:{self.line} [{span}] {text}{also}"

    def data(self) -> dict[str, object]:
        """Give it as JSON values."""
        return attrs.asdict(self) | {"symbol": self.symbol and self.symbol.name}


def search(services: Services, query: str, limit: int) -> Reply:
    """Rank files by a query; text in quotes is looked for exactly."""
    query, index = required(query), open_index(services)
    quoted = len(query) > 2 and query[0] == query[-1] and query[0] in "\"'`"
    if (quoted and query[0] not in query[1:-1]) or not terms(query):
        return _exact(services, index, query[1:-1] if quoted else query, limit, word=False)
    note = ""
    patience = CATCH_UP_SECONDS if index.built else FIRST_BUILD_SECONDS
    if mark := index.catch_up(patience, links=False, impatient=True):
        found = rank(query, index.graph, *search_indexes(services), limit)
        files = Files(index.project.root)
        found = _literal_first(files, found, query)
        places = [locate(index.graph, files, each, query) for each in found[:limit]]
        index.confirm(mark)
        if not found:
            places = _in_data(index, files, query)[:limit]
        if len(found) > limit:
            note = f"The best {limit} files; raise limit for weaker matches."
    else:
        places, note = scanned(index, query, time.monotonic() + _SCAN_SECONDS)
        places = places[:limit]
    lines = [*map(str, places)] or ["No match."]
    data = {"hits": [each.data() for each in places], "note": note}
    return Reply("\n".join([*lines, note]).strip(), data, kind="source")


def references(services: Services, query: str, limit: int) -> Reply:
    """List the lines that hold a whole word."""
    return _exact(services, open_index(services), required(query), limit, word=True)


def scanned(index: CodeIndex, query: str, deadline: float) -> tuple[list[Place], str]:
    """Answer without the index, with a note that says so."""
    paths = index.survey.paths or index.project.files()
    lines, read = scan(Files(index.project.root), paths, query, deadline)
    note = f"From a scan of {read:,} of {counted(len(paths), 'file')}: {index.state}."
    return [Place(*line) for line in lines], note


def locate(graph: Graph, files: Files, found: Found, query: str) -> Place:
    """Pick the line of a file to show."""
    score, wanted = round(found.score, 3), stems(query)
    others = [hit.data for hit in found.chunks[:3] if hit.score > 0.7 * found.chunks[0].score]
    spots = []
    for line, start, end in others or [(1, 0, 20_000)]:
        content = files.read(found.path, start, end - start) or b""
        exact = query.encode() in content
        offset, raw = best_line(content, [query.lower().encode()] if exact else wanted)
        spots.append((line + offset, raw))
    (line, raw), symbol = spots[0], found.definition
    if symbol:
        line, text = symbol.line, symbol.signature
    else:
        symbol, text = _enclosing(graph, found.path, line, raw), snippet(raw)
    inside = range(symbol.line, symbol.end_line + 1) if symbol else [line]
    also = tuple(sorted(each for each, _ in spots[not found.definition :] if each not in inside))
    return Place(found.path, line, text, score, symbol, also if others else ())


def _in_data(index: CodeIndex, files: Files, query: str) -> list[Place]:
    """Look for the query itself in the data files, of which only the start is indexed."""
    paths = sorted(path for path in index.survey.paths if role(path) == "data")
    lines = (next(find_text(files, [path], query, word=True), None) for path in paths)
    return [Place(*line) for line in lines if line]


def _enclosing(graph: Graph, path: str, line: int, raw: bytes) -> Definition | None:
    """Give the function or type at a line; for a comment or decorator, the one it leads to."""
    leads = raw.lstrip().startswith((b"//", b"/*", b"*", b"@"))
    near = graph.within(path, line, line + 12 * leads)
    around = [each for each in near if each.line <= line]
    if function := next((each for each in around if each.kind in CALLABLES), None):
        return function
    return next((each for each in near if each.line > line), around[-1] if around else None)


def _literal_first(files: Files, found: list[Found], query: str) -> list[Found]:
    """Put first the files that hold a phrase just as it was typed, such as an error message."""
    if len(query.split()) < 3 and (
        query.replace(" ", "").isalnum() or (found[:1] and found[0].definition)
    ):
        return found
    needle, holders = query.encode(), set()
    for each in found[:20]:
        for place, hit in enumerate(each.chunks[:3]):
            _, start, end = hit.data
            if hit.coverage > 0.99 and needle in (files.read(each.path, start, end - start) or b""):
                each.chunks.insert(0, each.chunks.pop(place))
                each.definition = None
                holders.add(each.path)
                break
    return sorted(found, key=lambda each: each.score * (-3 if each.path in holders else -1))


def _exact(services: Services, index: CodeIndex, text: str, limit: int, *, word: bool) -> Reply:
    paths: Iterable[str]
    definitions = []
    if index.built and (mark := index.catch_up(CATCH_UP_SECONDS, links=False)):
        paths = [row[0] for row in index.graph.rows("SELECT path FROM files WHERE lines")]
        definitions = index.graph.definitions(last_part(text))
        index.confirm(mark)
    else:
        paths = filter(str.isprintable, index.project.files())
    lines: list[Line] = []
    total, holders = 0, set()
    for line in find_text(Files(index.project.root), paths, text, word=word):
        total += 1
        holders.add(line.path)
        if total <= _MOST_LINES:
            lines.append(line)
    defining = {(each.path, each.line) for each in definitions}
    ranks = {path: _ORDER.index(role(path)) for path in holders}
    lines.sort(key=lambda each: (each[:2] not in defining, ranks[each.path], each))
    head = f"{counted(total, 'line')} in {counted(len(holders), 'file')}"
    if total > _MOST_LINES:
        head += f"; only {_MOST_LINES:,} are listed, so ask for something rarer"
    shown = first(services, [f"- {e.path}:{e.line} {e.snippet}" for e in lines], limit, "line")
    data = {"total": total, "files": len(holders), "hits": [each._asdict() for each in lines]}
    return Reply("\n".join([head, *shown]) if total else "No match.", data, kind="source")
