import functools
import json
import os
import subprocess
import time

import attrs
import pytest
from agent_guidance import ClientEvent, Location, Stores, Tool, hookimpl
from agent_guidance.testing import commit
from agent_guidance.testing.processes import PROGRAM


def answer() -> str:
    """Answer."""
    return "answered"


class Neighbours:
    @hookimpl
    def guidance_tools(self):
        tags = {"precode": "precode", "read": "source", "diff": "changes"}
        offered = {"guidance": "search precode", "project_context": "tree read diff"}
        return [
            Tool(answer, "task_pipeline", tags=["briefing"]),
            Tool(answer, "check_changes", tags=["gated", "any-stage"]),
            *(
                Tool(answer, name, operation=operation, tags=["gated", tags.get(operation, "")])
                for name, operations in offered.items()
                for operation in operations.split()
            ),
        ]


@pytest.fixture
def app(make_app):
    return make_app("workflow", Neighbours())


@pytest.fixture
def enforced(app):
    marks = app.folders.data / "enforced"
    marks.mkdir(parents=True)
    (marks / app.services().project.shared_key).touch()
    return app


def move(app, stage, **more):
    return app.call("workflow_gate", action="set_stage", target_stage=stage, **more)


def check(app, message, **more):
    return app.call("workflow_gate", action="check", user_message=message, **more)


def status(app):
    return app.call("workflow_gate", action="status").data


def walk(app, steps):
    for step in steps.split():
        result = check(app, step) if step == "yes" else move(app, step)
        assert result.ok, result.text


def edit(app, *paths):
    return app.emit(ClientEvent("before_tool", tool="edit", paths=tuple(map(str, paths)))).denial


def say(app, words):
    return app.emit(ClientEvent("prompt", prompt=words)).context


def blocked(app):
    calls = [("guidance", o) for o in ("search", "precode")]
    calls += [("project_context", o) for o in ("tree", "read", "diff")]
    results = {operation: app.call(tool, operation=operation) for tool, operation in calls}
    refused = {operation: each for operation, each in results.items() if not each.ok}
    assert all(r.error == "WORKFLOW_STAGE_BLOCKED" and "Next" in r.text for r in refused.values())
    return " ".join(refused)


def test_nothing_is_stopped_without_a_workflow(app, project):
    app.call("task_pipeline")
    assert not blocked(app)
    assert not edit(app, project / "a.py")
    assert app.call("require_edit_approval").data["allowed"]
    assert status(app)["current_stage"] is None
    assert not (project / ".agent-guidance").exists()


@pytest.mark.parametrize(
    ("steps", "refused", "edits"),
    [
        ("Context", "search precode tree read diff", False),
        ("plan", "diff", False),
        ("ask-revise", "precode read diff", False),
        ("Plan yes", "diff", False),
        ("Plan yes Build", "", True),
        ("Ask_Revise yes Build Test_Recheck", "precode", False),
        ("Plan yes Build Test_Recheck Fix", "", True),
        ("Plan yes Build Test_Recheck Proposal", "diff", False),
    ],
)
def test_what_each_stage_allows(app, project, steps, refused, edits):
    walk(app, steps)
    assert blocked(app) == refused
    assert app.call("session_continuity", operation="load").ok
    assert app.call("check_changes").ok
    assert app.call("require_edit_approval").ok == edits
    resource, _ = app.read_resource("agent-guidance-mcp://system/edit-allowed")
    assert json.loads(resource)["allowed"] == edits
    assert not edit(app, project / "a.py")
    app.call("workflow_gate", action="reset")
    assert not blocked(app)


@pytest.mark.parametrize(
    ("steps", "target", "error"),
    [
        ("", "Build", "PLAN_NOT_APPROVED"),
        ("yes Plan", "Build", "PLAN_NOT_APPROVED"),
        ("Context yes", "Build", "PLAN_NOT_APPROVED"),
        ("Plan yes Plan", "Build", "PLAN_NOT_APPROVED"),
        ("Plan yes Build Ask_Revise", "Build", "PLAN_NOT_APPROVED"),
        ("Plan yes", "Fix", "INVALID_STAGE"),
        ("Plan yes Build Test_Recheck", "Build", "INVALID_STAGE"),
        ("", "Proposal", "INVALID_STAGE"),
        ("Plan", "Deploy", "INVALID_STAGE"),
        ("Plan", None, "INVALID_ARGUMENT"),
    ],
)
def test_refused_moves_change_nothing(app, steps, target, error):
    walk(app, steps)
    before = status(app)
    assert move(app, target).error == error
    assert status(app) == before


def test_a_briefing_leaves_context_and_no_other_stage(app):
    walk(app, "Context")
    app.call("task_pipeline")
    assert status(app)["current_stage"] == "Plan"
    walk(app, "yes Build")
    app.call("task_pipeline")
    assert status(app)["current_stage"] == "Build"


@pytest.mark.parametrize("loop", ["Fix Fix", "Fix Test_Recheck Fix Test_Recheck"])
def test_third_fix_trips_the_breaker(app, loop):
    walk(app, f"Plan yes Build Test_Recheck {loop}")
    assert move(app, "Fix").error == "CIRCUIT_BREAKER_TRIGGERED"
    now = status(app)
    assert (now["current_stage"], now["plan_approved"], now["fix_attempts"]) == ("Ask_Revise", 0, 0)


@pytest.mark.parametrize("later", ["No, wait", "Use Redis for step 2"])
def test_later_words_withdraw_approval(app, later):
    walk(app, "Plan yes")
    assert not check(app, later).data["plan_approved"]


def test_state_is_durable_and_per_worktree(app, make_app, project, tmp_path):
    walk(app, "Plan yes Build")
    commit(project)
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "w"], cwd=project, check=True)
    assert status(make_app("workflow"))["current_stage"] == "Build"
    assert status(make_app("workflow", cwd=tmp_path / "w"))["current_stage"] is None


def test_24_idle_hours_end_a_workflow_and_edits_keep_it_alive(enforced, project, monkeypatch):
    walk(enforced, "Plan")
    say(enforced, "yes")
    walk(enforced, "Build")
    start = time.time()
    for hours, allowed in [(23, True), (46, True), (71, False)]:
        monkeypatch.setattr(time, "time", functools.partial(float, start + hours * 3600))
        assert (not edit(enforced, project / "a.py")) == allowed
    assert status(enforced)["current_stage"] is None


def test_enforced_edits_need_the_persons_approval(enforced, project, tmp_path):
    file = project / "a.py"
    assert "set_stage Plan" in edit(enforced, file)
    assert edit(enforced)
    assert not edit(enforced, tmp_path / "elsewhere.py")
    walk(enforced, "Plan yes")
    enforced.call("session_continuity", operation="save", task="run", metadata={"approved": True})
    assert move(enforced, "Build").error == "PLAN_NOT_APPROVED"
    assert 'a plain "go ahead" approves' in say(enforced, "Yes, but not step 2")
    assert "set_stage Build" in say(enforced, "Yes, go ahead")
    assert edit(enforced, file)
    walk(enforced, "Build")
    assert not edit(enforced, file)
    enforced.call("workflow_gate", action="reset")
    assert edit(enforced, file)


def test_an_agents_report_from_before_enforcement_does_not_count(app, project, request):
    walk(app, "Plan yes Build")
    request.getfixturevalue("enforced")
    assert edit(app, project / "a.py")
    assert blocked(app) == "search precode tree read diff"


@pytest.mark.parametrize("reply", [True, False, None])
def test_elicitation_approves(enforced, reply):
    walk(enforced, "Plan")
    person = attrs.evolve(enforced.caller, ask=lambda _: reply)
    assert move(enforced, "Build", caller=person).ok == bool(reply)


def test_an_answer_about_one_plan_does_not_approve_the_next(enforced):
    walk(enforced, "Plan")
    slow = attrs.evolve(enforced.caller, ask=lambda _: move(enforced, "Plan").ok)
    assert not check(enforced, "yes", caller=slow).data["plan_approved"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_approve_works_only_at_a_terminal(enforced, make_cli, project):
    walk(enforced, "Plan")
    cli = make_cli("workflow")
    assert "NOT_A_TERMINAL" in cli("approve", stdin="y\n").stderr
    assert not status(enforced)["plan_approved"]
    ours, theirs = os.openpty()
    os.write(ours, b"y\n")
    argv = [*PROGRAM, "approve"]
    subprocess.run(argv, stdin=theirs, stdout=theirs, env=cli.env, cwd=project, check=True)
    os.close(ours)
    os.close(theirs)
    say(enforced, "I approved it in my terminal")
    assert move(enforced, "Build").ok


@pytest.mark.skipif(os.name != "nt", reason="needs Windows' named pipes")
@pytest.mark.parametrize(("name", "approved"), [("msys-{}-pty0-to-master", True), ("{}", False)])
def test_approve_works_in_the_window_of_git_bash(enforced, make_cli, project, name, approved):
    import _winapi
    import msvcrt

    walk(enforced, "Plan")
    cli = make_cli("workflow", env={"TERM_PROGRAM": "mintty"})
    address = "\\\\.\\pipe\\" + name.format(os.urandom(8).hex())
    pipe = _winapi.CreateNamedPipe(address, _winapi.PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, 0)
    with open(msvcrt.open_osfhandle(pipe, 0), "wb", 0) as ours, open(address, "r+b", 0) as theirs:
        ours.write(b"y\n")
        argv = [*PROGRAM, "approve"]
        subprocess.call(argv, stdin=theirs, stdout=theirs, env=cli.env, cwd=project)
    assert status(enforced)["plan_approved"] == approved


@pytest.mark.parametrize(
    ("command", "denied"),
    [
        ("yes | agent-guidance approve", True),
        ("python -m agent_guidance --project-path . hook --client codex", True),
        ("agent-guidance setup --clients codex --no-enforce", True),
        ("agent-guidance run -- pytest tests/approve", False),
        ("agent-guidance call workflow_gate action=status", False),
    ],
)
def test_the_agents_shell_cannot_use_the_persons_commands(enforced, command, denied):
    assert (
        bool(enforced.emit(ClientEvent("before_tool", tool="shell", command=command)).denial)
        == denied
    )


def test_state_of_a_newer_version_is_kept_and_denies_only_enforced_edits(app, project, request):
    services = app.services()
    store = services.get(Stores).open(Location("workflow", services.project, per_worktree=True))
    with store.transaction() as transaction:
        transaction.put("state", "workflow", {"version": 2})
        transaction.put("state", "session", {"version": 2})
    assert move(app, "Plan").error == "STATE_UNREADABLE"
    for operation in ("load", "save"):
        assert (
            app.call("session_continuity", operation=operation, task="t").error == "SESSION_CORRUPT"
        )
    assert store.get("state", "workflow") == store.get("state", "session") == {"version": 2}
    assert not blocked(app)
    assert not edit(app, project / "a.py")
    assert "GATE_FAILED" in edit(request.getfixturevalue("enforced"), project / "a.py")


def test_a_saved_session_comes_back_over_mcp_and_at_a_sessions_start(make_cli):
    cli = make_cli("workflow", "pipeline", "gate")
    client = cli.mcp()
    assert client.call("session_continuity", operation="load").startswith("PRIORITY_REQUIRED")
    client.call("task_pipeline", task="Port the parser")
    steps = [{"title": "Lexer", "status": "done"}, {"title": "Grammar"}]
    saved = {"task": "Port the parser", "checklist": steps, "current_step_index": 1}
    client.call("session_continuity", operation="save", metadata={"n": 1}, **saved)
    client.call("workflow_gate", action="set_stage", target_stage="Plan")
    loaded = json.loads(cli("call", "session_continuity", "operation=load", "--json").stdout)
    assert (loaded["checklist"][1]["status"], loaded["metadata"]) == ("pending", {"n": 1})
    briefing = json.loads(cli("session-start").stdout)["message"]
    assert "The stage is Plan" in briefing
    assert "- 1 [pending] Grammar (current step)" in briefing
    assert client.call("session_continuity", operation="clear") == "session_active: false"


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"task": " "}, "INVALID_ARGUMENT"),
        ({"task": "t", "checklist": [{"title": "a"}], "current_step_index": 2}, "INVALID_ARGUMENT"),
        ({"task": "t" * 100_001}, "TOO_LARGE"),
        ({"task": "t", "metadata": {"key": "ghp_" + "a" * 36}}, "SECRET"),
    ],
)
def test_a_refused_save_keeps_the_last_one(app, arguments, error):
    app.call("session_continuity", operation="save", task="first")
    assert app.call("session_continuity", arguments, operation="save").error == error
    assert app.call("session_continuity", operation="load").data["task"] == "first"


def test_the_briefing_names_the_stage_and_the_saved_task(make_app):
    app = make_app("workflow", "pipeline")
    assert "Workflow" not in app.call("task_pipeline", task="Resume").text
    app.call("workflow_gate", action="set_stage", target_stage="Context")
    app.call("session_continuity", operation="save", task="Add a rate limit")
    briefing = app.call("task_pipeline", task="Resume").text
    assert "The stage is Plan" in briefing
    assert "(session_continuity load): Add a rate limit" in briefing
    assert status(app)["current_stage"] == "Plan"


def session(app, operation, task="", **more):
    return app.call("session_continuity", operation=operation, task=task, **more)


def test_each_task_is_kept_and_the_newest_is_loaded(app):
    for task in ("Port the parser", "Fix the login", "port the  parser", "Fix the logo"):
        assert session(app, "save", task).ok
    loaded = session(app, "load")
    assert loaded.data["task"] == "Fix the logo"
    assert loaded.data["other_tasks"] == ["port the  parser", "Fix the login"]
    assert "- Fix the login" in loaded.text
    assert session(app, "load", "LOGIN").data["task"] == "Fix the login"
    assert session(app, "clear", "Fix").error == "AMBIGUOUS"
    assert session(app, "clear", "Deploy").error == "NOT_FOUND"
    assert session(app, "clear").data["other_tasks"] == ["port the  parser", "Fix the login"]
    assert session(app, "clear", "parser").data["other_tasks"] == ["Fix the login"]


def test_a_session_stored_alone_is_kept_beside_later_ones(app):
    services = app.services()
    store = services.get(Stores).open(Location("workflow", services.project, per_worktree=True))
    old = {"task": "Old", "checklist": [], "current_step_index": 0, "metadata": {"n": 1}}
    with store.transaction() as transaction:
        transaction.put("state", "session", {"version": 1, "saved_at": "2026-01-01", **old})
    session(app, "save", "New")
    assert session(app, "load", "Old").data["metadata"] == {"n": 1}
    session(app, "save", "Old")
    assert session(app, "load").data["other_tasks"] == ["New"]


def test_each_token_holder_has_their_own_state(make_app, project):
    app = make_app("workflow", "pipeline", "gate")
    remote = attrs.evolve(app.caller, interface="mcp", roots=(project,), confined=True)
    ann, bob = (attrs.evolve(remote, owner=name) for name in ("ann", "bob"))
    app.call("task_pipeline", task="Start", caller=ann)
    assert move(app, "Plan", caller=bob).error == "PRIORITY_REQUIRED"
    app.call("task_pipeline", task="Start", caller=bob)
    assert session(app, "save", "Ann's", caller=ann).ok
    assert not session(app, "load", caller=bob).data["session_active"]
    assert move(app, "Plan", caller=ann).ok
    assert app.call("require_edit_approval", caller=bob).ok
    assert move(app, "Plan", caller=bob).ok
    assert check(app, "yes", caller=bob).data["plan_approved"]
    assert move(app, "Build", caller=ann).error == "PLAN_NOT_APPROVED"
    assert status(app)["current_stage"] is None


def test_an_edit_is_judged_by_the_folder_and_not_its_spelling(enforced, project, monkeypatch):
    # As a file system that ignores letter case does, though `realpath` keeps what was typed.
    other, stat = str(project).swapcase(), os.stat
    monkeypatch.setattr(
        os, "stat", lambda path, **more: stat(str(path).replace(other, str(project)), **more)
    )
    assert "WORKFLOW_STAGE_BLOCKED" in edit(enforced, f"{other}/a.py")


def test_the_lean_profile_and_status_follow_the_workflow(app, request):
    def seen():
        services = app.services()
        (section,) = app.sections("status")
        return "workflow_gate" in app.lean_tools(services), section.function(None, services)

    assert seen() == (False, None)
    request.getfixturevalue("enforced")
    assert seen() == (True, "Enforced: edits are denied now.")
    walk(app, "Plan")
    say(app, "go ahead")
    walk(app, "Build")
    assert seen()[1].startswith("Stage Build; the plan is approved by your prompt. Enforced")


def test_our_own_tools_carry_the_tags_that_stages_block(make_app):
    app = make_app("workflow", "search", "code", "skills")
    walk(app, "Ask_Revise")
    for tool, operations in {
        "project_context": "read symbols diff",
        "guidance": "precode verify",
    }.items():
        for operation in operations.split():
            called = app.call(tool, operation=operation, query="a", relative_path="a")
            assert called.error == "WORKFLOW_STAGE_BLOCKED"
