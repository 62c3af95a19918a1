"""What other plugins rely on: adding a client, and the question before the network is used."""

import json
import re
import subprocess
from pathlib import Path

import attrs
import pytest
from agent_guidance import Tool, hookimpl
from agent_guidance.testing import write_files

MANUAL = Path(__file__).parents[3] / "docs/clients.md"


def test_the_manuals_example_adds_a_client_with_its_own_hook_format(make_cli, tmp_path):
    blocks = re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", MANUAL.read_text("utf-8"))
    files = dict(blocks) | {
        "acme-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1\n",
        "acme-1.dist-info/entry_points.txt": "[agent_guidance]\nacme = acme_plugin\n",
    }
    found = {"PYTHONPATH": str(write_files(tmp_path, files))}
    cli = make_cli("clients", "workflow", "acme", env=found)
    folder = Path(cli.env["HOME"], ".acme")
    folder.mkdir()
    assert "Acme Code" in cli("setup", "--enforce").stdout
    assert "agent-guidance" in json.loads((folder / "mcp.json").read_text())["mcpServers"]

    (entry,) = json.loads((folder / "hooks.json").read_text())["hooks"]["willRunTool"]
    event = {"hook_event_name": "willRunTool", "tool_name": "save", "tool_input": {"path": "a"}}
    answer = subprocess.check_output(
        entry["command"], shell=True, input=json.dumps(event), env=cli.env, cwd=cli.cwd, text=True
    )
    assert "need an approved Build" in json.loads(answer)["refuse"]
    cli("uninstall")
    assert not list(folder.iterdir())


def answer() -> str:
    """Answer."""
    return "answered"


class Library:
    @hookimpl
    def guidance_tools(self):
        return [
            Tool(answer, "library", operation="shelf"),
            Tool(answer, "library", operation="web", open_world=True),
        ]


@pytest.mark.parametrize("reply", [True, False, None])
def test_codex_reaches_the_network_only_once_the_person_has_allowed_it(make_app, reply):
    app = make_app("clients", Library())
    silent = attrs.evolve(app.caller, interface="mcp", client="codex")
    asked = attrs.evolve(silent, ask=lambda _: reply)
    assert app.call("library", operation="shelf", caller=silent).ok
    assert app.call("library", operation="web", caller=attrs.evolve(silent, client="gemini")).ok
    for caller in asked, silent:
        result = app.call("library", operation="web", caller=caller)
        assert result.error == (None if reply else "NETWORK_NOT_ALLOWED")
