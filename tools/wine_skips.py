"""A pytest plugin for `nox -s windows`: skips the tests that need what Wine does not have.

These tests are meant to pass on Windows itself, so they carry no mark of their own.
"""

import subprocess
import sys
import traceback
from collections.abc import Generator
from pathlib import Path

import pytest

# Git for Windows would bring all three.
ABSENT_PROGRAMS = "git", "sh", "bash"


def pytest_configure() -> None:
    """Skip a test at the point where it makes a symlink."""

    def skip(*_: object, **__: object) -> None:
        if not sys._getframe(1).f_globals["__name__"].startswith("_pytest"):
            pytest.skip("Wine reports that it has made a symlink, and makes none")

    pytest.MonkeyPatch().setattr(Path, "symlink_to", skip)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    """Skip a test at the point where it starts an absent program."""
    try:
        return (yield)
    except Exception as error:
        cause = error.__cause__ or error
        if not isinstance(cause, FileNotFoundError):
            raise
        for frame, _ in traceback.walk_tb(cause.__traceback__):
            process = frame.f_locals.get("self")
            if isinstance(process, subprocess.Popen) and isinstance(process.args, list | tuple):
                program = process.args[0]
                if program in ABSENT_PROGRAMS:
                    pytest.skip(f"there is no {program}.exe under Wine")
        raise


pytest_runtest_setup = pytest_runtest_call
