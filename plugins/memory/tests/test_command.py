"""`agent-guidance memories`, and what a person sees of stored secrets."""

import json
import os
import subprocess
import sys

import pytest
from agent_guidance.testing import write_files

PASSWORD = "x9Kq" + "27vLm4Tz"
URL = f"postgres://shop:{PASSWORD}@db/shop"


@pytest.fixture
def cli(make_cli, tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text("import sys\nopen(sys.argv[1], 'a').write(' and Tuesday')\n")
    return make_cli("files", "search", "memory", env={"VISUAL": f'"{sys.executable}" "{editor}"'})


@pytest.fixture
def untidy(open_app, save, project):
    """A stale memory, and two that say nearly the same."""
    app = open_app()
    write_files(project, {"src/a.py": "A = 1\n"})
    ids = [save(app, "Constant", "src/a.py has the constant")]
    ids += [save(app, "API port", f"The API port is {port}") for port in (8080, 9090)]
    (project / "src/a.py").unlink()
    return ids


def test_list_show_edit_and_delete(cli, open_app, save):
    app = open_app()
    id_, other = save(app, "Deploys", "Deploy on Monday"), save(app, "Tabs", "No tabs")
    assert cli("memories", "list").stdout.split()[:3] == ["-", other, "Tabs"]
    [found] = json.loads(cli("memories", "list", "monday", "--json").stdout)["memories"]
    assert (found["id"], found["stale"]) == (id_, [])
    assert "Changed content" in cli("memories", "edit", id_).stdout
    assert cli("memories", "show", id_).stdout.endswith("Deploy on Monday\n and Tuesday\n")
    edited = cli("memories", "edit", id_, "--content", "-", "--json", stdin="Never")
    assert json.loads(edited.stdout)["changed"] == ["content"]
    refused = cli("memories", "edit", id_, "--content", URL)
    assert refused.returncode == 1 and refused.stderr.startswith("SECRET")
    assert cli("memories", "delete", id_, "nothing").stderr.startswith("NOT_FOUND")
    assert json.loads(cli("memories", "delete", id_, "--json").stdout) == {"deleted": [id_]}
    assert json.loads(cli("memories", "show", id_, "--json").stdout)["error"] == "NOT_FOUND"


def test_review_lists_in_a_pipe(cli, untidy):
    text, data = (cli("memories", "review", *more).stdout for more in ([], ["--json"]))
    assert text.startswith(f"## Stale\n- {untidy[0]} Constant") and "## Repeated" in text
    [group] = json.loads(data)["repeated"]
    assert [each["id"] for each in group] == [untidy[2], untidy[1]]
    assert cli("memories", "list", "--stale").stdout.count("\n- ") == 0


@pytest.mark.skipif(os.name != "posix", reason="It needs a pseudo-terminal.")
def test_review_walks_through_them_at_a_terminal(cli, untidy, open_app):
    ours, theirs = os.openpty()
    os.write(ours, b"k\n1\n")
    argv = [sys.executable, "-m", "agent_guidance", "memories", "review"]
    subprocess.run(argv, env=cli.env, cwd=cli.cwd, stdin=theirs, stdout=theirs, check=True)
    assert "stale: src/a.py was removed" in os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    left = open_app().call("list_memories").data["memories"]
    assert [(each["id"], each["stale"]) for each in left] == [(untidy[2], []), (untidy[0], [])]


def test_a_stored_secret_opens_redacted_and_is_named(cli, open_app, project):
    content = f"{'Connect to staging. ' * 6}\n{URL}"
    record = {"title": "Staging", "content": content, "metadata": {"password": PASSWORD}}
    name = ".agent-guidance/memories/memories/old.json"
    write_files(project, {name: json.dumps({"format": 1, "record": record})})
    app = open_app()
    for tool, arguments in [
        ("get_memory", {"id": "old"}),
        ("list_memories", {}),
        ("search_memories", {"query": "staging"}),
        ("update_memory", {"id": "old", "category": "ops"}),
    ]:
        result = app.call(tool, arguments)
        assert "old" in result.text and PASSWORD[:4] not in f"{result.text}{result.data}"
    assert "old" not in app.call("search_memories", query=PASSWORD).text.split()
    assert URL in (project / name).read_text()
    cached = (path for path in app.folders.cache.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in cached)
    doctor = cli("doctor")
    assert doctor.returncode == 1 and PASSWORD not in doctor.stdout
    assert "old: 'content' holds a secret" in doctor.stdout and "on line 2" in doctor.stdout
