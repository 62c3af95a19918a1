"""Which of CI's steps are a change's checks, and what they need in order to run."""

import json
import os

import pytest

CI = ".github/workflows/ci.yml"
THEN = ", then " if os.name == "nt" else " && "


def workflow(*steps, on="[pull_request]", job=""):
    listed = "".join(f"    - {step}\n" for step in steps)
    return f"on: {on}\njobs:\n  a:\n    {job}\n    steps:\n{listed}"


def package(**scripts):
    return json.dumps({"scripts": {name.replace("_", ":"): run for name, run in scripts.items()}})


def named(rules, path):
    return [str(check) for check in rules.checks([path])]


def inside(folder, command):
    return f"in ./{folder}: {command}" if os.name == "nt" else f"(cd ./{folder} && {command})"


@pytest.mark.parametrize(
    ("steps", "generator"),
    [
        (["rm *", "git diff --quiet"], None),
        (["curl -O https://example.com/a.json", "git diff --exit-code"], None),
        (["npm install", "git diff --exit-code"], None),
        (["make site", "git diff --quiet || git commit -am site"], None),
        (["make site", "git diff --exit-code"], "make site"),
        (["go generate ./...", "git status --porcelain"], "go generate ./..."),
    ],
)
def test_only_a_generator_whose_stale_output_fails_ci_is_named(rules, steps, generator):
    found = rules({CI: workflow("run: go test ./...", *(f"run: {step}" for step in steps))})
    assert named(found, "a.go") == [*filter(None, [generator]), "go test ./..."]


def test_a_pull_request_s_checks_come_before_those_that_run_after_a_merge(rules):
    found = rules(
        {
            CI: workflow("run: pytest --strict-markers"),
            ".github/workflows/main.yml": workflow(
                "run: pytest -x", "run: mypy .", on="{push: {branches: [main]}}"
            ),
            ".github/workflows/label.yml": workflow(
                "run: flake8", on="{pull_request: {types: [labeled]}}"
            ),
            ".github/workflows/unused.yml": workflow("run: pylint a", on="workflow_call"),
        }
    )
    assert named(found, "a.py") == ["mypy .", "pytest --strict-markers"]


@pytest.mark.parametrize(
    ("condition", "runs"),
    [
        ("startsWith(github.ref, 'refs/tags/')", False),
        ("${{ !startsWith(github.ref, 'refs/tags/') }}", True),
        ("github.event_name == 'schedule'", False),
        ("github.event_name == 'push' || github.actor != 'bot'", True),
        ("contains(github.event.pull_request.labels.*.name, 'slow')", False),
    ],
)
def test_a_job_that_a_pull_request_does_not_start_is_passed_over(rules, condition, runs):
    found = rules({CI: workflow("run: mypy .", job=f"if: {json.dumps(condition)}")})
    assert named(found, "a.py") == (["mypy ."] if runs else [])


def test_called_workflows_actions_and_matrices_are_filled_in(rules):
    found = rules(
        {
            CI: """\
on: pull_request
env: {SOURCE: shop}
jobs:
  static:
    strategy: {matrix: {the-tool: [ruff check, mypy]}}
    steps: [{run: "${{ matrix['the-tool'] }} $SOURCE"}]
  unit: {uses: ./.github/workflows/tests.yml, with: {group: unit}}
  again: {uses: ./.github/workflows/ci.yml}
""",
            ".github/workflows/tests.yml": workflow(
                "{uses: ./.github/actions/test, with: {mark: '${{ inputs.group }}'}}",
                on="workflow_call",
            ),
            ".github/actions/test/action.yml": """\
inputs: {mark: {}, flags: {default: -q}}
runs:
  steps:
  - run: pytest ${{ inputs.flags }} -m ${{ inputs.mark }}
""",
        }
    )
    assert named(found, "shop/a.py") == ["ruff check shop", "mypy shop", "pytest -q -m unit"]
    assert found.checks(["shop/a.py"])[-1].source == ".github/actions/test/action.yml:4"


def test_a_step_that_needs_a_server_or_only_prepares_is_passed_over(rules):
    steps = "tox run --notest -e 3.13", "tox exec -e 3.13 -- true", "tox run -e 3.13 --quiet"
    steps += "python serve.py &", "mypy live"
    found = rules({CI: workflow(*(f"run: {step}" for step in steps))})
    assert named(found, "a.py") == ["tox run -e 3.13 --quiet"]


def test_a_monorepo_is_built_before_the_tests_of_each_package(rules):
    found = rules(
        {
            CI: workflow("run: pnpm lint", "run: pnpm build", "run: pnpm test"),
            "package.json": package(lint="eslint .", build="pnpm -r build", test="pnpm -r test"),
            "a/package.json": package(test="vitest run"),
            "b/package.json": package(test="vitest run"),
        }
    )
    assert named(found, "a/index.ts") == ["pnpm lint", "pnpm build", "pnpm test"]
    assert found.test_command(["a/x.test.ts", "b/y.test.ts"]).split(THEN, 1) == [
        "pnpm build",
        inside("a", "npx --no -- vitest run x.test.ts")
        + THEN
        + inside("b", "npx --no -- vitest run y.test.ts"),
    ]


@pytest.mark.parametrize(
    ("configure", "commands"),
    [
        ("cmake -B out -DTESTS=ON", ["cmake -B out -DTESTS=ON", "cmake --build out", "ctest -j2"]),
        (
            "cmake -B out $FLAGS",
            [
                "cmake -B build && cmake --build build"
                " && ctest --test-dir build --output-on-failure --no-tests=error"
            ],
        ),
    ],
)
def test_ctest_never_comes_without_its_build(rules, configure, commands):
    steps = f"run: {configure}", "run: cmake --build out", "run: ctest -j2"
    found = rules({CI: workflow(*steps), "CMakeLists.txt": "enable_testing()"})
    assert named(found, "a.c") == commands


def test_tasks_beside_ci_add_no_variants_and_no_hooks(rules):
    scripts = package(
        lint="eslint .",
        build="rollup -c",
        postbuild="prettier --write dist",
        test="run-all",
        test_db="run-db",
        test_db_mysql="run-db mysql",
        test_report="npm run lint && run-report",
    )
    found = rules({CI: workflow("run: npm run lint"), "package.json": scripts})
    assert named(found, "a.js") == ["npm run lint", "npm run test"]


@pytest.mark.parametrize(
    ("files", "test", "command"),
    [
        (
            {"package.json": package(test="TZ=UTC c8 mocha -R dot -r tsx 'test/*.ts'")},
            "test/a.ts",
            "TZ=UTC npx --no -- mocha -r tsx test/a.ts",
        ),
        (
            {"package.json": package(test="cross-env A=1 jest --config=unit.js --ci")},
            "a.test.js",
            "npx --no -- cross-env A=1 jest --config=unit.js a.test.js",
        ),
        (
            {CI: workflow("run: uv run coverage run --source shop -m pytest")},
            "test_a.py",
            "uv run python -m pytest test_a.py",
        ),
        ({"composer.json": package(test="phpunit")}, "ATest.php", "vendor/bin/phpunit ATest.php"),
    ],
)
def test_some_tests_are_run_with_what_loads_them(rules, files, test, command):
    assert rules(files).test_command([test]) == command


def test_a_linter_that_runs_only_on_a_push_is_named_and_a_cargo_plugin_is_not(rules):
    on_push = workflow(
        "run: cargo clippy", "run: cargo test", job="if: github.event_name == 'push'"
    )
    steps = "run: cargo +nightly test --all", "run: cargo fuzz check"
    found = rules({CI: workflow(*steps), ".github/workflows/more.yml": on_push})
    assert named(found, "a.rs") == ["cargo clippy", "cargo +nightly test --all"]


def test_make_test_in_cmake_s_folder_is_not_the_makefile_s(rules):
    files = {"CMakeLists.txt": "enable_testing()", "Makefile": "all: tests\ntests: a.c\n\tcc a.c\n"}
    steps = "run: mkdir build && cd build && cmake .. && make && make test"
    [command] = named(rules(files | {CI: workflow(steps)}), "a.c")
    assert command.startswith("cmake -B build && cmake --build build && ctest")


def test_a_matrix_names_each_tool_once_and_as_all_its_jobs_run_it(rules):
    matrix = "strategy: {matrix: {feature: [std, serde, io]}}"
    steps = [f"run: cargo {tool} --features ${{{{ matrix.feature }}}}" for tool in ("doc", "test")]
    steps += [
        f"{{if: matrix.feature == 'io', run: cargo {tool}}}"
        for tool in ("test --benches", "clippy")
    ]
    assert named(rules({CI: workflow(*steps, job=matrix)}), "a.rs") == [
        "cargo clippy",
        "cargo test --features std",
        "cargo doc --features std",
    ]


def test_poe_s_tasks_are_followed(rules):
    tasks = '[tool.poe.tasks]\nunit = "pytest"\ncheck = ["unit", {cmd = "mypy ."}]\n'
    [check] = rules({CI: workflow("run: uv run poe check"), "pyproject.toml": tasks}).checks()
    assert (check.command, check.purposes) == ("uv run poe check", {"test", "types"})


@pytest.mark.parametrize(
    ("makefile", "commands"), [("include go.mk\n", ["make vet", "make test"]), ("all:\n", [])]
)
def test_a_target_that_a_makefile_may_include_counts_by_its_name(rules, makefile, commands):
    steps = "run: make", "run: make vet", "run: make test"
    assert named(rules({CI: workflow(*steps), "Makefile": makefile}), "a.go") == commands


def test_no_task_is_added_that_runs_ci_s_tests_again(rules):
    files = {CI: workflow("run: pytest"), "Makefile": "test:\n\truff check .\n\tpytest\n"}
    assert named(rules(files), "a.py") == ["pytest"]


def test_fuzzing_and_benchmarks_do_not_stand_for_the_tests(rules):
    steps = "make fuzz", "go test -fuzz=A", "go test -bench .", "go test -race -cover ./..."
    files = {
        CI: workflow(*(f"run: {step}" for step in steps)),
        "Makefile": "fuzz:\n\tgo test ./f\n",
    }
    assert named(rules(files), "a.go") == ["go test -race -cover ./..."]
