import asyncio
import contextlib
import json
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import mcp
import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance.testing.http import HttpServer
from mcp.client.streamable_http import streamable_http_client

SEARCH = {"operation": "search", "query": "reducing context size"}
OPENING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": OPENING}


@pytest.fixture
def served(make_cli, tmp_path):
    cli = make_cli(
        "search",
        "stack",
        "skills",
        "pipeline",
        "gate",
        env={"AGENT_PROJECT_ALLOWED_ROOTS": str(tmp_path)},
    )
    tokens = {name: cli("tokens", "add", name).stdout.strip() for name in ("ann", "bob")}
    with HttpServer(cli, "--allow-host", "agents.example") as server:
        yield cli, server.url, tokens


@contextlib.asynccontextmanager
async def connect(url, token, mode):
    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
        ) as http,
        mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        yield call


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_clients_have_their_own_gates_and_handles_and_only_the_named_projects(
    served, project, tmp_path, mode
):
    _, url, tokens = served
    write_files(project, {"requirements.txt": "flask"})

    async def use():
        async with (
            connect(url, tokens["ann"], mode) as ann,
            connect(url, tokens["bob"], mode) as bob,
        ):
            assert "python; flask" in await ann("task_pipeline", task="Add a route", timeout=60)
            assert (await ann("guidance", **SEARCH)).startswith("- context-budget")
            assert (await bob("guidance", **SEARCH)).startswith("PRIORITY_REQUIRED")
            handle = (await ann("guidance", operation="list")).rpartition("=")[2]
            assert (await bob("more", handle=handle)).startswith("NOT_FOUND")
            assert (await ann("more", handle=handle)).startswith("- ")
            outside = await ann("task_pipeline", task="Look", project_path=str(tmp_path))
            assert outside.startswith("OUTSIDE_PROJECT")

    asyncio.run(use())


def test_token_host_and_origin_are_checked(served):
    cli, url, tokens = served

    def post(token, **headers):
        headers |= {"Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.post(url, json=INITIALIZE, headers=headers, trust_env=False, timeout=60)

    assert [post(token).status_code for token in (None, "wrong", tokens["ann"])] == [401, 401, 200]
    assert post(tokens["ann"], Host="other.example").status_code == 421
    assert post(tokens["ann"], Host="agents.example").status_code == 200
    assert post(tokens["ann"], Origin="https://other.example").status_code == 403
    session = {"Mcp-Session-Id": post(tokens["ann"]).headers["Mcp-Session-Id"]}
    assert post(tokens["bob"], **session).status_code == 404
    assert "DUPLICATE" in cli("tokens", "add", "ann").stderr
    cli("tokens", "remove", "ann")
    assert (post(tokens["ann"]).status_code, cli("tokens", "list").stdout) == (401, "bob\n")


def token(cli, *words):
    made = cli("tokens", "add", *words)
    assert made.returncode == 0, made.stderr
    return made.stdout.strip()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def team(make_cli, tmp_path):
    """Every plugin, and the flags that serve two projects."""
    for name in ("shop", "manual"):
        commit(write_files(tmp_path / name, {f"{name}.py": f"def run_{name}(): ...\n"}))
    flags = "--project", str(tmp_path / "shop"), "--project", f"docs={tmp_path / 'manual'}"
    return make_cli(cwd=tmp_path / "shop"), flags


def test_claims_sessions_and_stages_belong_to_a_token_and_not_to_its_name(team):
    cli, flags = team
    with HttpServer(cli, *flags) as server:
        ann, bob = (server.client(token(cli, name)) for name in ("ann", "bob"))
        for each in (ann, bob):
            each.call("task_pipeline", task="Plan")
        ann.call("create_tasks", tasks=[{"name": "Refunds"}])
        task = ann.call("next_task", claim=True).split()[1]
        for status in ("in-progress", "pending", "done"):
            assert bob.call("update_task", id=task, status=status).startswith("CLAIMED")
        handle = ann.call("guidance", operation="list").rpartition("=")[2]
        ann.call("session_continuity", operation="save", task="Refunds")
        fresh = bob.call("workflow_gate", action="status")
        for each in (ann, bob):
            each.call("workflow_gate", action="set_stage", target_stage="Plan")
        planning = bob.call("workflow_gate", action="status")
        assert ann.call("workflow_gate", action="check", user_message="go ahead") != planning
        assert ann.call("workflow_gate", action="status") != planning
        assert bob.call("workflow_gate", action="status") == planning
        assert bob.call("session_continuity", operation="load") == "session_active: false"

        cli("tokens", "remove", "ann")
        assert ann.call("health_check").startswith("401")
        heir = server.client(token(cli, "ann"))
        assert heir.call("usage_report", scope="all").startswith("No calls yet")
        assert heir.call("more", handle=handle).startswith("NOT_FOUND")
        assert heir.call("guidance", operation="list").startswith("PRIORITY_REQUIRED")
        heir.call("task_pipeline", task="Plan")
        assert heir.call("session_continuity", operation="load") == "session_active: false"
        assert heir.call("workflow_gate", action="status") == fresh
        assert heir.call("update_task", id=task, status="done").startswith("CLAIMED")


def test_projects_have_short_names_and_a_token_can_be_limited(team, tmp_path):
    cli, flags = team
    assert cli("kg", "sync", "--build", cwd=tmp_path / "manual").returncode == 0
    assert "short name" in cli("tokens", "add", "x", "--project", str(tmp_path)).stderr
    with HttpServer(cli, *flags) as server:
        ann = server.client(token(cli, "ann"))
        assert "projects: shop, docs" in ann.call("health_check")
        tools = {each["name"]: each for each in ann.request("tools/list")["tools"]}
        for name in ("kg_search", "find_patterns"):
            choice = tools[name]["inputSchema"]["properties"]["project_path"]
            assert choice["description"] == "shop (default), docs"
        assert "run_manual" in ann.call("kg_search", query="run_manual", project_path="Docs")
        pattern = {"tech_stack": "python", "project_path": "docs"}
        ann.call("store_pattern", code="retry(upload)", **pattern)
        assert "retry(" in ann.call("find_patterns", query="retry upload", **pattern)
        assert "retry(" not in ann.call("find_patterns", query="retry upload", tech_stack="python")
        ann.call("create_tasks", tasks=[{"name": "Proofread"}], workingDirectory="docs")

        reader = server.client(token(cli, "ci", "--project", "docs", "--read-only"))
        assert cli("tokens", "list").stdout == "ann\nci  projects: docs  read-only\ndefault\n"
        assert "Proofread" in reader.call("next_task")
        assert reader.call("next_task", claim=True).startswith("READ_ONLY")
        assert reader.call("create_memory", title="a", content="b").startswith("READ_ONLY")
        listed = {each["name"] for each in reader.request("tools/list")["tools"]}
        assert "list_tasks" in listed and "delete_task" not in listed
        for name in ("shop", "nowhere", "../shop", str(tmp_path / "shop"), "~"):
            assert reader.call("list_tasks", workingDirectory=name) == (
                f"OUTSIDE_PROJECT: {name} is no project that you can use here. Name one of: docs."
            )
        lost = server.client(token(cli, "lost", "--project", "gone"))
        assert lost.call("health_check").startswith("403")


def test_a_token_from_the_settings_is_revoked_there_and_its_successor_starts_clean(make_cli):
    for secret in ("a" * 16, "b" * 16):
        cli = make_cli("usage", env={"AGENT_GUIDANCE_HTTP_TOKENS": json.dumps({"ci": secret})})
        with HttpServer(cli) as server:
            ci = server.client(secret)
            assert ci.call("usage_report", scope="all").startswith("No calls yet")
            assert "1 call" in ci.call("usage_report", scope="all")
    refused = cli("tokens", "remove", "ci")
    assert refused.returncode == 1
    assert "AGENT_GUIDANCE_HTTP_TOKENS" in refused.stderr and "restart" in refused.stderr


SLOW = '''
from pathlib import Path
from agent_guidance import Services, Tool, hookimpl

def wait(name: str, services: Services) -> str:
    """Wait for the file `go`."""
    Path(f"{name}.started").touch()
    for _ in range(3000):
        if Path("go").exists():
            break
        if services.caller.cancelled.wait(0.02):
            Path(f"{name}.cancelled").touch()
            break
    return f"finished {name}"

def crash(text: str) -> str:
    """Fail."""
    raise ValueError(text)

@hookimpl
def guidance_tools():
    return [Tool(wait), Tool(crash)]
'''


@pytest.fixture
def slow(make_cli, tmp_path):
    """A server with a tool that waits, and two tokens."""
    files = {
        "slow_tools.py": SLOW,
        "slow-1.dist-info/METADATA": "Name: slow\nVersion: 1\n",
        "slow-1.dist-info/entry_points.txt": "[agent_guidance]\nslow = slow_tools\n",
    }
    tokens = {"ann": "a" * 16, "bob": "b" * 16}
    env = {"PYTHONPATH": str(write_files(tmp_path, files))}
    env |= {"AGENT_GUIDANCE_HTTP_TOKENS": json.dumps(tokens)}
    with HttpServer(make_cli("slow", env=env)) as server:
        yield server, *tokens.values()


def start(client, name):
    client.send("tools/call", {"name": "wait", "arguments": {"name": name}})
    return client


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_cancelled_call_is_told_so(slow, project, mode):
    server, ann, _ = slow

    async def cancel():
        async with connect(server.url, ann, mode) as call:
            waiting = asyncio.create_task(call("wait", name="one"))
            await asyncio.to_thread(until, (project / "one.started").exists)
            waiting.cancel()
            await asyncio.to_thread(until, (project / "one.cancelled").exists)
            assert (await call("health_check")).startswith("ok")

    asyncio.run(cancel())


def test_a_flood_is_refused_and_holds_up_nobody_else(slow, project):
    server, ann, bob = slow
    flood = [start(server.client(ann), str(n)) for n in range(70)]
    until(lambda: server.log.count("status=429 result=TOO_MANY") == 6)
    until(lambda: len(list(project.glob("*.started"))) == 4)
    assert server.client(bob).call("health_check").startswith("ok")
    assert len(list(project.glob("*.started"))) == 4
    (project / "go").touch()
    assert sum("content" in client.receive() for client in flood) == 64
    assert server.client(ann).call("health_check").startswith("ok")


def test_a_token_that_opens_sessions_without_end_loses_its_own_oldest(slow):
    server, ann, bob = slow
    with httpx2.Client(trust_env=False, timeout=60) as http:

        def post(token, message=INITIALIZE, **headers):
            headers |= {"Accept": "application/json, text/event-stream"}
            headers |= {"Authorization": f"Bearer {token}"}
            return http.post(server.url, json=message, headers=headers)

        def is_open(token, session):
            ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
            return post(token, ping, **{"Mcp-Session-Id": session}).status_code == 200

        bobs = post(bob).headers["Mcp-Session-Id"]
        anns = [post(ann).headers["Mcp-Session-Id"] for _ in range(205)]
        assert is_open(bob, bobs) and is_open(ann, anns[-1]) and not is_open(ann, anns[0])


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_sigterm_lets_calls_finish(slow, project, mode):
    server, ann, _ = slow

    async def ask():
        async with connect(server.url, ann, mode) as call:
            await call("health_check")  # The SDK's client lists the tools after its first call.
            return await call("wait", name="one")

    with ThreadPoolExecutor() as pool:
        answer = pool.submit(asyncio.run, ask())
        until((project / "one.started").exists)
        server.process.send_signal(signal.SIGTERM)
        until(lambda: "stopping" in server.log)
        time.sleep(4)  # Longer than uvicorn itself would wait.
        with pytest.raises(ConnectionError):
            server.client(ann).call("health_check")
        (project / "go").touch()
        assert answer.result() == "finished one"
    assert server.process.wait(60) == 0


def test_the_log_has_a_line_for_each_request_and_no_content(slow):
    server, ann, _ = slow
    client = server.client(ann)
    assert client.call("crash", text="private words").startswith("INTERNAL")
    client.call("private_name")
    server.client("private-token-0000").call("health_check")
    health = httpx2.get(server.url.replace("/mcp", "/healthz"), trust_env=False, timeout=60)
    assert health.json() == {"status": "ok", "stores": {"tokens": "ok"}}
    until(lambda: server.log.count("from=127.0.0.1") == 4)
    assert set(re.findall(r"from=127.0.0.1 (.*) ms=", server.log)) == {
        "token=ann request=POST tool=crash status=200 result=INTERNAL",
        "token=ann request=POST tool=unknown status=200 result=UNKNOWN_TOOL",
        "token=- request=POST status=401 result=BAD_TOKEN",
        "token=- request=healthz status=200",
    }
    assert "ValueError at" in server.log
    assert "private" not in server.log and ann not in server.log
