"""The config is exactly what `setup` wrote, beside the settings that point at the mock model."""

import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from agent_guidance.testing import commit, write_files

REPOSITORY = Path(__file__).parents[2]
SAVED_TASK = "Port the flux parser"
# A plugin that answers every event, with a line that says what it heard.
ECHO = {
    "echo_plugin.py": """
from agent_guidance import ClientEvent, Listener, Reaction, hookimpl

def echo(event, services):
    words = [event.kind, event.tool, event.exit_code, event.prompt, services.caller.session]
    return Reaction(context=f"HEARD[{'/'.join(map(str, words))}]")

@hookimpl
def guidance_listeners():
    return [Listener(ClientEvent, echo)]
""",
    "echo-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: echo\nVersion: 1\n",
    "echo-1.dist-info/entry_points.txt": "[agent_guidance]\necho = echo_plugin\n",
}


def set_up(session, *flags):
    done = session.cli("setup", "--clients", session.client.name, *flags)
    assert done.returncode == 0, done.stderr


def first_turn(session):
    """Start cold with a saved task, and call task_pipeline."""
    session.cli("call", "task_pipeline", "task=look around")
    saved = session.cli("call", "session_continuity", "operation=save", f"task={SAVED_TASK}")
    assert saved.returncode == 0, saved.stderr
    (session.cli.cwd / "go.mod").write_text("module example.test/flux\n")
    session.cli("daemon", "stop")
    assert session.cli.daemon_pid() is None
    first, second = session.turn("hi", session.tool("task_pipeline", task="Add a flag"))
    assert SAVED_TASK in first
    assert second.count("## Stack") > first.count("## Stack")
    return first


def test_first_turn_has_tools_rules_skill_and_briefing(session):
    set_up(session)
    first = first_turn(session)
    if session.client.name == "codex":
        # It names only the server and the skill, until the model searches for them.
        assert "- mcp__agent_guidance: Call task_pipeline" in first
    else:
        assert "task_pipeline" in str(session.model.requests[0]["tools"])
    assert "Start each task, and each new phase" in first
    assert "agent-guidance/SKILL.md" in first or "How to use the agent-guidance MCP" in first


def test_a_projects_own_files_are_enough(session):
    if session.client.name == "codex":
        with open(f"{session.cli.env['HOME']}/.codex/config.toml", "a") as config:
            config.write(f'[projects."{session.cli.cwd}"]\ntrust_level = "trusted"\n')
    set_up(session, "--project")
    assert "Start each task, and each new phase" in first_turn(session)


def test_the_saved_task_returns_after_compaction(session):
    if session.client.name != "claude-code":
        pytest.skip("only Claude Code compacts on demand when headless")
    set_up(session)
    session.turn("hi")
    session.cli("call", "session_continuity", "operation=save", f"task={SAVED_TASK}")
    assert (
        SAVED_TASK
        in session.run(
            "claude", "-p", "/compact", "--continue", "--output-format", "stream-json", "--verbose"
        ).partition("SessionStart:compact")[2]
    )


def test_gemini_is_briefed_again_after_it_compacts_by_itself(session):
    if session.client.name != "gemini":
        pytest.skip("the others tell of a compaction")
    set_up(session)
    session.turn("hi", session.client.shell("seq 3000"))
    session.cli("call", "session_continuity", "operation=save", f"task={SAVED_TASK}")
    eager = '{"model": {"compressionThreshold": 0.0001}}'
    write_files(session.cli.cwd, {".gemini/settings.json": eager})
    session.model.script[:], session.model.requests[:] = [session.client.shell("true")] * 2, []
    session.run(*session.client.command("go on"), "--resume", "latest")
    compacted, briefed, later = map(str, session.model.requests)
    assert "Thanks for the additional context" in compacted
    assert compacted.count(SAVED_TASK) + 1 == briefed.count(SAVED_TASK) == later.count(SAVED_TASK)


def test_enforced_edit_is_denied_until_the_person_approves(session):
    set_up(session, "--enforce")
    file = session.cli.cwd / "new.txt"
    write = session.client.write(file, "hello")
    plan = session.tool("workflow_gate", action="set_stage", target_stage="Plan")
    build = session.tool("workflow_gate", action="set_stage", target_stage="Build")
    claim = session.tool("workflow_gate", action="check", user_message="Yes, go ahead")

    *_, last = session.turn("Add a file", plan, claim, build, write)
    assert "PLAN_NOT_APPROVED" in last
    assert "need an approved Build or Fix" in last
    assert not file.exists()

    session.turn("Yes, go ahead", build, write)
    assert file.read_text().strip() == "hello"


def test_guidance_runs_though_one_of_its_operations_reaches_out(session):
    set_up(session)
    call = session.tool("guidance", operation="search", query="reducing context size")
    assert "context-budget" in session.turn("hi", call)[1]


def test_a_failed_command_brings_its_stored_fix(session):
    set_up(session)
    error = "FluxError: capacitor table is locked by another migration"
    stored = session.cli(
        "call", "store_pattern", "tech_stack=shell", f"error={error}", "code=Run flux unlock first"
    )
    assert stored.returncode == 0, stored.stderr
    (session.cli.cwd / "fail.sh").write_text(f"echo '{error}' >&2; exit 3\n")
    first, second = session.turn("hi", session.client.shell("sh fail.sh"))
    assert "flux unlock" not in first
    assert "flux unlock" in second


def test_long_output_is_compressed_by_run_and_where_possible_by_the_hook(session):
    set_up(session)
    tests = "import pytest\n@pytest.mark.parametrize('n', range(150))\ndef test_n(n): pass\n"
    (session.cli.cwd / "test_many.py").write_text(tests)
    plain = f"{sys.executable} -m pytest -v -p no:cacheprovider"
    wrapped = f"{sys.executable} -m agent_guidance run -- {plain}"
    _, by_run, by_hook = session.turn("hi", *map(session.client.shell, [wrapped, plain]))
    assert "150 passed" in by_run
    assert "test_n[75]" not in by_run
    assert by_hook.count("150 passed") > by_run.count("150 passed")
    assert ("test_n[75]" in by_hook) == (session.client.name in ("codex", "gemini"))


def test_claude_code_plugin_installs_and_works(session):
    if session.client.name != "claude-code":
        pytest.skip("only Claude Code has the plugin")
    session.run("claude", "plugin", "validate", str(REPOSITORY))
    session.run("claude", "plugin", "marketplace", "add", str(REPOSITORY))
    session.run("claude", "plugin", "install", "agent-guidance@agent-guidance")
    set_up(session)
    session.client.prefix = "mcp__plugin_agent-guidance_ag__"
    assert first_turn(session).count(SAVED_TASK) == 1
    assert "the plugin starts" in session.cli("doctor").stdout


def heard(request):
    """Give what the echoing plugin said, and the sessions that it named."""
    found = re.findall(r"HEARD\[([^]]*)/([^]/]*)\]", str(request))
    return {event for event, _ in found}, {session for _, session in found}


def test_every_event_reaches_listeners_and_their_answer_the_agent(session, tmp_path):
    session.cli.env["PYTHONPATH"] = str(write_files(tmp_path, ECHO))
    set_up(session)
    client = session.client
    script = (
        client.shell("exit 3"),
        client.shell("echo fine"),
        client.write(session.cli.cwd / "a", "a"),
    )
    requests = session.turn("hi", *script)
    assert heard(requests[0])[0] == {"session_start/other/None/", "prompt/other/None/hi"}
    assert "after_tool/shell/3/" in heard(requests[1])[0]
    assert "after_tool/shell/0/" in heard(requests[2])[0]
    assert "before_tool/edit/None/" in heard(requests[3])[0]
    if client.name != "opencode":
        events, sessions = heard(requests[4])
        assert len(requests) == 5
        assert events - heard(requests[3])[0] == {"stop/other/None/"}
        assert len(sessions) == 1
        assert all(sessions)


def test_opencode_goes_on_after_stop_where_it_keeps_running(session, tmp_path):
    if session.client.name != "opencode":
        pytest.skip("the others wait for the hook when headless")
    session.cli.env["PYTHONPATH"] = str(write_files(tmp_path, ECHO))
    set_up(session)
    argv = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", "0"]
    where = {"env": session.cli.env, "cwd": session.cli.cwd}
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True, **where) as server:
        try:
            url = next(line for line in server.stdout if "http://" in line).split()[-1]
            session.run("opencode", "run", "--attach", url, "--title", "t", "hi")
            deadline = time.monotonic() + 60
            while len(session.model.requests) < 2 and time.monotonic() < deadline:
                time.sleep(0.1)
            time.sleep(3)  # In which it would go on a second time.
        finally:
            server.terminate()
    first, second = session.model.requests
    events, sessions = heard(second)
    assert events - heard(first)[0] == {"stop/other/None/"}
    assert len(sessions) == 1


def test_a_subagent_is_heard_and_starts_with_the_gate_open(session, tmp_path):
    session.cli.env["PYTHONPATH"] = str(write_files(tmp_path, ECHO))
    set_up(session)
    search = session.tool("guidance", operation="search", query="reducing context size")
    session.model.subagent_script[:] = [search]
    session.turn("Delegate", *session.client.delegate())
    first, second, *_ = session.model.subagent_requests
    assert "subagent_start/other/None/" in heard(first)[0]
    assert not [event for event in heard(second)[0] if event.startswith("prompt")]
    assert "context-budget" in str(second)


def test_claude_code_enters_a_worktree_with_its_tools_and_its_approval(session):
    if session.client.name != "claude-code":
        pytest.skip("the others stay where they start")
    commit(write_files(session.cli.cwd, {"a.py": "x = 1\n"}))
    set_up(session, "--enforce")
    session.turn("hi", session.tool("workflow_gate", action="set_stage", target_stage="Plan"))
    file = session.cli.cwd / ".claude/worktrees/w/new.py"
    *_, last = session.turn(
        "<ide_opened_file>The user opened a.py</ide_opened_file> ok do it",
        session.tool("workflow_gate", action="set_stage", target_stage="Build"),
        ("EnterWorktree", {"name": "w"}),
        session.client.write(file, "flux = 6 * 7"),
        session.tool("project_context", operation="read", relative_path="new.py"),
    )
    assert file.exists()
    assert last.count("flux = 6 * 7") == 2


def test_claude_code_reads_a_folder_that_was_added(session, tmp_path):
    if session.client.name != "claude-code":
        pytest.skip("only Claude Code has --add-dir")
    set_up(session)
    file = write_files(tmp_path, {"b.py": "flux = 6 * 7\n"}) / "b.py"
    session.model.script[:] = [session.tool("project_context", operation="read", path=str(file))]
    session.run(*session.client.command("hi"), "--add-dir", str(tmp_path))
    assert "flux = 6 * 7" in str(session.model.requests[-1])


def test_the_lean_list_is_short_and_claude_code_can_still_reach_the_rest(session):
    if session.client.name == "codex":
        pytest.skip("it lists no tools until the model searches")
    set_up(session)
    session.turn("hi")
    tools = [tool for tool in session.model.requests[0]["tools"] if not tool.get("defer_loading")]
    assert "task_pipeline" in str(tools)
    assert f"{session.client.prefix}list_projects" not in str(tools)
    offered = f"{session.client.prefix}list_projects" in str(session.model.requests[0])
    assert offered == (session.client.name == "claude-code")


def test_codex_sends_no_query_out_before_the_person_allows_it(session):
    if session.client.name != "codex":
        pytest.skip("the others ask by themselves")
    session.cli.env["CONTEXT7_API_URL"] = session.model.url
    set_up(session)
    docs = session.tool("guidance", operation="docs", identifier="react", query="hooks")
    assert "NETWORK_NOT_ALLOWED" in session.turn("hi", docs)[1]
    assert not session.model.fetched
    with open(f"{session.cli.env['AGENT_GUIDANCE_HOME']}/config/config.toml", "a") as config:
        config.write('\nclients.allow_network = ["guidance.docs"]\n')
    session.turn("hi", docs)
    assert session.model.fetched
