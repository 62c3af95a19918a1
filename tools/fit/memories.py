"""Fits how memories are ranked. Inputs, as `_retrieval.py` describes them: eval, skills, cache.

The stores are LoCoMo's conversations and, as technical notes with real titles, the names and
descriptions of each set of skills. Each is also searched in random parts of 10 and 100 notes. The
weights come from a grid, by NDCG@10, and each store is scored with those chosen on the others.
"""

from __future__ import annotations

import collections
import itertools
import random
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
from _retrieval import ROOT, embedded, ndcg, opened, rows, save, skill_sets
from agent_guidance_memory._ranking import Weights, ranked
from agent_guidance_memory._recall import length_boost
from agent_guidance_search import Document, Search
from agent_guidance_skills._reading.entry import parse

TARGET = ROOT / "plugins/memory/src/agent_guidance_memory/ranking.toml"
_GRID = [Weights(*p) for p in itertools.product((2, 4), (0.6, 0.75), (0, 0.3, 0.6), (0, 0.5, 1.5))]
_SIZES = 10, 100, 10_000
_QUERIES = 100


def fit(inputs: Mapping[str, str]) -> None:
    """Write the weights, and print how stores that were left out fare."""
    gains: dict[tuple[str, int], dict[Weights, float]] = collections.defaultdict(dict)
    recalls: dict[tuple[str, int], dict[Weights, float]] = collections.defaultdict(dict)
    with opened(inputs, "search") as app:
        search = app.services().get(Search)
        for name, notes, queries in _stores(inputs):
            chance = random.Random(1)
            place = {id_: n for n, id_ in enumerate(chance.sample(sorted(notes), len(notes)))}
            shard = {(i, size): f"{size} {n // size}" for i, n in place.items() for size in _SIZES}
            usable = [each for each in queries if each["relevant"] and each["relevant"][0] in notes]
            asked = chance.sample(usable, min(_QUERIES, len(usable)))
            for weights, size in itertools.product(_GRID, _SIZES):
                index = search.index(
                    "fit-notes", weights.fields, partition=name, semantic=weights.semantic
                )
                if not index.versions():
                    index.update(_documents(notes, shard))
                embedded(index)
                scores = []
                for each in asked:
                    tag = shard[each["relevant"][0], size]
                    wanted = {id_ for id_ in each["relevant"] if shard.get((id_, size)) == tag}
                    hits = ranked(index, each["query"], 30, [tag], weights).hits[:10]
                    found = [hit.id for hit in hits]
                    scores.append((ndcg(found, wanted), len(wanted & {*found}) / len(wanted)))
                means = map(statistics.mean, zip(*scores, strict=True))
                gains[name, size][weights], recalls[name, size][weights] = means

    def best(left_out: str) -> Weights:
        seen = [table for (name, _), table in gains.items() if name != left_out]
        return max(_GRID, key=lambda weights: sum(table[weights] for table in seen))

    print("NDCG@10 and recall@10, with the weights that were chosen on the other stores")
    for name, size in gains:
        chosen = best(name)
        figures = f"{gains[name, size][chosen]:.3f} {recalls[name, size][chosen]:.3f}"
        print(f"{name:>12}, up to {size:>6,}: {figures} at {attrs.astuple(chosen)}")
    save(TARGET, "memories", {"ranking": attrs.asdict(best(""))})


def _stores(
    inputs: Mapping[str, str],
) -> Iterator[tuple[str, dict[str, tuple[str, str]], list[Any]]]:
    for number, chat in enumerate(rows(Path(inputs["eval"], "memories/locomo.jsonl"))):
        notes = {note["id"]: (note["title"], note["content"]) for note in chat["memories"]}
        yield f"locomo {number}", notes, chat["queries"]
    for name, (folder, queries) in skill_sets(inputs).items():
        entries = (parse(str(path), "")[0] for path in sorted(folder.glob("**/SKILL.md")))
        yield name, {e.id: (e.id.replace("-", " "), e.description) for e in entries}, queries


def _documents(
    notes: Mapping[str, tuple[str, str]], shard: Mapping[tuple[str, int], str]
) -> Iterator[Document]:
    for id_, (title, content) in notes.items():
        yield Document(
            id_,
            {"title": title, "content": content},
            passage=f"{title}: {content}",
            tags=[shard[id_, size] for size in _SIZES],
            boost=length_boost(content),
        )
