"""A file has the highest label of any source that names it."""

import json
import os
import shutil
import subprocess
import sys

import attrs
import pytest
from agent_guidance import ClientEvent, GuidanceError, Pager, SectionRequest
from agent_guidance.testing import commit, write_files
from agent_guidance.testing.processes import PROGRAM

FILES = {
    "pub/open.md": "# Open\n",
    "pub/shop.py": "def price():\n    return 1\n",
    **{f"vault/orchid{n}.md": "# Zebrafish merger\n" for n in range(12)},
    "vault/orchid.py": "from pub.shop import price\n\ndef zebrafish():\n    return price()\n",
}


def source(level, **keys):
    return {"connector": "git", "repo": "app", "label": {"level": level}, **keys}


VAULT = {"vault": source("secret", include=["vault/*"])}
CUSTOMER = {"label": {"level": "customer"}}
MISSING = "ModuleNotFoundError: No module named 'yaml'"


@pytest.fixture
def app_folder(graph):
    commit(folder := write_files(graph.root / "app", FILES))
    return folder


def shown(graph, sink=None):
    calls = [("kg_search", {"query": word}) for word in ("zebrafish", "orchid", "vault")]
    calls += [("kg_context", {"query": "open", "hops": 3}), ("kg_impact", {"id": "price"})]
    results = [graph.call(*each, sink=sink) for each in (*calls, ("kg_status", {}))]
    return json.dumps([each.data for each in results]).lower()


@pytest.mark.parametrize("keys", [{"include": ["pub/*"]}, {}], ids=["narrow", "wide"])
def test_a_lower_source_shows_nothing_of_a_higher_ones_files(graph, app_folder, keys):
    graph.configure({"open": source("public", **keys), **VAULT}, ["app"])
    assert graph.sync()[0]["items"] == 2
    graph.build(verify=True)
    text = shown(graph)
    assert "open.md" in text and "orchid" not in text and "vault" not in text
    assert '"changed"' not in text
    assert "vault:file:vault/orchid0.md" in shown(graph, "cli")
    assert (
        graph.call("kg_node", id="pub/shop.py", sink="cli").data["node"]["id"].startswith("open:")
    )


def test_a_new_higher_source_holds_before_any_sync_and_past_the_guard(graph, app_folder):
    graph.configure({"open": source("public")}, ["app"])
    graph.sync()
    graph.build()
    assert "vault/orchid" in shown(graph)
    graph.configure({"open": source("public"), **VAULT}, ["app"])
    assert "vault" not in shown(graph) and "open is left out" in shown(graph)
    graph.build()
    assert "vault" not in shown(graph)
    assert not any(run["held"] for run in graph.sync())
    graph.build()
    assert "vault" not in shown(graph) and "left out" not in shown(graph) and graph.found("open")
    graph.configure(
        {"open": source("public"), "vault": source("public", include=["*.md"])}, ["app"]
    )
    graph.sync()
    graph.build()
    assert "open:file:vault/orchid.py" in shown(graph)


def test_a_plan_keeps_its_steps_under_the_higher_label(graph):
    sources = {"h": {"connector": "harness"}, "vault": source("secret", include=["plans/*"])}
    sources["vault"] |= {"repo": None, "path": "."}
    graph.configure(sources)
    commit(
        write_files(graph.root, {"plans/active/orchid.yaml": "id: orchid\nsteps: [{what: Buy}]"})
    )
    graph.sync()
    graph.build()
    assert graph.found("orchid") == []
    assert graph.call("kg_node", id="orchid#1", sink="cli").data["label"]["level"] == "secret"


def test_a_label_on_another_branch_leaves_this_one_alone(git, graph, app_folder):

    git(app_folder, "branch", "next")
    graph.configure({"open": source("public"), "next": source("secret", ref="next")}, ["app"])
    assert graph.sync()[0]["items"] == len(FILES)


def test_labels_hold_with_no_sync_and_fail_closed_after_one(graph, app_folder):
    def files(**fields):
        return graph.app.services(graph.caller(cwd=app_folder, **fields)).project.files()

    graph.configure({"open": source("public"), **VAULT}, ["app"])
    assert files() == ["pub/open.md", "pub/shop.py"]
    assert len(files(interface="cli", terminal=True)) == len(FILES)
    graph.configure({"open": source(None)}, ["app"])
    assert len(files()) == len(FILES)
    broken = {"knowledge.yaml": "sources: ["}
    write_files(graph.root, broken)
    assert len(files()) == len(FILES)
    graph.configure({"open": source("public"), **VAULT}, ["app"])
    graph.sync()
    write_files(graph.root, broken)
    with pytest.raises(GuidanceError, match="harness validate"):
        files()


def use_other_tools(app, caller):
    calls = [
        ("project_context", {"operation": "search", "query": "zebrafish"}),
        ("project_context", {"operation": "references", "query": "price"}),
        ("project_context", {"operation": "callers", "query": "price"}),
        ("project_context", {"operation": "tree"}),
        ("project_context", {"operation": "diff"}),
        ("task_pipeline", {"task": "Change the price for the zebrafish merger"}),
    ]
    results = [app.call(*each, caller=caller) for each in calls]
    assert all(each.ok for each in results), results
    return [each.text for each in results]


@pytest.mark.parametrize("where", ["local", "served", "worktree"])
def test_a_hidden_file_is_absent_in_every_tool(git, graph, app_folder, make_app, tmp_path, where):
    graph.configure({"open": source("public"), **VAULT}, ["app"])
    graph.sync()
    if where == "worktree":
        git(app_folder, "worktree", "add", "-q", str(app_folder := tmp_path.resolve() / "tree"))
    write_files(app_folder, {"vault/orchid0.md": "# Zebrafish\n", "vault/orchid-new.md": "price"})
    app = make_app("search", "stack", "code", "pipeline", "kg")
    fields = {"cwd": app_folder} | (
        {"roots": (app_folder,), "confined": True} if where == "served" else {}
    )
    cleared, agent = graph.caller("cli", **fields), graph.caller(**fields)
    assert all("vault" in text for text in use_other_tools(app, cleared))
    for text in use_other_tools(app, agent):
        assert "vault" not in text and "orchid" not in text
    hidden, absent = (
        app.call("project_context", operation="read", relative_path=f"vault/{name}", caller=agent)
        for name in ("orchid1.md", "nothing.md")
    )
    assert hidden.error and hidden.text.replace("orchid1", "nothing") == absent.text


def test_doctor_tells_only_a_person_what_is_hidden(graph, app_folder, monkeypatch):
    graph.configure({"open": source("public"), **VAULT}, ["app"])
    (section,) = [each for each in graph.app.sections("doctor") if each.name == "Graph"]
    services = graph.app.services(graph.caller())
    assert section.function(SectionRequest(), services) is None
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "in any tool: vault." in section.function(SectionRequest(), services)


@pytest.mark.parametrize("confined", [False, True])
def test_a_hidden_folder_is_no_project_just_as_an_absent_one(graph, app_folder, confined):
    graph.configure({"open": source("public"), **VAULT}, ["app"])
    graph.sync()
    write_files(app_folder, {"vault/inner/plan.md": ""})
    caller = graph.caller(cwd=app_folder, roots=(app_folder,), confined=confined)

    def told(folder):
        return graph.app.call("health_check", project_path=folder, caller=caller).text

    assert told("pub").startswith("ok")
    assert told("vault") == told("other").replace("other", "vault")
    assert told("vault/inner") == told("vault/other").replace("other", "inner")


@pytest.fixture
def recording(graph, app_folder, make_app):
    """An app that records sessions, and the callers of a cleared client, another and a person."""
    graph.configure({"open": source("public"), "vault": VAULT["vault"] | CUSTOMER}, ["app"])
    graph.sync()
    graph.build()
    graph.app.config.user_file.parent.mkdir(parents=True, exist_ok=True)
    graph.app.config.user_file.write_text('[kg.sinks]\ncodex = "team"\n')
    app = make_app("search", "stack", "code", "pipeline", "kg", "sessions", "patterns")
    hook = {"cwd": app_folder, "interface": "hook"}
    cleared = graph.caller(client="codex", session="one", **hook)
    agent = graph.caller(client="gemini", session="two", **hook)
    return app, cleared, agent, graph.caller(cwd=app_folder, interface="cli", terminal=True)


def panel(app, caller, name, **options):
    [section] = [each for each in app.sections("dashboard") if each.name == name]
    return section.function(SectionRequest(options=options), app.services(caller))


def ran(app, caller, command, output="", code=0):
    fields = {"command": command, "output": output, "exit_code": code}
    return app.emit(ClientEvent("after_tool", tool="shell", **fields), app.services(caller)).context


def test_what_a_cleared_session_was_told_is_for_no_lower_reader(recording, graph, tmp_path):
    app, cleared, agent, person = recording
    task = "Change the price for the zebrafish merger"
    assert "vault/" in app.call("task_pipeline", task=task, caller=cleared).text
    ran(app, cleared, "pytest vault/orchid.py", "1 failed", 1)
    elsewhere = attrs.evolve(agent, interface="cli", cwd=tmp_path)
    for reader in (agent, elsewhere):
        data = panel(app, reader, "Sessions", session=1)
        assert data["opened"]["withheld"] == 1 and not data["entries"]
        assert "zebrafish" not in json.dumps(data)
    greeting = app.emit(ClientEvent("session_start"), app.services(agent)).context
    assert "Branch" in greeting and "zebrafish" not in greeting and "vault" not in greeting
    assert panel(app, elsewhere, "Sessions", session=2)["entries"]
    for reader in (cleared, person):
        assert "vault/" in panel(app, reader, "Sessions", session=1)["entries"][0]["text"]
    shutil.move(cleared.cwd, tmp_path / "moved")
    assert not panel(app, elsewhere, "Sessions", session=1)["entries"]


def test_a_new_label_holds_for_what_was_recorded_or_held_before(recording, graph, app_folder):
    app, _, agent, person = recording
    graph.configure({"open": source("public")}, ["app"])
    assert "vault/" in app.call("task_pipeline", task="zebrafish price", caller=agent).text
    handle = app.services(agent).get(Pager).hold("# Zebrafish merger")
    output = app.services(agent).get(Pager).hold("3 passed", filtered=True)
    ran(app, agent, "python app.py", MISSING, 1)
    ran(app, agent, "pip install yaml -r vault/orchid0.md")
    ran(app, agent, "python app.py")
    assert "vault/" in ran(app, agent, "python app.py", MISSING, 1)

    graph.configure({"open": source("public"), **VAULT}, ["app"])
    assert "vault" not in json.dumps(panel(app, agent, "Sessions", session=1))
    assert "vault" not in json.dumps(panel(app, agent, "Patterns"))
    assert "vault" not in ran(app, agent, "python app.py", MISSING, 1)
    found = app.call("find_patterns", query=MISSING, tech_stack="python", caller=agent)
    assert found.data["patterns"] == []
    assert app.call("more", handle=handle, caller=agent).error == "NOT_FOUND"
    assert app.call("more", handle=output, caller=agent).text == "3 passed"
    assert "Zebrafish" in app.call("more", handle=handle, caller=person).text
    assert "vault/" in json.dumps(panel(app, person, "Patterns"))


def test_no_fix_is_learned_that_names_a_file_which_some_agents_may_not_see(recording):
    app, cleared, _, person = recording
    ran(app, cleared, "python app.py", MISSING, 1)
    ran(app, cleared, "pip install yaml -r vault/orchid0.md")
    ran(app, cleared, "python app.py")
    assert "empty" in panel(app, person, "Patterns")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_sessions_show_gives_all_only_at_a_terminal(recording, graph, make_cli):
    app, cleared, *_ = recording
    app.call("task_pipeline", task="zebrafish", caller=cleared)
    cli = make_cli("search", "stack", "code", "pipeline", "kg", "sessions", env=graph.env)
    piped = cli("sessions", "show", "1")
    assert "vault" not in piped.stdout and "another clearance" in piped.stderr
    screen, terminal = os.openpty()
    words = [*PROGRAM, "sessions", "show", "1"]
    subprocess.run(words, env=cli.env, cwd=cli.cwd, stdin=terminal, stdout=terminal, check=True)
    assert b"vault/" in os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)
