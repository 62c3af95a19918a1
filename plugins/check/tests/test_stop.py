"""The stop hook, through the command that a client runs."""

import json
import time

import pytest
from agent_guidance.testing import commit, write_files

PLUGINS = "check", "code", "pipeline", "search", "stack", "clients"
TAX = "def add_tax(net):\n    return net * 2\n\n\ndef round_up(n):\n    return int(n) + 1\n"
RENAMED = TAX.replace("add_tax", "with_tax")


class Session:
    def __init__(self, cli, root, name):
        self.cli, self.root, self.name = cli, root, name

    def send(self, event, **more):
        payload = {"hook_event_name": event, "session_id": self.name, "cwd": str(self.root), **more}
        return self.cli("hook", "--client", "claude-code", stdin=json.dumps(payload)).stdout

    def use(self, tool, arguments, files):
        self.send("PreToolUse", tool_name=tool, tool_input=arguments)
        write_files(self.root, files)
        self.send("PostToolUse", tool_name=tool, tool_input=arguments, tool_response={})

    def edit(self, path, text):
        self.use("Edit", {"file_path": str(self.root / path)}, {path: text})

    def stop(self):
        self.cli("index")
        return self.send("Stop")


@pytest.fixture
def start(make_cli, project):
    commit(write_files(project, {"tax.py": TAX, "shop.py": "from tax import add_tax\n"}))
    cli = make_cli(*PLUGINS)
    cli("index")
    return lambda name: Session(cli, project, name)


def test_an_agent_is_told_once_and_another_not_at_all(start):
    agent, other = start("a"), start("b")
    agent.edit("tax.py", RENAMED)
    other.edit("mail.py", "A = 1\n")
    assert other.stop() == ""
    assert "- shop.py:1 imports add_tax, which is now with_tax (tax.py:1)" in agent.stop()
    agent.edit("tax.py", f"{RENAMED}# More\n")
    assert agent.stop() == ""


def test_what_the_person_had_broken_in_the_same_file_is_not_the_agents(start, project):
    write_files(project, {"tax.py": RENAMED})
    time.sleep(0.05)
    agent = start("a")
    agent.edit("tax.py", RENAMED.replace("+ 1", "+ 2"))
    assert agent.stop() == ""


def test_edits_by_a_command_count_even_once_committed(start, project):
    agent = start("a")
    agent.use("Bash", {"command": "sed -i s/add_tax/with_tax/ tax.py"}, {"tax.py": RENAMED})
    commit(project)
    assert "shop.py:1" in agent.stop()


def test_finished_work_is_let_go(start):
    agent = start("a")
    agent.edit("tax.py", RENAMED)
    agent.edit("shop.py", "from tax import with_tax\n")
    assert agent.stop() == ""
