import json
import os
import random
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from agent_guidance.testing import commit

ALONE = {"AGENT_EMBEDDING_DAEMON": "0"}


def file_of(project, id_):
    [path] = (project / ".agent-guidance").rglob(f"{id_}.json")
    return path


def test_eight_processes_lose_nothing_and_repeat_nothing(make_cli, open_app):
    cli = make_cli("files", "search", "memory", env=ALONE)

    def work(worker):
        client = cli.mcp()
        titles = [title for n in range(10) for title in (f"own {worker} {n}", f"shared {n}")]
        return [client.call("create_memory", title=t, content="x").split()[1] for t in titles]

    with ThreadPoolExecutor(8) as pool:
        acknowledged = {id_ for ids in pool.map(work, range(8)) for id_ in ids}
    kept = open_app().call("list_memories", limit=1000).data["memories"]
    assert {each["id"] for each in kept} == acknowledged and len(kept) == 90


def test_a_killed_server_loses_no_acknowledged_memory(make_cli, open_app, search):
    cli, chance, acknowledged = (
        make_cli("files", "search", "memory", env=ALONE),
        random.Random(1),
        [],
    )
    for round_ in range(4):
        client = cli.mcp()
        client.call("search_memories", query="warm")
        threading.Timer(chance.uniform(0.1, 0.3), client.process.kill).start()
        with pytest.raises((OSError, ValueError)):
            while True:
                title = f"note {round_} {len(acknowledged)}"
                acknowledged.append(
                    client.call("create_memory", title=title, content="x").split()[1]
                )
    app = open_app()
    assert all(app.call("get_memory", id=id_).ok for id_ in acknowledged)
    assert "Unreadable" not in app.call("list_memories").text
    assert all(
        id_ in search(app, app.call("get_memory", id=id_).data["title"])
        for id_ in acknowledged[-3:]
    )


def test_an_editors_change_is_seen_by_the_next_call(open_app, save, search, project):
    app = open_app()
    id_ = save(app, "Port", "It is eighty")
    assert search(app, "eighty") == [id_]
    path = file_of(project, id_)
    text = path.read_text().replace("eighty", "ninety").replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    assert (search(app, "ninety"), search(app, "eighty")) == ([id_], [])
    shutil.rmtree(app.folders.cache, ignore_errors=os.name == "nt")
    assert search(app, "ninety") == [id_]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: f"<<<<<<< HEAD\n{text}=======\n>>>>>>> other\n",
        lambda text: text.replace('"content"', '"contents"'),
        lambda text: json.dumps({"format": 1, "record": {"format": 2}}),
    ],
    ids=["conflict", "misspelt", "newer"],
)
def test_a_bad_file_is_named_and_never_overwritten(open_app, save, search, project, spoil):
    app = open_app()
    bad, good = save(app, "Port one", "a"), save(app, "Port two", "b")
    path = file_of(project, bad)
    path.write_text(spoiled := spoil(original := path.read_text()))
    assert search(app, "port") == [good]
    assert (
        bad in app.call("list_memories").text and bad in app.call("search_memories", query="x").text
    )
    assert app.call("update_memory", id=bad, title="x").error == "UNREADABLE"
    assert app.call("delete_memory", id=bad, confirm=True).error == "UNREADABLE"
    assert path.read_text() == spoiled
    path.write_text(original)
    assert set(search(app, "port")) == {bad, good}


def test_two_clones_merge_and_repeats_are_reported(open_app, save, project, tmp_path):
    here = open_app()
    first = save(here, "First", "before the clone")
    commit(project)
    subprocess.run(["git", "clone", "-q", project, tmp_path / "clone"], check=True)
    there = open_app(cwd=tmp_path / "clone")
    there.call("update_memory", id=first, content="edited there")
    twins = [save(app, "Both", "the same on both sides") for app in (here, there)]
    commit(project)
    commit(tmp_path / "clone")
    who = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"]
    pull = ["git", *who, "pull", "-q", "--no-rebase", "--no-edit", tmp_path / "clone"]
    subprocess.run(pull, cwd=project, check=True)
    listed = here.call("list_memories")
    assert listed.data["total"] == 3 and "edited there" in listed.text
    assert f"Same text, all kept: {twins[0]} = {twins[1]}." in listed.text


def test_two_branches_edit_different_fields_of_one_memory(open_app, save, project, tmp_path):
    here = open_app()
    id_ = save(here, "Port", "It is eighty")
    commit(project)
    subprocess.run(["git", "clone", "-q", project, tmp_path / "clone"], check=True)
    restated = here.call("update_memory", id=id_, content="It is ninety").data
    later = open_app(cwd=tmp_path / "clone").call("update_memory", id=id_, category="net").data
    commit(project)
    commit(tmp_path / "clone")
    who = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"]
    pull = ["git", *who, "pull", "-q", "--no-rebase", "--no-edit", tmp_path / "clone"]
    subprocess.run(pull, cwd=project, check=False, capture_output=True)
    merged = here.call("get_memory", id=id_).data
    assert (merged["content"], merged["category"]) == ("It is ninety", "net")
    assert (merged["writtenAt"], merged["updatedAt"]) == (restated["updatedAt"], later["updatedAt"])
