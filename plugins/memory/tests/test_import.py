import json
import shutil
from pathlib import Path

import pytest
from agent_guidance.testing import write_files

FIXTURES = Path(__file__).parent / "fixtures"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.json")}


@pytest.mark.parametrize("version", ["v1.4", "v1.8"])
def test_a_store_comes_in_whole_and_once(make_cli, open_app, search, project, version):
    source = shutil.copytree(FIXTURES / version, project / ".agentic-tools-mcp")
    before, app, cli = snapshot(source), open_app(), make_cli("files", "search", "memory")
    assert "agent-guidance import agentic-tools" in app.call("list_memories").text
    assert cli("import", "agentic-tools").stdout == "Memories: 6 imported, 0 already here.\n"
    for old in map(json.loads, before.values()):
        new = app.call("get_memory", id=old["id"]).data
        assert [new[key] for key in ("title", "content", "createdAt", "updatedAt")] == [
            old[key] for key in ("title", "details", "dateCreated", "dateUpdated")
        ]
        assert (new["category"] or "general") == old["category"] and new["category"] != "general"
    [id_] = search(app, "creme brulee")
    app.call("update_memory", id=id_, content="Edited here")
    again = cli("import", "agentic-tools").stdout
    assert "0 imported, 6 already here" in again and f"differs from {id_}" in again
    assert app.call("get_memory", id=id_).data["content"] == "Edited here"
    assert snapshot(source) == before


def test_every_fault_of_a_source_is_reported(app, tmp_path):
    def note(id_, title="Title", details="Text"):
        return json.dumps({"id": id_, "title": title, "details": details})

    files = {
        "stray.json": note("up"),
        "memories/stray.json": note("dot").encode("utf-8-sig"),
        "memories/a/broken.json": "{",
        "memories/a/copy.json": note("dot"),
        "memories/a/empty.json": note(""),
        "memories/a/escape.json": note("../../x"),
        "memories/a/long.json": note("long", "t" * 80),
        "memories/a/repeat.json": note("up", details="Other"),
        "memories/a/token.json": note("token", details="ghp_" + "a1B2" * 9),
        "tasks/tasks.json": "{}",
    }
    source = write_files(tmp_path / "source", files)
    write_files(tmp_path, {"outside.json": note("outside")})
    (source / "memories/a/link.json").symlink_to(tmp_path / "outside.json")

    def run():
        name = "memories of agentic-tools"
        return app.call("import_records", name=name, path=source, internal=True).text

    head, *notes = run().splitlines()
    assert head == "Memories: 6 imported, 0 already here."
    named = sorted(Path(line.split()[1]).stem for line in notes)
    assert named == ["broken", "copy", "empty", "escape", "link", "long", "repeat", "token"]
    assert app.call("update_memory", id="long", category="x").data["title"] == "t" * 80
    assert run().startswith("Memories: 0 imported, 6 already here.")
