"""One distribution from outside adds a language and a client, through the plugins' own hooks."""

import json
from pathlib import Path

from agent_guidance.testing import commit, write_files

# Recipes are an invented language, which borrows Lua's grammar so that nothing need be installed.
PLUGIN = """
from pathlib import Path

from agent_guidance_clients import Client, Files
from agent_guidance_code import Language, Syntax

@hookimpl(optionalhook=True)
def guidance_languages():
    syntax = Syntax("tree_sitter_lua:language", (Path(__file__).with_name("recipe.scm"),))
    return [Language("recipe", ("recipe",), syntax)]

@hookimpl(optionalhook=True)
def guidance_clients():
    files = Files(config=("{home}/.oven/mcp.json",))
    return [Client("oven", "Oven IDE", files, signs=("{home}/.oven",))]
"""
QUERY = """
(function_declaration name: (identifier) @name) @function
(function_call name: (identifier) @named)
"""
RECIPES = {
    "dough.recipe": "function knead(flour)\n  return flour\nend\n",
    "bread.recipe": "function bake()\n  return knead(500)\nend\n",
}


def test_a_distribution_adds_a_language_and_a_client(install, make_cli, project):
    write_files(install("kitchen", PLUGIN).parent, {"recipe.scm": QUERY})
    commit(write_files(project, RECIPES))
    cli = make_cli("kitchen", "code", "search", "stack", "clients")

    assert cli("index").returncode == 0
    client = cli.mcp()
    assert client.call("health_check").startswith("ok")
    found = client.call("project_context", operation="symbols", relative_path="dough.recipe")
    assert "knead" in found and "dough.recipe:1" in found
    callers = client.call("project_context", operation="callers", query="knead")
    assert "bread.recipe:" in callers and "bake" in callers

    (folder := Path(cli.env["HOME"], ".oven")).mkdir()
    assert "Oven IDE" in cli("setup").stdout
    assert "agent-guidance" in json.loads((folder / "mcp.json").read_text())["mcpServers"]
    cli("uninstall")
    assert not list(folder.iterdir())

    assert make_cli("kitchen")("call", "health_check").stdout.startswith("ok")
