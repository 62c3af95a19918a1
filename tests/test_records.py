from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import attrs
import pytest
from agent_guidance import Location, RecordFormat, Rule, Stores, View, redact_record, secrets_in
from agent_guidance.testing.stores import put

PASSWORD = "x9Kq" + "27vLm4Tz"


@attrs.frozen
class Stop:
    town: str


@attrs.frozen
class Trip:
    name: str
    seat_count: Annotated[int, Rule("an even number", lambda n: n % 2 == 0)] | None = None
    state: Literal["planned", "over"] = "planned"
    stops: tuple[Stop, ...] = ()
    left_at: datetime | None = None
    notes: dict[str, Any] = attrs.Factory(dict)


TRIPS = RecordFormat(Trip, camel_case=True)


def test_a_record_is_read_and_written():
    record = {"name": "a", "state": " Over", "stops": [{"town": "b"}], "seatCount": None}
    trip = TRIPS.read(record | {"leftAt": "2020-01-01 12:00+01:00"})
    assert trip == Trip("a", None, "over", (Stop("b"),), datetime(2020, 1, 1, 11, tzinfo=UTC))
    assert TRIPS.write(trip) == record | {
        "state": "over",
        "leftAt": "2020-01-01T11:00:00.000Z",
        "notes": {},
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": None}, "it lacks 'name'"),
        ({"name": 3}, "'name' must be text"),
        ({"nmae": "a"}, "it has the unknown key 'nmae'"),
        ({"seatCount": 3}, "'seatCount' must be an even number"),
        ({"seatCount": False}, "'seatCount' must be an even number"),
        ({"state": []}, "'state' must be one of planned, over"),
        ({"stops": "ab"}, "'stops' must be a list"),
        ({"stops": [7]}, "an item of 'stops' must be an object"),
        ({"stops": [{}]}, "an item of 'stops' lacks 'town'"),
        ({"leftAt": 5}, "'leftAt' must be an ISO 8601 time"),
        ({"notes": []}, "'notes' must be an object"),
    ],
)
def test_a_bad_record_is_explained(change, message):
    with pytest.raises(ValueError) as caught:
        TRIPS.read({"name": "a"} | change)
    assert str(caught.value) == message


def test_secrets_are_found_by_their_text_or_their_key():
    record = {"a": [f"one\npostgres://u:{PASSWORD}@db/x"], "b": {"password": PASSWORD, "n": 1}}
    assert [key for key, _ in secrets_in(record)] == ["a", "b.password"]
    assert PASSWORD not in str(redact_record(record)) and PASSWORD in str(record)
    assert not list(secrets_in(redact_record(record)))


def test_a_view_follows_its_store(make_app):
    store, heard = make_app().services().get(Stores).open(Location("trips")), []
    view = View(store, "items", lambda _, record: TRIPS.read(record).name, heard.append)
    put(store, a={"name": "one"}, b={"notes": {"password": PASSWORD}})
    with view.writing() as transaction:
        transaction.put("items", "a", {"name": "two"})
        assert view.items == {"a": "one"}
    with view.reading() as names:
        assert names == {"a": "two"} and "lacks 'name'" in view.unreadable["b"]
    assert heard == [{"a": (None, "one")}, {"a": ("one", "two")}]
    [secret] = view.secrets()
    assert secret.startswith("b: 'notes.password' holds a secret")
