"""Accounts for every place where a symbol's name stands.

The graph tells what the parsed code uses. A search of all text then finds the lines that the graph
does not explain, so that no gap in a parser can hide a use.
"""

from __future__ import annotations

import functools
import itertools
import operator
import re
from collections.abc import Iterable, Sequence

import attrs
from agent_guidance import Services

from .._facts import last_part
from .._index.files import is_code, role
from .._index.graph import Definition, Graph, Key, Site
from .._languages import family_of, is_file_private
from .._resolve.values import FIELD
from .._usage import Usage
from .definitions import word_of
from .kin import Kin, find_kin
from .lines import Line
from .mentions import Mentions, find_mentions
from .routes import Served, routes_of

_COMMENT = re.compile(rb"//|/\*|(?:^|\s)#\s|^\s*+(?:\*|--)\s")
_place = operator.itemgetter(0, 1)


@attrs.frozen
class SymbolUses:
    """The resolved uses of one symbol.

    Attributes:
        through: The uses of each method that it overrides or implements, which may reach it.
    """

    symbol: Definition
    kin: Kin
    resolved: list[Site]
    through: dict[Key, list[Site]]
    routes: list[Served]


@attrs.frozen
class Account:
    """All places where a name stands, apart from the definitions that were asked for.

    Attributes:
        possible: Uses that match by name alone.
        text: Lines that are no parsed code: strings, templates, settings, then comments and docs.
        other: Lines on which it is known to mean something else.
        mentions: Every line with the word, from which the others were sorted out.
        note: What could not be searched.
    """

    word: str
    symbols: list[SymbolUses]
    possible: list[Site]
    text: list[Line]
    other: list[Line]
    mentions: Mentions
    note: str


def take_account(services: Services, graph: Graph, symbols: Sequence[Definition]) -> Account:
    """Account for some symbols that share their last name."""
    word, name = word_of(*symbols[0][:2]), last_part(symbols[0].name)
    namesakes = graph.definitions(name)
    sites = graph.uses(word) if word == name else [*graph.uses(word), *graph.uses(name)]
    by_target: dict[Key, list[Site]] = {}
    for site in sites:
        by_target.setdefault((site.path, site.target), []).append(site)
    families = {family_of(each.path) for each in symbols}
    unknown = [site for site in by_target.get(("", word), ()) if site.certainty == "possible"]
    related = {path for path in {site.source for site in unknown} if family_of(path) in families}
    barred = related - {e.path for e in symbols} if _are_file_private(graph, symbols) else set()
    related -= barred
    possible = [site for site in unknown if site.source in related]
    homes: dict[str, list[str]] = {}
    for namesake in namesakes:
        homes.setdefault(namesake.name, []).append(namesake.path)
    calls = functools.cache(functools.partial(_calls, graph))
    found = []
    for symbol in symbols:
        kin, own = find_kin(graph, symbol, homes), [*by_target.get(symbol[:2], ())]
        for built in kin.built:
            of_word = calls(last_part(built[1]))
            own += of_word.get(built, []) + of_word.get(None, [])
        possible += [site for site in own if site.certainty == "possible"]
        possible += [site for twin in kin.twins for site in by_target.get(twin, ())]
        through = {base: by_target.get(base, []) for base in kin.above}
        sure = "other" if symbol.kind == FIELD else "resolved"
        resolved = [site for site in own if site.certainty == sure]
        found.append(SymbolUses(symbol, kin, resolved, through, routes_of(graph, symbol[:2])))
    asked = {each[:2] for each in symbols}
    listed = {(each.path, each.line) for each in namesakes if each[:2] in asked}
    for each in found:
        listed.update(_places(each.resolved), *map(_places, each.through.values()))
        listed.update((route.source, route.line) for route in each.routes)
    listed.update(_places(possible))
    explained = {(each.path, each.line) for each in namesakes}
    explained.update(_places(site for site in sites if site.path or site.certainty == "other"))
    explained.update(site[:2] for site in unknown if site.source in barred)
    mentions = find_mentions(services, word)
    text, other = _sort_out(
        graph, word, [e for e in mentions.lines if e[:2] not in listed], explained
    )
    unlisted = mentions.total - len(mentions.lines)
    note = f"{unlisted:,} more lines with the name were not examined. " if unlisted else ""
    return Account(word, found, possible, text, other, mentions, f"{note}{mentions.note}".strip())


def usages(services: Services, graph: Graph, symbol: Key) -> list[Usage]:
    """Give the account of one symbol, which need not exist any more, as a flat list."""
    kind = "method" if "." in symbol[1] else "function"
    account = take_account(
        services, graph, [graph.at(symbol) or Definition(*symbol, kind, 0, 0, "")]
    )
    [own] = account.symbols
    unsure = [*(site for sites in own.through.values() for site in sites), *account.possible]
    return [
        *(
            Usage(*site[:4], "resolved", site.arguments)
            for site in sorted(own.resolved, key=_place)
        ),
        *(Usage(each.source, each.line, "", "route", "resolved") for each in own.routes),
        *(Usage(*site[:4], "possible", site.arguments) for site in sorted(unsure, key=_place)),
        *(Usage(each.path, each.line, "", "text", "possible") for each in account.text),
    ]


def _calls(graph: Graph, word: str) -> dict[Key | None, list[Site]]:
    """Give the calls of a word by their target, which is None if it is unknown."""
    found: dict[Key | None, list[Site]] = {}
    for site in graph.uses(word):
        if site.role == "call" and site.certainty != "other":
            found.setdefault((site.path, site.target) if site.path else None, []).append(site)
    return found


def _are_file_private(graph: Graph, symbols: Sequence[Definition]) -> bool:
    """Whether no other file can call any overload of the symbols."""

    def private(definitions: Iterable[Definition]) -> bool:
        return all(is_file_private(each.path, each.kind, each.signature) for each in definitions)

    asked = {each[:2] for each in symbols}
    return private(symbols) and private(
        each for each in graph.definitions(last_part(symbols[0].name)) if each[:2] in asked
    )


def _places(sites: Iterable[Site]) -> Iterable[tuple[str, int]]:
    return map(_place, sites)


def _sort_out(
    graph: Graph, word: str, lines: list[Line], explained: set[tuple[str, int]]
) -> tuple[list[Line], list[Line]]:
    """Part the lines that may matter from those on which the word is something else."""
    unexplained = {line.path for line in lines if line[:2] not in explained}
    local = graph.naming_locally(word, unexplained) if unexplained else set()
    needle = word.encode()
    ranked, other = [], []
    for path, of_file in itertools.groupby(lines, operator.attrgetter("path")):
        code, late = is_code(path), role(path) in ("prose", "data")
        for line in of_file:
            before = line.raw[: max(line.raw.find(needle), 0)]
            commented = code and _COMMENT.search(before)
            quoted = not commented and any(before.count(quote) % 2 for quote in b"\"'`")
            if not quoted and (line[:2] in explained or (path in local and not commented)):
                other.append(line)
            else:
                ranked.append((bool(commented) or late, line))
    return [line for _, line in sorted(ranked)], other
