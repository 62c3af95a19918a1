"""The conformance suite of the `Store` protocol."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import random
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from .._app.app import App
from .._stores.protocol import Location, Record, Store, Stores

Open = Callable[..., Store]
Spawn = Callable[[], tuple[Any, Any]]


def _open(
    app: App, backend: str, name: str = "suite", *, user: bool = False, **flags: bool
) -> Store:
    services = app.services()
    location = Location(name, None if user else services.project, **flags)
    return services.get(Stores).open(location, backend)


def put(store: Store, **records: Record | None) -> None:
    """Write records by id to the collection `items`, in one transaction; None deletes."""
    with store.transaction() as transaction:
        for id_, record in records.items():
            if record is None:
                transaction.delete("items", id_)
            else:
                transaction.put("items", id_, record)


def _advance(store: Store) -> int:
    """Count one up, in a transaction that also creates a record and deletes another."""
    with store.transaction() as transaction:
        count: int = (transaction.get("counters", "count") or {"n": 0})["n"] + 1
        transaction.put("log", f"n{count}", {"n": count})
        transaction.delete("latest", f"n{count - 1}")
        transaction.put("counters", "count", {"n": count})
        transaction.put("latest", f"n{count}", {"n": count})
    return count


def _count(store: Store) -> int:
    """Give the count, having checked that each transaction is there whole or not at all."""
    count: int = (store.get("counters", "count") or {"n": 0})["n"]
    log, latest = store.changes("log"), store.changes("latest")
    assert not log.unreadable and not latest.unreadable
    assert log.records == {f"n{n}": {"n": n} for n in range(1, count + 1)}
    assert latest.records == ({f"n{count}": {"n": count}} if count else {})
    return count


def _write(backend: str, env: dict[str, str], cwd: str, parent: Any) -> None:
    """In a process of its own: write as often as the parent says, acknowledging each write."""
    with App(env=env, cwd=cwd) as app:
        store = _open(app, backend)
        store.changes("counters")
        parent.send("ready")
        for _ in range(parent.recv()):
            parent.send(_advance(store))


def _acknowledged(pipe: Any) -> Iterator[int]:
    with contextlib.suppress(EOFError, ConnectionError), pipe:
        while True:
            yield pipe.recv()


class StoreSuite:
    """Subclass it as `TestX`, in the tests of an installed plugin that has a `StoreBackend`.

    Override the fixture `store_env` to give settings, such as the address of an empty database.

    Attributes:
        backend: The back end's name.
        plugins: The installed plugins that it takes.
        kills: How many writers are killed.
    """

    backend: str
    plugins: Sequence[str] = ()
    kills = 20

    @pytest.fixture
    def store_env(self) -> dict[str, str]:
        """Variables for every app and process of one test."""
        return {}

    @pytest.fixture
    def open_store(self, make_app: Callable[..., App], store_env: dict[str, str]) -> Open:
        """Open the store in a new app each time, as a restart or another process would."""

        def open_(name: str = "suite", *, cwd: Any = None, **flags: bool) -> Store:
            return _open(
                make_app(*self.plugins, env=store_env, cwd=cwd), self.backend, name, **flags
            )

        return open_

    @pytest.fixture
    def store(self, open_store: Open) -> Store:
        """An empty store."""
        return open_store()

    @pytest.fixture
    def spawn(
        self, store: Store, make_app: Callable[..., App], store_env: dict[str, str]
    ) -> Iterator[Spawn]:
        """Start a process that writes once it is told how often; give it, and a pipe to it."""
        caller = make_app(env=store_env).caller
        env = {**caller.env, "AGENT_GUIDANCE_PLUGINS_ONLY": ",".join(self.plugins) or "core"}
        # A fork server spares each process the imports.
        context: Any = multiprocessing.get_context("forkserver" if os.name == "posix" else "spawn")
        context.set_forkserver_preload([__name__, type(store).__module__])
        # Held weakly, so that the hundreds that have ended let go of their descriptors.
        started: weakref.WeakSet[Any] = weakref.WeakSet()

        def start() -> tuple[Any, Any]:
            ours, theirs = context.Pipe()
            with theirs:
                process = context.Process(
                    target=_write, args=(self.backend, env, caller.cwd, theirs)
                )
                process.start()
            started.add(process)
            return process, ours

        yield start
        for process in list(started):
            process.kill()
            process.join()

    def test_a_new_store_is_empty(self, store: Store) -> None:
        changes = store.changes("items")
        assert (changes.records, changes.complete, changes.unreadable) == ({}, True, {})
        assert store.get("items", "a") is None
        assert store.collections() == []

    def test_any_json_object_comes_back_as_it_was(self, open_store: Open) -> None:
        record = {
            "text": 'Crème 調査 🙂 "q" \\ \r\n<<<<<<< HEAD\n\0 \ud800\'; DROP TABLE records',
            "numbers": [0, -1, 9007199254740993, 2.5, 1e-30],
            "nested": {"none": None, "yes": True, "empty": {}, "": []},
            "format": "its own",
            "long": "x" * 1_000_000,
        }
        put(open_store(), a=record, b={})
        store = open_store()
        assert (store.get("items", "a"), store.get("items", "b")) == (record, {})
        assert store.changes("items").records == {"a": record, "b": {}}

    def test_ids_are_exact_text(self, store: Store) -> None:
        ids = [
            "a",
            "A",
            "a b",
            "a_b",
            "%61",
            "../up",
            "a/b",
            ".",
            "nul",
            "é",
            "e\u0301",
            "調査",
            "'",
        ]
        put(store, **{id_: {"id": id_} for id_ in ids})
        assert store.changes("items").records == {id_: {"id": id_} for id_ in ids}
        assert [store.get("items", id_) for id_ in ids] == [{"id": id_} for id_ in ids]

    def test_put_replaces_and_delete_removes(self, store: Store) -> None:
        put(store, a={"x": 1}, b={"x": 1})
        put(store, a={"y": 2}, b=None, absent=None)
        assert store.changes("items").records == {"a": {"y": 2}}
        assert store.get("items", "b") is None

    def test_collections_are_apart_and_named_while_they_hold_records(self, store: Store) -> None:
        with store.transaction() as transaction:
            transaction.put("items", "a", {"x": 1})
            transaction.put("others", "a", {"x": 2})
        assert sorted(store.collections()) == ["items", "others"]
        put(store, a=None)
        assert store.collections() == ["others"]
        assert store.changes("others").records == {"a": {"x": 2}}

    def test_locations_are_apart(self, open_store: Open, tmp_path: Any) -> None:
        places: list[dict[str, Any]] = [{}, {"name": "other"}, {"user": True}, {"cwd": tmp_path}]
        for number, place in enumerate(places):
            put(open_store(**place), a={"n": number})
        found = [open_store(**place).get("items", "a") for place in places]
        assert found == [{"n": number} for number in range(len(places))]
        assert open_store(user=True, cwd=tmp_path).get("items", "a") == {"n": 2}

    def test_private_data_stays_out_of_the_project(self, open_store: Open, project: Any) -> None:
        put(open_store(private=True), a={})
        assert open_store(private=True).get("items", "a") == {}
        assert [path.name for path in project.iterdir()] == [".git"]

    def test_a_transaction_sees_its_own_writes(self, store: Store) -> None:
        put(store, old={})
        with store.transaction() as transaction:
            record = {"x": 1}
            transaction.put("items", "new", record)
            record["x"] = 2
            transaction.delete("items", "old")
            transaction.put("items", "brief", {})
            transaction.delete("items", "brief")
            found = [transaction.get("items", id_) for id_ in ("new", "old", "brief")]
            assert found == [{"x": 1}, None, None]
        assert store.changes("items").records == {"new": {"x": 1}}

    def test_an_error_takes_back_the_whole_transaction(self, store: Store) -> None:
        put(store, a={"x": 1}, b={})
        mark = store.changes("items").mark
        with pytest.raises(ZeroDivisionError), store.transaction() as transaction:
            transaction.put("items", "a", {"x": 2})
            transaction.put("items", "c", {})
            transaction.delete("items", "b")
            raise ZeroDivisionError
        assert store.changes("items", mark).records == {}
        assert store.changes("items").records == {"a": {"x": 1}, "b": {}}

    def test_changes_give_only_what_followed_the_mark(self, open_store: Open) -> None:
        reader, writer = open_store(), open_store()
        put(writer, kept={}, edited={}, deleted={})
        mark = reader.changes("items").mark
        put(writer, edited={"x": 1}, deleted=None, new={})
        changes = reader.changes("items", mark)
        assert changes.records == {"edited": {"x": 1}, "deleted": None, "new": {}}
        assert not changes.complete
        assert reader.changes("items", mark) == changes
        assert reader.changes("items", changes.mark).records == {}

    def test_a_mark_outlives_the_store_object(self, store: Store, open_store: Open) -> None:
        put(store, a={})
        mark = store.changes("items").mark
        store.close()
        put(open_store(), b={})
        changes = open_store().changes("items", mark)
        assert (changes.records, changes.complete) == ({"b": {}}, False)

    def test_a_foreign_mark_gives_everything(self, store: Store, open_store: Open) -> None:
        other = open_store("other")
        put(other, z={})
        put(store, a={})
        for mark in (other.changes("items").mark, "nonsense", "9" * 30, "1:1"):
            changes = store.changes("items", mark)
            assert (changes.records, changes.complete) == ({"a": {}}, True)

    def test_a_transaction_can_catch_up_before_it_writes(self, open_store: Open) -> None:
        store = open_store()
        mark = store.changes("items").mark
        put(open_store(), a={})
        with store.transaction() as transaction:
            changes = store.changes("items", mark)
            assert changes.records == {"a": {}}
            transaction.put("items", "b", {})
        assert store.changes("items", changes.mark).records == {"b": {}}

    def test_views_that_follow_changes_stay_true(self, open_store: Open) -> None:
        chance, stores = random.Random(1), [open_store(), open_store()]
        truth: dict[str, Record | None] = {}
        views: list[tuple[str | None, dict[str, Record | None]]] = [(None, {})] * 3
        for step in range(150):
            edits = {id_: chance.choice([None, {"n": step}]) for id_ in chance.sample("abcde", 2)}
            put(chance.choice(stores), **edits)
            truth = {id_: record for id_, record in (truth | edits).items() if record}
            mark, view = views[turn := chance.randrange(3)]
            changes = chance.choice(stores).changes("items", mark)
            view = {**({} if changes.complete else view), **changes.records}
            views[turn] = changes.mark, view
            assert {id_: record for id_, record in view.items() if record} == truth

    def test_threads_lose_no_write(self, store: Store) -> None:
        with ThreadPoolExecutor(8) as pool:
            counts = list(pool.map(_advance, [store] * 80))
        assert sorted(counts) == list(range(1, 81))
        assert _count(store) == 80

    def test_eight_processes_lose_no_write(self, store: Store, spawn: Spawn) -> None:
        writers = dict(spawn() for _ in range(8))
        assert [pipe.recv() for pipe in writers.values()] == ["ready"] * 8
        for pipe in writers.values():
            pipe.send(25)
        while any(writer.is_alive() for writer in writers):
            assert len(store.changes("latest").records) <= 1
            time.sleep(0.01)
        counts = [count for pipe in writers.values() for count in _acknowledged(pipe)]
        assert sorted(counts) == list(range(1, 201))
        assert _count(store) == 200

    def test_killed_writers_lose_no_write(self, store: Store, spawn: Spawn) -> None:
        chance, following = random.Random(1), spawn()
        for _ in range(self.kills):
            (writer, pipe), following = following, spawn()
            assert pipe.recv() == "ready"
            pipe.send(1_000_000)
            first = pipe.recv()
            time.sleep(chance.uniform(0, 0.01))
            writer.kill()
            last = max([first, *_acknowledged(pipe)])
            assert _count(store) in (last, last + 1)
