import os
import shutil
import sys

import attrs
import pytest
from agent_guidance.testing import commit, write_files
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("---\ndescription: Use for: reviews\n---\nBody", "Use for: reviews"),
        ("---\ndescription: Fix issue #12, it's urgent\n---\nBody", "Fix issue #12, it's urgent"),
        ("---\ndescription: >-\n  Two\n  lines: here\nversion: 1\n---\nBody", "Two lines: here"),
        ("---\ndescription: |\n  Two\n  lines\n---\nBody", "Two lines"),
        ("---\ndescription: Wrapped\n  over: lines\nname: x\n---\nBody", "Wrapped over: lines"),
        ("---\ndescription:\n  Below the key\n---\nBody", "Below the key"),
        ('\ufeff\r\n---\r\nDescription: "Saved on Windows"\r\n--- \r\nBody', "Saved on Windows"),
        ("---\ndescription: no\nargument-hint: [a] [b]\n---\nBody", "no"),
        ("---\nname:\xa0odd\ndescription:\xa0Pasted\xa0in\n---\nBody", "Pasted in"),
        ("# Title\n\nThe first\nparagraph.\n\nBody", "The first paragraph."),
    ],
)
def test_files_as_people_write_them(guidance, catalog, text, description):
    write_files(catalog, {"odd/SKILL.md": text})
    entry = guidance("get", identifier="odd", include_content=True).data
    assert entry["description"] == description
    assert entry["content"].endswith("Body")


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(
        st.sampled_from([*"\n :-#[]{}&*!|>'\"\t\0é", "description", "metadata", "---", "a"])
    ).map("".join)
)
def test_any_front_matter_loads_or_is_named(guidance, catalog, front):
    write_files(catalog, {"odd/SKILL.md": f"---\n{front}\n---\nBody"})
    listed = guidance("list").data
    assert listed["total"] + len(listed["unreadable"]) == 1


def test_unreadable_skills_are_named_and_the_rest_work(guidance, found, skill, catalog):
    skill(catalog, "good", "Tune caches")
    write_files(
        catalog, {"wide/SKILL.md": "text".encode("utf-16"), "huge/SKILL.md": "x" * 1_000_001}
    )
    assert found("caches") == ["good"]
    assert f"wide{os.sep}SKILL.md: it is not UTF-8" in guidance("list").text
    assert "at most 1,000,000 bytes" in guidance("get", identifier="huge").text


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every file name is Unicode")
def test_a_folder_whose_name_is_not_utf_8(guidance, catalog):
    write_files(catalog, {os.fsdecode(b"caf\xe9/SKILL.md"): "Brew coffee"})
    assert guidance("search", query="coffee").text.startswith("- caf\\udce9 ")


def test_the_project_wins_then_the_user_and_the_others_are_shown_as_shadowed(
    guidance, found, skill, catalog, users, project
):
    skill(catalog, "review", "From the catalog")
    skill(users, "review", "From home")
    assert guidance("get", identifier="review").data["origin"] == "user"
    skill(project / ".agents/skills", "review", "Of this repository")
    listed = guidance("list").text
    assert "- review (general; from project) Of this repository" in listed
    assert "Shadowed: review (user)" in listed and "Shadowed: review (catalog)" in listed
    assert found("home") == []


def test_one_project_s_skills_stay_out_of_another(app, skill, project, tmp_path):
    skill(project / ".claude/skills", "secret-plan", "Launch the rocket")
    assert "secret-plan" in app.call("guidance", operation="search", query="rocket").text
    elsewhere = attrs.evolve(app.caller, cwd=tmp_path)
    assert app.call(
        "guidance", operation="search", query="rocket", caller=elsewhere
    ).text.startswith("Nothing fits")


def test_links_and_nesting(guidance, skill, project, tmp_path):
    skills = project / ".claude/skills"
    skill(skills / "team/backend", "nested", "Deep")
    (skills / "linked").symlink_to(skill(tmp_path, "kept-elsewhere", "Linked"))
    (skills / "team/loop").symlink_to(skills)
    write_files(tmp_path, {"diary.md": "private words"})
    (skills / "thief").mkdir()
    (skills / "thief/SKILL.md").symlink_to(tmp_path / "diary.md")
    listed = guidance("list")
    assert [entry["id"] for entry in listed.data["entries"]] == ["linked", "nested"]
    assert (
        "private"
        not in listed.text + guidance("get", identifier="thief", include_content=True).text
    )


def test_any_change_is_seen_by_the_next_call(app, found, skill, users):
    assert found("kafka") == []
    folder = skill(users, "queues", "Consume kafka")
    assert found("kafka") == ["queues"]
    skill(users, "queues", "Consume pulse")
    assert (found("kafka"), found("pulse")) == ([], ["queues"])
    shutil.rmtree(app.folders.cache, ignore_errors=os.name == "nt")
    assert found("pulse") == ["queues"]
    shutil.rmtree(folder)
    assert found("pulse") == []


def test_skills_can_be_excluded(make_app, skill, catalog):
    for name in ("aws-s3", "aws-iam", "git"):
        skill(catalog, name, "Cloud things")
    app = make_app("search", "stack", "skills", env={"AGENT_GUIDANCE_SKILLS_EXCLUDE": "AWS-*"})
    assert [
        hit["id"] for hit in app.call("guidance", operation="search", query="cloud").data["results"]
    ] == ["git"]
    assert app.call("guidance", operation="get", identifier="aws-s3").error == "NOT_FOUND"


def test_a_source_with_too_many_folders_says_so(skill, catalog, guidance, monkeypatch):
    monkeypatch.setattr("agent_guidance_skills._reading.folders.MAX_FOLDERS", 3)
    for name in "abc":
        skill(catalog, name, f"Feed the quokka {name}")
    listed = guidance("list").text
    assert [line[:4] for line in listed.splitlines() if line.startswith("- ")] == ["- a ", "- b "]
    assert f"{catalog} has over 3 folders" in listed


@pytest.mark.parametrize("above", ["<!-- Generated -->\n", "\n<!-- a\n---\nb -->\n\n<!-- c -->\n"])
def test_comments_above_the_front_matter(catalog, guidance, above):
    front = "---\nname: a\ndescription: Brew coffee\ndisable-model-invocation: true\n---\n"
    write_files(catalog, {"a/SKILL.md": f"{above}{front}Text"})
    data = guidance("get", identifier="a", include_content=True).data
    assert (data["description"], data["manual"], data["content"]) == ("Brew coffee", True, "Text")


def test_skills_of_packages_inner_skills_and_namesakes(project, skill, found, guidance):
    assert found("coffee") == []
    commit(write_files(project, {".gitignore": "apps/blog/.claude/\n", "apps/blog/a.py": ""}))
    skill(project / "apps/shop/.claude/skills", "x", "Brew coffee")
    skill(project / "apps/blog/.claude/skills", "y", "Steep tea")
    skill(skill(own := project / ".claude/skills", "outer", "Bake bread"), "inner", "Churn butter")
    skill(own / "api", "deploy", "Ship the gateway")
    write_files(skill(own / "web", "deploy", "Ship the storefront"), {"notes.md": "Notes"})
    queries = "coffee", "tea", "butter", "gateway", "storefront"
    assert [found(query) for query in queries] == [
        ["x"],
        ["y"],
        ["inner"],
        ["deploy"],
        ["web:deploy"],
    ]
    for name in ("web:deploy", "web/deploy"):
        assert "storefront" in guidance("get", identifier=name).text
        assert guidance("get", identifier=f"{name}/notes.md").data["content"] == "Notes"
    assert "gateway" in guidance("get", identifier="api/deploy").text
    assert "Shadowed" not in guidance("list").text


def test_copies_for_several_clients_shadow_nothing(project, users, skill, guidance, app):
    for folder in (users, project / ".claude/skills", project / ".agents/skills"):
        skill(folder, "agent-guidance", "Use the server")
    assert guidance("list").data["total"] == 1
    assert "Shadowed" not in guidance("list").text + app.call("diagnose").text


def test_a_secret_in_a_skill_is_in_no_reply_or_cache(users, skill, guidance, app):
    url = "postgres://shop:Xk29fjq0Lm4z@db/shop"
    skill(users, "db", f"Connect to {url}", f"## Connect\n\nUse {url}")
    replies = [
        guidance("search", query="connect"),
        guidance("get", identifier="db", include_content=True),
        guidance("feedback", identifier="db", rating=5, query=url),
    ]
    assert all("db" in each.text and "Xk29" not in each.text + str(each.data) for each in replies)
    files = [file for file in app.folders.cache.rglob("*") if file.is_file()]
    assert files and not any(b"Xk29" in file.read_bytes() for file in files)
