"""The sample harness, through the command line and MCP."""

import json
import os
import re
import stat
import sys
from pathlib import Path

SCORE = "symbol:app:src/shelf/rank.py::score"


def data(done, status=0):
    assert done.returncode == status, done.stderr + done.stdout
    return json.loads(done.stdout)


def test_answers(shelf, cli_in):
    cli = cli_in(shelf)
    assert cli("harness", "validate").stdout == "4 files, 0 errors, 0 warnings\n"
    runs = data(cli("kg", "sync", "--build", "--json"))["runs"]
    counts = [(run["source"], run["items"], run["tombstones"]) for run in runs]
    assert counts == [("harness", 6, 0), ("app", 3, 0), ("wiki", 3, 1)]

    def query(*words):
        return data(cli("kg", "query", *words, "--json"))

    assert {(e["rel"], e["node"]) for e in query("kg_node", "usecase:UC-01")["in"]} == {
        ("defines", "harness:file:docs/find.md"),
        ("mentions", "harness:file:docs/export.md#export-a-list"),
        ("mentions", "plan:better-ranking"),
        ("mentions", "seam:find-api"),
        ("mentions", "wiki:page:search-tips#tips"),
    }
    impact = query("kg_impact", SCORE)
    callers = [(e["node"]["name"], e["hop"]) for e in impact["impacted"] if e["rel"] == "calls"]
    assert callers == [("find", 1), ("best", 2)]
    assert [each["node"]["id"] for each in impact["documents"]] == [
        "harness:file:docs/find.md#order",
        "plan:better-ranking/step:1",
        "wiki:page:search-tips#ranking",
    ]
    importers = query("kg_impact", "--arg", 'paths=["app:src/shelf/rank.py"]')["impacted"]
    assert [(each["node"]["name"], each["hop"]) for each in importers] == [
        ("src/shelf/search.py", 1),
        ("src/shelf/__init__.py", 2),
    ]
    assert query("kg_path", "usecase:UC-01", "--arg", f"to={SCORE}")["hops"] == 3
    found = query("kg_search", "zebrafish", "--sink", "account-team")["results"]
    assert [node["id"] for node in found] == ["wiki:page:orchid-deal#terms"]
    for sink in ([], ["--sink", "claude-code@anthropic"]):
        assert query("kg_search", "zebrafish", *sink)["results"] == []
        assert "orchid" not in json.dumps(query("kg_status", *sink)).lower()
    assert "orchid/contract.pdf" in cli("kg", "status", "--sink", "cli").stdout
    assert "UNKNOWN_SINK" in cli("kg", "query", "status", "--sink", "nobody").stderr
    assert data(cli("kg", "build", "--verify", "--cold", "--json"))["verified"] is True

    folder = Path(cli.env["AGENT_GUIDANCE_HOME"], "data/kg/shelf/agent-guidance")
    if os.name == "posix":
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert stat.S_IMODE((folder / "audit.jsonl").stat().st_mode) == 0o600
    audit = list(map(json.loads, (folder / "audit.jsonl").read_text().splitlines()))
    assert [line["event"] for line in audit] == ["sync"] * 3 + ["build"] * 2
    assert re.fullmatch(r"\w{8}-\w{4}-7\w{3}-[89ab]\w{3}-\w{12}", audit[0]["run_id"])


def test_deletions(shelf, cli_in):
    cli, file = cli_in(shelf), shelf / "knowledge.yaml"
    original = file.read_text()
    for config, status, outcome in [
        ("{}", 0, ("ok", 0, 0)),
        ("{stop_after: 3}", 1, ("failed", 0, 0)),
        ("{fail: [home]}", 0, ("ok", 0, 0)),
        ("{omit: [home, search-tips, orchid-deal]}", 1, ("ok", 0, 3)),
        ("{omit: [home]}", 0, ("ok", 1, 0)),
    ]:
        file.write_text(original.replace("{omit: []}", config))
        (run,) = data(cli("kg", "sync", "--source", "wiki", "--json"), status)["runs"]
        assert (run["status"], run["removals"], len(run["held"])) == outcome


def test_clients_get_their_own_sink(shelf, cli_in):
    cli = cli_in(shelf)
    settings = Path(cli.env["AGENT_GUIDANCE_HOME"], "config/config.toml")
    settings.parent.mkdir(parents=True)
    settings.write_text('[kg.sinks]\ncodex = "account-team"\n')
    (shelf / ".agent-guidance").mkdir()
    (shelf / ".agent-guidance/config.toml").write_text('[kg]\nsink = "cli"\n')
    cli("kg", "sync", "--build")
    assert "orchid-deal#terms" in cli.mcp(client="codex").call("kg_search", query="zebrafish")
    other = cli.mcp(client="other")
    assert "orchid" not in other.call("kg_search", query="zebrafish", sink="account-team")
    tools = [t for t in other.request("tools/list")["tools"] if t["name"].startswith("kg_")]
    assert len(tools) == 7
    assert len(json.dumps(tools, separators=(",", ":"))) <= 2400
    event = json.dumps({"session_id": "s1", "cwd": str(shelf)})
    note = json.loads(cli("kg", "hook", "session-start", stdin=event).stdout)["hookSpecificOutput"]
    assert "shelf: 39 nodes" in note["additionalContext"]


def test_connector_test(shelf, cli_in):
    cli, command = cli_in(shelf), ("--", sys.executable, "../connector.py")
    done = cli("kg", "connector", "test", "--label", "internal", *command)
    assert (done.returncode, done.stdout.count("PASS")) == (0, 5)
    assert cli("kg", "connector", "test", "--golden", "g", *command).stdout.count("PASS") == 6
    changed = "--golden", "g", "--config", '{"omit": ["home"]}', "--label", "secret"
    failed = re.findall(r"FAIL (\w+)", cli("kg", "connector", "test", *changed, *command).stdout)
    assert failed == ["golden", "labels"]
    done = cli("kg", "connector", "test", "--config", '{"stop_after": 3}', *command)
    assert (done.returncode, done.stdout[:13]) == (1, "FAIL protocol")
    for source in ("app", "harness"):
        assert cli("kg", "connector", "test", "--source", source).stdout.count("PASS") == 5
