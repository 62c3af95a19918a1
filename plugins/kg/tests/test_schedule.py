"""Only stand-ins are on PATH, so no real service manager is ever asked."""

import os
import plistlib
import shlex
import subprocess
from argparse import Namespace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from agent_guidance_kg._cli import schedule


@pytest.fixture
def having(cli_in, tmp_path):
    if os.name == "nt":
        pytest.skip("Windows has only Task Scheduler")

    def having(program=None, status=0):
        if program:
            (tmp_path / program).write_text(
                f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\nexit {status}\n'
            )
            (tmp_path / program).chmod(0o755)
        return cli_in(tmp_path, PATH=str(tmp_path), EVO_KG_HOME=str(tmp_path / "k g%"))

    return having


def test_launchd(having, tmp_path):
    cli = having("launchctl")
    assert cli("kg", "schedule", "install").returncode == 0
    (file,) = Path(cli.env["HOME"], "Library/LaunchAgents").iterdir()
    job = plistlib.loads(file.read_bytes())
    assert job["ProgramArguments"][-4:] == ["sync", "--due", "--all", "--build"]
    assert (job["StartInterval"], job["EnvironmentVariables"]["EVO_KG_TRIGGER"]) == (
        3600,
        "schedule",
    )
    cli("kg", "schedule", "uninstall")
    calls = [line.split()[0] for line in (tmp_path / "calls").read_text().splitlines()]
    assert calls == ["bootout", "bootstrap", "bootout"] and not file.exists()


def test_systemd(having, tmp_path):
    cli = having("systemctl", status=1)
    folder = Path(cli.env["HOME"], ".config/systemd/user")
    assert "SCHEDULE_FAILED" in cli("kg", "schedule", "install").stderr
    assert list(folder.iterdir()) == []
    having("systemctl")("kg", "schedule", "install")
    service, timer = (file.read_text() for file in sorted(folder.iterdir()))
    assert f'Environment="EVO_KG_HOME={tmp_path}/k g%%"' in service and "OnCalendar=hourly" in timer
    assert "--user enable --now agent-guidance-kg-sync.timer" in (tmp_path / "calls").read_text()


def test_cron(having, tmp_path):
    line = having()("kg", "schedule", "install").stdout.splitlines()[-1]
    assert line.startswith("0 * * * * ") and f"EVO_KG_HOME={tmp_path}/k g\\%" in shlex.split(line)


@pytest.mark.skipif(os.name != "nt", reason="needs Windows")
def test_task_scheduler(guidance_env, tmp_path, monkeypatch):
    home, calls = tmp_path / "R&D 知", []
    for name, value in (guidance_env | {"EVO_KG_HOME": str(home)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(schedule, "_run", lambda *argv, check=True: calls.append(argv))
    report = "import os; print(os.environ['EVO_KG_TRIGGER']); raise SystemExit(3)"
    monkeypatch.setattr(schedule, "_COMMAND", (schedule._COMMAND[0], "-c", report))
    schedule.schedule(Namespace(action="install"))
    task = ElementTree.parse(calls[0][-1])
    assert task.findtext(".//{*}Interval") == "PT1H"
    line = f"{task.findtext('.//{*}Command')} {task.findtext('.//{*}Arguments')}"
    assert subprocess.call(line) == 3
    assert (home / "schedule.log").read_text() == "schedule\n"
    schedule.schedule(Namespace(action="uninstall"))
    assert [call[1] for call in calls] == ["/Create", "/Delete"]
    assert [file.name for file in home.iterdir()] == ["schedule.log"]
