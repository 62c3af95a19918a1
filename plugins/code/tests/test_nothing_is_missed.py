"""A reply finds all there is, or counts what it could not search."""

import json
import re
import subprocess
import threading

import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance_code._index.index import CodeIndex
from agent_guidance_code._index.pool import Pool
from agent_guidance_code._index.words import Filters, word_filter, words_of
from agent_guidance_code._operations import diff, mentions
from hypothesis import given, settings
from hypothesis import strategies as st

DEFINITION = {"lib.py": "def target(): pass\n"}
CALL = "from lib import target\ndef user(): target()\n"


def git(folder, *words):
    argv = ["git", "-c", "protocol.file.allow=always", *words]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)


def places(context, query, operation="references"):
    context("architecture")
    return [f"{hit['path']}:{hit['line']}" for hit in context(operation, query=query).data["hits"]]


@pytest.mark.parametrize("watcher", ["true", "false"])
@pytest.mark.parametrize("first", [".env", ".DS_Store", "x.log"])
def test_a_folder_that_at_first_held_nothing_to_list(make_context, watcher, first):
    context = make_context(AGENT_WATCHER_ENABLED=watcher)
    context.write({**DEFINITION, ".gitignore": "*.log", f"svc/{first}": "A=1"})
    (context.root / "svc/src").mkdir()
    assert context.callers("target")[0] == []
    context.write({"svc/src/main.py": CALL})
    assert context.callers("target")[0] == ["svc/src/main.py::user"]


@pytest.mark.parametrize(
    "content",
    [f"DATA = '{'x' * 12_000}'\n{CALL}", f"\n{CALL}".encode("utf-16"), f"NUL = '\0'\n{CALL}"],
    ids=["long line", "UTF-16", "NUL"],
)
def test_odd_source_files_are_read_like_any_other(context, content):
    context.write({**DEFINITION, "odd.py": content})
    assert places(context, "target") == ["lib.py:1", "odd.py:2", "odd.py:3"]
    assert "def user" in context("read", relative_path="odd.py").text
    if "\0" not in str(content):
        assert context.callers("target")[0] == ["odd.py::user"]


def test_files_that_are_not_parsed_are_searched_as_text(context):
    context.write(
        {"huge.py": "x = 1\n" * 400_000 + "rare()", "a.js": "var a=1;" * 2_000 + "rare()"}
    )
    for query, operation in [("rare", "references"), ("rare", "search"), ('"are()"', "search")]:
        assert places(context, query, operation) == ["a.js:1", "huge.py:400001"]
    assert "rare()" in context("references", query="rare").data["hits"][0]["snippet"]


def test_an_id_deep_in_a_json_lines_file(context):
    rows = [json.dumps({"id": f"bd-{n:04x}", "title": "word " * 400}) for n in range(40)]
    context.write({".beads/issues.jsonl": "\n".join(rows), "bd.py": "bd = 1\n"})
    for operation in ("search", "references"):
        assert places(context, "bd-0021", operation)[0] == ".beads/issues.jsonl:34"


def test_what_was_not_searched_is_counted(context, monkeypatch):
    monkeypatch.setattr(mentions, "MAX_FILE_BYTES", 2_000_001)
    context.write({"big.txt": "rare\n" * 500_000, "a.png": b"\0\1rare", ".gitignore": "clone/"})
    commit(write_files(context.root / "clone", {"a.py": "rare = 1"}))
    for operation in ("references", "search"):
        assert places(context, "rare", operation) == []
        assert context(operation, query="rare").text == (
            "No match.\nNot searched: 1 file too large (big.txt); 1 binary file. "
            "Left out: 1 ignored folder (clone/)."
        )
    assert "1 ignored folder" in context("references", query="clone").text
    assert "pass it as project_path" in context("tree", relative_path="clone").text
    assert context("references", query="rare", project_path="clone").data["total"] == 1


def test_worktrees_and_environments_are_not_the_projects_code(context):
    commit(context.write(DEFINITION).root)
    git(context.root, "worktree", "add", ".claude/worktrees/other")
    context.write({"venv/pyvenv.cfg": "", "venv/lib/pip.py": DEFINITION["lib.py"]})
    assert context.found("target") == ["lib.py"]
    context.write({"venv/lib/finder.py": "class TargetFinder: pass\n"})
    note = context("search", query="TargetFinder").data["note"]
    assert note.startswith("No file holds TargetFinder; these match parts of it. Left out: ")
    assert context("read", target_symbol="target").data["path"] == "lib.py"
    assert context("diff").data["untracked"] == [
        ".claude/worktrees/other/ (other checkout)",
        "venv/ (virtual environment)",
    ]


def test_data_holds_up_neither_the_call_graph_nor_a_search(context, monkeypatch):
    go, read = threading.Event(), CodeIndex._read

    def stall_on_data(index, queue):
        if queue is not index._backlog.data or go.is_set():
            read(index, queue)

    monkeypatch.setattr(CodeIndex, "_read", stall_on_data)
    results = {
        f"runs/{n}.json": json.dumps({"id": f"run_{n}", "x": [0] * 9_000}) for n in range(200)
    }
    context.write({**DEFINITION, "use.py": CALL, **results})
    assert context.callers("target")[0] == ["use.py::user"]
    assert context.found("run_199")[0] == "runs/199.json"
    go.set()


def test_a_new_worktree_and_a_branch_seen_before_parse_nothing(
    context, make_context, tmp_path, monkeypatch
):
    commit(context.write({**DEFINITION, "use.py": CALL}).root)
    context("architecture")
    git(context.root, "switch", "-c", "other")
    commit(context.write({"use.py": "", "new.py": CALL + "\n"}).root)
    assert context.callers("target")[0] == ["new.py::user"]
    monkeypatch.setattr(Pool, "parse", lambda *_: pytest.fail("parsed again"))
    git(context.root, "worktree", "add", tmp_path / "tree", "main")
    tree = make_context(tmp_path / "tree")
    assert (tree.callers("target")[0], tree.found("user")) == (["use.py::user"], ["use.py"])
    git(context.root, "switch", "--detach", "main")
    assert context.callers("target")[0] == ["use.py::user"]


def test_diff_shows_edits_inside_a_submodule(context, tmp_path):
    commit(write_files(tmp_path, {"a.py": "one\n", "b.py": "one\n"}))
    git(context.root, "submodule", "add", tmp_path, "sub")
    commit(context.root)
    commit(write_files(context.root / "sub", {"b.py": "committed\n"}))
    context.write({"sub/a.py": "two\n", "sub/new.py": "", "sub/.env": "A=1"})
    data = context("diff").data
    assert (data["changed"], data["untracked"]) == (["sub", "sub/a.py", "sub/b.py"], ["sub/new.py"])
    assert "+++ b/sub/a.py\n@@ -1 +1 @@\n-one\n+two\n" in data["patch"]
    assert context("diff", relative_path="sub/a.py").data["changed"] == ["sub/a.py"]


def test_diff_names_a_huge_file_and_shows_the_rest(context, monkeypatch):
    monkeypatch.setattr(diff, "MAX_PATCH_BYTES", 1_000)
    commit(context.write({"big.txt": "line\n" * 300, "a.py": "one\n"}).root)
    (context.root / "big.txt").unlink()
    text = context.write({"a.py": "two\n"})("diff").text
    assert "D big.txt (not compared: over 1,000 bytes)" in text
    assert "+two" in text and "-line" not in text
    context.write({"a.py": "x\n" * 400})
    assert "The patch is over 1,000 bytes" in context("diff").text


@pytest.mark.parametrize("count", [1, 150])
def test_references_follow_a_few_changes_and_many(context, count):
    names = [f"{n}.txt" for n in range(count)]
    context.write({"kept.txt": "rare", "gone.txt": "rare", "a.bin": b"\0\1", "b.bin": "rare"})
    context.write(dict.fromkeys(names, "other"))
    assert places(context, "rare") == ["b.bin:1", "gone.txt:1", "kept.txt:1"]
    (context.root / "gone.txt").unlink()
    context.write({"a.bin": "rare", "b.bin": b"\0\1rare", **dict.fromkeys(names, "rare")})
    expected = [f"{name}:1" for name in ["a.bin", "kept.txt", *names]]
    assert sorted(places(context, "rare")) == sorted(expected)
    assert context("references", query="other").text == "No match.\nNot searched: 1 binary file."


def test_each_handle_of_callers_gives_the_rest_of_its_own_list(context):
    calls = "".join(f"def é{n}(): target()\n" for n in range(25))
    context.write(
        {**DEFINITION, "a.py": f"from lib import target\n{calls}", "a.md": "target\n" * 9}
    )
    handles = re.findall(r"more handle=(\S+)", context("callers", query="target").text)
    assert [context.app.call("more", {"handle": each}).text.split("\n") for each in handles] == [
        [f"- a.py:{n + 2} é{n}" for n in range(20, 25)],
        [f"- a.md:{n} target" for n in range(4, 10)],
    ]


@settings(derandomize=True, database=None, deadline=None)
@given(st.binary() | st.text().map(str.encode))
def test_a_word_filter_misses_no_word(content):
    assert Filters({"a": word_filter(content)}).holding(words_of(content)) == ["a"]


@settings(derandomize=True, database=None)
@given(st.text("ab_é$ .\n", max_size=30), st.text("abé.", min_size=1, max_size=3))
def test_whole_words_are_as_a_regular_expression_finds_them(content, word):
    pattern = re.compile(rf"(?<![\w$]){re.escape(word)}(?![\w$])")
    expected = [n for n, line in enumerate(content.split("\n"), 1) if pattern.search(line)]
    found = mentions._lines("a", content.encode(), word.encode(), word=True)
    assert [each.line for each in found] == expected
