import contextlib
import json
import os
import shutil
import subprocess

import agent_guidance_files._journal
import pytest
from agent_guidance import GuidanceError, Location, Stores, Watch, write_atomic
from agent_guidance.testing import commit, write_files
from agent_guidance.testing.stores import put
from agent_guidance_files._format import escape, unescape
from hypothesis import given, settings
from hypothesis import strategies as st


def content(**record):
    return json.dumps({"format": 1, "record": record})


@pytest.fixture
def open_store(make_app):
    def open_():
        services = make_app("files").services()
        return services.get(Stores).open(Location("data", services.project), "files")

    return open_


@pytest.fixture(params=["events", "scans"])
def store(request, open_store, monkeypatch):
    if request.param == "scans":
        monkeypatch.setattr(Watch, "drain", lambda _: None)
    put(made := open_store(), a={"n": 1}, b={"n": 1})
    return made


@pytest.fixture
def folder(project):
    return project / ".agent-guidance/data/items"


def test_a_record_is_a_readable_file(store, folder):
    put(store, a={"name": "Crème"})
    text = '{\n  "format": 1,\n  "record": {\n    "name": "Crème"\n  }\n}\n'
    assert (folder / "a.json").read_bytes() == text.encode()
    assert sorted(os.listdir(folder)) == ["a.json", "b.json"]


def test_an_edit_in_place_is_seen_though_size_and_time_stay(store, folder):
    file = folder / "a.json"
    for number in range(2, 10):
        mark, before = store.changes("items").mark, file.stat()
        file.write_text(file.read_text().replace(f'"n": {number - 1}', f'"n": {number}'))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert store.changes("items", mark).records == {"a": {"n": number}}


def test_a_replaced_folder_is_seen(store, folder):
    for number in range(3):
        mark = store.changes("items").mark
        shutil.rmtree(folder.parent.parent)
        write_files(folder, {"a.json": content(n=-number)})
        assert store.changes("items", mark).records["a"] == {"n": -number}
        assert store.changes("items").records == {"a": {"n": -number}}


def test_nothing_is_missed_when_the_event_queue_overflows(store, folder):
    mark = store.changes("items").mark
    for number in range(20_000):
        os.utime(folder / f"{'ab'[number % 2]}.json")
    (folder / "c.json").write_text(content())
    assert store.changes("items", mark).records == {"c": {}}


def test_edits_made_while_nothing_ran_follow_a_stored_mark(store, folder, open_store):
    mark = store.changes("items").mark
    store.close()
    (folder / "b.json").rename(folder / "c.json")
    assert open_store().changes("items", mark).records == {"b": None, "c": {"n": 1}}


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot delete a file that is open")
def test_deleting_the_cache_loses_nothing(store, make_app):
    mark = store.changes("items").mark
    shutil.rmtree(make_app().folders.cache)
    changes = store.changes("items", mark)
    assert (sorted(changes.records), changes.complete) == (["a", "b"], True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_is_read(store, folder, encoding):
    (folder / "a.json").write_bytes(f"\r\n{content(n='é')}\r\n\r\n".encode(encoding))
    assert store.changes("items").records["a"] == store.get("items", "a") == {"n": "é"}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"{\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}", "merge conflict markers"),
        (b"", "not valid"),
        (b'{"format": 1, "record": {"n": "\xe9"}}', "not valid UTF-8"),
        (b'{"format": 1, "record": {"n": NaN}}', "no finite number"),
        (b'{"format": 1, "record": {"n": 1, "n": 2}}', "'n' is there twice"),
        (b'{"format": 2, "record": {}}', "newer release"),
        (b'{"n": 1}', "not of the form"),
        pytest.param(b"[" * 100_000, "not valid", id="deep"),
    ],
)
def test_a_bad_file_is_named_and_kept_until_it_is_mended(store, folder, bad, cause):
    mark = store.changes("items").mark
    (folder / "a.json").write_bytes(bad)
    with pytest.raises(GuidanceError, match=rf"UNREADABLE.*a\.json.*{cause}"):
        put(store, c={}, a={})
    with pytest.raises(GuidanceError, match="UNREADABLE"), store.transaction() as transaction:
        transaction.delete("items", "a")
    put(store, b={"n": 2})
    changes = store.changes("items", mark)
    assert changes.records == {"b": {"n": 2}}
    assert cause in changes.unreadable["a"]
    assert (folder / "a.json").read_bytes() == bad
    (folder / "a.json").write_text(content(n=1))
    mended = store.changes("items", changes.mark)
    assert (mended.records, mended.unreadable) == ({"a": {"n": 1}}, {})


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such pipes or names")
def test_odd_entries_are_named_and_never_followed(store, folder, tmp_path):
    outside = write_files(tmp_path, {"private.json": content(secret=1)}) / "private.json"
    (folder / "link.json").symlink_to(outside)
    os.mkfifo(folder / "pipe.json")
    with (folder / "huge.json").open("wb") as file:
        file.truncate(10**10)
    names = ["a copy\n.json", "a.json.orig", ".#a.json"]
    write_files(folder, dict.fromkeys(names, content()))
    changes = store.changes("items")
    assert sorted(changes.records) == ["a", "b"]
    assert len(changes.unreadable) == 4
    assert all(cause.isprintable() for cause in changes.unreadable.values())
    with pytest.raises(GuidanceError, match="UNREADABLE"):
        put(store, link={})
    assert outside.read_text() == content(secret=1)


@pytest.mark.parametrize(
    "link", [".agent-guidance", ".agent-guidance/data", ".agent-guidance/data/items"]
)
def test_a_linked_folder_is_refused(open_store, project, tmp_path, link):
    (project / link).parent.mkdir(parents=True, exist_ok=True)
    (project / link).symlink_to(tmp_path)
    with pytest.raises(GuidanceError, match="link"):
        put(open_store(), a={})
    with pytest.raises(GuidanceError, match="link"):
        open_store().changes("items")
    assert not os.listdir(tmp_path)


def test_an_edit_during_a_transaction_is_not_overwritten(store, folder):
    with pytest.raises(GuidanceError, match="CONFLICT"), store.transaction() as transaction:
        transaction.put("items", "a", {"n": transaction.get("items", "a")["n"] + 1})
        (folder / "a.json").write_text(content(n=7))
    assert store.get("items", "a") == {"n": 7}


def test_a_write_that_fails_halfway_is_taken_back(store, monkeypatch):
    def full_disk(path, *rest, **options):
        if path.name == "b.json":
            raise OSError(28, "No space left on device")
        write_atomic(path, *rest, **options)

    monkeypatch.setattr(agent_guidance_files._journal, "write_atomic", full_disk)
    with pytest.raises(GuidanceError, match="No space left"):
        put(store, new={}, a={"n": 2}, b={"n": 2})
    assert store.changes("items").records == {"a": {"n": 1}, "b": {"n": 1}}


def test_a_killed_writers_draft_is_cleared(store, folder, open_store):
    write_files(folder, {".0123456789ab.tmp": "half", ".gitkeep": ""})
    put(open_store(), a={})
    assert sorted(os.listdir(folder)) == [".gitkeep", "a.json", "b.json"]


@settings(derandomize=True, database=None)
@given(st.text(min_size=1, max_size=20))
def test_any_id_has_a_portable_name_of_its_own(id_):
    assert unescape(name := escape(id_)) == id_
    assert set(name) <= set("abcdefghijklmnopqrstuvwxyz0123456789_-%")


def test_no_new_secret_is_written_into_the_project(store, folder):
    url = "postgres://shop:" + "x9Kq27vLm4Tz@db/shop"
    with pytest.raises(GuidanceError, match=r"SECRET: 'c\.notes' .* on line 2"):
        put(store, b={"n": 2}, c={"notes": [f"one\n{url}"]})
    assert store.changes("items").records == {"a": {"n": 1}, "b": {"n": 1}}
    (folder / "c.json").write_text(content(notes=url))
    put(store, c={"notes": url, "n": 1})
    assert store.changes("items").records["c"] == {"notes": url, "n": 1}


@pytest.mark.parametrize("has_records", [True, False])
def test_a_sparse_clone_is_named_with_the_remedy(make_app, project, tmp_path, has_records):
    files = {".agent-guidance/data/items/a.json": content(n=1)} if has_records else {}
    commit(write_files(project, {"src/a.py": "", **files}))
    subprocess.run(["git", "clone", "-q", "--sparse", project, tmp_path / "clone"], check=True)
    services = make_app("files", cwd=tmp_path / "clone").services()
    store = services.get(Stores).open(Location("data", services.project), "files")
    remedy = "git sparse-checkout add .agent-guidance"
    with pytest.raises(GuidanceError, match=remedy) if has_records else contextlib.nullcontext():
        assert store.changes("items").records == {}
    with pytest.raises(GuidanceError, match=remedy):
        put(store, b={})
    subprocess.run(remedy.split(), cwd=tmp_path / "clone", check=True)
    put(store, b={})
    assert len(store.changes("items").records) == 1 + has_records
    subprocess.run(["git", "add", ".agent-guidance"], cwd=tmp_path / "clone", check=True)
