import contextlib
import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest
from agent_guidance import Database, Filter, Reply, Services, Tool, hookimpl
from agent_guidance.testing import commit
from agent_guidance_usage import _history
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

PASSES = "".join(f"tests/test_a.py::test_{n:03} PASSED [ 50%]\n" for n in range(600))
OUTPUT = f"{PASSES}==== 600 passed in 1.00s ====\n"
PIPED_BYTES = len(OUTPUT.replace("\n", os.linesep))


def say(text: str, times: int = 1) -> str:
    """Repeat a text."""
    return text * times


def load(names: list[str], services: Services) -> Reply:
    """Load skills."""
    services.count("embed_queries")
    return Reply("", facts={"skills": names})


class Sample:
    @hookimpl
    def guidance_tools(self):
        return [Tool(say), Tool(load, "library", operation="load")]

    @hookimpl
    def guidance_filters(self):
        return [Filter("noise", lambda reply, _: reply.text.replace("~", ""))]


@pytest.fixture
def app(make_app):
    return make_app("usage", Sample())


def report(app, scope="session", **options):
    return app.call("usage_report", scope=scope, **options).data


def handle_in(text):
    return re.findall(r"handle=(\w+)", text)[-1]


def test_counts_each_call_once(app):
    app.call("say", text="ab~~", times=100)
    app.call("say")
    app.call("library", operation="load", names=["sql", "css"])
    app.call("library", operation="load", names=["css"])
    app.call("advance_indexes", internal=True)
    result = app.call("usage_report")
    totals = result.data["totals"]
    assert (totals["calls"], totals["errors"], totals["embed_queries"]) == (4, 1, 2)
    assert result.data["skills"] == [{"id": "css", "loads": 2}, {"id": "sql", "loads": 1}]
    first = result.data["recent"][-1]
    assert (first["original"], first["optimized"], first["percent"]) == (100, 50, 50)
    assert "- library.load: 2 calls" in result.text
    assert re.search(r"- say [\d:]+: INVALID_ARGUMENT", result.text)
    assert "4 bytes each" in result.text


def test_says_so_when_there_is_nothing(app):
    assert app.call("usage_report").text == "No calls yet (scope: session)."
    assert "0 saved" in app.call("token_stats").text
    assert "session" in app.call("usage_report", scope="ever").text


def test_stores_no_argument_or_content(app):
    caller = attrs.evolve(app.caller, session="zebra", client="odd\udcff" * 1000)
    app.call("say", text="zebra", caller=caller)
    app.call("say", text="a", times="zebra")
    app.call("library", operation="zebra")
    app.call("zebra")
    assert report(app, "all")["totals"]["calls"] == 4
    stored = b"".join(file.read_bytes() for file in app.folders.data.glob("usage.*"))
    assert b"library" in stored
    assert b"zebra" not in stored


def test_ordinary_paging_neither_saves_nor_costs(app):
    caller = attrs.evolve(app.caller, limit=1000)
    first = app.call("say", text="line\n", times=1000, caller=caller).text
    second = app.call("more", handle=handle_in(first), caller=caller).text
    totals = report(app)["totals"]
    assert (totals["saved"], totals["fetched_back"]) == (0, 0)
    assert totals["optimized"] == round(len((first + second).encode()) / 4)


def test_what_is_fetched_back_is_not_saved(make_cli):
    cli = make_cli("usage", "optimizer")
    shown = cli("compress", stdin=OUTPUT).stdout
    removed = round((PIPED_BYTES - len(shown.encode())) / 4)
    client = cli.mcp()
    assert f" {removed:,} saved" in client.call("token_stats")

    pages = [shown]
    while "handle=" in pages[-1]:
        pages.append(client.call("more", handle=handle_in(pages[-1])))
    assert len(pages) > 3
    sums = json.loads(cli("call", "token_stats", "--json").stdout)["project"]
    assert sums["fetched_back"] == round(len("".join(pages[1:]).encode()) / 4)
    assert sums["saved"] == removed - sums["fetched_back"] < 0


def test_a_hook_counts_when_it_filters(make_cli, project):
    cli = make_cli("usage", "optimizer", "clients", env={"CLAUDE_PROJECT_DIR": str(project)})
    for output in ("ok\n", OUTPUT):
        event = {
            "hook_event_name": "PostToolUse",
            "session_id": "s",
            "cwd": str(project),
            "tool_name": "Bash",
            "tool_input": {"command": "pytest -v"},
            "tool_response": {"stdout": output, "stderr": "", "interrupted": False},
        }
        answer = cli("hook", "--client", "claude-code", stdin=json.dumps(event)).stdout
    assert "handle=" in answer
    sums = json.loads(cli("call", "token_stats", "--json").stdout)["project"]
    assert sums["calls"] == 1
    assert sums["original"] == pytest.approx(len(OUTPUT) / 4, abs=1)
    assert sums["percent"] > 90


def saved(cli):
    sums = json.loads(cli("call", "token_stats", "--json").stdout)["project"]
    return sums["calls"], sums["saved"]


def test_a_rerun_counts_against_the_saving(make_cli, project):
    cli = make_cli("usage", "optimizer")
    (project / "report.py").write_text(f"print({OUTPUT!r}, end='')")
    command = "run", "--", sys.executable, "report.py"
    shown = len(cli(*command).stdout.encode())
    first = saved(cli)[1]
    cli(*command)
    assert saved(cli)[1] == pytest.approx(first - shown / 4, abs=1)
    assert cli("--no-optimize", *command).stdout == OUTPUT
    assert saved(cli)[1] < 0


def test_a_run_with_pauses_is_one_call(make_cli):
    cli = make_cli("usage", "optimizer")
    script = f"for _ in 'ab': print({OUTPUT!r} + 'Go on?', flush=True); input()"
    argv = [sys.executable, "-m", "agent_guidance", "run", "--", sys.executable, "-c", script]
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, env=cli.env, cwd=cli.cwd, stdin=pipe, stdout=pipe) as process:
        for line in process.stdout:
            if b"full output" in line:
                process.stdin.write(b"yes\n")
                process.stdin.flush()
    assert saved(cli) == (1, pytest.approx(2 * PIPED_BYTES / 4, rel=0.02))


def test_scopes(app, make_app, tmp_path):
    commit(tmp_path)
    with make_app("usage", Sample(), cwd=tmp_path) as elsewhere:
        elsewhere.call("say", text="a")
    app.call("say", text="a")
    app.call("say", text="a", caller=attrs.evolve(app.caller, id="another window"))
    sums = app.call("token_stats").data
    assert [sums[scope]["calls"] for scope in ("session", "project", "all")] == [1, 2, 3]
    assert [report(app, s)["totals"]["calls"] for s in ("session", "project", "all")] == [2, 4, 6]


def test_an_http_client_sees_only_its_own(app):
    ci, bot = (attrs.evolve(app.caller, owner=name, session="same") for name in ("ci", "bot"))
    app.call("say", text="~~~~a")
    app.call("say", text="~~~~a", caller=ci)
    app.call("library", operation="load", names=["sql"], caller=ci)
    sums = app.call("token_stats", caller=bot).data
    assert (sums["all"]["calls"], sums["project"]["calls"], sums["records"]) == (0, 0, [])
    for scope in ("session", "project", "all"):
        text = app.call("usage_report", scope=scope, caller=bot).text
        assert "say" not in text and "sql" not in text
    assert "4 calls kept" in app.call("diagnose", caller=bot).text
    assert report(app, "all", caller=ci)["totals"]["calls"] == 2
    assert report(app, "all")["totals"]["calls"] == 9


def test_processes_share_one_history(make_cli):
    cli, alone = make_cli("usage"), make_cli("usage", env={"AGENT_EMBEDDING_DAEMON": "0"})
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda each: each("call", "health_check"), [cli, alone] * 3))
    for each in (cli, alone):
        client = each.mcp()
        client.call("health_check")
        client.close()
    cli("daemon", "stop")
    assert "health_check: 6 calls" in alone("call", "usage_report").stdout
    assert "health_check: 8 calls" in alone("call", "usage_report", "scope=all").stdout


def test_an_app_that_is_never_closed_loses_nothing(app, guidance_env, project):
    program = (
        "import agent_guidance, agent_guidance_usage.plugin as usage;"
        "agent_guidance.App([usage]).call('health_check')"
    )
    subprocess.run([sys.executable, "-c", program], env=guidance_env, cwd=project, check=True)
    assert report(app, "all")["totals"]["calls"] == 1


@settings(derandomize=True, deadline=None, max_examples=15, suppress_health_check=list(HealthCheck))
@given(batches=st.lists(st.integers(1, 130), min_size=1, max_size=3))
def test_history_is_bounded_but_lifetime_is_whole(make_app, tmp_path_factory, batches):
    home = tmp_path_factory.mktemp("ag")
    env = {"AGENT_GUIDANCE_USAGE_MAX_CALLS": "100", "AGENT_GUIDANCE_HOME": str(home)}
    with make_app("usage", Sample(), env=env) as app:
        for size in batches:
            for _ in range(size):
                app.call("say", text="~~~~")
            app.close()
        sums = app.call("token_stats").data
    assert sums["session"]["calls"] == min(sum(batches), 100)
    assert sums["all"]["calls"] == sums["all"]["saved"] == sum(batches)


def test_old_calls_expire(app, monkeypatch):
    app.call("say", text="old")
    later = time.time() + 91 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    app.call("health_check")
    assert [row["name"] for row in report(app)["recent"]] == ["health_check"]


def test_savings_are_counted_in_bytes(make_app):
    class Ticks(Sample):
        @hookimpl
        def guidance_filters(self):
            return [Filter("ticks", lambda reply, _: reply.text.replace("✓", ""))]

    app = make_app("usage", Ticks())
    app.call("say", text="✓a", times=100)
    assert (report(app)["totals"]["original"], report(app)["recent"][-1]["saved"]) == (100, 75)


def test_a_slip_in_the_settings_neither_records_nor_prunes(app, monkeypatch):
    file = app.folders.private(app.folders.config) / "config.toml"
    file.write_text("[usage]\nkeep_days = 0\n")
    app.call("say", text="old")
    app.close()
    later = time.time() + 91 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    file.write_text("[usage]\nkeep_days = 0\n[oops\n")
    assert app.call("health_check").ok
    assert app.call("usage_report").error == "INVALID_CONFIG"
    file.write_text("[usage]\nkeep_days = 0\n")
    assert [row["name"] for row in report(app)["recent"]] == ["say"]


def test_calls_outlast_a_write_that_fails_midway(app):
    report(app)
    report(app)
    with contextlib.closing(sqlite3.connect(app.folders.data / "usage.sqlite")) as db:
        db.execute("ALTER TABLE lifetime RENAME TO away")
        app.call("say", text="a")
        assert app.call("usage_report").error == "STORE_UNAVAILABLE"
        db.execute("ALTER TABLE away RENAME TO lifetime")
    assert [row["name"] for row in report(app)["recent"]].count("say") == 1


def test_recording_can_be_turned_off(make_app):
    app = make_app("usage", env={"AGENT_GUIDANCE_USAGE_ENABLED": "false"})
    app.call("health_check")
    assert app.call("usage_report").text.startswith("Recording is off")
    assert report(app)["totals"]["calls"] == 0


@pytest.mark.parametrize("code", ["STORE_UNAVAILABLE", "NEWER_FORMAT"])
def test_an_unreadable_history_is_named_and_left_alone(app, code):
    file = app.folders.private(app.folders.data) / "usage.sqlite"
    if code == "NEWER_FORMAT":
        with contextlib.closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA user_version = 99")
    else:
        file.write_text("not a database\n" * 100)
    before = file.read_bytes()
    assert app.call("say", text="a").ok
    result = app.call("usage_report")
    assert (result.error, file.read_bytes()) == (code, before)
    assert str(file) in result.text
    file.unlink()
    assert report(app)["totals"]["calls"] == 2


def test_a_failure_keeps_its_cause_and_none_of_its_text(make_app):
    app = make_app("usage")
    app.call("zebra")
    app.call("health_check", project_path="/zebra/folder")
    app.call("more")
    app.call("usage_report", scope="zebra")
    report = app.call("usage_report", scope="project").data
    assert report["totals"]["errors"] == 4
    assert [call["cause"] for call in reversed(report["recent"])] == [
        "No tool of that name is offered to this client.",
        "It named a path outside the project.",
        "An argument was missing or wrong. It lacked `handle`.",
        "An argument was missing or wrong. It concerned `scope`.",
    ]
    app.close()
    for file in app.folders.data.glob("usage.sqlite*"):
        assert b"zebra" not in file.read_bytes()


def test_a_history_of_the_first_format_opens(make_app):
    app = make_app("usage")
    row = [time.time(), "", "", "s", "", "cli", "more", "", "NOT_FOUND", 1, "", 0, 40, 0, 0]
    database = Database(app.folders.data / "usage.sqlite", [_history._SCHEMA])
    with contextlib.closing(database), database.write() as db:
        db.execute(f"INSERT INTO calls VALUES (NULL{', ?' * len(row)})", row)
    [call] = app.call("usage_report", scope="all").data["recent"]
    assert (call["optimized"], call["cause"]) == (
        10,
        "The file, symbol, id or handle does not exist.",
    )
