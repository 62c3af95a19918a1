"""Fits `Hit.relevance`. Inputs, as `_retrieval.py` describes them: eval, skills, issues, cache.

The examples come from stores of 1 to 10,000 documents, cut at random from each set. A labelled
answer is a positive. The negatives are the best hits for an off-topic query, for a query of another
field, and for one of the set's own queries in a small store that lacks its answer. Each set is then
scored with weights that were fitted on the others.
"""

from __future__ import annotations

import collections
import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import attrs
import numpy as np
from _retrieval import OFF_TOPIC, ROOT, embedded, logistic, opened, rows, save, skill_sets
from agent_guidance_search import Document, Index, Search, read_task
from agent_guidance_search._engine import ranking
from agent_guidance_search._engine.relevance import Overlap, relevance
from agent_guidance_skills._reading.entry import parse

TARGET = ROOT / "plugins/search/src/agent_guidance_search/_engine/relevance.toml"
SIZES = 1, 3, 10, 30, 100, 1000, 10_000
_SMALL = 30  # In a larger store, the best hit without the answer is often on the subject too.
_QUERIES, _HITS = 150, 5
# Losing an answer costs more than showing an unrelated hit.
_SHARES = {"real": 1.0, "off-topic": 0.3, "other field": 0.3, "no answer": 0.1}
_PASSING = {"hybrid": 0.08, "keywords": 0.15}  # Keywords alone tell off-topic queries less well.


class Store(NamedTuple):
    """Documents as (title, text, passage) by id, their queries, and queries of another field."""

    documents: dict[str, tuple[str, str, str]]
    queries: list[tuple[str, list[str]]]
    foreign: Sequence[str]


class Example(NamedTuple):
    """One search: its best hits, and among them the answers."""

    set: str
    size: int
    kind: str
    hits: list[Overlap]
    answers: list[Overlap]

    @property
    def source(self) -> str:
        """The sets that were made from one source are left out together."""
        return self.set.split()[0]


def fit(inputs: Mapping[str, str]) -> None:
    """Write the weights, and print how sets that were left out fare."""
    examples = collect(inputs)
    tables = {}
    for name, found in (("hybrid", examples), ("keywords", list(map(_without_model, examples)))):
        scored = []
        for left_out in sorted({each.source for each in found}):
            weights = _weights([each for each in found if each.source != left_out])
            scored += [(each, _fits(each, weights)) for each in found if each.source == left_out]
        print(f"\n{name}: % of searches with a hit that fits, by weights that never saw the set")
        report(scored)
        tables[name] = _weights(found)
    save(TARGET, "relevance", tables)


def collect(inputs: Mapping[str, str]) -> list[Example]:
    """Search every store at every size."""
    examples: list[Example] = []
    with opened(inputs, "search") as app:
        search = app.services().get(Search)
        for name, store in _stores(inputs):
            index = search.index("fit", {"title": 1, "text": 1}, partition=name, semantic=0.5)
            ids = random.Random(1).sample(sorted(store.documents), len(store.documents))
            sizes = sorted({min(size, len(ids)) for size in SIZES})
            shards = {i: {s: f"{s} {n // s}" for s in sizes} for n, i in enumerate(ids)}
            if not index.versions():
                index.update(
                    Document(i, {"title": a, "text": b}, passage=c, tags=[*shards[i].values()])
                    for i, (a, b, c) in store.documents.items()
                )
            found = _examples(embedded(index), store, shards)
            examples += [Example(name.rstrip(" 0123456789"), *each) for each in found]
    return examples


def report(scored: Sequence[tuple[Example, bool]]) -> None:
    """Print the share of searches that found something, by set and by size."""
    print(f"{'':18}", *(f"{kind:>12}" for kind in _SHARES))
    for field in ("set", "size"):
        cells = collections.defaultdict(list)
        for example, fits in scored:
            cells[getattr(example, field), example.kind].append(fits)
        for row in sorted({row for row, _ in cells}):
            shares = (cells.get((row, kind)) for kind in _SHARES)
            print(f"{row:>18}", *(f"{100 * np.mean(s):12.1f}" if s else " " * 12 for s in shares))


def _stores(inputs: Mapping[str, str]) -> Iterator[tuple[str, Store]]:
    chats = rows(Path(inputs["eval"], "memories/locomo.jsonl"))
    personal = [asked["query"] for chat in chats for asked in chat["queries"]]
    issues = [read_task(row["problem_statement"]).gist for row in rows(inputs["issues"])]
    pool = _skills(Path(inputs["skills"], "pool"))
    for name, (folder, queries) in skill_sets(inputs).items():
        labelled = [(each["query"], each["relevant"]) for each in queries]
        # Descriptions alone stand in for a project's notes, which a briefing searches by an issue.
        short = {i: ("", about, passage) for i, (about, _, passage) in _skills(folder).items()}
        yield f"{name} notes", Store(short, labelled, issues)
        documents = pool | _skills(folder)
        if name == "catalog":  # The largest store is filled up with the pool's paragraphs.
            parts = (p[:200] for _, text, _ in pool.values() for p in text.split("\n\n")[3:30])
            prose = dict.fromkeys(part for part in parts if len(part) > 60 and "```" not in part)
            filling = itertools.islice(prose, SIZES[-1] - len(documents))
            documents |= {f"part {n}": ("", part, part[:100]) for n, part in enumerate(filling)}
        yield name, Store(documents, labelled, personal)
    for number, chat in enumerate(chats):
        notes = {
            note["id"]: (note["title"], note["content"], f"{note['title']}: {note['content']}")
            for note in chat["memories"]
        }
        labelled = [(asked["query"], asked["relevant"]) for asked in chat["queries"]]
        yield f"locomo {number}", Store(notes, labelled, issues)
    pairs = rows(Path(inputs["eval"], "patterns/cosqa.jsonl"))
    snippets = {pair["code"]: ("", pair["code"], pair["code"]) for pair in pairs}
    yield "cosqa", Store(snippets, [(p["query"], [p["code"]]) for p in pairs], personal)


def _skills(folder: Path) -> dict[str, tuple[str, str, str]]:
    found = {}
    for path in sorted(folder.glob("**/SKILL.md")):
        entry, body = parse(str(path), "")
        name = entry.id.replace("-", " ")
        found[entry.id] = f"{name} {entry.description}", body, f"{name}: {entry.description}"
    return found


def _examples(
    index: Index, store: Store, shards: Mapping[str, Mapping[int, str]]
) -> Iterator[tuple[int, str, list[Overlap], list[Overlap]]]:
    chance, ids = random.Random(1), list(shards)
    real = [(query, [i for i in answers if i in shards]) for query, answers in store.queries]
    real = chance.sample(real, min(_QUERIES, len(real)))
    asked = [("real", query, answers) for query, answers in real if answers]
    asked += [("no answer", query, answers) for _, query, answers in asked]
    asked += [("off-topic", query, []) for query in OFF_TOPIC]
    asked += [("other field", query, []) for query in chance.sample(store.foreign, _QUERIES // 3)]
    for (kind, query, answers), size in itertools.product(asked, shards[ids[0]]):
        shard = shards[chance.choice(answers if kind == "real" else ids)][size]
        if kind == "no answer" and (
            size > _SMALL or any(shards[i][size] == shard for i in answers)
        ):
            continue
        with mock.patch.object(ranking, "relevance", return_value=0.0) as seen:
            hits = index.search(query, _HITS, where=[shard]).hits
        overlaps = [call.args[0] for call in seen.call_args_list]
        right = [each for each, hit in zip(overlaps, hits, strict=True) if hit.id in answers]
        yield next(each for each in SIZES if each >= size), kind, overlaps, right


def _without_model(example: Example) -> Example:
    hits, answers = (
        [attrs.evolve(each, closeness=None) for each in overlaps if each.held]
        for overlaps in (example.hits, example.answers)
    )
    return example._replace(hits=hits, answers=answers)


def _weights(examples: Sequence[Example]) -> dict[str, float]:
    """Fit with each set counting the same, and each kind of search by its share."""
    counts = collections.Counter((each.set, each.kind) for each in examples)
    points = [
        (overlap.features(), each.kind == "real", _SHARES[each.kind] / counts[each.set, each.kind])
        for each in examples
        for overlap in (each.answers[:1] if each.kind == "real" else each.hits[:1])
    ]
    features, labels, shares = zip(*points, strict=True)
    matrix = np.array([list(each.values()) for each in features])
    fitted = logistic(matrix, np.array(labels, float), np.array(shares))
    weights = dict(zip(features[0], fitted.tolist(), strict=True))
    # Move the constant until `FITS` lets the wanted share of off-topic queries through.
    off_topic = [each for each in examples if each.kind == "off-topic"]
    best = [
        max((fitted @ list(hit.features().values()) for hit in each.hits), default=-99)
        for each in off_topic
    ]
    passing = _PASSING["hybrid" if "closeness" in weights else "keywords"]
    worths = [1 / counts[each.set, each.kind] for each in off_topic]
    edge = np.quantile(np.array(best), 1 - passing, weights=worths, method="inverted_cdf")
    weights["constant"] += math.log(Search.FITS / (1 - Search.FITS)) - float(edge)
    return weights


def _fits(example: Example, weights: Mapping[str, float]) -> bool:
    return any(relevance(each, weights) >= Search.FITS for each in example.hits)
