"""The operation `diff`."""

from __future__ import annotations

import os

from agent_guidance import GuidanceError, Project, Reply, Services, counted, git, is_secret_file

from .overview import relative
from .replies import first, redact_excerpt

MAX_PATCH_BYTES = 5_000_000
_LISTED = 100
_PLAIN = ["--relative", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"]


def diff(services: Services, path: str) -> Reply:
    """Give the staged and unstaged changes against HEAD, and name the untracked files."""
    project = services.get(Project)
    under = relative(project, path)
    root, scope = project.root, [f":(literal){under}" if under else "."]
    try:
        base = git(root, "rev-parse", "--verify", "HEAD").decode().strip()
    except GuidanceError as error:
        if project.repository is None or "not a git repository" in str(error):
            raise GuidanceError("NOT_A_REPOSITORY", f"{root} is not in a git repository.") from None
        # Before the first commit, everything is compared with the empty tree.
        base = git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()
    # Renames are looked for in the whole project, or a secret file could be shown by moving it.
    changes = _changes(git(root, "diff", *_PLAIN, "--name-status", "-z", "-M", base, "--"))
    secret = {name for _, *names in changes if any(map(is_secret_file, names)) for name in names}
    changes = [each for each in changes if f"{each[-1]}/".startswith(under and f"{under}/")]
    shown = [each for each in changes if each[-1] not in secret]
    hidden = [f":(exclude,literal){name}" for name in sorted(secret)]
    patch = git(root, "diff", *_PLAIN, "-M", base, "--", *scope, *hidden) if shown else b""
    others = git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *scope)
    untracked = [name for name in _names(others) if not is_secret_file(name)]

    lines = [f"{counted(len(shown), 'changed file')}, {len(untracked):,} untracked"]
    if len(changes) > len(shown):
        lines[0] += f"; {counted(len(changes) - len(shown), 'secret file')} left out"
    listed = [f"{status[0]} {' → '.join(names)}" for status, *names in shown]
    lines += first(services, listed + [f"? {name}" for name in untracked], _LISTED, "file")
    if len(patch) > MAX_PATCH_BYTES:
        text = f"The patch is over {MAX_PATCH_BYTES:,} bytes. Give a relative_path."
    else:
        text = redact_excerpt(patch.decode(errors="replace"))
    data = {"changed": [each[-1] for each in shown], "untracked": untracked, "patch": text}
    return Reply("\n".join([*lines, text]).removesuffix("\n"), data, kind="diff")


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _changes(output: bytes) -> list[list[str]]:
    """Give each change's status and its one or two paths."""
    words = iter(_names(output))
    return [[status, *(next(words) for _ in range(1 + (status[0] in "RC")))] for status in words]
