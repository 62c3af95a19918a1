"""A project folder, and the guard that keeps file access inside it."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from .._errors import GuidanceError
from .._secrets import is_secret_file
from .disk import home_of
from .listing import list_files

if TYPE_CHECKING:
    from .._call.values import Caller


@attrs.frozen
class Project:
    """The folder that a call is about.

    Attributes:
        root: Absolute, with symlinks resolved.
        repository: The top of the git worktree that holds it, if any.
        readable: False for a plain folder named to a server that has no project: it may keep
            records, but its files are not read.
        allowed: Other folders that the user lets file access reach.
    """

    root: Path
    repository: Path | None = None
    readable: bool = True
    allowed: tuple[Path, ...] = ()

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Project:
        """Describe a folder that the user's own settings name. No guard is applied."""
        root = real_path(Path(folder).expanduser())
        return cls(root, _repository(root))

    @property
    def key(self) -> str:
        """A file name that stands for this folder in this worktree."""
        return _key(self.root)

    @property
    def shared_key(self) -> str:
        """Like `key`, but the same in every worktree of the repository."""
        if self.repository is None:
            return self.key
        return _key(_common_dir(self.repository) / self.root.relative_to(self.repository))

    @property
    def own_folder(self) -> Path:
        """`.agent-guidance/`, which may not exist yet, and may not lead out of the project."""
        folder = self.root / ".agent-guidance"
        if folder.is_symlink() and not folder.resolve().is_relative_to(self.root):
            raise GuidanceError("OUTSIDE_PROJECT", f"{folder} links out of the project. Remove it.")
        return folder

    def files(self, among: Collection[str] | None = None) -> list[str]:
        """List relative POSIX paths, sorted, without ignored and secret files.

        A listed file may be a symlink: open it through `resolve`. With `among`, only those few
        paths are considered, which is quicker.
        """
        self._require_readable()
        return list_files(self.root, in_git=self.repository is not None, among=among)

    def resolve(self, path: str | os.PathLike[str]) -> Path:
        """Give the real path of a file that may be read; refuse outside and secret ones."""
        self._require_readable()
        real = real_path(_refuse_share(self.root / path, (self.root, *self.allowed)))
        base = next((b for b in (self.root, *self.allowed) if real.is_relative_to(b)), None)
        if base is None:
            raise GuidanceError(
                "OUTSIDE_PROJECT",
                f"{path} is outside {self.root}. Give a path inside it, or add the folder to "
                "AGENT_PROJECT_ALLOWED_ROOTS.",
            )
        if is_secret_file(real.relative_to(base)) or is_secret_file(Path(path).name):
            raise GuidanceError("SECRET_FILE", f"{path} may hold secrets and is never returned.")
        return real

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
    if not caller.confined:
        told = tuple(_enclosing(root, env) for root in told)
    listed = "" if caller.confined else env.get("AGENT_PROJECT_ALLOWED_ROOTS", "")
    allowed = tuple(_expand(part, caller) for part in re.split(f"[,{os.pathsep}]", listed) if part)
    if (given := env.get("AGENT_PROJECT_ROOT")) and not caller.confined:
        own = _folder(_expand(given, caller))
    else:
        own = told[0] if told else _enclosing(real_path(caller.cwd), env)
    has_own = not _too_wide(own, env) and own.is_dir()
    if not named or (named == "." and not has_own):
        return Project(own, _repository(own), allowed=allowed) if has_own else None

    if not has_own and not Path(named).is_absolute() and not named.startswith("~"):
        raise GuidanceError("NO_PROJECT", f"'{named}' is relative. Give an absolute folder.")
    _refuse_share(Path(named), (own, *told, *allowed))
    root = _expand(named, caller, own)
    if _too_wide(root, env) or is_secret_file(f"{root}/-"):
        raise GuidanceError("NO_PROJECT", f"{root} cannot be a project. Name a project's folder.")
    bases = [base for base in (own, *told) if not _too_wide(base, env)] + list(allowed)
    repository = _repository(root)
    granted = any(map(root.is_relative_to, bases)) or (
        has_own and not caller.confined and _in_worktree_of(own, root)
    )
    if not granted and (has_own or caller.confined):
        raise GuidanceError(
            "OUTSIDE_PROJECT",
            f"{named} is outside the project {own}. Start the server there, or add it to "
            "AGENT_PROJECT_ALLOWED_ROOTS.",
        )
    readable = granted or (repository is not None and not _too_wide(repository, env))
    return Project(_folder(root), repository, readable, allowed)


def _key(path: Path) -> str:
    return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()


def real_path(path: Path) -> Path:
    """Give the one spelling of a path: links resolved and, on macOS, letter case as on disk."""
    try:
        real = Path(os.path.realpath(path))
    except ValueError as error:
        raise GuidanceError("INVALID_ARGUMENT", f"{str(path)!r} is no path: {error}") from error
    if sys.platform == "darwin":
        import fcntl

        folder = next(filter(os.path.isdir, (real, *real.parents)))
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            spelt = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")
            real = Path(os.fsdecode(spelt), real.relative_to(folder))
    return real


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
        raise GuidanceError("NO_PROJECT", f"{path} is not a folder. Name one that exists.")
    return path


def _too_wide(folder: Path, env: Mapping[str, str]) -> bool:
    """The home folder, those above it, and the system folders where desktop clients start."""
    system = env.get("SYSTEMROOT")
    return (
        folder.parent == folder
        or real_path(home_of(env)).is_relative_to(folder)
        or bool(system and folder.is_relative_to(system))
    )


def _repository(folder: Path) -> Path | None:
    # An empty `.git`, such as sandboxes leave behind, makes no repository.
    for each in (folder, *folder.parents):
        if os.path.exists(f"{each}/.git/HEAD") or os.path.isfile(f"{each}/.git"):
            return each
    return None


def _enclosing(folder: Path, env: Mapping[str, str]) -> Path:
    repository = _repository(folder)
    return folder if repository is None or _too_wide(repository, env) else repository


def _pointed_at(file: Path) -> Path | None:
    """Follow one of git's files that hold a path: `.git`, `commondir`, `gitdir`."""
    if not file.is_file():
        return None
    return real_path(file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip())


def _common_dir(repository: Path) -> Path:
    marker = repository / ".git"
    own = _pointed_at(marker)
    if own is None:
        return marker
    # A worktree counts only if the repository points back at it: a folder can ship any `.git`.
    # The pointer must lie in that repository, as `worktrees/NAME/gitdir`, or it too was shipped.
    common = own.parent.parent
    if _pointed_at(own / "gitdir") == marker and _pointed_at(own / "commondir") == common:
        return common
    return marker


def _in_worktree_of(own: Path, folder: Path) -> bool:
    ours, theirs = _repository(own), _repository(folder)
    if ours is None or theirs is None or _common_dir(ours) != _common_dir(theirs):
        return False
    return folder.is_relative_to(theirs / own.relative_to(ours))
