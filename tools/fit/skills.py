"""Fits how skills are ranked, and when a briefing offers one.

Inputs, as `_retrieval.py` describes them: skills, issues, cache. Run it after `relevance`.

The ranking's two weights come from a grid, and each set is scored with those chosen on the others.
The offer is a logistic model. It should say yes to the skills labelled for each set's tasks, and no
to off-topic requests and to what the catalog has for real issues and for their titles alone, apart
from the pairs in `skills_on_topic.json`. Those are model-labelled: a skill is on topic if the issue
is about the subject that it teaches. Its figures are cross-validated, with issues split by
repository and the catalog's tasks by skill.
"""

from __future__ import annotations

import collections
import itertools
import json
import statistics
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _retrieval import OFF_TOPIC, ROOT, logistic, ndcg, opened, rows, save, skill_sets
from agent_guidance_search import Task, read_task
from agent_guidance_skills import Library
from agent_guidance_skills._briefing.candidates import Candidate, candidates
from agent_guidance_skills._briefing.offer import choose, is_report
from agent_guidance_skills._library.fitted import fitted
from agent_guidance_stack import Framework, Stack, language_named, mentioned

TARGET = ROOT / "plugins/skills/src/agent_guidance_skills/_library/fitted.toml"
_PLUGINS = "search", "stack", "skills"
_MODES = {"hybrid": {}, "keywords": {"AGENT_GUIDANCE_SEARCH_MODEL": "none"}}
_GRID = list(itertools.product((0.4, 0.7, 1.0), (0.3, 0.35, 0.4, 0.5)))
_SHARES = {"catalog": 1, "addy": 0.3, "skillsbench": 0.1, "issue": 2, "title": 1, "off-topic": 0.3}
_RECALL = {"threshold": 0.87, "own_threshold": 0.92}
_PRECISION = 0.93  # Of the offers for long reports.
_FOLDS = 5


class Example(NamedTuple):
    """A task with its candidates. `group` keeps like examples in one fold."""

    kind: str
    id: str
    group: str
    task: Task
    candidates: list[Candidate]
    relevant: Sequence[str] = ()


def fit(inputs: Mapping[str, str]) -> None:
    """Write the numbers, and print figures from data that they never saw."""
    tables = {"ranking": _ranking(inputs)}
    fitted()["ranking"] = tables["ranking"]
    for mode, examples in collect(inputs).items():
        print(f"\nOffers, {mode}:")
        report(cross_validated(examples))
        tables[mode] = _weights(examples)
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


def cross_validated(examples: Sequence[Example]) -> list[tuple[Example, list[str]]]:
    """Give each example with the skills offered by weights that never saw its group."""
    offered = []
    for fold in range(_FOLDS):
        inside = [zlib.crc32(each.group.encode()) % _FOLDS == fold for each in examples]
        weights = _weights([e for e, held in zip(examples, inside, strict=True) if not held])
        offered += [(e, _offered(e, weights)) for e in itertools.compress(examples, inside)]
    return offered


def report(offered: Sequence[tuple[Example, list[str]]]) -> None:
    """Print how often each kind of task gets a skill, and how often a right one."""
    for kind in _SHARES:
        own = [(set(ids), set(each.relevant)) for each, ids in offered if each.kind == kind]
        right, given = sum(len(a & b) for a, b in own), sum(len(ids) for ids, _ in own)
        print(
            f"{kind:>12}: {statistics.mean(bool(ids) for ids, _ in own):6.1%} get a skill,"
            f" {statistics.mean(bool(a & b) for a, b in own):6.1%} a labelled one;"
            f" {right} of {given} offers are labelled"
        )


def _offered(example: Example, weights: Mapping[str, float]) -> list[str]:
    return [match.entry.id for match in choose(example.task, example.candidates, weights)[:3]]


def _weights(examples: Sequence[Example]) -> dict[str, float]:
    """Fit the model; then set the thresholds by the wanted recall, or for reports precision."""
    counts = collections.Counter(each.kind for each in examples)
    pairs = [(each, candidate) for each in examples for candidate in each.candidates]
    matrix = np.array([list(candidate.features.values()) for _, candidate in pairs])
    labels = np.array([candidate.match.entry.id in each.relevant for each, candidate in pairs])
    shares = np.array([_SHARES[each.kind] / counts[each.kind] for each, _ in pairs])
    solved = logistic(matrix, labels.astype(float), shares)
    best = {id(each): -99.0 for each in examples if each.kind == "catalog"}
    for (each, _), odds in itertools.compress(zip(pairs, matrix @ solved, strict=True), labels):
        if id(each) in best:
            best[id(each)] = max(best[id(each)], odds)
    weights = dict(zip(pairs[0][1].features, solved.tolist(), strict=True))
    weights |= {k: float(np.quantile([*best.values()], 1 - v)) for k, v in _RECALL.items()}
    reports = np.array([each.kind == "issue" and is_report(each.task) for each, _ in pairs])
    order = np.argsort(-(odds := matrix[reports] @ solved))
    precision = np.cumsum(labels[reports][order]) / np.arange(1, len(order) + 1)
    lowest = odds[order][np.flatnonzero(precision >= _PRECISION).max(initial=0)]
    return weights | {"report_threshold": max(float(lowest), weights["threshold"])}


def collect(inputs: Mapping[str, str]) -> dict[str, list[Example]]:
    """Find every task's candidates, with the model and without."""
    found: dict[str, list[Example]] = {mode: [] for mode in _MODES}
    labels = json.loads(Path(__file__).with_name("skills_on_topic.json").read_bytes())
    for mode, (name, (folder, queries)) in itertools.product(_MODES, skill_sets(inputs).items()):
        asked = [
            (name, "", min(each["relevant"]), each["query"], Stack(), each["relevant"])
            for each in queries
        ]
        if name == "catalog":
            asked += [("off-topic", "", text, text, Stack(), []) for text in OFF_TOPIC]
            for row in rows(inputs["issues"]):
                text, where = row["problem_statement"], (row["instance_id"], row["repo"])
                on_topic = [skill for skill, issues in labels.items() if where[0] in issues]
                asked.append(("issue", *where, text, _stack(row), on_topic))
                asked.append(("title", *where, read_task(text).title, _stack(row), on_topic))
        with opened(inputs, *_PLUGINS, AGENT_GUIDANCE_ROOT=str(folder), **_MODES[mode]) as app:
            library = app.services().get(Library)
            for kind, id_, group, text, stack, relevant in asked:
                likely, _ = candidates(library, stack, task := read_task(text))
                found[mode].append(Example(kind, id_, group, task, likely, relevant))
    return found


def _stack(issue: Mapping[str, str]) -> Stack:
    """Stand in for the repository's stack: the languages of the fix, and what it is called."""
    languages = {language_named(Path(file).suffix[1:]) for file in issue["files"]} - {""}
    names = mentioned(issue["repo"].partition("/")[2])
    return Stack(tuple(sorted(languages)), tuple(map(Framework, sorted(names))))
