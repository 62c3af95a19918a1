import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from agent_guidance import GuidanceError
from agent_guidance.testing import commit, write_files
from agent_guidance_skills._outside.snapshot import locate
from agent_guidance_skills.commands import skills
from click.testing import CliRunner


@pytest.fixture
def run(app):
    def invoke(*words):
        try:
            return (
                CliRunner()
                .invoke(skills, list(map(str, words)), obj=app, catch_exceptions=False)
                .output
            )
        except GuidanceError as error:
            return str(error)

    return invoke


@pytest.fixture
def source(tmp_path, skill):
    folder = tmp_path / "team"
    skill(folder / "skills", "queues", "Consume kafka")
    skill(folder / "skills", "closed", "Write letters", license="Proprietary")
    commit(write_files(folder, {"LICENSE": "Permission is hereby granted, free of charge"}))
    return folder


@pytest.fixture
def record(app):
    return app.folders.data / "skill-libraries/libraries.json"


def head(folder):
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip()


def test_add_update_and_remove(run, source, skill, found, guidance, record):
    assert "obra/superpowers" in run("list")
    added = run("add", source.as_uri())
    assert head(source)[:12] in added and "Proprietary (closed); MIT (queues)" in added
    assert "licence: MIT" in guidance("get", identifier="queues").text
    assert run("add", source).startswith("ALREADY_EXISTS")
    assert "up to date" in run("update")
    skill(source / "skills", "queues", "Consume pulse")
    commit(source)
    assert found("kafka") == ["queues"]
    assert f"pinned: {head(source)[:12]}" in run("update")
    assert (found("kafka"), found("pulse")) == ([], ["queues"])
    run("remove", "team")
    assert found("pulse") == [] and not list(record.with_name("copies").iterdir())


def test_libraries_come_after_the_user_and_before_the_catalog(
    run, source, skill, catalog, users, guidance
):
    skill(catalog, "queues", "Bundled")
    skill(users, "closed", "Mine")
    run("add", source)
    origins = [guidance("get", identifier=name).data["origin"] for name in ("queues", "closed")]
    assert origins == ["team", "user"]


@pytest.mark.parametrize("lost", ["skills", "."])
def test_a_failed_update_keeps_the_old_copy(run, source, found, lost):
    run("add", source)
    shutil.rmtree(source / lost)
    if source.exists():
        commit(source)
    assert "team: kept at" in run("update")
    assert "last update failed" in run("list")
    assert found("kafka") == ["queues"]


def test_a_library_can_be_held_at_a_commit(run, source, skill, found):
    first = head(source)
    skill(source / "skills", "queues", "Consume pulse")
    commit(source)
    run("add", source, "--ref", first)
    assert "up to date" in run("update")
    assert found("kafka") == ["queues"]


@pytest.mark.parametrize("in_git", [True, False])
def test_links_reveal_nothing_outside(run, skill, guidance, record, tmp_path, in_git):
    outside = skill(tmp_path, "private", "private words")
    folder = write_files(tmp_path / "lib", {"shared/notes.md": "Shared", ".env": "private"})
    home = skill(folder, "a", "First")
    (write_files(home, {"run.sh": "true"}) / "run.sh").chmod(0o755)
    links = {"refs": "../shared", "out.md": outside / "SKILL.md", "up": "../..", "e.md": "../.env"}
    for name, target in links.items():
        (home / name).symlink_to(target)
    (folder / "b").symlink_to("../private")
    (write_files(folder / "c", {"x": ""}) / "SKILL.md").symlink_to(outside / "SKILL.md")
    if in_git:
        commit(folder)
    assert "lib: 1 skill\n" in run("add", folder)
    assert guidance("get", identifier="a").data["files"] == ["refs/notes.md", "run.sh"]
    for file in record.parent.glob("copies/**/*.*"):
        assert "private" not in file.read_text() and not file.stat().st_mode & 0o111


@pytest.mark.parametrize(("theirs", "ours"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_either_hash_function(skill, tmp_path, guidance_env, catalog, make_cli, theirs, ours):
    folder = skill(tmp_path, "solo", "Brew coffee")
    subprocess.run(["git", "init", "-q", f"--object-format={theirs}", folder], check=True)
    commit(folder)
    write_files(Path(guidance_env["HOME"]), {".gitconfig": f"[init]\ndefaultObjectFormat={ours}"})
    cli = make_cli("search", "stack", "skills", env={"GIT_DEFAULT_HASH": ours})
    assert head(folder)[:12] in cli("skills", "add", folder.as_uri()).stdout
    assert "up to date" in cli("update").stdout


def test_a_repository_that_is_one_skill(run, skill, tmp_path, found):
    commit(folder := skill(tmp_path, "solo", "Brew coffee"))
    run("add", folder)
    assert found("coffee") == ["solo"]


def test_bad_sources_and_names_are_refused(run, source, tmp_path, record):
    for words in (["ext::sh -c x"], [source, "--name", "../x"], [source, "--ref", "--all"]):
        assert run("add", *words).startswith("INVALID_ARGUMENT")
    assert "no readable SKILL.md" in run("add", write_files(tmp_path / "none", {"a.md": "Text"}))
    assert not record.exists()


def test_sources_as_people_type_them(tmp_path):
    for given in ("Acme/skills", "github.com/Acme/skills.git", "https://github.com/Acme/skills/"):
        assert locate(given, tmp_path) == ("https://github.com/Acme/skills", "acme-skills")
    assert locate("git@example.com:acme/skills.git", tmp_path)[1] == "acme-skills"
    with pytest.raises(GuidanceError, match="holds a credential"):
        locate("https://token@example.com/a/b", tmp_path)


def test_a_newer_record_is_named_and_left_alone(run, source, record, guidance):
    write_files(record.parent, {record.name: '{"format": 2}'})
    assert "its format is 2" in run("add", source)
    assert "its format is 2" in guidance("list").text
    assert record.read_text() == '{"format": 2}'


def test_due_libraries_are_updated_in_the_background(run, source, skill, found, record, app):
    run("add", source)
    skill(source / "skills", "queues", "Consume pulse")
    commit(source)
    stored = json.loads(record.read_text())
    stored["libraries"][0] |= dict.fromkeys(("checked", "tried"), time.time() - 8 * 86_400)
    record.write_text(json.dumps(stored))
    write_files(app.folders.config, {"config.toml": "# Mine\n[Skills]\nauto-update = 'off'\n"})
    run("auto-update", "monthly")
    assert app.config.user_file.read_text() == "# Mine\n[Skills]\nauto-update = 'monthly'\n"
    assert found("pulse") == []
    run("auto-update")
    for _ in range(600):
        if found("pulse"):
            break
        time.sleep(0.1)
    assert found("pulse") == ["queues"]


def test_the_flags_and_the_variable(make_cli, source):
    cli = make_cli("search", "stack", "skills", env={"AGENT_AUTO_UPDATE_INTERVAL": "monthly"})
    assert cli("skills", "add", str(source)).returncode == 0
    assert cli("--auto-update").stdout == "Automatic updates: monthly.\n"
    assert "up to date" in cli("--update").stdout
    shutil.rmtree(source)
    assert cli("update").returncode == 1
