"""`run` on Windows, as a process. `test_commands.py` has the same for other systems."""

import os
import subprocess
import sys

import psutil
import pytest
from agent_guidance.testing import write_files

pytestmark = pytest.mark.skipif(os.name != "nt", reason="needs Windows")
RUN = [sys.executable, "-m", "agent_guidance", "run", "--"]
LOG = "".join(f"10:00:00 INFO step {n} done\n" for n in range(400))
START_SLEEPER = """import subprocess, sys
sleeper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
print(sleeper.pid, flush=True)
"""


@pytest.fixture
def cli(make_cli, tmp_path):
    return make_cli("optimizer", env={"TMPDIR": str(tmp_path)})


def test_short_output_keeps_its_input_and_status(cli):
    script = "import sys; print(input(), flush=True); sys.stderr.write('oops'); sys.exit(7)"
    done = cli("run", "--", sys.executable, "-c", script, stdin="typed\n")
    assert (done.stdout, done.returncode) == ("typed\noops", 7)
    assert cli.daemon_pid() is None


@pytest.mark.parametrize("repeats", [1, 300])
def test_long_output_is_shrunk_and_held(cli, tmp_path, repeats):
    script = f"import sys; print(sys.stdin.read() * {repeats}, end=''); sys.exit(3)"
    done = cli("run", "--", sys.executable, "-c", script, stdin=LOG)
    assert (done.returncode, done.stderr) == (3, "")
    assert "similar" in done.stdout and "FAILED, exit 3" in done.stdout
    handle = done.stdout.split("handle=")[-1].strip()
    assert "step 200 done" in cli("more", handle).stdout
    assert not list(tmp_path.glob("agent-guidance-output-*"))


@pytest.mark.parametrize("flags", [[], ["--no-optimize"]])
def test_a_kill_ends_all_that_the_command_started(cli, flags):
    argv = [*RUN[:3], *flags, *RUN[3:], sys.executable, "-c", START_SLEEPER + "sleeper.wait()"]
    with subprocess.Popen(argv, env=cli.env, stdout=subprocess.PIPE) as process:
        sleeper = psutil.Process(int(process.stdout.readline()))
        process.kill()
        sleeper.wait(30)


def test_a_background_job_outlives_a_command_that_ends(cli):
    argv = [*RUN, sys.executable, "-c", START_SLEEPER]
    with subprocess.Popen(argv, env=cli.env, stdout=subprocess.PIPE) as process:
        sleeper = psutil.Process(int(process.stdout.readline()))
        assert process.wait(60) == 0
    with pytest.raises(psutil.TimeoutExpired):
        sleeper.wait(1)
    sleeper.kill()


def test_a_reader_that_leaves_stops_the_command(cli):
    script = "import time\nwhile True: print('y', flush=True); time.sleep(0.05)"
    argv, pipe = [*RUN, sys.executable, "-c", script], subprocess.PIPE
    with subprocess.Popen(argv, env=cli.env, stdout=pipe, stderr=pipe) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(30)) == (b"", 141)


def test_a_batch_file_gets_its_arguments_as_text(cli):
    write_files(cli.cwd, {"greet.cmd": "@echo %1 %2\r\n"})
    assert cli("run", "--", "greet", "a&b", "c").stdout == '"a&b" c\n'
    assert cli("run", "--", "greet", "%PATH%").returncode == 126
    assert cli("run", "--", "no-such-program").returncode == 127
