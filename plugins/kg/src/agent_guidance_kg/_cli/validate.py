"""Checks a harness's files."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_guidance import GuidanceError

from .._building.structure import step_ids
from .._config import schemas, yaml_file
from .._config.harness import MANIFEST, knowledge_path, knowledge_shape, outside_policy, problems
from .._config.host import Host
from .._config.labels import Policy
from .._config.shapes import Problem, Shape, Where
from .._connectors import running
from .._graph.mentions import bare_shas
from .._graph.model import KINDS, RELATIONS

_STEP_STATES = ("done", "in_progress", "pending", "blocked", "descoped")
_REPO_STATES = ("merged", "done", "in_progress", "pending", "not-needed")
_IDENTITY = ("same_as", "equivalent", "equals", "identify")
Entry = dict[str, Any]


def _warning(where: Where, message: str) -> Problem:
    return Problem(where, message, "warning")


class Validation:
    """The report on one harness.

    Attributes:
        files: Each with its `path`, `kind`, `ok` and `issues`.
    """

    def __init__(self, host: Host, root: Path) -> None:
        self._host, self._root = host, root
        self.files: list[Entry] = []
        self._repos: set[str] | None = None
        self._manifest = self._check(root / MANIFEST, "harness", schemas.HARNESS)
        if (root / "contracts.yaml").exists():
            self._check(root / "contracts.yaml", "contracts", schemas.CONTRACTS)
        knowledge, file = {}, knowledge_path(root, self._manifest)
        if file.exists():
            shape = knowledge_shape(self._manifest, root) if self._manifest else schemas.KNOWLEDGE
            knowledge = self._check(file, "knowledge", shape)
        if knowledge.get("ontology") and (root / knowledge["ontology"]).exists():
            self._check(root / knowledge["ontology"], "ontology", schemas.ONTOLOGY)
        for plan in _yaml_files(root / "plans", "*/*"):
            self._check(plan, "plan", schemas.PLAN)
        for binding in _yaml_files(root / (knowledge.get("bindings") or "bindings"), "**/*"):
            self._check(binding, "binding", schemas.BINDINGS)

    def _check(self, path: Path, kind: str, shape: Shape) -> Entry:
        """Report on a file, and give its content if that has the right shape."""
        parsed = yaml_file.read(path)
        found = problems(parsed, shape, decisive=kind in ("harness", "knowledge"))
        basic = schemas.KNOWLEDGE if kind == "knowledge" else shape
        sound = not parsed.fault and all(p.severity != "error" for p in basic(parsed.data, ()))
        if sound and kind != "binding":
            found += getattr(self, f"_{kind}")(parsed.data, path)
        issues = [
            {
                "path": p.key,
                "line": parsed.line(p.where),
                "message": p.message,
                "severity": p.severity,
            }
            for p in found
        ]
        ok = all(problem.severity != "error" for problem in found)
        self.files.append({"path": str(path), "kind": kind, "ok": ok, "issues": issues})
        return dict(parsed.data) if sound else {}

    def _harness(self, manifest: Entry, _: Path) -> Iterator[Problem]:
        self._repos = {self._root.name, *(repo["name"] for repo in manifest["repos"])}
        if manifest.get("knowledge_file") and not knowledge_path(self._root, manifest).exists():
            yield Problem(("knowledge_file",), f"{manifest['knowledge_file']} does not exist")

    def _knowledge(self, knowledge: Entry, _: Path) -> Iterator[Problem]:
        policy = Policy(knowledge.get("policy") or {})
        for place, source in enumerate(knowledge["sources"]):
            label = source.get("label") or {}
            yield from outside_policy(policy, label, "sources", place, "label")
            if not label.get("level"):
                yield _warning(("sources", place), f"has no level, so it is {policy.levels[-1]}")
            try:
                running.find(self._host, source["connector"], self._root)
            except GuidanceError:
                yield Problem(
                    ("sources", place, "connector"), f"unknown connector {source['connector']!r}"
                )
        if name := knowledge.get("ontology"):
            if not (self._root / name).exists():
                yield Problem(("ontology",), f"{name} does not exist")
                return
            ontology = yaml_file.read(self._root / name).data
            kinds = [
                *KINDS,
                *_names(ontology.get("node_kinds") if isinstance(ontology, dict) else []),
            ]
            for place, each in enumerate(knowledge.get("identifiers") or ()):
                if each["kind"] not in kinds:
                    yield Problem(
                        ("identifiers", place, "kind"), f"{each['kind']} is not in {name}"
                    )

    def _ontology(self, ontology: Entry, _: Path) -> Iterator[Problem]:
        for key, built_in in (("node_kinds", KINDS), ("relations", RELATIONS)):
            for place, name in enumerate(_names(ontology.get(key))):
                if name in built_in:
                    yield Problem((key, place), f"{name} is built in")
                elif name.lower() in _IDENTITY:
                    yield Problem(
                        (key, place), f"{name} would merge nodes; use same_as in a binding"
                    )

    def _contracts(self, contracts: Entry, _: Path) -> Iterator[Problem]:
        for place, seam in enumerate(contracts.get("seams") or ()):
            where, source = ("seams", place), seam.get("source")
            if not seam.get("verify") and not seam.get("verify_waiver"):
                yield _warning(where, "has neither verify nor verify_waiver")
            listed = isinstance(source, list) and all(isinstance(each, dict) for each in source)
            if source is not None and not listed:
                yield _warning((*where, "source"), "should be a list of {repo, path}")
            yield from self._undeclared((*where, "owner"), seam["owner"])
            yield from self._undeclared((*where, "consumers"), *seam.get("consumers") or ())
            places = source if isinstance(source, list) else [source]
            repos = (each["repo"] for each in places if isinstance(each, dict))
            yield from self._undeclared((*where, "source"), *repos)

    def _plan(self, plan: Entry, path: Path) -> Iterator[Problem]:
        if plan["id"] != path.stem:
            yield _warning(("id",), f"differs from the file's name, {path.stem}")
        repos, steps = plan.get("repos") or [], plan.get("steps") or []
        for place, repo in enumerate(repos):
            yield from self._entry(("repos", place), repo, _REPO_STATES, [r["repo"] for r in repos])
        ids = step_ids(steps)
        for place, step in enumerate(steps):
            where = "steps", place
            yield from self._entry(where, step, _STEP_STATES, ids)
            if step.get("status") == "done" and not step.get("evidence"):
                yield _warning(where, "is done without evidence")
            if step.get("order") is not None and step.get("id") is None:
                yield _warning((*where, "order"), "the step has an order but no id")
            for sha in bare_shas(step.get("evidence") or ""):
                yield _warning((*where, "evidence"), f"write the bare SHA {sha} as repo@{sha}")

    def _entry(
        self, where: Where, entry: Entry, states: tuple[str, ...], ids: list[str]
    ) -> Iterator[Problem]:
        yield from self._undeclared((*where, "repo"), entry.get("repo"))
        if entry.get("status") and entry["status"] not in states:
            yield _warning(
                (*where, "status"), f"{entry['status']!r} is not one of {', '.join(states)}"
            )
        for other in entry.get("depends_on") or ():
            if str(other) not in ids:
                yield _warning((*where, "depends_on"), f"{other!r} is not in this plan")

    def _undeclared(self, where: Where, *repos: object) -> Iterator[Problem]:
        for repo in repos:
            if isinstance(repo, str) and self._repos is not None and repo not in self._repos:
                yield _warning(where, f"the repo {repo!r} is not in {MANIFEST}")


def _names(entries: object) -> list[str]:
    listed = entries if isinstance(entries, list) else []
    return [str(each.get("name") if isinstance(each, dict) else each) for each in listed]


def _yaml_files(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.glob(pattern) if file.suffix.lower() in (".yaml", ".yml"))
