"""Finds the definitions that a query names, in a graph that is up to date."""

from __future__ import annotations

import contextlib
import difflib
import posixpath
import re
import time
from collections.abc import Iterator

from agent_guidance import GuidanceError, Services

from .._facts import DEFAULT, last_part
from .._index.graph import Definition, Graph
from .._index.index import open_index
from .._languages import language_of
from .._resolve.values import FIELD

CATCH_UP_SECONDS = 20.0
_SEPARATOR = re.compile(r"::|(?<=\w)#|->|\\")


@contextlib.contextmanager
def complete_graph(services: Services, seconds: float = CATCH_UP_SECONDS) -> Iterator[Graph]:
    """Hold the graph still once it is up to date. Totals from part of one would be false."""
    index, deadline = open_index(services), time.monotonic() + seconds
    while mark := index.catch_up(deadline - time.monotonic()):
        with index.graph.database.read():
            if index.graph.mark == mark:
                yield index.graph
                return
    raise GuidanceError(
        "INDEXING", f"Try again shortly: {index.state}. `references` works meanwhile."
    )


def dotted(query: str) -> str:
    """Write `Cart::total()` and the like as `Cart.total`."""
    return _SEPARATOR.sub(".", query.removesuffix("()"))


def names(symbol: str, asked: str) -> bool:
    """Whether a plain or partly qualified name stands for a symbol."""
    return f".{symbol}".endswith(f".{dotted(asked)}")


def split_query(query: str, path: str = "") -> tuple[str, str]:
    """Give the name and the path of a query, which may have the form `path::name`."""
    head, separator, rest = query.partition("::")
    if separator and (language_of(head) or "/" in head):
        path, query = head, rest
    return query, posixpath.normpath(path.replace("\\", "/")) if path else ""


def word_of(path: str, name: str) -> str:
    """Give the word by which a symbol is known. A default export is known by its file's name."""
    if name != DEFAULT:
        return last_part(name)
    folder, file = posixpath.split(path)
    stem = file.partition(".")[0]
    return posixpath.basename(folder) or stem if stem == "index" else stem


def matching_definitions(graph: Graph, query: str, path: str = "") -> list[Definition]:
    """Give every definition that a query names, with each overload."""
    query, path = split_query(query, path)
    word = last_part(dotted(query))

    def here(every: list[Definition]) -> list[Definition]:
        exact = [each for each in every if each.path == path]
        return exact or [each for each in every if not path or f"/{each.path}".endswith(f"/{path}")]

    named = here(graph.definitions(word))
    found = [each for each in named if path and each.name == query]
    found = found or [each for each in named if names(each.name, query)]
    found = found or [each for each in named if _in_module(each, query)]
    if found:
        return found
    defaults = here(
        [
            each
            for each in graph.definitions(DEFAULT)
            if each.name == DEFAULT and each.kind != "method"
        ]
    )
    return [
        e
        for e in defaults
        if word_of(e.path, e.name) == query or f"/{e.path}".endswith(f"/{query}")
    ]


def matching_fields(graph: Graph, query: str, path: str = "") -> list[Definition]:
    """Give the fields that a query names. They are no symbols, so only their uses know of them."""
    query, path = split_query(query, path)
    sites = graph.uses(last_part(dotted(query)))
    fields = {(site.path, site.target) for site in sites if site.path and site.certainty == "other"}
    found = []
    for at, name in sorted(fields):
        if names(name, query) and f"/{at}".endswith(f"/{path}".rstrip("/")):
            owner = graph.at((at, name.rpartition(".")[0]))
            line, end = (owner.line, owner.end_line) if owner else (1, 1)
            found.append(Definition(at, name, FIELD, line, end, "a field or variable"))
    return found


def find_definitions(graph: Graph, query: str, path: str = "") -> list[Definition]:
    """Give the first definition of each symbol that a query names, or raise `NOT_FOUND`."""
    if not (found := matching_definitions(graph, query, path)):
        raise GuidanceError(
            "NOT_FOUND", f"{not_found(graph, query, path)} `references` finds any word."
        )
    return firsts(found)


def firsts(definitions: list[Definition]) -> list[Definition]:
    """Keep the first of each symbol's overloads."""
    return sorted({each[:2]: each for each in reversed(definitions)}.values())


def not_found(graph: Graph, query: str, path: str) -> str:
    """Say that a name has no definition, and suggest others."""
    query, path = split_query(query, path)
    word = last_part(dotted(query))
    elsewhere = [f"{each.path}::{each.name}" for each in graph.definitions(word)[:5]]
    similar = elsewhere or difflib.get_close_matches(word[:100], graph.words(word[:2]), 5, 0.5)
    hint = f" Suggestions, not matches: {', '.join(similar)}." if similar else ""
    where = f" in {path}" if path else ""
    return f"No definition of '{query[:200]}'{where}.{hint}"


def _in_module(definition: Definition, query: str) -> bool:
    """Match `shop.cart.total`, and `shop.total` where a package passes the name on."""
    parts, own = dotted(query).split("."), definition.name.split(".")
    folders = iter(posixpath.splitext(definition.path)[0].split("/"))
    qualifiers = [part for part in parts[: -len(own)] if part != "crate"]
    return parts[-len(own) :] == own and all(part in folders for part in qualifiers)
