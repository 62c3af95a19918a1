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
# In these it is the product that starts git, and it reports the absence instead of raising.
NEED_GIT = {
    "test_a_call_is_broken_whenever_python_would_refuse_it",
    "test_diff",
    "test_many_files_are_counted",
    "test_status_follows_the_branch",
    "test_what_a_hook_did_not_wait_for_counts_as_never_told",
}


def pytest_configure() -> None:
    """Skip a test at the point where it makes a symlink or a PostgreSQL server."""

    def skip(*_: object, **__: object) -> None:
        if not sys._getframe(1).f_globals["__name__"].startswith("_pytest"):
            pytest.skip("Wine reports that it has made a symlink, and makes none")

    def no_server(*_: object, **__: object) -> None:
        pytest.skip("Wine sees Linux's PostgreSQL, and cannot run it")

    patch = pytest.MonkeyPatch()
    patch.setattr(Path, "symlink_to", skip)
    patch.setattr("agent_guidance_postgres.testing.Cluster.__init__", no_server)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Skip the tests that need git without starting it themselves."""
    for item in items:
        if item.name in NEED_GIT:
            item.add_marker(pytest.mark.skip("there is no git.exe under Wine"))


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
