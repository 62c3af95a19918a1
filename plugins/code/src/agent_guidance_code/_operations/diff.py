"""The operation `diff`."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_guidance import (
    GuidanceError,
    Project,
    Reply,
    Services,
    counted,
    find_commit,
    git,
    git_command,
    is_link,
    is_secret_file,
    own_filters,
)

from .overview import relative
from .replies import first, redact_excerpt

MAX_PATCH_BYTES = 5_000_000
_LISTED = 100
_SUBMODULE = "160000"
_SECRET, _HIDDEN = "secret", "hidden"
# Every system takes a command line of this length.
_ARGUMENT_CHARACTERS = 24_000


class _Change(NamedTuple):
    """A file that differs from a commit.

    Attributes:
        status: `A`, `D`, `M`, `R` or `T`, as in git.
        names: Its path in its repository, after its former path if it was renamed.
        blob: What the commit holds of it.
        withheld: Why its text is not shown.
    """

    status: str
    names: Sequence[str]
    blob: str
    is_submodule: bool
    withheld: str = ""


class _Repository(NamedTuple):
    """The project's repository, or a submodule at `prefix`, and the commit to compare it with."""

    folder: Path
    prefix: str
    base: str


def diff(services: Services, path: str) -> Reply:
    """Give the staged and unstaged changes against HEAD, and name the untracked files."""
    project = services.get(Project)
    under = relative(project, path)
    if project.repository is None:
        raise GuidanceError("NOT_A_REPOSITORY", f"{project.root} is not in a git repository.")
    top = _Repository(project.root, "", _head(project.root))
    changed, untracked, listed, patch, secrets = [], [], [], b"", 0
    for repository, changes in _repositories(project, top):
        services.check_cancelled()
        prefix = repository.prefix
        inside = [each for each in changes if _is_under(prefix + each.names[-1], under)]
        secrets += sum(each.withheld == _SECRET for each in inside)
        for each in inside:
            if each.withheld not in (_SECRET, _HIDDEN):
                changed.append(prefix + each.names[-1])
                line = f"{each.status} {' → '.join(prefix + name for name in each.names)}"
                listed.append(f"{line} (not compared: {each.withheld})" if each.withheld else line)
        shown = [each for each in inside if not each.withheld]
        patch += _patch(repository, _pathspecs(shown, changes), MAX_PATCH_BYTES + 1 - len(patch))
        untracked += [name for name in _untracked(project, repository) if _is_under(name, under)]

    lines = [f"{counted(len(changed), 'changed file')}, {len(untracked):,} untracked"]
    if secrets:
        lines[0] += f"; {counted(secrets, 'secret file')} left out"
    lines += first(services, listed + [f"? {name}" for name in untracked], _LISTED, "file")
    if len(patch) > MAX_PATCH_BYTES:
        text = f"The patch is over {MAX_PATCH_BYTES:,} bytes. Give a relative_path."
    else:
        text = _redact_patch(patch.decode(errors="replace"))
    data = {"changed": changed, "untracked": untracked, "patch": text}
    return Reply("\n".join([*lines, text]).removesuffix("\n"), data, kind="diff")


def _head(folder: Path, preferred: str = "HEAD") -> str:
    """Give the commit to compare with: before the first commit, that is the empty tree."""
    if found := find_commit(folder, preferred) or find_commit(folder, "HEAD"):
        return found
    return git(folder, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _is_under(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def _repositories(
    project: Project, repository: _Repository
) -> Iterator[tuple[_Repository, list[_Change]]]:
    """Give a repository with its changes, and then each submodule in it.

    Git is not let into submodules by itself, since there it would run their filters.
    """
    changes = _changes(project, repository)
    yield repository, changes
    top = repository.folder if repository.prefix else project.repository
    if not os.path.isfile(f"{top}/.gitmodules"):
        return
    recorded = {e.names[-1]: e.blob for e in changes if e.is_submodule and e.blob.strip("0")}
    for row in _names(git(repository.folder, "ls-files", "-z", "--stage")):
        about, _, name = row.partition("\t")
        folder = repository.folder / name
        if not about.startswith(_SUBMODULE) or is_link(folder) or not (folder / ".git").exists():
            continue
        if folder.resolve() != folder or project.hides(f"{repository.prefix}{name}"):
            continue
        base = _head(folder, recorded.get(name, "HEAD"))
        inner = _Repository(folder, f"{repository.prefix}{name}/", base)
        yield from _repositories(project, inner)


def _changes(project: Project, repository: _Repository) -> list[_Change]:
    """List what changed, and decide of each whether its text may be shown."""
    folder, prefix, base = repository
    # Renames are looked for in the whole project, or a secret file could be shown by moving it.
    words = iter(
        _names(git(folder, "diff", "--relative", "--raw", "--no-abbrev", "-z", "-M", base, "--"))
    )
    changes = []
    for about in words:
        old_mode, new_mode, blob, _, status = about[1:].split()
        names = [next(words), next(words)] if status[0] in "RC" else [next(words)]
        changes.append(_Change(status[0], names, blob, _SUBMODULE in (old_mode, new_mode)))
    filtered, sizes = _filtered(folder, changes), _sizes(folder, changes)

    def withheld(change: _Change) -> str:
        paths = [prefix + name for name in change.names]
        if any(map(project.hides, paths)):
            return _HIDDEN
        if any(map(is_secret_file, paths)):
            return _SECRET
        if not filtered.isdisjoint(change.names):
            return "git would have to run a filter that this repository defines"
        if max(sizes.get(change.blob, 0), _size(folder / change.names[-1])) > MAX_PATCH_BYTES:
            return f"over {MAX_PATCH_BYTES:,} bytes"
        return ""

    return [each._replace(withheld=withheld(each)) for each in changes]


def _filtered(folder: Path, changes: Sequence[_Change]) -> set[str]:
    """Give the files that are committed in another form, such as encrypted by git-crypt."""
    if not changes or not (drivers := own_filters(folder)):
        return set()
    names = os.fsencode("".join(f"{name}\0" for each in changes for name in each.names))
    words = _names(git(folder, "check-attr", "-z", "--stdin", "filter", stdin=names))
    return {name for name, value in zip(words[::3], words[2::3], strict=True) if value in drivers}


def _sizes(folder: Path, changes: Sequence[_Change]) -> dict[str, int]:
    blobs = "".join(f"{each.blob}\n" for each in changes if not each.is_submodule)
    if not blobs:
        return {}
    rows = git(folder, "cat-file", "--batch-check", stdin=blobs.encode()).decode().splitlines()
    return {row[0]: int(row[2]) for row in map(str.split, rows) if len(row) == 3}


def _size(file: Path) -> int:
    try:
        return file.lstat().st_size
    except OSError:
        return 0


def _patch(repository: _Repository, groups: Iterable[list[str]], room: int) -> bytes:
    """Give the patch of just these files, or as much of it as there is room for."""
    folder, prefix, base = repository
    options = (
        "--relative",
        "--no-color",
        f"--src-prefix=a/{prefix}",
        f"--dst-prefix=b/{prefix}",
        "-M",
    )
    patch = b""
    for paths in groups:
        if len(patch) >= room:
            break
        argv, env = git_command(folder, "diff", *options, base, "--", *paths)
        pipe = subprocess.PIPE
        with subprocess.Popen(
            argv, env=env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdout
            patch += process.stdout.read(room - len(patch))
            if len(patch) >= room:
                process.kill()
            elif process.wait():
                raise GuidanceError(
                    "GIT_FAILED", f"git diff failed in {folder}. Run it to see why."
                )
    return patch


def _pathspecs(shown: Sequence[_Change], changes: Sequence[_Change]) -> Iterator[list[str]]:
    """Name the files to show, as many at a time as a command line takes."""
    # A file may have made way for a folder of its name, which its pathspec matches too.
    folders = {f"{name}/" for each in shown for name in each.names}
    withheld = [name for each in changes if each.withheld for name in each.names]
    excluded = [f":(exclude,literal){name}" for name in withheld if _first_holding(name, folders)]
    group: list[str] = []
    size = 0
    for change in shown:
        specs = [f":(literal){name}" for name in change.names]
        group += specs
        size += sum(map(len, specs)) + 3 * len(specs)
        if size > _ARGUMENT_CHARACTERS or change is shown[-1]:
            yield group + excluded
            group, size = [], 0


def _untracked(project: Project, repository: _Repository) -> list[str]:
    """Name the project's own untracked files, and in one line each folder that is not its own."""
    folder, prefix, _ = repository
    foreign = {p: cause for p, cause in project.listing().left_out.items() if cause != "ignored"}
    names: dict[str, None] = {}
    for name in _names(git(folder, "ls-files", "-z", "--others", "--exclude-standard")):
        path = prefix + name
        if outer := _first_holding(path, foreign):
            names[f"{outer} ({foreign[outer]})"] = None
        elif not is_secret_file(path) and not project.hides(path):
            names[path] = None
    return list(names)


def _first_holding(path: str, folders: Collection[str]) -> str:
    end = 0
    while end := path.find("/", end) + 1:
        if path[:end] in folders:
            return path[:end]
    return ""


def _redact_patch(patch: str) -> str:
    """Redact lines as they stand in their files: some secrets are known by the line above."""
    lines = patch.split("\n")
    marks = [line[0] if line.startswith(("+", "-", " ")) else "" for line in lines]
    texts = [line[len(mark) :] for mark, line in zip(marks, lines, strict=True)]
    for side in ("+", "-"):
        places = [n for n, mark in enumerate(marks) if mark in (side, " ", "")]
        redacted = redact_excerpt("\n".join(texts[n] for n in places)).split("\n")
        for place, text in zip(places, redacted, strict=True):
            texts[place] = text
    return "\n".join(map(str.__add__, marks, texts))


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
