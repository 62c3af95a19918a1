import json
import shutil
import subprocess
import sys

import attrs
import pytest
from agent_guidance import Deny, Gate, Hook, Tool, hookimpl

HELLO = '''
def hello() -> str:
    """Greet."""
    return "hello"

@hookimpl
def guidance_tools():
    return [Tool(hello)]
'''


def hello() -> str:
    return "hello"


def untyped(x):
    return x


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import absent_module", "No module named 'absent_module'"),
        ("raise SystemExit(2)", "SystemExit"),
        ("@hookimpl\ndef guidance_gates(): return 1 / 0", "ZeroDivisionError"),
        ("@hookimpl\ndef guidance_tool(): return []", "try guidance_tools"),
        ("@hookimpl\ndef guidance_tools(): return [print]", "no Tool"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_works(install, make_cli, source, cause):
    install("bad", source)
    install("good", HELLO)
    done = make_cli("bad", "good", env={"AGENT_EMBEDDING_DAEMON": "0"})("call", "hello")
    assert done.stdout == "hello\n"
    assert "Plugin 'bad' (acme-bad) failed to load" in done.stderr and cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_clash_names_both_owners(make_app, plugin):
    app = make_app(
        plugin("a", tools=[Tool(hello)]), plugin("b", tools=[Tool(hello), Tool(hello, "other")])
    )
    result = app.call("other")
    assert result.ok and "Plugins 'a' and 'b' both claim the tool 'hello'" in result.notes[0]


def test_a_tool_without_types_fails_its_plugin(make_app, plugin):
    assert (
        "has no type annotation"
        in make_app(plugin(tools=[Tool(untyped)])).call("health_check").text
    )


def test_disabling_and_installing_take_effect_at_the_next_client_start(
    install, make_cli, user_config
):
    install("good", HELLO)
    path = user_config("# mine\n[tools]\ndisable = []\n")
    cli = make_cli("good", "later")
    early = cli.mcp()
    assert cli("plugins", "disable", "good").returncode == 0
    assert path.read_text().startswith("# mine\n")
    assert "disabled" in next(
        line for line in cli("plugins", "list").stdout.splitlines() if "acme" in line
    )
    assert cli.mcp().call("hello").startswith("UNKNOWN_TOOL")
    assert early.call("hello") == "hello"
    cli("plugins", "enable", "good")
    assert cli.mcp().call("hello") == "hello"
    install("later", HELLO.replace("hello", "later"))
    assert cli.mcp().call("later") == "later"
    assert "NOT_FOUND" in cli("plugins", "disable", "nonesuch").stderr


def test_a_configured_plugin_that_is_gone_is_named_with_its_remedy(install, make_cli, user_config):
    info = install("freeze", HELLO)
    (info / "direct_url.json").write_text(json.dumps({"url": "file:///src/freeze", "dir_info": {}}))
    user_config("[freeze]\nactive = true")
    cli = make_cli("freeze")
    assert cli("doctor").returncode == 0
    shutil.rmtree(info)
    done = cli("doctor")
    assert done.returncode == 1
    assert 'pip install "acme-freeze @ file:///src/freeze"' in done.stdout


def test_a_project_s_modules_do_not_stand_in_for_ours(guidance_env, project):
    (project / "json.py").write_text("raise SystemExit('ran')")
    argv = [sys.executable, "-m", "agent_guidance", "--version"]
    assert "version" in subprocess.check_output(argv, env=guidance_env, cwd=project, text=True)


@pytest.mark.parametrize(
    ("code", "forbidden"),
    [
        (
            "import agent_guidance._transport.relay, agent_guidance._cli.launch, "
            "agent_guidance.remote",
            "attr click pluggy subprocess asyncio",
        ),
        (
            "import agent_guidance; agent_guidance.App()",
            "mcp numpy onnxruntime yaml tree_sitter rich psycopg httpx2 starlette",
        ),
    ],
)
def test_nothing_heavy_loads_at_the_start(guidance_env, code, forbidden):
    argv = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.check_output(argv, env=guidance_env, text=True).split()
    assert not set(forbidden.split()) & set(loaded)


@attrs.frozen
class Dish:
    name: str
    order: int = 0


DISHES = Hook("guidance_dishes", Dish)


def test_a_plugin_declares_a_hook_that_earlier_and_later_plugins_implement(make_app, plugin):
    app = make_app(
        plugin("early", dishes=[Dish("cake", 9), Dish("soup")]),
        plugin("menu", hooks=[DISHES], dishes=[Dish("fish", 5)]),
        plugin("late", dishes=[Dish("soup", 1)]),
        plugin("bad", dishes=[Dish("stew"), "bread"], tools=[Tool(hello)]),
    )
    assert app.registry.all(Dish) == [Dish("soup"), Dish("fish", 5), Dish("cake", 9)]
    health = app.call("health_check").text
    assert "Plugins 'early' and 'late' both claim the dish 'soup'" in health
    assert "guidance_dishes gave 'bread', no Dish" in health and "hello" not in app.tools()


@pytest.mark.parametrize(
    "hook", [Hook("guidance_tools", Dish), Hook("guidance_mine", Tool), Hook("dishes", Dish)]
)
def test_a_hook_cannot_take_a_name_or_type_in_use(make_app, plugin, hook):
    app = make_app(plugin("a", hooks=[hook]), plugin("b", tools=[Tool(hello)]))
    assert [each.state for each in app.registry.plugins[1:]] == ["failed", "enabled"]
    assert app.call("hello").ok


def test_an_optional_hook_is_called_only_if_it_is_declared(make_app, plugin):
    guest = plugin("guest", gates=[Gate("shut", lambda *_: Deny("No."))], tools=[Tool(hello)])
    guest.guidance_dishes = hookimpl(optionalhook=True)(lambda: [Dish("soup")])
    alone = make_app(guest)
    assert alone.call("hello").text == "DENIED: No." and not alone.registry.problems
    assert alone.registry.all(Dish) == []
    assert make_app(guest, plugin("menu", hooks=[DISHES])).registry.all(Dish) == [Dish("soup")]
    assert "optionalhook=True" in make_app(plugin(dishes=[])).call("health_check").text
