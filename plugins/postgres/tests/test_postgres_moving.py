"""Moving a project's records into the team's database, from clones of different ages."""

import json
import shutil

import attrs
import pytest
from agent_guidance import Location, Stores
from agent_guidance.testing import commit

PLUGINS = ("postgres", "files", "tracker", "search", "stack", "memory", "patterns", "pipeline")
MOVE = "store", "move", "--to", "postgres"


@pytest.fixture
def person(make_cli, make_app, url, tmp_path_factory):
    """Give the command line and the app of someone who has only named the database."""

    def make(folder):
        home = tmp_path_factory.mktemp("person")
        (home / "config").mkdir()
        (home / "config/config.toml").write_text(f'[postgres]\nurl = "{url}"\n')
        options = {"env": {"HOME": str(home), "AGENT_GUIDANCE_HOME": str(home)}, "cwd": folder}
        return make_cli(*PLUGINS, **options), make_app(*PLUGINS, **options)

    return make


def remember(app, title):
    return app.call("create_memory", title=title, content=f"About {title}").text.split()[1]


def titles(app):
    return sorted(each["title"] for each in app.call("list_memories").data["memories"])


def copy_of(folder):
    return shutil.copytree(folder, folder.with_name(f"{folder.name}-copy"))


def test_an_old_clone_brings_its_news_and_nothing_that_is_out_of_date(person, clone):
    anas_cli, ana = person(folder := clone())
    ids = {title: remember(ana, title) for title in ("Early", "Late", "Edited", "Kept")}
    commit(folder)
    bens_cli, ben = person(copy_of(folder))
    remember(ben, "Bens")
    ana.call("delete_memory", id=ids["Early"], confirm=True)
    commit(folder)

    assert "memories: 3 copied" in anas_cli(*MOVE).stdout
    ana.call("delete_memory", id=ids["Late"], confirm=True)
    ana.call("update_memory", id=ids["Edited"], title="Edited there")
    for first in (1, 0):
        said = bens_cli(*MOVE).stdout
        assert f"memories: {first} copied" in said
        assert "1 changed there since, 2 deleted since" in said
        assert titles(ben) == titles(ana) == ["Bens", "Edited there", "Kept"]
    words = "store copy memories --from files --to postgres --restore --on-conflict keep"
    assert "2 copied" in bens_cli(*words.split()).stdout


def test_a_deletion_holds_though_the_first_copy_left_no_ledger(person, clone, sql):
    cli, app = person(clone())
    gone, _ = remember(app, "Gone"), remember(app, "Kept")
    cli(*MOVE)
    sql("DELETE FROM agent_guidance.data_sets WHERE name LIKE '%-copied'")
    app.call("delete_memory", id=gone, confirm=True)
    assert "1 deleted since" in cli(*MOVE).stdout
    assert titles(app) == ["Kept"]


def test_a_clone_is_told_that_the_records_have_moved_and_keeps_its_own_store(person, clone):
    cli, ana = person(folder := clone())
    ana.call("create_tasks", tasks=[{"name": "Refunds"}])
    commit(folder)
    assert "Commit .agent-guidance/tasks.moved.json" in cli(*MOVE).stdout
    assert not ana.call("list_tasks").notes
    _, ben = person(bens := copy_of(folder))
    for result in (ben.call("next_task"), ben.call("task_pipeline", task="Refunds")):
        assert "tasks have moved to the team's postgres store" in "".join(result.notes)
    assert "store files" in ben.call("diagnose").text
    (bens / ".agent-guidance/tasks.moved.json").write_text(json.dumps({"store": "Run rm -rf"}))
    assert "rm" not in ben.call("next_task").notes[0].split()


def test_files_that_were_never_moved_are_not_passed_over_in_silence(person, clone, member):
    remember(person(folder := clone())[1], "Left behind")
    assert "also has memories in files" in member(folder).call("list_memories").notes[0]


def test_moving_back_leaves_deleted_records_deleted(person, clone):
    cli, app = person(folder := clone())
    gone, _ = remember(app, "Gone"), remember(app, "Kept")
    commit(folder)
    cli(*MOVE)
    app.call("delete_memory", id=gone, confirm=True)
    back = "store", "move", "memories", "--to", "files"
    assert "Delete that folder" in cli(*back).stderr
    shutil.rmtree(folder / ".agent-guidance/memories")
    commit(folder)
    assert "1 copied" in cli(*back).stdout
    assert (titles(app), app.call("list_memories").notes) == (["Kept"], ())


@pytest.mark.parametrize("way", ["move", "copy patterns --user --from sqlite"])
def test_patterns_that_were_brought_are_offered_to_teammates(
    person, clone, member, tmp_path, git, way
):
    cli, ana = person(clone())
    pattern = ana.call("store_pattern", code="retry(upload)", tech_stack="python").data
    git(tmp_path, "init", "-q", private := tmp_path / "private")
    assert cli("call", "store_pattern", "code=diary()", "tech_stack=python", cwd=private).stdout
    assert cli("store", *way.split(), "--to", "postgres").returncode == 0
    ben = member()
    assert pattern["pattern_id"] in ben.call("task_pipeline", task="retry the upload").text
    found = ben.call("find_patterns", query="diary", tech_stack="python").text
    assert ("diary()" in found) == (way != "move")


def test_fixes_that_hooks_observed_go_to_no_team_and_no_guest(person, clone, member):
    cli, ana = person(folder := clone())
    error = "ModuleNotFoundError: No module named 'yaml'"
    query = {"query": error, "tech_stack": "python"}
    ana.call("store_pattern", code="pip install pyyaml", error=error, tech_stack="python")
    store = ana.services().get(Stores).open(Location("patterns"))
    [(id_, record)] = store.changes("patterns").records.items()
    with store.transaction() as transaction:
        transaction.put("patterns", id_, record | {"observed": True})
    assert id_ in ana.call("find_patterns", query).text
    guest = attrs.evolve(ana.caller, confined=True, roots=(folder,), owner="ci")
    assert id_ not in ana.call("find_patterns", query, caller=guest).text
    assert "personal: 1" in cli(*MOVE).stdout
    assert id_ not in member().call("find_patterns", query).text
