import json
from collections import Counter
from pathlib import Path

import pytest
from agent_guidance.testing import write_files

FIXTURES = Path(__file__).parent / "fixtures"
SOURCE = ".agentic-tools-mcp/tasks/tasks.json"


def bring_in(tasks, project, content):
    write_files(project, {SOURCE: content})
    name = "tasks of agentic-tools"
    return tasks.app.call("import_records", name=name, path=project / SOURCE, internal=True)


@pytest.mark.parametrize(
    ("version", "statuses", "levels", "links"),
    [
        ("1.4", {"done": 3, "pending": 7}, {0: 6, 1: 4}, 0),
        ("1.8", {"done": 3, "in-progress": 1, "blocked": 1, "pending": 4}, {0: 5, 1: 3, 2: 1}, 4),
    ],
)
def test_both_versions_come_in_whole(make_tasks, project, version, statuses, levels, links):
    tasks, content = make_tasks(), (FIXTURES / f"agentic-tools-v{version}.json").read_bytes()
    assert "!" not in bring_in(tasks, project, content).text
    found = {task["id"]: task for task in tasks("list_tasks").data["tasks"]}
    assert Counter(task["status"] for task in found.values()) == statuses
    assert Counter(task["level"] for task in found.values()) == levels
    assert sum(len(task.get("dependsOn", ())) for task in found.values()) == links
    source = json.loads(content)
    for row in source["tasks"] + source["subtasks"]:
        for key in row.keys() - {"taskId", "completed", "status", "level"}:
            assert found[row["id"]].get(key, []) == row[key]
    assert (project / SOURCE).read_bytes() == content


def test_the_command_is_suggested_and_can_be_run_again(make_cli, make_tasks, project, tmp_path):
    content = (FIXTURES / "agentic-tools-v1.8.json").read_bytes()
    write_files(project, {SOURCE: b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")})
    cli, tasks = make_cli("files", "tracker"), make_tasks()
    assert "import agentic-tools" in tasks("list_projects").text
    assert "imported 2 projects and 9 tasks" in cli("import", "agentic-tools").stdout
    assert "import agentic-tools" not in tasks("list_projects").text
    id_ = tasks("list_tasks").data["tasks"][0]["id"]
    tasks("update_task", id=id_, name="Ours now")
    write_files(tmp_path, {f".agentic-tools-mcp/{SOURCE}": content})
    assert "0 tasks; 11 already here" in cli("import", "agentic-tools", str(tmp_path)).stdout
    assert tasks.get(id_)["name"] == "Ours now"


def test_faults_are_reported_and_their_rows_kept(make_tasks, project):
    rows = [
        {"id": "child", "name": "Before its parent", "parentId": "a"},
        {"id": "a", "name": "Twin", "dependsOn": ["b", "gone"]},
        {"id": "b", "name": "twin", "dependsOn": ["a"], "priority": 99},
        {"id": "a", "name": "Repeated id"},
        {"id": "", "name": "Empty id", "details": "x" * 60_000},
        {"id": "", "name": ""},
        {"id": "far", "name": "Far", "projectId": "q", "parentId": "a"},
        {"id": "lost", "name": "Lost", "parentId": "nobody"},
    ]
    secret = {"id": "s", "name": "Secret", "details": "ghp_" + "a1" * 18}
    content = json.dumps(
        {
            "projects": [{"id": "p", "name": "P"}, {"id": "q", "name": "Q"}],
            "tasks": [*({"projectId": "p"} | row for row in [*rows, secret]), 7],
        }
    )
    tasks = make_tasks()
    report = bring_in(tasks, project, content).text
    for fault in (
        "tasks[2]: 'priority' must be",
        "tasks[3] repeats the id 'a'",
        "tasks[4] has the bad id ''",
        "tasks[4]: 'details' is over the limit",
        "tasks[5] has no 'name'",
        "tasks[8] was left out: 'details' holds a secret (github-token) on line 1",
        "tasks[9] is no object",
        "wait for each other",
        "missing task gone",
        "share the name",
        "parent in another project",
        "missing parent nobody",
    ):
        assert fault in report
    assert "imported 0 projects and 0 tasks" in bring_in(tasks, project, content).text
    assert len(tasks.names()) == len(rows)
    assert (tasks.get("child")["level"], tasks.get("b")["imported priority"]) == (1, 99)


@pytest.mark.parametrize("content", ["<<<<<<< HEAD\n{}", "[]", '{"tasks": 3}', "[" * 100_000])
def test_a_bad_file_is_named(make_tasks, project, content):
    result = bring_in(make_tasks(), project, content)
    assert result.error == "UNREADABLE"
    assert "tasks.json" in result.text
    assert not (project / ".agent-guidance").exists()
