import mmap
import os
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
from agent_guidance import GuidanceError, Project, Watch, git, git_command
from agent_guidance.testing import commit, write_files


def root_for(app, named=None, **caller):
    project = app.services(attrs.evolve(app.caller, **caller), named and str(named)).project
    return project and project.root


def test_the_order_in_which_a_project_is_found(make_app, project, tmp_path):
    write_files(project, {"src/a.py": ""})
    (project / "src/.git").mkdir()
    app = make_app(cwd=project / "src")
    assert root_for(app) == root_for(app, ".") == project
    assert root_for(app, "src") == project / "src"
    assert root_for(app, roots=(tmp_path,)) == tmp_path
    assert (
        root_for(make_app(env={"AGENT_PROJECT_ROOT": str(tmp_path)}), roots=(project,)) == tmp_path
    )


def test_another_folder_needs_leave(make_app, project, tmp_path):
    (project / "link").symlink_to(tmp_path)
    for named in (tmp_path, "link", "../" + tmp_path.name):
        with pytest.raises(GuidanceError, match="OUTSIDE_PROJECT"):
            root_for(make_app(), named)
    assert (
        root_for(make_app(env={"AGENT_PROJECT_ALLOWED_ROOTS": str(tmp_path)}), tmp_path) == tmp_path
    )


def test_worktrees_are_in_reach_and_share_a_key_but_a_forged_one_is_not(
    make_app, project, tmp_path
):
    commit(project)
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "real"], cwd=project, check=True)
    app = make_app()
    main, other = app.services().project, app.services(None, str(tmp_path / "real")).project
    assert main.shared_key == other.shared_key and main.key != other.key
    write_files(tmp_path, {"forged/.git": (tmp_path / "real/.git").read_text()})
    assert make_app(cwd=tmp_path / "forged").services().project.shared_key != main.shared_key
    shipped = {".git": "gitdir: own", "own/gitdir": "../.git", "own/commondir": f"{project}/.git"}
    unpacked = make_app(cwd=write_files(tmp_path / "unpacked", shipped))
    assert unpacked.services().project.shared_key != main.shared_key
    with pytest.raises(GuidanceError, match="OUTSIDE_PROJECT"):
        unpacked.services(None, str(project))


def test_a_server_with_no_project(make_app, guidance_env, project, tmp_path):
    home = Path(guidance_env["HOME"])
    app = make_app(cwd=home)
    assert root_for(app) is None
    assert app.services(None, str(project)).project.files() == []
    with pytest.raises(GuidanceError, match="no git repository"):
        app.services(None, str(tmp_path)).project.files()
    for named in (home, "~", "/", "relative", tmp_path / "absent"):
        with pytest.raises(GuidanceError, match="NO_PROJECT"):
            root_for(app, named)


def test_reading_stays_inside_and_away_from_secrets(project, tmp_path):
    write_files(project, {".env": "A=1", "a.py": ""})
    (project / "out").symlink_to(tmp_path)
    (project / "harmless.txt").symlink_to(".env")
    guarded = Project(project)
    assert guarded.resolve("src/../a.py") == project / "a.py"
    for path in ("../x", "out/x", "/etc/passwd", ".env", "harmless.txt", ".git/config", "a\0b"):
        with pytest.raises(GuidanceError):
            guarded.resolve(path)


@pytest.mark.parametrize("in_git", [True, False])
def test_listing_honours_ignore_files_with_and_without_git(make_app, tmp_path, in_git):
    # Only Linux has names that are not Unicode.
    odd = os.fsdecode(b"caf\xe9.py") if sys.platform == "linux" else "café.py"
    kept = [".env.example", ".gitignore", "a.py", odd, "sub/.gitignore", "sub/keep.log"]
    gone = [".env", "x.log", "build/out.js", "sub/local.txt", "node_modules/m/i.js", "k/id_rsa"]
    write_files(tmp_path, dict.fromkeys(kept + gone, ""))
    write_files(
        tmp_path,
        {".gitignore": "\ufeff*.log\r\nbuild/\r\n!\n", "sub/.gitignore": "!keep.log\n/local.txt"},
    )
    if in_git:
        commit(tmp_path)
    listed = make_app(cwd=tmp_path).services().project.files
    assert listed() == listed(among=kept + gone) == sorted(kept)
    assert listed(among=["a.py", "absent.py"]) == ["a.py"]


def test_git_starts_no_program_that_the_repository_names(project, tmp_path):
    write_files(project, {"a.txt": "one\n", ".gitattributes": "*.txt filter=own diff=own\n"})
    commit(project)
    program = f"touch {tmp_path}/ran; cat"
    for key in (
        "core.fsmonitor",
        "filter.own.clean",
        "diff.own.textconv",
        "diff.own.command",
        "diff.external",
    ):
        subprocess.run(["git", "config", key, program], cwd=project, check=True)
    write_files(project, {"a.txt": "two\n"})
    assert b"+two" in git(project, "diff", "HEAD")
    assert b"a.txt" in git(project, "status", "--short")
    assert b"+one" in git(project, "log", "-p")
    assert Project(project, project).files() == [".gitattributes", "a.txt"]
    assert not (tmp_path / "ran").exists()


def test_a_watch_reports_changes_at_once_or_says_that_it_cannot(tmp_path):
    root = tmp_path / "root"
    watch = Watch(root)
    assert watch.drain() is None
    write_files(root, {"a": "1"})
    assert watch.drain() is None
    if not watch.exact:
        pytest.skip("no kernel events on this file system")
    assert watch.drain() == set()
    write_files(root, {"a": "2", "sub/b": "1"})
    assert watch.drain() == {str(root / "a"), str(root / "sub")}
    with (root / "a").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:] = b"3"
    assert watch.drain() == {str(root / "a")}
    shutil.rmtree(root)
    root.mkdir()
    assert watch.drain() is None
    watch.close()


def test_an_unexpanded_variable_names_no_folder(make_app, project):
    variable = "${workspaceFolder}"
    app = make_app(env={"AGENT_PROJECT_ROOT": variable, "AGENT_PROJECT_ALLOWED_ROOTS": variable})
    assert root_for(app) == root_for(app, variable) == project
    assert app.services().project.allowed == ()


def test_an_editors_install_folder_is_no_project(make_app, tmp_path):
    write_files(tmp_path, {"Code.exe": "", "resources/app/product.json": "{}"})
    assert root_for(make_app(cwd=tmp_path)) is None


def test_folders_added_to_a_session_are_in_reach(make_app, project, tmp_path):
    app = make_app()
    added = app.services(attrs.evolve(app.caller, roots=(project, tmp_path, Path("/")))).project
    assert added.allowed == (tmp_path,)
    assert added.resolve(tmp_path / "a.py") == tmp_path / "a.py"


def test_git_keeps_the_users_settings_from_the_environment(project, monkeypatch):
    commit(project)
    monkeypatch.setenv("GIT_DIR", "/absent")
    for name, value in [("COUNT", "1"), ("KEY_0", "safe.directory"), ("VALUE_0", str(project))]:
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert git(project, "config", "safe.directory").decode().strip() == str(project)


def test_git_is_restrained_by_arguments_which_old_versions_understand_too(project):
    argv, _ = git_command(project, "status")
    assert argv[argv.index("core.fsmonitor=") - 1] == "-c"
    subprocess.run(["git", "config", "filter.a=b.clean", "cat"], cwd=project, check=True)
    with pytest.raises(GuidanceError, match="cannot be turned off"):
        git(project, "status")
