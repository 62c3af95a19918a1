import itertools
import os
import shutil
import types

import pytest
from agent_guidance import Location, Services, Stores, Tool, hookimpl
from agent_guidance_search import Document, Search, closest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

FIELDS = {"title": 3, "body": 1}
PARTITIONS = map(str, itertools.count())
QUICK = settings(
    max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
TEXT = st.lists(
    st.sampled_from(["red", "green", "blue", "fast", "slow", "getUser", "é"]), max_size=6
).map(" ".join)


@pytest.fixture
def app(make_app):
    return make_app("search")


def new_index(app, partition=None):
    return app.services().get(Search).index("test", FIELDS, partition=partition or next(PARTITIONS))


def note(id, body, title="", **options):
    return Document(id, {"title": title, "body": body}, **options)


def ids(results):
    return [hit.id for hit in results.hits]


def figures(results):
    return results.total, [
        (h.id, round(h.score, 6), round(h.relevance, 6), h.matched) for h in results.hits
    ]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("def getUserName():", "user name"),
        ("parse_http_header", "ParseHTTPHeader"),
        ("the XMLParser", "xmlparser"),
        ("Crème brûlée", "creme"),
        ("Cre\u0300me", "CRÈME"),
        ("Đồng ý", "dong"),
        ("Straße", "strasse"),
        ("数据库连接池的配置", "连接池"),
        ("テストを実行する", "テスト"),
        ("Привет мир", "привет"),
        ("written in C++", "c++"),
        ("call f(x)", 'f( "NEAR* -'),
        ("running tests", "run test"),
        ("list of URLs", "url"),
        ("caf\udce9 menu", "menu"),
    ],
)
def test_text_is_found_as_people_would_ask(app, text, query):
    index = new_index(app)
    index.update([note("yes", text), note("no", "plain c code and nothing else")])
    assert ids(index.search(query)) == ["yes"]


def test_weights_boosts_and_filters(app):
    index = new_index(app)
    index.update(
        [
            note("t", "other", "cache", tags=["a"], data={"n": 1}),
            note("b", "cache", "other", tags=["a", "b"]),
        ]
    )
    assert ids(index.search("cache")) == ["t", "b"]
    assert index.search("cache").hits[0].data == {"n": 1}
    assert ids(index.search("cache", weights={"title": 0.1})) == ["b", "t"]
    assert ids(index.search("cache", boosts={"b": 9})) == ["b", "t"]
    assert ids(index.search("cache", 1, where=["a", ["b", "c"]])) == ["b"]
    assert ids(index.search("cache", without=["b"])) == ["t"]
    assert not index.search("the").hits and not new_index(app).search("cache").hits


@QUICK
@given(st.lists(TEXT, max_size=8), st.lists(TEXT, max_size=8), TEXT)
def test_documents_that_a_filter_drops_change_no_figure(app, shown, hidden, query):
    alone, mixed = new_index(app), new_index(app)
    visible = [note(f"v{n}", text, tags=["open"]) for n, text in enumerate(shown)]
    alone.update(visible)
    mixed.update([*(note(f"h{n}", text, text) for n, text in enumerate(hidden)), *visible])
    assert figures(mixed.search(query, 3, where=["open"])) == figures(alone.search(query, 3))


@QUICK
@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.none() | TEXT, st.integers(1, 60)), max_size=12),
    TEXT,
)
def test_any_updates_end_like_a_fresh_index(app, make_app, steps, query):
    partition, state = next(PARTITIONS), {}
    grown, fresh = new_index(app, partition), new_index(app)
    for source, text, copies in steps:
        state[source] = [
            note(f"{source}{n}", text, source=source) for n in range(copies * (text is not None))
        ]
        grown.update(state[source], remove=[source])
    fresh.update(itertools.chain(*state.values()))
    expected = figures(fresh.search(query, 300))
    assert figures(grown.search(query, 300)) == expected
    with make_app("search") as later:
        assert figures(new_index(later, partition).search(query, 300)) == expected


def test_another_process_s_writes_are_seen(app, make_app):
    ours, theirs = new_index(app, "p"), new_index(make_app("search"), "p")
    ours.update([note("a", "red", version="1")])
    theirs.update([note("a", "blue", version="2")])
    assert (ids(ours.search("red")), ids(ours.search("blue")), ours.versions()) == (
        [],
        ["a"],
        {"a": "2"},
    )


def test_following_a_store_survives_the_loss_of_the_cache(app):
    store, index = app.services().get(Stores).open(Location("notes")), new_index(app)

    def found():
        index.follow(store, "notes", lambda id, record: [note(id, record["text"])])
        return ids(index.search("red"))

    with store.transaction() as write:
        write.put("notes", "a", {"text": "red"})
        write.put("notes", "b", {"text": "red"})
    assert found() == ["a", "b"]
    with store.transaction() as write:
        write.delete("notes", "a")
    assert found() == ["b"]
    shutil.rmtree(app.folders.cache, ignore_errors=os.name == "nt")
    assert found() == ["b"]


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot delete a file that is open")
def test_an_index_that_vanishes_during_a_call_never_answers_as_empty(make_app):
    runs = []

    def find(services: Services) -> str:
        index = services.get(Search).index("test", FIELDS)
        if index.mark is None:
            index.update([note("a", "red")], mark="filled")
        runs.append(1)
        if len(runs) == 1:
            shutil.rmtree(services.app.folders.cache)
        return " ".join(ids(index.search("red")))

    sample = types.ModuleType("sample")
    sample.guidance_tools = hookimpl(lambda: [Tool(find, read_only=True)])
    assert (make_app("search", sample).call("find").text, len(runs)) == ("a", 2)


def test_closest_prefers_the_rare_word():
    assert closest("rotate the token", ["token token", "rotating tokens", "token"]) == 1
