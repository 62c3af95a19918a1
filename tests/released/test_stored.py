"""What users stored with the release opens, whole, with main."""

import asyncio
import json
import re
import subprocess

import httpx2
import mcp
import pytest
from agent_guidance.testing import commit, write_files
from agent_guidance_postgres.testing import Cluster
from mcp.client.streamable_http import streamable_http_client


def assert_kept(before, after, place="data"):
    """Every value that the release gave is still given. Main may add keys."""
    if isinstance(before, dict):
        for key, value in before.items():
            assert key in after, f"{place}.{key} is gone"
            assert_kept(value, after[key], f"{place}.{key}")
    elif isinstance(before, list):
        assert len(before) == len(after), place
        for number, pair in enumerate(zip(before, after, strict=True)):
            assert_kept(*pair, f"{place}[{number}]")
    else:
        assert before == after, place


def assert_reads_agree(old, new, *reads):
    before = [old.data(tool, **arguments) for tool, arguments in reads]
    old.stop()
    for (tool, arguments), data in zip(reads, before, strict=True):
        assert data
        assert_kept(data, new.data(tool, **arguments), tool)


def id_in(reply):
    return re.search(r"^id: (\S+)", reply, re.M)[1]


@pytest.mark.parametrize(
    "settings",
    [{}, {"STORE": "sqlite"}, {"SCOPE": "user"}],
    ids=["files", "sqlite", "user"],
)
def test_tasks_claims_and_memories(old, new, guidance_env, settings):
    for key, value in settings.items():
        guidance_env |= {f"AGENT_GUIDANCE_{table}_{key}": value for table in ("TRACKER", "MEMORY")}
    shop = id_in(old.text("create_project", name="Shop", description="Thé shop"))
    first = id_in(
        old.text("create_task", projectId=shop, name="Schema", details="Draw it", priority=9)
    )
    second = id_in(
        old.text("create_task", projectId=shop, name="API", details="d", dependsOn=[first])
    )
    part = id_in(old.text("create_subtask", taskId=second, name="Routes", details="All"))
    old.text("next_task", claim=True)
    note = id_in(
        old.text("create_memory", title="Port", content="It is 8765", metadata={"by": "me"})
    )
    assert_reads_agree(
        old,
        new,
        ("get_project", {"id": shop}),
        ("get_task", {"id": first}),
        ("get_task", {"id": second}),
        ("get_subtask", {"id": part}),
        ("get_memory", {"id": note}),
    )
    assert note in new.text("search_memories", query="port")
    new.text("update_task", id=first, status="done")
    assert part in new.text("next_task") or second in new.text("next_task")


def test_patterns_their_feedback_and_exports(old, new, tmp_path):
    error = "ModuleNotFoundError: No module named 'yaml'"
    stored = old.text("store_pattern", code="pip install pyyaml", tech_stack="python", error=error)
    fix = re.search(r"\bp[0-9a-f]{12}", stored)[0]
    old.text("add_feedback", pattern_id=fix, success=True)
    exported = old("patterns", "export")
    old.stop()
    assert_kept(json.loads(exported), json.loads(new("patterns", "export")))
    assert fix in new("patterns", "list", "--here")
    new("patterns", "delete", fix)
    new("patterns", "import", str(write_files(tmp_path, {"p.json": exported}) / "p.json"))
    assert fix in new.text("find_patterns", query=error, tech_stack="python")


def test_workflow_saved_session_and_enforcement(old, new, project):
    commit(project)
    old("setup", "--clients", "claude-code", "--enforce")
    old.text("workflow_gate", action="set_stage", target_stage="Plan")
    steps = [{"title": "Draw", "status": "done"}, {"title": "Build", "status": "pending"}]
    old.text(
        "session_continuity", operation="save", task="Ship it", checklist=steps, metadata={"a": 1}
    )
    assert_reads_agree(
        old,
        new,
        ("workflow_gate", {"action": "status"}),
        ("session_continuity", {"operation": "load"}),
    )
    edit = {"hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": str(project)}
    edit |= {"session_id": "s", "tool_input": {"file_path": str(project / "a.py")}}
    assert '"deny"' in new("hook", "--client", "claude-code", stdin=json.dumps(edit))
    new("uninstall")
    assert "agent-guidance" not in "".join(
        file.read_text() for file in (project / ".claude").glob("settings*.json")
    )


def test_skill_libraries_ratings_and_usage(old, new, tmp_path):
    skill = "---\nname: brew-tea\ndescription: Brew oolong tea\n---\nSteep it.\n"
    commit(library := write_files(tmp_path / "library", {"brew-tea/SKILL.md": skill}))
    old("skills", "add", str(library), "--name", "team")
    old.text("guidance", operation="feedback", identifier="brew-tea", rating=5, query="Brew tea")
    for _ in range(3):
        old.text("health_check")
    old.stop()
    assert "team" in new("skills", "list")
    assert "Steep it." in new.text(
        "guidance", operation="get", identifier="brew-tea", include_content=True
    )
    rating = {"operation": "feedback", "rating": 3, "query": "Brew tea"}
    again = new.text("guidance", identifier="brew-tea", **rating)
    afresh = new.text("guidance", identifier="api-design", **rating)
    assert float(re.search(r"\d\.\d+", again)[0]) > float(re.search(r"\d\.\d+", afresh)[0])
    assert re.search(r"health_check\D+3\b", new.text("usage_report", scope="all"))


@pytest.mark.parametrize("harness", [False, True])
def test_the_graph_and_its_log(old, new, project, harness):
    commit(
        write_files(
            project, {"a.py": "def score(): ...\n", "b.py": "from a import score\nscore()\n"}
        )
    )
    if harness:
        old("harness", "init")
        commit(project)
    old("kg", "sync", "--build")
    old.stop()
    assert "b.py" in new.text("kg_impact", id="a.py::score")
    new("kg", "build")
    assert "b.py" in new.text("kg_impact", id="a.py::score")


def test_an_http_token_keeps_its_reach(old, new):
    token = old("tokens", "add", "ci").strip()

    async def remember(url):
        headers = {"Authorization": f"Bearer {token}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            mcp.Client(streamable_http_client(url, http_client=http)) as client,
        ):
            await client.call_tool("create_memory", {"title": "From CI", "content": "Hello"})

    with new.start("serve", "--transport", "http", "--port", "0", stdout=subprocess.PIPE) as server:
        try:
            asyncio.run(remember(re.search(r"http://\S+", server.stdout.readline())[0]))
        finally:
            server.terminate()
    assert "From CI" in new.text("list_memories")


def test_records_in_postgresql(old, new, guidance_env, project):
    commit(project)
    subprocess.run(
        ["git", "remote", "add", "origin", "git@git.example:t/shop"], cwd=project, check=True
    )
    with Cluster() as cluster:
        guidance_env["AGENT_GUIDANCE_POSTGRES_URL"] = cluster.url()
        guidance_env |= {
            f"AGENT_GUIDANCE_{each}_STORE": "postgres" for each in ("TRACKER", "MEMORY")
        }
        shop = id_in(old.text("create_project", name="Shop", description="The shop"))
        task = id_in(old.text("create_task", projectId=shop, name="Schema", details="Draw it"))
        old.text("next_task", claim=True)
        note = id_in(old.text("create_memory", title="Port", content="It is 8765"))
        assert_reads_agree(old, new, ("get_task", {"id": task}), ("get_memory", {"id": note}))
        new.text("update_task", id=task, status="done")
        assert not (project / ".agent-guidance/tasks").exists()
