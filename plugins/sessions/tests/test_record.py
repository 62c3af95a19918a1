import json
import sqlite3
import time

import attrs
from agent_guidance import ClientEvent, Listener, Reaction, hookimpl

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


class Checker:
    @hookimpl
    def guidance_listeners(self):
        def check(event, _services):
            return Reaction(context="## Broken\n- a.py:3") if event.kind == "stop" else None

        return [Listener(ClientEvent, check)]


def on_disk(app):
    app.close()
    return b"".join(file.read_bytes() for file in app.folders.data.glob("sessions.sqlite*"))


def test_all_that_an_agent_was_given_is_in_its_session(open_app, connect):
    client = connect(open_app("workflow", Checker()))
    greeting = client.start()
    client.say("Add a retry limit to the uploader")
    briefing = client.call("task_pipeline", task="retry limit")
    client.call("workflow_gate", action="set_stage", target_stage="Plan")
    client.emit("stop")
    client.emit("stop", source="again")
    assert [(each["kind"], each["asked"], each["text"]) for each in client.entries()] == [
        ("briefing", False, greeting),
        ("briefing", True, briefing),
        ("stage", False, "Plan"),
        ("check", False, "## Broken\n- a.py:3"),
    ]
    [session] = client.panel()["sessions"]
    assert (session["stage"], session["counts"]["briefing"]) == ("Plan", 2)


def test_a_call_joins_the_session_at_work_whatever_id_it_carries(open_app, connect):
    app = open_app()
    first, second = (connect(app, name, mcp_session="one") for name in ("one", "two"))
    other_client = connect(app, "three", client="codex")
    for client in (first, second, other_client):
        client.say("hello")
    first.call("task_pipeline", task="named")
    first.emit("stop")
    second.call("task_pipeline", task="after clear")
    assert [each["about"] for each in first.entries()] == ["named"]
    assert [each["about"] for each in second.entries()] == ["after clear"]
    assert other_client.entries() == []


def test_a_client_with_no_hooks_has_a_session_and_a_person_has_none(open_app, connect):
    client = connect(app := open_app())
    app.call("task_pipeline", task="by hand", caller=attrs.evolve(app.caller, interface="cli"))
    client.call("task_pipeline", task="Add paging")
    [session] = client.panel()["sessions"]
    assert (session["hooked"], session["counts"]) == (False, {"briefing": 1})


def test_a_token_holder_sees_only_their_own(open_app, connect):
    app = open_app()
    ann, bob = connect(app, owner="ann"), connect(app, owner="bob")
    ann.say("Rewrite the payroll export in Rust")
    ann.call("task_pipeline", task="payroll")
    [session] = ann.panel()["sessions"]
    assert "payroll" not in bob.start() + json.dumps(bob.panel(session=session["id"]))


def test_no_secret_reaches_the_file(open_app, connect):
    client = connect(app := open_app())
    client.say(f"Rotate the deploy token {TOKEN} in the release workflow")
    client.call("task_pipeline", task=f"{'x ' * 145}{TOKEN}")
    client.ran(f"deploy --token {TOKEN} postgres://app:hunter2pw@db/x", "Error: refused", 1)
    held = on_disk(app)
    assert b"x x x" in held
    assert TOKEN[:9].encode() not in held and b"hunter2pw" not in held


def test_the_record_expires_even_when_it_is_off(open_app, connect):
    client = connect(app := open_app())
    client.call("task_pipeline", task="Port the flux parser")
    assert b"flux" in on_disk(app)
    time.sleep(0.1)
    connect(app := open_app(record=False, days=0.05 / 86_400), "two").start()
    assert b"flux" not in on_disk(app)


def test_with_the_record_off_nothing_is_written(open_app, connect):
    client = connect(app := open_app(record=False))
    client.say("Port the flux parser to Rust")
    client.call("task_pipeline", task="Port the flux parser")
    assert "flux" not in connect(app, "two").start()
    assert "off" in client.panel()["empty"]
    assert not on_disk(app)


def test_a_session_is_bounded_and_counts_what_it_dropped(open_app, connect):
    client = connect(open_app(Checker()))
    for _ in range(205):
        client.emit("stop")
    [session] = client.panel()["sessions"]
    assert (session["counts"], session["dropped"]) == ({"check": 200}, 5)


def test_a_newer_record_is_named_and_left_and_stops_no_hook(open_app, connect):
    app = open_app()
    app.folders.data.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(file := app.folders.data / "sessions.sqlite")
    db.execute("PRAGMA user_version = 99")
    db.close()
    before = file.read_bytes()
    assert "task_pipeline" in connect(app).start()
    assert "newer release" in app.call("diagnose").text
    assert file.read_bytes() == before


def test_the_person_lists_shows_and_forgets(make_cli):
    cli = make_cli("search", "pipeline", "sessions")
    cli.mcp().call("task_pipeline", task="Port the flux parser")
    [session] = json.loads(cli("sessions", "list", "--json").stdout)
    assert "flux parser" in cli("sessions", "show", str(session["id"])).stdout
    assert "NOT_FOUND" in cli("sessions", "show", "77").stderr
    assert cli("sessions", "forget", "--here").stdout == "Deleted 1 session.\n"
    assert "No sessions" in cli("sessions", "list").stdout


def test_what_a_hook_did_not_wait_for_counts_as_never_told(open_app, connect):
    client = connect(open_app())
    client.hook.cancelled.set()
    told = client.say("Continue where we left off")
    assert "Branch" in told and client.entries() == []
    client.hook.cancelled.clear()
    assert client.say("Continue where we left off") == told
