"""Who may name the database, and what is never said of it."""

import subprocess
import sys
from pathlib import Path

import pytest
from agent_guidance.testing import write_files
from agent_guidance_postgres.testing import PASSWORD

CHOSEN = {"AGENT_GUIDANCE_TRACKER_STORE": "postgres"}


def test_loading_the_plugin_imports_no_driver():
    code = "import sys, agent_guidance_postgres.plugin; sys.exit('psycopg' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_project_cannot_name_the_database(make_app, project, url):
    write_files(project, {".agent-guidance/config.toml": f'[postgres]\nurl = "{url}"'})
    result = make_app("postgres", "files", "tracker", env=CHOSEN).call("list_tasks")
    assert result.text.startswith("INVALID_CONFIG: The postgres store needs a database.")
    assert PASSWORD not in str(result)


@pytest.mark.parametrize(
    "form",
    [
        '"postgresql://team:hunter@two@{at}/db"',
        '"postgresql://team:hunter/two@{at}/db"',
        '"postgresql://team:hunter%two@{at}/db"',
        '"postgresql://team:hunter two@{at}/db"',
        '"postgresql://team:huntertwo@{at}/db?colour=red"',
        '"postgresql://127.0.0.1:huntertwo/db"',
        '["postgresql://team:huntertwo@{at}/db"]',
        '"postgresql://team:huntertwo@{at}/db?sslmode=sometimes"',
        '"postgresql://team:huntertwo@{at}/postgres"',
        '"postgresql://{at}/postgres?user=team&password=huntertwo"',
        '"postgres:/team:huntertwo@{at}/db"',
        '"mysql://team:huntertwo@{at}/db"',
        "postgresql://team:huntertwo@{at}/db",
    ],
)
def test_a_bad_url_is_refused_without_its_password(cluster, make_app, guidance_env, caplog, form):
    caplog.set_level("DEBUG")
    text = "[postgres]\nurl = " + form.format(at=f"127.0.0.1:{cluster.port}")
    write_files(Path(guidance_env["AGENT_GUIDANCE_HOME"]), {"config/config.toml": text})
    app = make_app("postgres", "files", "tracker", env=CHOSEN)
    result = app.call("list_tasks")
    assert result.error in ("INVALID_CONFIG", "STORE_UNAVAILABLE")
    said = f"{result} {app.call('diagnose')} {caplog.text}"
    assert not [part for part in ("hunter", "two@") if part in said]


def test_variables_are_the_callers_and_never_the_daemons(member_cli, home, clone, url):
    env, folder = home(url=url.replace(f":{PASSWORD}", "")), clone()
    odd = {"PGSERVICE": "absent", "PGTZ": "Nowhere/Land", "PGSSLMODE": "require"}
    starter = member_cli(folder, env | odd | {"PGPASSWORD": PASSWORD})
    assert starter("call", "diagnose").returncode == 0
    without, with_ = member_cli(folder, env), member_cli(folder, env | {"PGPASSWORD": PASSWORD})
    assert without.daemon_pid() == starter.daemon_pid() is not None
    assert "no password supplied" in without.mcp().call("list_tasks")
    assert with_.mcp().call("create_tasks", tasks=[{"name": "One"}]).startswith("Created")
    assert "no password supplied" in without.mcp().call("list_tasks")
    assert 'service "absent" not found' in starter.mcp().call("list_tasks")
    files = [path for path in Path(env["HOME"]).rglob("*") if path.is_file()]
    assert not [path for path in files if PASSWORD.encode() in path.read_bytes()]


def test_a_missing_libpq_is_named_and_costs_only_this_store(make_cli):
    env = {"AGENT_GUIDANCE_POSTGRES_URL": "postgresql://127.0.0.1/x", "PSYCOPG_IMPL": "none"}
    cli = make_cli(
        "postgres", "files", "tracker", env=env | {"AGENT_GUIDANCE_TRACKER_STORE": "postgres"}
    )
    assert "needs libpq" in cli("call", "list_tasks").stderr
    assert "needs libpq" in cli("postgres", "leave").stderr
    assert cli("call", "diagnose").returncode == 0
