import itertools
import json
from pathlib import Path

import pytest
from agent_guidance_kg._connectors.reader import Reader
from agent_guidance_kg.protocol import fragment_hash, item_hash, seal
from agent_guidance_kg.testing import check_connector
from hypothesis import given, settings
from hypothesis import strategies as st

LINES = (Path(__file__).parent / "fixtures/kg1/stream.jsonl").read_bytes().splitlines()
HOME = json.loads(LINES[2])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=6,
)


def read(lines):
    reader = Reader("wiki", lambda _: None)
    reader.read(line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    return reader


def test_hashes():
    assert item_hash({"kind": "page"}).endswith(
        "28e97a325eebfd5cdde55c3655aebf788f76d93e05b1a9bc8c96ccd71340e629"
    )
    fragment = {"anchor": "a", "level": 1, "text": "x\n", "title": "Café", "span": "lines 1-1"}
    assert fragment_hash(fragment).startswith("sha256:90abf0812321a8f3ecca1af5545e40a0")
    item = {"fragments": [{"anchor": "a", "text": "x", "hash": "h"}], "kind": "page", "title": "T"}
    assert item_hash(item | {"props": {"b": [True, None], "n": 1.0}}).startswith(
        "sha256:f3fda4fee877"
    )


def test_bom_crlf_and_blank_lines_are_fine():
    reader = read([b"\xef\xbb\xbf" + LINES[0], b"\r\n", *(line + b"\r\n" for line in LINES[1:])])
    assert (reader.ok, len(reader.seen), reader.listings) == (True, 3, {"wiki:page:": 3})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (HOME | {"id": 5}, "id: expected"),
        (HOME | {"rev_time": "2025-13-01T00:00:00Z"}, "rev_time"),
        (HOME | {"rev_time": "2025-03-01T09:00:00"}, "rev_time"),
        (HOME | {"colour": 1}, "colour: unknown key"),
        (HOME | {"uri": None}, "uri"),
        (HOME | {"title": "Other"}, "hash is wrong"),
        (HOME | {"id": "other:page:x"}, "does not belong"),
        (HOME | {"label": {"audience": ["anyone"]}}, "audience"),
        (seal(HOME | {"fragments": HOME["fragments"] * 2}), "anchor welcome comes twice"),
        (HOME, "comes twice"),
        ({"type": "tombstone", "id": HOME["id"]}, "comes twice"),
        ({"type": "listing", "scope": "wiki:", "complete": True, "count": 2}, "counts 2"),
        ({"type": "listing", "scope": "wiki:", "complete": True, "count": True}, "count"),
        ({"type": "state"}, "cursor"),
        ({"type": ["item"]}, "type"),
        (LINES[0], "second hello"),
        (b'{"type": "state", "cursor": NaN}', "JSON"),
        (b'{"type": "state", "cursor": "\\ud800"}', "surrogate"),
        (b'{"type": "state", "cursor": ' + b"[" * 99 + b"]" * 99 + b"}", "nested"),
        (b"[" * 100_000, "decoding a JSON array"),
        (b"\xff", "utf-8"),
    ],
    ids=itertools.count(),
)
def test_a_bad_line_fails_the_run_and_is_skipped(line, cause):
    reader = read([*LINES[:3], line, *LINES[3:]])
    assert (reader.ok, reader.rejected, len(reader.seen)) == (False, 1, 3)
    assert cause in reader.issues[0]


def test_order():
    assert read(LINES[1:]).seen == set()
    assert not read(LINES[:-1]).ok
    assert read([*LINES, LINES[1]]).rejected == 1
    assert read([json.loads(LINES[0]) | {"protocol": "kg/2"}, *LINES[1:]]).void


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.data())
def test_any_damage_is_a_rejection_and_never_a_crash(data):
    lines = list(LINES)
    place = data.draw(st.integers(0, len(lines) - 2))
    if data.draw(st.booleans()):
        cut = data.draw(st.integers(0, len(lines[place])))
        lines[place] = (
            lines[place][:cut] + data.draw(st.binary(max_size=4)) + lines[place][cut + 1 :]
        )
    else:
        message = target = json.loads(lines[place])
        key = data.draw(st.sampled_from(sorted(message)))
        if key in ("body", "label", "fragments") and data.draw(st.booleans()):
            target = message[key][0] if key == "fragments" else message[key]
            key = data.draw(st.sampled_from(sorted(target)))
        target[key] = data.draw(VALUES)
        lines[place] = message
    kept = []
    reader = Reader("wiki", kept.append)
    reader.read(line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    assert reader.void or reader.closed or not reader.hello
    assert all(item["hash"] == item_hash(item) for item in kept)
    assert reader.ok or reader.rejected


def test_the_pytest_helper_catches_a_connector_that_drifts():
    revs = iter("12")

    def run(_):
        yield from (json.loads(LINES[0]), HOME | {"rev": next(revs)}, json.loads(LINES[-1]))

    with pytest.raises(AssertionError, match="FAIL determinism"):
        check_connector(run, source_id="wiki")
