"""Where graphs are kept, and which project a folder belongs to."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_guidance import Folders, GuidanceError, Project, home_of, real_path, write_atomic

from .harness import MANIFEST, Harness

if TYPE_CHECKING:
    from filelock import BaseFileLock

_OURS = "agent-guidance"
_RECORD = "project.json"


class Home:
    """The folder that holds every project's data.

    Args:
        load: Reads the harness at a root; the daemon passes one that remembers.
        within: For a confined caller, the folders outside which no harness exists.
    """

    def __init__(
        self,
        env: Mapping[str, str],
        load: Callable[[Path], Harness] = Harness.load,
        within: Sequence[Path] | None = None,
    ) -> None:
        self.env, self._load, self._within = env, load, within
        self._user = home_of(env)
        if given := env.get("EVO_KG_HOME"):
            self.path = Path(given).expanduser().absolute()
        elif env.get("AGENT_GUIDANCE_HOME"):
            self.path = Folders.locate(env).data / "kg"
        else:
            self.path = self._user / ".evo/kg"

    def folder(self, project: str) -> Path:
        """Give a project's own folder, which may not exist yet."""
        return self.path / project / _OURS

    def find(self, start: Path, named: str | None = None) -> Harness:
        """Give the project that is named, or else the one that a folder belongs to."""
        if self._within is None and (named := named or self.env.get("EVO_KG_PROJECT")):
            return self._named(named, start)
        above = list(filter(self._reaches, (start, *start.parents)))
        bound = {k: to for k, to in self.bindings().items() if self._reaches(to["harness_root"])}
        if binding := next((bound[str(each)] for each in above if str(each) in bound), None):
            return self.at(Path(binding["harness_root"]))
        if root := next((each for each in above if os.path.isfile(each / MANIFEST)), None):
            return self.at(root)
        holders = {name: each for name, each in self.holders(start).items() if not each["plain"]}
        if len(holders) > 1:
            raise _no_project(
                f"{start} is in several projects: {', '.join(holders)}. Choose one with --project "
                "or `agent-guidance kg bind`."
            )
        if holders:
            return self.at(Path(holders.popitem()[1]["harness_root"]))
        root = Project.at(start).repository
        if root is None or root not in above or self._user.is_relative_to(root):
            raise _no_project(f"{start} is in no git repository and under no {MANIFEST}.")
        return self.at(root)

    def projects(self) -> list[str]:
        """Name the projects that have been synced."""
        return sorted(file.parent.parent.name for file in self.path.glob(f"*/{_OURS}/{_RECORD}"))

    def holders(self, folder: Path) -> dict[str, dict[str, Any]]:
        """Give the record of each synced project whose harness or repositories hold a folder."""
        return {
            name: record
            for name in self.projects()
            if self._reaches((record := self.record(name))["harness_root"])
            and any(map(folder.is_relative_to, [record["harness_root"], *record["repos"]]))
        }

    def record(self, project: str) -> dict[str, Any]:
        """Give what is recorded of a project: its root, repositories and approvals."""
        return read_json(self.folder(project) / _RECORD)

    def check_owner(self, harness: Harness) -> None:
        """Refuse a harness that bears the name of another's graph."""
        owner = self.record(harness.project).get("harness_root")
        if owner not in (None, str(harness.root)):
            other = f"the harness at {owner}" if self._reaches(owner) else "another harness"
            raise GuidanceError(
                "PROJECT_TAKEN",
                f"The project name {harness.project!r} belongs to {other}. Rename this project; "
                "or, if that one is gone and moved here, run `agent-guidance kg sync --moved`.",
            )

    def register(
        self, harness: Harness, approvals: Mapping[str, object], *, moved: bool = False
    ) -> None:
        """Bind a project's name to its root, and record what its sources were seen to run."""
        folder = self.folder(harness.project)
        with lock(folder / "locks/project"):
            old = self.record(harness.project)
            if not moved or self._stands(Path(old.get("harness_root", harness.root)), harness):
                self.check_owner(harness)
            repos = filter(None, map(harness.folder, harness.sources.values()))
            new = {
                "v": 1,
                "harness_root": str(harness.root),
                "plain": harness.plain,
                "repos": sorted(set(map(str, repos))),
                "approved": {**old.get("approved", {}), **approvals},
            }
            if new != old:
                write_atomic(folder / _RECORD, json.dumps(new, indent=2), mode=0o600)

    def bindings(self) -> dict[str, dict[str, str]]:
        """Give the bound folders."""
        return read_json(self.path / "bound.json")

    def bind(self, folder: Path, harness: Harness | None) -> None:
        """Bind a folder to a project; with None, unbind it."""
        with lock(self.path / "bound.lock"):
            bound = self.bindings()
            if harness:
                bound[str(folder)] = {"project": harness.project, "harness_root": str(harness.root)}
            elif not bound.pop(str(folder), None):
                raise GuidanceError("NOT_FOUND", f"{folder} is not bound.")
            write_atomic(self.path / "bound.json", json.dumps(bound, indent=2), mode=0o600)

    def _stands(self, root: Path, namesake: Harness) -> bool:
        """Whether a root still holds a harness of this name."""
        return os.path.isfile(root / MANIFEST) and self._load(root).project == namesake.project

    def _reaches(self, folder: str | Path) -> bool:
        return self._within is None or any(map(Path(folder).is_relative_to, self._within))

    def _named(self, named: str, start: Path) -> Harness:
        if re.fullmatch(r"[a-z0-9][a-z0-9-]*", named):
            known = [self.record(named)]
            known += [each for each in self.bindings().values() if each["project"] == named]
            if found := next(filter(None, known), None):
                return self.at(Path(found["harness_root"]))
        path = real_path(start / os.path.expanduser(named))
        if os.path.exists(path):
            return self.at(path.parent if path.is_file() else path)
        for root in (start, *start.parents):
            if os.path.isfile(root / MANIFEST) and (near := self.at(root)).project == named:
                return near
        raise _no_project(f"{named!r} is neither a synced project nor a harness's folder.")

    def at(self, root: Path) -> Harness:
        """Give the project whose harness, or else whose plain repository, is this very folder."""
        if not os.path.isfile(root / MANIFEST):
            if not os.path.exists(root / ".git"):
                raise _no_project(f"{root} holds no {MANIFEST} and is no git repository.")
            return Harness.for_repository(root)
        harness = self._load(root)
        owner = Path(self.record(harness.project).get("harness_root", root))
        if owner != root and self._reaches(owner) and _same_repository(owner, root):
            return self._load(owner)
        return harness


def lock(path: Path) -> BaseFileLock:
    """Give a lock between processes, which ends with its holder."""
    from filelock import FileLock

    Folders.private(path.parent)
    return FileLock(path, mode=0o600)


def read_json(path: Path) -> dict[str, Any]:
    """Read one of our small files; a missing one is empty."""
    try:
        data = json.loads(path.read_bytes())
        if not isinstance(data, dict):
            raise ValueError("it is not an object")
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise GuidanceError("STORE_UNAVAILABLE", f"{path} cannot be read: {error}.") from error
    if data.get("v", 1) != 1:
        raise GuidanceError("NEWER_FORMAT", f"{path} is from a newer release. Upgrade.")
    return data


def in_worktree(folder: Path, project: Project) -> Path:
    """Give a folder's counterpart in a project's worktree, if both are in one repository."""
    theirs, ours = Project.at(folder).repository, project.repository
    if theirs and ours and theirs != ours and _same_repository(theirs, ours):
        return ours / folder.relative_to(theirs)
    return folder


def _same_repository(one: Path, other: Path) -> bool:
    """Whether two roots are the same folder in two worktrees."""
    return Project.at(one).shared_key == Project.at(other).shared_key


def _no_project(message: str) -> GuidanceError:
    return GuidanceError("NO_PROJECT", message)
