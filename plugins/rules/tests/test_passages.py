import pytest
from agent_guidance.testing import commit, write_files

AGENTS = """\
# Shop

Prices are integers of cents. Never round an invoice total with floats.

## Releases

- Tag a release only from the main branch.
- Write the release notes by hand.

## agent-guidance

- Round an invoice total with our tools.
"""
RULE = "Every adapter takes its client as an argument.\n"


def places(passages):
    return [f"{each.path}:{each.line}" for each in passages]


def test_a_briefing_quotes_what_bears_on_the_task_and_nothing_else(app, project):
    write_files(project, {"AGENTS.md": AGENTS})
    said = app.call("task_pipeline", task="Fix the rounding of invoice totals").text
    quoted = "## Rules\n- AGENTS.md:3 Shop\n  > Prices are integers of cents. Never round"
    assert quoted in said
    rules = said.partition("## Rules")[2]
    assert "release" not in rules and "our tools" not in rules
    assert "## Rules" not in app.call("task_pipeline", task="Add a dark theme").text


def test_rules_follow_the_files_where_the_task_will_land(app, project):
    files = {
        "api/AGENTS.md": "Handlers never touch the database directly.\n",
        "web/AGENTS.md": "To cancel a subscription, use the shared dialog.\n",
        "api/plans.py": "def cancel_subscription(plan):\n    return plan\n",
    }
    write_files(project, files)
    said = app.call("task_pipeline", task="cancel_subscription ignores the plan", timeout=60).text
    assert "- api/AGENTS.md:1\n  > Handlers never" in said
    assert "shared dialog" not in said


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff\n" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("path", "front_matter"),
    [
        (".cursor/rules/a.mdc", "description: Adapters: how\nglobs: *.go,adapters/**/*.py"),
        (".cursor/rules/a.mdc", "globs: ['adapters/*.{py,pyi}']\nalwaysApply: false"),
        (".github/instructions/a.instructions.md", 'applyTo: "docs/**, adapters/**"'),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: adapters/*.py"),
        (".clinerules/a.md", "paths:\n  - adapters/**"),
        (".claude/rules/a.md", "paths:\n  - adapters/"),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: 'adapters/**/*'"),
    ],
)
def test_each_client_s_globs(rules, path, front_matter, save):
    text = save(f"---\n{front_matter}\n---\n{RULE}")
    found = rules({path: text})
    assert places(found.passages("", ["adapters/sms.py"])) == [f"{path}:{text.count(chr(10))}"]
    assert found.passages("An adapter's client as an argument", ["shop/cart.py"]) == []


@pytest.mark.parametrize(
    ("files", "client", "expected"),
    [
        ({}, "codex", []),
        ({}, "gemini", ["AGENTS.md:3"]),
        ({}, "claude-code", []),
        ({"CLAUDE.md": "Be brief in replies."}, "claude-code", ["AGENTS.md:3"]),
        ({"CLAUDE.md": "@AGENTS.md"}, "claude-code", []),
        ({"CLAUDE.md": AGENTS}, "claude-code", []),
        ({"CLAUDE.md": AGENTS}, "", ["AGENTS.md:3"]),
    ],
)
def test_what_a_client_has_loaded_is_left_out(rules, files, client, expected):
    found = rules({"AGENTS.md": AGENTS, **files}, client)
    assert places(found.passages("Round invoice totals", [])) == expected
    assert found.unread_files() == ["AGENTS.md"] * len(expected)


def test_contributing_and_decisions_are_read_and_secrets_are_not_shown(rules):
    found = rules(
        {
            "docs/Contributing.rst": "Changes\n=======\n\nKeep ``cart.py`` free of SQL, please.\n",
            "docs/adr/0003-queue.md": "# Queue\n\nMail retries use redis://q:Xk29fjq7Lm@cache.\n",
        }
    )
    assert places(found.passages("", ["shop/cart.py"])) == ["docs/Contributing.rst:4"]
    (decision,) = found.passages("Add mail retries to the queue", [])
    assert "redis://q:[redacted:" in decision.text


def test_a_file_that_cannot_be_read_is_named_in_the_briefing(app, project):
    (project / "AGENTS.md").write_text(AGENTS, "utf-16")
    said = app.call("task_pipeline", task="Round invoice totals").text
    assert "Not read: AGENTS.md (it is not UTF-8 text)." in said


def test_rules_that_name_what_is_gone(rules, project):
    text = "See `lib/tax.py`, `lib/cart.py`, `my/example.py`.\n\n"
    text += "Call `add_tax()`, `get_cart`, `useFoo`.\n"
    files = {"lib/tax.py": "def add_tax(): ...", "lib/cart.py": "def get_cart(): ..."}
    commit(write_files(project, {"AGENTS.md": text, **files}))
    assert rules().outdated() == []
    (project / "lib/tax.py").unlink()
    commit(project)
    assert rules().outdated() == [
        "AGENTS.md:1 names lib/tax.py, which no longer exists",
        "AGENTS.md:3 names add_tax(), which is no longer in the code",
    ]
