"""Examples for the briefing's ranking: tasks, each with the lines that its change touched."""

from __future__ import annotations

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import attrs

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_NOT_THE_POINT = re.compile(
    r"(?i)(?:^|/)(?:tests?|specs?|changelog|changes|news|authors|release|whats_?new)|[._]test\."
)
_CHORE = re.compile(r"(?i)\b(?:bump|release|revert|merge|typos?|changelog)\b")
_TRAILER = re.compile(r"(?im)^[\w-]+-by: .*$")
_DAY = 86_400
_MOST_FILES = 4


@attrs.frozen
class Example:
    """A task and its answer.

    Attributes:
        kind: `issue`, `message` (a commit's whole message) or `subject`.
        commit: Where the task was asked.
        lines: The changed lines of each changed file; see `changed_lines`.
    """

    id: str
    kind: str
    text: str
    commit: str
    lines: Mapping[str, Sequence[float]]


def git(folder: Path, *words: str) -> str:
    """Run git and give its output."""
    return subprocess.check_output(["git", *words], cwd=folder).decode(errors="replace")


def read_issues(file: Path) -> dict[str, tuple[Path, list[Example]]]:
    """Give each repository's git directory and issues, oldest first, by its name."""
    by_repository = defaultdict(list)
    for row in map(json.loads, file.read_text("utf-8").splitlines()):
        changed = changed_lines(row["patch"])
        lines = {path: changed.get(path, []) for path in row["files"]}
        text, commit = row["problem_statement"], row["base_commit"]
        by_repository[row["repo"].rpartition("/")[2], Path(row["git_dir"])].append(
            Example(row["instance_id"], "issue", text, commit, lines)
        )
    return {
        name: (folder, sorted(issues, key=lambda each: time_of(folder, each.commit)))
        for (name, folder), issues in by_repository.items()
        if folder.exists()
    }


def time_of(folder: Path, commit: str) -> int:
    """Give when a commit was made."""
    return int(git(folder, "log", "-1", "--format=%ct", commit))


def changed_lines(patch: str) -> dict[str, list[float]]:
    """Give the old lines that a patch changes. Text added after line n is n + 0.5.

    Text that is indented and follows with no blank line continues line n, and so is n.
    """
    changed: dict[str, list[float]] = defaultdict(list)
    path, number, before = "", 0, ""
    for line in patch.split("\n"):
        if line.startswith("diff --git"):
            path, number = "", 0
        elif line.startswith("--- a/") and not number:
            path = line[6:].strip()
        elif hunk := _HUNK.match(line):
            number = int(hunk[1]) + (hunk[2] == "0")
        elif path and number and line.startswith("-"):
            changed[path].append(number)
            number += 1
        elif path and number and line.startswith("+"):
            if not before.startswith(("+", "-")):
                continues = line[1:2].isspace() and line[1:].strip() and before.strip()
                changed[path].append(number - (1 if continues else 0.5))
        elif number and not line.startswith("\\"):
            number += 1
        before = line
    return changed


def snapshots(folder: Path, issues: Sequence[Example], days: float) -> Iterator[list[Example]]:
    """Group issues that were asked within some days, so that one index serves them all.

    Each group is moved back to the commit of its first issue, which holds none of their fixes.
    """
    group: list[Example] = []
    for issue in issues:
        if (
            group
            and time_of(folder, issue.commit) - time_of(folder, group[0].commit) <= days * _DAY
        ):
            start = group[0].commit
            is_later = not git(folder, "rev-list", "-1", start, f"^{issue.commit}")
            if is_later and (moved := _moved(folder, issue, start)):
                group.append(moved)
                continue
        if group:
            yield group
        group = [issue]
    if group:
        yield group


def later_commits(folder: Path, start: str, count: int) -> Iterator[Example]:
    """Make examples of the commits that came next after one."""
    since = time_of(folder, start)
    window = f"--since={since + 1}", f"--until={since + 90 * _DAY}"
    log = git(
        folder,
        "log",
        "--reverse",
        "--no-merges",
        *window,
        "--format=%x00%H %B",
        "HEAD",
        f"^{start}",
    )
    for entry in log.split("\0")[1:]:
        commit, _, message = entry.partition(" ")
        subject, _, body = _TRAILER.sub("", message).strip().partition("\n")
        if len(subject.split()) < 3 or _CHORE.search(subject):
            continue
        changed = changed_lines(git(folder, "show", "--format=", "--no-renames", "-U1", commit))
        lines = {path: each for path, each in changed.items() if not _NOT_THE_POINT.search(path)}
        if not 0 < len(lines) <= _MOST_FILES:
            continue
        kind, text = "subject", subject
        if len(body.split()) >= 25:
            kind, text = "message", f"{subject}\n{body}"
        if moved := _moved(folder, Example(commit, kind, text, f"{commit}^", lines), start):
            yield moved
            if not (count := count - 1):
                return


def _moved(folder: Path, example: Example, commit: str) -> Example | None:
    """Give an example with its lines as they were at another commit, if its files were there."""
    present = git(folder, "ls-tree", "-z", "--name-only", commit, "--", *example.lines)
    if set(present.split("\0")[:-1]) != set(example.lines):
        return None
    lines = {}
    for path, changed in example.lines.items():
        difference = git(folder, "diff", "-U0", example.commit, commit, "--", path)
        hunks = [[int(n or 1) for n in each] for each in _HUNK.findall(difference)]
        lines[path] = [_moved_line(line, hunks) for line in changed]
    return attrs.evolve(example, commit=commit, lines=lines)


def _moved_line(line: float, hunks: Sequence[Sequence[int]]) -> float:
    shift = 0
    for old, removed, new, added in hunks:
        if line < old + (not removed):
            break
        if line < old + removed:
            return new if added else new + 0.5
        shift += added - removed
    return line + shift
