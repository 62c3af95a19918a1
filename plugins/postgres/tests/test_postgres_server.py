"""The HTTP server on the team's database."""

import httpx2
from agent_guidance.testing import commit
from agent_guidance.testing.http import HttpServer

PLUGINS = ("postgres", "files", "tracker", "search", "stack", "memory", "patterns", "workflow")


def test_either_of_two_servers_knows_a_token_its_claims_and_its_workflow(make_cli, home, clone):
    def machine(folder):
        named = f'[postgres.projects]\n"{folder}" = "shop"\n[http]\nstore = "postgres"'
        return make_cli(*PLUGINS, env=home(named), cwd=folder)

    one, two = machine(clone()), machine(clone())
    anns, bobs = (one("tokens", "add", name).stdout.strip() for name in ("ann", "bob"))
    with HttpServer(one) as first, HttpServer(two) as second:
        before, after, bob = first.client(anns), second.client(anns), second.client(bobs)
        before.call("create_tasks", tasks=[{"name": "Refunds"}])
        task = before.call("next_task", claim=True).split()[1]
        before.call("session_continuity", operation="save", task="Refunds")
        before.call("workflow_gate", action="set_stage", target_stage="Plan")
        before.call("store_pattern", code="retry(upload)", tech_stack="python")

        assert bob.call("update_task", id=task, status="in-progress").startswith("CLAIMED")
        assert "claimed by you" in after.call("get_task", id=task)
        assert after.call("update_task", id=task, status="in-progress").startswith("id: ")
        assert "task: Refunds" in after.call("session_continuity", operation="load")
        status = after.call("workflow_gate", action="status")
        assert status == before.call("workflow_gate", action="status")
        assert status != bob.call("workflow_gate", action="status")
        assert "merged" in bob.call("store_pattern", code="retry(upload)", tech_stack="python")
        two("tokens", "remove", "ann")
        assert before.call("list_tasks").startswith("401")


def test_a_database_that_is_down_fails_every_health_check(make_cli, home, clone, network):
    commit(folder := clone())
    cli = make_cli(*PLUGINS, env=home(url=network.url), cwd=folder)
    token = cli("tokens", "add", "ann").stdout.strip()
    assert cli("doctor").returncode == 0
    network.down = True
    network.close()
    cli("daemon", "stop")
    doctor, check = cli("doctor"), cli("call", "health_check")
    assert (doctor.returncode, check.returncode) == (1, 1)
    assert doctor.stdout.startswith("failing") and check.stderr.startswith("failing")
    with HttpServer(cli) as server:
        assert server.client(token).call("health_check").startswith("failing")
        health = httpx2.get(server.url.replace("/mcp", "/healthz"), trust_env=False, timeout=60)
    down = dict.fromkeys(["tasks", "memories", "patterns"], "failing")
    assert health.status_code == 503
    assert health.json() == {"status": "failing", "stores": {"tokens": "ok", **down}}
