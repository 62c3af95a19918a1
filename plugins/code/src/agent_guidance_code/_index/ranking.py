"""Ranks the files for the operation `search`, by their text, their names and their standing."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

import attrs
from agent_guidance_search import Hit, Index, terms

from .._facts import TYPES
from .documents import DEFINITION, ROLE_WEIGHTS, stem
from .files import role
from .graph import Definition, Graph

ASKS_FOR = {
    "test": re.compile(r"(?i)\b(?:tests?|specs?)\b|\btest_"),
    "prose": re.compile(r"(?i)\b(?:docs?|documentation|readme|changelog|release notes?)\b"),
    "aside": re.compile(r"(?i)\b(?:examples?|benchmarks?)\b"),
}
_WORD = re.compile(r"[\w$]+(?:(?:\.|::|#)[\w$]+)*")
_CODE_LIKE = re.compile(r"[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\w_|_\w|\w(?:\.|::|#)\w")
_PATH = re.compile(r"(?<![\w./-])[\w./-]*\w\.[A-Za-z]{1,5}\b(?!\.\w)")
_CLOSE = 0.5
_CHUNKS = 80
_FILES = 40
_MOST_NAMES = 8
# A file's best chunk scores up to 1. These are added to that.
_FURTHER_CHUNK = 0.12
_WHOLE_FILE = 0.6
_FILE_NAME = 0.5
_PATH_GIVEN = 2.0
_DEFINES_QUERY, _DEFINES_IDENTIFIER, _DEFINES_WORD = 2.0, 0.5, 0.3
# Long files, and those that many import, are more often the answer than BM25 allows.
_USUAL_LINES, _LENGTH_POWER, _IMPORTERS_POWER = 300, 0.14, 0.07


@attrs.define
class FileMatch:
    """A file that matches.

    Attributes:
        chunks: Its matching chunks, best first.
        definition: Its definition of a name in the query.
    """

    path: str
    score: float = 0.0
    chunks: list[Hit] = attrs.field(factory=list)
    definition: Definition | None = None


def rank(query: str, graph: Graph, chunks: Index, files: Index, limit: int) -> list[FileMatch]:
    """Give the matching files, best first; at least `limit` of them if there are so many."""
    asked = {name: 0.9 for name, asks in ASKS_FOR.items() if asks.search(query)}
    roles = ROLE_WEIGHTS | asked
    boosts = {name: weight / ROLE_WEIGHTS[name] for name, weight in asked.items()}
    found: dict[str, FileMatch] = {}

    def credit(path: str, score: float) -> FileMatch:
        each = found.get(path) or found.setdefault(path, FileMatch(path))
        each.score += score
        return each

    hits = chunks.search(query, max(_CHUNKS, 4 * limit), without=[DEFINITION], boosts=boosts).hits
    for hit in hits:
        each = credit(hit.source, 0)
        share = _FURTHER_CHUNK / 2 ** (len(each.chunks) - 1) if each.chunks else 1
        each.score += share * hit.score / hits[0].score
        each.chunks.append(hit)
    wholes = files.search(query, max(_FILES, limit), boosts=boosts).hits
    for hit in wholes:
        # By meaning alone some file is always nearest, however far.
        if hit.source in found or hit.matched or hit.relevance >= _CLOSE:
            credit(hit.source, _WHOLE_FILE * hit.score / wholes[0].score)
    for definition, weight in _definitions(query, graph):
        each = credit(definition.path, weight * roles[role(definition.path)])
        each.definition = each.definition or definition
    for word in _PATH.findall(query[:2_000])[:_MOST_NAMES]:
        paths = graph.ending(word.removeprefix("./"))
        for path in paths:
            credit(path, _PATH_GIVEN / len(paths) ** 0.5)
    return _by_standing(found, query, graph, roles)


def rank_definitions(name: str, graph: Graph) -> list[FileMatch]:
    """Give the files that define a name, best first, without the search indexes."""
    found = {
        each.path: FileMatch(each.path, weight * ROLE_WEIGHTS[role(each.path)], definition=each)
        for each, weight in _definitions(name, graph)
    }
    # A public name often only wraps a private one.
    for each in (each for mark in "_$" for each in graph.definitions(mark + name)):
        score = _DEFINES_WORD * ROLE_WEIGHTS[role(each.path)]
        found.setdefault(each.path, FileMatch(each.path, score, definition=each))
    return _by_standing(found, name, graph, ROLE_WEIGHTS) if found else []


def _by_standing(
    found: Mapping[str, FileMatch], query: str, graph: Graph, roles: Mapping[str, float]
) -> list[FileMatch]:
    """Favour the files that the query names, that many import and that are long; then sort."""
    words = frozenset(terms(query[:2_000]))
    for path, (lines, importers) in graph.sizes(found).items():
        each, kind = found[path], role(path)
        share = _named(words, stem(path))
        each.score += _FILE_NAME * share * roles[kind]
        each.score *= (1 + importers) ** _IMPORTERS_POWER
        if kind == "source":
            each.score *= (lines / _USUAL_LINES + 0.1) ** _LENGTH_POWER
    return sorted(found.values(), key=lambda each: (-each.score, each.path))


def _named(words: frozenset[str], name: str) -> float:
    """Give the share of the file's name that the query holds."""
    # The terms of a name of several parts end with the whole.
    parts = terms(name)
    if len(parts) > 2 and parts[-1] in words:
        return 1.0
    parts = parts[:-1] if len(parts) > 2 else parts
    return (sum(_holds(words, part) for part in parts) / len(parts)) ** 2 if parts else 0.0


def _holds(words: frozenset[str], part: str) -> bool:
    """Whether a word is the part, or one of them abbreviates the other."""
    alike = (word for word in words if word[:3] == part[:3])
    return any(word.startswith(part) or part.startswith(word) for word in alike)


def _definitions(query: str, graph: Graph) -> Iterable[tuple[Definition, float]]:
    """Give each file's definition of the names in a query, weighed by how telling that is."""
    words = list(dict.fromkeys(_WORD.findall(query[:2_000])))
    alone = len(words) == 1
    names = [
        (word, _DEFINES_IDENTIFIER if _CODE_LIKE.search(word) else _DEFINES_WORD)
        for place, word in enumerate(words)
        if _CODE_LIKE.search(word)
        or f"{word}(" in query
        or f"`{word}`" in query
        or (place and word[0].isupper())
    ]
    for word, weight in [(words[0], _DEFINES_QUERY)] if alone else names[:_MOST_NAMES]:
        parts = re.split(r"\.|::|#", word)
        every = graph.definitions(parts[-1], any_case=alone)
        exact = [each for each in every if f".{each.name}".endswith("." + ".".join(parts[-2:]))]
        best = _best_of_each_file(exact or every)
        for each in best:
            standing = 1.0 if each.kind in TYPES else 0.5 if each.kind == "constant" else 0.8
            yield each, weight * standing * (1 if exact else 0.4) / len(best) ** 0.5


def _best_of_each_file(definitions: Sequence[Definition]) -> list[Definition]:
    ordered = sorted(definitions, key=lambda each: (each.kind in TYPES, each.end_line - each.line))
    return list({each.path: each for each in ordered}.values())
