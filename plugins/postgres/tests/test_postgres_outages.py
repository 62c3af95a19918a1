"""A database that is down, hangs, or goes away in the middle of a write."""

import pytest
from agent_guidance import GuidanceError
from agent_guidance_postgres import _database
from agent_guidance_postgres.testing import PASSWORD

QUICK = {"AGENT_GUIDANCE_POSTGRES_TIMEOUT_SECONDS": "1"}
PLAN = {"tasks": [{"name": "Only task"}]}


def count_up(store):
    with store.transaction() as transaction:
        transaction.put("counts", "n", {"n": (transaction.get("counts", "n") or {"n": 0})["n"] + 1})


def test_a_commit_whose_answer_is_lost_succeeds_once(open_store, network):
    store = open_store(url=network.url)
    count_up(store)
    network.lose = "answer"
    count_up(store)
    assert network.lose is None
    assert store.get("counts", "n") == {"n": 2}


def test_a_commit_that_never_arrives_fails_and_is_not_replayed(open_store, network):
    store = open_store(url=network.url)
    count_up(store)
    network.lose = "request"
    with pytest.raises(GuidanceError, match=r"STORE_UNAVAILABLE.*Nothing was written"):
        count_up(store)
    assert store.get("counts", "n") == {"n": 1}


@pytest.mark.parametrize(("lost", "count"), [("request", 1), ("answer", 2)])
def test_a_commit_that_cannot_be_checked_is_called_uncertain(open_store, network, lost, count):
    store = open_store(url=network.url, **QUICK)
    count_up(store)
    network.lose, network.then_down = lost, True
    with pytest.raises(GuidanceError, match=r"WRITE_UNCERTAIN.*may or may not"):
        count_up(store)
    network.down = False
    assert store.get("counts", "n") == {"n": count}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("create_tasks", PLAN),
        ("create_memory", {"title": "Refunds", "content": "They take three days."}),
        ("store_pattern", {"code": "retry(upload)", "tech_stack": "python"}),
    ],
)
def test_a_call_succeeds_if_the_server_goes_after_its_commit(
    member, home, network, sql, tool, arguments
):
    app = member(env=home(url=network.url))
    assert app.call("store_pattern", code="first()", tech_stack="python").ok
    [(before,)] = sql("SELECT count(*) FROM agent_guidance.commits")
    network.lose, network.then_down = "nothing", True
    result = app.call(tool, arguments)
    assert result.ok, result.text
    assert network.down
    assert sql("SELECT count(*) FROM agent_guidance.commits") == [(before + 1,)]


def test_a_failed_claim_leaves_the_task_free(member, home, network):
    ana, ben = member(env=home(url=network.url)), member()
    assert ana.call("create_tasks", PLAN).ok
    network.lose = "request"
    assert ana.call("next_task", {"claim": True}).error == "STORE_UNAVAILABLE"
    assert len(ben.call("next_task", {"claim": True}).data["tasks"]) == 1


def test_a_stalled_writer_loses_its_turn_and_its_write(open_store, monkeypatch):
    monkeypatch.setattr(_database, "STALL_SECONDS", 0.3)
    asleep, awake = open_store(), open_store()
    with pytest.raises(GuidanceError, match="Nothing was written"), asleep.transaction() as stalled:
        stalled.put("counts", "n", {"n": 99})
        monkeypatch.undo()
        count_up(awake)
    assert asleep.get("counts", "n") == {"n": 1}


def test_waiting_for_another_writer_has_an_end(open_store, monkeypatch):
    monkeypatch.setattr(_database, "LOCK_SECONDS", 0.2)
    first, second = open_store(), open_store()
    with first.transaction(), pytest.raises(GuidanceError, match="another client has been writing"):
        count_up(second)
    count_up(second)
    assert first.get("counts", "n") == {"n": 1}


def test_a_restart_between_two_calls_goes_unnoticed(cluster, open_store):
    reader, writer = open_store(), open_store()
    count_up(reader)
    count_up(writer)
    cluster.stop()
    cluster.start()
    count_up(writer)
    assert reader.get("counts", "n") == {"n": 3}


def test_while_it_is_down_only_the_calls_that_need_it_fail(cluster, member, caplog):
    caplog.set_level("DEBUG")
    app = member()
    assert app.call("create_tasks", PLAN).ok
    cluster.stop()
    try:
        failed = app.call("list_tasks")
        others = [
            app.call("task_pipeline", {"task": "fix the only task"}),
            app.call("diagnose"),
            app.call("health_check"),
        ]
    finally:
        cluster.start()
    assert failed.text.startswith(f"STORE_UNAVAILABLE: PostgreSQL at 127.0.0.1:{cluster.port}/db")
    assert "Connection refused" in failed.text
    assert [each.error for each in others] == [None, None, "STORE_UNAVAILABLE"]
    assert "Tasks" in others[0].text
    assert PASSWORD not in "".join([caplog.text, *(each.text for each in (failed, *others))])
    assert "Only task" in app.call("list_tasks").text


@pytest.mark.parametrize("connected", [True, False])
def test_a_server_that_hangs_holds_nothing_up(member, home, network, connected):
    assert member().call("create_tasks", PLAN).ok
    app = member(env=home(url=network.url) | QUICK)
    if connected:
        assert app.call("list_tasks").ok
    network.flowing.clear()
    assert app.call("task_pipeline", {"task": "fix the only task"}).ok
    for tool, arguments in (("list_tasks", {}), ("create_tasks", PLAN)):
        result = app.call(tool, arguments)
        assert result.error == "STORE_UNAVAILABLE"
        assert "answer" in result.text or "timeout" in result.text
    network.flowing.set()
    listed = next(result for _ in range(40) if (result := app.call("list_tasks")).ok)
    assert len(listed.data["tasks"]) == 1
