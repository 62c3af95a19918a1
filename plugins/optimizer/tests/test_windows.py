"""What is particular to Windows, as far as it can run anywhere."""

import subprocess
import sys

import pytest
from agent_guidance_optimizer._capture.windows import batch_line
from agent_guidance_optimizer._rules import is_build

RUNNER = "import sys; from agent_guidance_optimizer._capture.windows import run; "
RUNNER += "sys.exit(run(sys.argv[1:], 'job'))"
PRINT = "for n in range(400): print(f'10:00:00 INFO step {n} done', flush=True)\n"


@pytest.fixture
def start(make_cli):
    cli = make_cli("optimizer")

    def run(script):
        argv = [sys.executable, "-c", RUNNER, sys.executable, "-c", PRINT + script]
        pipe = subprocess.PIPE
        return subprocess.Popen(argv, env=cli.env, stdin=pipe, stdout=pipe, encoding="utf-8")

    return run


def test_output_is_shrunk_and_the_status_kept(start):
    with start("raise SystemExit(3)") as process:
        assert "FAILED, exit 3" in process.stdout.read()
    assert process.returncode == 3


def test_a_command_that_waits_shows_what_it_has(start):
    with start("input(); print('answered')") as process:
        assert "step 0 done" in process.stdout.readline()
        process.stdin.write("yes\n")
        process.stdin.flush()
        assert process.stdout.read().endswith("answered\n")


def test_a_background_job_does_not_hold_it_up(start):
    job = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'open(0).read()'])"
    with start(job) as process:
        assert process.wait(30) == 0
        assert "step 399 done" in process.stdout.read()


def test_a_batch_files_arguments_stay_text():
    argv = [r"C:\Program Files\npm.cmd", "test", "a&b", "", "my dir\\"]
    assert batch_line(argv) == r'"C:\Program Files\npm.cmd" test "a&b" "" "my dir\\"'
    for word in ('a" & b', "%PATH%"):
        with pytest.raises(ValueError, match="would act on"):
            batch_line(["npm.cmd", word])


@pytest.mark.parametrize(
    "command",
    [
        r".venv\Scripts\pytest.exe -q",
        r'& "C:\Program Files\nodejs\npm.cmd" test',
        r"'C:\x\python.exe' -m pytest",
        "py -m pytest",
        r".\mvnw.cmd test",
        "cmd /c npm test",
    ],
)
def test_builds_are_known_as_they_are_typed_there(command):
    assert is_build(command, "", ())
