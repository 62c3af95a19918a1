import asyncio
import contextlib
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mcp
import mcp.types as t
import psutil
import pytest
from agent_guidance.testing.processes import PROGRAM

PROBE = '''
import os, pathlib, time

def probe(services: Services, variable: str = "") -> str:
    """Say who calls."""
    print("noise on stdout")
    project = services.project and services.project.root
    return f"{os.getpid()} {project} {services.caller.client} {services.caller.env.get(variable)}"

def slow(mark: str) -> str:
    """Leave a mark, and hang."""
    with open(mark, "a") as file:
        file.write("x")
    time.sleep(60)

def spin(services: Services, mark: str) -> str:
    """Work until cancelled."""
    pathlib.Path(mark).touch()
    try:
        while True:
            services.check_cancelled()
            time.sleep(0.01)
    finally:
        os.unlink(mark)

def cat(services: Services, path: str) -> str:
    """Read a file."""
    return services.get(Project).resolve(path).read_text()

def odd() -> str:
    """Name an undecodable file."""
    return "caf\\udce9"

def long(large: bool = False) -> Reply:
    """Say much."""
    return Reply("line\\n" * 4000, large=large)

def confirm(services: Services) -> str:
    """Ask the person."""
    return str(services.caller.ask("Sure?"))

def page(name: str) -> str:
    """A page."""
    return f"# {name}"

def is_on(services):
    return not (services.project.root / "off").exists()

@hookimpl
def guidance_tools():
    others = map(Tool, (slow, spin, odd, long, confirm))
    return [Tool(probe, read_only=True), Tool(cat, lean_if=is_on), *others]

@hookimpl
def guidance_resources():
    return [Resource("probe://page/{name}", page), Resource("probe://odd", odd)]

@hookimpl
def guidance_prompts():
    return [Prompt("page", page)]
'''


@pytest.fixture
def probing(install, make_cli):
    install("probe", PROBE)
    return lambda cwd=None, **env: make_cli("probe", env=env, cwd=cwd)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_the_official_client_in_both_eras(probing, guidance_env, project, mode, version):
    cli = probing()

    async def roots(_):
        return t.ListRootsResult(roots=[t.Root(uri=project.as_uri())])

    async def agree(*_):
        return t.ElicitResult(action="accept", content={"yes": True})

    async def use():
        server = mcp.StdioServerParameters(
            command=PROGRAM[0], args=list(PROGRAM[1:]), env=cli.env, cwd=guidance_env["HOME"]
        )
        async with mcp.Client(
            server, mode=mode, list_roots_callback=roots, elicitation_callback=agree
        ) as client:
            assert client.protocol_version == version
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert tools["probe"].annotations.read_only_hint
            assert tools["slow"].annotations.destructive_hint is False
            result = await client.call_tool("probe")
            assert result.structured_content is None
            assert result.content[0].text.split()[1] == str(project)
            assert (await client.call_tool("confirm")).content[0].text == "True"
            assert (await client.call_tool("odd")).content[0].text == "caf\\udce9"
            assert (await client.call_tool("slow")).is_error
            with pytest.raises(mcp.MCPError, match="UNKNOWN_TOOL"):
                await client.call_tool("nonesuch")
            assert len((await client.list_resource_templates()).resource_templates) == 1
            assert len((await client.list_resources()).resources) == 1
            assert (await client.read_resource("probe://page/a%20b")).contents[0].text == "# a b"
            assert (await client.list_prompts()).prompts[0].arguments[0].required
            assert (await client.get_prompt("page", {"name": "p"})).messages[
                0
            ].content.text == "# p"

    asyncio.run(use())


@pytest.mark.parametrize("loopback", ["0", "1"])
def test_ten_clients_at_once_share_one_daemon_and_keep_their_own_environment(probing, loopback):
    clis = [probing(WHO=str(n), AGENT_GUIDANCE_LOOPBACK=loopback) for n in range(10)]
    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(lambda cli: cli.mcp().call("probe", variable="WHO").split(), clis))
    assert {answer[0] for answer in answers} == {str(clis[0].daemon_pid())}
    assert [answer[-1] for answer in answers] == list(map(str, range(10)))


def test_when_the_daemon_dies_a_call_fails_once_and_the_next_works(probing, tmp_path):
    cli, mark = probing(), tmp_path / "mark"
    client = cli.mcp(client="codex-mcp-client")
    client.send(
        {
            "id": "s",
            "method": "tools/call",
            "params": {"name": "slow", "arguments": {"mark": str(mark)}},
        }
    )
    eventually(mark.exists)
    first = int(client.call("probe").split()[0])
    os.kill(first, 9)
    lost = client.receive()
    assert lost["id"] == "s" and lost["error"]["message"].startswith("DAEMON_LOST")
    pid, _, name, _ = client.call("probe").split()
    assert int(pid) != first and name == "codex"
    assert len(mark.read_text()) <= 1


def test_the_relay_outlasts_daemons_that_die_in_the_handshake(make_cli, install, tmp_path):
    fatal = tmp_path / "fatal"
    source = f"""
    import os

    def instruct(request, services):
        if os.path.exists({str(fatal)!r}):
            os._exit(1)

    @hookimpl
    def guidance_sections():
        return [Section("instructions", "Fatal", instruct)]
    """
    install("fatal", source)
    cli = make_cli("fatal")
    client = cli.mcp()
    fatal.touch()
    cli("daemon", "stop")
    assert client.call("health_check").startswith("DAEMON_LOST")
    fatal.unlink()
    assert client.call("health_check").startswith("ok")


def test_the_relay_exits_with_its_client_and_the_daemon_when_idle(probing, tmp_path):
    cli = probing(AGENT_GUIDANCE_DAEMON_IDLE_SECONDS="2")
    client = cli.mcp()
    pid = int(client.call("probe").split()[0])
    client.send(
        {
            "id": "s",
            "method": "tools/call",
            "params": {"name": "slow", "arguments": {"mark": str(tmp_path / "m")}},
        }
    )
    client.close()
    assert client.process.returncode == 0
    eventually(lambda: gone(pid))


@pytest.mark.parametrize("cause", ["asked", "unsafe folder"])
def test_in_process_the_protocol_stays_clean(probing, guidance_env, cause):
    if cause != "asked":
        if os.name == "nt":
            pytest.skip("Windows has no modes")
        (run := Path(guidance_env["AGENT_GUIDANCE_HOME"], "run")).mkdir(parents=True)
        run.chmod(0o777)
    client = probing(AGENT_EMBEDDING_DAEMON="0" if cause == "asked" else "1").mcp()
    assert client.call("probe").split()[0] == str(client.process.pid)


def test_a_home_too_deep_for_a_socket_still_gets_a_daemon(probing, tmp_path):
    cli = probing(AGENT_GUIDANCE_HOME=str(tmp_path / ("deep" * 30)))
    assert cli("call", "probe").stdout.split()[0] == str(cli.daemon_pid())


def test_malformed_and_huge_messages_cost_only_themselves(probing):
    client = probing().mcp()
    client.process.stdin.write(b'not json\n\xff\xfe\n[1]\n{"id": [1], "method": 2}\n')
    assert client.call("probe", variable="x" * (17 << 20)).startswith("TOO_LARGE")
    assert client.call("health_check").startswith("ok")


def test_reply_limits_depend_on_the_client(probing):
    cli = probing()
    assert len(cli.mcp().call("long", large=True).encode()) <= 8000
    claude = cli.mcp(client="claude-code")
    assert len(claude.call("long", large=True)) == 20_000
    page = claude.call("long")
    assert len(page.encode()) <= 8000
    assert cli("more", page.rpartition("=")[2]).stdout.startswith("line\n")
    assert json.loads(cli("call", "long", "--json").stdout) == {"text": "line\n" * 4000}


def test_the_command_line(probing, tmp_path):
    cli = probing()
    assert cli("daemon", "status").stdout == "not running\n"
    done = cli("--project-path", str(tmp_path), "call", "probe", "--client-name=zed")
    assert done.stdout.split()[1:3] == [str(tmp_path), "zed"]
    failed = cli("call", "slow")
    assert (failed.returncode, failed.stdout, failed.stderr) == (
        1,
        "",
        "INVALID_ARGUMENT: missing 'mark'.\n",
    )
    assert "key=value" in cli("call", "slow", "oops").stderr
    assert "mark=<string> (required)" in cli("call", "slow", "--help").stdout
    assert cli("call", "advance_indexes").stderr.startswith("UNKNOWN_TOOL")
    assert "## System" in cli("--doctor").stdout
    assert cli("nonesuch").returncode == 1
    assert cli("daemon", "run").returncode == 1
    pid = cli.daemon_pid()
    assert cli("daemon", "stop").stdout == f"stopped pid {pid}\n"
    eventually(lambda: gone(pid))


def start_call(client, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    client.send({"id": "started", "method": "tools/call", "params": params})


@pytest.mark.parametrize("how", ["cancel", "hang up", "kill the command"])
def test_work_stops_when_nobody_waits_for_it(probing, tmp_path, how):
    cli, mark = probing(), tmp_path / "mark"
    client = cli.mcp()
    if how == "kill the command":
        argv = [*PROGRAM, "call", "spin", f"mark={mark}"]
        process = subprocess.Popen(argv, env=cli.env, cwd=cli.cwd)
    else:
        start_call(client, "spin", mark=str(mark))
        process = client.process
    eventually(mark.exists)
    if how == "cancel":
        client.send({"method": "notifications/cancelled", "params": {"requestId": "started"}})
    else:
        process.kill()
        process.wait()
    eventually(lambda: not mark.exists())
    if how != "hang up":
        assert client.call("health_check").startswith("ok")


def answer_roots(client, request, *folders):
    assert request["method"] == "roots/list"
    roots = [{"uri": folder.as_uri()} for folder in folders]
    client.send({"id": request["id"], "result": {"roots": roots}})


def test_a_late_answer_about_roots_counts_for_later_calls(probing, guidance_env, project):
    client = probing(cwd=Path(guidance_env["HOME"])).mcp(capabilities={"roots": {}})
    start_call(client, "probe")
    request = client.receive()
    assert client.receive()["result"]["content"][0]["text"].split()[1] == "None"
    answer_roots(client, request, project)
    eventually(lambda: client.call("probe").split()[1] == str(project))


def test_a_folder_that_the_client_adds_may_be_read(probing, project, tmp_path):
    (added := tmp_path.resolve() / "added").mkdir()
    (added / "a.txt").write_text("text")
    cli = probing(CLAUDE_PROJECT_DIR=str(project))
    client = cli.mcp(client="claude-code", capabilities={"roots": {"listChanged": True}})
    for folders, expected in ([project], "OUTSIDE_PROJECT"), ([added, project], "text"):
        client.send({"method": "notifications/roots/list_changed"})
        client.request("ping")
        start_call(client, "cat", path=str(added / "a.txt"))
        answer_roots(client, client.receive(), *folders)
        assert client.receive()["result"]["content"][0]["text"].startswith(expected)
    assert client.call("probe").split()[1] == str(project)


@pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")
def test_a_modern_client_is_asked_for_roots_when_a_path_is_outside(probing, project, tmp_path):
    (added := tmp_path.resolve() / "added").mkdir()
    (added / "a.txt").write_text("text")
    cli, asked = probing(), []

    async def roots(_):
        asked.append(True)
        return t.ListRootsResult(roots=[t.Root(uri=added.as_uri())])

    async def use():
        server = mcp.StdioServerParameters(
            command=PROGRAM[0], args=list(PROGRAM[1:]), env=cli.env, cwd=project
        )
        async with mcp.Client(server, list_roots_callback=roots) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            assert (await call("probe")).split()[1] == str(project) and not asked
            assert await call("cat", path=str(added / "a.txt")) == "text"
            assert (await call("cat", path=str(added.parent / "b"))).startswith("OUTSIDE_PROJECT")
            assert (await call("probe")).split()[1] == str(project)

    asyncio.run(use())


@pytest.mark.parametrize(
    ("modes", "asked"), [({}, True), ({"form": {}}, True), ({"url": {}}, False)]
)
def test_a_form_goes_only_to_a_client_that_takes_forms(probing, modes, asked):
    client = probing().mcp(capabilities={"elicitation": modes})
    start_call(client, "confirm")
    assert (client.receive().get("method") == "elicitation/create") == asked
    client.send({"method": "notifications/cancelled", "params": {"requestId": "started"}})


def test_the_lean_profile_hides_tools_or_marks_those_to_load(probing):
    cli = probing()

    def listed(*flags, **who):
        tools = cli.mcp(*flags, **who).request("tools/list")["tools"]
        return {tool["name"]: tool.get("_meta") for tool in tools}

    lean, full = listed("--profile", "lean"), listed()
    assert set(lean) == {"more", "diagnose", "cat"} < set(full)
    marked = {name: {"anthropic/alwaysLoad": True} for name in lean}
    assert listed("--profile=lean", client="claude-code") == full | marked
    assert listed(client="claude-code") == full
    assert cli.mcp("--profile=lean", client="claude-code").call("odd").startswith("caf")
    assert cli.mcp("--profile=lean").call("odd").startswith("UNKNOWN_TOOL")


def test_a_client_hears_when_the_lean_list_changes(probing, project):
    cli = probing()
    assert not cli.mcp().server["capabilities"]["tools"]["listChanged"]
    client = cli.mcp("--profile=lean")
    assert client.server["capabilities"]["tools"]["listChanged"]
    assert len(client.request("tools/list")["tools"]) == 3
    (project / "off").touch()
    assert client.receive()["method"] == "notifications/tools/list_changed"
    assert len(client.request("tools/list")["tools"]) == 2


def test_a_modern_client_hears_of_it_through_its_subscription(probing, project):
    cli = probing()
    program, *words = *PROGRAM, "serve", "--profile=lean"
    server = mcp.StdioServerParameters(command=program, args=words, env=cli.env, cwd=project)

    async def hear():
        async with mcp.Client(server) as client, client.listen(tools_list_changed=True) as events:
            await client.list_tools()
            (project / "off").touch()
            return await anext(aiter(events))

    assert type(asyncio.run(asyncio.wait_for(hear(), 60))).__name__ == "ToolsListChanged"


def test_a_variable_that_the_client_did_not_fill_in_is_passed_over(probing, project):
    reply = probing().mcp("--project-path", "${workspaceFolder}").call("probe")
    assert reply.split()[1] == str(project)
    assert "did not fill in the variable" in reply
