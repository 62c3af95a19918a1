"""Writes the command with which a test runner runs only some test files."""

from __future__ import annotations

import itertools
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from .._values import Check
from .recognising import ToolUse, known
from .shell import holds

_ON_THE_PATH = {"node", "deno", "bun", "bunx", "npm", "npx", "pnpm", "pnpx", "yarn", "env"}


def can_select(runner: ToolUse, test: str) -> bool:
    """Whether a runner serves a test file, and can be told to run just that."""
    is_its_own = PurePosixPath(test).suffix in runner.suffixes and holds(runner.folder, test)
    is_its_own = is_its_own and test.endswith(known("endings").get(runner.name, ""))
    return is_its_own and runner.name in known("selecting")


def selecting(runner: ToolUse, tests: Sequence[str]) -> Check:
    """Give the command for test files that the runner serves."""
    own = [PurePosixPath(test).relative_to(runner.folder) for test in tests]
    start = _start(runner)
    program = start[: len(start) - runner.name.count(" ")]
    # Django's runners name modules from the folder where they themselves lie.
    package = posixpath.dirname(posixpath.normpath(program[-1])).replace("/", ".")
    modules = (".".join(test.with_suffix("").parts) for test in own)
    command = known("selecting")[runner.name].format(
        start=shlex.join([*start, *_loading_options(runner)]),
        program=shlex.join(program),
        files=shlex.join(f"./{test}" if str(test).startswith("-") else str(test) for test in own),
        packages=shlex.join(dict.fromkeys(f"./{test.parent}".removesuffix("/.") for test in own)),
        modules=shlex.join(module.removeprefix(f"{package}.") for module in modules),
        classes=shlex.quote(",".join(test.stem for test in own)),
    )
    settings = (each.partition("=") for each in runner.variables if "$" not in each)
    variables = [f"{name}={shlex.quote(value)}" for name, _, value in settings]
    return Check(
        command=" ".join([*variables, command]), folder=runner.folder, purposes=frozenset({"test"})
    )


def _start(runner: ToolUse) -> list[str]:
    """Give the words that start a runner from a shell, less any that only measure coverage."""
    start = list(runner.start)
    own = start[-1 - runner.name.count(" ") :]
    if "coverage" in start:
        before = start[: start.index("coverage")]
        before = before[:-1] if before[-1:] == ["-m"] else [*before, "python"]
        return [*before, *(["-m"] if start[-len(own) - 1] == "-m" else []), *own]
    if start[0] in ("c8", "nyc"):
        start = own
    if ".js" in runner.suffixes and start[0] not in _ON_THE_PATH and "/" not in start[0]:
        return ["npx", "--no", "--", *start]  # Only a package script has it on its PATH.
    if ".php" in runner.suffixes and start == [runner.name]:
        return [f"vendor/bin/{runner.name}"]  # Likewise, only a Composer script.
    return start


def _loading_options(runner: ToolUse) -> Iterator[str]:
    """Give the options with which the project makes a runner find and load its tests."""
    options = known("loading").get(runner.name, "").split()
    for word, following in itertools.pairwise([*runner.arguments, ""]):
        if word in options:
            yield from () if "$" in following else (word, following)
        elif "$" not in word and any(fnmatchcase(word.partition("=")[0], o) for o in options):
            yield word
