import agent_guidance_example as plugin
from agent_guidance import Call, Reply

PUSH = Call("client:shell", {"command": "git push origin main"})


def test_tool_reads_the_setting(make_app):
    assert make_app(plugin).call("example_status").text == "main is open."
    app = make_app(plugin, env={"AGENT_GUIDANCE_EXAMPLE_FROZEN": "1"})
    assert app.call("example_status", branch="v2").text.startswith("v2 is frozen.")


def test_gate_refuses_a_push_only_during_a_freeze(make_app):
    assert make_app(plugin).check(PUSH).allowed
    app = make_app(plugin, services=[plugin.Settings(frozen=True)])
    assert app.check(PUSH).reason == "FROZEN: Releases are frozen. Ask the release manager."
    assert app.check(Call("client:shell", {"command": "git status"})).allowed


def test_filter_folds_progress_in_a_command_s_output(make_app):
    app = make_app(plugin)
    text = "Built\nUploading 1%\nUploading 40%\nUploading 72%\nUploading failed\n"
    folded = "Built\n[2 earlier lines of progress]\nUploading 72%\nUploading failed\n"
    assert app.filter(Reply(text, kind="output"), app.services()).text == folded
    assert app.filter(Reply(text, kind="source"), app.services()).text == text


def test_installed_plugin_is_served_over_mcp(make_cli):
    assert make_cli("example").mcp().call("example_status") == "main is open."
