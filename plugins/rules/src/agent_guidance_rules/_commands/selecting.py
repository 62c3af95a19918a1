"""Writes the command with which a test runner runs only some test files."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from .._values import Check
from .recognising import ToolUse, known
from .shell import holds


def can_select(runner: ToolUse, test: str) -> bool:
    """Whether a runner serves a test file, and can be told to run just that."""
    is_its_own = PurePosixPath(test).suffix in runner.suffixes and holds(runner.folder, test)
    is_its_own = is_its_own and test.endswith(known("endings").get(runner.name, ""))
    return is_its_own and runner.name in known("selecting")


def selecting(runner: ToolUse, tests: Sequence[str]) -> str:
    """Give the command for those of the test files that the runner serves."""
    own = [PurePosixPath(t).relative_to(runner.folder) for t in tests if can_select(runner, t)]
    start = list(runner.start)
    if ".js" in runner.suffixes and start == [runner.name]:
        start[:0] = ["npx", "--no", "--"]  # Only a package script has it on its PATH.
    program = start[: len(start) - runner.name.count(" ")]
    # Django's runners name modules from the folder where they themselves lie.
    package = posixpath.dirname(posixpath.normpath(program[-1])).replace("/", ".")
    modules = (".".join(test.with_suffix("").parts) for test in own)
    command = known("selecting")[runner.name].format(
        start=shlex.join(start),
        program=shlex.join(program),
        files=shlex.join(f"./{test}" if str(test).startswith("-") else str(test) for test in own),
        packages=shlex.join(dict.fromkeys(f"./{test.parent}".removesuffix("/.") for test in own)),
        modules=shlex.join(module.removeprefix(f"{package}.") for module in modules),
        classes=shlex.quote(",".join(test.stem for test in own)),
    )
    return str(Check(command=command, folder=runner.folder, purposes=frozenset()))
