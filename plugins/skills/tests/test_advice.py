import json
import os

import pytest
from agent_guidance import FileRule, Hidden, hookimpl
from agent_guidance.testing import commit, write_files

MODES = """init plan design visualize code test review deploy audit rollback recap run debug
    refactor brainstorm next help readme customize save_brain"""
IN = "in {}: {}" if os.name == "nt" else "(cd {} && {})"
NODE = json.dumps({"scripts": {"test": "vitest", "lint": "eslint ."}})


@pytest.mark.parametrize(
    ("query", "framework"),
    [
        ("Should we use Kafka or a cron job", "decision"),
        ("The import crashes on empty rows", "bug"),
        ("Split the monolith into modules", "architecture"),
        ("Is this SQL injection exploitable?", "security"),
        ("The search got slower", "performance"),
        ("Onboard a colleague", "general"),
    ],
)
def test_reason_picks_a_framework(guidance, query, framework):
    assert guidance("reason", query=query).data["framework"] == framework


def test_reason_uses_the_task_and_the_stack(guidance, project):
    write_files(project, {"go.mod": "module x", "main.go": ""})
    text = guidance("reason", query="The refund webhook is slow").text
    assert "go tool pprof" in text and "sent twice" in text and "py-spy" not in text


def test_precode_sorts_skills_by_aspect(guidance, skill, catalog, project):
    write_files(project, {"requirements.txt": "django\npytest", "a.py": ""})
    skill(catalog, "logins", "Hash passwords at login", category="security")
    skill(catalog, "charts", "Draw charts", category="frontend")
    for name in ("pytest", "jest"):
        skill(catalog, f"{name}-tests", "Write unit tests", category="testing")
    data = guidance("precode", query="Add a login with passwords").data
    assert {aspect: ids for aspect, ids in data["skills"].items() if ids} == {
        "security": ["logins"],
        "testing": ["pytest-tests"],
    }
    assert [rule.split()[0] for rule in data["rules"]] == ["Check", "django:", "python:"]
    assert guidance("precode", query="Draw charts").data["skills"]["security"] == []


@pytest.mark.parametrize(
    ("query", "kind", "following"),
    [
        ("Fixed the password reset", "security", "review"),
        ("Fixed the rounding", "test", "test"),
        ("Renamed the helpers", "review", "review"),
        ("Bumped dependencies", "audit", "recap"),
        ("Changed the Helm values for staging", "deploy", "deploy"),
    ],
)
def test_verify_picks_a_kind(guidance, query, kind, following):
    data = guidance("verify", query=query).data
    assert (data["kind"], data["suggested_next"]) == (kind, following)


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"package.json": NODE, "pnpm-lock.yaml": ""}, ["pnpm run lint", "pnpm run test"]),
        ({"package.json": '{"scripts": {"test": "echo no test && exit 1"}}'}, []),
        (
            {"pyproject.toml": "\ufeff[tool.ruff]\r\n[tool.pytest]\r\n", "uv.lock": ""},
            ["uv run ruff check .", "uv run pytest"],
        ),
        ({"pom.xml": "<project/>", "mvnw": ""}, ["./mvnw verify"]),
        ({"Makefile": "test:\n\trm -rf x"}, ["make test"]),
        (
            {"a b/go.mod": "module x"},
            [IN.format("'./a b'", "go vet ./..."), IN.format("'./a b'", "go test -race ./...")],
        ),
    ],
)
def test_verify_names_the_project_s_own_commands(guidance, project, files, commands):
    write_files(project, files)
    assert guidance("verify", query="Fixed the rounding").data["commands"] == commands


def test_verify_follows_the_changes_in_a_monorepo(guidance, project):
    commit(write_files(project, {"web/package.json": NODE, "api/go.mod": "", "yarn.lock": ""}))
    assert guidance("verify").error == "INVALID_ARGUMENT"
    write_files(project, {"web/src/login.js": ""})
    data = guidance("verify").data
    assert (data["kind"], data["commands"][0]) == ("security", IN.format("./web", "yarn run lint"))
    assert "go test" not in str(data["commands"])
    assert "yarn run" not in guidance("verify", query="Edited api/main.go").text
    assert "must be one of" in guidance("verify", kind="vibes").text


def test_every_mode_works_without_the_catalog_and_leads_on(guidance):
    following = {
        m: guidance("workflow", identifier=m).data["suggested_next"] for m in MODES.split()
    }
    assert set(following.values()) <= set(following)
    chain = MODES.split()[:11]
    assert [following[mode] for mode in chain[:-1]] == chain[1:]
    assert guidance("workflow").data["mode"] == "plan"
    assert guidance("workflow", identifier="/Save-Brain").data["mode"] == "save_brain"
    assert "Use one of audit, " in guidance("workflow", identifier="../skills").text


def test_modes_are_prompts_and_name_only_tools_that_are_there(make_cli, skill, catalog, project):
    skill(catalog, "flaky", "Repair flaky tests")
    write_files(project, {"go.mod": "module x"})
    client = make_cli("search", "stack", "rules", "skills").mcp()
    listed = client.request("prompts/list")["prompts"]
    assert {each["name"] for each in listed} == set(MODES.split())
    asked = {"name": "test", "arguments": {"subject": "flaky tests"}}
    text = client.request("prompts/get", asked)["messages"][0]["content"]["text"]
    for part in ("Subject: flaky tests", "go test", "- flaky ", "`guidance`", "next: review"):
        assert part in text
    assert "find_patterns" not in client.call("guidance", operation="workflow", identifier="debug")


def test_precode_quotes_the_project_s_rules_before_any_advice(guidance, project):
    rule = "---\ndescription: How to write an adapter\nglobs: adapters/**\n---\nTake a client.\n"
    write_files(project, {".cursor/rules/a.mdc": rule, "AGENTS.md": "Keep the changelog short."})
    assert guidance("precode", query="write an adapter").text.splitlines()[:4] == [
        "This repository's rules:",
        "- .cursor/rules/a.mdc:5 How to write an adapter",
        "  > Take a client.",
        "  Rules for all work here: AGENTS.md",
    ]


def test_verify_knows_nothing_of_a_change_to_a_hidden_file(make_app, project):
    class HidesPayroll:
        @hookimpl
        def guidance_file_rules(self):
            return [FileRule("payroll", hide=lambda _: Hidden("p", lambda path: "payroll" in path))]

    write_files(project, {"payroll/rates.py": ""})
    app = make_app("search", "stack", "skills", HidesPayroll())
    assert "Nothing is uncommitted" in app.call("guidance", operation="verify").text
