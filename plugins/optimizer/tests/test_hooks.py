"""The optimizer among other plugins."""

from types import SimpleNamespace

import pytest
from agent_guidance import ClientEvent, Filter, Finished, Listener, Reply, Tool, hookimpl
from agent_guidance_optimizer._formats import paths

PASSES = "".join(f"tests/test_a.py::test_{n} PASSED\n" for n in range(200))
OUTPUT = f"{PASSES}password is hunter2\n200 passed\n"


def plugin(**contributions):
    hooks = {f"guidance_{k}": hookimpl(lambda v=v: v) for k, v in contributions.items()}
    return SimpleNamespace(**hooks)


def hide(reply, _):
    return reply.text.replace("hunter2", "…")


def crash(*_, **__):
    raise RuntimeError


def after(command, **fields):
    fields = {"tool": "shell", "output": OUTPUT, "replaceable": True} | fields
    return ClientEvent("after_tool", command=command, **fields)


@pytest.mark.parametrize("order", [1, 450, 999])
def test_others_filters_apply_at_any_place(make_app, shrink, order):
    filters = [Filter("hide", hide, order=order), Filter("crash", crash, order=order)]
    reply = shrink(OUTPUT, "pytest", app=make_app("optimizer", plugin(filters=filters)))
    assert reply.startswith("password is …\n200 passed\n… left out 200")


def test_a_stage_that_fails_yields_the_original(make_app, shrink, monkeypatch):
    monkeypatch.setattr(paths, "paths", crash)
    assert shrink(OUTPUT, "pytest") == OUTPUT
    app = make_app("optimizer", plugin(filters=[Filter("hide", hide)]))
    assert shrink(OUTPUT, "pytest", app=app) == OUTPUT.replace("hunter2", "…")


@pytest.mark.parametrize("kind", ["text", "source", "diff", "document", "record", "json", "output"])
def test_each_kind_of_reply_gets_its_stages(make_app, kind):
    text = f"\x1b[31mred\x1b[0m\n{OUTPUT}"

    def say() -> Reply:
        """Say it."""
        return Reply(text, kind=kind, facts={"command": "pytest"})

    app = make_app("optimizer", plugin(tools=[Tool(say)]))
    reply = app.call("say").text
    if kind == "output":
        assert reply.startswith("red\npassword")
        assert app.call("more", handle=reply.split("=")[-1]).text == text
    else:
        assert reply == (f"red\n{OUTPUT}" if kind == "text" else text)


def test_listeners_hear_the_true_sizes(make_app, shrink):
    heard = []
    listener = Listener(Finished, lambda event, _: heard.append(event.facts))
    reply = shrink(OUTPUT, "pytest", app=make_app("optimizer", plugin(listeners=[listener])))
    assert heard == [{"raw_size": len(OUTPUT), "filtered_size": len(reply.encode())}]


def test_no_tool_is_offered(app, make_app):
    assert app.tools().keys() == make_app().tools().keys()


@pytest.mark.parametrize(
    "command",
    [
        "pytest -v",
        "cd api && CI=1 uv run --frozen python -m pytest 2>&1 | tail -n 500",
        "timeout 60 .venv/bin/pytest",
        "bash -c 'make -j4; npm run test:unit'",
    ],
)
def test_the_hook_replaces_a_builds_output(app, fetch, command):
    services = app.services()
    reply = app.emit(after(command, failed=True, output="=== FAILURES ===\n" + OUTPUT), services)
    assert "… FAILED; left out 200" in reply.output
    assert fetch(reply.output)[-1].endswith(OUTPUT)
    assert services.facts["filtered_size"] == len(reply.output.encode())
    assert services.facts["raw_size"] > len(OUTPUT)


@pytest.mark.parametrize(
    "event",
    [
        after("cat pytest.log"),
        after("grep -r pytest ."),
        after("pytest && cat app.py"),
        after("makepasswd"),
        after("agent-guidance run -- pytest"),
        after("pytest | agent-guidance compress"),
        after("pytest", replaceable=False),
        after("pytest", tool="search"),
        after("pytest", output="1 passed\n"),
    ],
)
def test_the_hook_leaves_the_rest(app, event):
    services = app.services()
    assert app.emit(event, services).output is None
    assert services.facts == {}


@pytest.mark.parametrize("command", ["just test", "./scripts/test", "cd api && make && ./ci.sh"])
def test_the_hook_knows_a_build_by_its_look(app, command):
    output = "=== test session starts ===\n" + OUTPUT
    assert "left out 1 routine lines, 200" in app.emit(after(command, output=output)).output
    for reader in ("cat ci.log", "tail -n 900 ci.out", "git show", f"{command}; cat a.py"):
        assert app.emit(after(reader, output=output)).output is None
    assert app.emit(after(command, output="Collecting data\n" * 900)).output is None


@pytest.mark.parametrize(
    ("between", "again", "rerun"),
    [
        (None, after("pytest -v"), True),
        (None, after("uv run pytest -v 2>&1 | tail -n 2", output="200 passed"), True),
        (None, after("pytest -v", exit_code=1), False),
        (None, after("pytest -v tests/test_b.py"), False),
        (after("", tool="edit"), after("pytest -v"), False),
        (after("git checkout main", output=""), after("pytest -v"), False),
    ],
)
def test_listeners_hear_of_a_rerun(app, between, again, rerun):
    app.emit(after("pytest -v", exit_code=0))
    if between:
        app.emit(between)
    app.emit(again, services := app.services())
    assert ("rerun" in services.facts) == rerun


RULE = """[[optimizer.rules]]
name = "deploy"
command = 'deploy'
build = true
noise = ['upload ']
replace = [{ pattern = 'https://cdn/', by = '' }]
"""
UPLOADS = "upload a part\n" * 200 + "upload failed\nlive at https://cdn/v2\n"


def write_config(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text(text)


def test_a_users_rule(app):
    write_config(app.folders.config, RULE)
    reply = app.emit(after("./deploy --prod", output=UPLOADS)).output
    assert reply.startswith("upload failed\nlive at v2\n… left out 200 routine lines")


def test_a_repository_adds_no_rule(app, project):
    write_config(project / ".agent-guidance", RULE)
    assert app.emit(after("deploy", output=UPLOADS)).output is None


def test_a_bad_pattern_is_named(app):
    write_config(app.folders.config, RULE.replace("upload ", "(upload"))
    assert "'(upload' is no regex" in app.call("health_check").text


@pytest.mark.parametrize("variable", ["OPTIMIZER_LEVEL=none", "FILTERS_ENABLED=false"])
@pytest.mark.parametrize("text", [OUTPUT, "\0" * 5_000, OUTPUT * 200], ids=range(3))
def test_it_can_be_turned_off(make_app, shrink, variable, text):
    app = make_app("optimizer", env=dict([f"AGENT_GUIDANCE_{variable}".split("=")]))
    assert shrink(text, "pytest", app=app) == text
