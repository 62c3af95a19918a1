"""Merging, cursors, the deletion guard, and connectors that misbehave."""

import json
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest
from agent_guidance import ClientEvent, GuidanceError
from agent_guidance.testing import write_files
from agent_guidance_kg._connectors import reader


def pages(graph, count, scope="wiki:page:"):
    return [graph.page(f"{scope}{n}") for n in range(count)]


def listed(graph, count, scope="wiki:page:"):
    return [*pages(graph, count, scope), graph.listing(scope, count)]


def tombstones(count):
    return [{"type": "tombstone", "id": f"wiki:page:{n}"} for n in range(count)]


def program(graph, code, **keys):
    hello = f"import os, sys, time; print({json.dumps(graph.hello)!r}, flush=True)\n"
    write_files(graph.root, {"c.py": f"{hello}{code}\nprint({json.dumps(graph.closed)!r})"})
    graph.configure({"wiki": {"connector": "exec", "command": [sys.executable, "c.py"], **keys}})


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_the_greatest_version_wins_in_any_order(graph, order):
    versions = [
        graph.page("wiki:page:a", title="early", rev="99", rev_time="2025-01-01T05:00:00+06:00"),
        graph.page("wiki:page:a", title="nine", rev="9"),
        graph.page("wiki:page:a", title="ten", rev="10"),
    ]
    for place in order:
        graph.send(versions[place])
    graph.send({"type": "tombstone", "id": "wiki:page:a", "rev": "9"})
    graph.build()
    assert graph.call("kg_node", id="wiki:page:a").data["node"]["name"] == "ten"


def test_an_item_returns_after_its_absence_and_repeats_add_nothing(graph):
    for count in (2, 1, 2, 2, 2):
        graph.send(*listed(graph, count))
        assert graph.items() == count
    with sqlite3.connect(graph.folder / "log.sqlite") as db:
        assert db.execute("SELECT count(*) FROM records").fetchone() == (4,)
        with pytest.raises(sqlite3.IntegrityError):
            db.execute("DELETE FROM records")


def test_a_failed_run_keeps_its_items_but_no_tombstone_or_cursor(graph):
    graph.send(*pages(graph, 2), {"type": "state", "cursor": 1})
    failed = graph.send(
        *tombstones(2), graph.page("wiki:page:new"), {"type": "state", "cursor": 2}, 7
    )
    graph.send()
    graph.send()
    assert (failed["status"], graph.items()) == ("failed", 3)
    assert graph.script.cursors == [None, 1, 1, 1]


def test_the_guard_counts_tombstones(graph):
    graph.send(*pages(graph, 90))
    assert len(graph.send(*tombstones(90))["held"]) == 90
    assert len(graph.send()["held"]) == 90
    assert not graph.call("kg_status").data["ok"]
    assert len(graph.send(*pages(graph, 10))["held"]) == 80
    accepted = graph.send(accept_removals=True)
    assert (accepted["removals"], accepted["held"], graph.items()) == (80, [], 10)
    assert graph.send(*tombstones(1))["removals"] == 1


def test_the_guard_covers_the_whole_source(graph):
    scopes = [f"wiki:s{n}:" for n in range(10)]
    graph.send(*(message for scope in scopes for message in listed(graph, 9, scope)))
    run = graph.send(*(message for scope in scopes for message in listed(graph, 1, scope)))
    assert (len(run["held"]), graph.items()) == (80, 90)


def test_the_guard_measures_from_the_days_peak(graph, monkeypatch):
    assert [len(graph.send(*listed(graph, n))["held"]) for n in (90, 64, 45)] == [0, 0, 19]
    assert graph.send(*listed(graph, 64))["held"] == []
    assert graph.call("kg_status").data["ok"]
    tomorrow = time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert graph.send(*listed(graph, 45))["removals"] == 19


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sys.exit('it broke')", "without `closed`"),
        ("time.sleep(600)", "timed out"),
        ("os.close(1); time.sleep(600)", "timed out"),
        ("while True: print()", "5,000 lines"),
        ("while True: print('x')", "1,000 bad lines"),
        ("while True: sys.stdout.write('x' * 99999)", "a line of over"),
    ],
)
def test_a_bad_program_fails_only_its_own_run(graph, monkeypatch, code, cause):
    monkeypatch.setattr(reader, "MAX_LINES", 5000)
    graph.send(*listed(graph, 3))
    before = graph.build()["content_hash"]
    program(
        graph,
        f"open('pid', 'w').write(str(os.getpid()))\n{code}",
        timeout=2 if "sleep" in code else 60,
    )
    (run,) = graph.sync()
    assert run["status"] == "failed" and cause in run["exception"]
    assert not psutil.pid_exists(int((graph.root / "pid").read_text()))
    graph.configure({"wiki": {}})
    assert graph.build()["content_hash"] == before


def test_a_python_connector_may_crash_or_exit(graph):
    write_files(
        graph.root, {"kg_test_leaver.py": "def go(context):\n    print('hi')\n    exit(3)\n"}
    )
    graph.configure({"a": {"connector": "python:kg_test_leaver:go"}, "b": {"connector": "nope"}})
    left, unknown = graph.sync()
    assert "SystemExit" in left["exception"] and "UNKNOWN_CONNECTOR" in unknown["exception"]


def test_a_program_gets_its_variables_and_credentials(graph):
    code = "print(*map(os.getenv, 'KG_PROJECT KG_STATE A_B_C OWN'.split()), file=sys.stderr)"
    program(graph, code, credentials=["a.b-c", {"key": "k", "env": "OWN"}])
    graph.env |= {"A_B_C": "hunter2", "KG_STATE": "inherited"}
    assert "NO_CREDENTIAL" in graph.sync()[0]["exception"]
    asker = [sys.executable, "-c", "import sys; print(' value-of-' + sys.argv[1])"]
    graph.app.caller.env["AGENT_GUIDANCE_KG_CREDENTIAL_COMMAND"] = json.dumps(asker)
    vars(graph.host).pop("services")
    (run,) = graph.sync()
    assert run["stderr_tail"] == ["demo None [redacted:credential] [redacted:credential]"]


def test_a_property_that_is_a_secret_by_its_name_is_not_logged(graph):
    graph.send(graph.page("wiki:page:a", props={"db": {"password": "x7Kp2mQ9zL4v"}, "team": "web"}))
    with sqlite3.connect(graph.folder / "log.sqlite") as db:
        logged = str(db.execute("SELECT * FROM records").fetchall())
    graph.build()
    shown = str(graph.call("kg_node", id="wiki:page:a").data)
    assert "x7Kp2mQ9zL4v" not in logged + shown and "web" in shown


def test_unattended_syncs_run_only_what_a_person_has_run(graph):
    program(graph, "open('ran', 'a').write('x')", refresh="0s")

    def unattended():
        return graph.sync(due=True, unattended=True)[0]["status"]

    assert unattended() == "failed"
    graph.sync()
    assert unattended() == "ok"
    program(graph, "open('ran', 'a').write('x')", refresh="0s", config={"folder": "~"})
    assert unattended() == "failed"
    program(graph, "open('ran', 'a').write('changed')", refresh="0s")
    assert unattended() == "failed"
    graph.configure({"wiki": {"connector": "git", "path": "../..", "refresh": "0s"}})
    assert "sync by hand" in graph.sync(unattended=True)[0]["exception"]
    assert (graph.root / "ran").read_text() == "xx"


def test_an_agent_is_not_told_to_sync_a_strangers_harness(graph):
    note = graph.app.emit(ClientEvent("session_start"), graph.app.services(graph.caller()))
    assert "sync" not in repr(note)
    assert "Ask the user" in graph.call("kg_search", query="a").text


def test_a_cursor_too_large_for_a_variable_is_named(graph):
    state = {"type": "state", "cursor": "x" * 200_000}
    program(graph, f"print({json.dumps(state)!r})")
    assert graph.sync()[0]["status"] == "ok"
    assert "CURSOR_TOO_LARGE" in graph.sync()[0]["exception"]


def test_only_due_sources_run(graph):
    graph.configure({"slow": {"refresh": "1d"}, "fast": {"refresh": "0s"}, "never": {}})
    for source in ("slow", "fast"):
        graph.send(source=source)
    assert [run["source"] for run in graph.sync(due=True)] == ["fast"]


def test_a_clone_cannot_claim_the_name(make_graph):
    first, clone = make_graph(), make_graph()
    first.send(first.page("wiki:page:a"))
    first.build()
    clone.env |= first.env
    clone.host = first.host
    with pytest.raises(GuidanceError, match="PROJECT_TAKEN"):
        clone.sync()
    assert clone.call("kg_node", id="wiki:page:a").error == "PROJECT_TAKEN"
    with pytest.raises(GuidanceError, match="PROJECT_TAKEN"):
        clone.sync(moved=True)
    first.root.rename(first.root.with_name("gone"))
    clone.sync(moved=True)
    assert clone.call("kg_node", id="wiki:page:a").ok


@pytest.mark.parametrize("victim", ["log.Log.save", "tables.Writer.finish", "text_index.catch_up"])
def test_kill_9_loses_nothing_acknowledged(shelf, cli_in, victim):
    cli = cli_in(shelf)
    cli("kg", "sync", "--build")
    write_files(shelf, {"docs/new.md": "# Quokka\n"})
    script = f"""
import os, agent_guidance
from agent_guidance_kg._sync import log
from agent_guidance_kg._graph import text_index
from agent_guidance_kg._graph import tables
{victim} = lambda *_: os.kill(os.getpid(), 9)
agent_guidance.main(["kg", "sync", "--build"])"""
    killed = subprocess.run(
        [sys.executable, "-c", script], env=cli.env, cwd=shelf, capture_output=True, check=False
    )
    assert killed.returncode == -9
    assert cli("kg", "query", "node", "usecase:UC-01").returncode == 0
    assert "verified" in cli("kg", "build", "--verify").stdout
    acknowledged = b"OK   harness" in killed.stdout
    assert acknowledged == (victim != "log.Log.save")
    assert ("new.md#quokka" in cli("kg", "query", "search", "quokka").stdout) == acknowledged


def test_listings_count_old_and_recent_ids_alike(graph, monkeypatch):
    monkeypatch.setattr(reader, "_RECENT_IDS", 2)
    messages = []
    for n in range(7):
        messages += [graph.page(f"wiki:page:{-n}"), graph.listing("wiki:page:", n + 1)]
    assert graph.send(*messages)["status"] == "ok"
