"""The real tools, in separate homes that share one database."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from agent_guidance_postgres.testing import NoServer, pooled

PATTERN = {"code": "retry(upload, times=3)", "tech_stack": "python"}


def first_id(reply):
    assert reply.startswith("id: "), reply
    return reply.split()[1]


def test_two_homes_see_each_others_writes_on_the_next_call(member_cli, clone):
    folders = clone(), clone("https://example.invalid/acme/shop")
    ana, ben = (member_cli(folder).mcp() for folder in folders)
    assert "refund" not in ben.call("list_tasks") + ben.call("search_memories", query="money")

    ana.call("create_tasks", tasks=[{"name": "Handle refunds"}])
    task = first_id(ben.call("next_task", claim=True))
    assert ana.call("update_task", id=task, status="in-progress").startswith("CLAIMED")
    ben.call("update_task", id=task, status="done")
    assert "done" in ana.call("get_task", id=task)

    memory = first_id(ana.call("create_memory", title="Refunds", content="They take three days."))
    assert memory in ben.call("search_memories", query="refunds")
    ben.call("delete_memory", id=memory, confirm=True)
    assert memory not in ana.call("search_memories", query="refunds")

    pattern = json.loads(ana.call("store_pattern", **PATTERN))["pattern_id"]
    assert pattern in ben.call("find_patterns", query="retry upload", tech_stack="python")
    assert [path.name for folder in folders for path in folder.iterdir()] == [".git"] * 2


def test_patterns_reach_the_briefings_of_teammates_and_of_nobody_else(member, visitor, home, clone):
    def named(folder):
        return member(folder, home(f'[patterns.projects]\n"{folder}" = "shop"'))

    def briefing(app):
        return app.call("task_pipeline", {"task": "retry the upload", "timeout": 60}).text

    pattern = named(clone()).call("store_pattern", PATTERN).data["pattern_id"]
    assert pattern in briefing(member())
    assert pattern not in briefing(visitor())
    other = "git@example.invalid:acme/other.git"
    assert pattern not in briefing(member(clone(other)))
    assert pattern in briefing(named(clone(other)))


def test_no_feedback_is_lost_between_machines(member):
    apps = [member() for _ in range(4)]
    alone, raced = (
        apps[0].call("store_pattern", PATTERN | {"code": code}).data["pattern_id"]
        for code in ("first()", "second()")
    )

    def rate(app, id_):
        return app.call("add_feedback", {"pattern_id": id_, "success": False}).data["success_rate"]

    with ThreadPoolExecutor(4) as pool:
        rates = sorted(pool.map(rate, apps * 6, [raced] * 24), reverse=True)
    assert rates == [rate(apps[0], alone) for _ in range(24)]
    assert len(set(rates)) == 24


@pytest.mark.parametrize("mode", ["immediate", "fast"])
def test_racing_clients_claim_each_task_once_through_a_restart(cluster, member, mode):
    apps = [member() for _ in range(16)]
    plan = apps[0].call("create_tasks", {"tasks": [{"name": f"Task {n}"} for n in range(160)]})
    claimed, errors, under_way = [], set(), threading.Event()

    def race(app):
        for _ in range(2000):
            if not (result := app.call("next_task", {"claim": True})).ok:
                errors.add(result.error)
                time.sleep(0.05)
            elif not result.data["tasks"]:
                break
            else:
                claimed.append(result.data["tasks"][0]["id"])
                if len(claimed) > 20:
                    under_way.set()

    with ThreadPoolExecutor(16) as pool:
        racing = pool.map(race, apps)
        assert under_way.wait(60)
        cluster.stop(mode)
        cluster.start()
        list(racing)
    planned = {task["id"] for task in plan.data["tasks"]}
    assert len(claimed) == len(set(claimed))
    assert errors - {"WRITE_UNCERTAIN"} == {"STORE_UNAVAILABLE"}
    # Only a restart slow enough to outlast the timeout can hide one commit's outcome.
    assert len(planned - set(claimed)) <= ("WRITE_UNCERTAIN" in errors)


def test_moving_to_the_database_and_back(member_cli, home, clone):
    local = {f"AGENT_GUIDANCE_{plugin}_STORE": "files" for plugin in ("TRACKER", "MEMORY")}
    ana = member_cli(env=home() | local | {"AGENT_GUIDANCE_PATTERNS_STORE": "sqlite"})
    client = ana.mcp()
    client.call("create_tasks", tasks=[{"name": "Handle refunds"}])
    memory = first_id(client.call("create_memory", title="Refunds", content="Three days 🙂"))
    pattern = json.loads(client.call("store_pattern", **PATTERN))["pattern_id"]
    for words in ("tasks memories --from files", "patterns --user --from sqlite"):
        done = ana("store", "copy", *words.split(), "--to", "postgres")
        assert "verified in postgres" in done.stdout, done.stderr

    ben = member_cli()
    other = ben.mcp()
    for tool, arguments in (("list_tasks", {}), ("get_memory", {"id": memory})):
        text, _, note = client.call(tool, **arguments).partition("\nnote: ")
        assert other.call(tool, **arguments) == text and "have moved" in note
    assert pattern in other.call("find_patterns", query="retry upload", tech_stack="python")
    ben("store", "copy", "tasks", "memories", "--from", "postgres", "--to", "files")
    ours, theirs = (
        {path.name: path.read_bytes() for path in cli.cwd.glob(".agent-guidance/*/*/*.json")}
        for cli in (ana, ben)
    )
    assert ours == theirs
    assert len(ours) == 3


def test_writes_work_behind_pgbouncer(cluster, url, member, home):
    try:
        with pooled(cluster, url) as through:
            apps = [member(env=home(url=through)) for _ in range(4)]

            def write(n):
                return apps[n % 4].call("create_memory", title=f"Note {n}", content=f"Fact {n}")

            with ThreadPoolExecutor(4) as pool:
                assert [each.text for each in pool.map(write, range(48)) if not each.ok] == []
            assert apps[0].call("list_memories", limit=100).text.count("Note ") == 48
    except NoServer as missing:
        pytest.skip(str(missing))
