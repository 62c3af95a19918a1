"""The reply as a whole: which files count, the other sections, and the command."""

import json
import subprocess
import sys

import pytest
from agent_guidance import FileRule, GuidanceError, Hidden, hookimpl
from agent_guidance.testing import commit, write_files
from agent_guidance_code import Code

PLUGINS = "check", "code", "pipeline", "search", "stack", "rules"
TAX = "def add_tax(net):\n    return net * 2\n\n\ndef round_up(n):\n    return int(n) + 1\n"
FILES = {"tax.py": TAX, "shop.py": "from tax import add_tax\n"}
RENAMED = {"tax.py": TAX.replace("add_tax", "with_tax")}
FIXED = {"shop.py": "from tax import with_tax\n"}


def git(folder, *words, env=None):
    who = "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    command = ["git", *who, "-c", "protocol.file.allow=always", *words]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)


def test_no_changes(repository):
    assert repository.commit(FILES).check().text.startswith("No changes (uncommitted).")


def test_before_the_first_commit_everything_is_new(make_app, tmp_path):
    git(write_files(tmp_path, FILES), "init")
    assert make_app(*PLUGINS, cwd=tmp_path).call("check_changes").data["changed"] == sorted(FILES)


def test_a_base_counts_from_where_the_branch_left_it(repository):
    git(repository.commit(FILES).root, "branch", "work")
    repository.commit({"later.py": "def later(): ...\n"})
    git(repository.root, "checkout", "work")
    assert repository.commit(RENAMED).places() == []
    assert repository.places(base="main") == ["shop.py:1"]
    assert repository.check(base="main").data["changed"] == ["tax.py"]


@pytest.mark.parametrize("base", ["nowhere", "--output=x", "HEAD~9", "a\nb", "HEAD:tax.py", "@{u}"])
def test_a_base_that_is_no_commit(repository, base):
    result = repository.commit(FILES).app.call("check_changes", base=base)
    assert result.error == "NOT_FOUND"
    assert not (repository.root / "x").exists()


def test_a_project_below_the_top_of_its_repository(make_app, project):
    commit(write_files(project, {f"a/{path}": text for path, text in FILES.items()}))
    write_files(project / "a", RENAMED)
    result = make_app(*PLUGINS).call("check_changes", project_path=str(project / "a"))
    assert "shop.py:1 imports add_tax" in result.text


def test_a_change_inside_a_submodule(repository, tmp_path_factory):
    commit(library := write_files(tmp_path_factory.mktemp("library"), FILES))
    assert not git(repository.root, "submodule", "add", str(library), "lib").returncode
    assert repository.commit({}).check().data["changed"] == []
    assert repository.write({"lib/tax.py": RENAMED["tax.py"]}).places() == ["lib/shop.py:1"]


class HidesPayroll:
    @hookimpl
    def guidance_file_rules(self):
        return [FileRule("payroll", hide=lambda _: Hidden("p", lambda path: "payroll" in path))]


def test_hidden_and_secret_files_stay_absent(make_repository):
    repository = make_repository(HidesPayroll())
    unseen = "payroll.py", "payroll_old.py", "test_payroll.py", ".env", "old/.env"
    for number in range(5):
        text = f"from tax import add_tax\ndef pay(): ...\nA = {number}\n"
        repository.commit(FILES | dict.fromkeys(unseen, text) | {"tax.py": f"{TAX}# {number}\n"})
    repository.write(RENAMED | {"payroll_old.py": None, "old/.env": None, "payroll_new.py": "a"})
    result = repository.check()
    assert result.data["changed"] == ["tax.py"]
    assert "payroll" not in json.dumps(result.data)
    assert ".env" not in json.dumps(result.data)


def test_an_index_that_is_behind_passes_nothing(repository, monkeypatch):
    def behind(*_):
        raise GuidanceError("INDEXING", "Not yet.")

    monkeypatch.setattr(Code, "indexed", behind)
    result = repository.commit(FILES).write(RENAMED).check()
    assert "NOT CHECKED" in result.text
    assert not result.data["ok"]


def test_tests_best_first_with_a_command_and_the_repositorys_checks(repository):
    ci = "on: push\njobs:\n  a:\n    steps:\n      - run: pytest\n      - run: ruff check .\n"
    tests = {
        "tests/test_prices.py": "from tax import add_tax\ndef test_it():\n    add_tax(1)\n",
        "tests/test_rounding.py": "from tax import round_up\ndef test_it():\n    round_up(1)\n",
        "tests/test_mail.py": "def test_it(): ...\n",
        "tests/conftest.py": "from tax import add_tax\n",
    }
    repository.commit(FILES | tests | {".github/workflows/ci.yml": ci})
    text = repository.replace("tax.py", "net * 2", "net * 3").check().text
    assert (
        "## Tests\nRun: pytest tests/test_prices.py tests/test_rounding.py\n"
        "- tests/test_prices.py uses add_tax\n- tests/test_rounding.py imports tax.py\n\n## Run\n"
    ) in text
    assert "- ruff check ." in text
    repository.write({"tests/test_new.py": "def test_it(): ...\n"})
    assert "- tests/test_new.py changed\n- tests/test_prices.py" in repository.check().text


def test_files_that_usually_change_too(repository):
    for number in range(10):
        docs = {"docs/tax.md": f"Version {number}"} if number != 4 else {"a.md": "once"}
        repository.commit({"tax.py": f"{TAX}# {number}\n"} | docs)
    text = repository.write({"tax.py": TAX}).check().text
    assert text.endswith("too\n- docs/tax.md in 8 of 9 commits that changed tax.py")
    assert "Usually" not in repository.write({"docs/tax.md": "New"}).check().text


def test_the_tool_is_short_and_allowed_in_every_stage(make_cli, make_app):
    listed = make_cli(*PLUGINS).mcp().request("tools/list")["tools"]
    [tool] = [each for each in listed if each["name"] == "check_changes"]
    assert len(json.dumps(tool, separators=(",", ":"))) <= 400
    registry = make_app(*PLUGINS).registry
    assert "check_changes" in set(registry.tagged("lean")) & set(registry.tagged("any-stage"))


def test_the_command_waits_for_a_new_index_and_exits_by_the_verdict(make_cli, project):
    commit(write_files(project, FILES))
    write_files(project, RENAMED)
    cli = make_cli(*PLUGINS)
    done = cli("check")
    assert (done.returncode, "- shop.py:1 imports add_tax" in done.stdout) == (1, True)
    done = cli("check", "--json")
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (1, False)
    write_files(project, FIXED)
    assert cli("check").returncode == 0
    for words in (["--base", "nowhere"], ["--base", ""], ["--base", "nowhere", "--json"], ["x"]):
        done = cli("check", *words)
        assert (done.returncode, done.stdout, bool(done.stderr)) == (2, "", True)


@pytest.mark.skipif(sys.platform == "win32", reason="The hook is a shell script.")
def test_a_commit_hook_checks_what_is_committed(make_cli, project):
    commit(write_files(project, FILES))
    cli, hook = make_cli(*PLUGINS), project / ".git/hooks/pre-commit"
    write_files(project, {hook: f"#!/bin/sh\nexec '{sys.executable}' -m agent_guidance check\n"})
    hook.chmod(0o755)

    write_files(project, RENAMED | FIXED)
    git(project, "add", "tax.py")
    refused = git(project, "commit", "-m", "Half", env=cli.env)
    assert (refused.returncode, "- shop.py:1 imports add_tax" in refused.stderr) == (1, True)
    assert git(project, "commit", "-am", "Whole", env=cli.env).returncode == 0

    write_files(project, {"tax.py": "", "notes.md": "Unrelated"})
    git(project, "add", "notes.md")
    assert git(project, "commit", "-m", "Notes", env=cli.env).returncode == 0


def test_a_helper_in_a_test_folder_is_no_test(repository):
    used = "import {tax} from '../tax'\n"
    tests = {"__tests__/cart.ts": f"{used}tax()\n", "__tests__/sums.ts": f"{used}it('a', tax)\n"}
    repository.commit({"tax.ts": "export function tax() { return 1 }\n"} | tests)
    text = repository.replace("tax.ts", "1", "2").write({"__tests__/data.ts": used}).check().text
    assert [line for line in text.splitlines() if "- __" in line] == [
        "- __tests__/sums.ts uses tax"
    ]


def test_a_test_that_only_shares_a_word_is_left_out_beside_a_sure_one(repository):
    tests = {
        "tests/test_tax.py": "from tax import add_tax\ndef test_add_tax():\n    add_tax(net=1)\n",
        "tests/test_fishing.py": "def test_it():\n    assert 'net'\n",
        "tests/test_mail.py": "def test_it(): ...\n",
    }
    repository.commit(FILES | {"tests/test_tax.py": ""})
    repository.commit(tests)
    reply = repository.replace("tax.py", "net * 2", "net * 3").check()
    assert [e["path"] for e in reply.data["sections"]["Tests"]["data"]["tests"]] == [
        "tests/test_tax.py"
    ]
