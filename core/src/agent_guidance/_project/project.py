"""A project folder, and the guard that keeps file access inside it."""

from __future__ import annotations

import functools
import os
import re
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import attrs

from .._errors import GuidanceError
from .._secrets import is_secret_file
from .disk import Folders, home_of, real_path
from .identity import key_of, lasting_name
from .repository import common_dir, git_dir, repository_of

if TYPE_CHECKING:
    from .._call.values import Caller
    from .listing import Hidden, Listing
    from .scanner import Scanner


class Access(Protocol):
    """What the app adds to the project of a call."""

    @property
    def started(self) -> float | None:
        """When the call began, by `time.monotonic()`; None outside a call."""

    @property
    def confined(self) -> bool:
        """Whether the caller is a guest of a shared server."""

    def scanner(self, project: Project) -> Scanner:
        """Give the scanner that all calls share."""

    def hidden(self, project: Project) -> Hidden | None:
        """Give what plugins hide from the caller."""


@attrs.frozen
class Project:
    """The folder that a call is about.

    Attributes:
        root: Absolute, with symlinks resolved.
        repository: The top of the git worktree that holds it, if any.
        readable: False for a plain folder named to a server that has no project: it may keep
            records, but its files are not read.
        allowed: Other folders that the user lets file access reach.
        data: The user's data folder, which records where repositories have moved. A call's project
            has it. Without it, the one that this process's environment names is only read.
    """

    root: Path
    repository: Path | None = None
    readable: bool = True
    allowed: tuple[Path, ...] = ()
    data: Path | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)
    _access: Access | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Project:
        """Describe a folder that the user's own settings name. No guard is applied."""
        root = real_path(Path(folder).expanduser())
        return cls(root, repository_of(root))

    @property
    def key(self) -> str:
        """A file name that stands for this folder in this worktree.

        It stays the same when the repository is moved, or cloned again at the same path. A copy
        gets another, as does a different repository at the same path.
        """
        return self._key

    @property
    def shared_key(self) -> str:
        """Like `key`, but the same in every worktree of the repository."""
        return self._shared_key

    @property
    def common_dir(self) -> Path | None:
        """The git folder that the worktrees of the repository share; None with no repository."""
        return self.repository and common_dir(self.repository)

    @property
    def git_dir(self) -> Path | None:
        """The git folder with this worktree's own HEAD and index; None with no repository."""
        return self.repository and git_dir(self.repository)

    @property
    def view(self) -> str:
        """Names the files that are hidden from the caller; empty if none are.

        Make it part of the key of anything that you work out from the project's files and keep.
        """
        return key_of(Path(self._hidden.key)) if self._hidden else ""

    @property
    def own_folder(self) -> Path:
        """`.agent-guidance/`, which may not exist yet, and may not lead out of the project."""
        folder = self.root / ".agent-guidance"
        if folder.is_symlink() and not folder.resolve().is_relative_to(self.root):
            raise GuidanceError("OUTSIDE_PROJECT", f"{folder} links out of the project. Remove it.")
        return folder

    def files(self, among: Collection[str] | None = None) -> list[str]:
        """List the project's own files as they are now, as sorted, relative POSIX paths.

        Left out are ignored and secret files, other checkouts, virtual environments, dependencies
        and build output. A listed file may be a symlink: open it through `resolve`. With `among`,
        only those paths are considered.
        """
        files = self.listing(time.monotonic()).files
        return sorted(files if among is None else files.keys() & set(among))

    def listing(self, since: float | None = None, *, watch: bool | None = None) -> Listing:
        """Give the project's own files with their stamps, and what was left out.

        The plugins of a call share one scan, and get the same object until something changes.

        Args:
            since: It holds every change made before this `time.monotonic()`; by default, before
                the call began.
            watch: Whether to hear of changes from the system from now on. That is the default;
                without it, each call compares every file's size and times.
        """
        from .scanner import Scanner

        self._require_readable()
        if self._access is None:
            return Scanner(self.root, self.repository, (), watch=False).look(time.monotonic())
        since = since or self._access.started or time.monotonic()
        return self._access.scanner(self).look(since, self._hidden, watch)

    def hides(self, path: str | os.PathLike[str]) -> bool:
        """Whether a plugin hides a file from the caller, who must then not learn that it exists."""
        if self._hidden is None:
            return False
        full = Path(os.path.normpath(self.root / path))
        spellings = [full]
        # The same file in another worktree is just as hidden.
        if self.repository and (top := repository_of(full.parent)) not in (None, self.repository):
            assert top
            if common_dir(top) == self.common_dir:
                spellings.append(self.repository / full.relative_to(top))
        return any(self._hidden.test(each.as_posix()) for each in spellings)

    def hides_any_in(self, text: str) -> bool:
        """Whether a text, such as a command or a diff, names a file that the project hides."""
        if self._hidden is None:
            return False
        # A diff's heading is a whole path, which may hold spaces.
        if any(map(self.hides, re.findall(r"(?m)^--- (.++)", text))):
            return True
        words = set(re.findall(r"[\w./@+~-]++", text.replace("\\", "/")))
        return any(self.hides(word) and os.path.lexists(self.root / word) for word in words)

    def is_hidden(self) -> bool:
        """Whether the folder holds nothing but files that are hidden from the caller."""
        if self.root == self.repository or self._hidden is None:
            return False
        return self.hides("any file") and all(
            self.hides(Path(folder, name))
            for folder, _, names in os.walk(self.root)
            for name in names
        )

    def resolve(self, path: str | os.PathLike[str]) -> Path:
        """Give the real path of a file that may be read; refuse outside, secret and hidden ones."""
        self._require_readable()
        real = real_path(_refuse_share(self.root / path, (self.root, *self.allowed)))
        base = next((b for b in (self.root, *self.allowed) if real.is_relative_to(b)), None)
        if base is None:
            widen = ", or add the folder to AGENT_PROJECT_ALLOWED_ROOTS"
            advice = "" if self._access and self._access.confined else widen
            raise GuidanceError(
                "OUTSIDE_PROJECT", f"{path} is outside {self.root}. Give a path inside it{advice}."
            )
        if is_secret_file(real.relative_to(base)) or is_secret_file(Path(path).name):
            raise GuidanceError("SECRET_FILE", f"{path} may hold secrets and is never returned.")
        if self.hides(path) or self.hides(real):
            raise GuidanceError("NOT_FOUND", f"There is no file {path}.")
        return real

    @functools.cached_property
    def _key(self) -> str:
        top = self.repository or self.root
        return key_of(self._lasting_name(top / ".git").parent / self.root.relative_to(top))

    @functools.cached_property
    def _shared_key(self) -> str:
        if self.repository is None:
            return self.key
        name = self._lasting_name(common_dir(self.repository))
        return key_of(name / self.root.relative_to(self.repository))

    @functools.cached_property
    def _hidden(self) -> Hidden | None:
        return self._access.hidden(self) if self._access else None

    def _lasting_name(self, marker: Path) -> Path:
        data = self.data or Folders.locate(os.environ).data
        return lasting_name(marker, data, remember=self.data is not None)

    def _require_readable(self) -> None:
        if not self.readable:
            raise GuidanceError(
                "NO_PROJECT",
                f"{self.root} is no git repository, so its files are not read. Start the server "
                "with --project-path, or add the folder to AGENT_PROJECT_ALLOWED_ROOTS.",
            )


def find_project(caller: Caller, named: str | None = None) -> Project | None:
    """Pick the project of a call: the one it names, if allowed, or else the caller's own."""
    env = caller.env
    told = tuple(map(real_path, caller.roots))
    allowed: tuple[Path, ...] = ()
    if not caller.confined:
        # A client's further roots are folders that the person has added to the session.
        added = [root for root in told[1:] if not _too_wide(root, env)]
        listed = re.split(f"[,{os.pathsep}]", env.get("AGENT_PROJECT_ALLOWED_ROOTS", ""))
        allowed = (*(_expand(part, caller) for part in listed if _is_given(part)), *added)
        told = tuple(_enclosing(root, env) for root in told)
    if _is_given(given := env.get("AGENT_PROJECT_ROOT", "")) and not caller.confined:
        own = _folder(_expand(given, caller))
    else:
        own = told[0] if told else _enclosing(real_path(caller.cwd), env)
    has_own = not _too_wide(own, env) and own.is_dir()
    named = named if named and _is_given(named) else None
    if not named or (named == "." and not has_own):
        return Project(own, repository_of(own), allowed=allowed) if has_own else None

    if not has_own and not Path(named).is_absolute() and not named.startswith("~"):
        raise GuidanceError("NO_PROJECT", f"'{named}' is relative. Give an absolute folder.")
    if caller.confined:
        return _served_project(caller, named, told or (own,))
    _refuse_share(Path(named), (own, *told, *allowed))
    root = _expand(named, caller, own)
    if _too_wide(root, env) or is_secret_file(f"{root}/-"):
        raise GuidanceError("NO_PROJECT", f"{root} cannot be a project. Name a project's folder.")
    bases = [base for base in (own, *told) if not _too_wide(base, env)] + list(allowed)
    repository = repository_of(root)
    granted = any(map(root.is_relative_to, bases)) or (has_own and _in_worktree_of(own, root))
    if not granted and has_own:
        raise GuidanceError(
            "OUTSIDE_PROJECT",
            f"{named} is outside the project {own}. Start the server there, or add it to "
            "AGENT_PROJECT_ALLOWED_ROOTS.",
        )
    readable = granted or (repository is not None and not _too_wide(repository, env))
    return Project(_folder(root), repository, readable, allowed)


def own_project(caller: Caller) -> Project | None:
    """Give the project that a caller is in, or None if it has none that can be used."""
    try:
        return find_project(caller)
    except (GuidanceError, OSError):
        return None


def no_folder(caller: Caller, named: str, path: Path) -> GuidanceError:
    """Give the error for a project that does not exist, or that the caller may not know of."""
    if not caller.confined:
        return _not_a_folder(path)
    choice = ", ".join(caller.projects or map(str, caller.roots))
    return GuidanceError(
        "OUTSIDE_PROJECT", f"{named} is no project that you can use here. Name one of: {choice}."
    )


def _not_a_folder(path: Path) -> GuidanceError:
    return GuidanceError("NO_PROJECT", f"{path} is not a folder. Name one that exists.")


def _served_project(caller: Caller, named: str, roots: tuple[Path, ...]) -> Project:
    """Find the project of a server's guest, by its short name or its folder.

    The refusal is the same whatever lies at a path that is out of reach.
    """
    first, _, rest = named.partition("/")
    short = {name.casefold(): folder for name, folder in caller.projects.items()}
    path = short[first.casefold()] / rest if first.casefold() in short else roots[0] / named
    root = real_path(_refuse_share(path, roots))
    reach = [each for each in roots if not _too_wide(each, caller.env)]
    usable = os.path.isdir(root) and not is_secret_file(f"{root}/-")
    if not usable or not any(map(root.is_relative_to, reach)):
        raise no_folder(caller, named, root)
    return Project(root, repository_of(root))


def _is_given(text: str) -> bool:
    """Some clients pass on `${workspaceFolder}` as it stands, which names no folder."""
    return bool(text) and "${" not in text


def _refuse_share(path: Path, known: Iterable[Path]) -> Path:
    """On Windows, merely to resolve a path on a network share sends it the user's credentials."""
    drive = path.drive.lower()
    if drive.startswith("\\\\") and drive not in {each.drive.lower() for each in known}:
        raise GuidanceError(
            "OUTSIDE_PROJECT", f"{path} is on a share that holds no project of yours."
        )
    return path


def _expand(text: str, caller: Caller, base: Path | None = None) -> Path:
    if text == "~" or text.startswith(("~/", "~\\")):
        return real_path(home_of(caller.env) / text[2:])
    return real_path((base or caller.cwd) / text)


def _folder(path: Path) -> Path:
    if not os.path.isdir(path):
        raise _not_a_folder(path)
    return path


def _too_wide(folder: Path, env: Mapping[str, str]) -> bool:
    """Whether this is the home folder, one above it, or one where desktop clients start."""
    system = env.get("SYSTEMROOT")
    return (
        folder.parent == folder
        or real_path(home_of(env)).is_relative_to(folder)
        or bool(system and folder.is_relative_to(system))
        or _is_editor(folder, env)
    )


def _is_editor(folder: Path, env: Mapping[str, str]) -> bool:
    """Whether VS Code or a fork of it is installed here: Cline on Windows starts us there."""
    return os.path.isfile(f"{folder}/resources/app/product.json") or (
        "VSCODE_CWD" in env and os.path.isfile(f"{folder}/Code.exe")
    )


def _enclosing(folder: Path, env: Mapping[str, str]) -> Path:
    repository = repository_of(folder)
    return folder if repository is None or _too_wide(repository, env) else repository


def _in_worktree_of(own: Path, folder: Path) -> bool:
    ours, theirs = repository_of(own), repository_of(folder)
    if ours is None or theirs is None or common_dir(ours) != common_dir(theirs):
        return False
    return folder.is_relative_to(theirs / own.relative_to(ours))
