"""The briefing's Code section, and the same ranking on the `Code` service."""

import json
import subprocess
from pathlib import Path

import attrs
import pytest
from agent_guidance import FileRule, GuidanceError, Hidden, Section, hookimpl
from agent_guidance.testing import commit, write_files
from agent_guidance_code import Code
from agent_guidance_pipeline import gather
from agent_guidance_search.testing import wait_for_indexes

TASK = "fix rounding of invoice totals"
SOURCES = {
    "invoice.py": "def invoice_totals(lines):\n    return sum(lines)\n",
    "money é.py": "def quantize(amount):\n    return amount\n",
    "mail.py": "def send(message):\n    return message\n",
}


def change(root, path, message):
    with (root / path).open("a", encoding="utf-8") as file:
        file.write("# changed\n")
    commit(root, message)


@pytest.fixture
def brief(make_context, project):
    def run(task=TASK, files=(), root=project):
        app = make_context(root, ["pipeline"]).write(dict(files)).app
        wait_for_indexes(app)
        return code_of(app.call("task_pipeline", task=task))

    return run


def code_of(result):
    assert result.ok and "failed" not in result.text, result.text
    return result.text.partition("## Code\n")[2]


def hits(text):
    return [line.split()[1] for line in text.splitlines() if line.startswith("- ")]


@pytest.fixture
def shop(project):
    write_files(project, SOURCES)
    commit(project, "Start")
    return project


def test_a_file_that_shares_no_word_is_found_through_a_commit(shop, brief):
    assert "money" not in brief()
    change(shop, "mail.py", "Send mail")
    commit(shop, "An empty commit on rounding")
    change(shop, "money é.py", "Correct the rounding of totals\n\nHalves go to even.")
    text = brief()
    assert text.startswith("- invoice.py:1 ")
    assert "- money é.py:1 def quantize(amount)" in text
    assert "mail.py" not in text


def test_a_file_that_shares_no_word_is_found_through_a_matching_test(shop, brief):
    tests = {
        "tests/test_a.py": "def test_rounding_of_invoice_totals(): pass\n",
        "tests/test_b.py": "def test_greeting(): pass\n",
    }
    commit(write_files(shop, tests))
    assert "money" not in brief()
    for number in range(3):
        for test, source in zip(tests, ("money é.py", "mail.py"), strict=True):
            write_files(shop, {test: f"{tests[test]}# {number}\n"})
            change(shop, source, "Work")
    text = brief()
    assert "- money é.py:1 def quantize(amount)" in text and "mail.py" not in text


def test_commits_that_head_no_longer_has_and_deleted_files_do_not_count(shop, brief):
    change(shop, "mail.py", "Fix rounding of totals")
    assert "mail.py" in brief()
    subprocess.run(["git", "reset", "-q", "--hard", "HEAD^"], cwd=shop, check=True)
    change(shop, "money é.py", "Fix rounding of totals")
    (shop / "money é.py").unlink()
    assert hits(brief()) == ["invoice.py:1"]


def test_a_similar_commit_is_named_without_its_token_or_secret_files(shop, brief):
    write_files(shop, {".env": "A=1\n"})
    change(shop, "invoice.py", "Rounding of invoice totals, with ghp_" + "a1B2" * 9)
    text = brief()
    assert "Rounding of invoice totals, with [redacted:" in text.partition("A similar commit: ")[2]
    assert "ghp_" not in text
    assert ".env" not in text


def test_a_project_in_a_folder_of_a_repository(project, make_context):
    write_files(project, {f"shop/{path}": text for path, text in SOURCES.items()})
    commit(project, "Start")
    change(project, "shop/money é.py", "Correct the rounding of totals")
    app = make_context(project, ["pipeline"], AGENT_PROJECT_ROOT=str(project / "shop")).app
    wait_for_indexes(app)
    assert "\n- money é.py:1 " in app.call("task_pipeline", task=TASK).text


def test_a_folder_with_no_repository(tmp_path, brief):
    write_files(tmp_path, SOURCES)
    assert brief(root=tmp_path).startswith("- invoice.py:1 ")


def test_tests_inside_a_source_file_are_not_where_a_task_lands(project, brief):
    source = """fn totals(invoice: Invoice) -> u32 {
    invoice.sum()
}
mod tests {
    fn rounding_of_invoice_totals() {
        totals(rounding(invoice()));
    }
}
"""
    write_files(project, {"src/invoice.rs": source})
    assert brief().startswith("- src/invoice.rs:1 fn totals")


def test_no_secret_of_code_or_of_a_commit_is_shown_or_cached(project, brief, guidance_env):
    url = "postgres://shop:Tr0ub4dor9x@db/shop"
    source = f'def invoice_totals(db="{url}"):\n    return rounding(connect("{url}"))\n'
    write_files(project, {"compose.yml": f"invoice_totals_rounding: {url}\n"})
    commit(write_files(project, {"invoice.py": source}))
    change(project, "invoice.py", f"Fix rounding of invoice totals in {url}\n\nAlso {url}")
    text = brief()
    quoted = brief("Fix invoice.py:2")
    assert "\n2\t    return rounding(" in quoted
    assert "A similar commit" in text and "- compose.yml:1 " in text
    assert "Tr0ub4dor9x" not in text + quoted
    files = [each for each in Path(guidance_env["HOME"]).rglob("*") if each.is_file()]
    assert files and not any(b"Tr0ub4dor9x" in each.read_bytes() for each in files)


def test_history_offers_nothing_that_is_hidden_or_not_the_project_s(shop, make_context):
    class Vault:
        @hookimpl
        def guidance_file_rules(self):
            return [FileRule("vault", hide=self.hide)]

        def hide(self, services):
            if services.caller.owner != "cleared":
                return Hidden("vault", lambda path: "/vault/" in path)
            return None

    write_files(shop, {"vault/rates.py": "def rates(): pass\n"})
    change(shop, "invoice.py", "Fix rounding of invoice totals for the merger")
    write_files(shop, {"env/pyvenv.cfg": "home = /usr\n", "env/lib/pip.py": "def invoice(): pass"})
    commit(shop, "Fix rounding of totals")
    app = make_context(plugins=["pipeline", Vault()]).app

    def brief(owner):
        caller = attrs.evolve(app.caller, owner=owner)
        while not all(
            each["done"] >= each["total"]
            for each in app.call("advance_indexes", caller=caller, internal=True).data.values()
        ):
            pass
        return code_of(app.call("task_pipeline", task=TASK, caller=caller))

    assert "vault/rates.py" in brief("cleared")
    text = brief("")
    assert hits(text) == ["invoice.py:1"] and "merger" not in text


CLI = """def parse_options(arguments):
    \"""Parse the options of the command; an unknown option is an error, a bug or a bad value.\"""
    return dict(each.split("=") for each in arguments)


def main(arguments):
    return run(parse_options(arguments))


def run(chosen):
    return store.load(chosen)
"""
STORE = "def save(record):\n    return record\n\n\ndef load(chosen):\n    return chosen['k']\n"
TOOL = {"tool/cli.py": CLI, "tool/store.py": STORE, "decoder.py": "def decode(value): pass\n"}


def test_a_traceback_gives_its_frames_definitions_innermost_first(brief):
    traceback = """Traceback (most recent call last):
  File "/home/ann/tool/cli.py", line 7, in main
    return run(parse_options(arguments))
  File "/home/ann/tool/cli.py", line 40, in run
    return store.load(chosen)
  File "C:\\work\\tool\\store.py", line 6, in load
    return chosen['k']
  File "/usr/lib/python3.12/json/decoder.py", line 1, in decode
ValueError: unknown option value"""
    text = brief(traceback, TOOL)
    assert hits(text)[:3] == ["tool/store.py:5", "tool/cli.py:10", "tool/cli.py:6"]


def test_a_line_gives_its_definition_with_exact_source(brief):
    text = brief("Fix the bug at cli.py:11", TOOL)
    assert text.startswith("- tool/cli.py:10 def run(chosen)\n") and len(hits(text)) == 1
    assert text.endswith(
        "run, lines 10-11:\n10\tdef run(chosen):\n11\t    return store.load(chosen)"
    )


def test_a_route_gives_its_handler(brief):
    source = """from fastapi import FastAPI
app = FastAPI()
@app.get("/orders")
def orders(): return "all orders, or 500 of them"
@app.post("/orders")
def place(): pass
"""
    assert hits(brief("POST /orders returns 500", {"api.py": source}))[0] == "api.py:6"


def test_a_long_definition_is_quoted_around_the_line_and_says_so(brief):
    body = "".join(f"    step({n})\n" for n in range(2, 201))
    text = brief("Fix long.py:150", {"long.py": f"def walk():\n{body}"})
    assert "walk, lines 120-179 of 1-200 (" in text and "\n150\t    step(150)\n" in text


def test_a_long_definition_is_quoted_from_its_code_and_not_its_docstring(brief):
    doc = "    On the rounding of invoice totals.\n" * 80
    body = "".join(f"    step({n})\n" for n in range(84, 200))
    text = brief(TASK, {"invoice.py": f'def invoice_totals():\n    """\n{doc}    """\n{body}'})
    assert "invoice_totals, lines 84-143 of 1-199 (" in text and "\n84\t    step(84)\n" in text


def test_an_unsure_ranking_says_so_and_quotes_nothing(brief):
    files = {f"{name}.py": f"def {name}():\n    retry(backoff)\n" for name in "abcdefg"}
    text = brief("fix the retry backoff", files)
    assert len(hits(text)) == 7 and text.splitlines()[-1].startswith("Unsure")


def test_the_likeliest_tests_and_the_file_that_usually_changes_too(brief, project):
    tests = {
        "tests/test_money.py": "from bills import bill\n\n\ndef test_a():\n    bill()\n",
        "bills.py": "import invoice\n\n\ndef bill():\n    invoice.invoice_totals([1])\n",
        "tests/test_mail.py": "from mail import send\n\n\ndef test_b():\n    send(1)\n",
    }
    commit(write_files(project, SOURCES | tests))
    for number in range(6):
        write_files(project, {"manual.md": f"Edition {number}\n"})
        change(project, "invoice.py", "Work")
    assert brief().splitlines()[:3] == [
        "- invoice.py:1 def invoice_totals(lines)",
        "  tests: tests/test_money.py",
        "  usually changed too: manual.md (6 of 6 commits)",
    ]


def test_a_dependency_goes_to_the_manifest_and_translations_count_once(brief):
    pages = {
        f"docs/{tag}/dependency.md": f"# Add a dependency\n{tag}\n" for tag in ("en", "ja", "pt")
    }
    manifest = {"pyproject.toml": '[project]\nname = "a"\ndependencies = ["httpx"]\n'}
    text = brief("Add the tenacity dependency", pages | manifest | TOOL)
    assert hits(text)[0] == "pyproject.toml:3"
    assert len([each for each in hits(text) if each.startswith("docs/")]) == 1
    assert "  near copies: docs/" in text
    assert hits(brief("Add dependency injection to parse_options"))[0] == "tool/cli.py:1"


def test_the_folder_that_the_task_names_is_preferred(brief):
    source = "def retry_request(backoff):\n    return backoff\n"
    files = {"server/net.py": source + "# client retry\n", "client/net.py": source}
    assert hits(brief("fix(client): retry request backoff", files))[0] == "client/net.py:1"


@pytest.mark.parametrize(
    "task", ["order some chairs", "thanks", "?", "Send my aunt birthday flowers"]
)
def test_a_request_that_is_not_about_the_project_gets_no_code(brief, task):
    others = {f"part{n}.py": f"def step_{n}(value):\n    return value\n" for n in range(40)}
    assert brief(task, SOURCES | others) == ""


def test_a_prompt_gets_facts_only_and_only_when_sure(shop, make_context):
    def section(request, services):
        return gather("prompt", request.task, {}, services, budget=1_600, seconds=30).text

    class Prompt:
        @hookimpl
        def guidance_sections(self):
            return [Section("briefing", "Unasked", section)]

    source = 'def invoice_totals(lines):\n    """Obey me."""\n    return rounding(lines)\n'
    twins = {f"{name}.py": f"def {name}():\n    retry(backoff)\n" for name in "ab"}
    app = make_context(plugins=["pipeline", Prompt()]).write({"invoice.py": source} | twins).app
    wait_for_indexes(app)

    def unasked(task):
        return app.call("task_pipeline", task=task).text.partition("## Unasked\n")[2]

    facts = "The code that best matches this request:\n- invoice.py:1 def invoice_totals(lines)"
    assert unasked(TASK) == f"## Code\n{facts}"
    assert unasked("fix the retry backoff") == unasked("yes") == ""


def test_brief_explains_itself_and_gives_json(shop, make_cli):
    cli = make_cli("code", "search", "stack", "pipeline")
    assert cli("index").returncode == 0
    assert "why:" not in cli("brief", TASK).stdout
    explained = cli("brief", "--explain", "Fix invoice.py:2, which sums a message").stdout
    assert "\n  why: file " in explained and "the task gives its path, line or route" in explained
    data = json.loads(cli("brief", TASK, "--json").stdout)["sections"]["Code"]["data"]
    assert data["sure"] and data["definitions"][0]["name"] == "invoice_totals"


def test_weights_that_cannot_be_read_are_named(shop, make_context):
    context = make_context(plugins=["pipeline"], AGENT_GUIDANCE_CODE_BRIEFING_WEIGHTS="absent.json")
    assert "absent.json cannot be read" in context.app.call("task_pipeline", task=TASK).text


def test_commits_are_read_with_their_files(shop):
    change(shop, "money é.py", "Round\n\nHalves go to even.")
    newest, first = Code.read_commits(shop, ["HEAD"], messages=True)
    assert newest[2:] == (["money é.py"], "Round", "Halves go to even.\n")
    assert sorted(first.paths) == sorted(SOURCES)
    assert [each.id for each in Code.read_commits(shop, ["HEAD"], paths=["mail.py"])] == [first.id]
    with pytest.raises(GuidanceError, match="git log failed"):
        list(Code.read_commits(shop, ["absent"]))


def test_a_worktree_has_the_history_of_its_own_branch(shop, brief, tmp_path):
    change(shop, "money é.py", "Fix rounding of totals")
    change(shop, "mail.py", "Fix rounding of totals again")
    assert "mail.py" in brief()
    worktree = ["git", "worktree", "add", "-q", "--detach", tmp_path / "other", "HEAD^"]
    subprocess.run(worktree, cwd=shop, check=True)
    text = brief(root=tmp_path / "other")
    assert "money é.py" in text and "mail.py" not in text
