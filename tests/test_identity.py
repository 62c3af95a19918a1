"""State follows the repository, not its path."""

import hashlib
import os
import shutil
import subprocess

import pytest
from agent_guidance import GuidanceError, Project
from agent_guidance.testing import commit, write_files


@pytest.fixture
def keys(make_app):
    def keys(folder):
        project = make_app(cwd=folder).services(None, str(folder)).project
        return project.key, project.shared_key

    return keys


@pytest.fixture
def first(tmp_path):
    commit(write_files(tmp_path / "first", {"sub/a.py": ""}))
    return tmp_path / "first"


def by_path(path):
    return hashlib.blake2b(os.fsencode(path), digest_size=8).hexdigest()


def test_the_first_keys_are_those_that_state_was_stored_under_before(keys, first, tmp_path):
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "tree"], cwd=first, check=True)
    (tmp_path / "plain").mkdir()
    assert keys(first) == (by_path(first), by_path(first / ".git"))
    assert keys(first / "sub") == (by_path(first / "sub"), by_path(first / ".git/sub"))
    assert keys(tmp_path / "tree") == (by_path(tmp_path / "tree"), by_path(first / ".git"))
    plain = keys(tmp_path / "plain")
    assert plain == (by_path(tmp_path / "plain"),) * 2
    commit(tmp_path / "plain")
    assert keys(tmp_path / "plain")[0] == plain[0]


@pytest.mark.parametrize("newcomer_first", [True, False])
def test_a_moved_repository_keeps_its_keys_from_a_newcomer(keys, first, tmp_path, newcomer_first):
    before, inside = keys(first), keys(first / "sub")
    moved = first.rename(tmp_path / "moved")
    first.mkdir()
    assert not set(keys(first)) & set(before)
    commit(first)
    if not newcomer_first:
        assert keys(moved) == before
    newcomer = keys(first)
    assert not set(newcomer) & set(before)
    assert (keys(moved), keys(moved / "sub"), keys(first)) == (before, inside, newcomer)
    first.rename(tmp_path / "aside")
    assert (keys(moved.rename(first)), keys(tmp_path / "aside")) == (before, newcomer)


def test_a_repository_made_anew_and_a_copy_start_afresh(keys, first, tmp_path):
    before = keys(first)
    assert not set(keys(shutil.copytree(first, tmp_path / "copy"))) & set(before)
    assert keys(first) == before
    shutil.rmtree(first / ".git")
    commit(first, "Another history")
    assert not set(keys(first)) & set(before)


def test_a_repository_cloned_again_in_its_place_keeps_its_keys(keys, first, tmp_path):
    before = keys(first)
    subprocess.run(["git", "clone", "-q", "--bare", first, tmp_path / "origin"], check=True)
    shutil.rmtree(first)
    subprocess.run(["git", "clone", "-q", tmp_path / "origin", first], check=True)
    assert keys(first) == before
    (first / ".git/description").write_text("The shop")
    assert keys(first) == before


def test_a_move_to_another_disk_and_a_restored_archive(keys, first, tmp_path):
    before = keys(first)
    other = shutil.copytree(first, tmp_path / "other")
    shutil.rmtree(first)
    assert keys(other) == before
    seconds = int((other / ".git/description").stat().st_mtime)
    os.utime(other / ".git/description", (seconds, seconds))
    assert keys(other) == before


def test_a_moved_worktree(keys, first, tmp_path):
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "a"], cwd=first, check=True)
    before = keys(tmp_path / "a")
    subprocess.run(["git", "worktree", "move", "../a", "../b"], cwd=first, check=True)
    assert keys(tmp_path / "b") == before


def test_the_register_is_versioned_and_nothing_is_written_in_the_repository(make_app, first):
    before, app = sorted(first.rglob("*")), make_app(cwd=first)
    assert app.services().project.key == Project(first, first, data=app.folders.data).key
    assert sorted(first.rglob("*")) == before
    [entry] = app.folders.data.glob("repositories/*-*")
    entry.write_text('{"format": 2}')
    with pytest.raises(GuidanceError, match="NEWER_FORMAT"):
        _ = app.services().project.key
    assert entry.read_text() == '{"format": 2}'
