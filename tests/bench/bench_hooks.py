"""One client hook, as a whole process started by a shell, with every plugin and the daemon up.

The prompts that are briefed need `django=FOLDER`.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from agent_guidance.testing import commit, write_files
from harness import median_ms

RUNS = range(30)
PASSES = "".join(f"tests/test_a.py::test_{n} PASSED [ 50%]\n" for n in range(600))


def event(name, tool=None, given=None, **more):
    return {"hook_event_name": name, "tool_name": tool, "tool_input": given, **more}


def edit(size):
    return event("PreToolUse", "Write", {"file_path": "a.py", "content": "x" * size})


def ran(command, output):
    response = {"stdout": output, "stderr": "", "interrupted": False}
    return event("PostToolUse", "Bash", {"command": command}, tool_response=response)


FAILURE = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
EVENTS = {
    "session start": event("SessionStart", source="startup"),
    "prompt in Plan": event("UserPromptSubmit", prompt="Use a queue for step 2"),
    "enforced edit": edit(2_000),
    "enforced edit of 2 MB": edit(2_000_000),
    "before a search": event("PreToolUse", "Grep", {"pattern": "parse"}),
    "after a short command": ran("ls", "a.py\n"),
    "after 25 KB of test output": ran("pytest -v", f"{PASSES}==== 600 passed in 1.00s ===="),
    "after a failure": event("PostToolUseFailure", "Bash", {"command": "make"}, error=FAILURE),
}


TASKS = [
    "Add a max_pages argument to Paginator",
    "parse_duration returns None for ISO 8601 durations with weeks",
    "GZipMiddleware compresses responses that are already images; skip those",
    "Signal.send_robust should log the receiver's module",
    "get_object_or_404 should take a custom error message",
    "The migration autodetector doesn't notice a renamed index",
]


def hook_command(cli):
    settings = json.loads(Path(cli.env["HOME"], ".claude/settings.json").read_text())
    return settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]


def run(bench):
    small_project(bench)
    django(bench)


def django(bench):
    project = shutil.copytree(bench.input("django"), bench.scratch() / "django")
    commit(project)
    with bench.cli(project) as cli:
        cli("setup", "--clients", "claude-code").check_returncode()
        cli("index").check_returncode()
        command, answers = hook_command(cli), []

        def send(fields):
            stdin = json.dumps({"cwd": str(project), "session_id": "s"} | fields).encode()
            options = {"input": stdin, "env": cli.env, "capture_output": True}
            answers.append(subprocess.run(command, shell=True, check=True, **options).stdout)

        def prompts(texts):
            return [
                event("UserPromptSubmit", prompt=text, session_id=f"{text} {n}")
                for n, text in enumerate(texts)
            ]

        send(event("SessionStart", source="startup"))
        time.sleep(3)  # A person types, and meanwhile the index is loaded.
        answers.clear()
        # Each differs a little, so that no cache answers it.
        took = median_ms(send, prompts(f"{TASKS[n % len(TASKS)]} (ticket {n})" for n in RUNS))
        bench.report("Hook on django: a prompt that states a task", took, "ms", at_most=150)
        bench.report(f"Of {len(RUNS)} such prompts, briefed in time", sum(map(bool, answers)))
        files = sorted((project / "django/utils").glob("*.py"))[: len(RUNS)]
        rest = {
            "yes": prompts("yes" for _ in RUNS),
            "a file's first edit": [
                event("PreToolUse", "Edit", {"file_path": str(f)}) for f in files
            ],
            "a subagent's start": [event("SubagentStart", agent_id=str(n)) for n in RUNS],
        }
        for name, events in rest.items():
            bench.report(f"Hook on django: {name}", median_ms(send, events), "ms", at_most=50)
        starts = [event("SessionStart", session_id=str(n)) for n in RUNS]
        bench.report("Hook on django: session start", median_ms(send, starts), "ms", at_most=50)
        took = median_ms(send, prompts("Continue where we left off" for _ in RUNS))
        bench.report("Hook on django: continue where we left off", took, "ms", at_most=150)


def small_project(bench):
    project = write_files(bench.scratch(), {"a.py": "def parse(): ...\n"})
    commit(project)
    with bench.cli(project) as cli:
        cli("setup", "--clients", "claude-code", "--enforce").check_returncode()
        fix = "code=pip install pyyaml", "tech_stack=python", f"error={FAILURE.splitlines()[1]}"
        cli("call", "store_pattern", *fix).check_returncode()
        cli("call", "workflow_gate", "action=set_stage", "target_stage=Plan").check_returncode()
        cli("index")
        command = hook_command(cli)

        def start(line, stdin=b""):
            done = subprocess.run(
                line, shell=True, input=stdin, env=cli.env, capture_output=True, check=True
            )
            assert not done.stderr, done.stderr

        bare = median_ms(start, [f'"{sys.executable}" -c pass' for _ in RUNS])
        bench.report("Python starting and doing nothing", bare, "ms")
        for name, fields in EVENTS.items():
            payload = json.dumps(fields | {"session_id": "s", "cwd": str(project)}).encode()
            took = median_ms(lambda stdin: start(command, stdin), [payload for _ in RUNS])
            bench.report(f"Hook, whole process: {name}", took, "ms", at_most=50)
