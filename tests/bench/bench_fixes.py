"""Which fixes are learned from scripted episodes of real tools, told through Claude Code's hook.

`episodes=NAME` chooses a file of `episodes/`: `reported` (the default), or `tuning`, on which the
rules were developed. The episodes are model-written and model-labelled. They run offline, and need
bash, git, make, gcc, cmake, cargo, a JDK, node, npm, perl, sqlite3, and a python3 with pip and
venv.

An episode has `files` and `steps`. A step is a command, a command that must fail (`! …`), or a
table of files to write. If it is worth keeping, it has `fixes`: for each of its errors, words of
the error and then the texts that its fix must hold. A fix that holds any of `noise` is wrong.
"""

import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from agent_guidance.testing import commit, write_files

PLUGINS = "clients,search,stack,patterns,pipeline,sessions"


def make_wheel(folder, name, version, source):
    """Write a wheel of one module, so that pip has something to install offline."""
    folder.mkdir(exist_ok=True)
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", source)
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        wheel.writestr(f"{info}/METADATA", about)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


class Agent:
    """Runs steps in one shell, and tells the hook of them as Claude Code would."""

    def __init__(self, cli, project, scratch):
        self.cli, self.project, self.state = cli, project, scratch / "shell"
        tools = write_files(scratch / "bin", {"pytest": f'exec "{sys.executable}" -m pytest "$@"'})
        (tools / "pytest").chmod(0o755)
        ours = str(Path(sys.executable).parent)
        path = [str(tools), *(p for p in os.environ["PATH"].split(os.pathsep) if p != ours)]
        self.env = {
            "PATH": os.pathsep.join(path),
            "HOME": str(scratch),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "CARGO_NET_OFFLINE": "true",
            "npm_config_offline": "true",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(scratch / "wheels"),
            "PIP_BREAK_SYSTEM_PACKAGES": "1",
            "PIP_USER": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        self.state.touch()

    def tell(self, name, tool, given, **more):
        event = {"hook_event_name": name, "tool_name": tool, "tool_input": given, **more}
        event |= {"session_id": self.project.name, "cwd": str(self.project)}
        done = self.cli(
            "hook", "--client", "claude-code", stdin=json.dumps(event), cwd=self.project
        )
        assert not done.stderr, done.stderr

    def write(self, files):
        for name, text in files.items():
            given = {"file_path": str(self.project / name)}
            self.tell("PreToolUse", "Write", given)
            write_files(self.project, {name: text})
            self.tell("PostToolUse", "Write", given)

    def shell(self, command):
        script = f'. "{self.state}"\n{command}\nstatus=$?; export -p > "{self.state}"; exit $status'
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        where = {"cwd": self.project, "env": self.env, "stdin": subprocess.DEVNULL}
        return subprocess.run(["bash", "-c", script], check=False, **merged, **where)

    def run(self, step):
        given = {"command": step.removeprefix("! ")}
        self.tell("PreToolUse", "Bash", given)
        done = self.shell(given["command"])
        assert bool(done.returncode) == step.startswith("! "), f"{step}\n{done.stdout}"
        if done.returncode:
            error = f"Exit code {done.returncode}\n{done.stdout}"
            self.tell("PostToolUseFailure", "Bash", given, error=error)
        else:
            self.tell("PostToolUse", "Bash", given, tool_response={"stdout": done.stdout})


def play(bench, cli, episode):
    """Give the fixes that were kept."""
    project, scratch = write_files(bench.scratch(), episode.get("files", {})), bench.scratch()
    for wheel in episode.get("wheels", ()):
        make_wheel(scratch / "wheels", *wheel)
    commit(project)
    agent = Agent(cli, project, scratch)
    prepared = agent.shell(episode.get("before", ""))
    assert prepared.returncode == 0, prepared.stdout
    for step in episode["steps"]:
        agent.run(step) if isinstance(step, str) else agent.write(step)
    return json.loads(cli("patterns", "export", "--here", cwd=project).stdout)["patterns"]


def is_right(fix, episode):
    return not any(noise in fix["code"] for noise in episode.get("noise", ())) and any(
        error.lower() in fix["error"].lower() and all(part in fix["code"] for part in parts)
        for error, *parts in episode.get("fixes", ())
    )


def run(bench):
    chosen = bench.option("episodes", "reported")
    episodes = tomllib.loads((Path(__file__).parent / f"episodes/{chosen}.toml").read_text("utf-8"))
    only = bench.option("only", "")
    episodes = {
        name: each for name, each in episodes.items() if not only or name in only.split(",")
    }
    settings = {"PLUGINS_ONLY": PLUGINS, "SEARCH_MODEL": "none", "HOOK_SECONDS": "30"}
    env = {f"AGENT_GUIDANCE_{name}": value for name, value in settings.items()}
    kept = right = found = 0
    with bench.cli(bench.project(), **env) as cli:
        for name, episode in episodes.items():
            fixes = play(bench, cli, episode)
            good = [fix for fix in fixes if is_right(fix, episode)]
            kept, right, found = kept + len(fixes), right + len(good), found + bool(good)
            for fix in (fix for fix in fixes if fix not in good):
                print(f"  wrongly kept, {name}: {fix['error']!r} => {fix['code']!r}", flush=True)
            if "fixes" in episode and not fixes:
                print(f"  missed, {name}", flush=True)
    worthwhile = sum("fixes" in episode for episode in episodes.values())
    work = f"Learned fixes, {len(episodes)} episodes"
    bench.report(f"{work}: right, of {kept} kept", 100 * right / max(kept, 1), "%", at_least=90)
    share = 100 * found / max(worthwhile, 1)
    bench.report(f"{work}: kept, of {worthwhile} worthwhile", share, "%", at_least=80)
