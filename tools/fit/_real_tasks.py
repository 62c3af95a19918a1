"""Tasks that people really wrote, each with a checkout of its project: issues and commit subjects.

`skills_repositories.toml` names the repositories, and says which are held out of the fit. A
repository's subjects are asked in a checkout from before the first of them, so that the project
does not yet hold what they add.
"""

from __future__ import annotations

import collections
import json
import re
import subprocess
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

import attrs
from _changes import git
from agent_guidance_search import read_task

_LISTED = tomllib.loads(Path(__file__).with_name("skills_repositories.toml").read_text("utf-8"))
_ON_TOPIC = json.loads(Path(__file__).with_name("skills_on_topic.json").read_bytes())
_RECENT, _TAKEN = 400, 90
_NO_TASK = re.compile(r"(?i)\b(?:bump\w*|release\w*|revert|merge|changelog|translat\w+)\b|\[bot\]")
# Tools and conventions add these to a subject: `fix(cli): `, `:bug: `, an emoji, `(#12)`.
_MARKS = re.compile(r"^(?:\w+(?:\([^)]*\))?!?: |:\w+: |[^\x00-\x7f]+ )| *\(?#\d+\)?")


@attrs.frozen
class Repository:
    """A project and its tasks.

    Attributes:
        commit: Where the tasks are asked.
        kind: `issue` or `subject`.
        tasks: The texts, by id.
    """

    name: str
    git_dir: Path
    commit: str
    kind: str
    held_out: bool
    tasks: Mapping[str, str]

    def asked(self) -> Iterator[tuple[str, str, str]]:
        """Give each task's kind, id and text. An issue is also asked by its `title` alone."""
        for id_, text in self.tasks.items():
            yield self.kind, id_, text
            if self.kind == "issue":
                yield "title", id_, read_task(text).title

    def checkout(self, parent: Path) -> Path:
        """Give a work tree at the commit; it is made once."""
        folder = parent / self.name.replace("/", "+")
        if not folder.exists():
            parent.mkdir(parents=True, exist_ok=True)
            git(self.git_dir, "clone", "-qsn", ".", str(folder))
            # A copy of a repository may lack its largest files.
            subprocess.run(["git", "checkout", "-qf", self.commit], cwd=folder, check=False)
        return folder


def on_topic(task: str) -> list[str]:
    """Give the catalog's skills that are model-labelled as on a task's topic, by the task's id."""
    return [skill for skill, tasks in _ON_TOPIC.items() if task in tasks]


def with_issues(issues: list[dict[str, str]]) -> Iterator[Repository]:
    """Group the rows of a file of issues. All of a repository's are asked at the first's commit."""
    groups = collections.defaultdict(list)
    for row in issues:
        groups[row["repo"]].append(row)
    for name, rows in groups.items():
        tasks = {row["instance_id"]: row["problem_statement"] for row in rows}
        place = Path(rows[0]["git_dir"]), rows[0]["base_commit"]
        yield Repository(name, *place, "issue", name not in _LISTED["issues"], tasks)


def with_subjects(repos: Path) -> Iterator[Repository]:
    """Give an even sample of each repository's recent subjects."""
    for part in ("fit", "held_out"):
        for name, tip in _LISTED[part].items():
            git_dir = repos / name.replace("/", "+") / "repo"
            line = git(git_dir, "rev-list", "--first-parent", tip).split()
            start = line[min(_RECENT, len(line) * 3 // 4)]
            found = list(_subjects(git_dir, f"{start}..{tip}").items())
            taken = min(_TAKEN, len(found))
            tasks = dict(found[n * len(found) // taken] for n in range(taken))
            yield Repository(name, git_dir, start, "subject", part == "held_out", tasks)


def _subjects(git_dir: Path, commits: str) -> dict[str, str]:
    """Give the distinct subjects that could be a task, by the start of their commit's hash."""
    found = {}
    for line in git(git_dir, "log", "--no-merges", "--format=%H%x09%an%x09%s", commits).split("\n"):
        subject = _MARKS.sub("", line.split("\t", 2)[-1]).strip()
        if len(subject.split()) >= 3 and not _NO_TASK.search(line):
            found[subject] = line[:7]
    return {id_: subject for subject, id_ in found.items()}
