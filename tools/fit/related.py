"""Fits the weights by which tests, and files that are usually changed too, are ranked.

Inputs:
    clones: A folder of git repositories with their history. Keep others for the benchmark.
    work: Optional. A folder to keep the measured examples in, so that a second run only fits.
        Empty it when a measure changes.

Each real commit is an example. For tests, its source changes are given and its test files are the
answer; half as much weight goes to the same example with one symbol and the subject, as a
briefing has it.
For companions, one of its files is held back. Figures come from leaving out each repository.
"""

from __future__ import annotations

import json
import math
import os
import pickle
import random
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from _changes import git
from _softmax import Choice, fit_choices, fit_yes_or_no
from agent_guidance import App, Project, Services
from agent_guidance_check._change import parse_change, tree_contents
from agent_guidance_code import Code, Commit, Edit
from agent_guidance_code import plugin as code
from agent_guidance_code._index.files import is_code, is_test
from agent_guidance_code._index.history import Recent, open_history
from agent_guidance_code._index.index import open_index, search_indexes
from agent_guidance_code._related.companions import measure_companions
from agent_guidance_code._related.suite import suite_of
from agent_guidance_code._related.tests import Evidence
from agent_guidance_code._related.weights import WEIGHTS, weigh
from agent_guidance_search import plugin as search

_COMMITS, _COMMITS_AN_INDEX, _MOST_FILES, _MOST_SOURCES = 480, 60, 20, 5
_MOST_TEST_EXAMPLES = 20
_TESTS_PENALTY, _COMPANIONS_PENALTY = 0.06, 0.0002
_WORTH = {"tests": 1.0, "briefing": 0.5}


class Example(NamedTuple):
    """Candidate files with their measures, and which of them the commit changed.

    Attributes:
        kind: `tests`, `briefing`, `held back`, or `complete` for a commit that lacks nothing.
    """

    repository: str
    kind: str
    measures: Sequence[Mapping[str, float]]
    right: Sequence[bool]


def fit(inputs: Mapping[str, str]) -> None:
    """Measure the examples, print the figures, and write the weights."""
    examples: list[Example] = []
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(inputs.get("work", scratch))
        for folder in sorted(Path(inputs["clones"]).iterdir()):
            if not (kept := work / f"{folder.name}.pickle").exists():
                kept.write_bytes(pickle.dumps([tuple(each) for each in _measure(folder)]))
                print(f"measured {folder.name}", flush=True)
            examples += map(Example._make, pickle.loads(kept.read_bytes()))
    _report(examples)
    weights = {"tests": _fit_tests(examples), "companions": _fit_companions(examples)}
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n", "utf-8")


def _measure(folder: Path) -> Iterator[Example]:
    """Walk the latest commits in order. One index serves a stretch of them."""
    ids = git(folder, "rev-list", f"-{_COMMITS}", "--no-merges", "--min-parents=1", "HEAD").split()
    commits = list(Code.read_commits(folder, reversed(ids), walk=False, messages=True))
    with tempfile.TemporaryDirectory() as scratch:
        tree, home = Path(scratch, "tree"), str(Path(scratch, "home"))
        subprocess.run(["git", "clone", "-qsn", folder, tree], check=True)
        env = {"HOME": home, "AGENT_GUIDANCE_HOME": home, "AGENT_GUIDANCE_SEARCH_MODEL": "none"}
        for start in range(0, len(commits), _COMMITS_AN_INDEX):
            stretch = commits[start : start + _COMMITS_AN_INDEX]
            git(tree, "checkout", "-qf", f"{stretch[0].id}^")
            with App([code, search], env={**os.environ, **env}, cwd=tree) as app:
                services = Services(app, app.caller, Project.at(tree))
                yield from _measure_stretch(folder.name, stretch, services)


def _measure_stretch(name: str, stretch: Sequence[Commit], services: Services) -> Iterator[Example]:
    services.get(Code).indexed(3_600).wait_for_history(3_600)
    index, project = open_index(services), services.get(Project)
    index.catch_up(3_600, whole=True)
    earlier, suite, files = open_history(services).recent.commits, suite_of(index), index.listing()
    chunks, _ = search_indexes(services, meaning=False)
    room = _MOST_TEST_EXAMPLES
    for commit in (each for each in stretch if 0 < len(each.paths) <= _MOST_FILES):
        earlier = [each for each in earlier if each.id != commit.id]
        recent, paths = _recent(earlier), commit.paths
        earlier = [commit, *earlier]
        found = list(measure_companions(paths, recent, files.files))
        yield Example(name, "complete", [each for _, each in found], [False] * len(found))
        if len(paths) > 1 and (present := [path for path in paths if path in files.files]):
            held = random.Random(commit.id).choice(present)
            found = list(measure_companions(set(paths) - {held}, recent, files.files))
            yield Example(
                name, "held back", [m for _, m in found], [e.path == held for e, _ in found]
            )
        sources = [path for path in paths if is_code(path) and not is_test(path)]
        if room and 0 < len(sources) <= _MOST_SOURCES and suite.paths & set(paths):
            room -= 1
            contents = tree_contents(project, f"{commit.id}^", commit.id)
            contents = {path: each for path, each in contents.items() if not is_test(path)}
            change = parse_change(project, services.get(Code), contents)
            edits = [each.edit for each in change.files.values()]
            main = max(edits, key=lambda each: len(each.text), default=Edit(""))
            for kind, given in (
                ("tests", edits),
                ("briefing", [Edit(main.path, main.names[:1], commit.subject)]),
            ):
                tests = Evidence(given, index, chunks, recent).measures
                yield Example(name, kind, list(tests.values()), [test in paths for test in tests])


def _recent(commits: Sequence[Commit]) -> Recent:
    touching: dict[str, list[int]] = {}
    for place, commit in enumerate(commits):
        for path in commit.paths:
            touching.setdefault(path, []).append(place)
    return Recent(commits, touching)


def _names(examples: Sequence[Example]) -> list[str]:
    return sorted({name for each in examples for measures in each.measures for name in measures})


def _fit_tests(examples: Sequence[Example]) -> dict[str, float]:
    usable = [each for each in examples if each.kind in _WORTH and any(each.right)]
    names = _names(usable)
    choices = [
        Choice(
            {name: np.array([m.get(name, 0.0) for m in each.measures]) for name in names},
            np.array(each.right, np.float64),
            _WORTH[each.kind],
        )
        for each in usable
    ]
    return fit_choices(choices, names, _TESTS_PENALTY)


def _fit_companions(examples: Sequence[Example]) -> dict[str, float]:
    usable = [each for each in examples if each.kind == "held back"]
    absent = dict.fromkeys(_names(usable), 0.0)
    rows = [absent | dict(measures) for each in usable for measures in each.measures]
    answers = np.array([right for each in usable for right in each.right])
    return fit_yes_or_no(rows, answers, np.full(len(rows), 1 / len(rows)), _COMPANIONS_PENALTY)


def _report(examples: Sequence[Example]) -> None:
    """Print figures for each fold of repositories, by weights that were fitted on the others."""
    repositories = sorted({each.repository for each in examples})
    scored: dict[str, list[list[tuple[float, bool]]]] = {}
    for fold in (repositories[start::3] for start in range(3)):
        others = [each for each in examples if each.repository not in fold]
        tests, companions = _fit_tests(others), _fit_companions(others)
        for each in (each for each in examples if each.repository in fold):
            weights = tests if each.kind in _WORTH else companions
            scores = [weigh(measures, weights) for measures in each.measures]
            ranked = sorted(zip(scores, each.right, strict=True), key=lambda pair: -pair[0])
            scored.setdefault(each.kind, []).append(ranked)
            if each.kind == "tests":
                scored.setdefault(f"tests of {each.repository}", []).append(ranked)
    for kind, lists in sorted(scored.items()):
        if kind.startswith(tuple(_WORTH)):
            first, five = (np.mean([any(r for _, r in each[:k]) for each in lists]) for k in (1, 5))
            print(f"{kind}: {len(lists)} commits, first {first:.0%}, in five {five:.0%}")
    for least in (0.3, 0.4, 0.5, 0.6):
        bar = math.log(least / (1 - least))
        named = [right for each in scored["held back"] for score, right in each if score >= bar]
        noise = np.mean([bool(each) and each[0][0] >= bar for each in scored["complete"]])
        print(
            f"companions from {least}: {sum(named) / len(scored['held back']):.0%} named, "
            f"{np.mean(named):.0%} right; {noise:.0%} of complete commits get one"
        )
