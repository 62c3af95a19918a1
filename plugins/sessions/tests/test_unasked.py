import threading

import pytest
from agent_guidance import Section, hookimpl
from agent_guidance.testing import commit, write_files

TASK = "Make the invoice exporter round currency totals"


class Knows:
    """Is sure of a place for every prompt, and has a rule for every file."""

    def __init__(self, hits=1, release=None):
        self.hits, self.release = hits, release

    @hookimpl
    def guidance_sections(self):
        def code(request, _services):
            if self.release:
                self.release.wait()
            name = request.task.split()[-1]
            return "\n".join(f"- src/{name}.py:{n} def {name}(row)" for n in range(self.hits))

        def rules(request, _services):
            return "\n".join(
                ["- AGENTS.md:1 all", *(f"- {p}.md" for p in request.options["paths"])]
            )

        return [
            Section("prompt", "Code", code),
            Section("briefing", "Code", code),
            Section("edit", "Rules", rules),
            Section("prompt", "Broken", lambda *_: 1 / 0),
        ]


def test_a_task_is_briefed_once_and_again_after_a_compaction(open_app, connect):
    client = connect(app := open_app(Knows()))
    assert client.say(TASK) == "agent-guidance:\n## Code\n- src/totals.py:0 def totals(row)"
    assert client.say(TASK) == ""
    assert "src/dates.py" in client.say("Parse ISO weeks in the importer's dates")
    assert connect(app, "two").say(TASK)
    assert connect(open_app(Knows())).say(TASK) == ""  # A new daemon knows it too.
    client.start("compact")
    assert client.say(TASK)


def test_what_the_agent_asked_for_is_not_said_again(open_app, connect):
    client = connect(open_app(Knows()))
    client.say("hi")
    client.call("task_pipeline", task="totals")
    assert client.say(TASK) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "yes",
        "Thanks, looks good!",
        "run the tests and commit",
        "continue",
        "/review 12",
        "No, round half to even in the exporter",
        "Do the same for the receipt printer module",
        "why did you rename `format_total`?",
        "Move it into the currency helpers package",
    ],
)
def test_talk_gets_nothing_and_leaves_the_task(open_app, connect, prompt):
    client = connect(open_app(Knows()))
    client.say(TASK)
    assert client.say(prompt) == ""
    assert TASK in client.emit("subagent_start", agent="a")


def test_a_long_briefing_is_cut_with_a_count(open_app, connect):
    said = connect(open_app(Knows(hits=100))).say(TASK)
    assert len(said.encode()) <= 1_100
    assert f"has {100 - said.count('- src/')} more hits" in said


def test_a_slow_section_is_not_waited_for_or_named(open_app, connect):
    release = threading.Event()
    try:
        assert connect(open_app(Knows(release=release), seconds=0.05)).say(TASK) == ""
    finally:
        release.set()


def test_each_agent_hears_of_a_files_rules_once(open_app, connect, tmp_path):
    client = connect(open_app(Knows()))
    assert client.write("src/a.py", "") == (
        "agent-guidance: tied to src/a.py:\n## Rules\n- AGENTS.md:1 all\n- src/a.py.md"
    )
    assert client.write("src/a.py", "x") == ""
    assert client.write("b.py", "").endswith("## Rules\n- b.py.md")
    assert "AGENTS.md" in client.write("b.py", "", agent="helper")
    assert client.write(tmp_path / "outside.py", "") == ""


def test_real_rules_and_memories_are_named_and_not_quoted(open_app, connect, project):
    files = {"pay/cart.py": "def total(): ...\n", "pay/AGENTS.md": "Never round in `cart.py`.\n"}
    commit(write_files(project, files))
    client = connect(open_app("stack", "files", "memory", "rules"))
    client.call("create_memory", title="Cents", content="pay/cart.py counts in whole cents")
    said = client.write("pay/cart.py", "")
    assert "pay/AGENTS.md:1" in said and "Cents" in said
    assert "Never round" not in said and "whole cents" not in said


def test_a_subagent_hears_only_its_own_sessions_task(open_app, connect):
    connect(app := open_app()).say(TASK)
    assert connect(app, "two").emit("subagent_start", agent="a") == ""


def test_each_part_has_a_switch_that_a_repository_cannot_set(open_app, connect, project):
    client = connect(open_app(Knows(), brief=False, subagents=False, edits=False, resume=False))
    assert client.say(TASK) + client.emit("subagent_start") + client.write("a.py", "") == ""
    assert "Branch" not in client.start()
    app = open_app(Knows())
    write_files(app.folders.config, {"config.toml": "sessions.brief = false"})
    write_files(project, {".agent-guidance/config.toml": "sessions.brief = true"})
    assert connect(app, "two").say(TASK) == ""
