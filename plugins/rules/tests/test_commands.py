import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

WORKFLOW = """\
on: [push, pull_request]
jobs:
  test:
    strategy: {matrix: {os: [ubuntu-latest], flags: [--strict, --lax]}}
    steps:
    - run: pip install . --group dev
    - run: |
        pytest -v 2>&1 | tee log
    - run: pytest --slow-ones
    - run: |
        mypy ${{ matrix.flags }} \\
        shop tests
    - run: black . --check  # The formatter.
    - if: runner.os == 'Windows'
      run: flake8 --windows
    - run: ruff check $CHANGED
    - run: cog --check README.md
    - run: |
        cat <<EOF
        pylint shop
        EOF
    - run: python tools/schema.py
    - run: |
        if ! git diff --exit-code; then echo stale; exit 1; fi
"""
IN_WEB = "in ./web: {}" if os.name == "nt" else "(cd ./web && {})"
CI = ".github/workflows/ci.yml"


def workflow(*steps, on="[pull_request]"):
    return f"on: {on}\njobs:\n  a:\n    steps:\n" + "".join(f"    - {step}\n" for step in steps)


def named(rules, *paths):
    return [str(check) for check in rules.checks(paths)]


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_ci_s_commands_come_with_their_flags_and_replace_the_usual_ones(rules, save):
    found = rules({CI: save(WORKFLOW), "pyproject.toml": "[tool.ruff]\n[tool.mypy]\n"})
    generated = ["cog --check README.md", "python tools/schema.py"]
    expected = ["black . --check", "mypy --strict shop tests", *generated, "pytest -v"]
    assert named(found, "shop/cart.py") == expected
    assert named(found, "README.md") == generated
    assert found.checks(["shop/cart.py"])[0].source == f"{CI}:13"


def test_only_what_ci_runs_for_these_files_is_named(rules):
    found = rules(
        {
            CI: workflow("run: go test ./...", "uses: golangci/golangci-lint-action@v9"),
            ".github/workflows/web.yml": workflow(
                "{run: pnpm lint, working-directory: web}", on="{push: {paths: ['web/**']}}"
            ),
            ".github/workflows/release.yml": workflow("run: go vet .", on="{push: {tags: [v*]}}"),
            "web/package.json": json.dumps({"scripts": {"lint": "eslint ."}}),
        }
    )
    assert named(found, "api/main.go") == ["golangci-lint run", "go test ./..."]
    assert named(found, "web/app.ts") == [IN_WEB.format("pnpm lint")]


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        (
            {"justfile": "@test *a:\n  pytest {{a}}\nlint:\n  mypy a\nrelease: test\n  x\n"},
            ["just lint", "just test"],
        ),
        (
            {"Makefile": "PY = python\nverify:\n\t@$(PY) -m pytest\nclean:\n\trm x\n"},
            ["make verify"],
        ),
        ({"scripts/test": "#!/bin/sh\n${PREFIX}pytest $@\n"}, ["scripts/test"]),
        ({"tox.ini": "[testenv:style]\ncommands = ruff check {posargs}\n"}, ["tox -e style"]),
        ({"noxfile.py": "@nox.session\ndef unit(s):\n    s.run('pytest')\n"}, ["nox -s unit"]),
        ({".pre-commit-config.yaml": "repos: []"}, ["pre-commit run --all-files"]),
        ({".gitlab-ci.yml": "a:\n  script: [pip install ., pytest -x]\n"}, ["pytest -x"]),
        (
            {"AGENTS.md": "Try `pytest tests/test_a.py`.\n\n```sh\n$ uv run pytest -q\n```\n"},
            ["uv run pytest -q"],
        ),
    ],
)
def test_with_no_workflow_the_docs_and_task_runners_speak(rules, files, commands):
    assert named(rules(files), "shop/cart.py") == commands


@pytest.mark.parametrize(
    ("files", "tests", "command"),
    [
        (
            {CI: workflow("run: uv run --frozen pytest -n 4")},
            ["tests/test_a.py", "tests/$(b) c.py", "web/a.test.ts"],
            "uv run --frozen pytest tests/test_a.py 'tests/$(b) c.py'",
        ),
        (
            {CI: workflow("run: script/test"), "script/test": "go test -race ./..."},
            ["pkg/a/a_test.go", "pkg/a/b_test.go", "main_test.go"],
            "go test ./pkg/a .",
        ),
        (
            {"web/package.json": json.dumps({"scripts": {"test": "vitest --coverage"}})},
            ["web/src/a.test.ts"],
            IN_WEB.format("npx --no -- vitest run src/a.test.ts"),
        ),
        (
            {CI: workflow("run: python tests/runtests.py -v2")},
            ["tests/auth/test_views.py"],
            "python tests/runtests.py auth.test_views",
        ),
        (
            {"pom.xml": "<project/>", "mvnw": ""},
            ["src/test/java/a/CartTest.java", "src/test/java/a/TaxTest.java"],
            "./mvnw test -Dtest=CartTest,TaxTest -Dsurefire.failIfNoSpecifiedTests=false",
        ),
        ({"Cargo.toml": "[package]"}, ["tests/a.rs"], "cargo test"),
    ],
)
def test_one_command_runs_some_tests(rules, files, tests, command):
    assert rules(files).test_command(tests) == command


def test_an_edit_is_seen_and_a_broken_file_is_named(rules):
    assert named(rules({CI: workflow("run: pytest -q")})) == ["pytest -q"]
    assert named(rules({CI: workflow("run: pytest -x")})) == ["pytest -x"]
    broken = rules({CI: "on: [push\njobs: {"})
    assert named(broken) == []
    assert broken.note().startswith(f"Not read: {CI} (")


def test_tasks_that_call_each_other_end(rules):
    assert named(rules({"Makefile": "test: lint\n\tpytest\nlint: test\n"})) == ["make test"]


def test_a_command_with_a_secret_is_not_named(rules):
    found = rules({CI: workflow("run: pytest --db postgres://ci:Xk29fjq7Lm@db/x")})
    assert named(found) == []


WORDS = "on jobs steps run uses with matrix strategy push paths pytest cd make -C uv ${{ }} ' ("
VALUES = st.recursive(
    st.lists(st.sampled_from(WORDS.split()), max_size=4).map(" ".join),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(WORDS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)


def test_no_shape_of_workflow_breaks_it(rules):
    @settings(max_examples=60, derandomize=True, deadline=None, database=None)
    @given(VALUES, VALUES)
    def survives(job, step):
        jobs = {"a": job, "b": {"steps": [step, {"run": step}, {"run": "mypy ok"}]}}
        assert "mypy ok" in named(rules({CI: json.dumps({"on": "push", "jobs": jobs})}))

    survives()
