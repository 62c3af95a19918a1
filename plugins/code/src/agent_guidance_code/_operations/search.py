"""The operations `search` and `references`."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence

import attrs
from agent_guidance import Reply, Services, counted
from agent_guidance_search import rank as rank_texts
from agent_guidance_search import terms

from .._facts import CALLABLES, last_part
from .._index.documents import ROLE_WEIGHTS
from .._index.files import Files, role, scan_order
from .._index.graph import Definition, Graph
from .._index.index import CodeIndex, open_index, search_indexes
from .._index.ranking import FileMatch, rank, rank_definitions
from .._index.text import unfit
from .definitions import CATCH_UP_SECONDS
from .lines import Line, best_line, snippets, stems
from .mentions import MAX_LINES, find_mentions, find_unranked, find_users
from .replies import first, required
from .routes import find_routes, names_route

FIRST_BUILD_SECONDS = 1.2
SCANNED_FILES = 400
_ALWAYS_SCANNED = 100
_PATH_WEIGHT = 5
_SCAN_SECONDS = 0.5
_USERS = 5
_UNRANKED_HITS = 3
_ROUTES = 5
_ORDER = ("source", "aside", "test", "other", "prose", "data")
_NAME = re.compile(r"[\w$]++(?:(?:\.|::|#)[\w$]++)*+")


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
        return attrs.asdict(self, recurse=False) | {"symbol": self.symbol and self.symbol.name}


def search(services: Services, query: str, limit: int) -> Reply:
    """Rank files by a query; text in quotes is looked for exactly."""
    query, index = required(query), open_index(services)
    quoted = len(query) > 2 and query[0] == query[-1] and query[0] in "\"'`"
    if (quoted and query[0] not in query[1:-1]) or not terms(query):
        return _exact(services, query[1:-1] if quoted else query, limit, word=False)
    patience = CATCH_UP_SECONDS if index.built else FIRST_BUILD_SECONDS
    if mark := index.catch_up(patience, links=False, impatient=True):
        places, note = _by_name(services, index, query, limit) or _ranked(
            services, index, query, limit
        )
        if names_route(query) and not index.catch_up(patience):
            note = f"{note} Routes were not looked at: {index.state}.".strip()
        elif handlers := _handlers(index, query):
            handled = {each.path for each in handlers}
            places = [*handlers, *(each for each in places if each.path not in handled)][:limit]
        index.confirm(mark)
    else:
        places, note = scanned(services, query, time.monotonic() + _SCAN_SECONDS)
        places = places[:limit]
    lines = [*map(str, places)] or ["No match."]
    data = {"hits": [each.data() for each in places], "note": note}
    return Reply("\n".join([*lines, note]).strip(), data, kind="source")


def references(services: Services, query: str, limit: int) -> Reply:
    """List the lines that hold a whole word."""
    return _exact(services, required(query), limit, word=True)


def _handlers(index: CodeIndex, query: str) -> list[Place]:
    """Answer a query that names a route, such as `POST /orders`, with what handles it."""
    places = []
    for route in find_routes(index.graph, query)[:_ROUTES]:
        declared = f"handles {route.label}"
        if handler := index.graph.at(route.handler):
            text = f"{handler.signature} {declared}, declared at {route.source}:{route.line}"
            places.append(
                Place(handler.path, handler.line, text, 1, handler._replace(signature=text))
            )
        else:
            places.append(Place(route.source, route.line, declared, 1))
    return places


def _by_name(
    services: Services, index: CodeIndex, query: str, limit: int
) -> tuple[list[Place], str] | None:
    """Answer an identifier that the project's source defines: its definitions, then some users."""
    if not _is_identifier(query):
        return None
    word = re.split(r"[.:#]", query)[-1]
    found = rank_definitions(query, index.graph)
    defined = [(each, each.definition) for each in found if each.definition]
    asked = f".{re.sub('::|#', '.', query)}"
    if not any(f".{d.name}".endswith(asked) and role(d.path) == "source" for _, d in defined):
        return None
    places = [Place(d.path, d.line, d.signature, round(e.score, 3), d) for e, d in defined][:limit]
    room = min(limit - len(places), _USERS)
    users = find_users(services, word, room + 1, {each.path for each in found})
    places += _places(users[:room], word)
    more = len(found) > limit or len(users) > room
    return places, f"More files hold {word}: `references` lists every line." if more else ""


def _ranked(
    services: Services, index: CodeIndex, query: str, limit: int
) -> tuple[list[Place], str]:
    graph, files = index.graph, Files(index.project.root)
    # The model has nothing to add to a name that the project defines.
    is_name = bool(_NAME.fullmatch(query) and graph.declaring(re.split(r"[.:#]", query)[-1]))
    found = rank(query, graph, *search_indexes(services, meaning=not is_name), limit)
    found = _literal_first(files, found, query)
    places = locate(graph, files, found[:limit], query)
    note = f"The best {limit} files; raise limit for weaker matches." if len(found) > limit else ""
    covered = is_name or any(hit.coverage > 0.99 for each in found[:limit] for hit in each.chunks)
    if covered and len(found) >= limit:
        return places, note
    lines, unsearched = find_unranked(services, query, _UNRANKED_HITS if places else limit)
    exact = {place.path: place for place in _places(lines, query)}
    if not covered:
        places = [*exact.values(), *(place for place in places if place.path not in exact)]
    else:
        # A data file may have matched by a word near its start, and hold the query further on.
        places = [*(exact.pop(place.path, place) for place in places), *exact.values()]
    if not places:
        return [], unsearched
    if not covered and not lines and _is_identifier(query):
        whole = find_mentions(services, re.split(r"[.:#]", query)[-1])
        if not whole.total:
            note = f"No file holds {query}; these match parts of it. {whole.note}".strip()
    return places[:limit], note


def _is_identifier(query: str) -> bool:
    """A plain word, such as `session`, may as well be a topic."""
    return (
        bool(_NAME.fullmatch(query))
        and query.isascii()
        and not (query.isalnum() and query.islower())
    )


def scanned(services: Services, query: str, deadline: float) -> tuple[list[Place], str]:
    """Answer without the index, from the files most likely to matter, with a note that says so."""
    index, wanted = open_index(services), stems(query)
    paths, files = index.listing().files, Files(index.project.root)
    words = [each.decode() for each in wanted]

    def order(path: str) -> tuple[int, int, int, str]:
        tier, depth = scan_order(path)
        return tier, -sum(word in path.lower() for word in words), depth, path

    read: list[str] = []
    counts, sizes = [], []
    for path in sorted(filter(str.isprintable, paths), key=order)[:SCANNED_FILES]:
        if len(read) >= _ALWAYS_SCANNED and time.monotonic() > deadline:
            break
        content = files.read(path) or b""
        text = b"" if unfit(content) else content.lower()
        read.append(path)
        sizes.append(len(text))
        in_path = {word: _PATH_WEIGHT for word in words if word in path.lower()}
        counts.append({word: text.count(word.encode()) + in_path.get(word, 0) for word in words})
    scores = {read[each.place]: each.score for each in rank_texts(words, counts, sizes)}
    best = sorted(scores, key=lambda path: -scores[path] * ROLE_WEIGHTS[role(path)])[:30]
    lines = [best_line(path, files.read(path) or b"", wanted) for path in best]
    note = f"From a scan of {len(read):,} of {counted(len(paths), 'file')}: {index.state}."
    return _places(lines), note


def _places(lines: Sequence[Line], around: str = "") -> list[Place]:
    texts = snippets(lines, around)
    return [Place(each.path, each.line, text) for each, text in zip(lines, texts, strict=True)]


def locate(graph: Graph, files: Files, found: Sequence[FileMatch], query: str) -> list[Place]:
    """Pick the line to show of each file."""
    wanted = stems(query)
    spots = [list(_spots(files, each, query, wanted)) for each in found]
    texts = snippets([best for best, *_ in spots], query)
    places = []
    for each, lines, shown in zip(found, spots, texts, strict=True):
        line, text, symbol = lines[0].line, shown, each.definition
        if symbol:
            line, text = symbol.line, symbol.signature
        else:
            symbol = _enclosing(graph, each.path, line, text)
        inside = range(symbol.line, symbol.end_line + 1) if symbol else [line]
        also = sorted({spot.line for spot in lines if each.chunks and spot.line not in inside})
        places.append(Place(each.path, line, text, round(each.score, 3), symbol, tuple(also)))
    return places


def _spots(files: Files, found: FileMatch, query: str, wanted: Sequence[bytes]) -> Iterator[Line]:
    """Give the best line of each of a file's best chunks."""
    chunks = [hit.data for hit in found.chunks[:3] if hit.score > 0.7 * found.chunks[0].score]
    chunks, needle = chunks or [(1, 0, 20_000)], query.encode()
    content = files.read(found.path, size=max(end for *_, end in chunks)) or b""
    for _, start, end in chunks:
        exact = content.find(needle, start, end) >= 0
        yield best_line(found.path, content, [needle.lower()] if exact else wanted, start, end)


def _enclosing(graph: Graph, path: str, line: int, text: str) -> Definition | None:
    """Give the function or type at a line; for a comment or decorator, the one it leads to."""
    leads = text.startswith(("//", "/*", "*", "@"))
    near = graph.within(path, line, line + 12 if leads else line)
    around = [each for each in near if each.line <= line]
    if function := next((each for each in around if each.kind in CALLABLES), None):
        return function
    return next((each for each in near if each.line > line), around[-1] if around else None)


def _literal_first(files: Files, found: list[FileMatch], query: str) -> list[FileMatch]:
    """Put first the files that hold a phrase just as it was typed, such as an error message."""
    if len(query.split()) < 3 and (
        query.replace(" ", "").isalnum() or (found[:1] and found[0].definition)
    ):
        return found
    needle, holders = query.encode(), set()
    for each in found[:20]:
        for place, hit in enumerate(each.chunks[:3]):
            _, start, end = hit.data
            if hit.coverage > 0.99 and needle in (files.read(each.path, size=end) or b"")[start:]:
                each.chunks.insert(0, each.chunks.pop(place))
                each.definition = None
                holders.add(each.path)
                break
    return sorted(found, key=lambda each: each.score * (-3 if each.path in holders else -1))


def _exact(services: Services, text: str, limit: int, *, word: bool) -> Reply:
    index, definitions = open_index(services), []
    # The index only speeds this up and puts definitions first, so it is not worth a long wait.
    if index.built and (mark := index.catch_up(FIRST_BUILD_SECONDS, links=False, impatient=True)):
        definitions = index.graph.definitions(last_part(text))
        index.confirm(mark)
    found = find_mentions(services, text, word=word)
    defining = {(each.path, each.line) for each in definitions}
    ranks = {path: _ORDER.index(role(path)) for path in {line.path for line in found.lines}}
    lines = sorted(found.lines, key=lambda each: (each[:2] not in defining, ranks[each.path]))
    hits = [
        {"path": line.path, "line": line.line, "snippet": snippet}
        for line, snippet in zip(lines, snippets(lines, text), strict=True)
    ]
    head = f"{counted(found.total, 'line')} in {counted(found.files, 'file')}"
    if found.total > MAX_LINES:
        head += f"; only {MAX_LINES:,} are listed, so ask for something rarer"
    listed = [f"- {hit['path']}:{hit['line']} {hit['snippet']}" for hit in hits]
    # The note comes first, where paging cannot cut it off.
    said = [head if hits else "No match.", found.note, *first(services, listed, limit, "line")]
    data = {"total": found.total, "files": found.files, "hits": hits, "note": found.note}
    return Reply("\n".join(filter(None, said)), data, kind="source")
