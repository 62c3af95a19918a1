"""Importing from beads, Task Master, Backlog.md and a third party's importer."""

import json

import pytest
from agent_guidance import hookimpl
from agent_guidance.testing import write_files
from agent_guidance_files import Importer, read_source
from agent_guidance_tracker import import_tasks


def issue(id_, title, *links, **fields):
    dependencies = [{"depends_on_id": target, "type": kind} for kind, target in links]
    return {"id": id_, "title": title, "status": "open", "dependencies": dependencies} | fields


def beads(*issues):
    return {".beads/issues.jsonl": "".join(json.dumps(each) + "\n" for each in issues)}


def page(id_, title, status, more="", body="## Description\n\nText"):
    return f"---\nid: {id_}\ntitle: {title}\nstatus: {status}\n{more}---\n\n{body}\n"


BEADS = beads(
    issue("s-1", "Checkout", issue_type="epic", priority=0, description="x" * 9000),
    issue("s-1.1", "Form", ("parent-child", "s-1"), ("blocks", "s-1"), status="closed"),
    issue("s-1.2", "Pay", ("parent-child", "s-1"), ("blocks", "s-1.1"), ("blocks", "s-4")),
    issue("s-2", "Mail", ("blocks", "s-1"), ("related", "s-3"), comments=[{"text": "Soon"}]),
    issue("s-3", "Mail", status="deferred", priority=4, created_at="2026-01-01T09:00:00-08:00"),
    issue("s-4", "Deleted", status="tombstone"),
)
SUBTASKS = [
    {"id": 1, "title": "Form", "status": "done"},
    {"id": 2, "title": "Pay", "status": "pending", "dependencies": [1, "1.1"]},
]
MASTER = [
    {"id": 1, "title": "Checkout", "priority": "high", "subtasks": SUBTASKS, "testStrategy": "T"},
    {"id": 10, "title": "Tenth", "status": "cancelled"},
    {"id": 2, "title": "Mail", "status": "review", "dependencies": [1]},
]
LISTS = {"master": {"tasks": MASTER}, "v2/next": {"tasks": [{"id": "1", "title": "Later"}]}}
TASK_MASTER = {".taskmaster/tasks/tasks.json": json.dumps(LISTS, indent=1)}
BACKLOG = {
    "backlog/config.yml": 'project_name: "Shop"\nstatuses: ["To Do", "Review", "Shipped"]\n',
    "backlog/milestones/m-1.md": "---\nid: m-1\ntitle: Launch\n---\n",
    "backlog/tasks/readme.md": "About this folder",
    "backlog/tasks/a.md": page("S-1", "Checkout", "To Do", "assignee: @ann\nmilestone: m-1\n"),
    "backlog/tasks/b.md": page(
        "S-1.10",
        "Pay",
        "to do",
        "parent_task_id: task-01\ndependencies: [1.1]\npriority: high\ncreated_date: 2026-01-02\n",
        "<!-- AC:BEGIN -->\n- [ ] #1 Cards work\n<!-- AC:END -->\n\n---\n\nMore",
    ),
    "backlog/tasks/c.md": page("S-1.1", "Form", "Shipped", "parent_task_id: S-1\n"),
    "backlog/tasks/d.md": page("S-2", "Mail", "Review", "dependencies:\n  - S-1\n"),
    "backlog/drafts/e.md": page("DRAFT-1", "Idea", "Draft"),
    "backlog/archive/tasks/f.md": page("S-2", "Old", "To Do"),
}


@pytest.fixture
def run(make_cli):
    return lambda *words: make_cli("files", "tracker")("import", *words)


@pytest.fixture
def listed(make_tasks):
    return lambda: {task["id"]: task for task in make_tasks()("list_tasks").data["tasks"]}


def statuses(tasks):
    return {id_: task["status"] for id_, task in tasks.items()}


@pytest.mark.parametrize(
    ("source", "files"), [("beads", BEADS), ("task-master", TASK_MASTER), ("backlog", BACKLOG)]
)
def test_each_is_pointed_to_imported_once_and_left_alone(make_tasks, run, project, source, files):
    saved = {name: text.replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()}
    write_files(project, saved)
    tasks = make_tasks()
    assert f"`agent-guidance import {source}`" in tasks("next_task").text
    assert run(source).returncode == 0
    reply = tasks("next_task", limit=1)
    assert "!" not in reply.text and "import" not in reply.text
    assert "Pay" in tasks.names("next_task")
    stored = {path: path.read_bytes() for path in tasks.folder.rglob("*.json")}
    assert "imported 0 projects and 0 tasks" in run(source).stdout
    assert stored == {path: path.read_bytes() for path in tasks.folder.rglob("*.json")}
    assert saved == {name: (project / name).read_bytes() for name in files}


def test_beads(run, listed, project):
    write_files(project, BEADS)
    report, tasks = run("beads").stdout, listed()
    assert statuses(tasks) == dict.fromkeys(["s-1", "s-1.2", "s-2"], "pending") | {
        "s-1.1": "done",
        "s-3": "deferred",
    }
    assert (tasks["s-1"]["priority"], tasks["s-1"]["tags"]) == (10, ["epic"])
    assert (tasks["s-1.2"]["parentId"], tasks["s-1.2"]["dependsOn"]) == ("s-1", ["s-1.1"])
    assert "related: s-3" in tasks["s-2"]["details"] and "Soon" in tasks["s-2"]["details"]
    assert tasks["s-3"]["createdAt"] == "2026-01-01T17:00:00.000000Z"
    assert len(tasks["s-1"]["details"]) == 9000 and tasks["s-3"]["name"] == "Mail (s-3)"
    assert all(note in report for note in ("1 issue that", "s-1.2 → s-4", "s-1.1 → s-1"))


def test_task_master(run, listed, project):
    write_files(project, TASK_MASTER)
    run("task-master")
    tasks = listed()
    assert list(statuses(tasks).items()) == [
        *[("tm-1", "pending"), ("tm-1.1", "done"), ("tm-1.2", "pending")],
        *[("tm-2", "in-progress"), ("tm-10", "cancelled"), ("tm-v2_next-1", "pending")],
    ]
    assert (tasks["tm-1.2"]["dependsOn"], tasks["tm-1.2"]["priority"]) == (["tm-1.1"], 8)
    assert tasks["tm-2"]["dependsOn"] == ["tm-1"] and "## Test strategy" in tasks["tm-1"]["details"]


def test_backlog(run, listed, project):
    write_files(project, BACKLOG | {"backlog/tasks/bad.md": "---\nid: [\n---\n"})
    assert "tasks/bad.md was left out: it is not valid YAML" in run("backlog").stdout
    tasks = listed()
    assert statuses(tasks) == dict.fromkeys(["s-1", "s-1.10", "s-2"], "pending") | {
        "s-1.1": "done",
        "s-2-archived": "cancelled",
        "draft-1": "deferred",
    }
    pay = tasks["s-1.10"]
    assert (pay["parentId"], pay["dependsOn"], pay["priority"]) == ("s-1", ["s-1.1"], 8)
    assert pay["details"] == "- [ ] #1 Cards work\n\n---\n\nMore"
    assert (tasks["s-1"]["assignee"], tasks["s-1"]["tags"]) == ("@ann", ["milestone:Launch"])
    assert tasks["s-2"]["tags"] == ["status:review"]


def test_a_second_run_follows_the_source_but_keeps_your_edits(run, make_tasks, listed, project):
    write_files(project, beads(*(issue(f"s-{n}", f"t{n}") for n in range(3))))
    run("beads")
    tasks = make_tasks()
    tasks("update_task", id="s-1", priority=9)
    tasks("delete_task", id="s-2", confirm=True)
    write_files(project, beads(*(issue(f"s-{n}", f"t{n}", status="closed") for n in range(4))))
    report = run("beads").stdout
    assert "1 updated from the source, 1 deleted here" in report and "kept: s-1" in report
    assert statuses(listed()) == {"s-0": "done", "s-1": "pending", "s-3": "done"}
    run("beads", "--restore")
    assert "s-2" in listed()


def test_what_cannot_be_imported_is_named(run, listed, project, tmp_path):
    assert run("beads").stderr.startswith("NOT_FOUND")
    assert "agentic-tools, backlog, beads, task-master" in run("jira").stderr
    write_files(project, {".beads/metadata.json": "{}"})
    assert "bd export" in run("beads").stderr
    secret = issue("s-2", "Key", description="Use\npostgres://shop:" + "x9Kq27vLm4Tz@db/shop")
    [(name, text)] = beads(issue("s-1", "Fine"), secret).items()
    write_files(tmp_path, {name: text + "{oops\n"})
    (project / name).symlink_to(tmp_path / name)
    assert run("beads").stderr.startswith("OUTSIDE_PROJECT") and not listed()
    report = run("beads", str(tmp_path)).stdout
    assert (
        "Line 3 is not JSON" in report and "s-2: 'details' holds" in report and "line 2" in report
    )
    assert list(listed()) == ["s-1", "s-2"] and "x9Kq" not in report
    assert "x9Kq" not in (project / ".agent-guidance/tasks/tasks/s-2.json").read_text()


def test_a_third_party_adds_an_importer(make_app, project):
    def locate(folder):
        return folder / "todo.txt" if (folder / "todo.txt").is_file() else None

    def bring_in(request, services):
        lines = read_source(request.path).decode().splitlines()
        tasks = {line: {"id": f"todo-{line}", "name": line, "projectId": "todo"} for line in lines}
        projects = {"todo": {"id": "todo", "name": "To do"}}
        return import_tasks(request, services, projects=projects, tasks=tasks)

    class Todo:
        @hookimpl
        def guidance_importers(self):
            return [Importer("todo", "tasks", "Copy todo.txt.", locate, bring_in)]

    write_files(project, {"todo.txt": "milk\neggs\n"})
    app = make_app("files", "tracker", Todo())
    assert "todo.txt holds tasks: `agent-guidance import todo`" in app.call("list_tasks").text
    app.call("import_records", name="tasks of todo", path=project / "todo.txt", internal=True)
    assert app.call("list_tasks").data["total"] == 2


def test_values_as_people_type_them(run, listed, project):
    typed = issue("s-1", "a", status=" Closed", priority="1"), issue("s-2", "b", priority=3.0)
    write_files(project, beads(*typed, issue("s-3", "c", status="review", priority="soon")))
    report, tasks = run("beads").stdout, listed()
    found = [(task["status"], task["priority"]) for task in tasks.values()]
    assert found == [("done", 8), ("pending", 3), ("pending", 5)]
    assert "keep it as a tag: s-3" in report and "s-3: 'priority' must be" in report
