"""Fits the weights by which the briefing ranks files and definitions.

Inputs:
    issues: A folder with `issues.jsonl`. Each row has `instance_id`, `repo`, `problem_statement`,
        `base_commit`, `patch`, `files` (the source files that it changed) and `git_dir`.
    models: The folder of the built embedding model, to save downloading it.
    work: A folder to keep the measured examples in, so that a second run only fits. Empty it
        when a measure changes. It also gets `without-<repository>.json`, weights that never saw
        that repository, for `tests/bench/bench_issues.py`.

The commits that followed the issues are examples too, so that short tasks are fitted as well.
"""

from __future__ import annotations

import json
import os
import pickle
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np
from _changes import Example, later_commits, read_issues, snapshots
from _softmax import Choice, fit_choices, fit_yes_or_no
from agent_guidance import App, Project, Services
from agent_guidance_code import plugin as code
from agent_guidance_code._briefing.definitions import Span
from agent_guidance_code._briefing.evidence import Sources, gather_evidence
from agent_guidance_code._briefing.landing import SURE
from agent_guidance_code._briefing.model import WEIGHTS, Floats, Measures, Model, Weighed
from agent_guidance_code._index.history import open_history
from agent_guidance_code._index.index import open_index, search_indexes
from agent_guidance_search import plugin as search
from agent_guidance_search import read_task
from agent_guidance_search.testing import wait_for_indexes

OFF_TOPIC = Path(__file__).with_name("off_topic.txt").read_text("utf-8").splitlines()
_SNAPSHOT_DAYS, _COMMITS_A_SNAPSHOT, _OFF_TOPIC_A_SNAPSHOT = 200, 20, 12
_WORTH = {"issue": 1.0, "message": 0.3, "subject": 0.2}
# Many commits change only docs or settings. Few of the tasks that agents are given do.
_NOT_SOURCE_WORTH = 0.3
# A repository with more issues than this counts no more for it.
_MOST_ISSUES = 100
_FILES_PENALTY, _DEFINITIONS_PENALTY, _TOPIC_PENALTY = 0.05, 0.04, 0.001
# Leaving a real task without code is worse than giving an off-topic request some.
_REAL_TASK_WORTH = 4.0


@attrs.frozen
class Measured:
    """An example, with the measures of its candidate files and which of them were changed.

    Attributes:
        kind: As in `Example`, or `off topic`.
        definitions: The same for the definitions of each changed file.
    """

    repository: str
    kind: str
    topic: Mapping[str, float]
    files: Measures
    changed: Floats
    definitions: Sequence[tuple[Measures, Floats]]


def fit(inputs: Mapping[str, str]) -> None:
    """Measure the examples, report on each repository left out in turn, and write the weights."""
    if "issues" not in inputs:
        raise SystemExit(__doc__)
    issues = read_issues(Path(inputs["issues"], "issues.jsonl"))
    work = Path(inputs.get("work") or tempfile.mkdtemp()).resolve()
    work.mkdir(parents=True, exist_ok=True)
    env = dict(os.environ) | dict.fromkeys(("HOME", "AGENT_GUIDANCE_HOME"), str(work / "home"))
    env["AGENT_GUIDANCE_SEARCH_MODELS_FOLDER"] = os.path.abspath(
        inputs.get("models", work / "models")
    )
    examples: list[Measured] = []
    for name, (folder, own) in issues.items():
        if not (kept := work / f"{name}.pickle").exists():
            kept.write_bytes(pickle.dumps(list(_measure_repository(name, folder, own, env))))
        examples += pickle.loads(kept.read_bytes())
    results = []
    for name in issues:
        model = fit_model([each for each in examples if each.repository != name])
        write(model, work / f"without-{name}.json")
        results += [(each, model) for each in examples if each.repository == name]
    report(results)
    write(fit_model(examples), WEIGHTS)


def _measure_repository(
    name: str, folder: Path, issues: Sequence[Example], env: Mapping[str, str]
) -> Iterator[Measured]:
    """Walk a repository's commits in order, so that its index only ever has to catch up.

    Embedding takes as long as all the rest, so only the commit with most issues has the model.
    The weights must do without it too: it may be off, or still at work.
    """
    groups = list(snapshots(folder, issues, _SNAPSHOT_DAYS))
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        subprocess.run(["git", "clone", "-qsn", folder, tree], check=True)
        for number, group in enumerate(groups):
            start = group[0].commit
            print(f"{name} at {start[:10]}: {len(group)} issues", flush=True)
            subprocess.run(
                ["git", "checkout", "-qf", start], cwd=tree, capture_output=True, check=False
            )
            examples = [*group, *later_commits(folder, start, _COMMITS_A_SNAPSHOT)]
            requests = random.Random(f"{name} {number}").sample(OFF_TOPIC, _OFF_TOPIC_A_SNAPSHOT)
            examples += [Example("", "off topic", text, start, {}) for text in requests]
            model = {} if group is max(groups, key=len) else {"AGENT_GUIDANCE_SEARCH_MODEL": "none"}
            with App([code, search], env={**env, **model}, cwd=tree) as app:
                wait_for_indexes(app)
                sources = _sources(Services(app, app.caller, Project.at(tree)))
                yield from (measure(name, each, sources) for each in examples)


def _sources(services: Services) -> Sources:
    history = open_history(services)
    graph = open_index(services).graph
    return Sources(graph, *search_indexes(services), history.index, history.recent)


def measure(name: str, example: Example, sources: Sources) -> Measured:
    """Take the measures that a briefing for the example would."""
    with gather_evidence(read_task(example.text), sources) as evidence:
        if not evidence:
            return Measured(name, example.kind, {}, {}, np.zeros(0), [])
        definitions = []
        for path in example.lines.keys() & set(evidence.paths):
            spans, measures = evidence.definitions.within(path)
            if (changed := _changed(spans, example.lines[path])).any():
                definitions.append((measures, changed))
    changed = np.array([path in example.lines for path in evidence.paths], np.float64)
    return Measured(name, example.kind, evidence.topic, evidence.files, changed, definitions)


def _changed(spans: Sequence[Span], lines: Sequence[float]) -> Floats:
    """Mark the innermost definition around each changed line."""
    changed = np.zeros(len(spans))
    for line in lines:
        changed[[n for n, each in enumerate(spans) if each.line <= line <= each.end_line][-1:]] = 1
    return changed


def fit_model(examples: Sequence[Measured]) -> Model:
    """Fit all the weights."""
    issues = Counter(each.repository for each in examples if each.kind == "issue")
    files, definitions = [], []
    for each in examples:
        if each.changed.any():
            worth = _WORTH[each.kind]
            if each.kind == "issue":
                worth *= min(1, _MOST_ISSUES / issues[each.repository])
            elif not each.changed @ each.files["is_source"]:
                worth *= _NOT_SOURCE_WORTH
            files.append(Choice(each.files, each.changed, worth))
            share = worth / max(len(each.definitions), 1)
            definitions += [Choice(*pair, share) for pair in each.definitions]
    with_history = [name for name in files[0].measures if name != "meaning"]
    alone = [name for name in files[0].measures if not name.startswith("history_")]
    asked = [each for each in examples if each.topic]
    is_real = np.array([each.kind != "off topic" for each in asked])
    worths = np.where(is_real, _REAL_TASK_WORTH / is_real.sum(), 1 / (~is_real).sum())
    return Model(
        files=fit_choices(files, with_history, _FILES_PENALTY),
        files_alone=fit_choices(files, alone, _FILES_PENALTY),
        definitions=fit_choices(definitions, list(definitions[0].measures), _DEFINITIONS_PENALTY),
        topic=fit_yes_or_no([each.topic for each in asked], is_real, worths, _TOPIC_PENALTY),
    )


def report(results: Sequence[tuple[Measured, Model]]) -> None:
    """Print how each kind of example fares under weights that never saw its repository."""
    print("kind       count  given code  file@1  file@5  no history@5  sure  right when sure")
    for kind in (*_WORTH, "off topic"):
        rows = [_outcome(each, model) for each, model in results if each.kind == kind]
        given, first, five, alone, sure = np.array(rows, np.float64).T
        right = first[sure > 0].mean() if sure.any() else 0
        shares = given.mean(), first.mean(), five.mean(), alone.mean(), sure.mean(), right
        print(f"{kind:10} {len(rows):5}", *(f"{each:9.1%}" for each in shares))


def _outcome(example: Measured, model: Model) -> tuple[bool, ...]:
    if not example.topic or not model.is_on_topic(example.topic):
        return (False,) * 5
    weighed = Weighed(example.files, model.files)
    order, alone = weighed.order(), Weighed(example.files, model.files_alone).order()
    found = (example.changed[each].any() for each in (order[:1], order[:5], alone[:5]))
    return True, *map(bool, found), weighed.chance(order[0]) >= SURE


def write(model: Model, file: Path) -> None:
    """Save weights as the plugin reads them."""
    file.write_text(json.dumps(attrs.asdict(model), indent=1) + "\n", "utf-8")
