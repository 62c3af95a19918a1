"""After any series of file and git operations, `references` equals a plain scan."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from agent_guidance.testing import commit, write_files
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

EXAMPLES = int(os.environ.get("HISTORY_EXAMPLES", "8"))
FOLDERS = st.sampled_from(["", "a", "a/b", "c", "c/b", "sub"])
INNER = st.sampled_from(["a", "a/b", "c", "c/b", "d"])
NAMES = st.sampled_from(["x.py", "y.txt", "z.log", "b", ".env", ".DS_Store"])
TEXTS = st.sampled_from(["needle\n", "needly\n", "\nneedle\n", "f(needle)\nneedle = 1\n", ""])
RULES = st.lists(st.sampled_from(["*.log", "b/", "/a", "*", "!x.py", "c/*", "*.py"]), max_size=3)


def git(folder, *words):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    argv = ["git", *who, "-c", "protocol.file.allow=always", *words]
    return subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=False).stdout


def plain_scan(root, folder=""):
    """Ask git for the files, with none of our code."""
    listed = git(root / folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in set(listed.split("\0")[:-1]):
        path = Path(folder, name)
        if path.name in (".env", ".DS_Store") or "tree" in path.parts:
            continue
        if any((root / above / "pyvenv.cfg").exists() for above in path.parents[:-1]):
            continue
        if (root / path).is_file():
            lines = enumerate((root / path).read_text().splitlines(), 1)
            yield from ((path.as_posix(), number) for number, line in lines if "needle" in line)
        elif (root / path / ".git").exists():
            yield from plain_scan(root, path)


class Work(RuleBasedStateMachine):
    def __init__(self, make_context, folder, watcher):
        super().__init__()
        self.root, self.library = Path(tempfile.mkdtemp(dir=folder)), folder / "library"
        commit(write_files(self.root, {"a/x.py": "needle\n"}))
        self.context = make_context(self.root, AGENT_WATCHER_ENABLED=watcher)
        self.context("architecture")

    def teardown(self):
        self.context.app.close()

    def put(self, path, text):
        # Git would not see a file in the empty folder of a submodule, where we do.
        if path.startswith("sub/") and not (self.root / "sub/.git").exists():
            return
        try:
            write_files(self.root, {path.lstrip("/"): text})
        except (IsADirectoryError, NotADirectoryError, FileExistsError):
            return

    @rule(folder=FOLDERS, name=NAMES, text=TEXTS)
    def write(self, folder, name, text):
        self.put(f"{folder}/{name}", text)

    @rule(folder=FOLDERS, text=TEXTS)
    def save_as_an_editor_does(self, folder, text):
        self.put(f"{folder}/draft", text)
        if (self.root / folder / "draft").exists():
            (self.root / folder / "draft").replace(self.root / folder / "x.py")

    @rule(folder=INNER)
    def make_folder(self, folder):
        if not (self.root / folder).exists():
            (self.root / folder).mkdir(parents=True)

    @rule(folder=FOLDERS, name=NAMES | st.sampled_from([".gitignore", "pyvenv.cfg", "a", "c"]))
    def delete(self, folder, name):
        path = self.root / folder / name
        if path.is_dir():
            shutil.rmtree(path)
        elif path.exists():
            path.unlink()

    @rule(one=INNER, other=INNER)
    def swap_folders(self, one, other):
        paths = self.root / one, self.root / other
        if one[0] != other[0] and paths[0].exists() and paths[1].parent.is_dir():
            paths[0].rename(self.root / "moving")
            if paths[1].exists():
                paths[1].rename(paths[0])
            (self.root / "moving").rename(paths[1])

    @rule(folder=FOLDERS | st.just(".git/info"), rules=RULES)
    def ignore(self, folder, rules):
        self.put(f"{folder}/{'exclude' if 'info' in folder else '.gitignore'}", "\n".join(rules))

    @rule(folder=INNER)
    def make_an_environment(self, folder):
        self.put(f"{folder}/pyvenv.cfg", "")

    @rule(folder=FOLDERS, how=st.sampled_from(["add -f", "rm -rf --cached", "clean -fdx"]))
    def track(self, folder, how):
        git(self.root, *how.split(), "--", folder or "x.py")

    @rule(branch=st.sampled_from(["main", "one", "two"]))
    def commit_and_switch(self, branch):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-m", "Change")
        git(self.root, "branch", branch)
        git(self.root, "switch", branch)

    @rule()
    def reset(self):
        git(self.root, "reset", "--hard")

    @rule(
        how=st.sampled_from(["submodule add -f {} sub", "submodule deinit -f sub", "clone {} sub"])
    )
    def nest_a_repository(self, how):
        git(self.root, *[word.format(self.library) for word in how.split()])

    @rule()
    def nest_a_worktree(self):
        git(self.root, "worktree", "add", "--detach", "tree")

    @invariant()
    def references_equal_a_plain_scan(self):
        hits = self.context("references", query="needle").data["hits"]
        assert sorted((hit["path"], hit["line"]) for hit in hits) == sorted(plain_scan(self.root))


@pytest.mark.parametrize("watcher", ["true", "false"], ids=["watched", "polled"])
def test_references_follow_any_series_of_changes(make_context, tmp_path, watcher, monkeypatch):
    # Otherwise every file here is too new to trust its stamp, and is simply read again.
    monkeypatch.setattr("agent_guidance._project.scanner._FINE_TICK", 12_000_000)
    commit(write_files(tmp_path / "library", {"lib.py": "needle\n"}))
    run_state_machine_as_test(
        lambda: Work(make_context, tmp_path, watcher),
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=30,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
