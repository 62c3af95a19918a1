"""Several agents, clones and worktrees on one set of tasks."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import agent_guidance_files._journal
import attrs
import pytest
from agent_guidance import ClientEvent, Location, Stores
from agent_guidance.testing import commit


@pytest.fixture
def clone(tasks, make_tasks, git, project, tmp_path):
    def make():
        commit(project)
        git(project, "clone", ".", tmp_path / "clone")
        return make_tasks(cwd=tmp_path / "clone")

    return make


@pytest.fixture
def pull(git, project, tmp_path):
    def run():
        commit(project, "Ours")
        commit(tmp_path / "clone", "Theirs")
        return git(project, "pull", "--no-rebase", "--no-edit", tmp_path / "clone").returncode

    return run


@pytest.fixture
def worktree(git, project, tmp_path):
    def make(name="other"):
        commit(project)
        git(project, "worktree", "add", tmp_path / name)
        return tmp_path / name

    return make


def test_two_processes_add_25_tasks_each(tasks, make_cli):
    cli = make_cli("files", "tracker", env={"AGENT_EMBEDDING_DAEMON": "0"})

    def add(who):
        client = cli.mcp()
        for number in range(25):
            client.call("create_task", projectId="Shop", name=f"{who}{number}", details="d")

    with ThreadPoolExecutor() as pool:
        list(pool.map(add, "ab"))
    assert len(tasks.names()) == 50


def test_two_clones_merge_with_no_conflict(tasks, clone, pull):
    first, second = tasks.add("First"), tasks.add("Second")
    theirs = clone()
    tasks.add("Ours")
    tasks("update_task", id=first, priority=9)
    theirs.add("Theirs")
    theirs("update_task", id=second, status="done")
    assert pull() == 0
    assert tasks.names() == ["First", "Second", "Ours", "Theirs"]
    assert (tasks.get(first)["priority"], tasks.get(second)["status"]) == (9, "done")


def test_an_uncommitted_task_survives_a_pull(tasks, clone, git, project):
    theirs = clone()
    tasks.add("Ours")
    theirs.add("Theirs")
    commit(theirs.app.caller.cwd)
    git(project, "pull", theirs.app.caller.cwd)
    assert tasks.names() == ["Ours", "Theirs"]


def test_first_plans_of_two_clones_share_a_project(tasks, clone, pull):
    tasks("delete_project", id="Shop", confirm=True)
    theirs = clone()
    tasks("create_tasks", tasks=[{"name": "Ours"}])
    theirs("create_tasks", tasks=[{"name": "Theirs"}])
    assert pull() == 0
    assert tasks.names(projectId="default") == ["Ours", "Theirs"]


def test_a_conflict_is_named_and_never_overwritten(tasks, clone, pull, git, project):
    torn = tasks.add("Torn")
    tasks.add("Waiting", dependsOn=[torn])
    theirs = clone()
    tasks("update_task", id=torn, name="Ours")
    theirs("update_task", id=torn, name="Theirs")
    assert pull() == 1
    content = tasks.file(torn).read_bytes()
    tasks.add("Still works")
    assert f"{torn}.json: it holds merge conflict markers" in tasks("list_tasks").text
    assert tasks.refused("update_task", id=torn, name="Mine").startswith("UNREADABLE")
    assert tasks.names("next_task") == ["Still works"]
    tasks("delete_project", id="Shop", confirm=True)
    assert tasks.file(torn).read_bytes() == content
    git(project, "checkout", "--theirs", tasks.file(torn))
    assert tasks.names() == ["Theirs"]


def test_what_a_merge_breaks_is_reported_kept_and_can_be_mended(tasks, clone, pull):
    a, b, c, d, gone = map(tasks.add, "abcde")
    attic = tasks.project("Attic")
    theirs = clone()
    tasks("update_task", id=a, dependsOn=[b])
    theirs("update_task", id=b, dependsOn=[a])
    tasks("update_task", id=c, parentId=d)
    theirs("update_task", id=d, parentId=c)
    tasks("delete_task", id=gone, confirm=True)
    orphan = theirs.add("Orphan", parentId=gone)
    tasks("delete_project", id=attic, confirm=True)
    homeless = theirs.add("Homeless", projectId=attic, dependsOn=[gone])
    twin = tasks.add("Twin")
    theirs.add("twin")
    assert pull() == 0
    report = tasks("diagnose").text
    for problem in (
        "wait for each other",
        "its own ancestor",
        f"missing parent {gone}",
        f"missing task {gone}",
        f"project {attic} is missing",
        "share the name",
    ):
        assert report.count(problem) == 1
    assert len(tasks.names()) == 8
    assert "There are more: see diagnose" in tasks("update_task", id=twin, priority=1).text
    tasks("update_task", id=a, dependsOn=[])
    tasks("update_task", id=c, parentId="")
    tasks("update_task", id=orphan, parentId="")
    tasks("update_task", id=homeless, parentId=a, dependsOn=[])
    tasks("update_task", id=twin, name="Single")
    assert "!" not in tasks("list_tasks").text


def test_a_hand_edit_is_read_and_its_own_keys_are_kept(tasks):
    id_ = tasks.add("Task")
    tasks.edit(id_, status="Blocked", owner="ops")
    updated = tasks("update_task", id=id_, priority=2).data
    assert (updated["status"], tasks.get(id_)["owner"]) == ("blocked", "ops")
    tasks.edit(id_, priority="high")
    assert f"{id_}: 'priority' must be a whole number" in tasks("list_tasks").text
    assert tasks.refused("delete_task", id=id_, confirm=True).startswith("UNREADABLE")
    tasks.file(id_).unlink()
    assert tasks("list_tasks").text == "No tasks."


@pytest.mark.parametrize("store", ["files", "sqlite"])
def test_agents_in_worktrees_never_take_the_same_task(make_tasks, worktree, store):
    env = {"AGENT_GUIDANCE_TRACKER_STORE": store}
    make_tasks(env=env)("create_tasks", tasks=[{"name": f"t{n}"} for n in range(30)])
    agents = [make_tasks(env=env, cwd=worktree(name)) for name in "abc"]

    def work(agent):
        taken = []
        while ready := agent("next_task", claim=True).data["tasks"]:
            taken.append(agent("update_task", id=ready[0]["id"], status="done").data["name"])
        return taken

    with ThreadPoolExecutor(6) as pool:
        taken = [name for names in pool.map(work, agents * 2) for name in names]
    assert sorted(taken) == sorted(f"t{n}" for n in range(30))


def test_a_claim_lasts_while_its_agent_calls(tasks, make_tasks, worktree, monkeypatch):
    id_ = tasks.add("Only")
    other = make_tasks(cwd=worktree())
    assert tasks.names("next_task", claim=True) == ["Only"]
    assert other.refused("update_task", id=id_, status="in-progress").startswith("CLAIMED")
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 50 * 60)
    tasks("health_check")
    monkeypatch.setattr(time, "time", lambda: start + 100 * 60)
    assert f"Taken: {id_} is claimed by" in other("next_task", claim=True).text
    monkeypatch.setattr(time, "time", lambda: start + 111 * 60)
    assert other.names("next_task", claim=True) == ["Only"]
    assert tasks.names("next_task") == []


def test_a_task_that_a_pull_reopens_is_offered(tasks, clone, pull):
    id_ = tasks.add("Only")
    tasks("update_task", id=id_, status="done")
    clone()("update_task", id=id_, status="pending")
    assert pull() == 0
    assert tasks.names("next_task") == ["Only"]


def test_a_time_typed_in_another_zone_keeps_its_place(tasks):
    first, second = tasks.add("First"), tasks.add("Second")
    tasks.edit(first, createdAt="2020-01-01 12:00+05:30")
    tasks.edit(second, createdAt="2020-01-01T06:00:00Z")
    assert tasks.get(first)["createdAt"] == "2020-01-01T06:30:00.000000Z"
    assert tasks.names() == ["Second", "First"]


def test_reopening_frees_a_task(tasks, make_tasks, worktree):
    id_ = tasks.add("Only")
    other = make_tasks(cwd=worktree())
    tasks("update_task", id=id_, status="done")
    assert f"{id_} is set to done in" in other("next_task").text
    tasks.edit(id_, status="pending")
    assert tasks.names("next_task", claim=True) == ["Only"]
    tasks("update_task", id=id_, status="pending")
    assert other.names("next_task") == ["Only"]


def test_a_claim_is_still_renewed_after_the_daemon_restarts(tasks, make_app, monkeypatch):
    id_ = tasks.add("Only")
    before, after = make_app("files", "tracker"), make_app("files", "tracker")
    agent = attrs.evolve(before.caller, interface="mcp")
    assert before.call("next_task", {"claim": True}, caller=agent).data["tasks"]
    start = time.time()
    monkeypatch.setattr(time, "time", lambda: start + 50 * 60)
    after.call("health_check", caller=agent)
    monkeypatch.setattr(time, "time", lambda: start + 100 * 60)
    assert f"Taken: {id_} is claimed by" in tasks("next_task").text


def test_replies_say_who_holds_a_task_and_how_to_get_on(tasks, make_tasks, worktree):
    id_ = tasks.add("Only", parentId=(parent := tasks.add("Parent")))
    other = make_tasks(cwd=worktree())
    tasks("next_task", claim=True)
    assert "[pending] Only (claimed by" in other("list_tasks").text
    assert "Finish yours" in tasks("next_task").text
    assert "set it to in-progress" in make_tasks()("next_task").text
    assert "set it to pending" in other("next_task").text
    assert f"All subtasks of {parent} are done" in tasks("update_task", id=id_, status="done").text
    assert "Merge that branch" in other("next_task").text


def test_the_order_follows_edits_on_a_large_board(tasks, make_tasks):
    made = tasks("create_tasks", tasks=[{"name": f"t{n}"} for n in range(100)]).data["tasks"]
    ids = [each["id"] for each in made]
    assert tasks.names("next_task") == ["t0", "t1", "t2"]
    tasks("update_task", id=ids[70], priority=6)
    tasks("update_task", id=ids[1], dependsOn=[ids[50]])
    assert tasks.names("next_task") == ["t70", "t50", "t0"]
    tasks("delete_task", id=ids[1], confirm=True)
    tasks("update_task", id=ids[70], status="done")
    assert tasks.names("next_task") == make_tasks().names("next_task") == ["t0", "t2", "t3"]


def test_a_done_that_git_restored_is_offered_again(tasks, git, project):
    id_ = tasks.add("Only")
    commit(project)
    tasks("update_task", id=id_, status="done")
    git(project, "restore", ".")
    assert tasks.names("next_task") == ["Only"]


def test_a_done_holds_only_while_its_branch_or_worktree_exists(
    tasks, make_tasks, worktree, git, project
):
    first, second = tasks.add("Committed"), tasks.add("Uncommitted")
    other = make_tasks(cwd=(folder := worktree()))
    other("update_task", id=first, status="done")
    commit(folder)
    other("update_task", id=second, status="cancelled")
    assert tasks.names("next_task") == []
    git(project, "worktree", "remove", "--force", folder)
    assert tasks.names("next_task") == ["Uncommitted"]
    git(project, "branch", "-D", "other")
    assert tasks.names("next_task") == ["Committed", "Uncommitted"]


@pytest.mark.parametrize("status", ["done", "in-progress", "pending"])
def test_a_failed_write_leaves_the_claims_as_they_were(tasks, monkeypatch, status):
    def read_only(*_, **__):
        raise OSError(30, "Read-only file system")

    free, held = tasks.add("Free", status="blocked"), tasks.add("Held", status="in-progress")
    claims = (
        tasks.app.services()
        .get(Stores)
        .open(Location("claims", tasks.app.services().project, private=True))
    )
    before = claims.changes("claims").records
    monkeypatch.setattr(agent_guidance_files._journal, "write_atomic", read_only)
    for id_ in (free, held):
        assert "Read-only" in tasks.refused("update_task", id=id_, status=status, priority=9)
    assert claims.changes("claims").records == before and list(before) == [held]


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_two_branches_edit_different_fields_of_one_task(
    tasks, clone, pull, git, project, make_cli, style
):
    git(project, "config", "merge.conflictStyle", style)
    id_ = tasks.add("Shared")
    theirs = clone()
    tasks("update_task", id=id_, priority=9, tags=["ours"])
    later = theirs("update_task", id=id_, status="blocked", complexity=2).data["updatedAt"]
    assert pull() == 1
    wanted = {"priority": 9, "tags": ["ours"], "status": "blocked", "complexity": 2}
    assert tasks.get(id_).items() >= (wanted | {"updatedAt": later}).items()
    if style == "merge":
        report = make_cli("files", "tracker")("resolve").stdout
    else:
        output = f"CONFLICT (content): Merge conflict in .agent-guidance/tasks/tasks/{id_}.json"
        report = tasks.app.emit(ClientEvent("after_tool", tool="shell", output=output)).context
    assert report.startswith("Merged 1 record")
    assert json.loads(tasks.file(id_).read_bytes())["record"].items() >= wanted.items()


def test_a_claim_belongs_to_the_holder_of_its_token(tasks, project):
    def call(owner, connection, tool, **arguments):
        who = {"id": f"{owner} {connection}", "owner": owner, "confined": True, "roots": (project,)}
        return tasks.app.call(tool, arguments, caller=attrs.evolve(tasks.app.caller, **who))

    id_ = tasks.add("Only")
    assert call("ci", 1, "next_task", claim=True).data["tasks"]
    for status in ("in-progress", "done", "pending"):
        refusal = call("review", 1, "update_task", id=id_, status=status)
        assert refusal.error == "CLAIMED" and "claimed by ci" in refusal.text
    assert tasks.refused("update_task", id=id_, status="in-progress").startswith("CLAIMED")
    assert "claimed by you" in call("ci", 2, "get_task", id=id_).text
    assert call("ci", 2, "update_task", id=id_, status="in-progress").ok
    tasks("update_task", id=id_, status="pending")
    assert call("review", 1, "update_task", id=id_, status="in-progress").ok
