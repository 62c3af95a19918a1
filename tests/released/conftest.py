"""Holds main to the release: what it stored opens, and what its docs show works.

`nox -s promises` installs the release and runs these tests. Without it they skip.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def release():
    """A checkout of the release, with an install of it in `.venv`."""
    if "RELEASE_CHECKOUT" not in os.environ:
        pytest.skip("run by `nox -s promises`")
    return Path(os.environ["RELEASE_CHECKOUT"])


class Program:
    """One install of the program, in the test's home and project."""

    def __init__(self, python, env, cwd):
        self.python, self.env, self.cwd = str(python), env, cwd

    def start(self, *words, **options):
        argv = [self.python, "-P", "-m", "agent_guidance", *words]
        return subprocess.Popen(argv, env=self.env, cwd=self.cwd, encoding="utf-8", **options)

    def __call__(self, *words, stdin=""):
        pipe = subprocess.PIPE
        process = self.start(*words, stdin=pipe, stdout=pipe, stderr=pipe)
        said, complaint = process.communicate(stdin, timeout=300)
        assert process.returncode == 0, (words, said, complaint)
        return said

    def text(self, tool, **arguments):
        return self("call", tool, *self._pairs(arguments))

    def data(self, tool, **arguments):
        return json.loads(self("call", tool, *self._pairs(arguments), "--json"))

    def stop(self):
        self.start("daemon", "stop", stdout=subprocess.DEVNULL).wait(60)

    @staticmethod
    def _pairs(arguments):
        return [f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in arguments.items()]


@pytest.fixture
def old(release, guidance_env, project):
    python = release / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    yield (program := Program(python, guidance_env, project))
    program.stop()


@pytest.fixture
def new(release, guidance_env, project):
    yield (program := Program(sys.executable, guidance_env, project))
    program.stop()
