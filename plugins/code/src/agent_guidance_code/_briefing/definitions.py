"""Measures how well each definition of a file fits a task."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from agent_guidance_search import Table
from numpy.typing import NDArray

from .._facts import CALLABLES
from .._index.documents import DEFINITION
from .mentions import Mentions, Spot
from .model import Floats, Measures, relative
from .query import Query


class Span(NamedTuple):
    """A definition as the index holds it. The fields are those of `Symbol`."""

    name: str
    kind: str
    line: int
    end_line: int


class DefinitionScores:
    """A task compared with every definition of the project. Use it while the table is open."""

    def __init__(self, query: Query, mentions: Mentions, table: Table) -> None:
        self._query, self._mentions, self._table = query, mentions, table
        self._is_definition = table.tagged(DEFINITION)
        self._lengths = table.lengths("body")
        self._body, name, owner = (
            table.by_document(query.terms, field) for field in ("body", "name", "owner")
        )
        name_terms = np.bincount(name.row, query.everything[name.term] > 0, name.size)
        title = query.title * self._body.rarity
        title_held = np.bincount(self._body.row, title[self._body.term], self._body.size)
        self._scores = {
            "body": relative(self._body.total(query.everything)),
            "body_names": relative(self._body.total(query.names)),
            "body_code": relative(self._body.total(query.code)),
            "body_messages": relative(self._body.total(query.messages)),
            "own_name": relative(name.total(query.everything + query.pairs)),
            "name_share": name_terms / np.maximum(table.lengths("name"), 1),
            "owner": relative(owner.total(query.everything)),
            "owner_title": relative(owner.total(query.title)),
            "title_share": title_held / max(title.sum(), 1e-9),
        }

    def of_files(self) -> Measures:
        """Measure every file by its best definitions."""
        scores, starts = self._scores, self._table.starts
        kept = "body", "body_names", "body_code", "own_name", "owner"
        best = {name: scores[name] for name in kept}
        best["whole_name"] = scores["own_name"] * scores["name_share"] ** 2
        measures = {f"definition_{k}": np.maximum.reduceat(v, starts) for k, v in best.items()}
        fit = np.exp(3 * scores["body"] + scores["own_name"] + scores["owner"]) * self._lengths
        return measures | {"definition_all": np.log1p(np.add.reduceat(fit, starts)) / 8}

    def within(self, path: str) -> tuple[list[Span], Measures]:
        """Give a file's definitions in order, and their measures."""
        owned = self._table.owners == self._table.numbers[path]
        data = self._table.data(np.flatnonzero(owned & self._is_definition).tolist())
        if not data:
            return [], {}
        rows = np.array(sorted(data, key=lambda row: data[row][2]))
        spans = [Span(*data[row]) for row in rows.tolist()]
        measures = {name: scores[rows] for name, scores in self._scores.items()}
        measures["name_in_file"] = relative(measures["own_name"])
        measures["owner_in_file"] = relative(measures["owner"])
        measures["length"] = np.log1p(self._lengths[rows], dtype=np.float64) / 4
        return spans, measures | self._local(rows) | self._mentioned(path, spans) | _shapes(spans)

    def _local(self, rows: NDArray[np.int64]) -> Measures:
        """Score again, judging a term's rarity by this file's definitions alone."""
        body, query, first = self._body, self._query, rows.min()
        inside = np.flatnonzero((body.row >= first) & (body.row <= rows.max()))
        term, row, score = body.term[inside], body.row[inside] - first, body.score[inside]
        rarity = np.log1p(len(rows) / np.maximum(np.bincount(term, minlength=len(query.terms)), 1))

        def total(values: Floats, weights: Floats) -> Floats:
            sums = np.bincount(row, values * (rarity * weights)[term], rows.max() - first + 1)
            return relative(sums.astype(np.float64)[rows - first])

        repeats = score / body.rarity[term]
        return {
            "local": total(repeats, query.everything),
            "local_title": total(repeats, query.title),
            "local_terms": total(body.rarity[term], query.everything),
        }

    def _mentioned(self, path: str, spans: Sequence[Span]) -> Measures:
        mentions = self._mentions
        measures = {
            f"named_{kind}": np.sqrt([found.get((path, each.name), 0) for each in spans])
            for kind, found in mentions.names.items()
        }
        owners = [(path, each.name.rpartition(".")[0]) for each in spans]
        named = [[found.get(owner, 0) for owner in owners] for found in mentions.names.values()]
        measures["named_owner"] = np.sqrt(np.max(named, axis=0))
        measures["frame"] = _pointed_at(spans, (s for s in mentions.frames if s.path == path))
        measures["any_frame"] = np.sign(measures["frame"])
        measures["given_line"] = _pointed_at(spans, (s for s in mentions.paths if s.path == path))
        return measures


def span_at(spans: Sequence[Span], spot: Spot) -> int | None:
    """Give the place of the definition that a frame or a line points at.

    A function's name counts before the line, which may be that of another version.
    """
    named = [n for n, each in enumerate(spans) if each.name.rpartition(".")[2] == spot.function]
    around = [n for n, each in enumerate(spans) if each.line <= spot.line <= each.end_line]

    def distance(place: int) -> int:
        return max(spans[place].line - spot.line, spot.line - spans[place].end_line, 0)

    return min(named, key=distance) if named else max(around, default=None)


def _pointed_at(spans: Sequence[Span], spots: Iterable[Spot]) -> Floats:
    weights = np.zeros(len(spans))
    for spot in spots:
        if (place := span_at(spans, spot)) is not None:
            weights[place] = max(weights[place], spot.weight)
    return weights


def _shapes(spans: Sequence[Span]) -> Measures:
    """Measure what kind of definition each is, whatever the task."""
    owners = {each.name.rpartition(".")[0] for each in spans}
    shapes = {
        "lines": [np.log1p(each.end_line - each.line) / 3 for each in spans],
        "is_callable": [each.kind in CALLABLES for each in spans],
        "is_constant": [each.kind == "constant" for each in spans],
        "is_member": ["." in each.name for each in spans],
        "is_owner": [each.name in owners for each in spans],
        "is_private": [each.name.rpartition(".")[2].startswith("_") for each in spans],
    }
    return {name: np.array(values, np.float64) for name, values in shapes.items()}
