import json

import attrs
import pytest
from agent_guidance import SectionRequest

TOKEN = "ghp_" + "a1" * 18


def test_projects_keep_their_order_and_count_their_tasks(tasks):
    tasks.project("Attic")
    parent = tasks.add("Parent")
    child = tasks("create_subtask", taskId=parent, name="Child", details="d").data["id"]
    tasks("update_subtask", id=child, completed=True)
    tasks("update_project", id="Shop", name=" Store ")
    assert [p["name"] for p in tasks("list_projects").data["projects"]] == ["Store", "Attic"]
    assert "tasks 0/1 done; subtasks 1/1 done" in tasks("get_project", id="Store").text
    assert "subtasks: 1/1 done" in tasks("get_task", id=parent).text
    assert tasks("get_subtask", id=child).text.startswith(f"id: {child}\n")
    assert tasks.refused("update_project", id="Store", name="ATTIC").startswith("DUPLICATE")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "  "}, "'name' may not be blank"),
        ({"name": "x" * 101}, "101 characters"),
        ({"details": "x" * 50_001}, "50,001 characters"),
        ({"name": "cRE\u0300ME "}, "DUPLICATE"),
        ({"priority": 11}, "from 1 to 10"),
        ({"complexity": 0}, "from 1 to 10"),
        ({"estimatedHours": -1}, "0 or more"),
        ({"tags": ["a", " "]}, "'tags' may not be blank"),
        ({"dependsOn": ["nothing"]}, "NOT_FOUND"),
        ({"parentId": "nothing"}, "NOT_FOUND"),
        ({"details": f"Use\n{TOKEN}"}, "(github-token) on line 2"),
    ],
)
def test_creating_and_updating_obey_the_same_rules(tasks, arguments, message):
    tasks.add("Crème")
    other = tasks.add("Other")
    new = {"projectId": "Shop", "name": "New", "details": "d"}
    assert message in tasks.refused("create_task", **new | arguments)
    assert message in tasks.refused("update_task", id=other, **arguments)
    assert message in tasks.refused("create_tasks", tasks=[{"name": "New"} | arguments])


def test_limits_count_code_points(tasks):
    assert tasks.get(tasks.add("🙂" * 100))["name"] == "🙂" * 100


def test_updates_and_deletions_must_be_meant(tasks):
    id_ = tasks.add("Top")
    assert "at least one field" in tasks.refused("update_task", id=id_)
    assert "confirm=true" in tasks.refused("delete_task", id=id_, confirm=False)
    assert "confirm=true" in tasks.refused("delete_project", id="Shop", confirm=False)
    assert "is no subtask" in tasks.refused("delete_subtask", id=id_, confirm=True)
    assert tasks.refused("list_tasks", projectId="nothing").startswith("NOT_FOUND")
    assert tasks.refused("list_subtasks", taskId="nothing").startswith("NOT_FOUND")


def test_completed_and_status_are_one_state(tasks):
    id_ = tasks.add("Task", status="blocked")
    assert tasks("update_task", id=id_, completed=False).data["status"] == "blocked"
    assert tasks("update_task", id=id_, completed=True).data["status"] == "done"
    assert tasks("update_task", id=id_, completed=False).data["status"] == "pending"
    assert tasks("update_task", id=id_, status="done").data["completed"]
    assert "disagree" in tasks.refused("update_task", id=id_, status="done", completed=False)


def test_moving_obeys_the_rules(tasks):
    tasks.project("Attic")
    top, far = tasks.add("Review"), tasks.add("Far", projectId="Attic")
    child = tasks.add("Review", parentId=top)
    assert tasks.refused("update_task", id=child, parentId="").startswith("DUPLICATE")
    assert tasks.refused("update_task", id=top, parentId=child).startswith("CYCLE")
    assert "another project" in tasks.refused("update_task", id=child, parentId=far)
    moved = tasks("update_task", id=child, parentId="", name="Second")
    assert "Moved from Shop > Review to Shop." in moved.text


def test_nesting_has_a_limit(tasks):
    plan = [{"name": f"t{n}", "parentId": f"t{n - 1}" if n else None} for n in range(101)]
    assert "100 levels" in tasks.refused("create_tasks", tasks=plan)
    made = tasks("create_tasks", tasks=plan[:100]).data["tasks"]
    assert "100 levels" in tasks.refused("update_task", id=made[0]["id"], parentId=tasks.add("Top"))


def test_deleting_takes_the_subtree_and_the_links_to_it(tasks):
    child = tasks.add("Stored earlier")
    waiting, parent = tasks.add("Unrelated", dependsOn=[child]), tasks.add("Parent")
    tasks("update_task", id=child, parentId=parent)
    assert "with 1 subtask." in tasks("delete_task", id=parent, confirm=True).text
    assert tasks.names() == ["Unrelated"]
    assert "dependsOn" not in tasks.get(waiting)
    tasks.add("Sub", parentId=waiting)
    assert "1 task and 1 subtask" in tasks("delete_project", id="Shop", confirm=True).text
    assert not list(tasks.folder.rglob("*.json"))


def test_a_plan_is_made_whole_with_its_links(make_tasks):
    tasks = make_tasks()
    plan = [
        {"name": "Ship", "dependsOn": ["api"], "priority": 10},
        {"name": "Build the API", "key": "api", "dependsOn": ["schema"]},
        {"name": "Routes", "parentId": "api"},
        {"name": "Schema"},
    ]
    cyclic = [*plan[:3], {"name": "Schema", "dependsOn": ["Routes"]}]
    assert tasks.refused("create_tasks", tasks=cyclic).startswith("CYCLE")
    assert not tasks.folder.exists()
    tasks("create_tasks", tasks=plan)
    assert tasks.names() == [task["name"] for task in plan]
    order = []
    while ready := tasks("next_task", claim=True).data["tasks"]:
        order.append(tasks("update_task", id=ready[0]["id"], status="done").data["name"])
    assert order == ["Schema", "Routes", "Build the API", "Ship"]


def test_a_plan_names_what_is_ambiguous(tasks):
    plan = [{"name": "A"}, {"name": "A", "parentId": "A"}]
    assert "tasks[1] ('A'): several tasks" in tasks.refused("create_tasks", tasks=plan)
    tasks.project("Attic")
    assert "give a projectId" in tasks.refused("create_tasks", tasks=[{"name": "A"}])


def test_next_task_ranks_what_is_ready(tasks):
    tasks.project("Attic")
    elsewhere = tasks.add("Elsewhere", projectId="Attic", status="done")
    tasks.add("Easy", complexity=1, dependsOn=[elsewhere])
    tasks.add("Urgent", priority=9, tags=["DB"])
    stuck = tasks.add("Stuck", priority=10, status="blocked")
    tasks.add("Under stuck", parentId=stuck, priority=10)
    tasks.add("Blocked", priority=1, status="blocked")
    assert tasks.names("next_task", projectId="Shop") == ["Easy", "Urgent"]
    assert tasks.names("next_task", preferredTags=["db"], maxRecommendations=1) == ["Urgent"]
    assert tasks.names("next_task", considerComplexity=False) == ["Urgent", "Easy"]
    assert tasks.names("next_task", excludeBlocked=False)[-1] == "Blocked"


def test_lists_filter(tasks):
    top = tasks.add("Top", status="done")
    middle = tasks.add("Middle", parentId=top, tags=["UI"])
    tasks.add("Leaf", parentId=middle)
    assert tasks.names(parentId=top) == tasks.names("list_subtasks") == ["Middle", "Leaf"]
    assert tasks.names("list_subtasks", taskId=top, projectId="Shop") == ["Middle"]
    assert tasks.names(tag="ui") == ["Middle"]
    assert f"under {top}" in tasks("list_tasks", includeCompleted=False).text
    assert ">" not in tasks("list_tasks", showHierarchy=False).text


def test_pages_hold_each_task_once_though_the_list_changes(tasks):
    plan = [{"name": f"{'長' * 60}{n}"} for n in range(130)]
    ids = [task["id"] for task in tasks("create_tasks", tasks=plan).data["tasks"]]
    caller = attrs.evolve(tasks.app.caller, limit=8000)
    page, seen = tasks.app.call("list_tasks", caller=caller).text, []
    assert page.startswith("130 tasks (0/130 done)")
    while True:
        seen += [line.split()[1] for line in page.splitlines() if line.startswith("- ")]
        if "handle=" not in page:
            break
        assert f"… {130 - len(seen)} more tasks" in page
        tasks("delete_task", id=seen[-1], confirm=True)
        page = tasks.app.call("more", handle=page.rpartition("=")[2], caller=caller).text
    assert seen == ids


def test_a_name_cannot_pass_for_another_line(tasks):
    tasks.add("One\n- fake \x1b[2J")
    assert tasks("list_tasks").text.splitlines()[-1].endswith("One - fake \ufffd[2J")


def test_reading_writes_nothing_in_the_project(make_tasks, project):
    tasks = make_tasks()
    for tool in ("list_projects", "list_tasks", "next_task", "diagnose"):
        tasks(tool)
    assert [path.name for path in project.iterdir()] == [".git"]


def test_a_user_store_is_the_same_in_every_folder(make_tasks, project, tmp_path):
    env = {"AGENT_GUIDANCE_TRACKER_SCOPE": "user"}
    make_tasks(env=env)("create_tasks", tasks=[{"name": "Mine"}])
    assert make_tasks(env=env, cwd=tmp_path).names("next_task") == ["Mine"]
    assert not (project / ".agent-guidance").exists()
    app = make_tasks(env=env).app
    guest = attrs.evolve(app.caller, confined=True, roots=(project,))
    assert app.call("list_tasks", caller=guest).text == "No tasks."


def test_a_repository_cannot_choose_the_store(tasks):
    (tasks.folder.parent / "config.toml").write_text('[tracker]\nstore = "sqlite"\nscope = "user"')
    assert tasks.file(tasks.add("Here")).exists()


def section(tasks, place, task="", /, **options):
    (found,) = (each for each in tasks.app.sections(place) if each.name == "Tasks")
    return found.function(SectionRequest(task=task, options=options), tasks.app.services())


def test_sections_show_what_bears_on_the_work(tasks):
    assert section(tasks, "session") is None
    assert "empty" in section(tasks, "dashboard")
    tasks.add("Retry failed payments", details="Back off between attempts.")
    tasks.add("Refund a payment", status="done")
    paint = tasks.add("Paint the logo")
    assert section(tasks, "briefing", "fix the flaky parser") is None
    assert "ready next" in section(tasks, "session")
    tasks("update_task", id=paint, status="in-progress")
    related, working = section(tasks, "briefing", "add a limit to payment retries").splitlines()
    assert "Retry failed payments" in related
    assert working == section(tasks, "session").splitlines()[0]
    assert "Paint the logo (claimed by you" in working
    board = json.loads(json.dumps(section(tasks, "dashboard")))["board"]
    assert [card["id"] for card in board["in-progress"]] == [paint]


def test_a_person_sees_the_tree(tasks, make_cli):
    top = tasks.add("Top", status="done")
    child, last = tasks.add("Child", parentId=top), tasks.add("Last", status="done")
    cli = make_cli("files", "tracker")
    assert cli("tasks").stdout.splitlines()[1:] == [
        f"├─ ✓ Top (0/1 subtasks done)  {top}",
        f"│  └─ ○ Child  {child}",
        f"└─ ✓ Last  {last}",
    ]
    assert len(cli("tasks", "shop", "--open").stdout.splitlines()) == 3
    assert cli("tasks", "nothing").stderr.startswith("NOT_FOUND")


def test_cancelled_frees_what_waits_and_deferred_holds_it(tasks):
    parent = tasks.add("Parent")
    dropped, later = tasks.add("Dropped", parentId=parent), tasks.add("Later", status="deferred")
    tasks.add("Under later", parentId=later)
    tasks.add("Under dropped", parentId=dropped)
    freed, held = tasks.add("Freed", dependsOn=[dropped]), tasks.add("Held", dependsOn=[later])
    cancelled = tasks("update_task", id=dropped, status="cancelled")
    assert f"No longer waiting: {freed}" in cancelled.text and not cancelled.data["completed"]
    assert tasks.names("next_task", limit=9, excludeBlocked=False) == ["Parent", "Freed"]
    assert "Dropped" not in tasks.names(includeCompleted=False)
    assert tasks("list_tasks").text.startswith("7 tasks (0/6 done, 1 deferred, 1 cancelled)")
    waits = f"still waits for {later} (Later, deferred)"
    assert waits in tasks("update_task", id=held, status="in-progress").text
    eager = {"projectId": "Shop", "details": "d", "status": "in-progress", "dependsOn": [later]}
    assert waits in tasks("create_task", name="Eager", **eager).text


def test_a_stored_secret_opens_redacted_and_is_named(tasks, make_cli):
    url = "postgres://shop:" + "x9Kq27vLm4Tz@db/shop"
    assert "on line 2" in tasks.refused(
        "create_tasks", tasks=[{"name": "a", "details": f"a\n{url}"}]
    )
    id_ = tasks.add("Migrate")
    tasks.edit(id_, name=f"Migrate {url}", details=f"{'word ' * 36}{url}", password="x9Kq27vLm4Tz")
    results = [tasks(tool, id=id_) for tool in ("get_task", "list_tasks", "next_task")]
    results.append(tasks("update_task", id=id_, status="in-progress"))
    shown = [(each.text, each.data) for each in results]
    shown += [section(tasks, place, "migrate") for place in ("briefing", "dashboard", "search")]
    assert all(id_ in str(each) and "x9Kq" not in str(each) for each in shown)
    assert url in tasks.file(id_).read_text()
    doctor = make_cli("files", "tracker")("doctor")
    assert doctor.returncode == 1 and f"{id_}: 'details' holds a secret" in doctor.stdout


def test_a_person_gets_status_search_reasons_and_the_dashboards_data(tasks):
    schema = tasks.add("Design the schema", details="Tables. " * 100)
    api = tasks.add("Build the API", dependsOn=[schema])
    routes = tasks.add("Add the routes", parentId=api)
    assert f"- {schema} [pending] Design the schema (ready)" in section(tasks, "status").text
    assert section(tasks, "search", "routing or routes").text.startswith(f"- {routes}")
    assert "\n  why: shares" in section(tasks, "briefing", "design the schema", explain=True)
    data = section(tasks, "dashboard")
    assert [task["state"] for task in data["tasks"]] == ["ready", "waiting", "waiting"]
    link = {"id": schema, "name": "Design the schema", "status": "pending"}
    assert data["tasks"][2]["waitsFor"] == data["tasks"][1]["dependsOn"] == [link]
    assert data["tasks"][2]["parent"]["name"] == "Build the API"
    assert len(section(tasks, "dashboard", task=schema)["task"]["details"]) == 799
    assert section(tasks, "dashboard", query="schema") == {"matches": [schema]}
    assert section(tasks, "dashboard", version=data["version"])["unchanged"]
    tasks("update_task", id=schema, status="done")
    assert section(tasks, "dashboard", version=data["version"])["stats"]["ready"] == 1
