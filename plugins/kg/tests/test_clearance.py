import json
import os
import re
import shutil
import stat

import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance_kg.protocol import seal

AGENT = {"id": "agent", "kind": "agent-session"}


def test_a_merge_with_a_hidden_node_shows_nothing_of_it(graph):
    same = json.dumps({"bindings": [{"same_as": ["wiki:page:open", "wiki:page:deal"]}]})
    deal = graph.page("wiki:page:deal", "zebrafish", "customer", title="Orchid")
    graph.hold([graph.page("wiki:page:open"), deal, graph.file("wiki", "b.yaml", same, "binding")])
    graph.build()
    assert "deal" not in json.dumps(graph.call("kg_node", id="wiki:page:open").data)
    assert graph.found("zebrafish") == graph.found("deal") == []
    merged = graph.call("kg_node", id="wiki:page:open", sink="team").data
    assert (merged["node"]["id"], merged["label"]["level"]) == ("wiki:page:deal", "customer")
    assert merged["node"]["label"]["level"] == "customer"


def test_policy_applies_at_once_and_fails_closed(graph):
    graph.hold([graph.page("wiki:page:a")])
    graph.build()
    for label in ({"level": "customer"}, {"level": "Internal"}, {}, None, {"level": "public"}):
        graph.configure({"wiki": {"label": label}})
        assert graph.call("kg_node", id="wiki:page:a").ok == (label == {"level": "public"})
    graph.configure({"other": {}})
    assert graph.call("kg_node", id="wiki:page:a", sink="cli").error == "NOT_FOUND"
    graph.configure({"wiki": {}}, policy={"sinks": [AGENT | {"clearance": {"level": "interal"}}]})
    assert graph.call("kg_node", id="wiki:page:a").error == "INVALID_CONFIG"


@pytest.mark.parametrize("interface", ["mcp", "cli", "hook"])
def test_with_no_sink_for_agents_they_get_the_least(graph, interface):
    levels = {"open": "public", "wiki": "internal", "deals": "customer"}
    sources = {name: {"label": {"level": level}} for name, level in levels.items()}
    graph.configure(sources)
    for name in sources:
        graph.hold([graph.page(f"{name}:page:a", "quokka")], name)
    graph.build()

    def seen(sources, policy, **caller):
        graph.configure(sources, policy=policy)
        caller = graph.caller(**{"interface": interface, **caller})
        result = graph.app.call("kg_search", query="quokka", caller=caller)
        return result.error or {node["label"]["level"] for node in result.data["results"]}

    assert seen(sources, {}) == {"public", "internal"}
    assert seen(sources, {"levels": list(levels.values())}) == {"public"}
    assert seen({"wiki": {"label": None}}, {}) == "UNKNOWN_SINK"
    assert seen(sources, {}, interface="cli", terminal=True) == set(levels.values())


def test_a_handle_opens_only_under_the_clearance_that_made_it(graph):
    hub = graph.page("wiki:page:hub", "# UC-1")
    deals = [graph.page(f"wiki:page:orchid{n}", "UC-1", "customer") for n in range(200)]
    graph.hold([hub, *deals])
    graph.build()

    def call(tool, sink, **arguments):
        caller = graph.caller(sink, limit=8000, client="one", session=tool)
        return graph.app.call(tool, caller=caller, **arguments)

    for tool in ("kg_node", "kg_impact"):
        handle = call(tool, "team", id="usecase:UC-1").text.rpartition("handle=")[2]
        assert call("kg_more", "agent", handle=handle).error == "NOT_FOUND"
        assert "orchid" in call("kg_more", "team", handle=handle).text
    session = json.loads((graph.host.home.path / "sessions/kg_more.json").read_text())
    assert session["level"] == "customer"


@pytest.mark.parametrize("tool", ["task_pipeline", "kg_node", "diagnose"])
def test_no_handle_that_the_core_makes_opens_at_a_lower_clearance(graph, make_app, tool):
    graph.configure({"wiki": {}, "orchid": {"label": {"level": "customer"}}})
    graph.hold(
        [graph.page(f"wiki:page:orchid{n}{'x' * 200}", "UC-1", "customer") for n in range(9)]
    )
    graph.build()
    app = make_app("search", "stack", "code", "pipeline", "kg")
    arguments = {"task_pipeline": {"task": "Change UC-1"}, "kg_node": {"id": "usecase:UC-1"}}

    def call(sink, tool, arguments):
        caller = graph.caller(sink, limit=1000 if tool != "diagnose" else 250, client="one")
        caller.env["AGENT_GUIDANCE_PIPELINE_BUDGET"] = "1000"
        return app.call(tool, arguments, caller=caller)

    handle = re.findall(r"handle=(\w+)", call("team", tool, arguments.get(tool)).text)[-1]
    assert "orchid" in call("team", "more", {"handle": handle}).text
    assert call("agent", "more", {"handle": handle}).error == "NOT_FOUND"


def test_a_confined_caller_learns_nothing_of_other_projects(graph):
    commit(app := write_files(graph.root / "app", {"a.md": "# Orchid"}))
    graph.configure({"app": {"connector": "git", "repo": "app"}}, repos=["app"])
    graph.sync()
    graph.build()
    graph.host.home.bind(app, graph.host.home.find(graph.root))

    def status(root):
        env = graph.env | {"EVO_KG_PROJECT": "demo"}
        caller = graph.caller(env=env, cwd=root, roots=(root,), confined=True)
        return graph.app.call("kg_status", caller=caller).text

    assert status(graph.root).startswith("demo: ")
    assert "no graph yet" in status(app) and "demo" not in status(app)
    clone = shutil.copytree(graph.root, graph.root.with_name("clone"))
    assert "PROJECT_TAKEN" in status(clone) and str(graph.root) not in status(clone)


@pytest.mark.parametrize(
    ("label", "visible"),
    [
        ({"level": "public", "integrity": "U"}, True),
        ({"location": "eu"}, False),
        ({"location": "mars"}, False),
        ({"level": "Secret"}, False),
        ({"audience": ["chat:1"]}, False),
    ],
)
def test_an_items_label_only_raises(graph, label, visible):
    sinks = [AGENT | {"clearance": {"level": "internal", "location": "any"}}]
    graph.configure({"wiki": {}}, policy={"locations": ["any", "eu"], "sinks": sinks})
    graph.hold([graph.page("wiki:page:a")])
    graph.build()
    graph.hold([seal(graph.page("wiki:page:a") | {"label": label})])
    graph.build()
    result = graph.call("kg_node", id="wiki:page:a")
    assert result.ok == visible
    assert not visible or result.data["label"]["level"] == "internal"
    assert graph.call("kg_node", id="wiki:page:a", sink="cli").ok == ("audience" not in label)


def test_holds_and_errors_about_hidden_items_are_hidden(graph):
    graph.send(graph.page("wiki:page:orchid", level="customer"), graph.listing("wiki:", 1))
    graph.send(
        {"type": "error", "failure": "system", "message": "orchid"}, graph.listing("wiki:", 0)
    )
    graph.build()
    status = graph.call("kg_status").data
    assert status["ok"] and "orchid" not in json.dumps(status)
    assert graph.call("kg_status", sink="team").data["sources"][0]["held"] == ["wiki:page:orchid"]


def test_the_session_label_only_rises(graph):
    graph.hold([graph.page("wiki:page:low"), graph.page("wiki:page:high", level="customer")])
    graph.build()
    caller, levels = graph.caller("team", session="../a b"), []
    for key in ("low", "high", *["low"] * 10):
        graph.app.call("kg_node", id=f"wiki:page:{key}", caller=caller)
        (file,) = (graph.host.home.path / "sessions").glob("*.json")
        levels.append(json.loads(file.read_text())["level"])
    assert levels == ["internal", *["customer"] * 11]
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
    session = graph.app.call("kg_status", caller=caller).data["session"]
    assert (session["projects"], session["results_read"]) == (["demo"], 13)
