import os

import pytest
from agent_guidance.testing import write_files
from agent_guidance_skills._advice.project import table
from agent_guidance_skills.commands import skills
from click.testing import CliRunner

HEAD = "---\nname: a\ndescription: Does a thing\n---\n"


@pytest.fixture
def lint(app):
    def run(*words):
        return CliRunner().invoke(
            skills, ["lint", *map(str, words)], obj=app, catch_exceptions=False
        )

    return run


def test_the_catalog_is_complete(make_app):
    listed = make_app("search", "stack", "skills").read_resource("standards://manifest")[0]
    assert listed.count("standards://skill/") >= 185
    assert listed.count("standards://document/") >= 20
    advice = table("advice")
    for each in (*advice["verify"].values(), *advice["topics"].values()):
        assert f"standards://document/{each.get('standard', 'coding-standard')}" in listed


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("Only text", "1: error: there is no front matter"),
        (HEAD.replace("name: a", "name: b") + "Text", "2: error: 'name' must equal"),
        (HEAD.replace("name: a", "name: a--b") + "Text", "2: error: 'name' takes lowercase"),
        (HEAD.replace("Does a", "Use for: a") + "Text", "3: error: the front matter is not YAML"),
        (HEAD.replace("Does a thing", "x" * 1025) + "Text", "3: error: 'description' has 1,025"),
        (HEAD.replace("thing", "x\nmetadata:\n  a: [b]") + "Text", "4: error: 'metadata' must"),
        (HEAD.replace("thing", "x\nmetadata:\n  dependencies: z") + "Text", "1: error: the dep"),
        (HEAD.replace("thing", "x\nmetadata:\n  dependencies: a") + "Text", "1: error: its dep"),
        (HEAD + "\nSee\n[it](refs/x.md#top).", "7: error: the link to refs/x.md is broken"),
        (HEAD + "```python\ndef f(:\n```", "5: error: this python block does not parse"),
        (HEAD + '```json\n{"a": 1,}\n```', "5: error: this json block"),
        (HEAD + "```yaml\na: [\n```", "5: error: this yaml block"),
        (HEAD + "```toml\na =\n```", "5: error: this toml block"),
        (HEAD + "```xml\n<a>\n```", "5: error: this xml block"),
        pytest.param(
            HEAD + "```sh\nif true; then\n```",
            "5: error: this sh block",
            marks=pytest.mark.skipif(os.name == "nt", reason="needs bash"),
        ),
        (HEAD + "```go\nfunc f() {}\n", "5: error: this code block is never closed"),
        (HEAD.encode("utf-16"), "1: error: unreadable: it is not UTF-8"),
    ],
)
def test_each_fault_is_named_with_its_line(lint, tmp_path, text, finding):
    done = lint(write_files(tmp_path / "a", {"SKILL.md": text}))
    assert done.exit_code == 1
    assert f"SKILL.md:{finding}" in done.output


def test_what_is_fine_passes_and_nothing_runs(lint, skill, catalog, project, tmp_path):
    skill(catalog, "installed", "Is there")
    mark = tmp_path / "ran"
    body = (
        "[Notes](my%20notes.md), [site](https://example.com), `[no](link)`\n"
        f"```sh\ntouch {mark} $(touch {mark}); git show <commit>\n```\n"
        f"1. Then:\n   ```python\n   await open({str(mark)!r}, 'w')\n   ```\n"
        '```json\n// package.json\n"a": 1\n```\n```yaml\na: !Ref b\n---\nc: ${{ d }}\n```'
    )
    text = HEAD.replace("thing", "x\nmetadata:\n  dependencies: installed") + body
    files = {"SKILL.md": "\ufeff" + text.replace("\n", "\r\n"), "my notes.md": ""}
    write_files(project / ".claude/skills/a", files)
    assert lint("--strict").output == "1 checked: 0 errors, 0 warnings.\n"
    assert not mark.exists()


def test_near_duplicates_warn(lint, skill, tmp_path):
    words = " ".join(f"word{number}" for number in range(60))
    skill(tmp_path, "a", "First", words)
    skill(tmp_path, "b", "Second", words.replace("word30", "other"))
    skill(tmp_path, "c", "Third", words[::-1])
    done = lint(tmp_path)
    assert f"b{os.sep}SKILL.md:1: warning: its text is 93% the same" in done.output
    assert "0 errors, 1 warnings" in done.output
    assert (done.exit_code, lint("--strict", tmp_path).exit_code) == (0, 1)


@pytest.mark.parametrize(("description", "status"), [("Fix issue #12", 1), ("'Fix issue #12'", 0)])
def test_a_description_that_yaml_would_cut_warns(lint, skill, tmp_path, description, status):
    skill(tmp_path / "mine", "a", description)
    done = lint("--strict", tmp_path / "mine")
    assert (done.exit_code, "3: warning: other clients cut" in done.output) == (status, status)
