"""`run` and `compress`, as processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from agent_guidance.testing import write_files

if os.name != "posix":
    pytest.skip("uses sh and signals", allow_module_level=True)
PROGRAM = [sys.executable, "-m", "agent_guidance"]
LOG = "".join(f"10:00:00 INFO step {n} done\n" for n in range(400))


@pytest.fixture
def cli(make_cli, tmp_path):
    return make_cli("optimizer", env={"TMPDIR": str(tmp_path)})


def start(cli, script):
    """Run a Python script, and wait until it has printed `LOG`."""
    os.mkfifo(ready := cli.cwd / "ready")
    code = f"import signal,sys,time\n{script}\nprint({LOG!r}, flush=True)\n"
    code += "open('ready', 'w').close()\ntime.sleep(60)"
    process = subprocess.Popen(
        [*PROGRAM, "run", "--", sys.executable, "-c", code],
        env=cli.env,
        cwd=cli.cwd,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )
    ready.read_bytes()
    return process


def test_short_output_needs_no_daemon(cli):
    done = cli("run", "--", "sh", "-c", "cat; echo oops >&2; exit 7", stdin="typed\n")
    assert (done.stdout, done.returncode) == ("typed\noops\n", 7)
    assert cli("compress", stdin="a\n").stdout == "a\n"
    assert cli.daemon_pid() is None


def test_long_output_is_shrunk_and_held_privately(cli, tmp_path):
    done = cli("run", "--", "sh", "-c", "cat; exit 3", stdin=LOG)
    assert done.returncode == 3
    assert "[+396 similar]" in done.stdout
    assert "FAILED, exit 3" in done.stdout
    handle = done.stdout.split("handle=")[1].strip()
    assert cli("more", handle).stdout[:7_000] == LOG[:7_000]
    [held] = Path(cli.env["AGENT_GUIDANCE_HOME"]).rglob(handle)
    assert held.read_text() == LOG
    assert held.parent.stat().st_mode & 0o077 == 0
    assert not list(tmp_path.glob("agent-guidance-output-*"))
    assert "FAILED, exit 2" in cli("compress", "--command=x", "--exit", "2", stdin=LOG).stdout
    assert "[+119," in cli("compress", stdin=LOG * 300).stdout


def test_no_optimize(cli):
    assert cli("--no-optimize", "run", "--", "cat", stdin=LOG).stdout == LOG
    assert cli("compress", "--no-optimize", stdin=LOG).stdout == LOG


def test_unchanged_bytes_stay_exact(cli):
    raw = b"caf\xe9\r\n" * 300
    argv = [*PROGRAM, "compress", "--command", "cat a.c"]
    done = subprocess.run(argv, input=raw, env=cli.env, capture_output=True, check=True)
    assert done.stdout == raw


def test_the_original_is_printed_if_it_cannot_be_held(cli):
    cache = Path(cli.env["AGENT_GUIDANCE_HOME"], "cache")
    cache.mkdir(parents=True)
    (cache / "handles-1").touch()
    assert cli("compress", stdin=LOG).stdout == LOG
    assert cli("compress", stdin=LOG * 300).stdout == LOG * 300


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_signal_ends_the_command_and_loses_no_output(cli, number, kill):
    # Under nohup the command would inherit an ignored SIGHUP.
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    process = start(cli, "")
    signal.signal(signal.SIGHUP, before)
    kill(process.pid, number)
    assert "step 399 done" in process.communicate(timeout=30)[0]
    assert process.returncode == -number


def test_an_interrupt_reaches_the_command_once(cli):
    handler = "lambda *_: (print('caught', flush=True), time.sleep(0.3), sys.exit(5))"
    process = start(cli, f"signal.signal(signal.SIGINT, {handler})")
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=30)[0].count("caught") == 1
    assert process.returncode == 5


def test_a_command_that_hangs_shows_what_it_has(cli):
    process = start(cli, "")
    assert "step 0 done" in process.stdout.readline()
    assert process.poll() is None
    process.terminate()
    process.communicate(timeout=30)


def converse(cli, script):
    argv = [*PROGRAM, "run", "--", sys.executable, "-u", "-c", f"import sys,time\n{script}"]
    return subprocess.Popen(argv, env=cli.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def test_a_failure_after_a_pause_is_told(cli):
    with converse(cli, f"print({LOG!r}); input(); print('bye', end=''); sys.exit(3)") as process:
        while b"handle=" not in process.stdout.readline():
            pass
        assert process.communicate(b"\n")[0].decode() == "bye\n… FAILED, exit 3\n"


def test_a_file_on_stdout_alone_gets_the_exact_output(cli):
    argv, saved = [*PROGRAM, "run", "--", "sh", "-c", "cat; echo note >&2; exit 4"], cli.cwd / "out"
    with saved.open("wb") as file:
        done = subprocess.run(
            argv, input=LOG.encode(), env=cli.env, stdout=file, stderr=subprocess.PIPE, check=False
        )
    assert (saved.read_text(), done.stderr, done.returncode) == (LOG, b"note\n", 4)
    with saved.open("wb") as file:
        subprocess.run(argv, input=LOG.encode(), env=cli.env, stdout=file, stderr=file, check=False)
    assert "similar]" in saved.read_text("utf-8")
    with saved.open("wb") as file, (cli.cwd / "errors").open("wb") as errors:
        subprocess.run(
            argv, input=LOG.encode(), env=cli.env, stdout=file, stderr=errors, check=False
        )
    assert saved.read_text() == LOG
    assert (cli.cwd / "errors").read_text().endswith("Add 2>&1 to shrink it.\nnote\n")


def test_a_background_job_neither_blocks_nor_is_cut_off(cli):
    os.mkfifo(go := cli.cwd / "go")
    argv = [*PROGRAM, "run", "--", "sh", "-c", "cat go & echo started"]
    with subprocess.Popen(argv, env=cli.env, cwd=cli.cwd, stdout=subprocess.PIPE) as process:
        assert process.wait(30) == 0
        go.write_text("later\n")
        assert process.stdout.read() == b"started\nlater\n"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["run", "--", "no-such-program"], 127, "cannot start 'no-such-program'"),
        (["run", "--", "/"], 126, "cannot start '/'"),
        (["run"], 2, "Usage"),
        (["compress", "--exit", "x"], 2, "whole number"),
        (["compress", "--command"], 2, "needs a value"),
        (["compress", "file.log"], 2, "unknown argument"),
    ],
)
def test_misuse_is_explained(cli, words, status, message):
    done = cli(*words)
    assert done.returncode == status
    assert message in done.stderr


def test_ctrl_c_at_a_terminal(cli):
    import pty

    script = "import signal,sys,time\n"
    script += "signal.signal(signal.SIGINT, lambda *_: (print('caught'), sys.exit(5)))\n"
    script += "print('hello', input()); open('ready', 'w').close(); time.sleep(60)"
    os.mkfifo(ready := cli.cwd / "ready")
    ours, theirs = pty.openpty()
    login = "import os,sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    argv = [sys.executable, "-c", login, *PROGRAM, "run", "--", sys.executable, "-c", script]
    with subprocess.Popen(argv, stdin=theirs, env=cli.env, cwd=cli.cwd) as process:
        os.write(ours, b"you\n")
        ready.read_bytes()
        os.write(ours, b"\x03")
        shown = b""
        while b"caught" not in shown:
            shown += os.read(ours, 999)
        assert process.wait(30) == 5
    assert b"hello you" in shown
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("repeats", [1, 300])
def test_the_original_is_printed_if_the_daemon_dies_while_filtering(make_cli, tmp_path, repeats):
    # The plugin ends the daemon after the last stage, when a large original has been moved away.
    plugin = """import os
from agent_guidance import Filter, hookimpl
@hookimpl
def guidance_filters():
    return [Filter("die", lambda *_: os._exit(1), order=900, kinds=["output"])]
"""
    files = {
        "dying.py": plugin,
        "dying-1.dist-info/METADATA": "Name: dying\nVersion: 1\n",
        "dying-1.dist-info/entry_points.txt": "[agent_guidance]\ndying = dying\n",
    }
    env = {"PYTHONPATH": str(write_files(tmp_path / "site", files)), "TMPDIR": str(tmp_path)}
    cli = make_cli("optimizer", "dying", env=env)
    done = cli("run", "--", "sh", "-c", "cat; exit 3", stdin=LOG * repeats)
    assert (done.stdout, done.returncode) == (LOG * repeats, 3)
    assert "not filtered. DAEMON_LOST" in done.stderr
    assert not list(tmp_path.glob("agent-guidance-output-*"))
