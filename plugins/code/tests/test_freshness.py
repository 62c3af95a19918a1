"""Every change is seen by the very next call, with no sleep between."""

import os
import shutil
import subprocess
import threading
import time

import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance_code._index.graph import Graph
from agent_guidance_code._index.index import CodeIndex, open_index

BASE = {"lib/a.py": "def f(): pass\n", "lib/b.py": "from lib.a import f\ndef b(): f()\n"}
CALLER = "from lib.a import f\ndef {}(): f()\n"


@pytest.fixture(params=["true", "false"], ids=["watched", "polled"])
def context(request, make_context):
    context = make_context(AGENT_WATCHER_ENABLED=request.param).write(BASE)
    assert context.callers("f")[0] == ["lib/b.py::b"]
    return context


def cached(context, part):
    cache = context.app.folders.cache
    return next(cache.glob(part)) if part else cache


def git(folder, *words):
    subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def test_edits_of_the_same_size(context):
    for number in range(10, 50):
        context.write({"lib/b.py": CALLER.format(f"n{number}")})
        assert context.callers("f")[0] == [f"lib/b.py::n{number}"]
    assert context.found("n49") == ["lib/b.py"]


def test_new_folders_deletions_and_renames(context):
    (context.root / "empty/deep").mkdir(parents=True)
    context.callers("f")
    context.write({"empty/deep/c.py": CALLER.format("c")})
    assert context.callers("f")[0] == ["empty/deep/c.py::c", "lib/b.py::b"]
    (context.root / "empty").rename(context.root / "moved")
    (context.root / "lib/b.py").unlink()
    assert context.callers("f")[0] == ["moved/deep/c.py::c"]
    shutil.rmtree(context.root / "moved")
    context.write({"moved/deep/c.py": CALLER.format("d")})
    assert context.callers("f")[0] == ["moved/deep/c.py::d"]
    context.write({"moved/deep/c.py": CALLER.format("e")})
    assert context.callers("f")[0] == ["moved/deep/c.py::e"]


def test_an_untouched_caller_follows_its_target(context):
    context.write({"lib/a.py": "from lib.new import f\n", "lib/new.py": "def f(): pass\n"})
    assert context.callers("lib/new.py::f")[0] == ["lib/b.py::b"]


def test_a_branch_switch(context):
    commit(context.root)
    git(context.root, "switch", "-c", "other")
    context.write({"lib/b.py": "", "x/c.py": CALLER.format("c")})
    commit(context.root)
    for branch, caller in [("main", "lib/b.py::b"), ("other", "x/c.py::c")] * 2:
        git(context.root, "switch", branch)
        assert context.callers("f")[0] == [caller]


def test_ignore_rules_that_change(context):
    context.write({".gitignore": "b.py\n"})
    assert context.callers("f")[0] == []
    context.write({"lib/b.py": BASE["lib/b.py"]})
    assert context.callers("f")[0] == []
    context.write({".gitignore": ""})
    assert context.callers("f")[0] == ["lib/b.py::b"]


def delete(folder):
    """Windows keeps the files that are open, so there only the others go."""
    shutil.rmtree(folder, ignore_errors=os.name == "nt")


@pytest.mark.parametrize("part", ["", "code-2-*", "search-1"])
def test_a_deleted_cache(context, part):
    delete(cached(context, part))
    assert context.callers("f")[0] == ["lib/b.py::b"]
    assert context.found("pass") == ["lib/a.py"]


def test_two_apps_share_an_index(context, make_context):
    other = make_context()
    for name, asked in [("x", other), ("y", context), ("z", other)]:
        context.write({"lib/b.py": CALLER.format(name)})
        assert asked.callers("f")[0] == [f"lib/b.py::{name}"]


def test_changes_while_nothing_ran(context, make_context):
    context.app.close()
    context.write({"lib/c.py": CALLER.format("c")})
    (context.root / "lib/b.py").unlink()
    assert make_context().callers("f")[0] == ["lib/c.py::c"]


def test_a_worktree_and_a_plain_folder(context, make_context, tmp_path):
    commit(context.root)
    git(context.root, "worktree", "add", str(tmp_path / "tree"))
    shutil.copytree(context.root / "lib", tmp_path / "plain/lib")
    for name in ("tree", "plain"):
        other = make_context(tmp_path / name)
        other.callers("f")
        other.write({"lib/b.py": CALLER.format(name)})
        assert other.callers("f")[0] == [f"lib/b.py::{name}"]
    assert context.callers("f")[0] == ["lib/b.py::b"]


@pytest.mark.parametrize("part", ["", "code-2-*", "search-1"])
def test_a_cache_deleted_just_before_it_is_read(context, part, monkeypatch):
    catch_up, deletions = CodeIndex.catch_up, []

    def then_delete(*arguments, **options):
        mark = catch_up(*arguments, **options)
        if deletions:
            delete(deletions.pop())
        return mark

    monkeypatch.setattr(CodeIndex, "catch_up", then_delete)
    for operation, query in [("search", "pass"), ("references", "pass"), ("callers", "f")]:
        right = context(operation, query=query).text
        deletions.append(cached(context, part))
        assert context(operation, query=query).text == right
        assert "lib/a.py" in right


@pytest.mark.parametrize("part", ["", "code-2-*", "search-1"])
def test_a_cache_deleted_just_before_it_is_written(context, part, monkeypatch):
    store, deletions = Graph.store, [cached(context, part)]

    def delete_first(*arguments):
        if deletions:
            delete(deletions.pop())
        return store(*arguments)

    monkeypatch.setattr(Graph, "store", delete_first)
    context.write({"lib/c.py": CALLER.format("c")})
    assert context.callers("f")[0] == ["lib/b.py::b", "lib/c.py::c"]
    assert context.found("pass") == ["lib/a.py"]


def test_a_moved_project_keeps_its_index_from_a_newcomer(make_context, project, tmp_path):
    old = make_context(AGENT_WATCHER_INTERVAL="1").write(BASE)
    assert old.callers("f")[0] == ["lib/b.py::b"]
    index = open_index(old.app.services())
    mark = index.graph.mark
    moved = make_context(project.rename(tmp_path / "moved"))
    commit(write_files(project, {"new.py": "def f(): pass\nf()\n"}))
    time.sleep(1.3)
    assert (moved.callers("f")[0], index.graph.mark) == (["lib/b.py::b"], mark)
    assert old.callers("f")[0] == ["new.py::"]


def test_a_cancelled_call_stops_waiting_for_the_index(context, monkeypatch):
    go, read = threading.Event(), CodeIndex._read

    def cancel_and_stall(*given):
        context.app.caller.cancelled.set()
        go.wait()
        read(*given)

    monkeypatch.setattr(CodeIndex, "_read", cancel_and_stall)
    result = context.write({"lib/c.py": "c = 1"})("callers", query="f")
    go.set()
    assert result.error == "CANCELLED"
