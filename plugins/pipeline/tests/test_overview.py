import json
import subprocess
import types

from agent_guidance import GuidanceError, Indexer, Progress, hookimpl
from agent_guidance.testing import commit, write_files

PLUGINS = "pipeline", "search", "code", "rules", "files", "tracker", "memory", "patterns"


def git(folder, *words):
    subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def test_status_follows_the_branch(make_app, project, tmp_path):
    app = make_app("pipeline")

    def line():
        return app.call("status_page", internal=True).text.splitlines()[-1]

    assert line() == "Branch main, no changes"
    write_files(project, {"a.py": "", "new/# b.py": ""})
    assert line() == "Branch main, 2 files changed"
    commit(project)
    git(project, "switch", "-c", "topic", "--track", "main")
    commit(project)
    assert line() == "Branch topic, 1 commit ahead of main, no changes"
    git(project, "switch", "--detach")
    assert line().startswith("No branch, at ")
    plain = make_app("pipeline", cwd=tmp_path).call("status_page", internal=True)
    assert plain.text.endswith("not a git repository")


def test_status_names_indexes_that_are_behind_or_failed(make_app):
    def fail(_):
        raise GuidanceError("INDEX_FAILED", "The disk is full.")

    sample = types.ModuleType("sample")
    sample.guidance_indexers = hookimpl(
        lambda: [
            Indexer("quick", lambda _: Progress(2, 2)),
            Indexer("slow", lambda _: Progress(3, 40)),
            Indexer("sick", fail),
        ]
    )
    text = make_app("pipeline", sample).call("status_page", internal=True).text
    assert "Ready: quick\n" in text
    assert "- slow is not ready, 3 of 40" in text
    assert "- sick failed: INDEX_FAILED: The disk is full." in text


def test_the_commands(make_cli, project):
    files = {
        "cart.py": 'def round_discount(price):  # \x1b[2J\n    """Round a discount."""\n',
        "AGENTS.md": "# Money\n\nAlways round a discount down.\n",
    }
    write_files(project, files)
    commit(project)
    cli = make_cli(*PLUGINS)
    client = cli.mcp()
    client.call("create_tasks", tasks=[{"name": "Round each discount"}])
    client.call("create_memory", title="Discount rounding", content="We round a discount down.")
    assert cli("index").returncode == 0

    status = cli("status").stdout
    assert "Round each discount (ready)" in status
    assert "Ready: " in status
    data = json.loads(cli("status", "--json").stdout)["sections"]
    assert data["Project"]["data"]["branch"] == "main"

    found = cli("search", "round", "--limit", "2", "discount").stdout
    headings = [line for line in found.splitlines() if line.startswith("## ")]
    assert headings == ["## Code", "## Rules", "## Memories", "## Tasks"]
    assert "- cart.py:1 " in found
    assert "\x1b" not in status + found
    data = json.loads(cli("search", "--json", "round_discount").stdout)["sections"]
    assert data["Code"]["data"]["hits"][0]["path"] == "cart.py"
    assert cli("search", "--", "--zebra").stdout == "No match.\n"
    assert cli("search").returncode == 2
    assert "Say what to search for" in cli("search", " ").stderr
