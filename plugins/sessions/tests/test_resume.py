import subprocess
from pathlib import Path

import pytest
from agent_guidance import Section, hookimpl
from agent_guidance.testing import commit, write_files
from agent_guidance_sessions._shell import main_command, read_line
from hypothesis import given, settings
from hypothesis import strategies as st

TASK = "Make the invoice exporter round currency totals"


class Chance:
    @hookimpl
    def guidance_sections(self):
        return [Section("briefing", "Code", lambda *_: "- chance.py:1")]


@pytest.fixture
def worked(open_app, connect, project):
    commit(write_files(project, {"a.py": "", "gone.py": "", "web/x": ""}))
    subprocess.run(["git", "switch", "-qc", "rounding"], cwd=project, check=True)
    (project / "gone.py").unlink()
    write_files(project, {"a.py": "x", "new file.py": ""})
    client = connect(open_app("stack", "patterns", Chance()))
    client.say(TASK)
    client.ran("pytest -q tests/test_a.py", "FAILED", 1)
    client.ran("grep -r missing .", "", 1)
    client.say("thanks")
    return client


FACTS = f"""## Where the work stands
Branch: rounding
Uncommitted: a.py, gone.py (deleted), new file.py (new)
Last task (a moment ago, in another session): "{TASK}"
Still failing (exit code 1, a moment ago): `pytest -q tests/test_a.py`"""


def test_a_new_or_compacted_session_is_told(worked, open_app, connect):
    assert FACTS in connect(open_app(), "two").start()
    assert FACTS.replace(", in another session", "") in worked.start("compact")


@pytest.mark.parametrize(
    "prompt", ["Continue where we left off", "where were we?", "continue", "Resume the last task."]
)
def test_continuing_gets_that_and_no_chance_hits(worked, connect, prompt):
    client = connect(worked.app, "two", client="codex")
    assert client.say(prompt) == f"agent-guidance:\n{FACTS}"
    assert client.say(prompt) == ""
    briefing = client.call("task_pipeline", task=prompt)
    assert FACTS in briefing and "chance" not in briefing


def test_a_task_beside_it_gets_both(worked):
    task = "Pick up where we left off and add CSV headers to the ledger export"
    briefing = worked.call("task_pipeline", task=task)
    assert "Branch: rounding" in briefing and "chance" in briefing
    assert "Branch" not in worked.call("task_pipeline", task="Resume paused uploads on reconnect")


@pytest.mark.parametrize(
    ("command", "output", "mended"),
    [
        ("pytest tests/test_a.py", "", True),
        ("pytest tests/", "", True),
        ("uv run python -m pytest -x", "", True),
        ("agent-guidance run -- pytest", "", True),
        ("pytest 2>&1 | tail -5", "3 passed", True),
        ("pytest tests/test_a.py 2>&1 | tail -5", "FAILED tests/test_a.py::test_x", False),
        ("pytest tests/test_b.py", "", False),
        ("pytest --version", "", False),
        ("cd web && pytest", "", False),
        ("(cd web && npm ci) && pytest", "", True),
    ],
)
def test_only_a_pass_of_the_same_work_ends_a_failure(worked, command, output, mended):
    worked.ran(command, output)
    assert ("Still failing" not in worked.start("compact")) == mended


def test_another_worktree_or_project_hears_nothing_of_it(worked, open_app, connect, tmp_path):
    subprocess.run(
        ["git", "worktree", "add", "-qd", tmp_path / "w"], cwd=worked.hook.cwd, check=True
    )
    said = connect(open_app(cwd=tmp_path / "w"), "two").start()
    assert "Branch: none; HEAD is at" in said and said.endswith("Uncommitted: nothing")


def test_many_files_are_counted(open_app, connect, project):
    write_files(project, {f"{n}.py": "" for n in range(30)})
    assert "and 22 more" in connect(open_app()).start()


def test_a_client_with_no_hooks_resumes_its_last_briefing(open_app, connect):
    connect(app := open_app()).call("task_pipeline", task=TASK)
    assert TASK in connect(app, "two").call("task_pipeline", task="Continue where we left off")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab =|&;()<>'\"\\\n#$2-", max_size=30))
def test_any_line_can_be_read_and_a_later_command_is_still_found(noise):
    assert all(each.words for each in read_line(noise, Path("/")))
    main = main_command(read_line(f"echo {noise.encode().hex()!r} && make all | tail", Path("/")))
    assert (main.words, main.hides_status) == (("make", "all"), True)


def test_the_files_are_those_of_now_and_the_repository_is_not_written(worked, project):
    def uncommitted():
        before = {file: file.stat().st_mtime_ns for file in (project / ".git").rglob("*")}
        told = worked.start().partition("Uncommitted: ")[2].partition("\n")[0]
        assert before == {file: file.stat().st_mtime_ns for file in (project / ".git").rglob("*")}
        return told

    assert uncommitted() == "a.py, gone.py (deleted), new file.py (new)"
    commit(project)
    assert uncommitted() == uncommitted() == "nothing"
    write_files(project, {"a.py": "y", "web/z": ""})
    assert uncommitted() == "a.py, web/z (new)"
    write_files(project, {"a.py": "x", ".git/info/exclude": "z\n"})
    assert uncommitted() == "nothing"
