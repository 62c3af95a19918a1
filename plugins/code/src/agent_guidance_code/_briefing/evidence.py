"""Picks the files that a task could land in, and measures what speaks for each.

The numbers here only shape the measures and pick the candidates. What each measure is worth is
fitted; see `model`.
"""

from __future__ import annotations

import contextlib
import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import attrs
import numpy as np
from agent_guidance_search import Index, Table, Task, TermScores
from numpy.typing import NDArray

from .._index.documents import ROLE_WEIGHTS, stem
from .._index.graph import Graph
from .._index.history import Recent
from .._index.ranking import ASKS_FOR
from .definitions import DefinitionScores
from .mentions import Mentions, find_mentions
from .model import Floats, Measures, relative
from .precedents import Precedents
from .query import Query, make_query
from .topic import measure_topic

# A rough sum picks most candidates, and some measures add their own best few.
_ROUGH = {"text": 1, "text_title": 0.5, "chunk": 0.5, "definition_body": 0.5, "stem": 0.5}
_ROUGH |= {"history_similar": 0.5, "history_tests": 1, "named_title": 1, "named_prose": 0.5}
_ROUGH |= {"path": 3, "any_frame": 2, "manifest": 5}
_CANDIDATES, _OF_ANY_ROLE, _OF_ONE_MEASURE = 40, 10, 4
_NOMINATING = "stem_title", "history_similar", "history_tests", "chunk_title"
_MATCHING_TESTS, _TEST_SHARPNESS = 10, 6
_MATCHING_A_TEST = "text", "text_title", "chunk", "chunk_title"
_ASKS_FOR_DEPENDENCY = re.compile(
    r"(?i)\b(?:add|remove|drop|update|upgrade|bump|pin|require)\w{0,3}\b.{0,60}"
    r"\b(?:dependenc(?:y|ies)|deps?|requirements?)\b(?! (?!(?:to|on|of|for|from|in|versions?)\b)\w)"
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|requirements\.(?:txt|in)|Pipfile|package\.json"
    r"|go\.mod|Cargo\.toml|Gemfile|composer\.json|pom\.xml|build\.gradle(?:\.kts)?|Package\.swift)$"
    r"|\.(?:gemspec|csproj)$"
)
_LEAST_SPREAD = 0.01
_NOT_LETTER = re.compile(r"[\W\d_]+")
_FUNCTIONS = """SELECT path, sum(end_line - line), count(*) FROM symbols JOIN files ON id = file
    WHERE kind IN ('function', 'method') AND path IN (SELECT value FROM json_each(?)) GROUP BY 1"""


@attrs.frozen
class Sources:
    """What is known of a project."""

    graph: Graph
    chunks: Index
    summaries: Index
    commits: Index
    recent: Recent


@attrs.frozen
class Evidence:
    """What speaks for each candidate file.

    Attributes:
        files: The measures of the files in `paths`.
        topic: Single measures of whether the task is about this project at all.
    """

    paths: Sequence[str]
    files: Measures
    topic: Mapping[str, float]
    definitions: DefinitionScores
    mentions: Mentions
    precedents: Precedents


@contextlib.contextmanager
def gather_evidence(task: Task, sources: Sources) -> Iterator[Evidence | None]:
    """Give the evidence, or None if no file has any. The index is locked meanwhile."""
    query = make_query(task)
    mentions = find_mentions(task, sources.graph)
    precedents = Precedents(query, sources.commits, sources.recent)
    vector = sources.summaries.embed(task.gist)
    with sources.chunks.table() as table:
        if not table.sources:
            yield None
            return
        roles = {name: table.tagged(name)[table.starts] for name in ROLE_WEIGHTS}
        standing = np.array(list(ROLE_WEIGHTS.values())) @ np.array(list(roles.values()))
        definitions = DefinitionScores(query, mentions, table)
        chunks, wholes = table.scores(query.terms, "text")
        texts = _by_text(query, chunks, wholes, table, standing)
        every = {name: _scaled(scores, standing) for name, scores in texts.items()}
        every |= _by_title(query, chunks, wholes, table) | definitions.of_files()
        every |= _by_summary(query, vector, sources, table, standing)
        every |= _by_mention(task, mentions, table)
        every["history_similar"] = _scaled(np.log1p(_spread(precedents.votes, table)), standing)
        tests = _matching_tests(texts, roles["test"], table)
        for name, votes in precedents.through_tests(tests).items():
            every[name] = np.sqrt(_spread(votes, table))
        rough = np.sum([weight * every[name] for name, weight in _ROUGH.items()], axis=0)
        if not len(chosen := _candidates(every, rough, standing)):
            yield None
            return
        paths = [table.sources[number] for number in chosen]
        files = {name: values[chosen] for name, values in every.items()}
        files |= {f"is_{name}": marks[chosen].astype(np.float64) for name, marks in roles.items()}
        files |= _by_shape(task, paths, files, sources.graph) | precedents.measure(paths)
        files["neighbours"] = _neighbours(paths, relative((rough * standing)[chosen]))
        topic = measure_topic(task, query, files, chunks, standing[table.owners])
        yield Evidence(paths, files, topic, definitions, mentions, precedents)


def _candidates(every: Measures, rough: Floats, standing: Floats) -> NDArray[np.int64]:
    def best(scores: Floats, count: int) -> list[int]:
        found = np.flatnonzero((scores > 0) & (rough > 0))
        return list(found[np.argsort(-scores[found], kind="stable")[:count]])

    chosen = best(rough * standing, _CANDIDATES) + best(rough, _OF_ANY_ROLE)
    for name in _NOMINATING:
        chosen += best(every[name] * standing, _OF_ONE_MEASURE)
    return np.array(list(dict.fromkeys(chosen)), np.int64)


def _scaled(scores: Floats, standing: Floats) -> Floats:
    """Scale scores so that about the best source file has 1. A test or a page may have more."""
    best = (scores * standing).max()
    return np.minimum(scores / best, 2) if best > 0 else scores


def _spread(values: Mapping[str, float], table: Table) -> Floats:
    """Give a value for every file, from those of some."""
    spread = np.zeros(len(table.sources))
    for path, value in values.items():
        if path in table.numbers:
            spread[table.numbers[path]] = value
    return spread


def _by_text(
    query: Query, chunks: TermScores, files: TermScores, table: Table, standing: Floats
) -> Measures:
    """Score every file by its text and its best chunk."""
    spread = np.bincount(files.term, files.score * standing[files.row], len(query.terms))
    own = files.score / np.maximum(spread, 1e-9)[files.term] * query.everything[files.term]
    return {
        "text": files.total(query.everything),
        "text_title": files.total(query.title),
        "text_opening": files.total(query.opening),
        "text_names": files.total(query.names),
        "text_messages": files.total(query.messages),
        "text_pairs": files.total(query.pairs),
        # Words that hardly any other file has.
        "text_own": np.bincount(files.row, own, files.size).astype(np.float64),
        "chunk": np.maximum.reduceat(chunks.total(query.everything), table.starts),
        "chunk_title": np.maximum.reduceat(chunks.total(query.title), table.starts),
    }


def _by_title(query: Query, chunks: TermScores, files: TermScores, table: Table) -> Measures:
    """Measure how much of the title every file holds, and its best chunk."""
    title = query.title * files.rarity
    title /= max(title.sum(), 1e-9)
    in_chunks = np.bincount(chunks.row, title[chunks.term], chunks.size).astype(float)
    return {
        "title_share": np.bincount(files.row, title[files.term], files.size).astype(float),
        "chunk_title_share": np.maximum.reduceat(in_chunks, table.starts),
    }


def _matching_tests(texts: Measures, is_test: NDArray[np.bool_], table: Table) -> dict[str, float]:
    """Give the tests whose text fits the task best, with shares that add up to 1."""
    fit = np.sum([relative(texts[name] * is_test) for name in _MATCHING_A_TEST], axis=0)
    fit **= _TEST_SHARPNESS
    best = np.argsort(-fit, kind="stable")[:_MATCHING_TESTS]
    return {table.sources[n]: float(fit[n] / fit[best].sum()) for n in best if fit[n]}


def _by_summary(
    query: Query,
    vector: NDArray[np.float32] | None,
    sources: Sources,
    table: Table,
    standing: Floats,
) -> Measures:
    """Measure every file by its path, the names that it defines, its documentation and meaning."""
    with sources.summaries.table() as summaries:
        fields = "stem", "folder", "names", "docs"
        found = {field: summaries.by_document(query.terms, field) for field in fields}
        lengths = {field: summaries.lengths(field) for field in ("stem", "folder")}
        numbers = [summaries.numbers.get(path, -1) for path in table.sources]
        rows = np.append(summaries.starts, -1)[numbers]
        meaning = np.zeros(len(summaries.owners))
        if vector is not None and (known := ~np.isnan(cosines := summaries.cosines(vector))).any():
            # Cosines all lie close together. The floor is for a project of very few files.
            spread = max(cosines[known].std(), _LEAST_SPREAD)
            meaning[known] = (cosines[known] - cosines[known].mean()) / spread / 3

    def arranged(values: Floats) -> Floats:
        in_order: Floats = np.append(values, 0.0)[rows]
        return in_order

    scores = {field: each.total(query.everything) for field, each in found.items()}
    scores["stem_title"] = found["stem"].total(query.title + query.pairs)
    scores["stem_names"] = found["stem"].total(query.names)
    scores["folder_title"] = found["folder"].total(query.title)
    measures = {name: _scaled(arranged(values), standing) for name, values in scores.items()}
    for field, length in lengths.items():
        held = np.bincount(found[field].row, minlength=len(length))
        measures[f"{field}_share"] = arranged(held / np.maximum(length, 1))
    return measures | {"meaning": arranged(meaning)}


def _by_mention(task: Task, mentions: Mentions, table: Table) -> Measures:
    """Measure every file by whether the task names it, or something in it."""

    def best(pairs: Iterable[tuple[str, float]]) -> Floats:
        return _spread(dict(sorted(pairs, key=lambda pair: pair[1])), table)

    measures = {
        "path": best((each.path, each.weight) for each in mentions.paths),
        "given_line": best((each.path, each.weight) for each in mentions.paths if each.line),
        "frame": best((each.path, each.weight) for each in mentions.frames),
    }
    measures["any_frame"] = np.sign(measures["frame"])
    for kind, found in mentions.names.items():
        sums: dict[str, float] = defaultdict(float)
        for path, _, share in {(p, n.rpartition(".")[2], s) for (p, n), s in found.items()}:
            sums[path] += share
        measures[f"named_{kind}"] = np.log1p(_spread(sums, table))
    is_asked = _ASKS_FOR_DEPENDENCY.search(task.title)
    manifests = filter(_MANIFEST.search, table.sources if is_asked else ())
    measures["manifest"] = relative(best((p, 0.5 ** p.count("/")) for p in manifests))
    return measures


def _by_shape(task: Task, paths: Sequence[str], files: Measures, graph: Graph) -> Measures:
    """Measure what kind of file each candidate is: changes go where the logic is."""
    sizes = graph.sizes(paths)
    lines = np.array([sizes.get(path, (0,))[0] for path in paths]) + 1
    functions = {row[0]: row[1:] for row in graph.rows(_FUNCTIONS, json.dumps(paths))}
    function_lines, count = np.array([functions.get(path, (0, 0)) for path in paths]).T
    letters = _NOT_LETTER.sub("", task.text.lower())
    stems = [_NOT_LETTER.sub("", stem(path).lower()) for path in paths]
    asked = [files[f"is_{role}"] for role, asks in ASKS_FOR.items() if asks.search(task.title)]
    return {
        "lines": np.log(lines) / 5,
        "function_length": np.log1p(function_lines / (count + 1)) / 2,
        "function_share": np.minimum(function_lines / lines, 1),
        "stem_spelled": np.array([min(len(s), 16) / 16 if s in letters else 0 for s in stems]),
        "role_asked": sum(asked, np.zeros(len(paths))),
    }


def _neighbours(paths: Sequence[str], rough: Floats) -> Floats:
    """Measure how well the other candidates in a file's folder fit."""
    folders = [posixpath.dirname(path) for path in paths]
    sums: Counter[str] = Counter()
    for folder, score in zip(folders, rough**3, strict=True):
        sums[folder] += score
    others: Floats = np.log1p(np.array([sums[folder] for folder in folders]) - rough**3)
    return others
