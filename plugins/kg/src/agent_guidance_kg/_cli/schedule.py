"""`kg schedule`: an hourly `kg sync --due --all --build`, by the system's own scheduler."""

from __future__ import annotations

import html
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from agent_guidance import Folders, GuidanceError, write_atomic

from .._config.home import Home

NAME = "agent-guidance-kg-sync"
# -P keeps the job's folder out of the import path.
_COMMAND = (sys.executable, "-P", "-m", "agent_guidance", "kg", "sync", "--due", "--all", "--build")
_KEPT = ("PATH", "AGENT_GUIDANCE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
# A task can have no variables or log of its own, so it starts this script, which has no window.
_TASK_SCRIPT = """\
import os, subprocess, sys
with open({log!a}, "ab") as log:
    sys.exit(subprocess.call(
        {command!a},
        env=os.environ | {env!a},
        stdin=subprocess.DEVNULL, stdout=log, stderr=log,
        creationflags=subprocess.CREATE_NO_WINDOW,
    ))
"""
_TASK = """\
<?xml version="1.0" ?>
<Task xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <TimeTrigger>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
      <Repetition><Interval>PT1H</Interval></Repetition>
    </TimeTrigger>
  </Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions>
    <Exec><Command>"{python}"</Command><Arguments>-I "{script}"</Arguments></Exec>
  </Actions>
</Task>
"""


class _Job:
    """The job, as cron takes it."""

    def __init__(self) -> None:
        self.home = Home(os.environ).path
        self.log = self.home / "schedule.log"
        self.env = {name: os.environ[name] for name in _KEPT if os.environ.get(name)}
        self.env |= {"EVO_KG_HOME": str(self.home), "EVO_KG_TRIGGER": "schedule"}

    def files(self) -> dict[Path, str]:
        return {}

    def start(self) -> None:
        """Tell the service manager of the files."""

    def stop(self) -> None:
        """Have the service manager drop the job, if it has it."""

    def by_hand(self) -> str:
        """Say how to schedule it without `install`."""
        command = shlex.join(["env", *(f"{k}={v}" for k, v in self.env.items()), *_COMMAND])
        line = f"0 * * * * {command} >> {shlex.quote(str(self.log))} 2>&1".replace("%", r"\%")
        return f"# With cron, add this line by `crontab -e`:\n{line}"


class _Launchd(_Job):
    def files(self) -> dict[Path, str]:
        job = {
            "Label": NAME,
            "ProgramArguments": _COMMAND,
            "EnvironmentVariables": self.env,
            "StartInterval": 3600,
            "ProcessType": "Background",
            "StandardOutPath": str(self.log),
            "StandardErrorPath": str(self.log),
        }
        return {Path.home() / f"Library/LaunchAgents/{NAME}.plist": plistlib.dumps(job).decode()}

    def start(self) -> None:
        self.stop()
        _run("launchctl", "bootstrap", _domain(), *map(str, self.files()))

    def stop(self) -> None:
        _run("launchctl", "bootout", f"{_domain()}/{NAME}", check=False)


class _Systemd(_Job):
    def files(self) -> dict[Path, str]:
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
        about = "[Unit]\nDescription=Sync the knowledge graphs that are due\n\n"
        service = [
            "[Service]",
            "Type=oneshot",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in self.env.items()),
            "ExecStart=" + " ".join(map(_quoted, _COMMAND)),
            "StandardOutput=append:" + str(self.log).replace("%", "%%"),
        ]
        timer = "[Timer]\nOnCalendar=hourly\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
        return {
            folder / f"{NAME}.service": about + "\n".join(service) + "\n",
            folder / f"{NAME}.timer": about + timer,
        }

    def start(self) -> None:
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", f"{NAME}.timer")

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", f"{NAME}.timer", check=False)


class _TaskScheduler(_Job):
    def __init__(self) -> None:
        super().__init__()
        self._script, self._task = self.home / f"{NAME}.pyw", self.home / f"{NAME}.xml"
        self._schtasks = os.path.expandvars(r"%SYSTEMROOT%\System32\schtasks.exe")
        self._create = [self._schtasks, "/Create", "/F", "/TN", NAME, "/XML", str(self._task)]

    def files(self) -> dict[Path, str]:
        python = Path(sys.executable).with_name("pythonw.exe")
        task = _TASK.format(python=html.escape(str(python)), script=html.escape(str(self._script)))
        return {
            self._script: _TASK_SCRIPT.format(log=str(self.log), command=_COMMAND, env=self.env),
            # In ASCII, it reads the same in every code page.
            self._task: task.encode("ascii", "xmlcharrefreplace").decode(),
        }

    def start(self) -> None:
        _run(*self._create)

    def stop(self) -> None:
        _run(self._schtasks, "/Delete", "/F", "/TN", NAME, check=False)

    def by_hand(self) -> str:
        return f"# Save both files, then run:\n{subprocess.list2cmdline(self._create)}"


def schedule(asked: Namespace) -> int:
    """Print, install or uninstall the job."""
    job = _job()
    if not all(value.isprintable() for value in job.env.values()):
        raise GuidanceError("INVALID_ARGUMENT", "PATH or the kg home holds a control character.")
    files = job.files()
    if asked.action == "uninstall":
        installed = [path for path in files if path.exists()]
        if installed:
            job.stop()
        for path in installed:
            path.unlink()
            print(f"Removed {path}")
        if not installed:
            print("Nothing is installed. If you added the job by hand, remove it the same way.")
    elif asked.action == "print" or not files:
        for path, text in files.items():
            print(f"# {path}\n{text}")
        print(job.by_hand())
    else:
        _install(job, files)
    return 0


def _job() -> _Job:
    if sys.platform == "win32":
        return _TaskScheduler()
    managers = {"launchctl": _Launchd, "systemctl": _Systemd}
    return next((kind for program, kind in managers.items() if shutil.which(program)), _Job)()


def _install(job: _Job, files: dict[Path, str]) -> None:
    Folders.private(job.home)
    new = [path for path in files if not path.exists()]
    for path, text in files.items():
        write_atomic(path, text, mode=0o644)
    try:
        job.start()
    except GuidanceError:
        for path in new:
            path.unlink()
        raise
    print(*(f"Wrote {path}" for path in files), f"It runs hourly and logs to {job.log}", sep="\n")


def _domain() -> str:
    """Name the user's session to launchd."""
    if sys.platform == "win32":
        raise NotImplementedError
    return f"gui/{os.getuid()}"


def _quoted(word: str) -> str:
    """Quote for a unit file, where % starts a specifier."""
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _run(*argv: str, check: bool = True) -> None:
    done = subprocess.run(argv, capture_output=True, text=True, errors="replace", check=False)
    if check and done.returncode:
        raise GuidanceError(
            "SCHEDULE_FAILED",
            f"{shlex.join(argv)} failed: {done.stderr.strip()[:300]}. "
            "`agent-guidance kg schedule print` shows how to add the job by hand.",
        )
