"""Copies the skills out of a repository or a folder, as plain files.

Nothing is checked out, so no hook, filter or submodule has a part. No link and no executable bit
is written, so a copy can neither point outside itself nor be run by accident.
"""

from __future__ import annotations

import hashlib
import os
import posixpath
import re
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import attrs
from agent_guidance import GuidanceError, git, git_command, is_secret_file, read_blobs, redact

from .._reading.entry import parse
from .._reading.folders import SKIPPED, Source, scan
from .licences import LICENCE_FILE, Licences

MAX_FILES = 100_000
MAX_BYTES = 200_000_000
_SECONDS = 300
_REMOTE = re.compile(r"(?:https?|ssh|git|file)://\S.*|\w[\w.-]*@\w[\w.-]*:\S+")
_OWNER_AND_REPOSITORY = re.compile(r"(?:github\.com/)?(\w[\w-]*/[\w.-]+?)(?:\.git)?/?")
_UNSAFE_PATH = re.compile(r"(?:^|/)(?:\.\.?|\.git|)(?:/|$)|[\\:\x00-\x1f]", re.IGNORECASE)
_NOT_ON_WINDOWS = re.compile(
    r'(?i)[<>"|?*]|[. ](?:/|$)|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d|con(?:in|out)\$) *(?:[./]|$)'
)
_PASSED_TO_GIT = (
    "GIT_SSH",
    "GIT_SSL",
    "GIT_ASKPASS",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_DEFAULT_HASH",
)


@attrs.frozen
class _Tree:
    """The files' sizes and the links' targets, by path, and how to read some of the files."""

    sizes: dict[str, int]
    links: dict[str, str]
    read: Callable[[list[str]], Iterator[bytes]]
    commit: str = ""


def locate(given: str, cwd: Path) -> tuple[str, str]:
    """Give the URL or absolute folder that the user means, and a name for it."""
    given = given.strip()
    if given and os.path.isdir(folder := cwd / os.path.expanduser(given)):
        source, parts = str(folder.resolve()), [folder.resolve().name]
    else:
        if short := _OWNER_AND_REPOSITORY.fullmatch(given):
            given = f"https://github.com/{short[1]}"
        if not _REMOTE.fullmatch(given):
            raise GuidanceError(
                "INVALID_ARGUMENT", f"{given!r} is no folder, git URL or owner/repo."
            )
        if re.match(r"https?://[^/]*@|\w+://[^/]*:[^/]*@", given):
            raise GuidanceError(
                "INVALID_ARGUMENT",
                "The URL holds a credential, which would be stored and shown. Leave it out, and "
                "use SSH or a git credential helper.",
            )
        source = given.rstrip("/")
        parts = re.split("[/:]", source)[-1 if urlsplit(source).scheme == "file" else -2 :]
    name = "-".join(parts).lower().removesuffix(".git")
    return source, re.sub(r"[^a-z0-9._]+", "-", name).strip("-._")[:64]


def is_current(source: str, ref: str, commit: str, folder: Path, env: Mapping[str, str]) -> bool:
    """Whether a repository's ref still names the commit, without fetching anything."""
    if ref == commit or not _is_repository(source):
        return ref == commit
    listed = _remote(folder, env, "ls-remote", "--", source, ref, f"{ref}^{{}}").split()
    names = ref, f"refs/heads/{ref}", f"refs/tags/{ref}", f"refs/tags/{ref}^{{}}"
    return any(c == commit and n in names for c, n in zip(listed[::2], listed[1::2], strict=True))


def take(source: str, ref: str, into: Path, env: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Fill a new folder; give the commit, and each skill's licence by its id."""
    if not re.fullmatch(r"\w[\w./+@-]*", ref) or (ref != "HEAD" and not _is_repository(source)):
        raise GuidanceError("INVALID_ARGUMENT", f"{ref!r} is no branch, tag or commit of {source}.")
    into.mkdir(parents=True)
    digest = hashlib.sha256()
    with tempfile.TemporaryDirectory(dir=into.parent) as scratch:
        fetched = _is_repository(source)
        tree = _fetch(source, ref, Path(scratch), env) if fetched else _walk(Path(source))
        wanted = _choose(tree)
        if len(wanted) > MAX_FILES or sum(tree.sizes[p] for p in wanted.values()) > MAX_BYTES:
            raise _too_large(source)
        for path, content in zip(wanted, tree.read(list(wanted.values())), strict=True):
            (into / path).parent.mkdir(parents=True, exist_ok=True)
            (into / path).write_bytes(content)
            digest.update(b"%s\0%d\0%s" % (os.fsencode(path), len(content), content))
    licences: dict[str, str] = {}
    stated = Licences(into)
    for path in scan(Source("", into)):
        try:
            entry, _ = parse(path, "")
        except ValueError:
            continue
        licences.setdefault(entry.id, stated.of(Path(path)))
    if not licences:
        where = f"commit {tree.commit[:12]} of {source}" if fetched else source
        raise GuidanceError("NOT_FOUND", f"There is no readable SKILL.md in {where}.")
    return tree.commit or digest.hexdigest(), licences


def _is_repository(source: str) -> bool:
    marks = ".git", "objects/../HEAD"
    return not os.path.isabs(source) or any(os.path.exists(f"{source}/{mark}") for mark in marks)


def _remote(folder: Path, env: Mapping[str, str], *arguments: str) -> str:
    """Run git like the core does, but let it reach a remote with the user's own credentials."""
    argv, guarded = git_command(folder, *arguments)
    merged = {k: v for k, v in env.items() if k[:4] != "GIT_" or k.startswith(_PASSED_TO_GIT)}
    merged |= {k: v for k, v in guarded.items() if k[:4] == "GIT_"}
    merged["GIT_ALLOW_PROTOCOL"] = "https:http:ssh:git:file"
    try:
        # With no terminal of its own, ssh fails rather than wait for an answer.
        done = subprocess.run(
            argv,
            env=merged,
            input=b"",
            capture_output=True,
            timeout=_SECONDS,
            start_new_session=True,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GuidanceError("GIT_FAILED", f"git did not finish: {error}") from error
    if done.returncode:
        cause = " ".join(redact(done.stderr.decode(errors="replace")).split())[:400]
        raise GuidanceError("GIT_FAILED", f"git {arguments[0]} failed: {cause}")
    return done.stdout.decode(errors="replace")


def _fetch(source: str, ref: str, scratch: Path, env: Mapping[str, str]) -> _Tree:
    # A repository can fetch only from one that names its objects by the same hash function.
    first = _remote(scratch, env, "ls-remote", "--", source, "HEAD", ref).partition("\t")[0]
    # The variable overrides `init.defaultObjectFormat`, and a git that has no choice ignores it.
    hashing = {"GIT_DEFAULT_HASH": "sha256" if len(first or ref) == 64 else "sha1"}
    _remote(scratch, {**env, **hashing}, "init", "--quiet", "--template=")
    _remote(scratch, env, "fetch", "--quiet", "--depth=1", "--no-tags", "--", source, ref)
    commit = git(scratch, "rev-parse", "FETCH_HEAD^{commit}").decode().strip()
    objects, sizes, linked = {}, {}, []
    for row in git(scratch, "ls-tree", "-rlz", commit).split(b"\0")[:-1]:
        facts, _, path = os.fsdecode(row).partition("\t")
        mode, kind, objects[path], size = facts.split()
        if kind == "blob" and mode != "120000":
            sizes[path] = int(size)
        elif kind == "blob" and int(size) < 1024:
            linked.append(path)

    def read(paths: list[str]) -> Iterator[bytes]:
        return read_blobs(scratch, [objects[path] for path in paths])

    links = dict(zip(linked, map(os.fsdecode, read(linked)), strict=True))
    return _Tree(sizes, links, read, commit)


def _walk(root: Path) -> _Tree:
    if not root.is_dir():
        raise GuidanceError("NOT_FOUND", f"The folder {root} does not exist.")
    sizes, links = {}, {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in SKIPPED]
        for file in (Path(folder, name) for name in (*folders, *names)):
            path = file.relative_to(root).as_posix()
            if file.is_symlink():
                links[path] = Path(os.path.relpath(os.path.realpath(file), folder)).as_posix()
            elif file.is_file():
                sizes[path] = file.stat().st_size
        if len(sizes) > MAX_FILES:
            raise _too_large(str(root))
    return _Tree(sizes, links, lambda paths: ((root / path).read_bytes() for path in paths))


def _choose(tree: _Tree) -> dict[str, str]:
    """Give the paths to write, each with the file that holds its content."""
    files = [path for path in tree.sizes if _is_plain(path)]
    found = dict(zip(files, files, strict=True))
    beneath: dict[str, list[str]] = {}
    for path in files:
        for holder in (path, *map(str, PurePosixPath(path).parents)):
            beneath.setdefault(holder, []).append(path)
    for link, written in tree.links.items():
        target = posixpath.normpath(posixpath.join(posixpath.dirname(link), written))
        held = beneath.get(target, [])
        # A link to a skill adds nothing: the skill is found where it really is.
        if _is_plain(link) and len(found) <= MAX_FILES and not any(map(_is_skill, held)):
            found |= {link + path.removeprefix(target): path for path in held}
    homes = {"standards", *(str(PurePosixPath(path).parent) for path in found if _is_skill(path))}
    return {path: found[path] for path in sorted(found) if _belongs(path, homes)}


def _is_plain(path: str) -> bool:
    skipped = not SKIPPED.isdisjoint(path.split("/"))
    unsafe = _UNSAFE_PATH.search(path) or (os.name == "nt" and _NOT_ON_WINDOWS.search(path))
    return not (skipped or unsafe or is_secret_file(path))


def _is_skill(path: str) -> bool:
    return posixpath.basename(path).lower() == "skill.md"


def _belongs(path: str, homes: Collection[str]) -> bool:
    file = PurePosixPath(path)
    return bool(LICENCE_FILE.fullmatch(file.name)) or any(str(p) in homes for p in file.parents)


def _too_large(source: str) -> GuidanceError:
    return GuidanceError(
        "TOO_LARGE", f"{source} is over {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB of skills."
    )
