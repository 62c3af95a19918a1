"""What hooks do with no call from the agent, in each real client."""

import json
import os
import shutil
import signal

import pytest
from agent_guidance.testing import commit, write_files

TASK = "Make round_invoice_total in billing/invoice.py round half up"
FILES = {
    "billing/invoice.py": "def round_invoice_total(cents, rate):\n    return round(cents * rate)\n",
    "docs/AGENTS.md": "Write British English in this folder.\n",
    "shipping/label.py": "def print_label(address):\n    return address.upper()\n",
    ".gitignore": "var/\n",
}


def set_up(session):
    session.cli.env["AGENT_GUIDANCE_SESSIONS_SECONDS"] = "20"
    session.cli.env["AGENT_GUIDANCE_PIPELINE_SECONDS"] = "20"
    commit(write_files(session.cli.cwd, FILES))
    session.cli("setup", "--clients", session.client.name).check_returncode()
    session.cli("index").check_returncode()


def recorded(session):
    """Give the entries of each session, the latest first."""
    listed = json.loads(session.cli("sessions", "list", "--json").stdout)
    shown = (session.cli("sessions", "show", str(each["id"]), "--json") for each in listed)
    return [json.loads(each.stdout) for each in shown]


def test_a_task_is_briefed_a_fix_is_learned_and_the_work_resumes(session):
    set_up(session)
    client, project = session.client, session.cli.cwd
    start, mend = client.shell("touch var/app.pid"), client.shell("mkdir var")
    first, *_, last = session.turn(
        TASK,
        session.tool("task_pipeline", task="rounding"),
        start,
        mend,
        start,
        client.write(project / "docs/tax.md", "RATE = 2"),
        client.shell("sh -c 'exit 4'"),
    )
    assert "billing/invoice.py:1 def round_invoice_total(cents, rate)" in first
    assert "tied to docs/tax.md" in last and "docs/AGENTS.md:1" in last
    [entries] = recorded(session)
    assert {
        ("briefing", "prompt"),
        ("briefing", "task_pipeline"),
        ("fix_learned", "after_tool"),
    } <= {(each["kind"], each["via"]) for each in entries}

    shutil.rmtree(project / "var")
    resume = session.tool("task_pipeline", task="Continue where we left off")
    first, asked, failed, *_ = session.turn(
        "Continue where we left off", resume, start, mend, start
    )
    for fact in ("Branch: main", "docs/tax.md (new)", TASK, "exit 4"):
        assert first.count(fact) == 2, fact  # At the session's start, and with the prompt.
        assert asked.count(fact) > 2, fact
    assert "code that best matches this request" not in first
    assert "observed" in failed and "mkdir var" in failed
    assert "55% (1/1)" in session.cli("patterns", "list").stdout
    assert len(recorded(session)) == 2


def test_a_subagent_hears_the_task(session):
    set_up(session)
    # The model knows the main agent by the last word, which is past what a subagent is told.
    session.turn(f"{TASK}. " * 6 + "Delegate", *session.client.delegate())
    assert "your work is part of a session whose task is" in str(session.model.subagent_requests[0])


def test_what_an_edit_broke_is_said_at_stop_and_recorded(session):
    if session.client.name == "opencode":
        pytest.skip("when headless, it exits without waiting for the hook")
    write_files(session.cli.cwd, {"main.py": "from shipping.label import print_label\n"})
    set_up(session)
    rename = session.client.shell("sed -i s/print_label/make_label/ shipping/label.py")
    requests = session.turn("hi", rename)
    assert len(requests) == 3
    assert "broken" in requests[2] and "main.py:1" in requests[2]
    [entries] = recorded(session)
    assert ["main.py:1" in each["text"] for each in entries if each["kind"] == "check"] == [True]


def test_a_daemon_that_hangs_adds_nothing_and_holds_nobody_up(session):
    set_up(session)
    del session.cli.env["AGENT_GUIDANCE_HOOK_SECONDS"]
    daemon, client, answer = session.cli.daemon_pid(), session.client, session.model.events
    file = session.cli.cwd / "docs/tax.md"

    def events(request):
        # The daemon hangs from the first step to the last. The client needs it to start and to end.
        if request.get("tools"):
            os.kill(daemon, signal.SIGSTOP if session.model.script else signal.SIGCONT)
        return answer(request)

    session.model.events = events
    try:
        *_, last = session.turn(
            "hi", client.shell("touch var/app.pid"), client.write(file, "RATE = 2")
        )
    finally:
        os.kill(daemon, signal.SIGCONT)
    assert file.exists() and "No such file" in last
    assert "tied to" not in last
