"""Which folders are one project."""

import os
import shutil
import subprocess

import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance.testing.processes import PROGRAM
from agent_guidance_postgres._repository import normalize


def add(app, name="Plan"):
    result = app.call("create_tasks", {"tasks": [{"name": name}]})
    assert result.ok, result.text


def names(app):
    result = app.call("list_tasks")
    assert result.ok, result.text
    return [task["name"] for task in result.data["tasks"]]


@pytest.fixture
def shop(member, clone):
    """The team's repository, with a commit and a task."""
    commit(folder := write_files(clone(), {"api/main.py": ""}))
    add(member(folder))
    return folder


@pytest.mark.parametrize(
    "remote",
    [
        "git@example.invalid:acme/shop.git",
        "example.invalid:/acme/shop",
        "ssh://git@example.invalid:2222/acme/shop.git",
        "https://example.invalid/acme/shop",
        "https://ana:token@Example.invalid/Acme/Shop.git/",
        "gcrypt::https://ana:token@example.invalid/acme/shop",
        "git://example.invalid/acme/shop.git",
    ],
)
def test_every_form_of_a_remote_is_one_name(remote):
    assert normalize(remote) == "example.invalid/acme/shop"


@pytest.mark.parametrize(
    "remote",
    [
        "https://example.invalid@other.invalid/acme/shop",
        "https://other.invalid#@example.invalid/acme/shop",
        "https://other.invalid/../example.invalid/acme/shop",
        "other.invalid:x@example.invalid:acme/shop",
        "file://example.invalid/acme/shop",
        "example.invalid/acme/shop",
        "C:/example.invalid/acme/shop",
    ],
)
def test_a_lookalike_is_another(remote):
    assert normalize(remote) != "example.invalid/acme/shop"


def test_clones_and_worktrees_are_one_project(shop, member, clone, git, tmp_path):
    git(shop, "worktree", "add", tmp_path / "tree")
    git(tmp_path, "clone", shop, "local")
    https = clone("https://example.invalid/acme/shop")
    git(https, "remote", "rename", "origin", "hub")
    for folder in (https, tmp_path / "tree", tmp_path / "local"):
        assert names(member(folder)) == ["Plan"]
    assert "project: example.invalid/acme/shop (tasks)" in member(https).call("diagnose").text


def test_a_submodule_is_its_own_remotes_project(shop, member, clone, git):
    outer = clone("https://example.invalid/acme/all")
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", shop, "part")
    assert (names(member(outer)), names(member(outer / "part"))) == ([], ["Plan"])


def test_a_subfolder_is_a_project_of_its_own(shop, member, home, clone):
    other = write_files(clone(), {"api/main.py": ""})
    add(member(shop, home() | {"AGENT_PROJECT_ROOT": str(shop / "api")}), "Inner")
    assert names(member(other, home() | {"AGENT_PROJECT_ROOT": str(other / "api")})) == ["Inner"]
    assert names(member(other)) == ["Plan"]


def test_clones_with_no_remote_are_known_by_their_first_commit(member, project, git, tmp_path):
    commit(project)
    add(member(project))
    git(tmp_path, "clone", "--bare", project, "hub.git")
    git(tmp_path, "clone", "hub.git", "second")
    commit(tmp_path / "second", "Later")
    assert names(member(tmp_path / "second")) == ["Plan"]


def test_a_fork_claims_nothing_by_its_history_or_files(shop, member, git, tmp_path):
    git(tmp_path, "clone", shop, fork := tmp_path / "fork")
    git(fork, "remote", "set-url", "origin", "https://example.invalid/stranger/shop")
    git(fork, "remote", "add", "upstream", "https://example.invalid/acme/shop")
    claim = f'[postgres.projects]\n"{fork}" = "example.invalid/acme/shop"'
    assert names(member(write_files(fork, {".agent-guidance/config.toml": claim}))) == []


@pytest.mark.parametrize("link", [True, False])
def test_pointing_at_another_repository_claims_nothing(shop, member, tmp_path, link):
    (folder := tmp_path / "unpacked").mkdir()
    if link:
        (folder / ".git").symlink_to(shop / ".git")
    else:
        (folder / ".git").write_text(f"gitdir: {shop}/.git\n")
    assert names(member(folder)) == []


def test_a_folder_that_only_names_a_project_gets_nothing(shop, visitor, member, clone):
    member().call("create_memory", {"title": "Zebra", "content": "A zebra"})
    app = visitor(clone())
    for tool, arguments in {
        "list_tasks": {},
        "create_tasks": {"tasks": [{"name": "Planted"}]},
        "search_memories": {"query": "zebra"},
    }.items():
        result = app.call(tool, arguments)
        assert (result.error, "postgres join" in result.text) == ("NOT_JOINED", True)
    briefing = app.call("task_pipeline", {"task": "Plan the zebra"}).text
    assert "NOT_JOINED" in briefing and "Zebra" not in briefing
    assert "! NOT_JOINED" in app.call("diagnose").text
    assert names(member()) == ["Plan"]


def test_coming_first_gives_no_right_to_what_others_write(visitor, member):
    first, onlooker = visitor(), visitor()
    assert names(onlooker) == []
    add(first, "Mine")
    assert names(first) == ["Mine"]
    add(member(), "Theirs")
    assert {app.call("list_tasks").error for app in (first, onlooker)} == {"NOT_JOINED"}


@pytest.fixture
def copy(shop, git, tmp_path_factory):
    """Really clone the team's repository, which has two commits."""
    commit(shop, "Second")

    def make(*options):
        git(shop, "clone", *options, shop.as_uri(), folder := tmp_path_factory.mktemp("copy"))
        git(folder, "remote", "set-url", "origin", "https://example.invalid/acme/shop")
        return folder

    return make


def test_real_clones_share_with_no_joining(copy, visitor):
    one, other = visitor(copy()), visitor(copy())
    add(one, "One")
    add(other, "Other")
    assert names(one) == names(other) == ["Plan", "One", "Other"]


def test_a_history_of_its_own_proves_nothing(shop, visitor, clone):
    commit(write_files(forged := clone(), {"other.py": ""}))
    assert visitor(forged).call("list_tasks").error == "NOT_JOINED"


def test_a_shallow_clone_must_join_or_deepen_and_locks_nobody_out(copy, visitor, member, git, shop):
    add(member(copy("--depth=1")), "Shallow")
    assert names(visitor(copy())) == ["Plan", "Shallow"]
    app = visitor(shallow := copy("--depth=1"))
    assert app.call("list_tasks").error == "NOT_JOINED"
    git(shallow, "fetch", "--unshallow", shop.as_uri())
    assert names(app) == ["Plan", "Shallow"]


def test_a_forged_history_that_came_first_loses_to_those_who_join(visitor, member, clone):
    commit(write_files(forged := clone(), {"other.py": ""}))
    add(first := visitor(forged), "Planted")
    commit(write_files(real := clone(), {"main.py": ""}))
    assert visitor(real).call("list_tasks").error == "NOT_JOINED"
    member(real).call("create_memory", {"title": "Zebra", "content": "A zebra"})
    assert first.call("list_memories").error == "NOT_JOINED"


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_the_user_joins_at_a_terminal_and_can_leave(copy, make_cli, home, git, tmp_path):
    shop = copy("--depth=1")
    cli = make_cli("postgres", "files", "tracker", env=home(), cwd=shop)
    git(shop, "worktree", "add", tmp_path / "tree")
    assert "NOT_A_TERMINAL" in cli("postgres", "join", stdin="y\n").stderr
    assert "NOT_JOINED" in cli("call", "list_tasks").stderr
    ours, theirs = os.openpty()
    os.write(ours, b"y\n")
    argv = [*PROGRAM, "postgres", "join"]
    subprocess.run(argv, stdin=theirs, stdout=theirs, env=cli.env, cwd=shop, check=True)
    assert b"Joined example.invalid/acme/shop" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
    for folder in (shop, tmp_path / "tree"):
        assert "Plan" in cli("call", "list_tasks", cwd=folder).stdout
    assert cli("postgres", "leave").returncode == 0
    assert "NOT_JOINED" in cli("call", "list_tasks").stderr


def test_the_same_path_on_two_machines_is_not_one_project(member, project):
    add(member(project))
    assert names(member(project)) == []


def test_the_user_can_name_projects(shop, member, home, clone):
    fork = clone("https://example.invalid/ana/shop")
    listed = f'projects."{fork}" = "git@example.invalid:Acme/shop.git"'
    assert names(member(fork, home(listed))) == ["Plan"]
    relative = member(shop, home('projects."shop" = "shop"')).call("list_tasks")
    assert relative.error == "INVALID_CONFIG"


def test_records_follow_a_new_project_to_its_remote(member, project, git):
    app = member(project)
    add(app)
    for step in (
        ("commit", "--allow-empty", "-m", "First"),
        ("commit", "--allow-empty", "--amend", "-m", "Better"),
        ("remote", "add", "origin", "https://example.invalid/acme/shop"),
    ):
        git(project, *step)
        assert names(app) == ["Plan"]
    assert names(member()) == ["Plan"]


def test_records_do_not_follow_to_another_remote(shop, member, git):
    app = member(shop)
    assert names(app) == ["Plan"]
    git(shop, "remote", "set-url", "origin", "https://example.invalid/acme/next")
    assert names(app) == []
    assert "once example.invalid/acme/shop, which still holds" in app.call("diagnose").text
    assert names(member()) == ["Plan"]


def test_records_do_not_follow_another_repository_in_the_same_folder(member, project, clone):
    commit(project)
    app = member(project)
    add(app)
    shutil.rmtree(project / ".git")
    shutil.move(clone() / ".git", project)
    assert names(app) == []


def test_early_records_never_replace_the_teams(shop, member, join, project, git):
    app = member(project)
    add(app, "Early")
    git(project, "remote", "add", "origin", "https://example.invalid/acme/shop")
    assert app.call("list_tasks").error == "NOT_JOINED"
    assert names(join(app)) == ["Plan"]
    assert "once folder:" in app.call("diagnose").text


def test_a_renamed_repository_is_told_where_its_records_are(copy, visitor, git):
    app = visitor(folder := copy())
    assert names(app) == ["Plan"]
    git(folder, "remote", "set-url", "origin", "https://example.invalid/acme/renamed")
    assert "was once example.invalid/acme/shop" in app.call("list_tasks").notes[0]


def test_joining_follows_the_repository_and_not_its_path(copy, member, visitor, home, clone):
    env, folder = home(), copy("--depth=1")
    member(folder, env).close()
    moved = folder.rename(folder.with_name("moved"))
    assert names(visitor(moved, env)) == ["Plan"]
    clone().rename(folder)
    assert visitor(folder, env).call("list_tasks").error == "NOT_JOINED"


def test_a_project_with_no_name_keeps_its_records_when_it_moves(visitor, home, project):
    add(visitor(project, env := home()), "Early")
    assert names(visitor(project.rename(project.with_name("elsewhere")), env)) == ["Early"]
