import json

import pytest
from agent_guidance import GuidanceError
from agent_guidance.testing import write_files
from agent_guidance_kg._cli.validate import Validation
from agent_guidance_kg._config.harness import Harness

PLAN = "plans/active/better-ranking.yaml"
BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n"
    for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


def issues(graph, root):
    found = Validation(graph.host, root).files
    return [(i["severity"], i["line"], i["path"]) for file in found for i in file["issues"]]


@pytest.mark.parametrize(
    ("file", "old", "new", "issue"),
    [
        ("harness.yaml", "name: shelf", "name: Shelf", ("error", 2, "name")),
        ("harness.yaml", "role: library", "rank: 1", ("warning", 7, "repos[0].rank")),
        ("harness.yaml", "version: 1", "knowledge_file: no.yaml", ("error", 1, "knowledge_file")),
        ("knowledge.yaml", "id: app", "id: wiki", ("error", 19, "sources[2].id")),
        (
            "knowledge.yaml",
            "connector: git",
            "connector: svn",
            ("error", 14, "sources[1].connector"),
        ),
        ("knowledge.yaml", "repo: app", "repo: web", ("error", 15, "sources[1].repo")),
        ("knowledge.yaml", "ref: HEAD", "ref: a: b", ("error", 16, "sources[1].ref")),
        (
            "knowledge.yaml",
            "ref: HEAD",
            "label: {level: secret}",
            ("error", 18, "sources[1].label"),
        ),
        ("knowledge.yaml", "integrity: T", "colour: T", ("error", 18, "sources[1].label.colour")),
        (
            "knowledge.yaml",
            "internal, integrity: T",
            "high",
            ("error", 18, "sources[1].label.level"),
        ),
        ("knowledge.yaml", "level: internal, integrity: T", "", ("warning", 13, "sources[1]")),
        ("knowledge.yaml", r"\bUC", "(UC", ("error", 26, "identifiers[0].pattern")),
        ("contracts.yaml", "verify:", "status:", ("warning", 3, "seams[0]")),
        ("contracts.yaml", "owner: app", "owner: web", ("warning", 5, "seams[0].owner")),
        (PLAN, "id: better-ranking", "id: other", ("warning", 1, "id")),
        (PLAN, "app@1a2b3c4", "see 1a2b3c4", ("warning", 12, "steps[0].evidence")),
        (PLAN, "evidence: app@1a2b3c4", "done_at: 2025-13-01", ("warning", 8, "steps[0]")),
        (PLAN, "depends_on: [1]", "depends_on: [7]", ("warning", 16, "steps[1].depends_on")),
        (PLAN, "status: pending", "status: soon", ("warning", 17, "steps[1].status")),
        (PLAN, "app@1a2b3c4", "hash 1a2b3c4", None),
        (PLAN, "status: pending", "status: descoped", None),
        ("knowledge.yaml", "ref: HEAD", "pulls: false\n    fetch: true\n    allow: [dist/*]", None),
    ],
)
def test_each_fault_has_its_line_and_key(graph, shelf, file, old, new, issue):
    text = (shelf / file).read_text().replace(old, new)
    (shelf / file).write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert issues(graph, shelf) == ([issue] if issue else [])


def test_ontology(graph, shelf):
    with (shelf / "knowledge.yaml").open("a") as file:
        file.write("  - {kind: Risk, pattern: R-1}\nontology: o.yaml\n")
    write_files(
        shelf, {"o.yaml": "node_kinds: [Plan, {name: Team}]\nrelations: [equals, guards]\n"}
    )
    keys = [key for *_, key in issues(graph, shelf)]
    assert keys == ["identifiers[1].kind", "node_kinds[0]", "relations[0]"]


@pytest.mark.parametrize(
    "text",
    [
        BOMB,
        "[" * 100_000,
        "a: &a [*a]",
        "a: !!python/name:os.system",
        "a: !!bool x",
        b"\xff\xff",
        "",
        "- a",
    ],
    ids=range(8),
)
def test_unusable_yaml_is_named(shelf, text):
    write_files(shelf, {"knowledge.yaml": text})
    with pytest.raises(GuidanceError, match=r"INVALID_CONFIG: .*knowledge.yaml:\d+: "):
        Harness.load(shelf)


def test_sync_names_a_misspelt_key(shelf, cli_in):
    file = shelf / "knowledge.yaml"
    file.write_text(file.read_text().replace("exclude", "exlude"))
    done = cli_in(shelf)("kg", "sync", "--source", "wiki")
    assert "knowledge.yaml:11: sources[0].exlude: unknown key" in done.stderr


def test_the_command(shelf, cli_in):
    cli = cli_in(shelf / "docs")
    write_files(shelf, {"bindings/b.yaml": "bindings:\n  - {from: a, rel: X, to: b}\n"})
    done = cli("harness", "validate")
    assert done.returncode == 1 and "b.yaml:2: error: bindings[0].rel: expected" in done.stdout
    report = json.loads(cli("harness", "validate", "../contracts.yaml", "--json").stdout)
    assert (report["ok"], [file["kind"] for file in report["files"]]) == (True, ["contracts"])
