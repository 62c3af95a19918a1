"""The log neither grows without end nor keeps deleted text for ever."""

import contextlib
import sqlite3
import time
import zlib

from agent_guidance.testing import commit, write_files
from agent_guidance_kg._building.compaction import compact


def records(folder):
    with contextlib.closing(sqlite3.connect(folder / "log.sqlite")) as db:
        return [zlib.decompress(each) for (each,) in db.execute("SELECT message FROM records")]


def test_compact_erases_deleted_text_from_every_file(graph):
    app = write_files(graph.root / "app", {"a.py": 'def zebrafish():\n    "Zebrafish."\n'})
    commit(write_files(app, {"b.md": "# Zebrafish\n", "c.md": "# Kept\n"}))
    source = {"app": {"connector": "git", "repo": "app"}}
    graph.configure(source | {"wiki": {}}, ["app"])
    graph.hold([graph.page("wiki:page:a", "# Zebrafish")])
    graph.sync(sources=["app"])
    graph.build()
    assert graph.found("zebrafish")
    (app / "b.md").unlink()
    commit(write_files(app, {"a.py": "def other(): pass\n"}))
    graph.configure(source, ["app"])
    graph.sync()
    assert compact(graph.host, graph.host.home.find(graph.root))["erased"] >= 3
    assert b"zebrafish" not in b"".join(records(graph.folder)).lower()
    for file in filter(lambda each: each.is_file(), graph.folder.iterdir()):
        assert b"zebrafish" not in file.read_bytes().lower(), file
    (parses,) = graph.app.folders.cache.glob("code-contents-*.sqlite")
    with contextlib.closing(sqlite3.connect(parses)) as db:
        assert b"zebrafish" not in db.serialize().lower()
    assert graph.build(verify=True, cold=True)["verified"] and graph.found("kept")
    assert not graph.found("zebrafish")


def test_a_tombstone_still_outranks_an_older_version_after_compaction(graph):
    graph.send(graph.page("wiki:page:a", "quokka"), graph.page("wiki:page:b"))
    graph.send({"type": "tombstone", "id": "wiki:page:a", "rev": "2"})
    graph.send(graph.page("wiki:page:c"))
    compact(graph.host, graph.host.home.find(graph.root))
    graph.send(graph.page("wiki:page:a", "quokka"))
    assert graph.items() == 2 and b"quokka" not in b"".join(records(graph.folder))


def test_a_sync_erases_what_was_replaced_a_week_ago(graph, monkeypatch):
    start = time.time()
    for day, text, kept in ((0, "one", 1), (1, "two", 2), (6, "three", 3), (9, "three", 2)):
        monkeypatch.setattr(time, "time", lambda day=day: start + day * 86400)
        graph.send(graph.page("wiki:page:a", text))
        assert len(records(graph.folder)) == kept


def test_churn_does_not_grow_the_log_without_end(graph):
    for rev in range(12):
        graph.send(*(graph.page(f"wiki:page:{n}", rev=str(rev)) for n in range(100)))
        assert len(records(graph.folder)) <= 400
    assert graph.items() == 100
