"""Fits how skills are ranked, and when a briefing offers one.

Inputs, as `_retrieval.py` describes them: skills, issues, subjects, cache. Run it after
`relevance`. With `ranking=keep`, only the offer is fitted. With `unlabelled=FILE`, the offers for
real tasks that are not labelled as on topic are written there, to be read.

The ranking's two weights come from a grid, and each set is scored with those chosen on the others.

The offer is a logistic model. It should say yes to the skills labelled for each set's tasks. It
should say no to off-topic requests, and to what the catalog has for real issues, their titles and
commit subjects, apart from the pairs in `skills_on_topic.json`. Those are model-labelled: a skill
is on topic if the task is about the subject that it teaches. A set's tasks belong to no project, so
each is asked with the vocabulary of a real one; else any word of a project would seem to say no.

Its figures are cross-validated, with real tasks split by repository and the others by skill. Last
come those of the held-out repositories, and of every second of the catalog's short tasks.
"""

from __future__ import annotations

import collections
import itertools
import json
import math
import statistics
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np
from _real_tasks import on_topic, with_issues, with_subjects
from _retrieval import OFF_TOPIC, ROOT, logistic, ndcg, opened, rows, save, skill_sets
from agent_guidance_search import Task, read_task
from agent_guidance_skills import Library
from agent_guidance_skills._briefing.candidates import Candidate, candidates
from agent_guidance_skills._briefing.offer import choose, form_of
from agent_guidance_skills._briefing.vocabulary import Vocabulary, vocabulary
from agent_guidance_skills._library.fitted import fitted
from agent_guidance_stack import Stack

TARGET = ROOT / "plugins/skills/src/agent_guidance_skills/_library/fitted.toml"
_PLUGINS = "search", "stack", "skills"
_MODES = {"hybrid": {}, "keywords": {"AGENT_GUIDANCE_SEARCH_MODEL": "none"}}
_GRID = list(itertools.product((0.4, 0.7, 1.0), (0.3, 0.35, 0.4, 0.5)))
# What one task of each kind is worth in the fit.
_WORTH = {"catalog": 3, "short": 1, "addy": 1, "skillsbench": 0.3, "off-topic": 1}
_WORTH |= {"issue": 2, "title": 1, "subject": 1}
# Each of these thresholds is as high as keeps a share of one kind of the catalog's tasks.
_RECALL = {
    "phrase_threshold": ("short", 0.87),
    "sentence_threshold": ("catalog", 0.86),
    "own_threshold": ("catalog", 0.92),
}
_FOR_REPORTS = 0.9  # The chance of being on topic that an offer for a report needs.
_FOLDS = 5


@attrs.frozen
class Example:
    """A task in a project, with its candidates. `group` keeps like examples in one fold."""

    kind: str
    group: str
    task: Task
    relevant: Sequence[str]
    setting: Setting
    held_out: bool = False
    id: str = ""
    candidates: Sequence[Candidate] = ()


class Setting(NamedTuple):
    """What the offer knows of a project."""

    stack: Stack
    vocabulary: Vocabulary


Offers = list[tuple[Example, list[str]]]


def fit(inputs: Mapping[str, str]) -> None:
    """Write the numbers, and print figures from data that they never saw."""
    if inputs.get("ranking") != "keep":
        fitted()["ranking"] = _ranking(inputs)
    tables, unlabelled = {"ranking": fitted()["ranking"]}, set()
    for mode, examples in collect(inputs).items():
        seen = [each for each in examples if not each.held_out]
        tables[mode] = _weights(seen)
        held_out = [(each, _offered(each, tables[mode])) for each in examples if each.held_out]
        for label, offers in (("cross-validated", cross_validated(seen)), ("held out", held_out)):
            print(f"\nOffers, {mode}, {label}:")
            report(offers)
            unlabelled |= {
                json.dumps([each.group, each.id, each.task.title, skill])
                for each, skills in offers
                for skill in skills
                if each.id and skill not in each.relevant
            }
    if "unlabelled" in inputs:
        Path(inputs["unlabelled"]).write_text("\n".join(sorted(unlabelled)) + "\n", "utf-8")
    save(TARGET, "skills", tables)


def _ranking(inputs: Mapping[str, str]) -> dict[str, float]:
    """Choose the weights of the description and the model, alone and among the pool."""
    scores: dict[str, dict[tuple[float, float], float]] = collections.defaultdict(dict)
    for (name, (folder, queries)), pooled in itertools.product(skill_sets(inputs).items(), (0, 1)):
        env = {"AGENT_GUIDANCE_ROOT": str(Path(inputs["skills"], "pool") if pooled else folder)}
        env["AGENT_GUIDANCE_SKILLS_FOLDERS"] = str(folder)
        with opened(inputs, *_PLUGINS, **env) as app:
            for point in _GRID:
                fitted()["ranking"] = dict(zip(("description", "semantic"), point, strict=True))
                library = app.services().get(Library)
                found = (library.rank(each["query"], 10, kind="skill").found for each in queries)
                scores[f"{name} among the pool" if pooled else name][point] = statistics.mean(
                    ndcg([match.entry.id for match in matches], each["relevant"])
                    for matches, each in zip(found, queries, strict=True)
                )

    def best(left_out: str) -> tuple[float, float]:
        seen = [table for name, table in scores.items() if name.split()[0] != left_out]
        return max(_GRID, key=lambda point: sum(table[point] for table in seen))

    print("NDCG@10, with the weights that were chosen on the other sets; and on all")
    for name, table in scores.items():
        point = best(name.split()[0])
        print(f"{name:>28} {table[point]:.3f} at {point}; {table[best('')]:.3f}")
    return dict(zip(("description", "semantic"), best(""), strict=True))


def cross_validated(examples: Sequence[Example]) -> Offers:
    """Give each example with the skills offered by weights that never saw its group."""
    offered = []
    for fold in range(_FOLDS):
        inside = [zlib.crc32(each.group.encode()) % _FOLDS == fold for each in examples]
        weights = _weights([e for e, held in zip(examples, inside, strict=True) if not held])
        offered += [(e, _offered(e, weights)) for e in itertools.compress(examples, inside)]
    return offered


def report(offered: Offers) -> None:
    """Print how often each kind of task gets a skill, and how often a right one."""
    rows = collections.defaultdict(list)
    for each, ids in offered:
        is_split = each.kind in ("title", "subject")
        for row in (each.kind, *([f"{each.kind} ({form_of(each.task)})"] if is_split else [])):
            rows[row].append((set(ids), set(each.relevant)))
    for row, own in sorted(rows.items()):
        right, given = sum(len(a & b) for a, b in own), sum(len(ids) for ids, _ in own)
        print(
            f"{row:>20}: of {len(own):4}, {statistics.mean(bool(ids) for ids, _ in own):6.1%} get a"
            f" skill, {statistics.mean(bool(a & b) for a, b in own):6.1%} a labelled one;"
            f" {right} of {given} offers are labelled ({right / (given or 1):.0%})"
        )


def _offered(example: Example, weights: Mapping[str, float]) -> list[str]:
    return [match.entry.id for match in choose(example.task, example.candidates, weights)[:3]]


def _weights(examples: Sequence[Example]) -> dict[str, float]:
    """Fit the model, and then set its thresholds."""
    pairs = [(each, candidate) for each in examples for candidate in each.candidates]
    matrix = np.array([list(candidate.features.values()) for _, candidate in pairs])
    labels = np.array([candidate.match.entry.id in each.relevant for each, candidate in pairs])
    worths = np.array([_WORTH[each.kind] for each, _ in pairs], float)
    solved = logistic(matrix, labels.astype(float), worths, ridge=5e-5)
    odds = matrix @ solved
    weights = dict(zip(pairs[0][1].features, solved.tolist(), strict=True))
    best: dict[int, float] = collections.defaultdict(lambda: -99.0)
    for (each, _), value in itertools.compress(zip(pairs, odds, strict=True), labels):
        best[id(each)] = max(best[id(each)], value)
    for name, (kind, recall) in _RECALL.items():
        found = [best[id(each)] for each in examples if each.kind == kind]
        weights[name] = float(np.quantile(found, 1 - recall))
    return weights | {"report_threshold": math.log(_FOR_REPORTS / (1 - _FOR_REPORTS))}


def collect(inputs: Mapping[str, str]) -> dict[str, list[Example]]:
    """Find every task's candidates, with the model and without."""
    found: dict[str, list[Example]] = {mode: [] for mode in _MODES}
    real = list(_real_examples(inputs))
    projects = {e.group: e.setting for e in real if e.kind == "subject" and not e.held_out}
    settings = [Setting(Stack(), each.vocabulary) for each in projects.values()]

    def written(kind: str, query: str, relevant: Sequence[str], held_out: bool = False) -> Example:
        setting = settings[zlib.crc32(query.encode()) % len(settings)]
        group = min(relevant, default=query)
        return Example(kind, group, read_task(query), relevant, setting, held_out)

    for name, (folder, queries) in skill_sets(inputs).items():
        asked = [written(name, each["query"], each["relevant"]) for each in queries]
        if name == "catalog":
            asked += [*real, *(written("off-topic", text, []) for text in OFF_TOPIC)]
            for number, each in enumerate(rows(ROOT / "tests/bench/catalog_short_tasks.jsonl")):
                asked.append(written("short", each["query"], each["relevant"], number % 2 == 1))
        for mode, env in _MODES.items():
            with opened(inputs, *_PLUGINS, AGENT_GUIDANCE_ROOT=str(folder), **env) as app:
                library = app.services().get(Library)
                for each in asked:
                    likely, _ = candidates(library, *each.setting, each.task)
                    found[mode].append(attrs.evolve(each, candidates=likely))
    return found


def _real_examples(inputs: Mapping[str, str]) -> Iterator[Example]:
    """Give each issue, its title alone, and each commit subject."""
    for repository in (
        *with_issues(rows(inputs["issues"])),
        *with_subjects(Path(inputs["subjects"])),
    ):
        checkout = repository.checkout(Path(inputs["cache"], "checkouts").resolve())
        with opened({**inputs, "project": str(checkout)}, "stack") as app:
            setting = Setting(app.services().get(Stack), vocabulary(app.services()))
        for kind, id_, text in repository.asked():
            where = setting, repository.held_out, id_
            yield Example(kind, repository.name, read_task(text), on_topic(id_), *where)
