"""What the topics `relevance`, `skills` and `memories` share: data, apps and a logistic fit.

Their inputs:
    eval: A folder with `memories/locomo.jsonl` and `patterns/cosqa.jsonl`.
    skills: A folder with `sets/<name>/{skills/,queries.jsonl}` and `pool/`.
    issues: A JSON Lines file of real issues: `instance_id`, `repo`, `problem_statement`,
        `base_commit`, and `git_dir`, the git directory of its repository.
    subjects: A folder with the git directory of each repository that has a commit in
        `skills_repositories.toml`, at `<owner>+<name>/repo`.
    cache: A folder in which vectors are kept between runs.
    models: Where the built model is, if not in that folder.
    project: Where an app is opened, if not in an empty folder.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import math
import os
import shelve
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import agent_guidance_catalog
import numpy as np
from agent_guidance import App
from agent_guidance_search import Index
from agent_guidance_search._model.encoder import Model
from agent_guidance_search.testing import wait_for_indexes
from numpy.typing import NDArray

ROOT = Path(__file__).parents[2]
OFF_TOPIC = (ROOT / "tests/bench/off_topic.txt").read_text("utf-8").splitlines()
Floats = NDArray[np.float64]


def rows(path: Path | str) -> list[Any]:
    """Read a JSON Lines file."""
    return [json.loads(line) for line in Path(path).read_text("utf-8").split("\n") if line]


def skill_sets(inputs: Mapping[str, str]) -> dict[str, tuple[Path, list[Any]]]:
    """Give each set's folder of skills and its labelled queries. The catalog is one of them."""
    sets = {
        folder.name: (folder / "skills", rows(folder / "queries.jsonl"))
        for folder in sorted(Path(inputs["skills"], "sets").iterdir())
    }
    tasks = rows(ROOT / "tests/bench/catalog_tasks.jsonl")
    return sets | {"catalog": (agent_guidance_catalog.ROOT, tasks)}


@contextlib.contextmanager
def opened(inputs: Mapping[str, str], *plugins: str, **env: str) -> Iterator[App]:
    """Give an app whose indexes are ready, and which embeds no text twice across runs."""
    home = Path(inputs["cache"]).resolve()
    (project := Path(inputs.get("project", home / "project"))).mkdir(parents=True, exist_ok=True)
    env |= {"HOME": str(home / "home"), "AGENT_GUIDANCE_HOME": str(home)}
    env |= {"AGENT_GUIDANCE_SEARCH_MODELS_FOLDER": inputs.get("models", str(home / "models"))}
    modules = [importlib.import_module(f"agent_guidance_{name}.plugin") for name in plugins]
    embed = Model.query
    with shelve.open(str(home / "queries")) as known:

        def remembered(model: Model, text: str) -> Any:
            if (key := text[:2048]) not in known:
                known[key] = embed(model, text)
            return known[key]

        with (
            mock.patch.object(Model, "query", remembered),
            App(modules, env={**os.environ, **env}, cwd=project) as app,
        ):
            wait_for_indexes(app)
            yield app


def embedded(index: Index) -> Index:
    """Wait until an index has its vectors."""
    while (progress := index.progress()).done < progress.total:
        time.sleep(0.2)
    return index


def ndcg(found: Sequence[str], relevant: Collection[str]) -> float:
    """Give NDCG@10 with binary labels."""
    gains = [1 / math.log2(place + 2) for place in range(10)]
    gain = sum(each for each, id_ in zip(gains, found, strict=False) if id_ in relevant)
    return gain / sum(gains[: len(relevant)])


def logistic(features: Floats, labels: Floats, weights: Floats, ridge: float = 1e-4) -> Floats:
    """Fit a weighted logistic regression by Newton's method. The first feature is the constant."""
    weights = weights / weights.sum()
    penalty = np.diag([0.0, *[ridge] * (features.shape[1] - 1)])
    fitted = np.zeros(features.shape[1])
    for _ in range(30):
        chance = 1 / (1 + np.exp(-(features @ fitted).clip(-30, 30)))
        slope = features.T @ (weights * (chance - labels)) + penalty @ fitted
        curve = (features.T * (weights * chance * (1 - chance))) @ features + penalty
        fitted -= np.linalg.solve(curve + 1e-9 * np.eye(len(fitted)), slope)
    return fitted


def save(path: Path, topic: str, tables: Mapping[str, Mapping[str, float]]) -> None:
    """Write fitted numbers as TOML."""
    lines = [f"# Written by `nox -s fit -- {topic}`; see tools/fit/{topic}.py."]
    for name, table in tables.items():
        lines += ["", f"[{name}]", *(f"{k} = {round(float(v), 3)}" for k, v in table.items())]
    path.write_text("\n".join(lines) + "\n", "utf-8")
