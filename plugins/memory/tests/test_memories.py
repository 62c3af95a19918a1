import re
import unicodedata

import attrs
import pytest
from agent_guidance import SectionRequest
from agent_guidance.testing import commit
from agent_guidance_search.testing import wait_for_indexes
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

TOKEN = "ghp_" + "a1B2" * 9


def briefed(app, task):
    [section] = app.sections("briefing")
    return section.function(SectionRequest(task=task), app.services())


def test_a_memory_through_its_life(app, save, search):
    metadata = {"big": 9007199254740993, "tags": ["é", None]}
    id_ = save(app, " Deploys ", "Never on\n  Friday.", metadata=metadata, category="../a/b")
    got = app.call("get_memory", id=id_)
    assert (got.data["title"], got.data["metadata"]) == ("Deploys", metadata)
    assert "9007199254740993" in got.text and got.text.endswith("Never on\n  Friday.")
    changed = app.call("update_memory", id=id_, title="Deploys", content="On Monday", category="")
    assert "Changed content, category." in changed.text and changed.data["metadata"] == metadata
    assert (search(app, "friday"), search(app, "monday")) == ([], [id_])
    assert not app.call("delete_memory", id=id_, confirm=False).ok
    assert app.call("delete_memory", id=id_, confirm=True).ok
    assert app.call("get_memory", id=id_).error == "NOT_FOUND" and search(app, "monday") == []


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("create_memory", {"title": " ", "content": "x"}, "'title' is blank"),
        ("create_memory", {"title": "🍜" * 51, "content": "x"}, "51 characters"),
        ("create_memory", {"title": "a", "content": f"\n\n{TOKEN}"}, "on line 3"),
        ("create_memory", {"title": "a", "content": "b", "metadata": {"k": TOKEN}}, "'metadata'"),
        ("create_memory", {"title": "a", "content": "b", "metadata": '{"k": NaN}'}, "not JSON"),
        ("create_memory", {"title": "a", "content": "\ud83c"}, "not valid Unicode"),
        ("update_memory", {"id": "a"}, "Give title"),
        ("update_memory", {"id": "a", "title": ""}, "'title' is blank"),
        ("update_memory", {"id": "../a", "title": "b"}, "NOT_FOUND"),
        ("search_memories", {"query": "a", "threshold": 30}, "0 to 1"),
        ("search_memories", {"query": "a" * 1001}, "1,000"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(app, tool, arguments, expected):
    result = app.call(tool, arguments)
    assert not result.ok and expected in result.text and TOKEN not in result.text
    assert app.call("list_memories").data["total"] == 0


def test_text_is_text(app, save, search):
    notes = {
        "c++": save(app, "Compilers", "Use c++ for the kernel"),
        "f(": save(app, "Calls", "Write f(x), never f x"),
        "creme": save(app, unicodedata.normalize("NFD", "Crème"), "dessert", category="調" * 90),
        "検索": save(app, "🍜" * 50, "材料名は部分一致で検索する"),
        "=>": save(app, "Arrows", "Prefer =>\n- to other forms"),
        "authent": save(app, "Login", "Reauthentication is hourly"),
    }
    for query, id_ in notes.items():
        assert search(app, query) == [id_], query


def test_titles_weigh_most_and_filters_apply(app, save, search):
    body = save(app, "Queue", "Redis expires sessions", category="a b")
    title = save(app, "Redis", "Cache drops tickets", category="a/b")
    assert search(app, "redis") == [title, body]
    assert search(app, "redis", category="A B") == [body]
    found = app.call("search_memories", query="redis sessions", threshold=0).data["memories"]
    high, low = (each["score"] for each in found)
    assert 1 >= high > low >= 0
    assert search(app, "redis sessions", threshold=high) == [body]


def test_the_excerpt_shows_the_match(app, save):
    save(app, "Runbook", "Filler text here. " * 200 + "The zebra switch is red. " + "More. " * 99)
    assert "zebra switch" in app.call("search_memories", query="zebra").text


def test_saving_a_recalled_note_again_makes_one_entry(app, save, search):
    id_ = save(app, "Editor", "The team prefers tabs to spaces", metadata={"by": "a"})
    first = app.call("get_memory", id=id_).data
    for _ in range(10):
        [found] = app.call("search_memories", query="tabs").data["memories"]
        assert save(app, found["title"], found["content"].replace(" ", "\r\n")) == id_
    assert app.call("get_memory", id=id_).data == first
    again = {"title": "Indentation", "content": first["content"], "metadata": {"by": "b", "n": 1}}
    result = app.call("create_memory", again)
    assert "keeps its metadata.by" in result.text and result.data["metadata"] == {"by": "a", "n": 1}
    assert search(app, "indentation") == [id_]
    assert save(app, "Use tabs?", "yes") != save(app, "Deploy on Friday?", "yes")


@pytest.mark.parametrize("model", [False, True])
def test_the_newer_of_close_notes_ranks_first(request, open_app, save, search, model):
    if model:
        request.getfixturevalue("real_model")
    app = open_app()
    old = save(app, "API port", "The API port is 8080")
    save(app, "Database", "The database port is 5432")
    new = app.call("create_memory", title="Moved", content="The API port is 9090 now")
    assert new.data["close"] == [old] and "8080" in new.text
    wait_for_indexes(app)
    app.call("update_memory", id=old, category="network")
    assert search(app, "What is the API port?")[:2] == [new.data["id"], old]
    assert search(app, "8080")[0] == old
    assert save(app, "API port", "The API port is 8080") == old
    assert search(app, "What is the API port?")[0] == old


def test_the_answer_is_found_among_nine_that_share_its_words(real_model, open_app, save, search):
    app = open_app()
    answer = save(app, "Credentials", "The staging database password is rotated every 30 days")
    for topic in "backup size owner index replica schema vacuum port locale".split():  # noqa: SIM905
        save(app, f"Staging database {topic}", f"The staging database {topic} needs no password")
    wait_for_indexes(app)
    assert answer in search(app, "How often does the staging database password change?")[:5]
    assert answer in search(app, "secret renewal interval")[:5]


def test_the_default_threshold_keeps_an_answer_in_other_words(real_model, open_app, save, search):
    app = open_app()
    answer = save(app, "Auth", "Users sign in with OAuth through Google; sessions last a week")
    save(app, "Package manager", "Use pnpm, never npm or yarn")
    wait_for_indexes(app)
    assert search(app, "how does login work")[0] == answer
    assert search(app, "kubernetes autoscaling") == []


def test_a_list_pages_to_its_end_while_the_store_changes(app, save):
    ids = [save(app, f"Note {n}", "x", category="odd" * (n % 2)) for n in range(25)]
    text = app.call("list_memories", limit=10).text
    assert text.startswith("The store has 25 memories. Categories: odd 12.") and "15 older" in text
    save(app, "Late", "x")
    app.call("delete_memory", id=ids[15], confirm=True)
    seen = re.findall(r"(?m)^- (\w+)", text)
    while handle := re.search(r"handle=(\w+)", text):
        text = app.call("more", handle=handle[1]).text
        seen += re.findall(r"(?m)^- (\w+)", text)
    assert seen == ids[::-1]
    assert app.call("list_memories", category="ODD").text.startswith("11 in 'ODD'.")


def test_the_briefing_has_only_what_bears_on_the_task(app, save, project):
    assert briefed(app, "anything") is None and not (project / ".agent-guidance").exists()
    id_ = save(app, "Webhook retries", "Payment webhooks are retried with backoff")
    assert briefed(app, "Fix the payment webhook retries").startswith(f"- {id_} ")
    assert briefed(app, "Translate the landing page") is None


def test_the_users_store_is_searched_everywhere_but_briefed_at_home(
    open_app, save, search, tmp_path
):
    commit(tmp_path)
    env = {"AGENT_GUIDANCE_MEMORY_SCOPE": "user"}
    here, there = open_app(env=env), open_app(env=env, cwd=tmp_path)
    id_ = save(here, "Webhook retries", "Payment webhooks are retried")
    assert search(there, "webhook") == [id_] and search(open_app(), "webhook") == []
    assert id_ in briefed(here, "webhook retries") and briefed(there, "webhook retries") is None
    guest = attrs.evolve(there.caller, confined=True, roots=(tmp_path,))
    assert search(there, "webhook", caller=guest) == []
    assert there.call("get_memory", id=id_, caller=guest).error == "NOT_FOUND"


STEPS = st.tuples(
    st.sampled_from(["create", "update", "delete"]),
    st.integers(0, 5),
    st.sampled_from(["", "a", "A", "b"]),
)


@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, max_size=12))
def test_a_running_app_agrees_with_a_fresh_one(open_app, tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("plain")
    app, ids = open_app(cwd=folder), ["none"]
    for step, n, category in steps:
        id_ = ids[-1 - n % len(ids)]
        if step == "create":
            saved = app.call("create_memory", title="t", content=f"n{n}", category=category)
            ids.append(saved.data["id"])
        elif step == "update":
            app.call("update_memory", id=id_, content=f"n{n}", category=category)
        else:
            app.call("delete_memory", id=id_, confirm=True)
    with app, open_app(cwd=folder) as fresh:
        for category in ("", "a", "b"):
            ours, theirs = (each.call("list_memories", category=category) for each in (app, fresh))
            assert ours.data == theirs.data


def test_a_search_with_no_sure_match_shows_three_guesses(real_model, open_app, save, search):
    app = open_app()
    for thing in ("OAuth", "SAML", "a passkey", "a magic link", "an SMS code", "a smart card"):
        save(app, thing, f"Users sign in with {thing} on the account page")
    wait_for_indexes(app)
    assert app.call("search_memories", query="proving identity").text.startswith("No sure")
    assert len(search(app, "proving identity")) == 3
    assert len(search(app, "proving identity", threshold=0)) == 6
