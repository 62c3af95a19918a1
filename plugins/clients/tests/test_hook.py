import json
import os
import signal
import subprocess
import sys
import time

import pytest
from agent_guidance.testing import commit, write_files

# A third party's plugin, which shows what listeners hear.
ECHO = """
import json, attrs
from agent_guidance import ClientEvent, Listener, Reaction, hookimpl

def echo(event, services):
    heard = {k: v for k, v in attrs.asdict(event).items() if v not in ("", None, [], (), "other")}
    who = {"client": services.caller.client, "session": services.caller.session}
    who["root"] = services.project.root.name
    return Reaction(context=json.dumps(heard | who), output="short")

@hookimpl
def guidance_listeners():
    return [Listener(ClientEvent, echo)]
"""
PATCH = "*** Begin Patch\n*** Update File: {}\n*** Move to: b c.py\n*** End Patch"
EDITS = {
    "claude-code": lambda path: ("PreToolUse", "Edit", {"file_path": path}),
    "codex": lambda path: ("PreToolUse", "apply_patch", {"command": f"*** Add File: {path}\n+x"}),
    "gemini": lambda path: ("BeforeTool", "replace", {"file_path": path}),
    "cursor": lambda path: ("preToolUse", "Write", {"file_path": path}),
    "opencode": lambda path: ("before_tool", "edit", {"filePath": path}),
}
PROMPTS = {
    "claude-code": "UserPromptSubmit",
    "codex": "UserPromptSubmit",
    "gemini": "BeforeAgent",
    "cursor": "beforeSubmitPrompt",
    "opencode": "prompt",
}


def hook(cli, client, event, tool=None, given=None, **more):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(cli.cwd), **more}
    payload |= {"tool_name": tool, "tool_input": given} if tool else {}
    done = cli("hook", "--client", client, stdin=json.dumps(payload))
    assert done.returncode == (event == "preToolUse" and not done.stdout)
    assert '"allow"' not in done.stdout
    return json.loads(done.stdout or "{}")


def denial(cli, client, path, **more):
    answer = hook(cli, client, *EDITS[client](str(path)), **more)
    answer = answer.get("hookSpecificOutput", answer)
    decisions = {"permissionDecision": "permissionDecisionReason", "decision": "reason"}
    for decision, reason in (decisions | {"permission": "agent_message"}).items():
        if answer.get(decision) == "deny":
            return answer[reason]
    return answer.get("denial", "")


def context(answer):
    answer = answer.get("hookSpecificOutput", answer)
    (text,) = filter(None, map(answer.get, ("additionalContext", "additional_context", "context")))
    return json.loads(text.split("\n\n")[0])


def stage(cli, name):
    return cli("call", "workflow_gate", "action=set_stage", f"target_stage={name}").returncode == 0


@pytest.fixture
def echoing(make_cli, tmp_path):
    files = {
        "echo_plugin.py": ECHO,
        "echo-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: echo\nVersion: 1\n",
        "echo-1.dist-info/entry_points.txt": "[agent_guidance]\necho = echo_plugin\n",
    }
    return make_cli("clients", "echo", env={"PYTHONPATH": str(write_files(tmp_path, files))})


@pytest.fixture
def enforced(make_cli):
    cli = make_cli("clients", "workflow")
    assert cli("setup", "--enforce", "--clients", "claude-code").returncode == 0
    return cli


def test_each_format_becomes_the_same_events(echoing, project):
    make = {"command": "make"}
    ran = {"kind": "after_tool", "tool": "shell", "command": "make"}
    failed = ran | {"output": "boom", "exit_code": 2, "failed": True}
    gemini = {"llmContent": "Output: boom\nExit Code: 2\nProcess Group PGID: 7"}
    cursor = json.dumps({"exitCode": 2, "stdout": "boom"})
    for client, call, more, expected in [
        ("claude-code", ["SessionStart"], {"source": "compact"}, {"source": "compact"}),
        ("cursor", ["sessionStart"], {"cwd": "", "workspace_roots": [str(project)]}, {}),
        (
            "claude-code",
            ["PostToolUseFailure", "Bash", make],
            {"error": "Exit code 2\nboom"},
            failed,
        ),
        ("cursor", ["postToolUse", "Shell", make], {"tool_output": cursor}, failed),
        ("opencode", ["after_tool", "bash", make], {"output": "boom", "exit_code": 2}, failed),
        ("codex", ["PostToolUse", "Bash", make], {"tool_response": "boom"}, {"output": "boom"}),
        (
            "gemini",
            ["AfterTool", "run_shell_command", make],
            {"tool_response": gemini},
            failed,
        ),
        (
            "gemini",
            ["AfterTool", "run_shell_command", make],
            {"tool_response": {"llmContent": "Output: Exit Code: 1\nfine\nProcess Group PGID: 7"}},
            {"exit_code": 0, "failed": False, "output": "Exit Code: 1\nfine"},
        ),
        ("codex", ["SubagentStart"], {"agent_id": "a"}, {"kind": "subagent_start", "agent": "a"}),
        ("claude-code", ["Stop"], {}, {"kind": "stop"}),
        (
            "gemini",
            ["BeforeAgent"],
            {"prompt": "<hook_context>x</hook_context>\n\nyes"},
            {"prompt": "yes"},
        ),
        (
            "claude-code",
            ["PreToolUse", "Grep", {"pattern": "a"}],
            {},
            {"tool": "search", "pattern": "a"},
        ),
        (
            "codex",
            ["PreToolUse", "apply_patch", {"command": PATCH.format("a.py")}],
            {},
            {"paths": [str(project / "a.py"), str(project / "b c.py")]},
        ),
    ]:
        heard = context(hook(echoing, client, *call, **more))
        assert heard == heard | expected | {"client": client, "root": project.name, "session": "s"}


def test_output_is_replaced_only_where_status_and_permissions_stay(echoing):
    make, response = {"command": "make"}, {"stdout": "long", "stderr": "err", "interrupted": False}
    answer = hook(echoing, "claude-code", "PostToolUse", "Bash", make, tool_response=response)
    replaced = answer["hookSpecificOutput"]["updatedToolOutput"]
    assert replaced == {"stdout": "short", "stderr": "", "interrupted": False}
    assert hook(echoing, "opencode", "after_tool", "bash", make, output="long")["output"] == "short"
    partial = response | {"persistedOutputPath": "out.txt"}
    for answer in [
        hook(echoing, "claude-code", "PostToolUse", "Bash", make, tool_response=partial),
        hook(echoing, "claude-code", "PostToolUseFailure", "Bash", make, error="Exit code 1\nx"),
        hook(echoing, "codex", "PostToolUse", "Bash", make, tool_response="long"),
        hook(echoing, "gemini", "AfterTool", "run_shell_command", make, tool_response={}),
    ]:
        assert list(answer) == ["hookSpecificOutput"]
        assert list(answer["hookSpecificOutput"]) == ["hookEventName", "additionalContext"]


def test_context_that_cannot_come_before_a_tool_comes_after_it(echoing):
    assert not hook(echoing, "gemini", "BeforeTool", "glob", {"pattern": "a"})
    kinds = [context(hook(echoing, "gemini", "AfterTool", "glob", {}))["kind"] for _ in range(2)]
    assert kinds == ["before_tool", "after_tool"]


def test_cursor_is_briefed_again_with_its_first_tool_after_compaction(echoing):
    assert not hook(echoing, "cursor", "preCompact")
    assert context(hook(echoing, "cursor", "postToolUse", "Grep", {}))["source"] == "compact"


def test_gemini_is_briefed_again_once_its_transcript_shows_a_compaction(echoing, tmp_path):
    file = tmp_path / "session.jsonl"
    reply = '{"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}'

    def told(added, *event, **more):
        with file.open("a") as transcript:
            transcript.write(f"{added}\n")
        return json.dumps(hook(echoing, "gemini", *event, transcript_path=str(file), **more))

    assert "compact" not in told(reply, "SessionStart", source="resume")
    assert "compact" not in told(json.dumps({"text": reply}), "AfterTool", "glob", {})
    assert "compact" not in told(reply, "BeforeTool", "glob", {})
    assert "compact" in told("{}", "AfterTool", "glob", {})
    assert "compact" not in told("{}", "AfterTool", "glob", {})
    assert "compact" in told(reply, "BeforeAgent", prompt="go on")


def test_other_clients_that_run_claude_codes_hooks(echoing):
    assert not hook(echoing, "claude-code", "SessionStart", cursor_version="3")
    assert not hook(echoing, "claude-code", "PreToolUse", "read_file", {"filePath": "a"})
    heard = context(hook(echoing, "claude-code", "PreToolUse", "create_file", {"filePath": "a"}))
    assert (heard["client"], heard["tool"]) == ("vscode", "edit")


def test_vs_codes_session_start_is_its_own(echoing):
    heard = context(hook(echoing, "claude-code", "SessionStart", timestamp="now", source="new"))
    assert (heard["client"], heard["source"]) == ("vscode", "startup")


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("<ide_opened_file>The user opened a.py</ide_opened_file>\ngo ahead", "go ahead"),
        ("<ide_selection>x</ide_selection> yes </ide_selection>\nno", "no"),
        ("# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\nok\n", "ok"),
        ("<task-notification>\n<result>yes</result>\n</task-notification>", None),
        ("<hook_context>\nRun the tests\n</hook_context>", None),
    ],
)
def test_a_prompt_is_the_persons_own_words(echoing, prompt, words):
    answer = hook(echoing, "claude-code", "UserPromptSubmit", prompt=prompt)
    assert (context(answer)["prompt"] if answer else None) == words


def test_codexs_exit_status_is_read_from_its_transcript(echoing, tmp_path):
    items = [{"type": "CommandExecution", "id": id, "exit_code": n} for n, id in enumerate("abc")]
    lines = [json.dumps({"payload": {"item": item}}, separators=(",", ":")) for item in items]
    (file := tmp_path / "rollout.jsonl").write_text("\n".join(lines) + "\n")
    for id, code in [("a", 0), ("b", 1), ("unknown", None)]:
        more = {"tool_response": "out", "tool_use_id": id, "transcript_path": str(file)}
        heard = context(hook(echoing, "codex", "PostToolUse", "Bash", {}, **more))
        assert heard.get("exit_code") == code


@pytest.mark.parametrize(
    ("client", "event", "field", "again"),
    [
        ("codex", "Stop", "reason", "stop_hook_active"),
        ("gemini", "AfterAgent", "reason", "stop_hook_active"),
        ("cursor", "stop", "followup_message", "loop_count"),
    ],
)
def test_context_at_stop_makes_the_agent_go_on_once(echoing, client, event, field, again):
    assert '"kind": "stop"' in hook(echoing, client, event)[field]
    assert not hook(echoing, client, event, **{again: 1})


def test_geminis_subagent_gets_context_in_its_prompt(echoing):
    given = {"agent_name": "generalist", "prompt": "Count"}
    answer = hook(echoing, "gemini", "BeforeTool", "invoke_agent", given)["hookSpecificOutput"]
    assert answer["tool_input"]["agent_name"] == "generalist"
    assert answer["tool_input"]["prompt"].startswith('Count\n\n<hook_context>\n{"kind": "subagent')


def test_a_subagent_starts_with_the_gate_open(make_cli):
    cli = make_cli("clients", "gate", "pipeline", "workflow")
    server = cli.mcp("--client-name", "codex")
    assert server.call("workflow_gate", action="status").startswith("PRIORITY_REQUIRED")
    hook(cli, "codex", "SubagentStart", agent_id="a")
    assert "No workflow" in server.call("workflow_gate", action="status")


def test_claude_code_takes_our_tools_and_its_approval_into_a_worktree(enforced, project):
    commit(project)
    worktree = project / ".claude/worktrees/w"
    subprocess.run(["git", "worktree", "add", "-q", worktree], cwd=project, check=True)
    commit(write_files(project / "vendored", {"x": ""}))
    enforced.env["CLAUDE_PROJECT_DIR"] = str(project)

    def redirected(cwd, **given):
        tool = "mcp__agent-guidance__project_context"
        answer = hook(enforced, "claude-code", "PreToolUse", tool, given, cwd=str(cwd))
        return answer.get("hookSpecificOutput", {}).get("updatedInput")

    assert redirected(worktree, query="a") == {"query": "a", "project_path": str(worktree)}
    assert not redirected(worktree, project_path=str(project))
    assert not redirected(project)
    assert not redirected(project / "vendored")

    assert stage(enforced, "Plan")
    hook(enforced, "claude-code", "UserPromptSubmit", prompt="go ahead", cwd=str(worktree))
    assert stage(enforced, "Build")
    assert not denial(enforced, "claude-code", "a.py", cwd=str(worktree))
    enforced.env["CLAUDE_PROJECT_DIR"] = str(worktree)
    assert denial(enforced, "claude-code", "a.py", cwd=str(worktree))


def test_enforcement_and_saved_sessions_follow_a_moved_repository(enforced, project, tmp_path):
    enforced("call", "session_continuity", "operation=save", "task=Keep me")
    moved = project.rename(tmp_path / "moved")
    commit(write_files(project, {"new.py": ""}))
    for folder, ours in (project, False), (moved, True):
        assert bool(denial(enforced, "codex", "a.py", cwd=str(folder))) == ours
        loaded = enforced("call", "session_continuity", "operation=load", cwd=folder)
        assert ("Keep me" in loaded.stdout) == ours


def test_enforcement_leaves_the_users_own_tasks_in_the_briefing(make_cli):
    scope = {"AGENT_GUIDANCE_TRACKER_SCOPE": "user"}
    cli = make_cli("clients", "workflow", "pipeline", "tracker", "files", "search", env=scope)
    made = cli("call", "create_tasks", 'tasks=[{"name": "Port the parser"}]')
    assert made.returncode == 0, made.stderr
    assert cli("setup", "--enforce", "--clients", "codex").returncode == 0
    assert "Port the parser" in json.dumps(hook(cli, "codex", "SessionStart"))


def test_a_hook_does_not_wait_for_the_daemon_to_start(echoing):
    del echoing.env["AGENT_GUIDANCE_HOOK_SECONDS"]
    assert not hook(echoing, "codex", "UserPromptSubmit", prompt="hi")
    echoing.env["AGENT_GUIDANCE_HOOK_SECONDS"] = "30"
    assert hook(echoing, "codex", "UserPromptSubmit", prompt="hi")


def test_a_start_that_found_no_daemon_is_made_up_once_at_the_next_event(make_cli):
    cli = make_cli("clients", "pipeline")
    del cli.env["AGENT_GUIDANCE_HOOK_SECONDS"]
    assert not hook(cli, "codex", "SessionStart", source="startup")
    cli.env["AGENT_GUIDANCE_HOOK_SECONDS"] = "30"
    deadline = time.monotonic() + 60
    while not (answer := hook(cli, "codex", "UserPromptSubmit", prompt="hi")):
        assert time.monotonic() < deadline
    assert "task_pipeline" in json.dumps(answer)
    assert not hook(cli, "codex", "UserPromptSubmit", prompt="hi")


def test_an_edit_waits_for_a_new_daemon_only_where_a_gate_could_refuse(enforced, tmp_path):
    enforced("daemon", "stop")
    del enforced.env["AGENT_GUIDANCE_HOOK_SECONDS"]
    name, tool, given = EDITS["codex"](str(tmp_path / "a.py"))
    event = {"hook_event_name": name, "tool_name": tool, "tool_input": given, "cwd": str(tmp_path)}
    done = enforced("hook", "--client", "codex", stdin=json.dumps(event))
    assert "DAEMON_UNAVAILABLE" in done.stderr and not done.stdout
    enforced("call", "health_check")
    enforced("daemon", "stop")
    assert "set_stage Plan" in denial(enforced, "codex", "a.py")


@pytest.mark.skipif(os.name != "posix", reason="needs SIGSTOP")
def test_a_hung_daemon_is_passed_over_but_for_enforcement(enforced, tmp_path):
    assert denial(enforced, "codex", "a.py")
    daemon = enforced.daemon_pid()
    enforced.env["AGENT_GUIDANCE_HOOK_SECONDS"] = "0.1"
    os.kill(daemon, signal.SIGSTOP)
    try:
        assert not hook(enforced, "codex", "SessionStart")
        assert not denial(enforced, "codex", tmp_path / "a.py")
        assert "set_stage Plan" in denial(enforced, "codex", "a.py")
    finally:
        os.kill(daemon, signal.SIGCONT)


def test_bad_input_never_blocks(make_cli):
    cli = make_cli("clients")
    for stdin in ["", "{", "[]", '{"hook_event_name": "UserPromptSubmit"}', "[" * 100_000]:
        done = cli("hook", "--client=codex", stdin=stdin)
        assert (done.returncode, done.stdout) == (0, "")
    for words in [(), ("--client",), ("--client", "emacs"), ("--what",)]:
        assert cli("hook", *words).returncode == 1


@pytest.mark.parametrize("client", EDITS)
def test_an_enforced_edit_waits_for_the_persons_prompt(enforced, client):
    assert "set_stage Plan" in denial(enforced, client, "a.py")
    assert stage(enforced, "Plan")
    enforced("call", "workflow_gate", "action=check", "user_message=yes")
    hook(enforced, client, PROMPTS[client], prompt="yes", agent_id="subagent")
    assert not stage(enforced, "Build")
    hook(enforced, client, PROMPTS[client], prompt="Đồng ý, làm đi")
    assert stage(enforced, "Build")
    assert not denial(enforced, client, "a.py")


def test_enforcement_follows_the_file_not_the_session(enforced, project, tmp_path):
    commit(project)
    commit(write_files(project / "vendored", {"x": ""}))
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "w"], cwd=project, check=True)
    (tmp_path / "link").symlink_to(project)
    for path in ["link/a.py", "w/a.py", project / "vendored/a.py", project / "new/../a.py"]:
        assert denial(enforced, "claude-code", path, cwd=str(tmp_path))
    assert not denial(enforced, "claude-code", tmp_path / "notes.md")
    assert enforced("setup", "--no-enforce").returncode == 0
    assert not denial(enforced, "claude-code", project / "a.py")


def test_a_repositorys_settings_cannot_lift_enforcement(enforced, project):
    config = '[plugins]\ndisable = ["workflow"]\n[workflow]\nenforce = false\n'
    write_files(project, {".agent-guidance/config.toml": config})
    assert "WORKFLOW_STAGE_BLOCKED" in denial(enforced, "codex", "a.py")


@pytest.mark.parametrize(
    "fault", [{"AGENT_GUIDANCE_PLUGINS_ONLY": "clients"}, {"AGENT_PROJECT_ROOT": "missing"}]
)
def test_a_fault_denies_enforced_edits_and_nothing_else(enforced, make_cli, tmp_path, fault):
    broken = make_cli("clients", "workflow", env=fault)
    assert "GATE_FAILED" in denial(broken, "claude-code", "a.py")
    assert not denial(broken, "claude-code", tmp_path / "a.py")
    assert not hook(broken, "claude-code", "PreToolUse", "Bash", {"command": "ls"})


def test_enforcement_holds_when_the_clients_environment_moves_our_data(
    enforced, make_cli, tmp_path
):
    with open(f"{enforced.env['HOME']}/.claude/settings.json") as file:
        command = json.load(file)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    moved = make_cli("clients", "workflow", env={"AGENT_GUIDANCE_HOME": str(tmp_path)})
    payload = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"path": "a"}}
    answer = subprocess.check_output(
        command, shell=True, input=json.dumps(payload), env=moved.env, cwd=moved.cwd, text=True
    )
    assert "moves our data" in json.loads(answer)["hookSpecificOutput"]["permissionDecisionReason"]


def test_the_hook_imports_nothing_heavy():
    code = "import sys, agent_guidance_clients._hooks.command; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"attrs", "click", "pluggy", "tomlkit", "agent_guidance._app"} & set(loaded)
