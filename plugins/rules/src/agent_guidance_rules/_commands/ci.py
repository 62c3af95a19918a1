"""Reads the checks that CI runs on a proposed change: GitHub Actions, GitLab CI and CircleCI."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import attrs

from .._reading import Files, items, mapping, strings, table
from .._values import Check
from .conventions import usual_checks
from .recognising import Recogniser
from .shell import HOUSEKEEPING, ScriptCommand, join, split
from .workflows import Job, Step, jobs

_COMPARES_WITH_GIT = re.compile(
    r"git (?:diff (?:\S++ ){0,3}--(?:exit-code|quiet)|status (?:--porcelain|-s))"
)
_COMMITS = re.compile(r"\bgit (?:commit|push)\b")
_STARTS_A_SERVER = re.compile(r"(?m)[^&]&[ \t]*+$")


def ci_checks(files: Files, recogniser: Recogniser) -> list[Check]:
    """Give the checks that a change must pass, and for other purposes those run after a merge.

    Of several ways to run one tool the everyday one comes first: the shortest. One that only a
    variant of a job runs is left out, unless it adds a tool.
    """
    found = [
        (
            job.is_variant or step.is_variant,
            job.after_merge,
            attrs.evolve(check, filters=job.filters),
        )
        for job in (*jobs(files), *_gitlab(files), *_circleci(files))
        for step, check in _checks(files, recogniser, job.steps)
    ]
    # A run for coverage needs a plugin, and is slower than any plain one.
    found.sort(key=lambda e: ("cargo llvm-cov" in e[2].tools, e[0], len(e[2].command)))
    served = {purpose for _, late, check in found if not late for purpose in check.purposes}
    checks: list[Check] = []
    used: set[object] = set()
    for is_variant, late, check in found:
        tools = {(check.folder, check.filters, tool) for tool in check.tools}
        if not (late and check.purposes <= served) and not (is_variant and tools <= used):
            checks.append(check)
            used |= tools
    return checks


def _gitlab(files: Files) -> Iterator[Job]:
    for job in map(mapping, files.yaml(".gitlab-ci.yml").values()):
        if "environment" not in job:  # A job with one deploys.
            script = "\n".join(strings(job.get("script")))
            yield Job((Step(".gitlab-ci.yml", script, ".", script),))


def _circleci(files: Files) -> Iterator[Job]:
    path = ".circleci/config.yml"
    for job in mapping(files.yaml(path).get("jobs")).values():
        runs = (mapping(step).get("run") for step in items(mapping(job).get("steps")))
        scripts = (each for run in runs for each in strings(mapping(run).get("command", run)))
        yield Job(tuple(Step(path, each, ".", each) for each in scripts))


def _checks(
    files: Files, recogniser: Recogniser, steps: Sequence[Step]
) -> Iterator[tuple[Step, Check]]:
    """Give the checks of one job, each with its step and the builds before it."""
    # A job that commits what changed does not fail because something changed.
    commits = any(_COMMITS.search(step.script) for step in steps)
    earlier: list[ScriptCommand] = []
    builds: list[ScriptCommand] = []
    for step in steps:
        folder = join(step.folder, step.inputs.get("working-directory", "."))
        for command in split(step.script or _action(step), folder):
            place = command.text if command.text in step.written else step.written
            check = recogniser.check(command, files.line_of(step.path, place))
            if recogniser.is_build(command):
                builds.append(command)
            elif _tests_a_cmake_build(command, builds) and not _can_be_repeated(builds):
                usual = usual_checks(files, recogniser, ".")
                yield from ((step, each) for each in usual if "ctest" in each.tools)
            elif check:
                yield step, _with_builds(check, builds)
            if command.words[0] not in HOUSEKEEPING:
                earlier.append(command)
        if _COMPARES_WITH_GIT.search(step.script) and not commits:
            yield from ((step, e) for e in _regeneration(files, recogniser, step.path, earlier))
        if _STARTS_A_SERVER.search(step.script):
            return  # The later steps would fail without it.


def _tests_a_cmake_build(command: ScriptCommand, builds: Sequence[ScriptCommand]) -> bool:
    """Whether a command only starts tests that CMake has built, as `make test` then does."""
    uses_cmake = any(each.words[0] == "cmake" for each in builds)
    return command.words[0] == "ctest" or (uses_cmake and command.words[:2] == ("make", "test"))


def _can_be_repeated(builds: Sequence[ScriptCommand]) -> bool:
    """Whether builds need no variable of CI's, and no folder that an earlier step made."""
    return bool(builds) and builds[0].folder == "." and all(each.is_whole for each in builds)


def _with_builds(check: Check, builds: Sequence[ScriptCommand]) -> Check:
    """Add the builds that tests and type checkers rely on."""
    needs = tuple(
        Check(command=each.text, folder=each.folder, purposes=frozenset({"build"}))
        for each in builds
        if each.is_whole and check.purposes & {"test", "types"}
    )
    return attrs.evolve(check, needs=needs)


def _regeneration(
    files: Files, recogniser: Recogniser, path: str, commands: list[ScriptCommand]
) -> Iterator[Check]:
    """CI fails if the last command changes a tracked file, so a change has to run it."""
    if not commands or not (last := commands[-1]).is_whole:
        return
    # A generator that the job has just built needs that step too.
    built = last.words[0].removeprefix("./")
    builds = [each for each in commands[-2:-1] if built in each.words[1:]]
    if all(map(recogniser.may_generate, builds or [last])):
        yield Check(
            command=" && ".join(each.text for each in [*builds, last]),
            folder=last.folder,
            purposes=frozenset({"generated"}),
            source=files.line_of(path, last.text),
            tools=(last.text,),
        )


def _action(step: Step) -> str:
    """Give the command that a well-known action runs; nothing for any other."""
    if not (known := table("_commands/tools.toml")["actions"].get(step.action)):
        return ""
    command, *options = known
    words = (
        step.inputs.get(name, default) for name, _, default in (o.partition("=") for o in options)
    )
    return " ".join(" ".join([command, *words]).split())
