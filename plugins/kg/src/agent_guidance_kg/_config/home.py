"""Where graphs are kept, and which project a folder belongs to."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
from agent_guidance import Folders, GuidanceError, Project, home_of, real_path, write_atomic

from .harness import MANIFEST, Harness, slug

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
        self.path = _place(env.get("EVO_KG_HOME"), env.get("AGENT_GUIDANCE_HOME"), self._user)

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
        try:
            names = os.listdir(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(name for name in names if os.path.isfile(self._record_file(name)))

    def holders(self, folder: Path) -> dict[str, dict[str, Any]]:
        """Give the record of each synced project whose harness or repositories hold a folder."""
        found, here = {}, Project.at(folder)
        for name in self.projects():
            record = self.record(name)
            places = [record["harness_root"], *record["repos"]]
            if not record["plain"]:
                places += [in_worktree(Path(each), here) for each in places]
            if self._reaches(places[0]) and any(map(folder.is_relative_to, places)):
                found[name] = record
        return found

    def record(self, project: str) -> dict[str, Any]:
        """Give what is recorded of a project: its root, repositories and approvals."""
        file = self._record_file(project)
        try:
            status = os.stat(file)
        except FileNotFoundError:
            return {}
        return _remembered(file, status.st_ino, status.st_mtime_ns, status.st_size)

    def check_owner(self, harness: Harness) -> None:
        """Refuse a harness that bears the name of another's graph."""
        record = self.record(harness.project)
        owner = record.get("harness_root")
        if owner and (owner != str(harness.root) or not self._has_key(record, harness.root)):
            other = f"the harness at {owner}" if self._reaches(owner) else "another harness"
            if owner == str(harness.root):
                other = "another repository, which was in this folder before"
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
            if not moved or self._stands_elsewhere(old, harness):
                self.check_owner(harness)
            repos = filter(None, map(harness.folder, harness.sources.values()))
            new = {
                "v": 1,
                "harness_root": str(harness.root),
                "key": self._key(harness.root),
                "repo_keys": self._repo_keys(harness),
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

    def _record_file(self, project: str) -> str:
        return os.path.join(self.path, project, _OURS, _RECORD)

    def _stands_elsewhere(self, record: Mapping[str, Any], namesake: Harness) -> bool:
        """Whether a record's root is another folder, which still holds a harness of this name."""
        root = Path(record.get("harness_root", namesake.root))
        if root == namesake.root or not os.path.isfile(root / MANIFEST):
            return False
        return self._has_key(record, root) and self._load(root).project == namesake.project

    def _key(self, folder: Path) -> str:
        """Give the value by which the core knows a folder of a repository, wherever it moves."""
        return attrs.evolve(Project.at(folder), data=Folders.locate(self.env).data).key

    def _has_key(self, record: Mapping[str, Any], root: Path) -> bool:
        """Whether a record is this folder's. One with no key is known by its path alone."""
        if "key" not in record:
            return record.get("harness_root") == str(root)
        return bool(record["key"] == self._key(root))

    def _repo_keys(self, harness: Harness) -> list[str]:
        """Give the keys of the repositories inside a harness, which move along with it."""
        folders = {each for each in map(harness.folder, harness.sources.values()) if each}
        inside = (each for each in folders if each.is_relative_to(harness.root))
        return sorted(self._key(each) for each in inside if (each / ".git").exists())

    def _plain(self, root: Path) -> Harness:
        """Give a plain repository under the name that it has had, or else under a free one."""
        default = Harness.for_repository(root)
        record = self.record(default.project)
        if record and self._has_key(record, root):
            return default
        key = self._key(root)
        for name in self.projects():
            if self.record(name)["plain"] and self.record(name).get("key") == key:
                return Harness.for_repository(root, name)
        return Harness.for_repository(root, f"{slug(root.name)}-{key[:8]}") if record else default

    def _follow_move(self, harness: Harness) -> Harness:
        """Bring a project's record up to date if its folder has moved, or it has no key yet."""
        record = self.record(harness.project)
        if not record or (record["harness_root"] == str(harness.root) and "key" in record):
            return harness
        if self._has_key(record, harness.root) or (
            not set(record.get("repo_keys", ())).isdisjoint(self._repo_keys(harness))
            and not self._stands_elsewhere(record, harness)
        ):
            with contextlib.suppress(OSError, GuidanceError):
                self.register(harness, {}, moved=True)
        return harness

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
            return self._follow_move(self._plain(root))
        harness = self._follow_move(self._load(root))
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


@functools.lru_cache(1000)
def _remembered(file: str, *_stamp: int) -> dict[str, Any]:
    """Read a record once for each version of its file, as every call looks at all of them."""
    return read_json(Path(file))


def in_worktree(folder: Path, project: Project) -> Path:
    """Give a folder's counterpart in a project's worktree, if both are in one repository."""
    theirs, ours = Project.at(folder).repository, project.repository
    if theirs and ours and theirs != ours and _same_repository(theirs, ours):
        return ours / folder.relative_to(theirs)
    return folder


def _same_repository(one: Path, other: Path) -> bool:
    """Whether two roots are the same folder in two worktrees."""
    a, b = Project.at(one), Project.at(other)
    if not (a.repository and b.repository) or a.common_dir != b.common_dir:
        return False
    return a.root.relative_to(a.repository) == b.root.relative_to(b.repository)


def _no_project(message: str) -> GuidanceError:
    return GuidanceError("NO_PROJECT", message)


@functools.lru_cache(8)
def _place(given: str | None, ours: str | None, user: Path) -> Path:
    """Give the home's folder. Every call that reads a file asks for it."""
    if given:
        return Path(given).expanduser().absolute()
    return Folders.locate({"AGENT_GUIDANCE_HOME": ours}).data / "kg" if ours else user / ".evo/kg"
