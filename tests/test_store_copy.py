"""`agent-guidance store copy`."""

import json
import types

import pytest
from agent_guidance import Location, StoreBackend, Stores, hookimpl
from agent_guidance._cli.store import store as command
from agent_guidance._stores.sqlite import SqliteStore
from click.testing import CliRunner

ODD = {"z": "\0 \ud800 調査", "a": [10**40, 1.0, True, None], "": {}}


@pytest.fixture
def app(make_app):
    return make_app("files")


@pytest.fixture
def copy(make_cli):
    cli = make_cli("files")
    return lambda words, way="--from files --to sqlite": cli(*f"store copy {way} {words}".split())


def opened(app, backend, name="notes", *, user=False):
    services = app.services()
    return services.get(Stores).open(Location(name, None if user else services.project), backend)


def fill(store, collection="items", **records):
    with store.transaction() as transaction:
        for id_, record in records.items():
            transaction.put(collection, id_, record)


def held(store):
    return {name: store.changes(name).records for name in store.collections()}


def test_it_copies_every_collection_and_can_be_repeated(app, copy):
    source, target = opened(app, "files"), opened(app, "sqlite")
    fill(source, a=ODD, b={})
    fill(source, "others", a={"x": 1})
    fill(target, own={})
    before = held(source)
    assert "notes: 3 copied, 0 already there; verified in sqlite." in copy("notes").stdout
    assert held(target) == before | {"items": {"a": ODD, "b": {}, "own": {}}}
    assert json.dumps(target.get("items", "a")) == json.dumps(ODD)
    assert held(source) == before
    assert "0 copied, 3 already there" in copy("Notes").stdout
    assert "1 copied, 3 already there" in copy("notes", "--from sqlite --to files").stdout


def test_a_conflict_stops_it_until_the_user_chooses(app, copy):
    target = opened(app, "sqlite")
    fill(opened(app, "files"), a={"x": 1}, b={})
    fill(target, a={"x": True})
    stopped = copy("notes")
    assert stopped.returncode == 1
    assert "CONFLICT" in stopped.stderr and "items/a" in stopped.stderr
    assert target.get("items", "b") is None
    assert "Kept as sqlite had them: items/a" in copy("notes --on-conflict keep").stdout
    assert (target.get("items", "a")["x"] is True, target.get("items", "b")) == (True, {})
    assert "1 copied, 1 already there" in copy("notes --on-conflict overwrite").stdout
    assert json.dumps(target.get("items", "a")) == '{"x": 1}'


def test_the_users_data_is_copied_only_when_asked_for(app, copy):
    fill(opened(app, "files", user=True), a={})
    assert "add --user" in copy("notes").stderr
    assert held(opened(app, "sqlite", user=True)) == {}
    assert copy("notes --user").returncode == 0
    assert held(opened(app, "sqlite", user=True)) == {"items": {"a": {}}}


def test_an_unreadable_record_stops_it_before_any_write(app, copy, project):
    fill(opened(app, "files", "sound"), a={})
    fill(opened(app, "files"), a={}, b={})
    (project / ".agent-guidance/notes/items/b.json").write_text("<<<<<<< HEAD\n")
    done = copy("sound notes")
    assert done.returncode == 1
    assert "b.json" in done.stderr
    assert held(opened(app, "sqlite")) == held(opened(app, "sqlite", "sound")) == {}


def test_a_record_that_the_target_refuses_takes_the_rest_back(app, copy):
    fill(opened(app, "sqlite"), a={}, **{"b" * 500: {}})
    assert "too long" in copy("notes", "--from sqlite --to files").stderr
    assert held(opened(app, "files")) == {}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("../notes --from files --to sqlite", "no data set's name"),
        ("a/../b --from files --to sqlite", "no data set's name"),
        ("notes --from files --to Files", "the same back end"),
        ("notes --from files --to paper", "choose one of"),
        ("nots --from files --to sqlite", "holds no nots"),
    ],
)
def test_bad_arguments_are_named(app, copy, words, cause):
    fill(opened(app, "files"), a={})
    done = copy(words, "")
    assert done.returncode
    assert cause in done.stderr


def test_a_back_end_that_alters_records_is_found_out(make_app, tmp_path):
    class Rounding(SqliteStore):
        def put(self, collection, id, record):
            super().put(collection, id, {key: float(value) for key, value in record.items()})

    def open_(_, services):
        return services.keep(Rounding, lambda: Rounding(tmp_path / "rounding.sqlite"))

    plugin = types.ModuleType("rounding")
    plugin.guidance_stores = hookimpl(lambda: [StoreBackend("rounding", open_)])
    app = make_app(plugin)
    fill(opened(app, "sqlite"), a={"n": 2**60 + 1})
    words = ["copy", "notes", "--from", "sqlite", "--to", "rounding"]
    assert CliRunner().invoke(command, words, obj=app).exception.code == "VERIFY_FAILED"
