"""A graph whose repository has moved on: it says so, and a plain repository's catches up."""

import json
import threading
import time
from pathlib import Path

import attrs
import pytest
from agent_guidance import SectionRequest
from agent_guidance.testing import commit, write_files

CALLER = "from lib import go\n\ndef late():\n    go()\n"
CALLS = {
    "kg_search": {"query": "late"},
    "kg_context": {"query": "go"},
    "kg_node": {"id": "late"},
    "kg_impact": {"id": "lib.py::go"},
    "kg_path": {"from": "lib.py::go"},
    "kg_status": {},
}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def panel(graph, sink="cli"):
    (section,) = [each for each in graph.app.sections("dashboard") if each.name == "Graph"]
    return section.function(SectionRequest(), graph.app.services(graph.caller(sink)))


@pytest.fixture
def app_folder(graph):
    commit(folder := write_files(graph.root / "app", {"lib.py": "def go(): pass\n"}))
    graph.configure({"app": {"connector": "git", "repo": "app"}}, ["app"])
    graph.sync()
    graph.build()
    return folder


def test_every_reply_says_how_far_a_harness_is_behind(git, graph, app_folder):
    assert "behind" not in graph.call("kg_search", query="go").text
    commit(write_files(app_folder, {"use.py": CALLER}))
    git(app_folder, "pack-refs", "--all")
    commit(write_files(app_folder, {"b.md": ""}))
    for tool, arguments in CALLS.items():
        text = graph.call(tool, arguments).text
        assert "app has 2 commits that the graph lacks. Ask the user to run" in text, tool
    graph.sync()
    assert "2 commits" in graph.call("kg_search", query="late").text
    graph.build()
    assert not any("lacks" in graph.call(*each).text for each in CALLS.items())
    git(app_folder, "checkout", "-q", "HEAD~")
    assert "app is at " in graph.call("kg_search", query="late").text


def test_the_panel_names_the_cause_and_the_next_step(graph, app_folder):
    assert panel(graph)["stats"]["Build"] == "current"
    commit(write_files(app_folder, {"use.py": CALLER}))
    ((what, state, cause, step),) = panel(graph)["tables"][0]["rows"]
    assert (what, state, panel(graph)["stats"]["Build"]) == ("app", "behind", "behind")
    assert "1 commit" in cause and "kg sync --build" in step
    graph.configure({"app": {"connector": "git", "repo": "app", "ref": "gone"}}, ["app"])
    graph.sync()
    assert panel(graph)["stats"]["Build"] == "failed"
    assert "gone names no commit" in panel(graph)["tables"][0]["rows"][0][2]


def test_a_reply_says_that_a_source_failed(graph):
    graph.send(graph.page("wiki:page:a"), "a bad line")
    graph.build()
    assert "behind: wiki failed" in graph.call("kg_search", query="quokka").text
    graph.send(graph.page("wiki:page:a"))
    graph.build()
    assert graph.call("kg_search", query="quokka").text == "No node matches."


def test_a_failed_build_is_shown_until_one_succeeds(graph):
    link = json.dumps({"bindings": [{"from": "orchid", "rel": "verifies", "to": "wiki:page:a"}]})
    graph.hold([graph.page("wiki:page:a")])
    graph.build()
    graph.hold([graph.page("wiki:page:a"), graph.file("wiki", "b.yaml", link, "binding")])
    graph.build(ok=False)
    assert "'orchid' names nothing" in panel(graph)["tables"][0]["rows"][0][2]
    assert "failed" in json.dumps(low := panel(graph, "agent")) and "orchid" not in json.dumps(low)
    assert not graph.call("kg_status").data["ok"]
    graph.hold([graph.page("wiki:page:a")])
    graph.build()
    assert panel(graph)["stats"]["Build"] == "current"


def test_a_plain_repository_catches_up_by_itself(git, project, cli_in):
    files = {f"docs/{n}.md": "# Quokka\n" for n in range(20)}
    commit(write_files(project, {"lib.py": "def go(): pass\n", **files}))
    cli = cli_in(project)
    assert cli("kg", "sync", "--build").returncode == 0
    commit(write_files(project, {"use.py": CALLER}))
    client = cli.mcp()
    assert "1 commit that the graph lacks. It is catching up" in client.call("kg_impact", id="go")
    wait_for(lambda: "behind:" not in client.call("kg_impact", id="go"))
    assert "use.py::late" in client.call("kg_impact", id="go")

    # With no call to prompt it, and past the share of removals at which a guard would hold them.
    (audit,) = Path(cli.env["AGENT_GUIDANCE_HOME"]).glob("**/audit.jsonl")
    wait_for(lambda: audit.read_text().count('"build"') == 2)
    git(project, "rm", "-rq", "docs")
    commit(project)
    wait_for(lambda: audit.read_text().count('"build"') == 3)
    assert client.call("kg_search", query="quokka").strip() == "No node matches."
    assert json.loads(audit.read_text().splitlines()[-1])["trigger"] == "follow"


def test_catching_up_runs_no_harness_and_makes_no_graph(graph, project, monkeypatch):
    from agent_guidance_kg._building import catch_up

    for name, value in graph.env.items():
        monkeypatch.setenv(name, value)
    commit(write_files(project, {"a.md": ""}))
    graph.hold([graph.page("wiki:page:a")])
    graph.build()
    audit = (graph.folder / "audit.jsonl").read_text()
    assert catch_up.main(project) == catch_up.main(graph.root) == 0
    assert graph.host.home.projects() == ["demo"]
    assert (graph.folder / "audit.jsonl").read_text() == audit


def test_a_call_can_name_its_project(make_graph):
    one, other = make_graph(), make_graph()
    other.env, other.host = one.env, one.host
    other.configure({"wiki": {}}, project="other")
    for each, word in ((one, "quokka"), (other, "wombat")):
        each.hold([each.page(f"wiki:page:{word}")])
        each.build()
    assert "project_path" in one.app.tools()["kg_search"].schema["properties"]
    local = one.caller(env=one.env | {"AGENT_PROJECT_ALLOWED_ROOTS": str(other.root)})
    served = attrs.evolve(one.caller(), roots=(one.root, other.root), confined=True)
    for caller in (local, served):
        status = one.app.call("kg_status", project_path=str(other.root), caller=caller)
        assert status.data["project"] == "other"
    other.send("a bad line")
    (section,) = [each for each in one.app.sections("dashboard") if each.name == "Graph"]
    for root, state in ((one.root, "current"), (other.root, "failed")):
        shown = section.function(SectionRequest(), one.app.services(served, str(root)))
        assert shown["stats"]["Build"] == state


def test_a_cancelled_call_stops_and_the_next_one_works(graph, app_folder):
    caller = graph.caller(cancelled=threading.Event())
    caller.cancelled.set()
    assert graph.app.call("kg_status", caller=caller).error == "CANCELLED"
    assert graph.found("go")
