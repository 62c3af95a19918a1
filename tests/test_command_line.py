"""Help, completion, closed pipes, and commands whose plugin is missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from agent_guidance import GuidanceError, Location, Stores
from agent_guidance.testing.processes import PROGRAM

CHORES = """
import pathlib, sys
from typing import Literal

import click

@click.command()
@click.option("--quickly", is_flag=True)
def sweep(quickly):
    for number in range(20_000):
        click.echo(f"swept {number}")
        click.echo("note", err=True)
    pathlib.Path("finished").touch()

def dust(argv):
    for number in range(20_000):
        print("dusted", number)
    pathlib.Path("finished").touch()
    return 0

def pour(argv):
    while True:
        sys.stdout.buffer.write(b"water\\n")

def rooms(words):
    return ["--gently"] if words else ["hall", "kitchen"]

def wash(what: Literal["cups", "plates"]) -> str:
    return "Washed."

@hookimpl
def guidance_tools():
    return [Tool(wash)]

@hookimpl
def guidance_commands():
    return [
        Command("sweep", "acme_chores:sweep", "Sweep.", group="Housework"),
        Command("dust", "acme_chores:dust", "Dust.", light=True, completion="acme_chores:rooms"),
        Command("pour", "acme_chores:pour", "Pour.", light=True, group="Set up"),
    ]
"""


@pytest.fixture
def cli(install, make_cli):
    install("chores", CHORES)
    return make_cli("chores")


@pytest.mark.parametrize(("command", "status"), [("sweep", 0), ("dust", 0), ("pour", 141)])
def test_a_command_finishes_its_work_when_its_reader_goes_away(cli, command, status):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen([*PROGRAM, command], env=cli.env, cwd=cli.cwd, **pipes)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(120) == status
    assert (cli.cwd / "finished").exists() == (status == 0)


def test_help_groups_the_commands(cli):
    groups = {
        heading: [line.split()[0] for line in lines]
        for heading, *lines in map(str.splitlines, cli("--help").stdout.split("\n\n"))
    }
    assert list(groups)[-5:] == [
        "Set up:",
        "Run the server:",
        "For clients and scripts:",
        "Housework:",
        "Other commands:",
    ]
    assert {"doctor", "pour"} < set(groups["Set up:"])
    assert (groups["Housework:"], groups["Other commands:"]) == (["sweep"], ["dust"])


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("d", "daemon doctor dust"),
        ("--project-path . sw", "sweep"),
        ("sweep --q", "--quickly"),
        ("dust k", "kitchen"),
        ("dust hall --", "--gently --help"),
        ("daemon st", "status stop"),
        ("serve --profile l", "lean"),
        ("call hea", "health_check"),
        ("call more h", "handle="),
        ("call wash w", "what=cups what=plates"),
        ("call wash what = p", "plates"),
        ("call wash what =", "cups plates"),
        ("plugins disable cho", "chores"),
    ],
)
def test_completion_in_bash(cli, typed, offered):
    script = f"""
    eval "$(agent-guidance completion bash)"
    COMP_WORDS=(agent-guidance {typed}); COMP_CWORD={len(typed.split())}
    _agent_guidance_completion agent-guidance; echo "${{COMPREPLY[@]}}"
    """
    env = cli.env | {"PATH": f"{Path(sys.executable).parent}:{cli.env['PATH']}"}
    found = subprocess.check_output(["bash", "-c", script], env=env, cwd=cli.cwd, text=True)
    assert found.strip() == offered


def test_a_command_that_is_not_there_is_answered_with_the_remedy(cli):
    done = cli("brief", "a task")
    assert done.returncode == 1
    assert "is disabled. Run `agent-guidance plugins enable pipeline`" in done.stderr
    assert "Did you mean 'sweep'?" in cli("swep").stderr


def test_a_plugin_that_is_not_installed_is_answered_with_how_to_install_it(make_app):
    app = make_app()
    text = app.call("task_pipeline", task="x").text
    assert "the plugin 'pipeline', which is not installed" in text
    assert 'pip install "agent-guidance[pipeline]' in text
    assert 'pip install "agent-guidance[kg]' in app.how_to_get("commands", "kg")
    with pytest.raises(GuidanceError, match=r"agent-guidance\[postgres\]"):
        app.services().get(Stores).open(Location("tasks"), "postgres")
