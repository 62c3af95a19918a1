"""A project's configuration: its harness files, or the defaults of a plain repository."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_guidance import GuidanceError, real_path

from ..protocol import digest
from . import schemas
from .labels import Label, Policy, Sink
from .shapes import Problem, Shape

if TYPE_CHECKING:
    from . import yaml_file

MANIFEST = "harness.yaml"
KNOWLEDGE = "knowledge.yaml"
Source = Mapping[str, Any]


class Harness:
    """What harness.yaml and knowledge.yaml say.

    Attributes:
        plain: There are no such files; these are the defaults for one repository.
        warnings: Those of the knowledge file, where a misspelt `exclude` would matter.
    """

    def __init__(
        self, root: Path, manifest: dict[str, Any], knowledge: dict[str, Any], plain: bool = False
    ) -> None:
        self.root, self.manifest, self.knowledge, self.plain = root, manifest, knowledge, plain
        self.warnings: list[str] = []
        self.project: str = knowledge["project"]
        self.policy = Policy(knowledge.get("policy") or {})
        self.sources: dict[str, Source] = {source["id"]: source for source in knowledge["sources"]}

    @classmethod
    def load(cls, root: Path) -> Harness:
        """Read a harness, or raise `INVALID_CONFIG` with the file, line and key of each fault."""
        manifest = cls.read_manifest(root)
        path = knowledge_path(root, manifest)
        if not path.exists():
            raise GuidanceError(
                "INVALID_CONFIG", f"{path} is missing. Run `agent-guidance harness init`."
            )
        knowledge, warnings = _checked(path, knowledge_shape(manifest, root))
        harness = cls(root, manifest, knowledge)
        harness.warnings = warnings
        return harness

    @staticmethod
    def read_manifest(root: Path) -> dict[str, Any]:
        """Read harness.yaml alone."""
        return _checked(root / MANIFEST, schemas.HARNESS)[0]

    @classmethod
    def for_repository(cls, root: Path, project: str = "") -> Harness:
        """Give the defaults: committed code and documents, at the level `internal`.

        Args:
            project: The name of its graph, such as `shop-1a2b3c4d`; by default made from the path.
        """
        project = project or f"{slug(root.name)}-{digest(os.fsencode(root).hex())[-8:]}"
        name = project.rpartition("-")[0]
        source = {"id": name, "connector": "git", "repo": name, "refresh": "1h"}
        source_label = {"label": {"level": "internal", "integrity": "U"}}
        manifest = {"name": name, "workspace": ".", "repos": [{"name": name, "path": "."}]}
        return cls(root, manifest, {"project": project, "sources": [source | source_label]}, True)

    @functools.cached_property
    def identifiers(self) -> list[tuple[str, re.Pattern[str]]]:
        """The kind and pattern of each identifier."""
        written = self.knowledge.get("identifiers") or ()
        return [(each["kind"], re.compile(each["pattern"])) for each in written]

    def label(self, source: str, own: Mapping[str, Any], sink: Sink) -> Label | None:
        """Give the label of a source's item, or None if the sink may not see it."""
        if source not in self.sources or own.get("audience"):
            return None
        label = self.policy.label(self.sources[source].get("label") or {}, own)
        return label if sink.sees(label) else None

    def source_label(self, source: str) -> Label:
        """Give the label of a source, which each of its items has at least."""
        return self.policy.label(self.sources[source].get("label") or {}, {})

    def folder(self, source: Source) -> Path | None:
        """Give the folder that a built-in connector reads."""
        if source["connector"] == "harness":
            return self.root
        if source["connector"] != "git":
            return None
        return git_folder(self.root, self.manifest, source)

    def repo_name(self, source: Source) -> str | None:
        """Give the repository that a source's paths are in, if it has one."""
        folder = self.folder(source)
        return source.get("repo") or (folder.name if folder else None)


def slug(name: str) -> str:
    """Make a project's name out of any text."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "project"


def declared_repo(manifest: Mapping[str, Any], name: str | None) -> Mapping[str, Any]:
    """Give a repository's entry in harness.yaml, or an empty one."""
    return next((repo for repo in manifest.get("repos", ()) if repo["name"] == name), {})


def git_folder(root: Path, manifest: Mapping[str, Any], source: Source) -> Path:
    """Give the checkout that a git source reads."""
    name = source.get("repo")
    if not name:
        return real_path(root / os.path.expanduser(source.get("path") or "."))
    repo = declared_repo(manifest, name)
    if not repo:
        return root
    workspace = root / os.path.expanduser(manifest.get("workspace") or "..")
    return real_path(workspace / os.path.expanduser(repo.get("path") or name))


def knowledge_path(root: Path, manifest: Mapping[str, Any]) -> Path:
    """Give the knowledge file, which may not exist."""
    return root / str(manifest.get("knowledge_file") or KNOWLEDGE)


def knowledge_shape(manifest: Mapping[str, Any], root: Path) -> Shape:
    """Give the check of everything that must hold before a project can be used."""
    repos = {root.name, *(repo["name"] for repo in manifest["repos"])}

    def check(knowledge: Any, where: tuple[str | int, ...]) -> Iterator[Problem]:
        found = list(schemas.KNOWLEDGE(knowledge, where))
        yield from found
        if all(problem.severity == "warning" for problem in found):
            yield from _source_faults(knowledge["sources"], repos)
            yield from _policy_faults(knowledge.get("policy") or {})
            for number, identifier in enumerate(knowledge.get("identifiers") or ()):
                try:
                    re.compile(identifier["pattern"])
                except (re.error, RecursionError, OverflowError) as error:
                    yield Problem(("identifiers", number, "pattern"), f"bad regex: {error}")

    return check


def problems(parsed: yaml_file.Parsed, shape: Shape, *, decisive: bool) -> list[Problem]:
    """Check a file. In a `decisive` one, a repeated key could lower a label, so it is an error."""
    if parsed.fault:
        return [parsed.fault[0]]
    twice = (Problem(w, "stands twice", "error" if decisive else "warning") for w in parsed.repeats)
    return [*twice, *shape(parsed.data, ())]


def locate(path: object, parsed: yaml_file.Parsed, problem: Problem) -> str:
    """Write a problem with its file, line and key."""
    parts = f"{path}:{parsed.line(problem.where)}", problem.key, problem.message
    return ": ".join(filter(None, parts))


def _checked(path: Path, shape: Shape) -> tuple[dict[str, Any], list[str]]:
    from . import yaml_file  # A plain repository needs no YAML parser.

    parsed = yaml_file.read(path)
    found = problems(parsed, shape, decisive=True)
    if errors := [each for each in found if each.severity == "error"]:
        lines = [locate(path, parsed, error) for error in errors[:10]]
        raise GuidanceError("INVALID_CONFIG", "\n".join(lines))
    return dict(parsed.data), [locate(path, parsed, warning) for warning in found[:10]]


def _source_faults(sources: list[Source], repos: set[str]) -> Iterator[Problem]:
    ids = set()
    for number, source in enumerate(sources):
        where = "sources", number
        if source["id"] in ids:
            yield Problem((*where, "id"), f"duplicate source id {source['id']!r}")
        ids.add(source["id"])
        if source["connector"] == "exec" and not source.get("command"):
            yield Problem((*where, "command"), "an exec source needs a command")
        if source["connector"] == "git":
            if not source.get("repo") and not source.get("path"):
                yield Problem((*where, "repo"), "a git source needs repo or path")
            elif source.get("repo") and source["repo"] not in repos:
                yield Problem((*where, "repo"), f"{source['repo']!r} is not in {MANIFEST}")


def _policy_faults(written: Mapping[str, Any]) -> Iterator[Problem]:
    policy, ids = Policy(written), set()
    for key, names in (("levels", policy.levels), ("locations", policy.locations)):
        if len(set(names)) < len(names):
            yield Problem(("policy", key), "holds a name twice")
    for number, sink in enumerate(written.get("sinks") or ()):
        if sink["id"] in ids:
            yield Problem(("policy", "sinks", number, "id"), f"duplicate sink id {sink['id']!r}")
        ids.add(sink["id"])
        yield from outside_policy(policy, sink["clearance"], "policy", "sinks", number, "clearance")


def outside_policy(
    policy: Policy, label: Mapping[str, Any], *where: str | int
) -> Iterator[Problem]:
    """Name a level or location that the policy does not have."""
    for key, names in (("level", policy.levels), ("location", policy.locations)):
        if label.get(key) and label[key] not in names:
            yield Problem((*where, key), f"{label[key]!r} is not one of {', '.join(names)}")
