"""The git and harness connectors, and projects with no harness."""

import json
from pathlib import Path

import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance_code import Code
from agent_guidance_kg._building import builder
from agent_guidance_kg._config.host import Host
from agent_guidance_kg._connectors.markdown import fragments
from agent_guidance_kg._sync.log import Log

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def change(graph):
    graph.configure({"app": {"connector": "git", "repo": "app"}}, ["app"])

    def change(files):
        commit(write_files(graph.root / "app", files))
        (run,) = graph.sync()
        assert run["status"] == "ok", run
        graph.build()
        return run

    return change


def logged(graph, source="app"):
    log = Log(graph.folder)
    found = {id_: log.message(head.seq) for id_, head in log.heads(source).items() if head.live}
    log.close()
    return {id_.partition(":file:")[2]: item for id_, item in found.items() if ":file:" in id_}


def test_what_is_read(git, graph, change, tmp_path):
    (graph.root / "app").mkdir()
    (graph.root / "app/link.md").symlink_to(write_files(tmp_path, {"out.md": "# Out"}) / "out.md")
    files = {
        "a.py": "import os\n\n@x\ndef f():\n    pass\n",
        "R.MD": "\ufeff# Hi\r\n",
        "Makefile": "",
    }
    files |= {"big.txt": "x" * 600_000, "latin.txt": b"\xe9", "a.png": b"\0", "a b é.txt": "x"}
    change(files | {".env": "A=1", "node_modules/x/i.js": "", "u.lock": "x", "state/s.md": ""})
    items = logged(graph)
    assert {path: item["kind"] for path, item in items.items()} == {
        "a.py": "code",
        "R.MD": "markdown",
        "Makefile": "config",
        "a b é.txt": "text",
        **dict.fromkeys(["big.txt", "latin.txt", "a.png", "u.lock"], "asset"),
        "state/s.md": "markdown",
    }
    parts = [(each["anchor"], each["text"]) for each in items["a.py"]["fragments"]]
    assert parts == [("_module", "import os\n\n"), ("f", "@x\ndef f():\n    pass\n")]
    assert items["R.MD"]["fragments"][0]["title"] == "Hi"
    assert items["a.py"]["rev"] == git(graph.root / "app", "rev-parse", "HEAD:a.py")
    source = {
        "connector": "git",
        "repo": "app",
        "include": ["*.md", "*.js"],
        "allow": ["node_modules/*", ".env"],
        "assets": False,
    }
    graph.configure({"app": source}, ["app"])
    graph.sync()
    assert set(logged(graph)) == {"state/s.md", "node_modules/x/i.js"}


def test_the_latest_read_wins_and_commits_follow(git, graph, change, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    change({"a.py": "def old(): pass\n", "b.py": ""})
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2021-01-01T00:00:00Z")
    assert change({"a.py": "def new(): pass\n"})["changed"] == 2
    assert [item["rev_time"][:4] for item in logged(graph).values()] == ["2021", "2020"]
    head = git(graph.root / "app", "rev-parse", "HEAD")
    assert ("changes", "app:file:a.py") in graph.edges(f"app:commit:{head}")
    git(graph.root / "app", "checkout", "-q", "HEAD~")
    graph.sync()
    graph.build(verify=True)
    assert graph.found("old") and not graph.found("new")
    assert graph.call("kg_node", id=f"app@{head}").error == "NOT_FOUND"
    assert graph.sync()[0]["changed"] == 0 and graph.build()["skipped"]


def test_an_exclusion_stays_held_through_later_commits(graph, change):
    change({f"{folder}/{n}.md": "" for folder in ("open", "private") for n in range(6)})
    graph.configure({"app": {"connector": "git", "repo": "app", "exclude": ["private/*"]}}, ["app"])
    assert len(graph.sync()[0]["held"]) == len(change({"open/0.md": "x"})["held"]) == 6


def test_a_folder_of_a_repository(graph, change):
    change({"sub/a.md": "", "b.md": ""})
    graph.configure({"app": {"connector": "git", "path": "app/sub"}})
    assert change({"b.md": "x"})["commits"] == 2
    assert set(logged(graph)) == {"a.md"}


def test_a_mentioned_commit_is_the_commit(git, graph, change):
    change({"a.py": ""})
    short = git(graph.root / "app", "rev-parse", "--short=9", "HEAD")
    change({"notes.md": f"Fixed in app@{short}."})
    assert ("mentions", f"commit:app@{short}") in graph.edges("app:file:notes.md")
    assert ("changes", "app:file:a.py") in graph.edges(f"commit:app@{short}")


def test_links_follow_edits_in_other_files(graph, change):
    change(
        {"a.py": "from b import Base\nclass A(Base):\n    def run(self): self.go()\n", "b.py": ""}
    )
    change({"b.py": "class Base:\n    def run(self): pass\n    def go(self): pass\n"})
    assert ("inherits", "symbol:app:b.py::Base") in graph.edges("app:a.py::A")
    wanted = {("overrides", "symbol:app:b.py::Base.run"), ("calls", "symbol:app:b.py::Base.go")}
    assert wanted <= graph.edges("app:a.py::A.run")
    change(
        {
            "w/x.ts": "import { y } from './y';\nexport function x() { y(); }\n",
            "w/y.ts": "export function y() {}\n",
        }
    )
    assert ("calls", "symbol:app:w/y.ts::y") in graph.edges("w/x.ts::x")


def test_secrets_reach_no_store(git, graph, change):
    (graph.root / "app").mkdir()
    git(graph.root / "app", "init", "-q", "-b", "trunk")
    git(graph.root / "app", "remote", "add", "origin", f"https://me:{TOKEN}@forge.test/o/r.git")
    assert change({"a b.md": f"# Key {TOKEN}\npassword = 'hunter2!'\n"})["redactions"] == 2
    item = logged(graph)["a b.md"]
    assert item["uri"] == "https://forge.test/o/r/blob/trunk/a%20b.md"
    assert TOKEN not in json.dumps(item) and "hunter2" not in json.dumps(item)
    graph.configure({"wiki": {}})
    graph.send(graph.page("wiki:page:a", f"# {TOKEN}\n", title=TOKEN))
    graph.build()
    assert TOKEN.lower().encode() not in (graph.folder / "graph.sqlite").read_bytes().lower()


def test_markdown_fragments():
    text = "---\n# no\n---\nlead\n# A b!\n```\n# code\n```\n## A b ##\n### C#\n# A b\n"
    assert [(each["anchor"], each.get("parent"), each["span"]) for each in fragments(text)] == [
        ("_preamble", None, "lines 1-4"),
        ("a-b", None, "lines 5-8"),
        ("a-b-1", "a-b", "lines 9-9"),
        ("c", "a-b-1", "lines 10-10"),
        ("a-b-2", None, "lines 11-11"),
    ]


def test_a_nested_repository_keeps_its_own_label(graph):
    commit(write_files(graph.root / "app", {"deal.md": "# Orchid\n"}))
    write_files(graph.root, {".x/a.md": "", "proposals/a.md": "", "r.yaml": "", "d/e.yml": ""})
    app = {"connector": "git", "repo": "app", "label": {"level": "secret"}}
    graph.configure({"h": {"connector": "harness"}, "app": app}, ["app"])
    graph.sync()
    graph.build()
    assert [item["kind"] for item in logged(graph, "h").values()] == [
        "yaml",
        "manifest",
        "knowledge",
        "registry",
    ]
    assert graph.found("orchid") == []


def test_a_plain_repository_then_a_harness(git, project, cli_in):
    cli = cli_in(project)
    assert "names no commit" in cli("kg", "sync").stdout
    commit(
        write_files(project, {"pkg/a.py": "def go(): pass\n", "README.md": "# Use\nCall `go`.\n"})
    )
    assert "NO_GRAPH" in cli.mcp().call("kg_search", query="go")
    assert cli("kg", "sync", "--build", cwd=project / "pkg").returncode == 0
    assert "README.md#use" in cli.mcp().call("kg_impact", id="a.py::go")
    assert git(project, "status", "--porcelain") == ""
    assert cli("harness", "init", "--name", "mine").returncode == 0
    assert cli("harness", "init").returncode == 1
    assert cli("harness", "validate").stdout == "2 files, 0 errors, 0 warnings\n"
    commit(project)
    runs = json.loads(cli("kg", "sync", "--build", "--json").stdout)["runs"]
    assert [run["items"] for run in runs] == [2, 2]
    everything = json.loads(cli("kg", "sync", "--all", "--json").stdout)
    assert [(each["project"], each["ok"]) for each in everything["projects"]] == [("mine", True)]
    git(project, "worktree", "add", "-q", str(tree := project.with_name(f"{project.name}-tree")))
    assert cli("kg", "status", "--brief", cwd=tree).stdout.startswith("mine: ")


def test_finding_the_project(shelf, cli_in, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    cli = cli_in(elsewhere)
    assert cli("kg", "sync").returncode == cli("kg", "status").returncode == 2
    evo = write_files(
        Path(cli.env["AGENT_GUIDANCE_HOME"], "data/kg/shelf"), {"graph.sqlite": "theirs"}
    )
    assert cli("kg", "sync", "--build", "--project", str(shelf)).returncode == 0
    assert (evo / "graph.sqlite").read_text() == "theirs"
    assert cli("kg", "bind", "--project", "shelf").returncode == 0
    assert cli("kg", "status").returncode == 0
    assert json.loads(cli("kg", "bind", "--remove", ".", "--json").stdout) == {}
    commit(write_files(broken := tmp_path / "a-repo", {"a.md": ""}))
    cli("kg", "sync", cwd=broken)
    broken.rename(tmp_path / "gone")
    everything = json.loads(cli("kg", "sync", "--all", "--json").stdout)
    assert [each["ok"] for each in everything["projects"]] == [False, True]


def test_a_search_with_no_match_counts_the_documents_that_were_not_read(graph, change):
    assert "unread" not in graph.call("kg_search", query="zz").text
    change({"docs/big.md": "zz\n" * 200_000, "docs/old.txt": "zz café".encode("latin-1")})
    text = graph.call("kg_search", query="zz").text
    assert "2 unread documents" in text and "docs/big.md" in text


def test_impact_says_when_its_seed_was_not_read(graph, change):
    change({"src/big.py": "x = 1\n" * 100_000, "src/small.py": "x = 1\n"})
    assert "512 KiB" in graph.call("kg_impact", paths=["src/big.py"]).text
    small = graph.call("kg_impact", paths=["src\\small.py"]).text
    assert "seed: app:file:src/small.py" in small and "all uses of" not in small
    assert (
        "1 unread code file" in small and "src/big.py" in graph.call("kg_search", query="zz").text
    )


@pytest.mark.parametrize(
    "unreadable",
    ["id: feed\n" + "#\n" * (1 << 20), "id: é".encode("utf-16")],
    ids=["large", "utf-16"],
)
def test_a_plan_is_read_up_to_the_limit_of_yaml_and_never_dropped_unsaid(graph, unreadable):
    graph.configure({"harness": {"connector": "harness"}})
    for content, errors in (("id: feed\n" + "#\n" * 500_000, 0), (unreadable, 1)):
        write_files(graph.root, {"plans/active/feed.yaml": content})
        (run,) = graph.sync()
        graph.build()
        assert sum("feed.yaml: not UTF-8 text of at" in each for each in run["issues"]) == errors
        assert graph.call("kg_node", id="plan:feed").ok


def test_ordinary_values_are_not_redacted(graph, change):
    files = {"package.json": '{"dependencies": {"jsonwebtoken": "^9.0.0"}}\n'}
    files["settings.py"] = 'DATABASE_URL = "postgres://shop:Vx81kq0zLm@db/shop"\n'
    assert change(files)["redactions"] == 1
    assert "^9.0.0" in logged(graph)["package.json"]["body"]["text"]
    assert "Vx81kq0zLm" not in json.dumps(logged(graph))


@pytest.mark.parametrize(
    ("options", "note"),
    [(["--filter=blob:none", "--sparse"], "some files"), (["--filter=tree:0"], "older commits")],
)
def test_a_partial_clone_gives_what_is_there_and_says_so(git, graph, tmp_path, options, note):
    origin = tmp_path / "origin"
    for number in range(3):
        files = {
            "top.py": f"def top(): return {number}\n",
            f"sub/m{number}.py": "def deep(): pass\n",
        }
        commit(write_files(origin, files))
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(graph.root, "clone", "-q", *options, origin.as_uri(), "app")
    graph.configure({"app": {"connector": "git", "repo": "app"}}, ["app"])
    (run,) = graph.sync()
    assert (run["status"], run["items"], run["commits"]) == ("ok", 4, 3) and note in run["issues"][
        0
    ]
    graph.build()
    assert note in graph.call("kg_node", id="top.py::top").text
    if "--sparse" in options:
        assert not graph.found("deep")
        git(graph.root / "app", "sparse-checkout", "add", "sub")
        graph.sync()
        graph.build()
        assert len(graph.found("deep")) == 3
        assert "incomplete" not in graph.call("kg_node", id="top.py::top").text


def test_links_name_the_forges_default_branch(git, graph, tmp_path):
    commit(origin := write_files(tmp_path / "origin", {"a.md": ""}))
    git(origin, "branch", "-m", "develop")
    git(graph.root, "clone", "-q", str(origin), "app")
    git(graph.root / "app", "checkout", "-qb", "topic")
    git(graph.root / "app", "remote", "set-url", "origin", "git@forge.test:o/r.git")
    graph.configure({"app": {"connector": "git", "repo": "app"}}, ["app"])
    graph.sync()
    assert logged(graph)["a.md"]["uri"] == "https://forge.test/o/r/blob/develop/a.md"


def test_headings_in_comments_and_mentions_in_fences_are_not_read(graph, change):
    page = "# A\n<!--\n# Old\n-->\n- x\n\n  ```\n  b.py\n  ```\n"
    change({"a.md": page, "b.py": "", "c.rst": "Use\n~~~\n\nSee b.py.\n"})
    assert [each["anchor"] for each in logged(graph)["a.md"]["fragments"]] == ["a"]
    mentions = {node for rel, node in graph.edges("app:file:b.py", "in") if rel == "mentions"}
    assert mentions == {"app:file:c.rst"}


def test_callers_are_found_in_every_folder_of_the_projects_own(graph, change):
    caller = "from lib import go\ndef use():\n    go()\n"
    own = ["src/build/steps.py", "state/store.py"]
    foreign = {"env/pyvenv.cfg": "", "env/lib/x.py": caller, "node_modules/y/y.py": caller}
    change({"lib.py": "def go(): pass\n", **dict.fromkeys(own, caller), **foreign})
    calls = {node for rel, node in graph.edges("lib.py::go", "in") if rel == "calls"}
    assert calls == {f"symbol:app:{path}::use" for path in own}


def test_the_harness_connector_keeps_to_the_same_rule(graph):
    files = ["docs/build/a.md", "state/b.md", "env/pyvenv.cfg", "env/x/c.md", "node_modules/y/d.md"]
    write_files(graph.root, dict.fromkeys([*files, "secrets.yaml"], ""))
    graph.configure({"h": {"connector": "harness"}})
    graph.sync()
    assert set(logged(graph, "h")) == {*files[:2], "harness.yaml", "knowledge.yaml"}


@pytest.mark.parametrize("with_harness", [False, True])
def test_a_moved_project_keeps_its_graph_and_a_newcomer_gets_none(tmp_path, cli_in, with_harness):
    old, new = tmp_path.resolve() / "shop", tmp_path.resolve() / "store"
    commit(write_files(old, {"a.md": "# Quokka\n"}))
    cli = cli_in(old)
    if with_harness:
        cli("harness", "init")
    assert cli("kg", "sync", "--build").returncode == 0
    old.rename(new)
    commit(write_files(old, {"b.md": "# Wombat\n"}))
    if with_harness:
        cli("harness", "init")
    refusal = cli("kg", "query", "search", "quokka", cwd=old)
    assert ("PROJECT_TAKEN" if with_harness else "NO_GRAPH") in refusal.stdout + refusal.stderr
    assert "shop:file:a.md#quokka" in cli("kg", "query", "search", "quokka", cwd=new).stdout
    assert (cli("kg", "sync", "--build", cwd=old).returncode == 0) != with_harness
    assert cli("kg", "sync", "--all", "--build", cwd=tmp_path).returncode == 0
    assert "a.md#quokka" in cli("kg", "query", "search", "quokka", cwd=new).stdout
    assert "No node" in cli("kg", "query", "search", "wombat", cwd=new).stdout


def test_a_harness_in_no_repository_moves_with_those_inside_it(graph, change):
    change({"a.md": "# Quokka\n"})
    graph.root = graph.root.rename(graph.root.with_name("moved"))
    assert graph.found("quokka") and graph.sync()[0]["status"] == "ok"


def test_an_idle_build_asks_for_the_parsers_version_only_after_an_installation(
    graph, change, monkeypatch
):
    change({"a.py": "def f(): pass\n"})
    idle = Host(graph.env)
    assert builder.build(idle, idle.home.find(graph.root))["skipped"]
    assert "services" not in vars(idle)
    monkeypatch.setattr(builder, "installation_stamp", lambda: [1])
    assert graph.build()["skipped"]
    monkeypatch.setattr(builder, "installation_stamp", lambda: [2])
    monkeypatch.setattr(Code, "facts_version", "newer")
    assert graph.build()["redone"]
